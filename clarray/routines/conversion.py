"""Making arrays from data, copying and casting."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, primitives, storage, ufuncs, writes
from ..core.dispatch import HOST_VERSIONS, implements
from ..core.gpuarray import SCALAR
from ..ops.ctype import FLOAT16, DType
from ..ops.exact.casts import cast_formula, cast_on_host
from ..ops.exact.policy import parse_policy
from ..runtime.discovery import DeviceLike
from ..runtime.errors import NotOnDevice
from .creation import placement

_CAST_ROUNDING = "toward_zero"

asarray = implements(np.asarray, np.asanyarray)(convert.asarray)


@implements(np.array)
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 64,
    device: DeviceLike = None,
    like: Any = None,
) -> GpuArray:
    """A new `GpuArray` with the values of `object`."""
    result = convert.asarray(object, dtype, order, device=placement(device, like), copy=copy)
    if isinstance(object, list | tuple) and result.ndim > ndmax:
        raise ValueError(f"the sequences are nested {result.ndim} deep, but ndmax is {ndmax}")
    return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result


@implements(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None, *, like: Any = None) -> GpuArray:
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


@implements(np.asfortranarray)
def asfortranarray(a: Any, dtype: Any = None, *, like: Any = None) -> GpuArray:
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


@implements(np.require)
def require(a: Any, dtype: Any = None, requirements: Any = None, *, like: Any = None) -> GpuArray:
    np.require(0, None, requirements)  # for its errors
    letters = {name[0].upper() for name in requirements or ()}
    order = min(letters & {"C", "F"}, default=None)
    result = array(a, dtype, copy=None, order=order, like=like)
    lacks_write = "W" in letters and not result.flags.writeable
    lacks_data = "O" in letters and not result.flags.owndata
    return result.copy(order or "A") if lacks_write or lacks_data else result


@implements(np.asarray_chkfinite)
def asarray_chkfinite(a: Any, dtype: Any = None, order: str | None = None) -> GpuArray:
    result = convert.asarray(a, dtype, order)
    if not np.isfinite(result).all():
        raise ValueError("array must not contain infs or NaNs")
    return result


@implements(np.copy)
def copy(a: Any, order: str = "K", subok: bool = False) -> GpuArray:
    return array(a, order=order)


@implements(np.ndarray.astype)
def astype_method(
    a: GpuArray,
    dtype: Any,
    order: str = "K",
    casting: Any = "unsafe",
    copy: bool = True,
    overflow: Any = None,
    rounding: Any = None,
) -> GpuArray:
    is_plain = overflow is None and rounding is None
    policy = None if is_plain else parse_policy(overflow, rounding, None, _CAST_ROUNDING)
    wanted = storage.device_dtype(dtype)
    if casting != "unsafe" and not np.can_cast(a.dtype, wanted, casting):
        raise TypeError(
            f"Cannot cast array data from {a.dtype!r} to {wanted!r} "
            f"according to the rule {casting!r}"
        )
    if not copy and wanted == a.dtype and convert.has_order(a, order):
        return a
    if policy is None and ufuncs.errors_are_trapped() and _cast_can_signal(a.dtype, wanted):
        raise NotOnDevice("np.errstate traps floating-point errors")
    if policy is not None and wanted.kind in "iu":
        converted = elementwise.apply(cast_formula(a.dtype, wanted, policy), a)
        converted._flags = a._flags & SCALAR
        if order == "K":
            return converted
        a = converted
    return convert.cast(a, wanted, order)


def _cast_can_signal(source: DType, target: DType) -> bool:
    if source.kind not in "fc" and target != FLOAT16:
        return False
    return target.kind != "b" and not np.can_cast(source, target)


def _astype_on_host(
    a: Any,
    dtype: Any,
    overflow: Any = None,
    rounding: Any = None,
    device: Any = None,
    **options: Any,
) -> Any:
    if (overflow is not None or rounding is not None) and np.dtype(dtype).kind in "iu":
        policy = parse_policy(overflow, rounding, None, _CAST_ROUNDING)
        a = cast_on_host(a, np.dtype(dtype), policy)
    return a.astype(dtype, **options)


HOST_VERSIONS.update(dict.fromkeys((np.astype, np.ndarray.astype), _astype_on_host))


@implements(np.astype)
def astype(
    x: Any,
    dtype: Any,
    /,
    *,
    copy: bool = True,
    device: DeviceLike = None,
    overflow: Any = None,
    rounding: Any = None,
) -> Any:
    on_device = (
        x if isinstance(x, GpuArray) and device is None else convert.asarray(x, device=device)
    )
    return on_device.astype(dtype, copy=copy, overflow=overflow, rounding=rounding)


@implements(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    writes.check_writable(dst)
    if not isinstance(dst, GpuArray):
        on_host = (x.to_numpy() if isinstance(x, GpuArray) else x for x in (src, where))
        np.copyto(dst, next(on_host), casting, next(on_host))
        return
    if np.isscalar(src):
        value = np.empty((), dst.dtype)
        np.copyto(value, src, casting)
    else:
        value = convert.operands(dst, src)[1].astype(dst.dtype, casting=casting, copy=False)
    if where is True:
        writes.assign(dst, value)
        return
    if hasattr(where, "dtype") and where.dtype != bool:
        raise TypeError(
            f"Cannot cast array data from {where.dtype!r} to bool according to the rule 'safe'"
        )
    if np.ndim(where) > dst.ndim:
        raise ValueError(
            f"could not broadcast where mask from shape {np.shape(where)} into shape {dst.shape}"
        )
    if value.ndim > dst.ndim:
        value = value.squeeze(tuple(range(value.ndim - dst.ndim)))
    primitives.assign_where(dst, where, value)
