"""Repeating an array or its elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import GpuArray, convert, storage, views
from ..core.dispatch import implements
from ..core.primitives import counting
from ..ops.ctype import INT64
from .folding import with_axis
from .index_arrays import as_integers, first_operand, on_device, remapped


@implements(np.tile)
def tile(A: Any, reps: Any) -> GpuArray:
    """Each axis gets a broadcast twin in front of it, so the copy fuses with its consumers."""
    (array,) = convert.operands(A)
    counts = storage.as_shape(reps)
    ndim = max(array.ndim, len(counts))
    counts = (1,) * (ndim - len(counts)) + counts
    lengths = (1,) * (ndim - array.ndim) + array.shape
    if set(counts) <= {1}:
        return convert.asarray(array.reshape(lengths), copy=True)
    pairs = list(zip(counts, lengths, strict=True))
    # Axes of length 1 are left out, since twice the rank could pass NumPy's limit.
    twins = [(n, is_own) for pair in pairs for is_own, n in enumerate(pair) if n != 1]
    source = array.reshape([n if is_own else 1 for n, is_own in twins])
    repeated = views.broadcast(source, tuple(n for n, _ in twins))
    return repeated.reshape([count * length for count, length in pairs], copy=True)


@implements(np.repeat)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> GpuArray:
    array, axis = with_axis(first_operand(a, repeats), axis, flatten_0d=True)
    counts = as_integers(repeats, "safe")
    before, length, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
    if counts.ndim > 1 or counts.size not in (1, length):
        raise ValueError(f"repeats of shape {counts.shape} do not fit an axis of length {length}")
    if counts.size == 1:
        (count,) = storage.as_shape(counts.item())
        source = array.reshape((*before, length, 1, *after))
        twins = views.broadcast(source, (*before, length, count, *after))
        return twins.reshape((*before, length * count, *after), copy=True)
    if length and counts.min() < 0:
        raise ValueError("repeats may not contain negative values.")
    ends = np.cumsum(counts, dtype=INT64)
    total = int(np.where(ends.min() < 0, -1, ends[-1])) if length else 0
    if total < 0:
        raise ValueError("the sum of the repeats is too big for an array")
    outputs = counting(total, array.device)
    sources: Any = np.searchsorted(on_device(ends, array.device), outputs, "right")
    return remapped(array, {axis: sources}, tuple(range(array.ndim)))


@implements(np.resize)
def resize(a: Any, new_shape: Any) -> GpuArray:
    flat, shape = convert.operands(a)[0].reshape(-1), storage.as_shape(new_shape)
    size = math.prod(shape)
    if not flat.size:
        return convert.full(shape, 0, flat.dtype, "C", flat.device)
    if size > flat.size:
        flat = tile(flat, -(-size // flat.size))
    return flat[:size].reshape(shape, copy=True)
