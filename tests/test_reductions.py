import numpy as np
import pytest

import clarray as ca

from .support import DTYPES, check, edge_values, raises_as_numpy, sample

AXES = [None, 0, 1, -1, (0, 2), ()]


def tolerance(dtype):
    return {"rtol": 4e-3, "atol": 0.02} if dtype == "f2" else {"rtol": 1e-5, "atol": 1e-4}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_dtype(dtype):
    def reductions(x):
        totals = x.sum(1), x[:, :5].prod(1), np.count_nonzero(x, 1)
        return *totals, x.min(1), x.max(1), x.any(1), x.all(1)

    check(reductions, sample((7, 37), dtype), **tolerance(dtype))


@pytest.mark.parametrize("axis", AXES, ids=str)
@pytest.mark.parametrize("order", "CF")
def test_axes_and_result_order(axis, order):
    host = np.asarray(sample((6, 7, 9), "i2"), order=order)
    for keepdims in (False, True):
        actual = check(lambda x, keepdims=keepdims: x.sum(axis, keepdims=keepdims), host)
        expected = host.sum(axis, keepdims=keepdims)
        assert actual.flags.c_contiguous == expected.flags.c_contiguous
        assert actual.flags.f_contiguous == expected.flags.f_contiguous
        assert actual.flags.writeable == isinstance(expected, np.ndarray)


def test_views_scalars_and_empty_arrays():
    x = sample((9, 40), "i4")
    check(lambda x: (x[::-2, 1::3].sum(0), np.broadcast_to(x[0], (5, 40)).max()), x)
    check(lambda x: (x[0, 0].sum(), np.max(x[0, 0], axis=0), x[:0].sum(0), x[:0].prod()), x)
    check(lambda x: (x[:0].max(1), x[:0].max(initial=3), x[:0].all(), x[:0].any()), x)


def test_dtype_initial_and_where():
    def reductions(x, mask):
        return (
            x.sum(1, dtype="u1"),
            x.sum(1, dtype=bool),
            x.sum(1, where=mask, initial=7),
            x.max(1, where=mask[0], initial=-5),
            x.min(1, initial=x[0, 0]),
            x.all(1, where=mask),
            np.ptp(x, 1),
        )

    check(reductions, sample((8, 21), "i2"), sample((8, 21), bool))


def test_out_may_be_on_either_side_and_sets_the_dtype():
    host = np.array([[0.5, 0.75, 1.875, 0, 0]] * 2)
    for out in (ca.zeros(2, "i4"), np.zeros(2, "i4")):
        assert ca.asarray(host).sum(1, out=out) is out
        assert out.tolist() == [3, 3]


def test_narrow_sums_do_not_overflow():
    for count in (2**15 - 1, 2**16 + 5):
        check(np.sum, np.full(count, 65535, "u2"))
    check(np.sum, np.full(5000, 1, "f2"))


def test_a_long_sum_is_accurate():
    x = np.full(3_000_001, 0.1, "f4")
    assert float(ca.sum(x)) == pytest.approx(x.sum(dtype="f8"), rel=1e-6)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_nans(dtype):
    x = sample((4, 9), dtype)
    x[0, 3] = x[1] = np.nan

    def reductions(x):
        return np.nansum(x, 1), np.nanprod(x, 1), x.max(1), np.nanmin(x[::2], 1), x.all(1)

    check(reductions, x, rtol=1e-5)
    assert np.isnan(ca.nanmax(x, 1)[1])


def test_a_reduction_takes_in_its_producers():
    points, centres = ca.asarray(sample((500, 16))), ca.asarray(sample((9, 16)))
    with ca.profile() as profile:
        ca.evaluate(((points[:, None] - centres) ** 2).sum(-1))
    assert profile.launches == 1


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_the_first_extreme_wins(dtype):
    values = edge_values(dtype)
    x = np.random.default_rng(0).choice(values, (300, 7))
    check(lambda x: (x.argmax(1), x.argmin(1)), x)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_positions_along_any_axis(dtype):
    x = np.asfortranarray(sample((50, 3, 70), dtype).round())
    actual = check(lambda x: (x.argmax(), x.argmin(0), x.argmax(1, keepdims=True)), x)
    assert actual[1].flags.c_contiguous
    check(np.argmax, np.array([-1, -0.0, 0, -0.0, -2], dtype))
    check(np.argmin, np.array([1, 0, -0.0, 0, 2], dtype))


def test_positions_need_no_float64(use_traits):
    use_traits(float64=False)
    check(np.argmax, sample(100, "i8"))


def test_positions_that_skip_nans():
    x = sample((5, 11))
    x[:, 2] = np.nan
    check(lambda x: (np.nanargmax(x, 1), np.nanargmin(x, 1)), x)
    with pytest.raises(ValueError, match="All-NaN"):
        ca.nanargmax(x, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.sum(2),
        lambda x: x.argmax(2),
        lambda x: x.sum((0, 0)),
        lambda x: x.sum(1.0),
        lambda x: x.argmax((0, 1)),
        lambda x: x[:0].max(),
        lambda x: x[:0].argmin(0),
        lambda x: x.min(where=x > 0),
        lambda x: x.sum(where=x),
        lambda x: x.sum(0, out=x[:, 0]),
        lambda x: x.argmax(0, out=x[0]),
        lambda x: x.sum(dtype="u1", initial=300),
    ],
)
def test_errors(call):
    raises_as_numpy(call, sample((3, 4)))
