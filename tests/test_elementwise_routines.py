"""Routines that are composed from ufuncs: clip, round, isclose, select, interp and their kin."""

import numpy as np
import pytest

import clarray as ca

from .support import FLOATS, assert_same, check, edge_values, raises_as_numpy, sample


def mixed(dtype):
    return np.concatenate([edge_values(dtype), sample(500, dtype)])


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "c8"])
def test_clip(dtype):
    def clips(x, low, high):
        bounds = (1, 3), (3, 1), (None, 2), (1, None), (low, high), (low, 2.5), (-1000, 1000)
        return [*(np.clip(x, *pair) for pair in bounds), x.clip(max=high), np.clip(x, min=low)]

    x = mixed(dtype)
    bounds = (
        (sample(x.size, dtype, 1), x[::-1].copy()) if dtype != "c8" else sample((2, x.size), dtype)
    )
    check(clips, x, *bounds)


def test_clip_of_bytes_is_one_narrow_step():
    x = ca.asarray(sample(100, "u1"))
    result = np.clip(x, 16, 235)
    assert "long" not in ca.explain(result).partition("void fused")[2]
    with ca.profile() as counts:
        ca.evaluate(result)
    assert (result.dtype, counts.launches) == (np.uint8, 1)


def test_clip_takes_the_keywords_of_a_ufunc():
    x, mask = sample(50), sample(50, "?")
    check(lambda x, mask: np.clip(x, -1, 1, out=x, where=mask), x, mask)
    check(lambda x: (np.clip(x, 0, 1, dtype="f8"), np.clip(x, None, None), np.clip(1, x, 2)), x)
    raises_as_numpy(lambda x: np.clip(x, 0), x)
    raises_as_numpy(lambda x: np.clip(x, 0, 1, max=2), x)
    raises_as_numpy(lambda x: np.clip(x, 300, 400), sample(5, "u1"))


@pytest.mark.parametrize("dtype", [*FLOATS, "c8", "i1", "u2", "i8"], ids=str)
def test_round_gives_numpys_bits(dtype):
    x = mixed(dtype)
    if x.dtype.kind == "f":
        x = np.concatenate([x, (np.arange(-500, 500) / 200).astype(dtype)])
    check(lambda x: [np.round(x, n) for n in (0, 1, 2, 5, 25, 400, -1, -2, -25)], x)


def test_round_methods_out_and_errors():
    x = sample(40)
    check(lambda x: (x.round(1), np.around(x), np.round(x[3], 2), round(x[3], 2)), x)
    check(lambda x, out: np.round(x, 2, out), x, np.zeros(40))
    check(lambda x, out: np.round(x, 2, out), sample(40, "i2"), np.zeros(40))
    check(np.round, sample(40, "?"))
    raises_as_numpy(lambda x: np.round(x, 1), sample(4, "?"))
    raises_as_numpy(lambda x: np.round(x, 1.5), x)
    raises_as_numpy(lambda x, out: np.round(x, 1, out), x, np.zeros(40, int))
    raises_as_numpy(lambda x, out: np.round(x, 1, out), x, np.zeros((2, 40)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_fix():
    check(lambda x, n: (np.fix(x), np.fix(n)), sample(40), sample(40, "i2"))


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "c16"])
def test_isclose(dtype):
    def closeness(x, y):
        return (
            np.isclose(x, y),
            np.isclose(x, y, rtol=0.5, atol=0, equal_nan=True),
            np.isclose(x, 1, atol=1),
            np.isclose(1.5, y, rtol=0.4),
            np.isclose(x, np.inf),
            np.isclose(x, np.float32(3), atol=abs(y * 0.5)),
        )

    values = edge_values(dtype)
    check(closeness, *(grid.ravel() for grid in np.meshgrid(values, values)))


def test_whole_array_comparisons_give_python_bools():
    def answers(x, with_nan):
        return (
            np.allclose(x, x + 1e-9),
            np.allclose(x, x + 1),
            np.allclose(with_nan, with_nan),
            np.allclose(with_nan, with_nan, equal_nan=True),
            np.array_equal(x, x.tolist()),
            np.array_equal(x, x[None]),
            np.array_equal(with_nan, with_nan),
            np.array_equal(with_nan, with_nan, equal_nan=True),
            np.array_equal(x[:0], []),
            np.array_equiv(x, x[None]),
            np.array_equiv(x, x[1:]),
            np.array_equiv(x, 0),
        )

    assert {type(each) for each in check(answers, sample(25), edge_values("f4"))} == {bool}


def test_comparing_with_no_array_is_left_to_numpy():
    with pytest.warns(ca.HostFallbackWarning):
        assert not np.array_equal(ca.ones(3), None)
        assert not np.array_equal(ca.ones(2), [[1], [2, 3]])


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_signed_infinities(dtype):
    check(lambda x: (np.isposinf(x), np.isneginf(x)), mixed(dtype))
    raises_as_numpy(np.isposinf, mixed("c8"))


