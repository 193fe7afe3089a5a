"""`python -m clarray`: lists the devices, checks the default one and times it against NumPy."""

from __future__ import annotations

import argparse
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from . import NoDeviceError, __version__, asarray, devices, evaluate
from .runtime.device import Device
from .runtime.discovery import default_device

_ELEMENTS = 1 << 24


def _chain(x: Any, y: Any) -> Any:
    return np.maximum((x - 1) ** 2 * y + x / 3, 0) - y


def _best_milliseconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5)) * 1e3


def _describe(device: Device) -> str:
    features = [device.platform, "GPU" if device.is_gpu else "CPU"]
    features.append(f"{device.memory_bytes / 2**30:.1f} GiB")
    if not device.traits.float64:
        features.append("no float64")
    return f"{device.index}: {device.name} ({', '.join(features)})"


def _compare_with_numpy(device: Device) -> bool:
    hosts = np.random.default_rng(0).random((2, _ELEMENTS), np.float32)
    x, y = map(asarray, hosts)

    def on_device() -> Any:
        result = _chain(x, y)
        evaluate(result)
        device.finish()
        return result

    start = time.perf_counter()
    result = on_device()
    first_call = (time.perf_counter() - start) * 1e3
    if not np.array_equal(result.to_numpy(), _chain(*hosts)):
        return False
    ours, numpys = _best_milliseconds(on_device), _best_milliseconds(lambda: _chain(*hosts))
    print(f"\nSeven operations on {_ELEMENTS:,} float32 elements: the result matches NumPy's.")
    print(f"  NumPy   {numpys:8.2f} ms")
    print(f"  clarray {ours:8.2f} ms, {numpys / ours:.1f}x, with the data on the device")
    print(f"          {first_call:8.2f} ms for the first call, which builds the kernel")
    return True


def main() -> None:
    summary = "List the OpenCL devices, check the default one and time it against NumPy."
    argparse.ArgumentParser("python -m clarray", description=summary).parse_args()
    print(f"clarray {__version__}, NumPy {np.__version__}")
    try:
        default = default_device()
    except NoDeviceError as error:
        sys.exit(str(error))
    print("\nDevices (* is the default):")
    for device in devices():
        print("*" if device is default else " ", _describe(device))
    if not _compare_with_numpy(default):
        sys.exit(f"{default.name} gave a result that differs from NumPy's.")


if __name__ == "__main__":
    main()
