"""Stable sorts along the last axis on a GPU: by merging in local memory, or else by radix."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..core import GpuArray, kernels, storage
from ..ops.ctype import INT64, DType
from ..runtime.errors import NotOnDevice
from ..runtime.traits import Traits
from .kernel_files import kernel_source
from .sort_keys import keyed_source

_DIGITS = 256
_MERGE_ITEMS = (4, 16)
_RADIX_ITEMS = 16
_RADIX_STAGED_BYTES = 96  # for each item; more would leave a compute unit too few groups
_GROUPS_PER_UNIT = 32
_OFFSET_COLUMNS = 8


def sort_rows(rows: GpuArray, values: bool, order: bool) -> tuple[GpuArray, GpuArray]:
    """The sorted values and their int64 positions. One that is not asked for is a placeholder."""
    rows, traits = kernels.dense(rows), rows.device.traits
    for items in _MERGE_ITEMS:
        capacity = traits.group_size * items
        if rows.shape[-1] <= capacity <= traits.local_bytes // (rows.itemsize + 2):
            return _merge_sort(rows, items, values, order)
    return _radix_sort(rows, order)


def _output(rows: GpuArray, dtype: DType, wanted: bool = True) -> GpuArray:
    return storage.empty(rows.shape if wanted else 1, dtype, device=rows.device)


def _merge_sort(rows: GpuArray, items: int, values: bool, order: bool) -> tuple[GpuArray, GpuArray]:
    group, length = rows.device.traits.group_size, rows.shape[-1]
    per_group = group * items // length * length
    outputs = _output(rows, rows.dtype, values), _output(rows, INT64, order)
    kernels.launch(
        "merge sort",
        keyed_source(rows.dtype, "merge_sort", GROUP=group, ITEMS=items),
        (-(-rows.size // per_group) * group,),
        (group,),
        [rows],
        outputs,
        (rows.size, length, per_group, values, order),
    )
    return outputs


@cache
def _radix_shape(traits: Traits, element_bytes: int) -> tuple[int, int]:
    """The items in a group, and the elements that each takes from a tile."""
    group = traits.group_size
    while True:
        tables = _DIGITS * (13 + 6 * -(-group // 32))
        staged = min((traits.local_bytes - tables) // group, _RADIX_STAGED_BYTES)
        if staged >= element_bytes:
            return group, min(staged // element_bytes, _RADIX_ITEMS)
        if group == 1:
            raise NotOnDevice("sorting needs more local memory")
        group //= 2


def _radix_sort(rows: GpuArray, indexed: bool) -> tuple[GpuArray, GpuArray]:
    """Each pass counts, scans and scatters in three kernels, so no group waits for another."""
    device, dtype, length = rows.device, rows.dtype, rows.shape[-1]
    if length >= 2**32 - 2**16:
        raise NotOnDevice("a sorted axis must be shorter than 2**32")
    group, items = _radix_shape(device.traits, dtype.itemsize + 4 * indexed)
    count, tile = rows.size // length, group * items
    wanted_spans = -(-device.traits.compute_units * _GROUPS_PER_UNIT // count)
    span = -(-length // (wanted_spans * tile)) * tile
    spans = -(-length // span)
    columns = min(group, _OFFSET_COLUMNS)
    counting = keyed_source(dtype, "radix_pass", "radix_count", GROUP=group, ITEMS=8)
    scanning = kernel_source("radix_pass", "radix_offsets", GROUP=group, COLUMNS=columns)
    scattering = keyed_source(
        dtype, "radix_pass", "radix_scatter", GROUP=group, ITEMS=items, INDEXED=int(indexed)
    )
    table, totals = (
        storage.empty((n, _DIGITS), np.uint32, device=device) for n in (count * spans, count)
    )
    by_span = (count * spans * group,), (group,)
    by_digit = (count * _DIGITS // columns * group,), (group,)
    order = totals  # the first pass reads none
    for byte in range(dtype.itemsize):
        is_last = byte == dtype.itemsize - 1
        parameters = length, span, spans, 8 * byte, byte == 0, is_last
        kernels.launch("radix count", counting, *by_span, [rows], [table], parameters)
        kernels.launch("radix offsets", scanning, *by_digit, [], [table, totals], parameters)
        inputs = rows, order, table, totals
        rows, order = (
            _output(rows, dtype),
            _output(rows, INT64 if is_last else table.dtype, indexed),
        )
        kernels.launch("radix scatter", scattering, *by_span, inputs, [rows, order], parameters)
        del inputs  # the next pass takes these buffers again
    return rows, order
