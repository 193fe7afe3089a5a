"""Packing booleans into bytes, and back."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert
from ..core.dispatch import implements
from ..core.primitives import counting
from .creation import order_letter
from .folding import cut, with_axis


def _shifts(array: GpuArray, axis: int, bitorder: str) -> GpuArray:
    """The place of each bit in its byte, along a new axis that follows `axis`."""
    places = counting(8, array.device, array.ndim - 1 - axis)
    return (places if bitorder.startswith("l") else 7 - places).astype(np.uint8)


def _with_length(array: Any, axis: int, length: int) -> Any:
    """Cut short along the axis, or filled up with zeros."""
    missing = length - array.shape[axis]
    if missing <= 0:
        return cut(array, axis, 0, length)
    return np.pad(array, [(0, missing * (each == axis)) for each in range(array.ndim)])


@implements(np.packbits)
def packbits(a: Any, /, axis: int | None = None, bitorder: Any = "big") -> GpuArray:
    (source,) = convert.operands(a)
    np.packbits(np.empty(0, source.dtype), None, bitorder)  # for its errors
    array, axis = with_axis(source, axis, flatten_0d=True)
    count = -(-array.shape[axis] // 8)
    bits = _with_length(array != 0, axis, 8 * count)
    bits = bits.reshape(*array.shape[:axis], count, 8, *array.shape[axis + 1 :])
    packed = (bits << _shifts(array, axis, bitorder)).sum(axis + 1, np.uint8)
    return convert.asarray(packed, order=order_letter(array))


@implements(np.unpackbits)
def unpackbits(
    a: Any, /, axis: int | None = None, count: int | None = None, bitorder: Any = "big"
) -> GpuArray:
    (source,) = convert.operands(a)
    np.unpackbits(np.empty(0, source.dtype), None, None, bitorder)  # for its errors
    array, axis = with_axis(source, axis, flatten_0d=True)
    length = 8 * array.shape[axis]
    bits = (np.expand_dims(array, axis + 1) >> _shifts(array, axis, bitorder)) & 1
    bits = bits.reshape(*array.shape[:axis], length, *array.shape[axis + 1 :])
    if count is not None:
        if (wanted := operator.index(count)) < -length:
            raise ValueError("-count larger than number of elements")
        bits = _with_length(bits, axis, wanted + length * (wanted < 0))
    return convert.asarray(bits, order=order_letter(array), copy=True)
