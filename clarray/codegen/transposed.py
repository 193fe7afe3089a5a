"""The kernel form for operands that run across the output: tiles."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from ..ops.ctype import memory_type
from ..runtime.traits import Traits
from . import vectors
from .fusion import Access, Fusion, Kind, Value
from .lanes import Lanes
from .passes import MAX_CHANNELS
from .widths import vector_width
from .writer import KernelCall, Writer, local_array_bytes

_MAX_GPU_WIDTH = 8
_MAX_UNROLLED_TURNS = 16  # a small group takes so many that they would be slow to build
_PREFETCHED_ROWS = 4


def transposed_axis(fusion: Fusion) -> int | None:
    """The axis along which some operand is contiguous, if it is far from so along the last."""
    for access in fusion.loads():
        for axis in range(len(fusion.dims) - 1):
            if _runs_along(access, axis):
                return axis
    return None


def _runs_along(access: Access, axis: int) -> bool:
    return 0 < abs(access.strides[axis]) <= MAX_CHANNELS < abs(access.strides[-1])


def _most_skew(margin: int) -> int:
    return max(margin - 1, 0)


class _Tile:
    """A work-group's rectangle over the `across` axis and the last one.

    With a `margin`, each output row starts up to that many elements early, at an aligned address.
    """

    def __init__(self, out: Writer, across: int, sides: tuple[int, int], margin: int) -> None:
        self.out, self.margin = out, margin
        dims = out.fusion.dims
        self.across, self.last = self.axes = across, len(dims) - 1
        self.sides = dict(zip(self.axes, sides, strict=True))
        others = [axis for axis in range(len(dims)) if axis not in self.axes]
        rest, self.origin = out.index("($I)get_group_id(0)"), {}
        self.groups = math.prod(dims[axis] for axis in others)
        for axis in reversed(self.axes):
            side = self.sides[axis]
            tiles = -(-(dims[axis] + _most_skew(margin) * (axis == self.last)) // side)
            rest, number = out.divmod(rest, ("tiles", axis), tiles)
            self.origin[axis] = out.index(f"{number} * {side}")
            self.groups *= tiles
        self.fixed = out.coordinates(rest, others)

    @contextmanager
    def sweep(self, lane_axis: int, items: int) -> Iterator[tuple[Lanes, dict[int, str]]]:
        """Cover the tile with vectors along `lane_axis`.

        Gives the lanes, and their first index inside the tile and its margin for each axis.
        """
        out, across, last = self.out, self.across, self.last
        (line_axis,) = (axis for axis in self.axes if axis != lane_axis)
        per_line = self.sides[lane_axis] // out.width
        count = per_line * (self.sides[line_axis] + self.margin * (lane_axis == across))
        turns = -(-count // items)
        if out.traits.gpu and turns <= _MAX_UNROLLED_TURNS:
            out.line("#pragma unroll")
        with out.block(f"for (int turn = 0; turn < {turns}; turn++)"):
            item = out.index(f"turn * {items} + ($I)get_local_id(0)")
            if count % items:
                out.line(f"if ({item} >= {count}) break;")
            inside = {
                lane_axis: out.index(f"{item} % {per_line} * $N"),
                line_axis: out.index(f"{item} / {per_line}"),
            }
            at = {axis: out.index(f"{self.origin[axis]} + {inside[axis]}") for axis in self.axes}
            end = {axis: out.size([axis]) for axis in self.axes}
            if self.margin and lane_axis == across:
                at[last] = out.index(f"max({at[last]} - {self.margin}, ($I)0)")
            elif self.margin:
                # The offset of a row past the last could overflow.
                number = out.index(f"min({at[across]}, {end[across]})")
                row = Lanes(out, (), "0", "1", {**self.fixed, across: number})
                skew = f"({row.first_offset(out.fusion.stores[0].target)} & ($N - 1))"
                start = out.index(f"{at[last]} - {skew}")
                at[last], end[last] = (
                    out.index(f"max({start}, ($I)0)"),
                    f"min({start} + $N, {end[last]})",
                )
                inside[last] = out.index(f"{at[last]} - {self.origin[last]} + {self.margin}")
            left = {axis: out.index(f"{end[axis]} - {at[axis]}") for axis in self.axes}
            valid = f"{left[lane_axis]} > 0 && {left[line_axis]} > 0"
            if not out.traits.gpu:
                out.line(f"if (!({valid})) continue;")
            # Items outside the array reread its first vector: with no branch, loads overlap.
            position, line = (
                out.index(f"{valid} ? {at[axis]} : 0") for axis in (lane_axis, line_axis)
            )
            count_left = out.index(f"{valid} ? {left[lane_axis]} : 0")
            fixed = {**self.fixed, line_axis: line}
            yield Lanes(out, [lane_axis], position, count_left, fixed, aligned=False), inside


def transposed_kernel(fusion: Fusion, traits: Traits, across: int) -> KernelCall:
    """Load the operands that run across into local memory, then compute along the output."""
    staged = {
        number: value
        for number, value in enumerate(fusion.values)
        if value.kind is Kind.LOAD and _runs_along(value.detail, across)
    }
    staged_bytes = sum(value.dtype.itemsize for value in staged.values())
    width, margin = vector_width(fusion, traits), 0
    if traits.gpu:
        width = min(width, _MAX_GPU_WIDTH)
        sides, margin = _gpu_tile(fusion, across, 64 if staged_bytes <= 4 else 32, width)
        pitch = sides[0] + max(1, 4 // min(value.dtype.itemsize for value in staged.values()))
    else:
        side = next(
            (n for n in (256, 128, 64) if staged_bytes * n * (n + width) <= traits.local_bytes), 32
        )
        sides, pitch = (side, side), side + width
    length = (sides[1] + margin) * pitch
    while (
        sum(local_array_bytes(length, v.dtype.itemsize) for v in staged.values())
        > traits.local_bytes
    ):
        staged.popitem()
    out = Writer(fusion, traits, width)
    tile = _Tile(out, across, sides, margin)
    shared = {
        number: out.local_array(memory_type(value.dtype), length, value.dtype.itemsize)
        for number, value in staged.items()
    }
    items = traits.group_size if traits.gpu else 1
    (_stage_as_is if traits.gpu else _stage_turned)(tile, staged, shared, pitch)
    with tile.sweep(tile.last, items) as (lanes, inside):
        row, column = (inside[axis] for axis in (tile.axes[::-1] if traits.gpu else tile.axes))
        first = out.index(f"{row} * {pitch} + {column}")
        for number, value in staged.items():
            ctype = memory_type(value.dtype)
            if traits.gpu:
                raw = vectors.build(
                    ctype, (f"{shared[number]}[{first} + {n * pitch}]" for n in range(width))
                )
            else:
                raw = f"*(local {ctype}$N *)({shared[number]} + {first})"
            lanes.define(number, raw)
        for access in () if traits.gpu else fusion.accesses():
            if access.strides[across] and abs(access.strides[-1]) == 1:
                _prefetch(lanes, access, across, _PREFETCHED_ROWS)
        lanes.store(fusion.stores, fusion.scatters)
    return out.finish(tile.groups, items)


def _gpu_tile(fusion: Fusion, across: int, side: int, width: int) -> tuple[tuple[int, int], int]:
    """The sides and the margin. A short axis gives its part of the square to the other one."""
    margin = width * bool(fusion.stores)
    if margin and fusion.dims[-1] < side:
        target = fusion.stores[0].target
        margin *= any(n % width for n in (*target.strides[:-1], target.offset))
    rows, columns = (
        max(1 << (length - 1).bit_length(), _MAX_GPU_WIDTH)
        for length in (fusion.dims[across], fusion.dims[-1] + _most_skew(margin))
    )
    if rows < side <= columns:
        return (rows, side * side // rows), margin
    if columns < side <= rows:
        return (side * side // (columns + margin) // side * side, columns), margin
    return (side, side), margin


def _prefetch(lanes: Lanes, access: Access, axis: int, rows: int) -> None:
    """Ask for a later row: a tile's runs are too short for a CPU to foresee."""
    assert access.source is not None
    out = lanes.out
    ahead = f"{lanes.first_offset(access)} + {out.scaled(access, axis, f'{rows}L')}"
    out.line(f"prefetch_{memory_type(access.source.dtype)}({out.pointer(access.source)}, {ahead});")


