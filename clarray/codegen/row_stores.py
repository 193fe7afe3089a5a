"""Stores for the rows that a GPU work-group holds in registers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..ops.ctype import memory_type
from . import vectors
from .fusion import Store
from .lanes import Lanes
from .writer import Writer


def store_rows(out: Writer, resident: Sequence[Lanes], stores: Sequence[Store], team: int) -> None:
    """Rows that are no whole number of vectors would be stored lane by lane, far apart. A group's
    rows follow each other, so they pass through local memory and leave as one run."""
    fusion, group = out.fusion, out.traits.group_size
    axes, capacity = resident[0].axes, group * out.width * len(resident)
    dtypes = [fusion.values[store.value].dtype for store in stores]
    fits = capacity * sum(dtype.itemsize for dtype in dtypes) <= out.traits.local_bytes * 2 // 3
    is_ragged = math.prod(fusion.dims[fusion.kept :]) % out.width
    if not (stores and is_ragged and fits and all(fusion.is_one_run(s.target) for s in stores)):
        for lanes in resident:
            lanes.store(stores)
        return
    terms, rows = out.size(axes), out.number("rows in a group", group // team)
    shift = out.number("team shift", team.bit_length() - 1)
    row_start = out.index(f"(($I)get_local_id(0) >> {shift}) * {terms}")
    arrays = [out.local_array(memory_type(dtype), capacity, dtype.itemsize) for dtype in dtypes]
    for lanes in resident:
        lanes.evaluate(store.value for store in stores)
        for store, array in zip(stores, arrays, strict=True):
            for lane in range(out.width):
                element = vectors.swizzle(lanes.encoded(store.value), [lane])
                place = f"{array}[{row_start} + {lanes.position} + {lane}]"
                out.line(f"if ({lanes.count} > {lane}) {place} = {element};")
    # In place, an item now overwrites elements that others have loaded.
    out.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
    start = out.index(f"($I)get_group_id(0) * {rows} * {terms}")
    count = out.index(f"min({rows} * {terms}, {out.size(range(len(fusion.dims)))} - {start})")
    with out.block(f"for ($I k = get_local_id(0); k < {count}; k += {group})"):
        for (_, target), array in zip(stores, arrays, strict=True):
            assert target.source is not None
            offset = out.number(target, target.offset)
            out.line(f"{out.pointer(target.source)}[{offset} + {start} + k] = {array}[k];")
