"""Counts, or sums of weights, for each index. Indices from `bins` on are left out."""

from __future__ import annotations

import numpy as np

from ..core import GpuArray, elementwise, kernels, primitives
from ..core.primitives import counting
from ..ops.ctype import FLOAT32, FLOAT64, INT64, scalar_type
from .kernel_files import kernel_source

_UINT32 = np.dtype(np.uint32)
_TABLE_LIMIT = 2**31  # elements for one table, whose counts are uint32
_BANKS = 32
_SLOTS = 257 * _BANKS  # a table in each bank for all the bytes and a spare bin
_GROUPS_PER_UNIT = 6
_ELEMENTS_PER_GROUP = 16384

_CPU_SPAN = 65536
_CPU_COPIES = 4
_CPU_CACHED_BINS = 1024

_GPU_TABLE_ENTRIES = 1 << 22
_GPU_ITEMS_PER_UNIT = 512
_GPU_WEIGHTED_BINS = 1024  # with more, too few items get a table
_GPU_SPAN = 16
_FAN_IN = 64


def bin_totals(indices: GpuArray, bins: int, weights: GpuArray | None = None) -> GpuArray:
    """int64 counts or float64 sums, the same on every run. `indices` is flat and not negative."""
    on_gpu = indices.device.traits.gpu
    if not indices.size or not bins:
        return elementwise.constant(
            0, INT64 if weights is None else FLOAT64, (bins,), indices.device
        )
    indices = kernels.dense(indices)
    if weights is None:
        return _count_shared(indices, bins) if on_gpu else _add_privately(indices, bins, None)
    if on_gpu and bins > _GPU_WEIGHTED_BINS:
        return _add_sorted(indices, bins, weights)
    if weights.dtype != FLOAT32:
        weights = weights.astype(FLOAT64, copy=False)
    return _add_privately(indices, bins, kernels.dense(weights))


def _index_type(indices: GpuArray) -> str:
    return scalar_type(np.dtype(f"u{indices.itemsize}"))


def _count_shared(indices: GpuArray, bins: int) -> GpuArray:
    traits, size = indices.device.traits, indices.size
    slots = min(_SLOTS, traits.local_bytes // 4)
    slots *= bins < slots
    copies = min(_BANKS, 1 << max((slots // (bins + 1)).bit_length() - 1, 0))
    count = -(-size // _TABLE_LIMIT)
    groups = min(-(-size // _ELEMENTS_PER_GROUP), traits.compute_units * _GROUPS_PER_UNIT)
    group = traits.group_size
    tables = elementwise.constant(0, _UINT32, (count, bins), indices.device)
    kernels.launch(
        "count",
        kernel_source("count_shared", INDEX=_index_type(indices), GROUP=group, SLOTS=slots),
        (groups * count * group,),
        (group,),
        [indices],
        [tables],
        (size, bins, copies, count),
    )
    return tables.sum(0, INT64)


def _add_sorted(indices: GpuArray, bins: int, weights: GpuArray) -> GpuArray:
    """Sort by bin, and add each bin's run as a tree, so that a crowded bin takes no longer."""
    size, group = indices.size, indices.device.traits.group_size
    order = indices.argsort(kind="stable")
    keys = primitives.gather(indices, [order])
    sums = primitives.gather(weights, [order]).astype(FLOAT64, copy=False)
    source = kernel_source("add_runs", INDEX=_index_type(indices), FAN_IN=_FAN_IN, GROUP=group)
    items, stride = -(-size // group) * group, 1
    while stride < size:
        kernels.launch(
            "add runs", source, (items,), (group,), [keys], [], (size, stride), updated=sums
        )
        stride *= _FAN_IN
    starts_run = (keys != np.roll(keys, 1)) | (counting(size, indices.device) == 0)
    totals = elementwise.constant(0, FLOAT64, (bins,), indices.device)
    primitives.scatter(totals, [keys], sums + 0.0, starts_run & (keys < bins))  # no -0.0
    return totals


def _add_privately(indices: GpuArray, bins: int, weights: GpuArray | None) -> GpuArray:
    traits, size = indices.device.traits, indices.size
    if traits.gpu:
        group, copies = min(traits.group_size, 64), 1
        most = min(_GPU_TABLE_ENTRIES // bins, traits.compute_units * _GPU_ITEMS_PER_UNIT)
        items = -(-min(-(-size // _GPU_SPAN), most) // group) * group
    else:
        group, copies = 1, _CPU_COPIES if weights is None and bins <= _CPU_CACHED_BINS else 1
        items = min(-(-size // max(_CPU_SPAN, 8 * bins)), 4 * traits.compute_units)
        items = max(items, -(-size // _TABLE_LIMIT))
    total = _UINT32 if weights is None else FLOAT64
    shape = (bins, items) if traits.gpu else (items * copies, bins)
    tables = elementwise.constant(0, total, shape, indices.device)
    amounts = indices if weights is None else weights
    source = kernel_source(
        "count_private",
        INDEX=_index_type(indices),
        WEIGHT=scalar_type(amounts.dtype),
        AMOUNT="1" if weights is None else "weights[at]",
        TOTAL=scalar_type(total),
        INTERLEAVED=int(traits.gpu),
        COPIES=copies,
        GROUP=group,
    )
    parameters = size, bins, -(-size // items)
    kernels.launch("count", source, (items,), (group,), [indices, amounts], [tables], parameters)
    return tables.sum(int(traits.gpu), INT64 if weights is None else FLOAT64)
