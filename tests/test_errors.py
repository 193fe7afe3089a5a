"""An error comes at the call, has NumPy's type, and changes nothing."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample

STATEMENTS = """
x + xp.zeros(5)
x += xp.zeros((2, 3, 4), "u1")
x += 0.5
x /= 2
x + 300
x + -1
x[:0] + 300
x += 300
x[1:] -= -1
x[0] = 300
x.view("i1")[0, 0] = np.int64(300)
x[0, 0] = [1, 2]
x[0] = float("nan")
x[0] = 1j
x[0] = "text"
x[0] = None
x[0] = xp.zeros(3)
x[...] = [[1, 2], [3]]
x[3] = 0
x[0, -5]
x[0, 0, 0]
x[..., ...]
x[1.0]
x[::0]
x[0.5:]
del x[0]
x + None
x + "text"
x + object()
x.astype("i1") ** -1
x.astype("i1") ** np.int8(-1)
np.power(x, xp.full(4, -1, "i1"), out=x, casting="unsafe")
(x > 0) - (x > 0)
-(x > 0)
np.add(x, x, out=x[0])
np.add(x, x, out=(x, x))
np.add(x, x, out=[0])
np.add(x, x, x, where=x)
np.add(x, x, x, where=xp.zeros(5, bool))
np.add(x, x, x, dtype="f4")
np.add(x, x, x, casting="gentle")
np.add(x, x, x, order="Z")
np.add(x, x, x, unknown=1)
xp.add(x)
xp.add(x, x, x, x)
xp.add(x, x, x, out=x)
x.astype("i1", casting="safe")
x.astype("no such dtype")
x.reshape(5)
x.reshape(-1, -1)
x.T.shape = (12,)
x.transpose(0, 0)
x.transpose(0, 2)
x.T.view("u2")
x.fill([1, 2])
x.item()
len(x[0, 0, ...])
iter(x[0, 0, ...])
np.tile(x, 1.5)
xp.zeros(-1)
xp.zeros(1.5)
xp.zeros(3, order="K")
xp.full((2, 2), [1, 2, 3])
xp.full(2, 300, "u1")
xp.array([1, [2]])
xp.array([300], "u1")
x.flags.writeable = False; x[0] = 1
x.flags.writeable = False; x[1:] += 1
""".strip().splitlines()


@pytest.mark.filterwarnings("ignore::clarray.HostFallbackWarning")
@pytest.mark.parametrize("statement", STATEMENTS)
def test_numpys_error_and_no_change(statement):
    host = sample((3, 4), "u1")
    with pytest.raises(Exception) as expected:
        exec(statement, {"np": np, "xp": np, "x": host.copy()})
    public_type = next(kind for kind in expected.type.__mro__ if kind.__module__ == "builtins")
    x = ca.asarray(host)
    with pytest.raises(public_type):
        exec(statement, {"np": np, "xp": ca, "x": x})
    assert_same(x, host)


def test_a_negative_exponent_outside_the_mask_is_no_error():
    check(lambda x: np.power(x, x - 2, out=x, where=x > 2), np.arange(6))
    x = ca.asarray(np.arange(6))
    np.power(x, -1, out=x, where=False)
    with pytest.raises(ValueError, match="negative"):
        x**-1


@pytest.mark.parametrize(("value", "dtype"), [(1e30, "f2"), (np.nan, "i4"), (70000, "f2")])
def test_errstate_traps_a_cast(value, dtype):
    x = ca.asarray([value])
    traps = np.errstate(all="raise")
    with traps, pytest.warns(ca.HostFallbackWarning), pytest.raises(FloatingPointError):
        x.astype(dtype)


def test_an_unknown_keyword_names_the_function():
    with pytest.raises(TypeError, match=r"sqrt\(\) got .* 'overflow'"):
        ca.sqrt(ca.zeros(1), overflow="saturate")
