import itertools

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, raises_as_numpy, sample

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""
FRACTIONS = np.linspace(0, 1, 41)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def with_nans():
    values = sample((6, 21), "f8")
    values[1, 3] = values[2, ::2] = values[4] = np.nan
    return values


@pytest.mark.parametrize("method", METHODS.split())
def test_methods_match_to_the_bit(method):
    for length in 1, 10, 21:
        check(lambda a: np.quantile(a, FRACTIONS, method=method), sample(length, "f8"))


@pytest.mark.parametrize("method", ["linear", "closest_observation"])
def test_rows_with_counts_of_their_own(method):
    check(lambda a: np.nanquantile(a, FRACTIONS, 1, method=method), with_nans())


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_result_dtypes(dtype):
    def summaries(a):
        return np.median(a), np.percentile(a, 30), np.quantile(a, [0.3]), np.quantile(a, 1)

    check(summaries, sample(20, dtype) // 2, rtol=2e-3 if dtype == "f2" else 1e-6)


def test_medians_of_other_dtypes():
    check(np.median, np.array([True, False, True, False]))
    check(np.median, sample(6, "c8"))
    check(np.median, np.full(3, np.finfo("f4").max))


def test_nan_spoils_its_row_or_is_left_out():
    check(lambda a: (np.median(a, 1), np.nanmedian(a, 1), np.percentile(a, 9, 1)), with_nans())


@pytest.mark.parametrize("axis", [None, 0, (2, 0), ()])
def test_axes(axis):
    host = sample((3, 4, 5), "f8")
    check(lambda a: np.median(a, axis, keepdims=True), host)
    check(lambda a: np.percentile(a, [[10, 50], [0, 100]], axis), host)


def test_out_scalars_and_empty_arrays():
    host = sample((3, 4), "f8")
    out = ca.empty(4)
    assert np.median(ca.asarray(host), 0, out) is out
    assert_same(out, np.median(host, 0))
    assert hash(ca.median(host)) == hash(np.median(host))
    check(lambda a: (np.median(a), np.median(a, 1), np.nanquantile(a, 0.5, 0)), np.empty((0, 3)))
    check(lambda a, q: np.quantile(a, q), host, FRACTIONS)


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.quantile(a, 1.5),
        lambda a: np.percentile(a, np.nan),
        lambda a: np.quantile(a, 0.5, method="best"),
        lambda a: np.quantile(a * 1j, 0.5),
        lambda a: np.median(a, 1),
        lambda a: np.median(a, (0, 0)),
    ],
)
def test_errors_are_numpys(call):
    raises_as_numpy(call, np.ones(3))


@pytest.mark.parametrize("function", [np.median, np.nanmedian])
@pytest.mark.parametrize("shape", [(4, 1, 5), (4, 3, 5), (2, 600, 3)])
def test_a_median_has_numpys_memory_order(function, shape):
    host = sample(shape)
    for order, axis in itertools.product(itertools.permutations(range(3)), [0, 1, [2]]):
        actual, expected = (function(x.transpose(order), axis) for x in (ca.asarray(host), host))
        assert_same(actual, expected)
        assert actual.flags.f_contiguous == expected.flags.f_contiguous
