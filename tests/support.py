"""Inputs and comparisons that the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import clarray as ca

ROOT = Path(__file__).parent.parent
INTEGERS = [np.dtype(f"{kind}{size}") for size in (1, 2, 4, 8) for kind in "iu"]
FLOATS = [np.dtype(f"f{size}") for size in (2, 4, 8)]
COMPLEXES = [np.dtype("c8"), np.dtype("c16")]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS, *COMPLEXES]


def sample(shape, dtype="f4", seed=0):
    """Seeded values: integers over their whole range, floats of ordinary size."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))
    values = rng.normal(0, 4, shape)
    return np.asarray(values + 1j * rng.normal(0, 4, shape) if dtype.kind == "c" else values, dtype)


def edge_values(dtype):
    """The values at which C and NumPy most often part."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [limits.min, limits.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, limits.bits, 100]
        values += [limits.max // 2, limits.max - 1, limits.max]
        return np.array(sorted({v for v in values if v >= limits.min}), dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        positive = [0, limits.smallest_subnormal, limits.tiny, 0.1, 0.5, 1, 1.5, 2.5, 3, 300]
        positive += [limits.max, np.inf]
        return np.array([*positive, *np.negative(positive), np.nan], dtype)
    parts = np.array([0, -0.0, 1, -1.5, 3, np.inf, -np.inf, np.nan], np.finfo(dtype).dtype)
    return np.stack(np.meshgrid(parts, parts), -1).view(dtype).ravel()


def with_ties(shape, dtype):
    """Seeded values, a third of them edge values, and so many ties."""
    values = sample(shape, dtype)
    every_third = values.reshape(-1)[::3]
    every_third[...] = np.resize(edge_values(dtype), every_third.size)
    return values


def to_device(value):
    """`value` with every NumPy array inside it uploaded."""
    if isinstance(value, list | tuple):
        return type(value)(map(to_device, value))
    return ca.asarray(value) if isinstance(value, np.ndarray) else value


def assert_same(actual, expected, rtol=0, atol=0, label=""):
    """The same shape, dtype and values, exactly unless a tolerance is given."""
    if isinstance(expected, list | tuple):
        assert len(actual) == len(expected), label
        ca.evaluate(*(each for each in actual if isinstance(each, ca.GpuArray)))
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other, rtol, atol, label)
        return
    if not isinstance(expected, np.ndarray | np.generic):
        assert actual == expected, label
        return
    assert isinstance(actual, ca.GpuArray), f"{label}: got {type(actual)}"
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), label
    if (rtol or atol) and expected.dtype.kind in "fc":
        np.testing.assert_allclose(actual.to_numpy(), expected, rtol, atol, err_msg=label)
    else:
        np.testing.assert_array_equal(actual.to_numpy(), expected, err_msg=label)


def check(function, *args, rtol=0, atol=0):
    """Run `function` on NumPy arrays and on device copies of them, and compare.

    Results of one size that are returned together share a kernel, which saves build time.
    """
    actual = function(*to_device(args))
    assert_same(actual, function(*args), rtol, atol)
    return actual


def raises_as_numpy(function, *args):
    """`function` raises on NumPy arrays, and raises the same kind of error on device copies."""
    with pytest.raises((TypeError, ValueError, OverflowError)) as caught:
        function(*args)
    kind = next(base for base in caught.type.__mro__ if base.__module__ == "builtins")
    with pytest.raises(kind):
        function(*to_device(args))


def run_python(*arguments, cwd=ROOT, **environment):
    """Run a new interpreter that imports this checkout, and capture its output."""
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths), **environment}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=240
    )
