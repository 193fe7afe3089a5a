"""Getting a `GpuArray` from anything, and casting it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..ops.ctype import DType
from ..ops.formula import copy as copy_formula
from ..runtime.device import Device
from ..runtime.discovery import DeviceLike, resolve_device
from . import dispatch, elementwise, storage, writes
from .gpuarray import SCALAR, GpuArray
from .recording import mixed_devices

_NESTING = frozenset((GpuArray, list, tuple))


def cast(array: GpuArray, dtype: DType, order: str | None = "K") -> GpuArray:
    """A new array of `dtype`, even if that is the dtype it has."""
    writes.warn_if_imaginary_is_lost(array.dtype, dtype)
    layout = array._layout
    follows = order == "K" or (order == "C" and layout.c_contiguous)
    axes = None if follows else storage.axis_order(order, array.ndim, layout)
    result = elementwise.apply(copy_formula(dtype), array, order=axes)
    result._flags = array._flags & SCALAR
    return result


def has_order(array: GpuArray, order: str | None) -> bool:
    if order in (None, "K", "k"):
        return True
    return array._layout.is_dense_in(storage.axis_order(order, array.ndim, array._layout))


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: Any = None,
) -> GpuArray:
    """`a` as a `GpuArray`: itself where it already fits, else a copy on the device."""
    if (first := first_device_array(a)) is not None:
        if copy is False:
            raise ValueError("Unable to avoid copy while creating an array from a sequence")
        if device is None:
            items = [placed(item, first.device, dtype) for item in a]
        else:
            items = [asarray(item, dtype, device=device) for item in a]
        a = dispatch.call(np.stack, (items,), {})
        order, copy = "F" if order in ("F", "f") else "C", None
    if isinstance(a, GpuArray) and (device is None or resolve_device(device) is a.device):
        wanted = a.dtype if dtype is None else storage.device_dtype(dtype)
        if not copy and wanted == a.dtype and has_order(a, order) and not a._flags & SCALAR:
            return a
        if copy is False and not a._flags & SCALAR:
            raise ValueError("Unable to avoid copy while creating an array as requested")
        result = cast(a, wanted, order or "K")
        result._flags = 0
        return result
    if copy is False:
        raise ValueError("Unable to avoid copy: the data is not on the device")
    storage.refuse_mask(a)
    host = np.asarray(a, dtype, order)  # type: ignore[arg-type]
    target = resolve_device(device)
    if not host.ndim:
        return elementwise.constant(host, storage.device_dtype(host.dtype), (), target)
    return storage.upload(host, target)


def placed(value: Any, device: Device, dtype: DTypeLike | None = None) -> GpuArray:
    """An operand on `device`. Host data is uploaded, but another device's array is an error."""
    found = value if isinstance(value, GpuArray) else first_device_array(value)
    if found is not None and found.device is not device:
        raise mixed_devices(device, found.device)
    return asarray(value, dtype, device=device if found is None else None)


def first_device_array(items: Any) -> GpuArray | None:
    """The first `GpuArray` inside nested lists and tuples."""
    if not isinstance(items, list | tuple) or _NESTING.isdisjoint(map(type, items)):
        return None
    for item in items:
        found = item if isinstance(item, GpuArray) else first_device_array(item)
        if found is not None:
            return found
    return None


def operands(*values: Any) -> list[GpuArray]:
    """A routine's inputs on one device. Those from the host must not be written or returned."""
    device = elementwise.device_of(values)
    arrays = []
    for value in values:
        if type(value) is np.ndarray and value.ndim:
            value = storage.upload_operand(value, device)
        elif not isinstance(value, GpuArray):
            value = placed(value, device)
        elif value.device is not device:
            raise mixed_devices(device, value.device)
        arrays.append(value)
    return arrays


def full(
    shape: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    device: DeviceLike = None,
) -> GpuArray:
    """A new array that repeats a scalar or broadcasts an array."""
    lengths = storage.as_shape(shape)
    axes = storage.axis_order(order, len(lengths))
    storage.refuse_mask(fill_value)
    if isinstance(fill_value, GpuArray) or np.ndim(fill_value):
        values = asarray(fill_value, device=device)
        wanted = storage.device_dtype(values.dtype if dtype is None else dtype)
        result = elementwise.constant(0, wanted, lengths, values.device, axes)
        writes.assign(result, values)
        return result
    value = np.full((), fill_value, dtype)
    return elementwise.constant(
        value, storage.device_dtype(value.dtype), lengths, resolve_device(device), axes
    )