@pytest.mark.parametrize("dtype", ["i2", "f2", "f4", "c16"])
def test_nan_to_num(dtype):
    check(
        lambda x: (np.nan_to_num(x), np.nan_to_num(x, nan=7, posinf=1.5, neginf=-2)), mixed(dtype)
    )
    host = mixed(dtype)
    x = ca.asarray(host)
    assert np.nan_to_num(x) is not x
    assert np.nan_to_num(x, copy=False) is x
    assert_same(x, np.nan_to_num(host))


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "c8"])
def test_complex_parts(dtype):
    functions = np.real, np.imag, np.iscomplex, np.isreal, np.real_if_close
    check(lambda z: [function(z) for function in functions], mixed(dtype))
    check(lambda z: (np.angle(z), np.angle(z, deg=True)), mixed(dtype), rtol=1e-6)


def test_real_and_imag_are_views():
    def overwritten(z):
        np.real(z)[...] = 1
        np.imag(z)[...] = 1e-9
        return z, np.real_if_close(z)

    check(overwritten, sample(9, "c8"))


def test_where_treats_python_ints_as_numpy_does_whatever_came_before():
    def outcome(x, choice):
        try:
            return np.where(x > 9, x, choice).tolist()
        except OverflowError:  # from NumPy 2.5 on; earlier versions wrap
            return "refused"

    host = sample(30, "u1")
    for choice in (1, 2, 300, -1, 3):
        assert outcome(ca.asarray(host), choice) == outcome(host, choice)


def test_select():
    def selected(x, n):
        return (
            np.select([x < 0, x < 2], [x * x, 1.5]),
            np.select([x < 0, True], [n, 3], default=-1),
            np.select([x[:, None] > 1, x < 0], [1, n], default=x),
            np.select([x > 0], [1], 2.5),
            np.select([x > 0, x < -1], [n, x], n),
        )

    x = sample(30)
    check(selected, x, sample(30, "i1"))
    raises_as_numpy(lambda x: np.select([x], [x]), x)
    raises_as_numpy(lambda x: np.select([x > 0], [x, x]), x)


def test_piecewise():
    def pieces(x):
        return (
            np.piecewise(x, [x < 0, x > 2], [-1, lambda v, k: v * k, lambda v, k: v + k], 3),
            np.piecewise(x[0], x[0] < 0, [np.negative]),
            np.piecewise(x, [x > 1000, x < 1, x < 0], [np.max, 1, 2]),
        )

    check(pieces, sample((5, 6)))
    raises_as_numpy(lambda x: np.piecewise(x, [x < 0], [1, 2, 3]), sample(3))


@pytest.mark.parametrize("dtype", ["i1", "f4", "c16"])
def test_sinc(dtype):
    x = np.append(sample(200, dtype), np.zeros(1, dtype))
    check(lambda x: (np.sinc(x), np.sinc(x[-1])), x, rtol=1e-6)


def test_polyval():
    def values(p, x, n):
        return (
            np.polyval(p, x),
            np.polyval([1, -2, 3], x),
            np.polyval([1, -2, 3], n),
            np.polyval(range(1, 4), n),
            np.polyval(np.poly1d([0.5, 2]), x),
            np.polyval([p[0], p[1]], x),
            np.polyval([], x),
            np.polyval(p, 2),
        )

    check(values, sample(4), sample(30), sample(30, "u1"))


def test_interp():
    def curves(x, xp, fp):
        return (
            np.interp(x, xp, fp),
            np.interp(x, xp, fp, left=-7, right=np.nan),
            np.interp(x, xp[:1], fp[:1], right=3),
            np.interp(x, [0, 1, 2], [5, 3, 8]),
            np.interp(0.25, xp, fp),
            np.interp(x[:0], xp, fp),
        )

    xp = np.array([-4, -3, -1, 0, 0, 0.5, 1, 1.5, 2.5, 3, 5], "f4")
    fp = np.array([1, -2, 0.1, 4, 6, np.inf, np.inf, 2, np.nan, 3, 7], "f4")
    check(curves, np.concatenate([mixed("f4"), xp]), xp, fp, rtol=1e-15)


def test_interp_of_complex_and_periodic_samples():
    x, xp = sample((6, 7), "f8") * 3, sample(20, "f8", 1)
    check(np.interp, x, np.sort(xp), sample(20, "c8"), rtol=1e-13)
    check(lambda *args: np.interp(*args, period=-5), x, xp, sample(20, "i2"), rtol=1e-13)


def test_interp_errors():
    x = sample(4)
    raises_as_numpy(np.interp, x, x, x[1:])
    raises_as_numpy(np.interp, x, x[:0], x[:0])
    raises_as_numpy(np.interp, x * 1j, x, x)
    raises_as_numpy(lambda x: np.interp(x, x, x, period=0), x)


def test_host_operands_give_device_results():
    for name, args in {
        "clip": ([1, 5, 9], 2, 6),
        "round": (2.567, 1),
        "isclose": (1.0, 1.000001),
        "nan_to_num": (np.nan,),
        "angle": (1j,),
        "select": ([True], [2]),
        "polyval": ([1, 2], 3),
        "interp": (0.5, [0, 1], [2, 4]),
    }.items():
        assert_same(getattr(ca, name)(*args), getattr(np, name)(*args), 1e-15, label=name)
