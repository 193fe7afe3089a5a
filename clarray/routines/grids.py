"""Grids of coordinates, and conversions between coordinates and flat positions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import GpuArray, convert, dispatch, elementwise, primitives, storage, views
from ..core.dispatch import implements
from ..core.primitives import counting
from ..core.scalars import PYTHON_SCALARS
from ..ops.ctype import INT64
from ..runtime.discovery import DeviceLike, default_device, resolve_device
from .creation import placement
from .index_arrays import as_integers, clip_mode, in_range, on_device, unravelled
from .ranges import on_host


def _spread(vectors: list[GpuArray]) -> list[GpuArray]:
    """Give each vector an axis of its own."""
    ones = (1,) * len(vectors)
    return [v.reshape((*ones[:axis], v.size, *ones[axis + 1 :])) for axis, v in enumerate(vectors)]


def _dense(grids: list[GpuArray]) -> GpuArray:
    """Open grids of one dtype as one deferred array, whose first axis chooses between them."""
    which = counting(len(grids), grids[0].device, len(grids))
    result = grids[0][None]
    for number in range(1, len(grids)):
        result = np.where(which == number, grids[number], result)
    return result.copy()


@implements(np.meshgrid)
def meshgrid(
    *xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[GpuArray, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    device = elementwise.device_of(xi)
    grids = _spread([convert.placed(x, device) for x in xi])
    if indexing == "xy" and len(grids) > 1:
        grids = [grid.swapaxes(0, 1) for grid in grids]
    if not sparse:
        shape = elementwise.broadcast_shapes([grid.shape for grid in grids])
        grids = [views.broadcast(grid, shape) for grid in grids]
    return tuple(grid.copy() if copy else grid for grid in grids)


@implements(np.indices)
def indices(
    dimensions: Any, dtype: Any = int, sparse: bool = False, *, device: DeviceLike = None
) -> Any:
    target, shape = resolve_device(device), storage.as_shape(tuple(dimensions))
    grids = _spread([counting(length, target).astype(dtype) for length in shape])
    if sparse:
        return tuple(grids)
    return _dense(grids) if grids else storage.empty(0, dtype, device=target)


@implements(np.fromfunction)
def fromfunction(
    function: Callable[..., Any],
    shape: Any,
    *,
    dtype: Any = float,
    device: DeviceLike = None,
    like: Any = None,
    **kwargs: Any,
) -> Any:
    grids = indices(shape, dtype, sparse=True, device=placement(device, like))
    return function(*meshgrid(*grids, indexing="ij"), **kwargs)


@implements(np.ix_)
def ix_(*args: Any) -> tuple[GpuArray, ...]:
    vectors: list[Any] = []
    device = elementwise.device_of(args)
    for given in args:
        is_empty_list = isinstance(given, list | tuple | range) and not given
        vector = convert.placed(given, device, INT64 if is_empty_list else None)
        if vector.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        vectors.append(np.flatnonzero(vector) if vector.dtype.kind == "b" else vector)
    return tuple(_spread(vectors))


def _refuse_outside(index: Any, length: int) -> None:
    if index.size and np.any((index < 0) | (index >= length)):
        raise ValueError(f"an index is out of bounds for size {length}")


def _coordinates(values: Any) -> Any:
    array = values if isinstance(values, GpuArray) else np.asarray(values)
    return as_integers(array)


@implements(np.unravel_index)
def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[GpuArray, ...]:
    lengths = storage.as_shape(shape)
    axes = storage.axis_order(order, len(lengths))
    flat, size = _coordinates(indices), math.prod(lengths)
    if flat.ndim and not lengths:
        raise ValueError("multiple indices are not supported for 0d arrays")
    _refuse_outside(flat, size)
    flat = on_device(flat, elementwise.device_of((indices,))).astype(primitives.index_dtype(size))
    found = unravelled(flat, tuple(lengths[axis] for axis in axes))
    results = [found[axis].astype(INT64) for axis in axes]
    return tuple(each if each.ndim else each[()] for each in results)


@implements(np.ravel_multi_index)
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Any:
    lengths = storage.as_shape(dims)
    modes = mode if isinstance(mode, tuple | list) else [mode] * len(lengths)
    if not len(multi_index) == len(modes) == len(lengths):
        raise ValueError(f"multi_index and mode must be sequences of length {len(lengths)}")
    if math.prod(lengths) >= 2**63:
        raise ValueError("invalid dims: an array of that shape would be too large")
    given = [_coordinates(multi_index[axis]) for axis in range(len(lengths))]
    device = elementwise.device_of(given)
    flat = elementwise.constant(0, INT64, (), device)
    for axis in storage.axis_order(order, len(lengths)):
        index, length, how = given[axis], lengths[axis], clip_mode(modes[axis])
        if how == "raise" or not length:
            _refuse_outside(index, length)
        flat = flat * length + in_range(index, length, axis, device, how.replace("raise", "clip"))
    return flat


def _steps(item: slice) -> tuple[Any, Any, Any]:
    start, stop, step = map(on_host, (item.start, item.stop, item.step))
    return 0 if start is None else start, stop, 1 if step is None else step


class Grid:
    """`mgrid` and `ogrid`: coordinates from slices. An imaginary step is a number of points."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            start, stop, step = _steps(key)
            if not np.iscomplexobj(step):
                return dispatch.call(np.arange, (start, stop, step), {})
            return Grid(sparse=True)[(key,)][0]
        ranges = list(map(_steps, key))
        numbers = [n for *ends, s in ranges for n in (*ends, abs(s) if np.iscomplexobj(s) else s)]
        dtype, vectors = np.result_type(0, *numbers), []
        for start, stop, step in ranges:
            if np.iscomplexobj(step):
                count = int(abs(step))
                step = (stop - start) / float(count - 1) if count != 1 else 1
            else:
                count = math.ceil((stop - start) / step)
            if count < 0 and not self.sparse:
                raise ValueError("negative dimensions are not allowed")
            vector = counting(max(count, 0), default_device()).astype(dtype) * step + start
            vectors.append(vector if self.sparse else vector.astype(dtype, copy=False))
        if self.sparse:
            return tuple(_spread(vectors))
        grid = _dense(_spread(vectors))
        grid.device.pool.check_size(grid.nbytes)
        return grid


