"""Arrays that share storage. NumPy works out each new layout, on a ghost of the old one."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..graph.ghosts import address, ghost
from ..graph.layout import Layout, Shape, contiguous, strided
from ..ops.ctype import DType, part_dtype
from . import convert, elementwise, storage
from .gpuarray import READ_ONLY, SCALAR, GpuArray, wrap


def view_of(array: GpuArray, layout: Layout, offset: int, flags: int = 0) -> GpuArray:
    if array._flags & SCALAR:  # a scalar has no views: this is a new array, or a scalar again
        made = wrap(array.copy()._cell, layout, offset, 0 if layout.shape else SCALAR)
        return made.copy() if offset else made  # `offset` must hold for a scalar's copy too
    base = array._base
    return wrap(array._cell, layout, offset, array._flags | flags, array if base is None else base)


def located(found: NDArray[Any], origin: NDArray[Any], dtype: DType) -> tuple[Layout, int]:
    """The layout of a view of a ghost, and how many elements after the ghost it starts."""
    shift = address(found) - address(origin) if found.size else 0
    return strided(dtype, found.shape, found.strides), shift


def rearranged(array: GpuArray, function: Callable[[NDArray[Any]], Any]) -> Any:
    """Apply a NumPy function that only makes views, such as `np.flip`. It may return several."""
    origin = ghost(array._layout)
    return _on_device(function(origin), origin, array)


def _on_device(found: Any, origin: NDArray[Any], array: GpuArray) -> Any:
    """As a recursive closure, this would keep `array` in a cycle until garbage is collected."""
    if isinstance(found, list | tuple):
        return type(found)(_on_device(each, origin, array) for each in found)
    if not isinstance(found, np.ndarray):  # NumPy turned a 0-d result into a scalar
        return array.reshape(())[()]
    layout, shift = located(found, origin, array.dtype)
    return view_of(array, layout, array._offset + shift, 0 if found.flags.writeable else READ_ONLY)


def transpose(array: GpuArray, axes: Any = None) -> GpuArray:
    order = axes if axes is None else storage.as_integers(axes)
    return view_of(array, _transposed(array._layout, order), array._offset)


@lru_cache(maxsize=4096)
def _transposed(layout: Layout, axes: Shape | None) -> Layout:
    found = ghost(layout).transpose(axes)
    return strided(layout.dtype, found.shape, found.strides)


@lru_cache(maxsize=4096)
def _reshaped(layout: Layout, shape: Shape, order: Any) -> Layout | None:
    """The layout of the reshaped view, or None if that takes a copy."""
    origin = ghost(layout)
    try:
        found = origin.reshape(shape, order=order, copy=False)
    except ValueError:
        np.broadcast_to(np.uint8(0), layout.size).reshape(shape, order=order)  # other errors stand
        return None
    return strided(layout.dtype, found.shape, found.strides)


def reshape(
    array: GpuArray, shape: Any, order: str | None = "C", copy: bool | None = None
) -> GpuArray:
    lengths = storage.as_integers(shape)
    layout = _reshaped(array._layout, lengths, order)
    if layout is None and copy is False:
        raise ValueError("Unable to avoid creating a copy while reshaping.")
    if layout is None or copy:
        made = convert.cast(array, array.dtype, order or "C")
        layout = _reshaped(made._layout, lengths, order)
        assert layout is not None
        return wrap(made._cell, layout)
    return view_of(array, layout, array._offset)


def set_shape(array: GpuArray, shape: Any) -> None:
    layout = _reshaped(array._layout, storage.as_integers(shape), "C")
    if layout is None or array._flags & SCALAR:
        raise AttributeError(
            "Incompatible shape for in-place modification. "
            "Use `.reshape()` to make a copy with the desired shape."
        )
    array._layout = layout


def ravel(array: GpuArray, order: str | None = "C") -> GpuArray:
    """A view where the array has no gaps in that order, else a copy."""
    in_order = array._layout.permuted(storage.axis_order(order or "C", array.ndim, array._layout))
    return reshape(
        view_of(array, in_order, array._offset), -1, copy=not in_order.c_contiguous or None
    )


def broadcast(array: GpuArray, shape: Shape) -> GpuArray:
    """A read-only view of `array` stretched to `shape`."""
    return view_of(array, _stretched(array._layout, shape), array._offset, READ_ONLY)


@lru_cache(maxsize=4096)
def _stretched(layout: Layout, shape: Shape) -> Layout:
    contiguous(layout.dtype, shape)  # refuses a size that overflows, and names the limit
    return strided(layout.dtype, shape, np.broadcast_to(ghost(layout), shape).strides)


def complex_part(array: GpuArray, imaginary: bool) -> GpuArray:
    if array.dtype.kind != "c":
        if not imaginary:
            return array
        zeros = elementwise.constant(0, array.dtype, array.shape, array.device)
        zeros._flags = array._flags & SCALAR or READ_ONLY
        return zeros
    strides = tuple(2 * stride for stride in array._layout.strides)
    return view_of(
        array, strided(part_dtype(array.dtype), array.shape, strides), 2 * array._offset + imaginary
    )


def retyped(array: GpuArray, dtype: DType) -> GpuArray:
    """`ndarray.view`: the same bytes as another dtype."""
    if not dtype.isnative:
        raise TypeError(f"a GpuArray holds native byte order, so it has no view as {dtype}")
    old, new = array.itemsize, storage.device_dtype(dtype).itemsize
    shape, strides = list(array.shape), list(array.strides)
    if old != new:
        if not shape:
            raise ValueError(
                "Changing the dtype of a 0d array is only supported if the itemsize is unchanged"
            )
        if strides[-1] != old and shape[-1] != 1 and array.size:
            raise ValueError(
                "To change to a dtype of a different size, the last axis must be contiguous"
            )
        if shape[-1] * old % new:
            raise ValueError(
                "When changing to a larger dtype, its size must be a divisor of "
                "the total size in bytes of the last axis of the array."
            )
        shape[-1], strides[-1] = shape[-1] * old // new, new
    steps = [stride for stride, length in zip(strides, shape, strict=True) if length > 1]
    if array.size and any(step % new for step in (*steps, array._offset * old)):
        raise ValueError(
            f"a view as {dtype} needs elements aligned to {new} bytes; copy the array first"
        )
    layout = strided(dtype, tuple(shape), tuple(stride // new for stride in strides))
    return view_of(array, layout, array._offset * old // new)


def byteswapped(array: GpuArray) -> GpuArray:
    """Bytes move as integers, since a kernel does not keep the bits of a NaN."""
    order = storage.axis_order("A", array.ndim, array._layout)
    in_order = transpose(array, order)[..., None].view(np.uint8)
    parts = in_order.reshape(-1, part_dtype(array.dtype).itemsize)
    return wrap(parts[:, ::-1].copy()._cell, contiguous(array.dtype, array.shape, order))
