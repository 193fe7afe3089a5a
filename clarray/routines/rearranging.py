"""Functions that return views. NumPy works out each one on a ghost, once for each layout."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided as numpy_as_strided
from numpy.lib.stride_tricks import sliding_window_view

from ..core import GpuArray, convert, elementwise, storage, views
from ..core.dispatch import implements
from ..core.gpuarray import READ_ONLY
from ..graph.ghosts import ghost
from ..graph.layout import Layout, dense_strides, strided
from ..runtime.device import Device

Function = Callable[..., Any]
_Placement = tuple[Layout, int, int]
"""A view's layout, its shift in elements, and the flags that it adds."""

_PLACED_BY_NUMPY = (
    *(np.swapaxes, np.moveaxis, np.rollaxis, np.expand_dims, np.diagonal),
    *(np.flip, np.fliplr, np.flipud, np.rot90),
    *(np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit),
    *(np.matrix_transpose, np.linalg.matrix_transpose, np.linalg.diagonal),
    *(sliding_window_view, np.broadcast_to),
)


def implements_view(function: Function) -> Callable[[Function], Function]:
    """`implements`, for a function that gives views of its first argument.

    NumPy does a host array, since a write to a copy on the device would not reach it.
    """
    parameter = next(iter(inspect.signature(function).parameters))

    def register(implementation: Function) -> Function:
        @implements(function)
        @wraps(implementation)
        def routine(*args: Any, **kwargs: Any) -> Any:
            if not args and parameter in kwargs:
                args = (kwargs.pop(parameter),)
            if args and isinstance(args[0], np.ndarray):
                options = {name: _hashable(option) for name, option in kwargs.items()}
                return function(args[0], *map(_hashable, args[1:]), **options)
            return implementation(*args, **kwargs)

        return implementation

    return register


def _hashable(option: Any) -> Any:
    if isinstance(option, GpuArray | np.ndarray):
        option = option.tolist()
    return tuple(map(_hashable, option)) if isinstance(option, list | tuple) else option


@lru_cache(maxsize=4096, typed=True)
def _placements(
    function: Function, layout: Layout, /, *args: Any, **kwargs: Any
) -> _Placement | list[_Placement] | None:
    """Where the view or views lie; None if NumPy turns a 0-d array into a scalar."""
    origin = ghost(layout)

    def place(found: Any) -> _Placement:
        return *views.located(found, origin, layout.dtype), READ_ONLY * (not found.flags.writeable)

    found = function(origin, *args, **kwargs)
    if isinstance(found, np.generic):
        return None
    return list(map(place, found)) if isinstance(found, list) else place(found)


def _view(function: Function, a: Any, /, *args: Any, **kwargs: Any) -> Any:
    array = convert.asarray(a)
    options = {name: _hashable(option) for name, option in kwargs.items()}
    placed = _placements(function, array._layout, *map(_hashable, args), **options)
    if placed is None:
        return array[()]
    made = [
        views.view_of(array, layout, array._offset + shift, flags)
        for layout, shift, flags in (placed if isinstance(placed, list) else [placed])
    ]
    return made if isinstance(placed, list) else made[0]


def _register(function: Function) -> None:
    @implements_view(function)
    def routine(*args: Any, **kwargs: Any) -> Any:
        return _view(function, *args, **kwargs)


for _function in _PLACED_BY_NUMPY:
    _register(_function)


def _array_or_scalar(a: Any) -> GpuArray:
    return a if isinstance(a, GpuArray) else convert.asarray(a)


@implements_view(np.reshape)
def reshape(a: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> GpuArray:
    return views.reshape(_array_or_scalar(a), shape, order, copy)


@implements_view(np.ravel)
def ravel(a: Any, order: str = "C") -> GpuArray:
    return views.ravel(_array_or_scalar(a), order)


@implements_view(np.transpose)  # `np.permute_dims` is the same function
def transpose(a: Any, axes: Any = None) -> GpuArray:
    return views.transpose(_array_or_scalar(a), axes)


@implements_view(np.squeeze)
def squeeze(a: Any, axis: Any = None) -> GpuArray:
    array = _array_or_scalar(a)
    return _view(np.squeeze, array, axis) if array.ndim or axis is not None else array


@implements_view(np.unstack)
def unstack(x: Any, /, *, axis: int = 0) -> tuple[GpuArray, ...]:
    array = convert.asarray(x)
    if not array.ndim:
        raise ValueError("unstack needs an array with at least one axis")
    moved = _view(np.moveaxis, array, axis, 0)
    return tuple(moved[index] for index in range(len(moved)))


def _viewable(given: Any, device: Device) -> Any:
    return given if isinstance(given, np.ndarray) else convert.asarray(given, device=device)


def _register_at_least(function: Function, ndim: int) -> None:
    @implements(function)
    def routine(*arys: Any) -> Any:
        device = elementwise.device_of(arys)

        def raised(given: Any) -> Any:
            array = _viewable(given, device)
            if isinstance(array, np.ndarray):
                return function(array)
            return array if array.ndim >= ndim else _view(function, array)

        return raised(arys[0]) if len(arys) == 1 else tuple(map(raised, arys))


for _ndim, _function in enumerate([np.atleast_1d, np.atleast_2d, np.atleast_3d], 1):
    _register_at_least(_function, _ndim)


@implements(np.broadcast_arrays)
def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    """Arrays that had to be stretched are read-only, as NumPy's are becoming."""
    device = elementwise.device_of(args)
    arrays = [_viewable(each, device) for each in args]
    shape = elementwise.broadcast_shapes([array.shape for array in arrays])
    return tuple(each if each.shape == shape else np.broadcast_to(each, shape) for each in arrays)


@implements_view(numpy_as_strided)
def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> GpuArray:
    """Unlike NumPy's, it refuses a view that leaves the array's memory or splits an element."""
    array = convert.asarray(x)
    lengths = array.shape if shape is None else storage.as_shape(shape)
    if strides is None:
        same = shape is None or not array._layout.c_contiguous
        strides = array.strides if same else [n * array.itemsize for n in dense_strides(lengths)]
    if len(strides) != len(lengths):
        raise ValueError("mismatch in length of strides and shape")
    if any(stride % array.itemsize for stride in strides):
        raise ValueError(f"strides must be multiples of the item size, {array.itemsize}")
    layout = strided(array.dtype, lengths, tuple(int(s) // array.itemsize for s in strides))
    whole = array._cell.node.spec.layout
    end = (array._offset + layout.high) * array.itemsize
    if array._offset + layout.low < 0 or end > whole.size * whole.dtype.itemsize:
        raise ValueError("the view would reach outside the array's memory")
    return views.view_of(array, layout, array._offset, 0 if writeable else READ_ONLY)
