"""Stable sorts along the last axis on a GPU: by merging in local memory, or else by radix."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from ..core import GpuArray, kernels, storage
from ..ops.ctype import INT64, DType
from ..runtime.errors import NotOnDevice
from ..runtime.traits import Traits
from .sort_keys import keyed_source

_UINT32 = np.dtype(np.uint32)
_DIGITS = 256
_MERGE_ITEMS = (4, 16)
_UNIT_SEARCHES = 1 << 17  # what a compute unit does in the time of a radix sort's launches
_RADIX_ITEMS, _INDEXED_RADIX_ITEMS = 16, 20
_GROUPS_PER_UNIT = 8
_OFFSET_COLUMNS = 8


def sort_rows(rows: GpuArray, values: bool, order: bool) -> tuple[GpuArray, GpuArray]:
    """The sorted values and their int64 positions. One that is not asked for is a placeholder."""
    rows, traits = kernels.dense(rows), rows.device.traits
    length, room = rows.shape[-1], traits.local_bytes // (rows.itemsize + 2)
    for items in _MERGE_ITEMS:
        if length <= traits.group_size * items <= room:
            return _merge_sort(rows, length, items, values, order)
    run = traits.group_size * _MERGE_ITEMS[0]
    searches = length * length // run
    if rows.size == length and run <= room and searches <= traits.compute_units * _UNIT_SEARCHES:
        return _merge_runs(*_merge_sort(rows, run, _MERGE_ITEMS[0], True, order), run, order)
    return _radix_sort(rows, order)


def _output(rows: GpuArray, dtype: DType, wanted: bool = True) -> GpuArray:
    return storage.empty(rows.shape if wanted else 1, dtype, device=rows.device)


def _merge_sort(
    rows: GpuArray, length: int, items: int, values: bool, order: bool
) -> tuple[GpuArray, GpuArray]:
    group = rows.device.traits.group_size
    per_group = group * items // length * length
    outputs = _output(rows, rows.dtype, values), _output(rows, INT64, order)
    kernels.launch(
        "merge_sort",
        keyed_source(rows.dtype, "merge_sort", GROUP=group, ITEMS=items),
        (-(-rows.size // per_group) * group,),
        (group,),
        [rows],
        outputs,
        (rows.size, length, per_group, values, order),
    )
    return outputs


def _merge_runs(
    runs: GpuArray, origins: GpuArray, run: int, order: bool
) -> tuple[GpuArray, GpuArray]:
    group = runs.device.traits.group_size
    outputs = _output(runs, runs.dtype), _output(runs, INT64, order)
    source = keyed_source(runs.dtype, "merge_runs", RUN=run, GROUP=group)
    items = -(-runs.size // group) * group
    kernels.launch(
        "merge_runs", source, (items,), (group,), [runs, origins], outputs, (runs.size, order)
    )
    return outputs


@cache
def _radix_shape(traits: Traits, itemsize: int, indexed: bool) -> tuple[int, int]:
    """The items in a group, and the elements that each takes from a tile."""
    element_bytes = itemsize + 4 * indexed
    most = _INDEXED_RADIX_ITEMS if indexed else _RADIX_ITEMS
    for group in (traits.group_size >> n for n in range(traits.group_size.bit_length())):
        teams = -(-group // 32)
        free = traits.local_bytes - _DIGITS * (14 + 2 * teams)
        if free >= max(group * element_bytes, 4 * _DIGITS * teams):
            return group, min(free // (group * element_bytes), most)
    raise NotOnDevice("sorting needs more local memory")


def _radix_sort(rows: GpuArray, indexed: bool) -> tuple[GpuArray, GpuArray]:
    """Each pass counts, scans and scatters in three kernels, so no group waits for another."""
    device, dtype, length = rows.device, rows.dtype, rows.shape[-1]
    if length >= 2**32 - 2**16:
        raise NotOnDevice("a sorted axis must be shorter than 2**32")
    group, items = _radix_shape(device.traits, dtype.itemsize, indexed)
    count, tiles = rows.size // length, -(-length // (group * items))
    span = -(-count * tiles // (device.traits.compute_units * _GROUPS_PER_UNIT))
    spans = -(-tiles // span)
    columns = min(group, _OFFSET_COLUMNS)

    def launch(step: str, groups: int, inputs: Any, outputs: Any, **macros: int) -> None:
        source = keyed_source(dtype, "radix_pass", step, GROUP=group, ITEMS=items, **macros)
        kernels.launch(step, source, (groups * group,), (group,), inputs, outputs, parameters)

    by_tile, by_span, totals = (
        storage.empty((count * n, _DIGITS), np.uint32, device=device) for n in (tiles, spans, 1)
    )
    order = totals  # the first pass reads none
    for byte in range(dtype.itemsize):
        is_last = byte == dtype.itemsize - 1
        parameters = length, tiles, span, spans, 8 * byte, byte == 0, is_last
        launch("radix_count", count * spans, [rows], [by_tile, by_span])
        launch("radix_offsets", count * _DIGITS // columns, [], [by_span, totals], COLUMNS=columns)
        inputs = rows, order, by_tile, by_span, totals
        rows, order = _output(rows, dtype), _output(rows, INT64 if is_last else _UINT32, indexed)
        launch("radix_scatter", count * tiles, inputs, [rows, order], INDEXED=int(indexed))
        del inputs  # the next pass takes these buffers again
    return rows, order
