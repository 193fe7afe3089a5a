"""Shares a reduction out between work-items, in two kernels where one would leave most idle.

Each choice here that affects the order of additions depends only on the number of results, the
number of terms and the direction. So a sum has the same bits whatever is fused with it.
"""

from __future__ import annotations

import dataclasses
import math

from ..runtime.traits import Traits
from .fusion import NO_BASE, Access, Fusion, Kind, Source, Store, Unfusable, Value, ValueList
from .passes import MAX_CHANNELS, renumbered, split_complex, unroll, with_accesses
from .reduction_forms import (
    TOTAL_BYTES,
    Share,
    Stages,
    column_kernel,
    column_share,
    row_kernel,
    row_share,
    row_width,
)
from .widths import group_within
from .writer import KernelCall


def reduction_kernels(fusion: Fusion, traits: Traits, first_free_slot: int) -> list[KernelCall]:
    directions = {value.detail.across for value in fusion.values if value.kind is Kind.REDUCE}
    if len(directions) > 1:
        raise Unfusable
    across = directions.pop()
    traits = dataclasses.replace(traits, group_size=group_within(traits, TOTAL_BYTES))
    stages = Stages(fusion)
    if across and (stages.count > 1 or stages.element_stores):
        raise Unfusable
    if across and math.prod(fusion.dims[: fusion.kept]) <= MAX_CHANNELS:
        across = False
        while fusion.kept:
            fusion = unroll(fusion, 0)
    results, terms = math.prod(fusion.dims[: fusion.kept]), math.prod(fusion.dims[fusion.kept :])
    if across:
        share = column_share(results, terms, traits)
    else:
        share = row_share(results, terms, traits, row_width(fusion, traits))
    kernel = column_kernel if across else row_kernel
    if share.parts == 1:
        return [kernel(split_complex(fusion), traits, share)]
    if stages.count > 1:
        raise Unfusable
    first, second, scratch = _split(fusion, share, across, first_free_slot)
    return [
        kernel(split_complex(first), traits, share)._replace(scratch=scratch),
        *reduction_kernels(second, traits, first_free_slot + len(scratch)),
    ]


def _split(
    fusion: Fusion, share: Share, across: bool, slot: int
) -> tuple[Fusion, Fusion, tuple[tuple[int, int], ...]]:
    """A fusion that reduces each part, on one more kept axis, and one that joins the parts."""
    kept, dims, parts = fusion.kept, fusion.dims, share.parts
    results = math.prod(dims[:kept])
    result_step, part_step = (1, results) if across else (parts, 1)
    partial_strides = (
        *(result_step * math.prod(dims[a + 1 : kept]) for a in range(kept)),
        part_step,
    )
    stages = Stages(fusion)
    partials = {
        number: Access(Source(slot + i, NO_BASE, fusion.values[number].dtype), partial_strides, 0)
        for i, number in enumerate(stages.reductions[0])
    }

    def in_first(access: Access) -> Access:
        return access._replace(strides=(*access.strides[:kept], 0, *access.strides[kept:]))

    def in_second(access: Access) -> Access:
        return access._replace(strides=(*access.strides[:kept], 0))

    unreduced = (0,) * (len(dims) - kept)
    first_stores = [
        Store(n, a._replace(strides=a.strides + unreduced)) for n, a in partials.items()
    ]
    first_stores += [Store(s.value, in_first(s.target)) for s in stages.element_stores]
    first_values = tuple(with_accesses(value, in_first) for value in fusion.values)
    first = Fusion((*dims[:kept], parts, *dims[kept:]), kept + 1, first_values, tuple(first_stores))

    values, numbers = ValueList(), {}
    for number, access in partials.items():
        value = fusion.values[number]
        partial = values.add(Value(Kind.LOAD, value.dtype, access))
        reducer = value.detail._replace(across=across)
        numbers[number] = values.add(Value(Kind.REDUCE, value.dtype, reducer, (partial,)))
    for number in fusion.needed((s.value for s in stages.result_stores), partials.__contains__):
        numbers[number] = values.add(
            with_accesses(renumbered(fusion.values[number], numbers), in_second)
        )
    second_stores = tuple(
        Store(numbers[s.value], in_second(s.target)) for s in stages.result_stores
    )
    second = Fusion((*dims[:kept], parts), kept, values.finish(), second_stores)

    sizes = [results * parts * fusion.values[number].dtype.itemsize for number in partials]
    return first, second, tuple(enumerate(sizes, slot))
