import itertools

import numpy as np
import pytest

import clarray as ca

from .agreement import agree
from .support import assert_same, check, raises_as_numpy, sample

BINARY = sorted(
    {f for f in vars(np).values() if isinstance(f, np.ufunc) and (f.nin, f.nout) == (2, 1)},
    key=str,
)


def terms_for(ufunc):
    """An input of a dtype that the ufunc maps to itself, if it has one."""
    for code, values in (
        ("f", np.linspace(0.5, 1.5, 21)),
        ("i", np.arange(21) % 3 + 1),
        ("?", sample(21, bool)),
    ):
        if f"{code}{code}->{code}" in ufunc.types and not ufunc.signature:
            return np.random.default_rng(0).permutation(values).astype(code).reshape(3, 7)
    return None


@pytest.mark.parametrize("ufunc", [f for f in BINARY if terms_for(f) is not None], ids=str)
def test_every_binary_ufunc(ufunc):
    x = terms_for(ufunc)
    # Step by step, since NumPy's vector loops get `power.reduce` and `arctan2.reduce` wrong.
    expected = np.stack(list(itertools.accumulate(x.T, ufunc)), 1)
    on_device = ca.asarray(x)
    assert_same(ufunc.accumulate(on_device, 1, x.dtype), expected, rtol=1e-5)
    assert_same(ufunc.reduce(on_device, 1, x.dtype), expected[:, -1], rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_an_ordered_ufunc_is_exact(dtype, either_kernel_form):
    x = sample((300, 40), dtype)
    check(lambda x: (np.subtract.accumulate(x), np.subtract.accumulate(x, 1)), x)


def test_options_of_reduce():
    x, reduce = sample((5, 8)), np.subtract.reduce
    check(lambda x: (reduce(x, 1, initial=3, keepdims=True), reduce(x[:0], initial=1)), x)
    check(lambda x: (reduce(x[0], None), reduce(x, ())), x)
    check(lambda x: np.maximum.reduce(x, out=(x[0],)), x)


def test_reduceat():
    x, starts = sample((6, 500), "i2"), np.array([0, 4, 1, 5, 5])
    check(lambda x, s: (np.add.reduceat(x, s), np.add.reduceat(x, s * 90, 1)), x, starts)
    check(lambda x: (np.subtract.reduceat(x.T, [3, 40]), np.add.reduceat(x, [])), x)
    with pytest.raises(IndexError):
        ca.add.reduceat(x, [0, 6])


def test_outer():
    a, b = sample((2, 3)), sample(5, "i1")
    check(lambda a, b: (np.subtract.outer(a, b), np.less.outer(a, b), np.add.outer(a, 2.0)), a, b)
    check(np.divmod.outer, b, b)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.subtract.reduce(x, None),
        lambda x: np.subtract.reduce(x[:0]),
        lambda x: np.power.reduce(x - 9),
        lambda x: np.less.reduce(x),
        lambda x: np.add.accumulate(x, None),
        lambda x: np.add.accumulate(x[0, 0]),
    ],
)
def test_errors(call):
    raises_as_numpy(call, np.arange(12, dtype="i4").reshape(3, 4))


@pytest.mark.parametrize("axis", range(3))
def test_reduceat_keeps_the_memory_order(axis):
    agree(f"np.maximum.reduceat(t.transpose(1, 2, 0), [0, 3, 1], {axis})")
