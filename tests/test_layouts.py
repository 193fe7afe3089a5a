"""Strides, offsets, leftover row lengths and the memory order of results."""

import itertools

import pytest

import clarray as ca

from .kernel_programs import IN_PLACE, run_in_place, whole
from .support import assert_same, check, sample

pytestmark = pytest.mark.usefixtures("either_kernel_form")

VIEWS = {
    "whole": lambda a: a[:6, :35].copy(),
    "cropped": lambda a: a[1:7, 3:38],
    "stepped": lambda a: a[:12:2, 1:71:2],
    "reversed": lambda a: a[5::-1, 34::-1],
    "transposed": lambda a: a[:35, :6].copy().T,
    "row": lambda a: a[2, 1:36],
    "column": lambda a: a[:6, 4:5],
    "element": lambda a: a[3:4, 2],
}
LEFTOVERS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "c16"])
def test_every_view_as_an_operand(dtype):
    check(
        lambda a: tuple(VIEWS["whole"](a) - f(a) for f in VIEWS.values()), sample((40, 80), dtype)
    )


@pytest.mark.parametrize("name", ["cropped", "stepped", "reversed", "column"])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_every_view_as_a_target(name, dtype):
    def update(a, b):
        a = a.copy()
        target = VIEWS[name](a)
        target += VIEWS[name](b)
        return a

    check(update, sample((40, 80), dtype), sample((40, 80), dtype, seed=1))


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u1", 4), ("i2", 2), ("f4", 5)])
def test_channels_stored_into_crops(dtype, channels):
    def blend(image, start):
        image, gains = image.copy(), image[0, 0]
        image[1:, start:] *= gains
        crop = image[:-1, start : start + 50]
        crop[...] = crop * crop[..., :1].copy() + gains
        image.reshape(-1, channels)[start:] -= gains
        return image

    for start in range(1, 10):
        check(blend, whole((4, 61, channels), dtype), start)


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
@pytest.mark.parametrize("columns", [5, 8, 13, 32])
def test_transposes_with_a_short_axis(dtype, columns):
    for shape in (1100, columns), (columns, 1100):
        check(lambda x: x.T.copy(), sample(shape, dtype))


@pytest.mark.parametrize("statement", IN_PLACE)
def test_reading_the_buffer_that_is_written(statement):
    run_in_place(statement, "i2")


@pytest.mark.parametrize("dtype", ["u1", "f2", "f8"])
def test_every_length_and_offset(dtype):
    def at(a, b, start, length):
        piece, target = slice(start, start + length), a.copy()
        target[piece] -= b[3 : 3 + length]
        return a[piece] + b[:length], target

    hosts = sample(200, dtype), sample(200, dtype, seed=1)
    for start, length in itertools.product([0, 1, 2, 7, 15, 16, 17], LEFTOVERS):
        actual = at(*map(ca.asarray, hosts), start, length)
        for one, other in zip(actual, at(*hosts, start, length), strict=True):
            assert_same(one, other, label=f"{length} from {start}")


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_every_row_length_with_broadcasts(dtype):
    def update(a, row, column):
        a = a.copy()
        a[1:-1, 1:] += row[1:]
        return a * row + column

    for length in LEFTOVERS:
        check(update, sample((7, length), dtype), sample(length, dtype), sample((7, 1), dtype))


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_transposes_span_several_tiles(dtype):
    check(lambda a, b: a + b.T, sample((131, 203), dtype), sample((203, 131), dtype, seed=1))


def test_every_permutation_of_three_axes():
    def added(a, axes):
        return a.transpose(axes).copy() + 1

    for axes in itertools.permutations(range(3)):
        check(added, sample((35, 3, 67), "i2"), axes)


def test_many_axes():
    check(lambda a: a + a.T, sample((2,) * 9))
    check(lambda a: a + a.T, sample((1,) * 30 + (3, 3) + (1,) * 30))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 1, 4)], ids=str)
def test_empty_and_0d_arrays(shape):
    def calls(x):
        x = x.copy()
        x += 1
        return x * x, x.T, x.astype("i2"), x.reshape(-1), x[..., None]

    check(calls, sample(shape))
