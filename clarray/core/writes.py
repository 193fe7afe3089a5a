"""Assignment to an array or a view."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ..graph import access
from ..graph.layout import strided
from ..ops.ctype import DType, needs_float64
from ..runtime.errors import NotOnDevice
from . import convert, scalars, storage
from .gpuarray import READ_ONLY, SCALAR, GpuArray
from .recording import mixed_devices


def check_writable(target: Any, role: str = "assignment destination") -> None:
    if isinstance(target, GpuArray):
        if target._flags & SCALAR:
            raise TypeError("a scalar cannot be written to; clarray.asarray makes an array of it")
        writable = not target._flags & READ_ONLY
    elif isinstance(target, np.ndarray):
        writable = target.flags.writeable
    else:
        raise TypeError(f"the {role} must be an array, not {type(target).__name__}")
    if not writable:
        raise ValueError(f"{role} is read-only")


def warn_if_imaginary_is_lost(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "cb":
        message = "Casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=4)


def as_element(value: Any, dtype: DType) -> Any:
    """`value` for one element. NumPy judges a sequence, which it mostly refuses."""
    if isinstance(value, list | tuple) or getattr(value, "shape", ()) != ():
        element = np.empty(1, dtype)
        element[0] = value.to_numpy() if isinstance(value, GpuArray) else value
        return element[0]
    return value


def as_assigned(value: Any, target: GpuArray) -> Any:
    """`value` as a `GpuArray` or a NumPy scalar, converted and refused as assignment does it."""
    if convert.first_device_array(value) is not None:
        value = convert.asarray(value, target.dtype)
    if isinstance(value, GpuArray):
        if value.device is not target.device:
            raise mixed_devices(target.device, value.device)
        warn_if_imaginary_is_lost(value.dtype, target.dtype)
        casts_float64 = value.dtype != target.dtype and any(
            map(needs_float64, (value.dtype, target.dtype))
        )
        if casts_float64 and not target.device.traits.float64:
            raise NotOnDevice(f"{target.device.name} has no float64")
        return value
    if type(value) in scalars.PYTHON_SCALARS:
        return np.frombuffer(scalars.packed(value, target.dtype), target.dtype, 1)[0]
    storage.refuse_mask(value)
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(value, np.generic):  # unlike a 0-d array, it must fit an integer dtype
            host = np.empty((), target.dtype)
            host[()] = value
        else:
            host = np.asarray(value, target.dtype)
    return storage.upload_operand(host, target.device) if host.ndim else host[()]


def assign(target: GpuArray, value: Any) -> None:
    """`target[...] = value`."""
    check_writable(target)
    value = as_assigned(value, target)
    layout = target._layout
    if not isinstance(value, GpuArray):
        node, holder = scalars.scalar_node(value, layout.dtype), None
    else:
        given, ndim, holder = value._layout, len(layout.shape), value._cell
        if holder is target._cell and value._offset == target._offset and given is layout:
            return  # how `a[s] += x` ends
        if given.shape != layout.shape:
            extra = max(len(given.shape) - ndim, 0)
            lengths = zip(given.shape[::-1], layout.shape[::-1] + (1,) * extra, strict=False)
            if any(n not in (1, wanted) for n, wanted in lengths):
                raise ValueError(
                    f"could not broadcast input array from shape {given.shape} "
                    f"into shape {layout.shape}"
                )
            given = strided(given.dtype, given.shape[extra:], given.strides[extra:])
        if not layout.size:
            return
        in_order = given if layout.c_contiguous else given.padded(ndim).permuted(layout.order)
        node = access.read(holder, in_order, value._offset)
    if layout.size:
        in_memory = layout if layout.c_contiguous else layout.permuted(layout.order)
        access.write(target._cell, in_memory, target._offset, node, holder)
