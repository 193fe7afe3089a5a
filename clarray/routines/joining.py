"""Joining arrays along an axis that they have, or a new one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, convert, elementwise, primitives, storage, ufuncs, writes
from ..core.dispatch import implements
from ..core.scalars import PYTHON_SCALARS
from ..graph.ghosts import miniature
from ..graph.layout import Layout, contiguous, memory_order
from ..ops.ctype import INT32, DType
from ..ops.formula import is_channel, select

_MAX_INTERLEAVED = 4
_FEW_PIECES = 8


def _as_sequence(arrays: Any) -> list[Any]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError("the arrays to join must be given as a sequence, such as a list or a tuple")
    return list(arrays)


@lru_cache(maxsize=1024)
def _joined_layout(layouts: tuple[Layout, ...], axis: int, dtype: DType) -> Layout:
    first = layouts[0].shape
    for number, layout in enumerate(layouts):
        shape = layout.shape
        if len(shape) != len(first):
            raise ValueError(
                "all the input arrays must have same number of dimensions: "
                f"array 0 has {len(first)} and array {number} has {len(shape)}"
            )
        if shape[:axis] + shape[axis + 1 :] != first[:axis] + first[axis + 1 :]:
            raise ValueError(
                f"the arrays must match along every axis but axis {axis}: "
                f"array 0 has shape {first} and array {number} has shape {shape}"
            )
    shape = (*first[:axis], sum(layout.shape[axis] for layout in layouts), *first[axis + 1 :])
    kinds = [*dict.fromkeys(layouts), layouts[0]]  # at least two, so that the axis has a length
    model = np.concatenate(list(map(miniature, kinds)), axis)
    return contiguous(dtype, shape, memory_order(model.shape, [model.strides]))


def _interleaved(pieces: Sequence[GpuArray], axis: int, layout: Layout) -> GpuArray:
    """Pieces one element thick, as a deferred choice, so that one kernel stores them all."""
    trailing = (1,) * (len(layout.shape) - axis - 1)
    channel = primitives.positions((len(pieces), *trailing), INT32, pieces[0].device)
    result = pieces[-1]
    for number in reversed(range(len(pieces) - 1)):
        chosen = elementwise.apply(is_channel(number), channel)
        result = elementwise.apply(
            select(layout.dtype), chosen, pieces[number], result, order=layout.order
        )
    return result


def _join(pieces: Sequence[GpuArray], axis: int, dtype: DType) -> GpuArray:
    layout = _joined_layout(tuple(piece._layout for piece in pieces), axis, dtype)
    thin = all(piece.shape[axis] == 1 for piece in pieces)
    if thin and 1 < len(pieces) <= _MAX_INTERLEAVED and layout.strides[axis] == 1:
        return _interleaved(pieces, axis, layout)
    result = storage.allocate(layout, pieces[0].device)
    if len(pieces) > _FEW_PIECES:  # stored pieces share one copy kernel, whatever made them
        for piece in pieces:
            storage.evaluate(piece)
    before, start = (slice(None),) * axis, 0
    for piece in pieces:
        stop = start + piece.shape[axis]
        result[(*before, slice(start, stop))] = piece
        start = stop
    return result


@implements(np.concatenate)  # `np.concat` is the same function
def concatenate(
    arrays: Any,
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Any:
    given = _as_sequence(arrays)
    if not given:
        raise ValueError("need at least one array to concatenate")
    if out is not None and dtype is not None:
        raise TypeError("concatenate takes `out` or `dtype`, but not both")
    pieces = convert.operands(*given, *([out] if isinstance(out, GpuArray) else []))[: len(given)]
    if axis is None:
        pieces, axis = [piece.reshape(-1) for piece in pieces], 0
    if not pieces[0].ndim:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(operator.index(axis), pieces[0].ndim)
    dtypes = {piece.dtype for piece in pieces}
    if out is not None:
        writes.check_writable(out, "output array")
        dtype = out.dtype
    elif dtype is None:
        types = {
            each if type(each) in PYTHON_SCALARS else piece.dtype
            for each, piece in zip(given, pieces, strict=True)
        }
        dtypes = {each for each in types if isinstance(each, np.dtype)}
        dtype = np.result_type(*types)
    wanted = storage.device_dtype(dtype)
    for each in dtypes - {wanted}:
        if not np.can_cast(each, wanted, casting):
            raise TypeError(f"Cannot cast {each!r} to {wanted!r} according to the rule {casting!r}")
    result = _join(pieces, axis, wanted)
    if out is not None and out.shape != result.shape:
        raise ValueError("Output array is the wrong shape")
    return result if out is None else ufuncs.deliver([result], [out])[0]


@implements(np.stack)
def stack(
    arrays: Any, axis: int = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    pieces = convert.operands(*_as_sequence(arrays))
    if not pieces:
        raise ValueError("need at least one array to stack")
    if len({piece.shape for piece in pieces}) > 1:
        raise ValueError("all input arrays must have the same shape")
    axis = normalize_axis_index(operator.index(axis), pieces[0].ndim + 1)
    widen = (*(slice(None),) * axis, None)
    return concatenate([piece[widen] for piece in pieces], axis, out, dtype=dtype, casting=casting)


def _each(function: Callable[[Any], Any], arrays: Any) -> list[GpuArray]:
    return [function(piece) for piece in convert.operands(*_as_sequence(arrays))]


@implements(np.vstack)
def vstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> GpuArray:
    return concatenate(_each(np.atleast_2d, tup), 0, dtype=dtype, casting=casting)


@implements(np.hstack)
def hstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> GpuArray:
    pieces = _each(np.atleast_1d, tup)
    axis = 1 if pieces and pieces[0].ndim > 1 else 0
    return concatenate(pieces, axis, dtype=dtype, casting=casting)


@implements(np.dstack)
def dstack(tup: Any) -> GpuArray:
    return concatenate(_each(np.atleast_3d, tup), 2)


@implements(np.column_stack)
def column_stack(tup: Any) -> GpuArray:
    return concatenate(_each(lambda a: a if a.ndim > 1 else a.reshape(-1, 1), tup), 1)


@implements(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> GpuArray:
    return concatenate(convert.operands(arr, values), axis)


def _blocks(nested: Any, depth: int = 0) -> list[tuple[Any, int]]:
    """Each block in nested lists, with how deep it lies."""
    if isinstance(nested, tuple):
        raise TypeError("only lists can arrange blocks, not tuples")
    if not isinstance(nested, list):
        return [(nested, depth)]
    if not nested:
        raise ValueError("a list of blocks cannot be empty")
    return [found for item in nested for found in _blocks(item, depth + 1)]


def _assemble(nested: Any, pieces: Iterator[GpuArray], axis: int) -> GpuArray:
    if not isinstance(nested, list):
        return next(pieces)
    return concatenate([_assemble(item, pieces, axis + 1) for item in nested], axis)


@implements(np.block)
def block(arrays: Any) -> GpuArray:
    given, depths = zip(*_blocks(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("List depths are mismatched: every block must lie equally deep")
    pieces = convert.operands(*given)
    ndim = max(depths[0], *(piece.ndim for piece in pieces))
    raised = (piece[(*(None,) * (ndim - piece.ndim), ...)] for piece in pieces)
    result = _assemble(arrays, raised, -depths[0])
    return result if depths[0] else result.copy("K")
