"""Compares a whole expression between NumPy and clarray, for tests with many small cases."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample, to_device


def arrays():
    """What the expressions may name, beside `np`."""
    return {
        "v": sample(11),
        "m": sample((5, 7), seed=1),
        "f": np.asfortranarray(sample((5, 7), seed=2)),
        "t": sample((5, 6, 7), seed=3),
        "z": np.array(2.5, "f4"),
        "e": np.zeros((0, 7), "f4"),
        "n": sample(11, "i4", 4) >> 20,
        "u": sample((5, 7), "u1", 5),
        "c": sample(11, "c8", 6),
        "i": np.array([4, 0, -1, 2, 2, -5]),
        "j": np.array([[1, 0, 4], [3, 3, -2]]),
    }


def _run(code, module, names):
    """The value of the last part of `statement; ...; expression`."""
    statements, _, expression = code.rpartition("; ")
    names = {"np": module, "host": np, **names}
    exec(statements, names)
    return eval(expression, names)


def _strides(array):
    return [s for s, n in zip(array.strides, array.shape, strict=True) if n > 1 and array.size]


def _assert_alike(actual, expected, given, originals):
    if isinstance(expected, list | tuple):
        assert type(actual) is type(expected)
        for one, other in zip(actual, expected, strict=True):
            _assert_alike(one, other, given, originals)
    elif isinstance(expected, np.ndarray):
        assert _strides(actual) == _strides(expected), "memory order"
        assert actual.flags.writeable == expected.flags.writeable
        for name, original in originals.items():
            assert np.shares_memory(actual, given[name]) == np.shares_memory(expected, original)
    elif isinstance(expected, np.generic):
        hash(actual)  # only a scalar can be hashed


def agree(code, rtol=0):
    """The same values, dtypes, memory order, views and scalars."""
    originals = arrays()
    given = {name: to_device(array) for name, array in originals.items()}
    actual, expected = _run(code, ca, given), _run(code, np, originals)
    assert_same(actual, expected, rtol)
    _assert_alike(actual, expected, given, originals)


def refuse(code):
    """The same type of exception, and no array changed."""
    with pytest.raises((ValueError, TypeError, IndexError, ArithmeticError)) as expected:
        _run(code, np, arrays())
    given = {name: to_device(array) for name, array in arrays().items()}
    kinds = [kind for kind in expected.type.__mro__ if not kind.__name__.startswith("_")]
    with pytest.raises(kinds[0]):
        _run(code, ca, given)
    assert_same(list(given.values()), list(arrays().values()))


def cases(text):
    """Runs a test once for each line of `text`, given as `code`."""
    return pytest.mark.parametrize("code", [line.strip() for line in text.strip().splitlines()])