def _stage_as_is(tile: _Tile, staged: dict[int, Value], shared: dict[int, str], pitch: int) -> None:
    """A GPU reads local memory as quickly down a column as along a row."""
    out = tile.out
    with tile.sweep(tile.across, out.traits.group_size) as (lanes, inside):
        first = out.index(f"{inside[tile.last]} * {pitch} + {inside[tile.across]}")
        for number, raw in lanes.read(staged).items():
            start, itemsize = f"{shared[number]} + {first}", staged[number].dtype.itemsize
            if itemsize < 4 and (words := itemsize * out.width // 4) > 1:
                out.line(f"vstore{words}(as_uint{words}({raw}), 0, (local uint *)({start}));")
            else:
                out.line(f"vstore$N({raw}, 0, {start});")
    out.line("barrier(CLK_LOCAL_MEM_FENCE);")


def _stage_turned(
    tile: _Tile, staged: dict[int, Value], shared: dict[int, str], pitch: int
) -> None:
    """A CPU transposes squares of whole vectors in registers."""
    out, across, last = tile.out, tile.across, tile.last

    def squares(name: str, axis: int) -> AbstractContextManager[None]:
        within = f"{name} < {tile.sides[axis]} && {tile.origin[axis]} + {name} < {out.size([axis])}"
        return out.block(f"for ($I {name} = 0; {within}; {name} += $N)")

    for number, value in staged.items():
        ctype = memory_type(value.dtype)
        with squares("x", last), squares("y", across):
            out.line(f"{ctype}$N square[$N];")
            position = out.index(f"{tile.origin[across]} + y")
            count = out.index(f"{out.size([across])} - {position}")
            out.line("#pragma unroll")
            with out.block("for (int k = 0; k < $N; k++)"):
                line = out.index(f"min({tile.origin[last]} + x + k, {out.size([last])} - 1)")
                lanes = Lanes(out, [across], position, count, {**tile.fixed, last: line})
                out.line(f"square[k] = {lanes.read({number: value})[number]};")
                _prefetch(lanes, value.detail, last, out.width)
            out.line(
                f"store_transposed_{ctype}(square, {shared[number]} + y * {pitch} + x, {pitch});"
            )
