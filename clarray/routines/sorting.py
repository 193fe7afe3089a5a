"""Sorting and partitioning along any axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, convert, elementwise, kernels, storage
from ..core.dispatch import implements
from ..core.gpuarray import wrap
from ..graph.layout import Shape, contiguous
from ..ops.ctype import INT64
from ..ops.formula import copy
from .folding import as_array, with_axis
from .sort_keys import reversed_order
from .sort_rows import lexical_order, rearranged_by_numpy, sorted_rows, sorts_with_numpy


def _as_rows(array: GpuArray, axis: int) -> GpuArray:
    return array.transpose([*range(axis), *range(axis + 1, array.ndim), axis])


def _from_rows(rows: GpuArray, axis: int, order: Shape | None = None) -> GpuArray:
    """Undo `_as_rows` for a new array. `order` is the memory order, by default C's."""
    last = rows.ndim - 1
    result = rows.transpose([*range(axis), last, *range(axis, last)])
    order = order or tuple(range(rows.ndim))
    if result._layout.is_dense_in(order):
        return wrap(result._cell, contiguous(result.dtype, result.shape, order))
    return elementwise.apply(copy(result.dtype), result, order=order)


def _is_stable(kind: Any, order: Any, stable: bool | None) -> bool:
    np.empty(0).sort(kind=kind, order=order, stable=stable)  # for its errors
    return bool(stable) or str(kind).lower().startswith(("s", "m"))


@implements(np.sort)
def sort(
    a: Any,
    axis: int | None = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = False,
) -> GpuArray:
    """NaN comes last, in a descending sort too."""
    array, axis = with_axis(as_array(a), axis)
    stable = _is_stable(kind, order, stable)
    if not array.size:
        return array.copy("K")
    rows = _as_rows(array, axis)
    if descending:
        rows = reversed_order(sorted_rows(reversed_order(rows), stable))
    else:
        rows = sorted_rows(rows, stable)
    return _from_rows(rows, axis, array._layout.order)


@implements(np.argsort)
def argsort(
    a: Any,
    axis: int | None = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = False,
) -> GpuArray:
    """Equal elements keep their order, whatever `kind` is."""
    array, axis = with_axis(as_array(a), axis, flatten_0d=True)
    _is_stable(kind, order, stable)
    return _order_along([reversed_order(array) if descending else array], axis)


def _order_along(keys: Sequence[GpuArray], axis: int) -> GpuArray:
    if not keys[0].size:
        return storage.empty(keys[0].shape, INT64, device=keys[0].device)
    return _from_rows(lexical_order([_as_rows(key, axis) for key in keys]), axis)


@implements(np.lexsort)
def lexsort(keys: Any, axis: int = -1) -> GpuArray:
    arrays = convert.operands(*(keys[i] for i in range(len(keys))))
    if not arrays:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if any(key.shape != arrays[0].shape for key in arrays):
        raise ValueError("all keys need to be the same shape")
    if not arrays[0].ndim and axis in (0, -1):
        return elementwise.constant(0, INT64, (), arrays[0].device)[()]
    return _order_along(arrays, normalize_axis_index(axis, arrays[0].ndim))


@implements(np.sort_complex)
def sort_complex(a: Any) -> GpuArray:
    result = sort(a)
    return result.astype(np.sort_complex(np.empty(0, result.dtype)).dtype, "C", copy=False)


def _checked_ranks(kth: Any, array: GpuArray, axis: int, kind: Any, order: Any) -> Any:
    ranks, length = np.asarray(kth), array.shape[axis]
    np.empty(0).partition(ranks, kind=kind, order=order)  # for its errors, but the next
    outside = ranks[(ranks < -length) | (ranks >= length)]
    if outside.size and array.size:
        raise ValueError(f"kth(={outside[0]}) out of bounds ({length})")
    return ranks


@implements(np.partition)
def partition(
    a: Any, kth: Any, axis: int | None = -1, kind: Any = "introselect", order: Any = None
) -> GpuArray:
    """A sorted array is partitioned at every rank."""
    array, axis = with_axis(as_array(a), axis)
    ranks = _checked_ranks(kth, array, axis, kind, order)
    if not (sorts_with_numpy(array) and array.size and ranks.size == 1):
        return sort(array, axis)
    rows = rearranged_by_numpy(_as_rows(array, axis), "partition", ranks)
    return _from_rows(rows, axis, array._layout.order)


@implements(np.argpartition)
def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: Any = "introselect", order: Any = None
) -> GpuArray:
    array, axis = with_axis(as_array(a), axis, flatten_0d=True)
    ranks = _checked_ranks(kth, array, axis, kind, order)
    if not (sorts_with_numpy(array) and array.size):
        return _order_along([array], axis)
    result = storage.empty(array.shape, INT64, device=array.device)
    with kernels.host_views("argpartition", array, result) as (host, positions):
        positions[...] = host.argpartition(ranks, axis)
    return result
