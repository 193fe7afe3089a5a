"""Where an array's elements lie in its storage."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from functools import lru_cache

from ..ops.ctype import DType

Shape = tuple[int, ...]


class Layout:
    """A dtype, a shape, and strides in elements. Make one with `strided` or `contiguous`.

    Layouts are shared and hash by identity, which makes them cheap cache keys. Equal layouts
    may still be distinct objects, so identity is only ever a short cut.
    """

    __slots__ = (
        "c_contiguous",
        "dtype",
        "high",
        "low",
        "nbytes",
        "order",
        "shape",
        "size",
        "strides",
    )

    def __init__(self, dtype: DType, shape: Shape, strides: Shape) -> None:
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.size: int = math.prod(shape)
        self.nbytes: int = self.size * dtype.itemsize
        if math.prod(filter(None, shape)) * dtype.itemsize > sys.maxsize:
            raise ValueError(
                f"array is too big: shape {shape} of {dtype} is past {sys.maxsize:,} bytes"
            )
        self.order = memory_order(shape, [strides])
        """The axes from the slowest in memory to the fastest."""
        reach = [stride * (n - 1) for n, stride in zip(shape, strides, strict=True)]
        self.low: int = sum(r for r in reach if r < 0) if self.size else 0
        self.high: int = sum(r for r in reach if r > 0) + 1 if self.size else 0
        """The elements lie in `range(offset + low, offset + high)`."""
        self.c_contiguous = self.is_dense_in(range(len(shape)))

    def is_dense_in(self, order: Sequence[int]) -> bool:
        expected = 1
        for axis in reversed(order):
            if self.shape[axis] != 1 and self.strides[axis] != expected:
                return self.size == 0
            expected *= self.shape[axis]
        return True

    def may_repeat_elements(self) -> bool:
        """Whether two indices could name one element, as those of sliding windows do."""
        if self.c_contiguous:
            return False
        extent = 1
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and stride < extent:
                return True
            extent += stride * (length - 1)
        return False

    def permuted(self, axes: Sequence[int]) -> Layout:
        return _permuted(self, tuple(axes))

    def padded(self, ndim: int) -> Layout:
        """With leading axes of length 1, up to `ndim` in all."""
        extra = ndim - len(self.shape)
        return strided(self.dtype, (1,) * extra + self.shape, (0,) * extra + self.strides)

    def same_elements(self, other: Layout) -> bool:
        """Whether both visit the same offsets in C order."""
        if self is other:
            return True
        same_runs = runs(self.shape, self.strides) == runs(other.shape, other.strides)
        return same_runs and self.dtype == other.dtype


@lru_cache(maxsize=16384)
def strided(dtype: DType, shape: Shape, strides: Shape) -> Layout:
    return Layout(dtype, shape, strides)


@lru_cache(maxsize=16384)
def _permuted(layout: Layout, axes: Shape) -> Layout:
    shape, strides = layout.shape, layout.strides
    return strided(layout.dtype, tuple(shape[a] for a in axes), tuple(strides[a] for a in axes))


def dense_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    strides, step = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step *= shape[axis] or 1
    return tuple(strides)


def contiguous(dtype: DType, shape: Shape, order: Sequence[int] | None = None) -> Layout:
    """A layout without gaps; `order` lists the axes from the slowest, and defaults to C order."""
    return _contiguous(dtype, shape, None if order is None else tuple(order))


@lru_cache(maxsize=16384)
def _contiguous(dtype: DType, shape: Shape, order: Shape | None) -> Layout:
    return strided(dtype, shape, dense_strides(shape, order))


def runs(shape: Shape, strides: Shape) -> list[tuple[int, int]]:
    """The length and stride of each axis, with trivial axes dropped and even ones joined."""
    joined: list[tuple[int, int]] = []
    for length, stride in zip(shape, strides, strict=True):
        if length == 1:
            continue
        if joined and joined[-1][1] == length * stride:
            length *= joined.pop()[0]
        joined.append((length, stride))
    return joined


def memory_order(shape: Shape, operand_strides: Sequence[Shape]) -> Shape:
    """NumPy's order 'K': an axis moves inward only if every operand with a say agrees."""
    inner_first = list(reversed(range(len(shape))))
    for position in range(1, len(shape)):
        axis, place = inner_first[position], position
        for earlier in reversed(range(position)):
            other = inner_first[earlier]
            votes = [
                abs(strides[other]) > abs(strides[axis])
                for strides in operand_strides
                if strides[axis] and strides[other] and shape[axis] != 1 != shape[other]
            ]
            if votes and not all(votes):
                break
            if votes:
                place = earlier
        inner_first.insert(place, inner_first.pop(position))
    return tuple(reversed(inner_first))
