"""`np.convolve` and `np.correlate`: sums over sliding windows, which are a view."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, primitives, storage
from ..core.dispatch import implements
from .folding import accumulator_dtype, combining
from .matrix_product import add_up

_ENDS_APART_FROM = 1 << 21
"""Elements from which a padded copy of the signal costs more than separate kernels for its ends."""


@implements(np.convolve)
def convolve(a: Any, v: Any, mode: Any = "full") -> GpuArray:
    signal, taps = (array if array.ndim else array.reshape(1) for array in convert.operands(a, v))
    _check_vectors(signal, taps)
    if len(taps) > len(signal):
        signal, taps = taps, signal
    return _filtered(signal, taps[::-1], *_overhang(len(taps), mode))


@implements(np.correlate)
def correlate(a: Any, v: Any, mode: Any = "valid") -> GpuArray:
    first, second = convert.operands(a, v)
    _check_vectors(first, second)
    before, after = _overhang(min(len(first), len(second)), mode)
    if len(second) > len(first):
        return _filtered(second[::-1].conj(), first[::-1], after, before)
    return _filtered(first, second.conj(), before, after)


def _check_vectors(*arrays: GpuArray) -> None:
    for array in arrays:
        if array.ndim != 1 or not array.size:
            raise ValueError(f"a vector that is not empty is needed, not shape {array.shape}")


def _overhang(taps: int, mode: Any) -> tuple[int, int]:
    """How far the filter reaches past each end of the signal."""
    extra = len(np.correlate(np.zeros(3), np.zeros(3), mode))  # NumPy reads the mode
    return {1: (0, 0), 3: (taps // 2, (taps - 1) // 2), 5: (taps - 1, taps - 1)}[extra]


def _filtered(signal: GpuArray, taps: GpuArray, before: int, after: int) -> GpuArray:
    dtype = np.promote_types(signal.dtype, taps.dtype)
    signal, taps = signal.astype(dtype, copy=False), taps.astype(dtype, copy=False)
    if len(signal) < _ENDS_APART_FROM or not before + after:
        return _window_sums(signal, taps, before, after)
    reach = len(taps) - 1
    result = storage.empty(len(signal) - reach + before + after, dtype, device=signal.device)
    result[before : len(result) - after] = _window_sums(signal, taps, 0, 0)
    if before:
        result[:before] = _window_sums(signal[:reach], taps, before, 0)
    if after:
        result[-after:] = _window_sums(signal[-reach:], taps, 0, after)
    return result


def _window_sums(signal: Any, taps: GpuArray, before: int, after: int) -> GpuArray:
    dtype, device, length = signal.dtype, signal.device, len(signal)
    if before + after:
        ends = [elementwise.constant(0, dtype, (n,), device) for n in (before, after)]
        signal = np.concatenate([ends[0], signal, ends[1]])
    shape = len(signal) - len(taps) + 1, len(taps)
    windows = primitives.as_strided(signal, shape, signal._layout.strides * 2)
    order = (1, 0) if shape[0] > shape[1] else (0, 1)  # the longer axis fills the lanes
    multiply = combining(np.multiply, accumulator_dtype(dtype))
    terms: Any = elementwise.apply(multiply, windows, taps, order=order)
    if before + after and dtype.kind in "fc":  # an infinite tap times padding must not give NaN
        index = primitives.index_dtype(len(signal))
        starts = primitives.positions((shape[0], 1), index, device) - before
        places = starts + primitives.positions(taps.shape, index, device)
        terms = np.where((places >= 0) & (places < length), terms, 0)
    return add_up(terms, (1,)).astype(dtype, copy=False)
