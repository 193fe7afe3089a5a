"""The two kernel forms for reductions: along rows, and across them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from ..ops.ctype import vector_type
from ..runtime.traits import Traits
from .accumulators import Accumulators
from .fusion import Fusion, Kind, Unfusable
from .lanes import Lanes
from .row_stores import store_rows
from .widths import CPU_SPAN, CPU_WIDTH, vector_width
from .writer import KernelCall, Writer

TOTAL_BYTES = 64
"""The local memory for one item's running results."""
_COLUMNS = 16  # vectors of a row that a GPU group takes, where it has many rows
_BLOCK = 16  # terms that are added up before they join the total, to keep rounding errors small
_MAX_SERIAL = 64 * _BLOCK  # the most terms for one lane of one item
_SUM_WIDTH = 4  # float sums on a GPU use one width, since it sets the order of additions
_RESIDENT = 4  # vectors of a row that an item keeps in registers between passes
_GROUPS_PER_UNIT = 8  # enough to fill a GPU
_CPU_COLUMN_VECTORS = 64  # accumulators for one item, which then reads long runs of each row


class Share(NamedTuple):
    team: int
    """Items that work on one result together; a power of two."""
    parts: int
    part_length: int


class Stages:
    """Sorts a fusion into passes over the terms. A pass may use the results of earlier ones."""

    def __init__(self, fusion: Fusion) -> None:
        self.stage: list[int] = []
        self.varies: list[bool] = []
        """Whether a value differs from term to term."""
        self.reductions: dict[int, list[int]] = {}
        for number, value in enumerate(fusion.values):
            stage = max((self.stage[arg] for arg in value.args), default=0)
            varies = any(self.varies[arg] for arg in value.args)
            if value.kind is Kind.REDUCE:
                self.reductions.setdefault(stage, []).append(number)
                stage, varies = stage + 1, False
            elif value.kind in (Kind.LOAD, Kind.INDEX):
                varies = any(value.detail.strides[fusion.kept :])
            self.stage.append(stage)
            self.varies.append(varies)
        self.element_stores = [s for s in fusion.stores if any(s.target.strides[fusion.kept :])]
        self.result_stores = [s for s in fusion.stores if s not in self.element_stores]
        stored = [self.stage[store.value] for store in self.element_stores]
        self.count = 1 + max([*self.reductions, *stored])
        if fusion.scatters:
            raise Unfusable


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()


