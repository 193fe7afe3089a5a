"""Distinct values, and arrays taken as sets. Results are always sorted."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, convert, elementwise, primitives, storage
from ..core.dispatch import implements
from ..ops.ctype import BOOL, INT64
from .sort_rows import lexical_order, sorted_rows, sorted_rows_and_order, take_unchecked
from .sorting import sort


@implements(np.unique)
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    (array,) = convert.operands(ar)
    along = 0 if axis is None else normalize_axis_index(axis, array.ndim)
    items: Any = array.reshape(-1) if axis is None else array
    items = np.moveaxis(items, along, 0)
    items, order = _in_order(items, return_index or return_inverse)
    is_first = _starts_run(items, equal_nan)
    (firsts,) = is_first.nonzero()
    results = [np.moveaxis(take_unchecked(items, firsts, 0), 0, along)]
    if return_index:
        results.append(primitives.gather(order, [firsts]))
    if return_inverse:
        inverse = storage.empty(order.shape, INT64, device=array.device)
        runs = np.cumsum(is_first, dtype=primitives.index_dtype(order.size))
        primitives.scatter(inverse, [order], runs - 1)
        results.append(inverse.reshape(array.shape) if axis is None else inverse)
    if return_counts:
        following = primitives.positions(firsts.shape, INT64, array.device) + 1
        ends = np.where(following < firsts.size, primitives.gather(firsts, [following]), len(items))
        results.append(ends - firsts)
    return results[0] if len(results) == 1 else tuple(results)


def _in_order(items: GpuArray, needs_order: bool) -> tuple[GpuArray, Any]:
    """The entries along the first axis, sorted, and where they came from."""
    if not items.size:
        return items, primitives.positions(items.shape[:1], INT64, items.device)
    if items.ndim == 1:
        return sorted_rows_and_order(items) if needs_order else (sorted_rows(items), None)
    order = lexical_order(list(items.reshape(len(items), -1).T[::-1]))
    return take_unchecked(items, order, 0), order


def _starts_run(items: GpuArray, equal_nan: bool) -> GpuArray:
    is_first = elementwise.constant(True, BOOL, items.shape[:1], items.device)
    earlier, later = items[:-1], items[1:]
    differs = earlier != later
    if items.ndim > 1:
        differs = differs.any(tuple(range(1, items.ndim)))
    elif equal_nan and items.dtype.kind in "fc":
        differs &= earlier == earlier  # only NaNs follow a NaN
    is_first[1:] = differs
    return is_first


@implements(np.unique_values)
def unique_values(x: Any) -> GpuArray:
    return unique(x, equal_nan=False)


def _register_named(function: Any, **wanted: bool) -> None:
    named = type(function(0))
    implements(function)(lambda x: named(*unique(x, equal_nan=False, **wanted)))


_register_named(np.unique_counts, return_counts=True)
_register_named(np.unique_inverse, return_inverse=True)
_register_named(np.unique_all, return_index=True, return_inverse=True, return_counts=True)


@implements(np.union1d)
def union1d(ar1: Any, ar2: Any) -> GpuArray:
    return unique(np.concatenate(convert.operands(ar1, ar2), axis=None))


@implements(np.setdiff1d)
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> GpuArray:
    first, second = convert.operands(ar1, ar2)
    first = first.reshape(-1) if assume_unique else unique(first)
    return first[np.isin(first, second, invert=True)]


def _merged(ar1: Any, ar2: Any, assume_unique: bool) -> GpuArray:
    """Both sets in one sorted array, where what they share comes twice."""
    arrays = [each if assume_unique else unique(each) for each in convert.operands(ar1, ar2)]
    return sort(np.concatenate(arrays, axis=None))


@implements(np.intersect1d)
def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    merged = _merged(ar1, ar2, assume_unique)
    shared = merged[~_starts_run(merged, equal_nan=False)]
    if not return_indices:
        return shared
    tables = (unique(each, return_index=True) for each in convert.operands(merged, ar1, ar2)[1:])
    return shared, *(index[np.searchsorted(values, shared)] for values, index in tables)


@implements(np.setxor1d)
def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> GpuArray:
    merged = _merged(ar1, ar2, assume_unique)
    is_alone = _starts_run(merged, equal_nan=False)
    is_alone[:-1] &= is_alone[1:]
    return merged[is_alone]
