"""Sums of products of arrays with labelled axes. Every product in NumPy is one of these.

A thin product is a broadcast multiplication and a reduction, which fuse with their neighbours.
The others are products of matrices.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core import GpuArray, convert, elementwise, views
from ..core.gpuarray import SCALAR, wrap
from ..graph.layout import Layout, Shape, contiguous, strided
from ..ops.ctype import DType
from ..runtime.device import Device
from .folding import accumulator_dtype, combining
from .matrix_product import add_up, matrix_product, tile_dtype, uses_blas

Labels = tuple[Hashable, ...]
"""A name for each axis. Axes of one name have one length, or length 1, which broadcasts."""

_FEW_TERMS = 4
_TINY_FOR_TILES = 8**3
_TINY_FOR_BLAS = 4**3
"""Multiplications up to which each product of a batch is too small to do as matrices."""


class Factor(NamedTuple):
    array: GpuArray
    labels: Labels

    def arranged(self, wanted: Labels, shape: Shape | None = None) -> GpuArray:
        """A view with the `wanted` axes. A label that is given twice walks the diagonal."""
        array = self.array
        layout = arranged_layout(array._layout, self.labels, wanted, shape)
        return wrap(array._cell, layout, array._offset)

    def cast(self, dtype: DType) -> Factor:
        if self.array._layout.dtype == dtype:
            return self
        return Factor(convert.cast(self.array, dtype), self.labels)


@lru_cache(maxsize=4096)
def arranged_layout(
    layout: Layout, labels: Labels, wanted: Labels, shape: Shape | None = None
) -> Layout:
    lengths, strides = dict.fromkeys(wanted, 1), dict.fromkeys(wanted, 0)
    for label, length, stride in zip(labels, layout.shape, layout.strides, strict=True):
        if length != 1:
            lengths[label] = length
            strides[label] += stride
    return strided(layout.dtype, shape or tuple(lengths.values()), tuple(strides.values()))


class _Schedule(NamedTuple):
    pairs: tuple[tuple[int, int, Labels], ...]
    """Two factors and the labels of their product, which becomes the next factor."""
    alone: tuple[Labels | None, ...]
    """What is left of a factor that has axes of its own to sum first."""
    result: Layout
    is_zero: bool


def sum_of_products(
    factors: Sequence[Factor], output: Labels, dtype: DType, order: Shape | None = None
) -> GpuArray:
    """Multiply the factors in `dtype`, and sum over the labels that `output` lacks.

    The result is new, and a scalar if 0-d. `order` lists its axes from the slowest in memory.
    """
    shapes = tuple([(factor.array._layout.shape, factor.labels) for factor in factors])
    pairs, alone, layout, is_zero = _schedule(shapes, output, dtype, order)
    if is_zero:
        result = elementwise.constant(0, dtype, layout.shape, factors[0].array.device, order)
    else:
        working = accumulator_dtype(dtype)
        made = [factor.cast(dtype) for factor in factors]
        for index, kept in enumerate(alone):
            if kept is not None:
                made[index] = _summed(made[index].cast(working), kept)
        for first, second, kept in pairs:
            made.append(_contracted(made[first], made[second], kept, working))
        result = made[-1].cast(dtype).array
    return wrap(result._cell, layout, 0, 0 if output else SCALAR)


def _long_axes(shape: Shape, labels: Labels) -> dict[Hashable, int]:
    return {label: n for label, n in zip(labels, shape, strict=True) if n != 1}


@lru_cache(maxsize=4096)
def _schedule(
    shapes: tuple[tuple[Shape, Labels], ...], output: Labels, dtype: DType, order: Shape | None
) -> _Schedule:
    """Take first the pair that shrinks the data most, and outer products last."""
    live = dict(enumerate(itertools.starmap(_long_axes, shapes)))
    lengths = {label: n for axes in live.values() for label, n in axes.items()}
    result = contiguous(dtype, tuple(lengths.get(label, 1) for label in output), order)
    final = tuple(output[axis] for axis in result.order if output[axis] in lengths)

    def surviving(*chosen: int) -> dict[Hashable, int]:
        others = [axes for index, axes in live.items() if index not in chosen]
        needed = set(final).union(*others)
        own = [label for index in chosen for label in live[index] if label in needed]
        return {label: lengths[label] for label in (own if others else final)}

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        first, second = (live[index] for index in pair)
        sizes = [math.prod(axes.values()) for axes in (surviving(*pair), first, second)]
        return first.keys().isdisjoint(second), sizes[0] - sizes[1] - sizes[2]

    alone = []
    for index, axes in list(live.items()):
        live[index] = kept = surviving(index)
        alone.append(tuple(kept) if len(kept) < len(axes) or len(live) == 1 else None)
    pairs: list[tuple[int, int, Labels]] = []
    while len(live) > 1:
        first, second = min(itertools.combinations(live, 2), key=cost)
        kept = surviving(first, second)
        del live[first], live[second]
        live[len(shapes) + len(pairs)] = kept
        pairs.append((first, second, tuple(kept)))
    return _Schedule(tuple(pairs), tuple(alone), result, 0 in lengths.values())


def _summed(factor: Factor, kept: Labels) -> Factor:
    """A new array in C order."""
    dropped = tuple(dict.fromkeys(label for label in factor.labels if label not in kept))
    total = add_up(factor.arranged(dropped + kept), tuple(range(len(dropped))))
    return Factor(convert.asarray(total, order="C"), kept)


class _Thin(NamedTuple):
    labels: Labels
    order: Shape
    summed: Shape


class _Matrices(NamedTuple):
    swapped: bool
    """The right factor gives the rows."""
    left: tuple[Labels, Shape, Shape]
    right: tuple[Labels, Shape, Shape]
    """The labels in order, their lengths, and the shape that joins them into matrices."""
    labels: Labels
    result: Layout


def _contracted(left: Factor, right: Factor, kept: Labels, dtype: DType) -> Factor:
    """The product of two factors, as a new array in C order."""
    plan = _plan_pair(
        left.array._layout,
        left.labels,
        right.array._layout,
        right.labels,
        kept,
        dtype,
        left.array.device,
    )
    if isinstance(plan, _Thin):
        operands = left.arranged(plan.labels), right.arranged(plan.labels)
        terms = elementwise.apply(combining(np.multiply, dtype), *operands, order=plan.order)
        return Factor(add_up(terms, plan.summed) if plan.summed else terms, kept)
    if plan.swapped:
        left, right = right, left
    matrices = [
        views.reshape(factor.cast(plan.result.dtype).arranged(labels, lengths), shape)
        for factor, (labels, lengths, shape) in ((left, plan.left), (right, plan.right))
    ]
    product = Factor(wrap(matrix_product(*matrices)._cell, plan.result), plan.labels)
    if plan.labels == kept:
        return product.cast(dtype)
    return Factor(convert.cast(product.arranged(kept), dtype, "C"), kept)


@lru_cache(maxsize=4096)
def _plan_pair(
    left: Layout,
    left_labels: Labels,
    right: Layout,
    right_labels: Labels,
    kept: Labels,
    dtype: DType,
    device: Device,
) -> _Thin | _Matrices:
    in_left, in_right = _long_axes(left.shape, left_labels), _long_axes(right.shape, right_labels)
    lengths = in_left | in_right
    summed = tuple(label for label in lengths if label not in kept)

    def size(labels: Labels) -> int:
        return math.prod(lengths[label] for label in labels)

    rows = tuple(label for label in kept if label not in in_right)
    columns = tuple(label for label in kept if label not in in_left)
    tiny = _TINY_FOR_BLAS if uses_blas(device, tile_dtype(dtype)) else _TINY_FOR_TILES
    terms = size(summed)
    if not rows or not columns or terms <= _FEW_TERMS or terms * size(rows + columns) <= tiny:
        larger = (left, left_labels) if left.size >= right.size else (right, right_labels)
        return _plan_thin(arranged_layout(*larger, kept + summed), kept, summed)

    swapped = kept.index(rows[-1]) > kept.index(columns[-1])
    if swapped:
        rows, columns = columns, rows
    # Where the result ends in rows and then columns, all before is a batch, and nothing is moved.
    last_columns = _trailing(kept, columns)
    if last_rows := _trailing(kept[: len(kept) - len(last_columns)], rows):
        rows, columns = last_rows, last_columns
    batch = tuple(label for label in kept if label not in rows + columns)

    def matrices(down: Labels, across: Labels) -> tuple[Labels, Shape, Shape]:
        labels, groups = batch + down + across, (batch[:-1], batch[-1:], down, across)
        return labels, tuple(lengths[label] for label in labels), tuple(map(size, groups))

    labels = batch + rows + columns
    result = contiguous(tile_dtype(dtype), tuple(lengths[label] for label in labels))
    return _Matrices(swapped, matrices(rows, summed), matrices(summed, columns), labels, result)


def _trailing(labels: Labels, among: Labels) -> Labels:
    return tuple(itertools.takewhile(among.__contains__, reversed(labels)))[::-1]


def _plan_thin(larger: Layout, kept: Labels, summed: Labels) -> _Thin:
    """Walk the terms as the larger factor lies in memory: along each sum, or across the sums."""
    moving = [axis for axis in larger.order if larger.strides[axis]]
    kept_axes = tuple(range(len(kept)))
    summed_axes = tuple(axis for axis in larger.order if axis not in kept_axes)
    across = bool(moving) and moving[-1] in kept_axes
    order = summed_axes + kept_axes if across else kept_axes + summed_axes
    return _Thin(kept + summed, order, summed_axes)