class Concatenator:
    """`r_` and `c_`: joins arrays, scalars and slices, which stand for ranges.

    A leading string "axis,ndmin,place" gives the axis to join along, the rank that pieces are
    raised to, and where their own axes then start.
    """

    def __init__(self, axis: int, ndmin: int, place: int) -> None:
        self._settings = axis, ndmin, place

    def __getitem__(self, key: Any) -> GpuArray:
        items = list(key if isinstance(key, tuple) else (key,))
        axis, ndmin, place = self._settings
        if items and isinstance(items[0], str):
            given = tuple(map(int, items.pop(0).split(",")))
            axis, ndmin, place = given + self._settings[len(given) :]
        if any(isinstance(item, str) for item in items):
            raise ValueError("special directives must be the first entry.")
        pieces = convert.operands(*(_range(i) if isinstance(i, slice) else i for i in items))
        types = [
            item if type(item) in PYTHON_SCALARS else piece.dtype
            for item, piece in zip(items, pieces, strict=True)
        ]
        dtype, raised = np.result_type(*types), []
        for item, piece in zip(items, pieces, strict=True):
            if type(item) in PYTHON_SCALARS:
                piece = convert.asarray(item, dtype, device=piece.device)
            extra = max(ndmin - piece.ndim, 0)
            before = min(place if place >= 0 else max(place + extra + 1, 0), extra)
            raised.append(piece.reshape((1,) * before + piece.shape + (1,) * (extra - before)))
        return dispatch.call(np.concatenate, (raised, axis), {"dtype": dtype})


def _range(item: slice) -> GpuArray:
    start, stop, step = _steps(item)
    if np.iscomplexobj(step):
        return dispatch.call(np.linspace, (start, stop, int(abs(step))), {})
    return dispatch.call(np.arange, (start, stop, step), {})


mgrid = Grid(sparse=False)
"""`mgrid[0:2, 0:3]` is the coordinates of every point of a grid, stacked along a first axis."""
ogrid = Grid(sparse=True)
"""`ogrid[0:2, 0:3]` is the coordinates along each axis of a grid, shaped to broadcast."""
r_ = Concatenator(0, 1, -1)
"""`r_[x, 0, 1:5]` joins arrays, numbers and ranges along the first axis."""
c_ = Concatenator(-1, 2, 0)
"""`c_[x, y]` joins arrays along the last axis, with vectors as columns."""
