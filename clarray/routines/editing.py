"""`insert`, `delete` and `trim_zeros`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, storage, writes
from ..core.dispatch import implements
from ..core.primitives import counting
from ..runtime.errors import NotOnDevice
from .compaction import true_positions
from .creation import order_letter
from .folding import with_axis
from .index_arrays import first_operand, on_device, remapped


def _on_either_side(obj: Any) -> Any:
    if isinstance(obj, GpuArray | np.ndarray):
        return obj
    found = np.asarray(obj)
    return found if found.size else found.astype(np.intp)


@implements(np.trim_zeros)
def trim_zeros(filt: Any, trim: Any = "fb", axis: Any = None) -> Any:
    if not isinstance(filt, GpuArray):  # NumPy gives a slice of the same kind of sequence
        return np.trim_zeros(filt, trim, *() if axis is None else [axis])
    if filt.ndim != 1 or axis is not None or trim not in ("fb", "f", "b"):
        raise NotOnDevice("only the plain trimming of a 1-D array has a kernel")
    kept = np.flatnonzero(filt)
    if not kept.size:
        return filt[:0]
    return filt[int(kept[0]) if "f" in trim else 0 : int(kept[-1]) + 1 if "b" in trim else None]


@implements(np.delete)
def delete(arr: Any, obj: Any, axis: int | None = None) -> GpuArray:
    given = first_operand(arr, obj)
    array, axis = with_axis(given, axis)
    order = order_letter(array)
    length, device = array.shape[axis], array.device
    index = obj if isinstance(obj, slice) else _on_either_side(obj)
    if isinstance(index, slice):
        dropped = range(length)[index]
        dropped = dropped if dropped.step > 0 else dropped[::-1]
    elif index.size == 1 and index.dtype.kind in "iu":
        if not -length <= (position := index.item()) < length:
            raise IndexError(
                f"index {position} is out of bounds for axis {axis} with size {length}"
            )
        dropped = range(position % length, position % length + 1)
    else:
        if index.dtype.kind == "b" and index.shape != (length,):
            raise ValueError(f"a mask for delete must have the shape ({length},) of its axis")
        keep = convert.full(length, True, device=device)
        keep[index] = False
        return array[(*(slice(None),) * axis, keep)]
    if dropped.step == 1 or len(dropped) < 2:
        kept: Any = counting(length - len(dropped), device)
        kept = np.where(kept < dropped.start, kept, kept + len(dropped))
    else:
        keep = convert.full(length, True, device=device)
        keep[index] = False
        kept = true_positions(keep)
    return remapped(array, {axis: kept}, storage.axis_order(order, array.ndim))


def _insertion_points(obj: Any, length: int) -> Any:
    if isinstance(obj, slice):
        return np.arange(*obj.indices(length))
    points = np.asarray(_on_either_side(obj))
    if points.ndim > 1 or (points.dtype.kind == "b" and points.ndim != 1):
        raise ValueError("the positions for insert must be a scalar or have one axis")
    if points.dtype.kind == "b":
        points = np.flatnonzero(points)
    if points.dtype.kind not in "iu":
        raise (TypeError if points.size == 1 else IndexError)("positions must be integers")
    if points.size and (points.min() < -length or points.max() > length):
        raise IndexError(f"a position is out of bounds for an axis with size {length}")
    points = points.astype(np.intp)
    return np.where(points < 0, points + length, points)


@implements(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> GpuArray:
    given = first_operand(arr, obj, values)
    array, axis = with_axis(given, axis)
    order = order_letter(array)
    points = _insertion_points(obj, array.shape[axis])
    new: Any = on_device(writes.as_assigned(values, array), array.device)
    before, count = (slice(None),) * axis, points.size
    if count == 1:  # one position takes any number of values
        new = new.reshape((1,) * (array.ndim - new.ndim) + new.shape)
        new = new if points.ndim else np.moveaxis(new, 0, axis)
        count = new.shape[axis]
    shape = (*array.shape[:axis], array.shape[axis] + count, *array.shape[axis + 1 :])
    result = storage.empty(shape, array.dtype, order, array.device)
    if points.size == 1:
        start = points.item()
        result[(*before, slice(start, start + count))] = new
        result[(*before, slice(start))] = array[(*before, slice(start))]
        result[(*before, slice(start + count, None))] = array[(*before, slice(start, None))]
        return result
    points[np.argsort(points, kind="stable")] += np.arange(count)
    is_old = np.ones(shape[axis], bool)
    is_old[points] = False
    result[(*before, points)] = new
    result[(*before, is_old)] = array
    return result
