"""Evenly spaced values. They stay deferred, and take the same steps as NumPy to round alike."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, storage
from ..core.dispatch import implements
from ..core.primitives import counting
from ..ops.ctype import FLOAT16, FLOAT32, INT64, DType
from ..ops.formula import complex_from_parts
from ..runtime.discovery import DeviceLike, resolve_device
from .creation import placement
from .index_arrays import vouch


def on_host(value: Any) -> Any:
    """A small argument with every device array in it downloaded."""
    if isinstance(value, list | tuple):
        return [on_host(each) for each in value]
    return value._host_value() if isinstance(value, GpuArray) else value


def _range_length(start: Any, stop: Any, step: Any, is_complex: bool) -> int:
    span = stop - start
    quotient = span / step
    parts = [quotient.real, quotient.imag] if is_complex and np.iscomplexobj(quotient) else None
    counts = parts or [float(quotient)]
    if not all(map(math.isfinite, counts)) or max(map(abs, counts)) >= 2**63:
        raise ValueError("arange: cannot compute length")
    if quotient == 0 and span != 0:  # a huge step still yields the start
        return int(math.copysign(1, counts[0]) > 0)
    return max(min(map(math.ceil, counts)), 0)


def _progression(first: Any, second: Any, index: GpuArray) -> GpuArray:
    """The real sequence that starts with two NumPy scalars."""
    dtype: DType = first.dtype
    if dtype.kind == "b":
        return np.where(index == 0, first, second)
    working = FLOAT32 if dtype == FLOAT16 else dtype
    with np.errstate(all="ignore"):
        start = working.type(first)
        step = working.type(second) - start
        exact = start + step == second and not (start == 0 and np.signbit(start))
    values = index.astype(working)
    if start != 0 or step != 1:
        values = values * step + start
    if not exact:
        values = np.where(index > 1, values, np.where(index == 0, first, second))
    return values.astype(dtype, copy=False)


@implements(np.arange)
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    like: Any = None,
) -> GpuArray:
    if start is None and stop is None:
        raise TypeError("arange() requires stop to be specified.")
    if stop is None:
        start, stop = None, start
    start, stop = 0 if start is None else on_host(start), on_host(stop)
    step = 1 if step is None else on_host(step)
    if dtype is None:
        dtype = np.result_type(INT64, *(np.asarray(each).dtype for each in (start, stop, step)))
    wanted = storage.device_dtype(dtype)
    target = resolve_device(placement(device, like))
    length = _range_length(start, stop, step, wanted.kind == "c")
    if wanted.kind == "b" and length > 2:
        raise TypeError("arange() gives booleans only when the result has at most length 2")
    if not length:
        return storage.empty(0, wanted, device=target)
    head = np.empty(2, wanted)
    head[0], head[1] = start, start + step if length > 1 else start
    index = counting(length, target)
    if wanted == INT64:
        first, second = head.tolist()
        ends = first, first + (second - first) * (length - 1)
        values = _progression(head[0], head[1], index)
        return vouch(values, max(ends) + 1, first != second) if min(ends) >= 0 else values
    if wanted.kind != "c":
        return _progression(head[0], head[1], index)
    parts = [_progression(part[0], part[1], index) for part in (head.real, head.imag)]
    return elementwise.apply(complex_from_parts(wanted), *parts)


@implements(np.linspace)
def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Any:
    count = operator.index(num)
    if count < 0:
        raise ValueError(f"Number of samples, {count}, must be non-negative.")
    target = elementwise.device_of((start, stop)) if device is None else resolve_device(device)
    ends = [convert.asarray(end, device=target) if np.ndim(end) else end for end in (start, stop)]
    working = storage.device_dtype(np.result_type(*ends, 1.0))
    first, last = (
        end.astype(working) if isinstance(end, GpuArray) else working.type(end) for end in ends
    )
    span = last - first
    index = counting(count, target, span.ndim)
    values = index.astype(working)
    intervals = count - bool(endpoint)
    step = span / intervals if intervals > 0 else np.nan
    if intervals <= 0:
        values = values * span
    elif isinstance(step, GpuArray):  # a step that underflows to zero must not lose the span
        values = np.where(np.any(step == 0), values / intervals * span, values * step)
    else:
        values = values / intervals * span if step == 0 else values * step
    values = values + first
    if endpoint and count > 1:
        values = np.where(index == count - 1, last, values)
    if axis != 0:
        values = np.moveaxis(values, 0, axis)
    if dtype is not None:
        values = np.floor(values) if np.issubdtype(dtype, np.integer) else values
        values = values.astype(dtype, copy=False)
    if retstep and isinstance(step, np.generic):
        step = convert.asarray(step, device=target)[()]
    return (values, step) if retstep else values


@implements(np.logspace)
def logspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> GpuArray:
    if np.ndim(base):
        arrays = convert.operands(start, stop, base)
        ndim = max(array.ndim for array in arrays)
        start, stop, base = (array[(None,) * (ndim - array.ndim)] for array in arrays)
        base = np.expand_dims(base, axis)
    values = np.power(base, linspace(start, stop, num, endpoint, axis=axis, device=device))
    return values if dtype is None else values.astype(dtype, copy=False)


@implements(np.geomspace)
def geomspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> GpuArray:
    target = elementwise.device_of((start, stop)) if device is None else resolve_device(device)
    ends = [end if isinstance(end, GpuArray) else np.asarray(end) for end in (start, stop)]
    if any(np.any(end == 0) for end in ends):
        raise ValueError("Geometric sequence cannot include zero")
    working = np.result_type(*ends, np.dtype(dtype))
    first, last = (end.astype(working) for end in ends)
    sign = np.sign(first)  # turns the start onto the positive real axis
    first, last = first / sign, last / sign
    values: Any = logspace(
        np.log10(first), np.log10(last), num, endpoint, dtype=working, device=target
    )
    index = counting(len(values), target, values.ndim - 1)
    if endpoint:
        values = np.where(index == len(values) - 1, last, values)
    values = np.where(index == 0, first, values) * sign
    return np.moveaxis(values, 0, axis).astype(working if dtype is None else dtype, copy=False)
