"""Products of matrices that are large enough to be worth cutting into tiles."""

from __future__ import annotations

import itertools
import math
from functools import cache, lru_cache
from string import Template
from typing import NamedTuple

import numpy as np

from ..core import GpuArray, kernels, primitives, storage
from ..graph.layout import Layout, contiguous
from ..ops.ctype import DType, scalar_type, specialize
from ..runtime.errors import NotOnDevice
from ..runtime.traits import Traits
from .kernel_files import kernel_source

_QUAD = 4
_SHORTEST_PART = 64
"""The fewest terms that are worth a partial result of their own."""

# A rough model of one compute unit, for choosing between tilings.
_BYTES_MULTIPLIED_A_CLOCK = 400
_BYTES_MOVED_A_CLOCK = 12
_LOAD_CLOCKS = 950
_LAUNCH_CLOCKS = 30000
_TERMS_OF_SETUP = 32


class Tiling(NamedTuple):
    rows: int
    columns: int
    depth: int
    """Terms in local memory at a time."""
    item_rows: int
    item_columns: int
    speed: float
    """Relative to the other tilings, on a full device."""
    reads_ahead: bool = False
    """Each term is read from local memory a step early. Registers allow it only with quad loads."""

    @property
    def items(self) -> int:
        return self.rows // self.item_rows * (self.columns // self.item_columns)

    def fits(self, traits: Traits, itemsize: int) -> bool:
        panel_bytes = self.depth * (self.rows + self.columns + 2 * _QUAD) * itemsize
        return self.items <= traits.group_size and 2 * panel_bytes <= traits.local_bytes


# Each panel holds a whole number of quads for each item.
TILINGS = (
    Tiling(128, 128, 8, 8, 8, 1.0, reads_ahead=True),
    Tiling(128, 64, 8, 8, 8, 0.92),
    Tiling(64, 64, 16, 8, 4, 0.9),
    Tiling(32, 32, 16, 4, 4, 0.6),
    Tiling(64, 16, 16, 4, 4, 0.5),
    Tiling(16, 64, 16, 4, 4, 0.5),
    Tiling(16, 16, 16, 4, 4, 0.28),
    Tiling(4, 4, 4, 4, 4, 0.001),  # for a device whose groups have one item
)


class _Loading(NamedTuple):
    """How a group reads one operand."""

    along_depth: bool
    width: int


class _Plan(NamedTuple):
    source: str
    items: tuple[int]
    group: tuple[int]
    sizes: tuple[int, ...]
    left_steps: tuple[int, ...]
    right_steps: tuple[int, ...]
    output: Layout


def partial_products(left: GpuArray, right: GpuArray) -> GpuArray:
    """`left @ right`, or partial sums of it along a new first axis.

    The operands have one dtype, real and of 4 or 8 bytes, and the same two batch axes.
    """
    device = left.device
    left_offset, right_offset = kernels.element_offset(left), kernels.element_offset(right)
    aligned = left_offset % _QUAD == 0, right_offset % _QUAD == 0
    plan = _plan(left._layout, right._layout, aligned, device.traits)
    parts = storage.allocate(plan.output, device)
    parameters = (*plan.sizes, left_offset, *plan.left_steps, right_offset, *plan.right_steps)
    kernels.launch(
        "matmul", plan.source, plan.items, plan.group, (left, right), (parts,), parameters
    )
    return parts


