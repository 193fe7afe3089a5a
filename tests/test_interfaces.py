"""The ways to call an operation, and the keywords of a ufunc."""

import operator

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample, to_device

OPERATORS = [
    (np.add, operator.add, operator.iadd),
    (np.subtract, operator.sub, operator.isub),
    (np.multiply, operator.mul, operator.imul),
    (np.divide, operator.truediv, operator.itruediv),
    (np.power, operator.pow, operator.ipow),
]
UFUNCS = [*(row[0] for row in OPERATORS), np.minimum, np.maximum, np.logical_and, np.logical_or]
X, Y = np.abs(sample((4, 9))), sample((4, 9), seed=1)
MASK = sample((4, 9), bool)


def tolerance(ufunc):
    return 2e-6 if ufunc is np.power else 0


@pytest.mark.parametrize(("ufunc", "binary", "in_place"), OPERATORS)
def test_operators(ufunc, binary, in_place):
    def forms(x, y):
        target = x.copy()
        assert in_place(target, y) is target
        return binary(x, y), binary(x, 2.5), binary(2.5, y), binary(x, Y), binary(X, y), target

    check(forms, X, Y, rtol=tolerance(ufunc))


@pytest.mark.filterwarnings("ignore:Passing more than 2 positional")
@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_functions(ufunc):
    def forms(function, x, y, mask):
        dtype = ufunc(X, Y).dtype
        by_position, by_name, masked = (x.astype(dtype) for _ in range(3))
        assert function(x, y, by_position) is by_position
        assert function(x, y, out=(by_name,)) is by_name
        function(x, y, out=masked, where=mask)
        return function(x, y), by_position, by_name, masked

    expected = forms(ufunc, X, Y, MASK)
    ours = getattr(ca, ufunc.__name__)
    for function in (ufunc, ours):
        assert_same(forms(function, *to_device((X, Y, MASK))), expected, tolerance(ufunc))
    assert_same(ours(X, Y), expected[0], tolerance(ufunc))


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (ca.squared_diff, lambda x, y: (x - y) * (x - y)),
        (ca.prelu, lambda x, y: np.where(x > 0, x, x * y)),
    ],
)
def test_functions_that_numpy_lacks(function, reference):
    x, y = sample((4, 9), "i1"), sample(9, "i1", seed=1)
    out = ca.zeros((4, 9), "i1")
    assert function(ca.asarray(x), y, out=out, where=MASK) is out
    assert_same(out, np.where(MASK, reference(x, y), np.int8(0)))
    assert_same(function(x, y, dtype="i4"), reference(x.astype("i4"), y.astype("i4")))
    assert_same(function(Y, 0.25), reference(Y, 0.25))


def test_dtype_chooses_the_loop():
    def calls(x, y):
        return np.add(x, y), np.add(x, y, dtype="u2"), np.divide(x, y, dtype="f2")

    check(calls, sample(50, "u1"), sample(50, "u1", seed=1))
    check(lambda x, y: np.add(x, y, dtype="i4", casting="unsafe"), X, Y)
    check(lambda x, y: np.add(x, y, signature=("f8", "f8", None)), X, Y)


def test_out_receives_a_cast_of_the_result():
    def calls(x, y, wide, narrow):
        return np.add(x, y, out=wide), np.divide(x, 2, out=narrow, casting="unsafe")

    pair = sample(50, "u1"), sample(50, "u1", seed=1)
    check(calls, *pair, np.zeros(50, "f8"), np.zeros(50, "i1"))


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
@pytest.mark.parametrize("dtypes", ["f4 f4 f4", "f4 i2 f4", "f4 f4 f8", "f8 f8 f4", "f4 f4 i4"])
def test_casting_rules(dtypes, casting):
    x, y, out = hosts = [np.ones(0, dtype) for dtype in dtypes.split()]
    try:
        np.add(x, y, out, casting=casting)
    except TypeError:
        with pytest.raises(TypeError):
            np.add(*to_device(hosts), casting=casting)
    else:
        np.add(*to_device(hosts), casting=casting)


def test_inputs_and_mask_broadcast_to_out():
    def calls(row, mask, out):
        return np.add(row, 1, out=out.copy()), np.add(row, 1, out=out.copy(), where=mask)

    check(calls, X[0], MASK[:, :1], Y)
    check(lambda x, out: np.add(x, 1, out=out.copy(), where=False), X, Y)
    check(lambda x, out: np.add(x, 1, out=out.copy(), where=MASK.tolist()), X, Y)


def test_out_may_be_a_view():
    def into_views(x, out):
        out = out.copy()
        np.add(x[:2], 1, out=out[::2])
        np.multiply(x[:2, ::-1], 2, out=out[1::2, ::-1])
        return out

    check(into_views, X, Y)


def test_python_scalars_are_weak_and_numpy_scalars_are_not():
    def calls(x):
        return x + 1, x * 0.5, x + True, x - np.int16(1), x * np.float32(2), x + np.array(1, "i4")

    check(calls, sample(20, "u1"))
    check(lambda x: (x + 0.1, x * 1e10, x + 2**70, x * 1j, np.float64(3) / x), sample(20, "f2"))
    check(lambda x: (x + (2**64 - 1), x > -1, x == 2**70), sample(20, "u8"))


def test_sequences_are_operands():
    check(lambda x: (x + list(range(9)), [[1], [2], [3], [4]] * x, x - (0.5,)), X)


def test_a_host_array_is_written_as_out():
    host = alias = X.copy()
    host += ca.asarray(Y)
    assert host is alias
    np.testing.assert_array_equal(host, X + Y)
    assert np.subtract(ca.asarray(X), Y, out=host, where=MASK) is host
    np.testing.assert_array_equal(host, np.where(MASK, X - Y, X + Y))
    host[1:] = ca.asarray(Y[0])
    np.testing.assert_array_equal(host[3], Y[0])


def test_unknown_array_types_get_their_turn():
    class Other:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

    class OptsOut:
        __array_ufunc__ = None

        def __radd__(self, other):
            return "reflected"

    x = ca.zeros(3)
    assert (x + Other(), np.add(x, Other()), ca.add(x, Other())) == ("ufunc",) * 3
    assert np.where(x, x, Other()) == "function"
    assert x + OptsOut() == "reflected"


def test_host_copies():
    x = ca.asarray(X)
    for copy in (x.to_numpy(), x.get(), np.array(x)):
        assert type(copy) is np.ndarray
        copy[...] = 0
    assert_same(x, X)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 1
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)


def test_asarray_copies_only_when_it_must():
    x = ca.asarray(X)
    assert ca.asarray(x) is x
    assert x.astype("f4", copy=False) is x
    for copy in (ca.array(x), ca.asarray(x, copy=True), x.copy(), x.astype("f4")):
        copy[...] = 0
    assert_same(x, X)
    assert_same(ca.array([x[0], x[1]]), X[:2])
    assert_same(ca.array(5, ndmin=2), np.array(5, ndmin=2))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), 5, (0, 3), (3, 4)], ids=str)
def test_constant_arrays(shape, order):
    def made(xp):
        return xp.zeros(shape, order=order), xp.ones(shape, "i1"), xp.full(shape, 2.5, order=order)

    assert_same(made(ca), made(np))
    assert ca.empty(shape, order=order).flags.fnc == np.empty(shape, order=order).flags.fnc
