import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, raises_as_numpy, sample


@pytest.mark.parametrize("dtype", ["?", "u1", "f4"])
def test_diff(dtype):
    check(lambda x: (np.diff(x), np.diff(x, 2, 0), np.diff(x, 9, 0)), sample((6, 11), dtype))


def test_values_at_the_ends():
    x = sample((4, 7), "i4")
    check(lambda x: (np.diff(x, prepend=0), np.diff(x, axis=0, append=x[:2])), x)
    check(lambda x: (np.ediff1d(x), np.ediff1d(x, [1, 2], 3), np.ediff1d(x[:0], 1)), x)


@pytest.mark.parametrize("edge_order", [1, 2])
def test_gradient(edge_order):
    x, places = sample((6, 9)), np.cumsum(abs(sample(9, "f8")))
    check(lambda x: np.gradient(x, 0.5, edge_order=edge_order), x)
    check(lambda x, p: np.gradient(x, p, axis=1, edge_order=edge_order), x, places)
    check(lambda x: np.gradient(x[0], places, edge_order=edge_order), x)


@pytest.mark.parametrize("edge_order", [1, 2])
def test_gradient_with_even_coordinates_on_the_device(edge_order):
    def slopes(x, places):
        return np.gradient(x, places, edge_order=edge_order)

    check(slopes, np.array([1, 2, np.nan, 4, 5]), np.arange(5))
    check(slopes, np.arange(5, dtype="f4") ** 2 + 10**6, np.arange(0, 15, 3, "f4"))
    check(slopes, np.arange(4, dtype="f2"), np.arange(0, 1024, 256, "f2"))


def test_gradient_fuses_and_keeps_the_memory_order():
    host = sample((6, 9)).T
    x = ca.asarray(host)
    with ca.profile() as profile:
        assert_same(sum(np.gradient(x, 0.3)), sum(np.gradient(host, 0.3)))
    assert profile.launches == 1
    assert np.gradient(x, axis=0, edge_order=2).flags.f_contiguous


def test_unwrap():
    check(lambda x: np.unwrap(x, axis=0), sample((6, 9), "f8"), rtol=1e-12, atol=1e-12)
    check(lambda x: (np.unwrap(x, period=4), np.unwrap(x, period=5)), sample(30, "i8") % 7)


def test_gradient_of_integers_does_not_wrap():
    check(np.gradient, sample(20, "u1"))


def test_trapezoid():
    y, x = sample((6, 9)), np.sort(sample(6))
    close = {"rtol": 1e-5, "atol": 1e-5}
    check(lambda y: (np.trapezoid(y, dx=2), np.trapezoid(y, y)), y, **close)
    check(lambda y, x: np.trapezoid(y, x, axis=0), y, x, **close)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.diff(x, -1),
        lambda x: np.diff(x[0, 0]),
        lambda x: np.ediff1d(x, 1j),
        lambda x: np.gradient(x[:1]),
        lambda x: np.gradient(x, edge_order=3),
        lambda x: np.gradient(x, 1, 2, 3),
        lambda x: np.gradient(x, x[0], axis=0),
    ],
)
def test_errors(call):
    raises_as_numpy(call, sample((3, 4)))
