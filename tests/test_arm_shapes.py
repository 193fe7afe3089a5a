"""The shapes with which Arm Compute Library tests its operators, in NumPy's axis order.

They come from the data sets of https://github.com/ARM-software/ComputeLibrary (MIT licence).
"""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample


def shapes(text):
    return [tuple(map(int, word.split("x"))) for word in text.split()]


def groups(text):
    return [shapes(group) for group in text.split(",")]


SMALL = shapes(
    "9x9 11x11 2x13x27 7x13x27 2x17x27x31 4x2x13x27 5x3x11x11 3x1x64x128 4x3x9x9 5x3x9x9"
)
BY_RANK = shapes("""
    2 3 128 256 512 1024 7x7 13x11 13x27 64x128 16x1 7x7x1 4x5x2 5x7x7 9x13x23 37x13x27
    3x1x7x2 3x5x7x7 2x7x13x17 2x37x13x27 3x21x64x128""")
LARGE = shapes("4x1x131x582 1083x1921 3x2x485x641 3117x4159 4x1x595x799")
BROADCASTS = groups("""
    9x9 2x1x9, 2x13x27 2x13x1, 3x5x1x128 3x1x64x128, 4x3x9x9 3x1x9, 4x2x13x27 1, 5x1x1x1 5x3x9x9,
    128x2x10x16x1 128x1x1x1x1, 128x2x10x16x1 128, 541x1921 2x1x1921, 3x2x485x1 3x2x1x641,
    1x4159 25x127x1, 799 4x1x595x799, 1x1x32 2x13x32, 2x13x32 1x1x32, 2x2x13x32 2x2x13x32,
    3x23x15 3x1x15, 9x8x3 1x8x3""")
IN_PLACE = groups("9x9 9x9, 2x13x33 2x13x33, 2x13x27 2x13x1")
OUTPUT_TOO_SMALL = groups("2x13x1 2x13x27, 9x9 2x1x9, 2x1x9 9x9")
CHAINS = groups("""
    5x9x9 5x9x9 5x9x9, 5x9x9 1x1x1 5x9x9, 2x13x27 1x1x27 2x13x27, 2x13x27 2x13x27 1x1x27""")
REPS = shapes("3 2x2 5x4x3x2 2x2x1x2 3x1x2 3x3x3 2x2x2 1x0")


def inputs(group, dtype):
    return [sample(shape, dtype, seed) for seed, shape in enumerate(group)]


def operations(x, y):
    return x + y, x - y, x * y, np.minimum(x, y), np.maximum(x, y), np.logical_and(x, y)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4"])
def test_equal_shapes(dtype):
    for shape in SMALL + BY_RANK:
        x, y = inputs([shape, shape], dtype)
        check(operations, x, y)
        assert_same(ca.prelu(x, y), np.where(x > 0, x, x * y))


@pytest.mark.parametrize("shape", LARGE, ids=str)
def test_large_shapes(shape):
    check(np.subtract, *inputs([shape, shape], "u1"))


@pytest.mark.parametrize("group", BROADCASTS, ids=str)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_broadcasts(group, dtype):
    check(lambda x, y: (x - y, np.maximum(y, x)), *inputs(group, dtype))


def test_shapes_that_do_not_broadcast():
    with pytest.raises(ValueError, match="broadcast"):
        ca.zeros((2, 13, 32)) + ca.zeros((2, 11, 48))


@pytest.mark.parametrize("group", IN_PLACE, ids=str)
def test_in_place(group):
    check(lambda x, y: np.multiply(x, y, out=x), *inputs(group, "f4"))


@pytest.mark.parametrize("group", OUTPUT_TOO_SMALL, ids=str)
def test_an_output_does_not_broadcast(group):
    x, y = map(ca.zeros, group)
    with pytest.raises(ValueError, match="broadcast"):
        x += y


@pytest.mark.parametrize("group", CHAINS, ids=str)
def test_two_operations_are_one_kernel(group):
    with ca.profile() as counts:
        check(lambda a, b, c: (a + b) * c, *inputs(group, "f4"))
    assert counts.launches == 1


@pytest.mark.parametrize("reps", REPS, ids=str)
def test_tile(reps):
    for shape in SMALL + LARGE[:1]:
        check(lambda x: np.tile(x, reps), sample(shape, "u1"))
