"""The functions that take and put elements by index."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, convert, elementwise, primitives, storage, ufuncs, writes
from ..core.dispatch import implements
from ..core.gpuarray import SCALAR
from ..core.primitives import open_grid
from ..ops.formula import select
from .compaction import true_positions
from .folding import with_axis
from .index_arrays import (
    are_distinct,
    as_integers,
    clip_mode,
    first_operand,
    in_range,
    on_device,
    vouch,
    widened,
)
from .index_keys import flat_selection
from .updates import assign, implements_in_place


def _delivered(result: GpuArray, out: Any) -> Any:
    if out is None:
        result._flags = 0 if result.ndim else SCALAR
        return result
    writes.check_writable(out, "output array")
    if out.shape != result.shape:
        raise ValueError(f"the output array has shape {out.shape}, and the result {result.shape}")
    return ufuncs.deliver([result], [out])[0]


@implements(np.take)
def take(
    a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: Any = "raise"
) -> Any:
    array, axis = with_axis(first_operand(a, indices, out), axis, flatten_0d=True)
    index, mode, device = as_integers(indices), clip_mode(mode), array.device
    if hasattr(out, "dtype") and not np.can_cast(out.dtype, array.dtype):
        raise TypeError(
            f"Cannot cast {out.dtype!r} to {array.dtype!r} according to the rule 'safe'"
        )
    before, after = array.shape[:axis], array.shape[axis + 1 :]
    if not math.prod(before):
        return _delivered(
            storage.empty(before + index.shape + after, array.dtype, "C", device), out
        )
    index = widened(in_range(index, array.shape[axis], axis, device, mode), len(after))
    leading = [widened(each, index.ndim) for each in open_grid(before, device)]
    return _delivered(primitives.gather(array, [*leading, index, *open_grid(after, device)]), out)


def _along_axis(array: GpuArray, indices: Any, axis: int) -> tuple[Any, ...]:
    """The index that takes `indices` along one axis and all of every other."""
    axis = normalize_axis_index(operator.index(axis), array.ndim)
    if indices.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != array.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    grid = [vouch(each, each.size, True) for each in open_grid(array.shape, array.device)]
    return *grid[:axis], indices, *grid[axis + 1 :]


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> GpuArray:
    array = first_operand(arr, indices)
    if axis is None:
        array, axis = array.reshape(-1), 0
    return array[_along_axis(array, indices, axis)]


@implements_in_place(np.put_along_axis)
def put_along_axis(arr: GpuArray, indices: Any, values: Any, axis: int | None) -> None:
    target = arr.reshape(-1) if axis is None else arr
    if target._cell is not arr._cell:
        raise ValueError("with axis=None, the array must be contiguous")
    target[_along_axis(target, indices, axis or 0)] = values


def _cycled(values: Any, target: GpuArray, shape: tuple[int, ...]) -> Any:
    """The values, repeated or cut short to fill `shape`; None if there are none."""
    array = on_device(writes.as_assigned(values, target), target.device)
    if array.size == 1:
        return array.reshape(())
    return np.resize(array, shape) if array.size else None


@implements_in_place(np.put)
def put(a: GpuArray, ind: Any, v: Any, mode: Any = "raise") -> None:
    writes.check_writable(a)
    index, mode = as_integers(ind, "safe").reshape(-1), clip_mode(mode)
    if index.size and not a.size:
        raise IndexError("cannot replace elements of an empty array")
    values = _cycled(v, a, index.shape)
    if index.size and values is not None:
        flat = in_range(index, a.size, 0, a.device, mode)
        distinct = mode == "raise" and are_distinct([index], (a.size,), index.size)
        assign(flat_selection(a, flat, a.ndim, distinct), values)


def _mask_for(target: GpuArray, mask: Any, values: Any) -> GpuArray:
    """The checks that `putmask` and `place` share."""
    writes.check_writable(target)
    chosen = convert.operands(target, mask)[1]
    if chosen.size != target.size:
        raise ValueError("mask and data must be the same size")
    is_array = isinstance(values, np.ndarray) or (
        isinstance(values, GpuArray) and not values._flags & SCALAR
    )
    if is_array and not np.can_cast(values.dtype, target.dtype):
        raise TypeError(
            f"Cannot cast {values.dtype!r} to {target.dtype!r} according to the rule 'safe'"
        )
    return chosen


@implements_in_place(np.putmask)
def putmask(a: GpuArray, /, mask: Any, values: Any) -> None:
    chosen = _mask_for(a, mask, values).reshape(a.shape)
    if (repeated := _cycled(values, a, a.shape)) is not None:
        primitives.assign_where(a, chosen, repeated)


@implements_in_place(np.place)
def place(arr: GpuArray, mask: Any, vals: Any) -> None:
    flat = true_positions(_mask_for(arr, mask, vals))
    if (values := _cycled(vals, arr, flat.shape)) is not None:
        assign(flat_selection(arr, flat, arr.ndim, True), values)
    elif flat.size:
        raise ValueError("Cannot insert from an empty array!")


@implements(np.choose)
def choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    """A chain of `where`, which fuses with whatever makes the choices."""
    given = [choices[number] for number in range(len(choices))]
    if not given:
        raise ValueError("choose needs at least one choice")
    device = elementwise.device_of((a, *given, out))
    options = elementwise.prepare(given, device)
    dtype = storage.device_dtype(np.result_type(*(getattr(v, "dtype", v) for v in options)))
    index, mode = as_integers(a, "safe"), clip_mode(mode)
    if mode == "raise" and index.size and np.any((index < 0) | (index >= len(given))):
        raise ValueError("invalid entry in choice array")
    index = in_range(index, len(given), 0, device, "wrap" if mode == "wrap" else "clip")
    result = options[0]
    for number in range(len(given) > 1, len(given)):
        result = elementwise.apply(select(dtype), index == number, options[number], result)
    return _delivered(convert.asarray(result, order="C"), out)
