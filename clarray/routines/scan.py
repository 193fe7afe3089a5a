"""Running results along an axis, for any binary ufunc."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..codegen.widths import group_within, shares_locally
from ..core import GpuArray, convert, kernels, storage
from ..graph.layout import Layout, contiguous
from ..ops.ctype import DType
from ..runtime.traits import Traits
from .folding import REORDERABLE, accumulator_dtype, ready_to_accumulate, refuse_trapped_errors
from .scan_source import WIDTH, scan_source

# These two drop the sign of a term, so they have no neutral value that would keep the first.
_IN_PARALLEL = REORDERABLE - {np.hypot, np.gcd}
_GROUPS_PER_UNIT = 3  # as many as run at once: a last, partial wave would leave most units idle
_RUN_BYTES = 64
_COALESCED = 32  # columns from which neighbouring GPU items can each take their own
_GPU_BATCH = 16  # loads in flight for each item
_CPU_STRIP = 1024
_CPU_SPAN = 1 << 16  # elements for one item


class _Plan(NamedTuple):
    source: str
    items: int
    group: int
    parameters: tuple[int, ...]
    """The members of the kernel's struct between `offset` and `totals_only`."""
    result: Layout
    totals: Layout | None


class _Form(NamedTuple):
    name: str
    sizes: dict[str, int]
    part_length: int
    share: int
    items_per_part: float
    group: int


def scan(ufunc: np.ufunc, array: GpuArray, axis: int, dtype: DType) -> GpuArray:
    """`ufunc.accumulate` in `dtype`, along a non-negative axis. The result is computed at once."""
    refuse_trapped_errors(dtype)
    layout, device = array._layout, array.device
    if not layout.size:
        return storage.allocate(contiguous(dtype, layout.shape), device)
    array = ready_to_accumulate(array, dtype)
    if not array._layout.is_dense_in(array._layout.order):
        array = convert.cast(array, array.dtype)
    plan = _plan(ufunc, array._layout, axis, dtype, device.traits)
    result = storage.allocate(plan.result, device)
    totals = result if plan.totals is None else storage.allocate(plan.totals, device)
    for totals_only in (False,) if plan.totals is None else (True, False):
        kernels.launch(
            f"{ufunc.__name__}.accumulate",
            plan.source,
            (plan.items,),
            (plan.group,),
            [array],
            [totals if totals_only else result, totals],
            (kernels.element_offset(array), *plan.parameters, totals_only),
            WIDTH,
        )
    return result


def join_segments(
    ufunc: np.ufunc, array: GpuArray, starts: GpuArray, axis: int, dtype: DType
) -> GpuArray:
    """`ufunc.reduceat` in `dtype`, for int64 `starts` that are in range."""
    refuse_trapped_errors(dtype)
    array, shape = kernels.dense(ready_to_accumulate(array, dtype)), array.shape
    result = storage.empty(
        (*shape[:axis], len(starts), *shape[axis + 1 :]), dtype, "C", array.device
    )
    if result.size:
        parallel, group = ufunc in _IN_PARALLEL, min(64, array.device.traits.group_size)
        total = accumulator_dtype(dtype) if parallel else dtype
        outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        sizes = {"GROUP": group, "IN_BLOCKS": int(parallel)}
        kernels.launch(
            f"{ufunc.__name__}.reduceat",
            scan_source("segments", ufunc, array.dtype, total, dtype, **sizes),
            (-(-result.size // group) * group,),
            (group,),
            [array, kernels.dense(starts)],
            [result],
            (0, outer, shape[axis], inner, len(starts), 0, 0, 0),
            WIDTH,
        )
    return result


@lru_cache(maxsize=1024)
def _plan(ufunc: np.ufunc, layout: Layout, axis: int, dtype: DType, traits: Traits) -> _Plan:
    length = layout.shape[axis]
    inner = math.prod(layout.shape[a] for a in layout.order[layout.order.index(axis) + 1 :])
    outer = layout.size // (length * inner)
    parallel = ufunc in _IN_PARALLEL
    total = accumulator_dtype(dtype) if parallel else dtype
    if not traits.gpu:
        form = _cpu_form(outer, length, inner, parallel, traits)
    elif parallel and inner < _COALESCED and length > _GPU_BATCH and shares_locally(traits):
        form = _team_form(outer, length, inner, total, traits)
    else:
        form = _column_form(outer, length, inner, parallel, traits)
    parts = -(-length // form.part_length)
    groups = -(-math.ceil(form.items_per_part * parts) // form.group)
    return _Plan(
        scan_source(form.name, ufunc, layout.dtype, total, dtype, GROUP=form.group, **form.sizes),
        groups * form.group,
        form.group,
        (outer, length, inner, parts, form.part_length, form.share),
        contiguous(dtype, layout.shape, layout.order),
        contiguous(total, (outer, parts, inner)) if parts > 1 else None,
    )


def _part_length(length: int, wanted: int, shortest: int, multiple: int = 1) -> int:
    """Two parts are not worth a second pass."""
    parts = min(wanted, length // shortest)
    return -(-length // (multiple * (parts if parts > 2 else 1))) * multiple


def _team_form(outer: int, length: int, inner: int, total: DType, traits: Traits) -> _Form:
    run = min(16, _RUN_BYTES // total.itemsize)
    group = group_within(traits, (run + 3) * total.itemsize)
    team = min(group, 1 << ((length - 1) // run).bit_length())
    wanted = traits.compute_units * _GROUPS_PER_UNIT // (outer * inner)
    tile = team * run
    part_length = _part_length(length, wanted if length > 4 * tile else 1, tile, tile)
    return _Form("team", {"RUN": run}, part_length, team, outer * inner * team, group)


def _column_form(outer: int, length: int, inner: int, parallel: bool, traits: Traits) -> _Form:
    wanted = traits.compute_units * _GROUPS_PER_UNIT * traits.group_size // (outer * inner)
    # Each part joins the totals ahead of it, which must stay less work than its own rows.
    shortest = max(4 * _GPU_BATCH, math.isqrt(length))
    part_length = _part_length(length, wanted if parallel else 1, shortest)
    sizes = {"STRIP": 1, "BATCH": _GPU_BATCH if parallel else 1}
    return _Form("serial", sizes, part_length, 1, outer * inner, min(64, traits.group_size))


def _cpu_form(outer: int, length: int, inner: int, parallel: bool, traits: Traits) -> _Form:
    strip = 1 if inner == 1 else _CPU_STRIP
    tasks, width = outer * -(-inner // strip), min(strip, inner)
    wanted = traits.compute_units // tasks if parallel else 1
    part_length = _part_length(length, wanted, -(-_CPU_SPAN // width))
    share = max(1, _CPU_SPAN // (part_length * width))
    return _Form(
        "serial",
        {"STRIP": strip, "BATCH": 8 if parallel and strip == 1 else 1},
        part_length,
        share,
        tasks / share,
        1,
    )
