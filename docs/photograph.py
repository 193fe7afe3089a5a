"""Make a poster from a photograph with NumPy and with clarray, compare them, and time both."""

import argparse
import math
import sys
import timeit
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import clarray as ca

POSTER_PIXELS = 12_000_000


def poster(photo, row_tint, column_tint):
    """Plain NumPy. Given GpuArrays, the whole function becomes one kernel."""
    rows, columns = len(row_tint) // photo.shape[0], len(column_tint) // photo.shape[1]
    sheet = np.tile(photo, (rows, columns, 1)).astype(np.float32) / 255
    contrast = sheet**2 * (3 - 2 * sheet)
    tinted = contrast * row_tint[:, None] + (1 - contrast) * column_tint * 0.25
    return (np.minimum(np.maximum(tinted * 1.2, 0), 1) * 255).astype(np.uint8)


def finish_in_numpy(picture, vignette):
    """Darken the corners and brighten the rest. NumPy has to widen and clip to do it in bytes."""
    shaded = (picture.astype(np.uint16) * vignette + 127) // 255
    return np.clip(shaded + 20, 0, 255).astype(np.uint8)


def finish_in_clarray(picture, vignette):
    shaded = ca.multiply(picture, vignette, scale=1 / 255)
    return ca.add(shaded, 20, overflow="saturate")


def rainbow(copies, length):
    """A colour for each of `length` lines of each copy."""
    angles = 2 * np.pi * (np.arange(copies)[:, None] / copies + np.arange(3) / 3)
    return np.repeat(0.7 + 0.3 * np.cos(angles), length, axis=0).astype(np.float32)


def vignette_mask(height, width):
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return (255 - 70 * (x * x + y * y)).astype(np.uint8)[..., None]


def load(path):
    if path is None:
        from matplotlib.cbook import get_sample_data

        path = get_sample_data("grace_hopper.jpg", asfileobj=False)
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):  # Pillow would clip these to 8 bits, not scale them
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    return np.asarray(upright.convert("RGB"))


def compare(label, in_numpy, in_clarray, *hosts):
    """Run one stage both ways, check that every byte agrees, and print the best times."""
    arrays = [ca.asarray(host) for host in hosts]

    def on_device():
        result = in_clarray(*arrays)
        ca.synchronize()  # work is deferred, so the timer has to wait for it
        return result

    result = on_device().to_numpy()
    if not np.array_equal(result, in_numpy(*hosts)):
        sys.exit(f"{label}: the result differs from NumPy's")
    numpys, ours = (
        min(timeit.repeat(work, number=1, repeat=3)) * 1e3
        for work in (lambda: in_numpy(*hosts), on_device)
    )
    print(
        f"{label}: NumPy {numpys:.1f} ms, clarray {ours:.2f} ms ({numpys / ours:.0f}x), identical"
    )
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: a sample from Matplotlib")
    parser.add_argument("--output", type=Path, default="poster.jpg", help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        photo = load(arguments.photo)
        device = ca.zeros(1).device
        height, width, _ = photo.shape
        copies = min(max(round(math.sqrt(POSTER_PIXELS / (height * width))), 2), 8)
        print(f"A poster of {width * copies} x {height * copies} pixels, on {device.name}")
        tints = rainbow(copies, height), rainbow(copies, width)
        picture = compare("tile and tint", poster, poster, photo, *tints)
        vignette = vignette_mask(*picture.shape[:2])
        picture = compare(
            "saturating finish", finish_in_numpy, finish_in_clarray, picture, vignette
        )
        Image.fromarray(picture).save(arguments.output)
    except (OSError, ValueError, ca.NoDeviceError) as error:
        sys.exit(str(error))
    print(f"The times leave out transfers and kernel builds. Saved {arguments.output}")


if __name__ == "__main__":
    main()
