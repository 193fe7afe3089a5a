"""Results and views have NumPy's strides. Nothing here needs a kernel."""

import itertools

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample

ARRANGEMENTS = [
    lambda xp: xp.empty((3, 4, 5)),
    lambda xp: xp.empty((3, 4, 5), order="F"),
    lambda xp: xp.empty((4, 3, 5)).transpose(1, 0, 2),
    lambda xp: xp.empty((5, 3, 4)).transpose(1, 2, 0),
    lambda xp: xp.empty((5, 8, 3)).T[::-1, ::2],
    lambda xp: xp.empty((5, 4)).T,
    lambda xp: xp.empty((3, 1, 5), order="F"),
    lambda xp: xp.empty((4, 1)),
]


def strides(array):
    return array.shape, [s for s, n in zip(array.strides, array.shape, strict=True) if n > 1]


@pytest.mark.parametrize("order", "KCFA")
def test_results_of_two_operands(order):
    for first, second in itertools.product(ARRANGEMENTS, repeat=2):
        actual, expected = (np.add(first(xp), second(xp), order=order) for xp in (ca, np))
        assert strides(actual) == strides(expected), (strides(first(np)), strides(second(np)))


@pytest.mark.parametrize("order", "KCFA")
@pytest.mark.parametrize("make", ARRANGEMENTS)
def test_copies_and_casts(make, order):
    def results(xp):
        x = make(xp)
        return x.copy(order), x.astype("f4", order), xp.array(x, order=order), x * 2

    assert list(map(strides, results(ca))) == list(map(strides, results(np)))


@pytest.mark.parametrize("make", ARRANGEMENTS)
def test_views_and_their_flags(make):
    def described(xp):
        x = make(xp)
        found = x, x.T, x[1:, ::-1], x[..., None, 0], x.reshape(-1), x.ravel("K"), x.view("i8")
        return [(strides(v), v.flags.c_contiguous, v.flags.f_contiguous) for v in found]

    assert described(ca) == described(np)


@pytest.mark.parametrize("make", ARRANGEMENTS[:4])
def test_transfers_keep_the_order(make):
    host = make(np)
    assert strides(ca.asarray(host)) == strides(ca.asarray(host).to_numpy()) == strides(host)


def test_a_mask_has_a_say_in_a_reduction():
    def result(xp, terms, mask):
        return np.max(terms(xp), 0, where=mask(xp).astype(bool), initial=0)

    for pair in itertools.product(ARRANGEMENTS[:4], repeat=2):
        assert strides(result(ca, *pair)) == strides(result(np, *pair))


@pytest.mark.parametrize("name", ["sum", "prod", "any", "all"])
def test_a_reduction_of_no_terms_keeps_the_order_of_the_other_axes(name):
    host = sample((3, 4, 5), "i4").transpose(2, 0, 1)
    actual, expected = (getattr(x[:, :0], name)(1) for x in (ca.asarray(host), host))
    assert_same(actual, expected)
    assert actual.strides == expected.strides