def _share(team: int, terms: int, step: int, parts: int) -> Share:
    """Cut the terms into about `parts` parts, each a whole number of the team's steps."""
    steps = -(-terms // step)
    length = min(-(-steps // max(parts, 1)), _MAX_SERIAL) * step
    return Share(team, -(-terms // length), length)


def row_width(fusion: Fusion, traits: Traits) -> int:
    return _SUM_WIDTH if traits.gpu and _has_float_sum(fusion) else vector_width(fusion, traits)


def row_share(results: int, terms: int, traits: Traits, width: int) -> Share:
    if not traits.gpu:
        return _share(1, terms, CPU_WIDTH, 1)
    # Wide vectors take long to fold, so an item runs through more of them first.
    per_item = width * _BLOCK if width > _SUM_WIDTH else _SUM_WIDTH * _RESIDENT
    team = min(traits.group_size, _power_of_two(-(-terms // per_item)))
    wanted = traits.compute_units * _GROUPS_PER_UNIT // results
    step = team * CPU_WIDTH  # a whole number of vectors at every width
    return _share(team, terms, step, min(wanted, terms // (step * 4)))


def column_share(results: int, terms: int, traits: Traits) -> Share:
    if not traits.gpu:
        items = -(-results // (CPU_WIDTH * _CPU_COLUMN_VECTORS))
        return _share(1, terms, 1, min(4 * traits.compute_units // items, terms // 256))
    columns = -(-results // _SUM_WIDTH)
    widest_team = traits.group_size // min(_COLUMNS, traits.group_size, _power_of_two(columns))
    team = min(widest_team, _power_of_two(terms // _BLOCK))
    groups = -(-columns * team // traits.group_size)
    wanted = traits.compute_units * _GROUPS_PER_UNIT // groups
    return _share(team, terms, team, min(wanted, terms // (team * _BLOCK * 2)))


def _term_range(out: Writer, share: Share, part: str) -> tuple[str, str]:
    terms = out.size(range(out.fusion.kept, len(out.fusion.dims)))
    if share.parts == 1:
        return "0", terms
    length = out.number("part length", share.part_length)
    start = out.index(f"{part} * {length}")
    return start, out.index(f"{start} + min({length}, {terms} - {start})")


@contextmanager
def _blocks(out: Writer, start: str, end: str, step: str) -> Iterator[str]:
    """Loop over blocks of steps, and give the opening of the loop over one block's steps."""
    with out.block(f"for ($I block = {start}; block < {end}; block += {_BLOCK} * {step})"):
        stop = out.index(f"min(block + {_BLOCK} * {step}, {end})")
        yield f"for ($I at = block; at < {stop}; at += {step})"


def _unrolled(out: Writer, loop: str, is_long: bool) -> AbstractContextManager[None]:
    """On a GPU the short body of a long loop is repeated, so that several loads are in flight."""
    short = out.traits.gpu and is_long and len(out.fusion.values) <= 8
    out.line(f"#pragma unroll {4 if short else 1}")
    return out.block(loop)


def _has_float_sum(fusion: Fusion) -> bool:
    reductions = (value for value in fusion.values if value.kind is Kind.REDUCE)
    return any(
        v.dtype.kind in "fc" and v.detail.combine.name in ("add", "multiply") for v in reductions
    )


def row_kernel(fusion: Fusion, traits: Traits, share: Share) -> KernelCall:
    """A team of items runs along each row, once for each pass."""
    out = Writer(fusion, traits, row_width(fusion, traits))
    kept = range(fusion.kept)
    rows = math.prod(fusion.dims[: fusion.kept])
    if traits.gpu:
        per_group = traits.group_size // share.team
        shift = out.number("team shift", share.team.bit_length() - 1)
        member = out.index(f"($I)get_local_id(0) & {out.number('team', share.team)} - 1")
        row = out.index(f"($I)(get_global_id(0) >> {shift})")
        # Items past the last row repeat it without storing, since all must reach the barriers.
        _row(
            out,
            share,
            out.index(f"min({row}, {out.size(kept)} - 1)"),
            member,
            f"({row} < {out.size(kept)})",
        )
        return out.finish(-(-rows // per_group), traits.group_size)
    per_item = max(1, CPU_SPAN // share.part_length)
    span = out.number("rows", per_item)
    start = out.index(f"($I)get_global_id(0) * {span}")
    with out.block(f"for ($I row = {start}; row < min({start} + {span}, {out.size(kept)}); row++)"):
        _row(out, share, "row", "0", "1")
    return out.finish(-(-rows // per_item), 1)


def _row(out: Writer, share: Share, row: str, member: str, active: str) -> None:
    fusion, stages = out.fusion, Stages(out.fusion)
    axes = range(fusion.kept, len(fusion.dims))
    fixed = out.coordinates(row, range(fusion.kept))
    start, end = _term_range(out, share, fixed.get(fusion.kept - 1, "0"))
    team = out.number("team", share.team) if out.traits.gpu else "1"
    first, step = out.index(f"{start} + {member} * $N"), out.index(f"{team} * $N")
    whole_row = Lanes(out, (), "0", f"({active} && {member} == 0)", fixed)

    resident = []
    terms = math.prod(fusion.dims[fusion.kept :])
    if out.traits.gpu and stages.count > 1 and terms <= share.team * out.width * _RESIDENT:
        for turn in range(_RESIDENT):
            at = out.index(f"{first} + {turn} * {step}")
            count = out.index(f"{active} ? {end} - {at} : 0")
            resident.append(Lanes(out, axes, out.index(f"{at} < {end} ? {at} : 0"), count, fixed))
        first_pass = fusion.needed(stages.reductions[0], lambda _: False)
        first_loads = [number for number in first_pass if fusion.values[number].kind is Kind.LOAD]
        for lanes in resident:  # before any arithmetic, so that they are in flight together
            lanes.evaluate(first_loads)

    for stage in range(stages.count):
        numbers = stages.reductions.get(stage, [])
        stores = [store for store in stages.element_stores if stages.stage[store.value] == stage]
        wanted = [fusion.values[n].args[0] for n in numbers] + [store.value for store in stores]
        needed = fusion.needed(wanted, whole_row.names.__contains__)
        whole_row.evaluate(number for number in needed if not stages.varies[number])
        totals = Accumulators(out, {n: fusion.values[n] for n in numbers})
        for lanes in resident:
            lanes.names.update(whole_row.names)
            totals.add(totals.terms(lanes), lanes.count)
        if resident:
            store_rows(out, resident, stores, share.team)
        if not resident:
            with _blocks(out, first, end, step) as steps, totals.block() as block:
                # Each vector is added one step late, so only the last needs its surplus masked.
                latest, count = Accumulators(out, block.values).names, out.variable("$I", "0")
                with _unrolled(out, steps, share.parts > 1 or out.width > _SUM_WIDTH):
                    out.line(f"{count} = {active} ? {end} - at : 0;")
                    lanes = Lanes(out, axes, "at", count, fixed, whole_row.names)
                    fresh = block.terms(lanes)
                    block.add(latest)
                    for number, name in latest.items():
                        out.line(f"{name} = {fresh[number]};")
                    lanes.store(stores)
                block.add(latest, count)
        totals.fold_lanes()
        if out.traits.gpu and numbers:
            totals.fold_team(member, team, "1", whole_vectors=False)
        whole_row.names.update(totals.names)
    with out.block(f"if ({whole_row.count})"):  # only the item that stores may load the target
        whole_row.store(stages.result_stores)


def column_kernel(fusion: Fusion, traits: Traits, share: Share) -> KernelCall:
    """Each lane has a result of its own, and steps from row to row."""
    stages = Stages(fusion)
    numbers = stages.reductions[0]
    width = vector_width(fusion, traits)
    if traits.gpu:  # leave room in local memory for the team's accumulators
        total_bytes = sum(fusion.values[number].dtype.itemsize for number in numbers)
        width = min(width, max(2, _power_of_two(TOTAL_BYTES // total_bytes + 1) // 2))
    out = Writer(fusion, traits, width)
    axes = range(fusion.kept - (share.parts > 1))
    reduced = range(fusion.kept, len(fusion.dims))
    results = math.prod(fusion.dims[axis] for axis in axes)
    columns = traits.group_size // share.team if traits.gpu else _CPU_COLUMN_VECTORS
    strips = -(-results // (columns * width))
    part, strip = out.divmod(out.index("($I)get_group_id(0)"), "strips", strips)
    fixed = {fusion.kept - 1: part} if share.parts > 1 else {}
    start, end = _term_range(out, share, part)

    def add_rows(totals: Accumulators, steps: str, position: str, count: str) -> None:
        with totals.block() as block, _unrolled(out, steps, True):
            at = {**fixed, **out.coordinates("at", reduced)}
            lanes = Lanes(out, axes, position, count, at)
            lanes.in_loop = True
            block.add(block.terms(lanes))

    if traits.gpu:
        per_group, team = out.number("columns", columns), out.number("team", share.team)
        member, column = out.divmod(out.index("($I)get_local_id(0)"), "columns", columns)
        wanted = out.index(f"({strip} * {per_group} + {column}) * $N")
        count = out.index(f"{out.size(axes)} - {wanted}")
        position = out.index(f"{count} > 0 ? {wanted} : 0")
        totals = Accumulators(out, {n: fusion.values[n] for n in numbers})
        with _blocks(out, f"{count} > 0 ? {start} + {member} : {end}", end, team) as steps:
            add_rows(totals, steps, position, count)
        totals.fold_team(member, team, per_group, whole_vectors=True)
        with out.block(f"if ({member} == 0 && {count} > 0)"):
            Lanes(out, axes, position, count, fixed, totals.names).store(stages.result_stores)
        return out.finish(strips * share.parts, traits.group_size)

    arrays = {number: out.name("totals") for number in numbers}
    for number, array in arrays.items():
        out.line(f"{vector_type(fusion.values[number].dtype)} {array}[{columns}];")
    totals = Accumulators(
        out,
        {n: fusion.values[n] for n in numbers},
        {n: f"{array}[column]" for n, array in arrays.items()},
    )
    left = out.index(f"{out.size(axes)} - {strip} * {columns * width}")

    @contextmanager
    def each_column() -> Iterator[tuple[str, str]]:
        with out.block(
            f"for ($I column = 0; column < {columns} && column * $N < {left}; column++)"
        ):
            yield (
                out.index(f"({strip} * {columns} + column) * $N"),
                out.index(f"{left} - column * $N"),
            )

    with each_column():
        for number, name in totals.names.items():
            out.line(f"{name} = {fusion.values[number].detail.identity};")
    with _blocks(out, start, end, "1") as steps, each_column() as (position, count):
        add_rows(totals, steps, position, count)
    with each_column() as (position, count):
        Lanes(out, axes, position, count, fixed, totals.names).store(stages.result_stores)
    return out.finish(strips * share.parts, 1)
