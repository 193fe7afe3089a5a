import numpy as np
import pytest

import clarray as ca
from clarray.routines import statistics

from .support import assert_same, check, raises_as_numpy, sample

CLOSE = {"rtol": 2e-5, "atol": 1e-5}


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "f8", "c8"])
def test_each_dtype(dtype):
    def measures(x):
        return x.mean(1), x.var(1), x.std(1, ddof=1), np.linalg.norm(x, axis=1)

    check(measures, sample((7, 37), dtype), rtol=4e-3 if dtype == "f2" else 2e-5)


def test_options():
    x, mask = sample((6, 20)), sample((6, 20), bool)
    check(lambda x: (x.mean(dtype="f8"), x.var(), np.std(x, correction=0.5)), x, **CLOSE)
    check(lambda x, m: (x.mean(1, where=m), x.std(1, ddof=1, where=m)), x, mask, **CLOSE)
    check(lambda x: (x.std(0, keepdims=True), np.var(x, 0, mean=x[:1])), x, **CLOSE)
    check(lambda x, out: x.std(1, out=out), x, np.zeros(6), **CLOSE)


@pytest.mark.parametrize("function", [np.var, np.nanvar])
def test_the_dtype_with_a_given_mean(function):
    def spreads(x, centre):
        return [function(x, mean=each) for each in (centre, [1.5], 1.5, np.float64(1.5))]

    check(spreads, np.array([1, 2], "f4"), np.array([1.5]))


@pytest.mark.parametrize(("dtype", "wider"), [("i2", "i4"), ("f2", "f4"), ("?", "i8")])
def test_a_range_into_a_wider_out_does_not_wrap(dtype, wider):
    x = np.array([[-30000, 0], [32000, 60]]).astype(dtype)
    check(lambda x, out: np.ptp(x, 0, out), x, np.zeros(2, wider))
    raises_as_numpy(lambda x, out: np.ptp(x, 0, (out,)), x, np.zeros(2, wider))
    raises_as_numpy(lambda x, out: np.ptp(x, 0, out), x, np.zeros((3, 2), wider))


@pytest.mark.filterwarnings(
    "ignore::RuntimeWarning:numpy", "ignore:Mean of empty", "ignore:Degrees"
)
def test_nans_and_too_few_terms():
    x = sample((4, 9))
    x[0, 3] = x[1] = x[2, 1:] = np.nan
    check(lambda x: (np.nanmean(x, 1), np.nanvar(x, 1), np.nanstd(x, 1, ddof=2)), x, **CLOSE)
    check(lambda x: (x[:0].mean(), x[:0].var(), x[3].var(ddof=9)), x)


@pytest.mark.parametrize("axis", [None, 0])
def test_a_variance_in_one_pass_stays_accurate(axis, monkeypatch):
    monkeypatch.setattr(statistics, "_CACHED_BYTES", 0)
    noise = sample((4001, 24))
    ramp = np.sort(noise, None).reshape(noise.shape)
    misleading_start = noise + 1e4 * (np.arange(4001) < 126)[:, None].astype("f4")
    for x in (noise + 1e5, ramp, misleading_start):
        assert_same(ca.var(x, axis), x.var(axis, "f8").astype("f4"), rtol=2e-5)
    check(lambda x: x.var(axis), sample(noise.shape, "c16") + 1e6j, rtol=1e-10)
    for last in (np.inf, 1e30):
        noise[-1] = last
        check(lambda x: x.var(axis), noise)
    assert not ca.var(np.full_like(noise, 3), axis).any()


def test_float32_needs_no_float64(use_traits):
    use_traits(float64=False)
    x = sample((4, 9))
    check(lambda x: (x.mean(1), np.nanstd(x, 1, ddof=0.5), np.linalg.norm(x, axis=1)), x, **CLOSE)


def test_layer_norm_is_one_kernel(either_kernel_form):
    def layer_norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    with ca.profile() as profile:
        check(layer_norm, sample((33, 768)), **CLOSE)
    assert profile.launches == 1


def test_average():
    x, weights = sample((6, 9)), abs(sample(9, "f8"))
    check(lambda x, w: np.average(x, 1, w, returned=True), x, weights, **CLOSE)
    check(lambda x: np.average(x, (1, 0), abs(x.T), keepdims=True), x, **CLOSE)
    check(lambda x: np.average(x, returned=True), x, **CLOSE)
    with pytest.raises(ZeroDivisionError):
        ca.average(x, weights=x * 0)


def test_norms():
    x, norm = sample((3, 6, 9)), np.linalg.norm
    check(lambda x: [norm(x, p, -1) for p in (0, 1, 2, 3, -2, np.inf, -np.inf)], x, **CLOSE)
    check(lambda x: [norm(x, p, (2, 1)) for p in ("fro", 1, -1, np.inf, -np.inf)], x, **CLOSE)
    check(lambda x: (norm(x), np.linalg.vector_norm(x, ord=1, keepdims=True)), x, **CLOSE)
    check(lambda x: np.linalg.matrix_norm(x, keepdims=True), x, **CLOSE)
    with pytest.warns(ca.HostFallbackWarning, match="singular values"):
        check(lambda x: norm(x[0], 2), x, **CLOSE)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.mean(2),
        lambda x: np.var(x, ddof=1, correction=1),
        lambda x: np.nanmean(x, dtype=int),
        lambda x: np.average(x, weights=x[0]),
        lambda x: np.average(x, 0, x[0]),
        lambda x: np.linalg.norm(x, 3),
        lambda x: np.linalg.norm(x[0], "fro"),
        lambda x: np.linalg.norm(x[None], 1),
    ],
)
def test_errors(call):
    raises_as_numpy(call, sample((3, 4)))
