"""What a program may name, beside `np` and `ca`."""

import warnings
from unittest import mock

import numpy as np

from clarray.graph import access

from ..support import edge_values, sample


def data(shape, dtype, style, seed):
    """Seeded values. Sums and products of "tame" ones are exact; "edgy" ones hold the limits."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if style == "tame" and dtype.kind != "b":
        values = rng.integers(0 if dtype.kind == "u" else -9, 10, shape)
        if dtype.kind == "c":
            values = values + 1j * rng.integers(-9, 10, shape)
        return np.asarray(values, dtype)
    values = sample(shape, dtype, seed)
    if style == "edgy":
        return np.where(rng.random(shape) < 0.2, rng.choice(edge_values(dtype), shape), values)
    return values


def indices(shape, length, dtype, seed):
    """Valid indices into an axis, with repeats, and from both ends if the dtype has a sign."""
    limits = np.iinfo(dtype)
    low, high = max(-length, limits.min), min(length, limits.max)
    return np.asarray(np.random.default_rng(seed).integers(low, high, shape), dtype)


def copied(operand):
    """Marks an operand that overlaps a target. The reference copies it, where NumPy may not."""
    return operand


def relocating():
    """Inside this, a write of any size may move its array to a new buffer, as large ones do."""
    return mock.patch.object(access, "_RELOCATE_FROM", 0)


class _Subclass(np.ndarray):
    pass


def add_on_host(x, out):
    """`out[...] = x + 1` through the host fallback, which a subclass of `ndarray` brings about."""
    with warnings.catch_warnings(action="ignore"):
        np.add(x, np.ones(1, out.dtype).view(_Subclass), out=out)
