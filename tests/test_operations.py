"""The core operations and every cast, at the values where C and NumPy part."""

import itertools

import numpy as np
import pytest

import clarray as ca

from .support import COMPLEXES, DTYPES, FLOATS, INTEGERS, assert_same, check, edge_values, sample

EXACT = [np.add, np.subtract, np.multiply, np.divide, np.minimum, np.maximum]
LOGICAL = [np.logical_and, np.logical_or]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS]


def squared_diff(x, y):
    return ca.squared_diff(x, y) if isinstance(x, ca.GpuArray) else (x - y) * (x - y)


def prelu(x, alpha):
    return ca.prelu(x, alpha) if isinstance(x, ca.GpuArray) else np.where(x > 0, x, x * alpha)


def all_pairs(first, second):
    """Every pair of edge values, and then some ordinary ones."""
    grids = np.meshgrid(edge_values(first), edge_values(second))
    return [
        np.concatenate([grid.ravel(), sample(301, grid.dtype, seed)])
        for seed, grid in enumerate(grids)
    ]


def each_of(functions):
    return lambda x, y: tuple(function(x, y) for function in functions)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_real_operations_are_exact(dtype):
    functions = [*EXACT, *LOGICAL, prelu, squared_diff]
    if dtype.kind == "b":
        functions = [f for f in functions if f not in (np.subtract, squared_diff)]
    check(each_of(functions), *all_pairs(dtype, dtype))


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_operations(dtype):
    exact = [np.add, np.subtract, np.minimum, np.maximum, *LOGICAL]
    check(each_of(exact), *all_pairs(dtype, dtype))
    x, y = sample(301, dtype), sample(301, dtype, seed=1)
    resolution = np.finfo(dtype).eps
    check(each_of([np.multiply, np.divide, squared_diff]), x, y, rtol=4 * resolution)
    check(np.power, x, y / 4, rtol=100 * resolution)


@pytest.mark.parametrize(
    "pair", ["i1 u1", "u4 i4", "i8 u8", "? i2", "u1 f2", "i2 f2", "i4 f4", "f2 f8", "u8 f4"]
)
def test_mixed_dtypes_promote_as_in_numpy(pair):
    check(each_of([*EXACT, *LOGICAL, squared_diff]), *all_pairs(*pair.split()))


def test_real_with_complex():
    check(each_of(EXACT), sample(99, "f8"), sample(99, "c8", seed=1), rtol=1e-15)


@pytest.mark.parametrize("ufunc", [*EXACT, *LOGICAL, np.power], ids=lambda ufunc: ufunc.__name__)
def test_result_dtype_of_every_pair(ufunc):
    hosts = [*(np.ones(0, dtype) for dtype in DTYPES), True, 1, 1.0, 1j, np.float32(1), np.int8(1)]
    for dtype, other in itertools.product(DTYPES, hosts):
        host = np.ones(0, dtype)
        try:
            expected = ufunc(host, other).dtype
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(ca.asarray(host), other)
        else:
            assert ufunc(ca.asarray(host), other).dtype == expected, (dtype, other)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_powers_wrap(dtype):
    base, exponent = all_pairs(dtype, dtype)
    exponent = np.maximum(exponent, 0)
    check(lambda x, y: (x**y, x**0, x**1, x**2, x**3, x**4, x**7, 2**y), base, exponent)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_powers(dtype):
    def powers(x, y):
        return x**y, *(x**exponent for exponent in (0, 3, 4, -2, 1.5, -0.5, -1.5, 2.2))

    limits = np.finfo(dtype)
    x, y = all_pairs(dtype, dtype)
    check(powers, x, y, rtol=16 * limits.eps, atol=16 * limits.smallest_subnormal)
    check(lambda x: (x**2, x**-1, abs(x) ** 0.5), x)


def test_an_extreme_lane_leaves_the_other_powers_alone():
    rows = np.full((len(edge_values("f8")), 16), 5.04)
    rows[:, 14:] = edge_values("f8")[:, None]
    check(lambda x: x**2.2, rows, rtol=1e-14)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_fused_chain_rounds_after_every_step(dtype):
    inputs = [sample(5000, dtype, seed) for seed in range(3)]
    check(lambda a, b, c: (a * b + c) / (a - c * 0.1) - b * b, *inputs)


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8"])
def test_signed_overflow_wraps_inside_a_chain(dtype):
    check(lambda x: (x + 1 > x, -x < 0, x * 2 / 2), edge_values(dtype))


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast(source):
    values = np.concatenate([edge_values(source), sample(300, source)])
    if source.kind not in "fc":
        check(lambda x: tuple(x.astype(target) for target in DTYPES), values)
        return
    others = [target for target in DTYPES if target.kind not in "iu"]
    check(lambda x: tuple(x.astype(target) for target in others), values)
    in_range = np.abs(sample(300, source)).astype(source) * 3
    check(lambda x: tuple(x.astype(target) for target in INTEGERS), in_range)


def truncated(value, dtype):
    """The documented rule for a cast from a float to an integer dtype."""
    bits = 64 if dtype.itemsize == 8 or dtype == np.uint32 else 32
    top = 2**64 if dtype == np.uint64 else 2 ** (bits - 1)
    if dtype == np.uint64 and value >= top:
        return 0
    whole = int(value) if -(2 ** (bits - 1)) <= value < top else -(2 ** (bits - 1))
    low = np.iinfo(dtype).min
    return (whole - low) % 2 ** (8 * dtype.itemsize) + low


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_out_of_range_casts_follow_one_rule(source):
    large = np.array([2.0**n * sign for n in (7, 8, 15, 31, 32, 40, 63, 64) for sign in (1, -1.25)])
    values = np.concatenate([edge_values(source), large.astype(source)])
    expected = [np.array([truncated(v, t) for v in values.tolist()], t) for t in INTEGERS]
    on_device = ca.asarray(values)
    assert_same([on_device.astype(target) for target in INTEGERS], expected)


def test_float64_rounds_to_float16_once():
    ties = np.arange(1, 2000, dtype="u2").repeat(3).view("f2").astype("f8") + 2.0**-25
    check(lambda x: x.astype("f2"), ties * np.tile([1, 1 + 2e-16, 1 - 2e-16], 1999))


def test_losing_the_imaginary_part_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        ca.ones(3, "c8").astype("f4")


@pytest.mark.parametrize("dtype", ["u1", "f2", "f8", "c8"])
def test_tile_of_each_width(dtype):
    check(lambda x: np.tile(x, (2, 3)), sample((5, 7), dtype))


@pytest.mark.parametrize("reps", [0, 1, 3, (), (1, 1, 1), (2, 0), (2, 1, 2), [1, 4], np.int8(2)])
@pytest.mark.parametrize("shape", [(), (0,), (5,), (3, 1)], ids=str)
def test_tile_with_any_rank_and_reps(shape, reps):
    check(lambda x: np.tile(x, reps), sample(shape))


def test_tile_always_copies():
    x = ca.zeros(3)
    np.tile(x, 1)[0] = 1
    assert x.tolist() == [0, 0, 0]


def test_tile_refuses_negative_reps():
    with pytest.raises(ValueError, match="negative"):
        np.tile(ca.zeros(3), -1)