@lru_cache(maxsize=4096)
def _plan(left: Layout, right: Layout, aligned: tuple[bool, bool], traits: Traits) -> _Plan:
    *batch, rows, terms = left.shape
    columns, batches = right.shape[-1], math.prod(batch)
    left_steps = (*left.strides[-2:], *left.strides[:-2])
    right_steps = (*right.strides[:-3:-1], *right.strides[:-2])
    loadings = _loading(left_steps, terms, aligned[0]), _loading(right_steps, terms, aligned[1])
    in_quads = all(loading.width == _QUAD for loading in loadings)
    tiling, part_length = choose_tiling(
        (batches, rows, columns, terms), left.dtype.itemsize, in_quads, traits
    )
    parts, shape = -(-terms // part_length), (*batch, rows, columns)
    tiles = -(-rows // tiling.rows), -(-columns // tiling.columns)
    # Places are worked out for a whole panel, even where there are fewer terms.
    panel = tiling.depth * max(abs(left_steps[1]), abs(right_steps[1]))
    reach = max(left.high - left.low, right.high - right.low, rows * columns, terms, panel)
    return _Plan(
        _source(left.dtype, tiling, loadings, primitives.index_dtype(2 * reach)),
        (parts * batches * math.prod(tiles) * tiling.items,),
        (tiling.items,),
        (rows, columns, terms, part_length, *tiles, batches, batch[-1]),
        left_steps,
        right_steps,
        contiguous(left.dtype, (parts, *shape) if parts > 1 else shape),
    )


def choose_tiling(
    sizes: tuple[int, int, int, int], itemsize: int, in_quads: bool, traits: Traits
) -> tuple[Tiling, int]:
    """The tiling, and the number of terms for one group, that promise the least time.

    A long sum is cut into parts where the results alone would leave the device idle.
    """
    batches, rows, columns, terms = sizes

    def clocks(choice: tuple[Tiling, int]) -> float:
        tiling, length = choice
        parts, panels = -(-terms // length), -(-(length + _TERMS_OF_SETUP) // tiling.depth)
        groups = parts * batches * -(-rows // tiling.rows) * -(-columns // tiling.columns)
        work = -(-groups // traits.compute_units) * tiling.rows * tiling.columns * tiling.depth
        busy = work * itemsize / (_BYTES_MULTIPLIED_A_CLOCK * tiling.speed)
        moved = parts * batches * rows * columns * itemsize / traits.compute_units
        joining = _LAUNCH_CLOCKS + 2 * moved / _BYTES_MOVED_A_CLOCK if parts > 1 else 0
        return panels * math.hypot(busy, _LOAD_CLOCKS) + joining

    runs = -(-terms // _SHORTEST_PART)
    lengths = [-(-runs // 2**i) * _SHORTEST_PART for i in range(runs.bit_length())]
    tilings = [t for t in TILINGS if t.fits(traits, itemsize) and (in_quads or not t.reads_ahead)]
    if not tilings:
        raise NotOnDevice("a matrix product needs more local memory")
    return min(itertools.product(tilings, [terms, *lengths[1:]]), key=clocks)


def _loading(steps: tuple[int, ...], terms: int, aligned: bool) -> _Loading:
    line_step, term_step, *batch_steps = steps
    along_depth = abs(term_step) < abs(line_step)
    fast, slow = (term_step, line_step) if along_depth else (line_step, term_step)
    multiples = (slow, *batch_steps, terms * along_depth)
    in_quads = aligned and fast == 1 and not any(n % _QUAD for n in multiples)
    return _Loading(along_depth, _QUAD if in_quads else 1)


@cache
def _source(dtype: DType, tiling: Tiling, loadings: tuple[_Loading, ...], index: DType) -> str:
    panels = [
        Template(kernel_source("product_panel")).safe_substitute(
            SIDE=side, EXTENT=extent, ALONG_DEPTH=int(loading.along_depth), WIDTH=loading.width
        )
        for side, extent, loading in zip(
            ("left", "right"), ("ROWS", "COLUMNS"), loadings, strict=True
        )
    ]
    source = kernel_source(
        "tiled_product",
        ROWS=tiling.rows,
        COLUMNS=tiling.columns,
        DEPTH=tiling.depth,
        ITEM_ROWS=tiling.item_rows,
        ITEM_COLUMNS=tiling.item_columns,
        READ_AHEAD=int(tiling.reads_ahead),
        INDEX=scalar_type(index),
        FLOATING=int(dtype.kind == "f"),
    )
    # Signed overflow is undefined in C, and the unsigned twin gives the same bits.
    computed = dtype if dtype.kind == "f" else np.dtype(f"u{dtype.itemsize}")
    return specialize(source.replace("$PANELS", "".join(panels)), computed)
