"""Arrays from a shape and a value."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, storage, writes
from ..core.dispatch import implements
from ..graph.layout import Shape, contiguous
from ..runtime.discovery import DeviceLike, resolve_device

_UNSET = object()


def placement(device: DeviceLike, like: Any) -> DeviceLike:
    """The device that `device=` names, else that of the array given as `like=`."""
    return like.device if device is None and isinstance(like, GpuArray) else device


@implements(np.empty)
def empty(
    shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None, like: Any = None
) -> GpuArray:
    return storage.empty(shape, dtype, order, placement(device, like))


@implements(np.full)
def full(
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
) -> GpuArray:
    return convert.full(shape, fill_value, dtype, order, placement(device, like))


@implements(np.zeros)
def zeros(
    shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None, like: Any = None
) -> GpuArray:
    return convert.full(shape, 0, storage.device_dtype(dtype), order, placement(device, like))


@implements(np.ones)
def ones(
    shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None, like: Any = None
) -> GpuArray:
    return convert.full(shape, 1, storage.device_dtype(dtype), order, placement(device, like))


def order_like(model: Any, order: str | None, ndim: int) -> Shape:
    """The axes, from the slowest, of a new array that is modelled on one from either side."""
    letter, flags = (order or "K").upper(), model.flags
    if letter == "K" and ndim == model.ndim and not flags.forc:
        strides = model.strides
        return tuple(sorted(range(ndim), key=lambda axis: -abs(strides[axis])))
    if letter in ("A", "K"):
        letter = "F" if flags.fnc and (letter == "A" or ndim == model.ndim) else "C"
    return storage.axis_order(letter, ndim)


def order_letter(model: GpuArray) -> str:
    """The order of a result that is Fortran's only if the model plainly is."""
    return "F" if model.flags.fnc else "C"


@implements(np.full_like)
def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: DeviceLike = None,
) -> GpuArray:
    storage.refuse_mask(fill_value)
    if isinstance(a, list | tuple):
        a = convert.asarray(a, device=device)
    model: Any = a if isinstance(a, GpuArray) else np.asarray(a)
    lengths = model.shape if shape is None else storage.as_shape(shape)
    wanted = storage.device_dtype(model.dtype if dtype is None else dtype)
    axes = order_like(model, order, len(lengths))
    target = resolve_device(placement(device, model))
    if fill_value is _UNSET:
        return storage.allocate(contiguous(wanted, lengths, axes), target)
    if not isinstance(fill_value, GpuArray) and not np.ndim(fill_value):
        return elementwise.constant(np.full((), fill_value, wanted), wanted, lengths, target, axes)
    result = elementwise.constant(0, wanted, lengths, target, axes)
    writes.assign(result, fill_value)
    return result


@implements(np.empty_like)
def empty_like(prototype: Any, *args: Any, **kwargs: Any) -> GpuArray:
    return full_like(prototype, _UNSET, *args, **kwargs)


@implements(np.zeros_like)
def zeros_like(a: Any, *args: Any, **kwargs: Any) -> GpuArray:
    return full_like(a, 0, *args, **kwargs)


@implements(np.ones_like)
def ones_like(a: Any, *args: Any, **kwargs: Any) -> GpuArray:
    return full_like(a, 1, *args, **kwargs)
