import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample, with_ties


@pytest.mark.parametrize("dtype", ["i2", "f4", "c8"])
def test_unique_with_every_output(dtype):
    check(lambda a: np.unique(a, True, True, True), with_ties((9, 30), dtype))


def test_unique_alone(either_kernel_form):
    host = with_ties(270, "f4")
    check(lambda a: (np.unique(a), np.unique(a, equal_nan=False)), host)
    check(lambda a: np.unique(a, return_inverse=True), host)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (0, 3)])
def test_unique_of_few(shape):
    check(lambda a: np.unique(a, True, True, True), np.ones(shape, "f4"))


@pytest.mark.parametrize("axis", [0, -1])
def test_unique_along_an_axis(axis):
    check(lambda a: np.unique(a, True, True, True, axis), sample((12, 2, 3), "i2") % 2)


def test_named_results():
    host = with_ties(270, "f4")
    found = check(np.unique_all, host)
    assert found._fields == np.unique_all(host)._fields
    assert_same(ca.unique_values(host), found.values.to_numpy())
    assert_same(ca.unique_counts(host).counts, found.counts.to_numpy())
    assert_same(ca.unique_inverse(host).inverse_indices, found.inverse_indices.to_numpy())


def test_set_operations():
    first, second = sample(40, "i2") % 30, sample(25, "i2", seed=1) % 30
    for function in np.union1d, np.setdiff1d, np.setxor1d, np.intersect1d:
        check(function, first, second)
    check(lambda a, b: np.intersect1d(a, b, return_indices=True), first, second)
