"""Looking values up in sorted arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, kernels, primitives, storage
from ..core.dispatch import implements
from ..ops.ctype import BOOL, INT64, part_dtype, scalar_type
from ..runtime.errors import NotOnDevice
from .sort_keys import keyed_source
from .sort_rows import sorted_rows

_GPU_LANES, _CPU_LANES = 2, 16
_FEW = 8  # candidates that are quicker to compare with one by one than to search


@implements(np.searchsorted)
def searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> GpuArray:
    array, values = convert.operands(a, v)
    np.empty(0).searchsorted(0, side)  # for its errors
    if array.ndim != 1:
        raise ValueError(f"the sorted array must have one axis, not {array.ndim}")
    if sorter is not None:
        array = _in_order(*convert.operands(array, sorter))
    if not array.size or not values.size:
        places = elementwise.constant(0, INT64, values.shape, array.device)
    else:
        places = _search(array, values, side == "right")
    return places if places.ndim else places[()]


def _search(array: GpuArray, values: GpuArray, right: bool) -> GpuArray:
    dtype, traits = np.result_type(array.dtype, values.dtype), array.device.traits
    lanes, group = _GPU_LANES if traits.gpu else _CPU_LANES, traits.group_size
    source = keyed_source(
        part_dtype(dtype),
        "search_sorted",
        COMPLEX=int(dtype.kind == "c"),
        INDEX=scalar_type(primitives.index_dtype(array.size)),
        LANES=lanes,
        GROUP=group,
    )
    inputs = [kernels.dense(each.astype(dtype, copy=False)) for each in (array, values)]
    places = storage.empty(values.shape, INT64, device=array.device)
    items = -(-values.size // (lanes * group)) * group
    parameters = array.size, values.size, right
    kernels.launch("searchsorted", source, (items,), (group,), inputs, [places], parameters)
    return places


def _in_order(array: GpuArray, sorter: GpuArray) -> GpuArray:
    if sorter.ndim != 1 or sorter.dtype.kind not in "iu":
        raise TypeError("sorter must be a 1-D array of integers")
    if sorter.size != array.size:
        raise ValueError("sorter.size must equal a.size")
    if np.any((sorter < 0) | (sorter >= array.size)):
        raise ValueError("Sorter index out of range.")
    return primitives.gather(array, [sorter])


@implements(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> GpuArray:
    values, edges = convert.operands(x, bins)
    on_host = np.asarray(bins)
    np.digitize(np.empty(0, values.dtype), on_host)  # for its errors
    if np.isnan(on_host).any():
        raise NotOnDevice("edges with NaN have no order to search in")
    side = "left" if right else "right"
    if on_host.size and on_host[0] > on_host[-1]:
        return edges.size - searchsorted(edges[::-1], values, side)
    return searchsorted(edges, values, side)


@implements(np.isin)
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Any = None,
) -> GpuArray:
    values, candidates = convert.operands(element, test_elements)
    np.isin(np.zeros(1, values.dtype), np.zeros(1, candidates.dtype), kind=kind)  # for its errors
    candidates = candidates.reshape(-1)
    if candidates.size <= _FEW:
        found = elementwise.constant(False, BOOL, values.shape, values.device)
        for index in range(candidates.size):
            found = found | (values == candidates[index])
    else:
        dtype = np.result_type(values.dtype, candidates.dtype)
        if {values.dtype.kind, candidates.dtype.kind} == {"i", "u"} and dtype.kind == "f":
            # float64 would round. A match by bits is real unless the signed side is negative.
            dtype = INT64
        table = sorted_rows(candidates.astype(dtype, copy=False))
        places = np.minimum(searchsorted(table, values.astype(dtype, copy=False)), table.size - 1)
        found = values == primitives.gather(table, [places]).astype(candidates.dtype, copy=False)
    return convert.asarray(~found if invert else found, order="C")
