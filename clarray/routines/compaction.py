"""Finding a mask's true elements, and the functions that select by them."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..codegen.widths import group_within
from ..core import GpuArray, convert, kernels, primitives, storage
from ..core.dispatch import implements
from ..graph.layout import Shape
from ..ops.ctype import BOOL, INT64, scalar_type
from .index_arrays import remembered, unravelled, vouch
from .kernel_files import kernel_source

_MAX_SPANS = 1024
_CPU_SPAN = 1 << 16
_LOCAL_BYTES_PER_ITEM = 40  # a long, and 16 staged positions


@remembered(limit=1)
def true_positions(array: GpuArray) -> GpuArray:
    """The C-order positions of the non-zero elements, in the quickest dtype, for reading only."""
    device, size = array.device, array.size
    dtype = primitives.index_dtype(size)
    if not size:
        return storage.empty(0, dtype, device=device)
    mask = kernels.dense(array if array.dtype == BOOL else array.astype(BOOL, order="C"))
    group = group_within(device.traits, _LOCAL_BYTES_PER_ITEM) if device.traits.gpu else 1
    unit = 16 * group if device.traits.gpu else _CPU_SPAN
    span = -(-size // (unit * _MAX_SPANS)) * unit
    counts = storage.empty(-(-size // span), dtype, device=device)
    source = partial(kernel_source, "compaction", GROUP=group, POSITION=scalar_type(dtype))
    work, sizes = ((counts.size * group,), (group,)), (size, span)
    kernels.launch("count true", source(COUNT=1), *work, [mask], [counts], sizes)
    positions = storage.empty(int(counts.to_numpy().sum()), dtype, device=device)
    if positions.size:
        kernels.launch("list true", source(COUNT=0), *work, [mask, counts], [positions], sizes)
    return vouch(positions, size, distinct=True)


def coordinates(positions: GpuArray, shape: Shape) -> list[GpuArray]:
    """What `nonzero` gives for the true positions of a mask."""
    found = zip(unravelled(positions, shape), shape, strict=True)
    return [vouch(index.astype(INT64), length, len(shape) == 1) for index, length in found]


@implements(np.flatnonzero)
def flatnonzero(a: Any) -> GpuArray:
    (array,) = convert.operands(a)
    return coordinates(true_positions(array), (array.size,))[0]


@implements(np.nonzero)
def nonzero(a: Any) -> tuple[GpuArray, ...]:
    (array,) = convert.operands(a)
    if not array.ndim:
        raise ValueError("nonzero needs an array with at least one axis: use np.atleast_1d")
    return tuple(coordinates(true_positions(array), array.shape))


@implements(np.argwhere)
def argwhere(a: Any) -> Any:
    (array,) = convert.operands(a)
    if not array.ndim:
        return storage.empty((int(bool(array)), 0), INT64, device=array.device)
    return np.stack(nonzero(array)).T


@implements(np.compress)
def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> Any:
    mask, array = convert.operands(condition, a)
    if mask.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return np.take(array, true_positions(mask), axis, out)


@implements(np.extract)
def extract(condition: Any, arr: Any) -> Any:
    mask, array = convert.operands(condition, arr)
    return np.take(array, true_positions(mask))
