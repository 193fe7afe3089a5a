"""`roll` and `pad`. They read through computed indices, so they fuse into their consumer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import GpuArray, convert, elementwise, storage, writes
from ..core.dispatch import implements
from ..core.primitives import counting
from ..graph.layout import Shape
from ..ops.ctype import BOOL
from ..ops.formula import select
from ..runtime.errors import NotOnDevice
from .creation import order_letter, order_like
from .index_arrays import index_formula, remapped, widened

Pairs = list[list[Any]]
"""For each axis, what applies before it and after it."""

# The source of position $0 of the result, where $1 positions come before an axis of length $2.
_ROLLED = "$0 - $1 + ($2 & ($0 < $1))"
_EXTENDED = {
    "edge": "clamp($0 - $1, ($T)(0), $2 - 1)",
    "wrap": "$0 - $1 + ($2 & ($0 < $1)) - ($2 & ($0 - $1 >= $2))",
    "reflect": "min(max($0 - $1, $1 - $0), 2 * $2 - 2 - ($0 - $1))",
    "symmetric": "min(max($0 - $1, ~($0 - $1)), 2 * $2 - 1 - ($0 - $1))",
    "constant": "$0 - $1",
}
_OUTSIDE = "to_bool(as_$U($0) >= as_$U($1))"
_STATISTICS: dict[str, Any] = {
    "maximum": np.max,
    "minimum": np.min,
    "mean": np.mean,
    "median": np.median,
}
_OPTIONS = {
    **dict.fromkeys(["edge", "wrap", "empty"]),
    **dict.fromkeys(["reflect", "symmetric"], "reflect_type"),
    **dict.fromkeys(_STATISTICS, "stat_length"),
    "constant": "constant_values",
    "linear_ramp": "end_values",
}


@implements(np.roll)
def roll(a: Any, shift: Any, axis: Any = None) -> GpuArray:
    (array,) = convert.operands(a)
    if axis is None:
        return roll(array.reshape(-1), shift, 0).reshape(array.shape)
    axes = normalize_axis_tuple(axis, array.ndim, allow_duplicate=True)
    if type(shift) is int:
        moves: Any = [(shift, each) for each in axes]
    elif (moves := np.broadcast(np.asarray(shift), axes)).ndim > 1:
        raise ValueError("'shift' and 'axis' should be scalars or 1D sequences")
    totals: dict[int, int] = {}
    for distance, each in moves:
        totals[each] = totals.get(each, 0) + int(distance)
    if not array.size or not totals:
        return array.copy("K")
    sources = {}
    for each, distance in totals.items():
        length = array.shape[each]
        index = counting(length, array.device)
        step = index_formula("roll", _ROLLED, index.dtype)
        sources[each] = elementwise.apply(step, index, distance % length, length)
    return remapped(array, sources, order_like(array, "K", array.ndim))


def _half_roll(x: Any, axes: Any, direction: int) -> GpuArray:
    (array,) = convert.operands(x)
    axes = normalize_axis_tuple(range(array.ndim) if axes is None else axes, array.ndim, None, True)
    return roll(array, [direction * (array.shape[axis] // 2) for axis in axes], axes)


@implements(np.fft.fftshift)
def fftshift(x: Any, axes: Any = None) -> GpuArray:
    return _half_roll(x, axes, 1)


@implements(np.fft.ifftshift)
def ifftshift(x: Any, axes: Any = None) -> GpuArray:
    return _half_roll(x, axes, -1)


def _pairs(values: Any, ndim: int) -> Pairs:
    if isinstance(values, GpuArray) and not values.ndim:
        return [[values, values]] * ndim
    return [list(pair) for pair in np.broadcast_to(np.asarray(values), (ndim, 2))]


def _lengths(values: Any, ndim: int) -> Pairs:
    if isinstance(values, dict):
        by_axis: list[Any] = [(0, 0)] * ndim
        for axis, value in values.items():
            by_axis[axis] = np.broadcast_to(value, 2)
        values = by_axis
    if type(values) is not int and (values := np.asarray(values)).dtype.kind != "i":
        raise TypeError("pad_width must be of integral type.")
    pairs: Pairs = [[values, values]] * ndim
    if type(values) is not int:
        pairs = np.broadcast_to(values, (ndim, 2)).tolist()
    if any(min(pair) < 0 for pair in pairs):
        raise ValueError("index can't contain negative values")
    return pairs


def _source_indices(mode: str, length: int, widths: list[int], array: GpuArray) -> GpuArray:
    before, after = widths
    index = counting(before + length + after, array.device)
    mode = "edge" if mode == "reflect" and length == 1 else mode
    period = {"wrap": length, "reflect": 2 * length - 2, "symmetric": 2 * length}.get(mode)
    if period and max(widths) >= length:  # the formulas fold only once
        index, before = (index - before) % period, 0
    step = index_formula(mode, _EXTENDED[mode], index.dtype)
    return elementwise.apply(step, *(index, before, length)[: len(step.inputs)])


def _with_constants(
    array: GpuArray, sources: dict[int, GpuArray], values: Any, order: Shape
) -> GpuArray:
    """Replace what `sources` reads from outside the array. Later axes fill the corners."""
    padded, choose = remapped(array, sources, order), select(array.dtype)
    values = values if isinstance(values, GpuArray) else np.asarray(values)
    pairs = _pairs(values, array.ndim) if values.ndim else None
    fill = None if pairs else writes.as_assigned(values[()], array)
    for axis, source in sources.items():
        index = widened(source, array.ndim - 1 - axis)
        if pairs:
            ends = (writes.as_assigned(value, array) for value in pairs[axis])
            fill = elementwise.apply(choose, index < 0, *ends)
        test = index_formula("outside", _OUTSIDE, index.dtype, BOOL)
        outside = elementwise.apply(test, index, array.shape[axis])
        padded = elementwise.apply(choose, outside, fill, padded, order=order)
    return padded


def _border(mode: str, inward: Any, axis: int, width: int, option: Any) -> Any:
    """What goes before `inward` along the axis, for the modes that compute their values."""
    before = (slice(None),) * axis
    if mode == "linear_ramp":
        edge = inward[(*before, 0)]
        return np.linspace(option, edge, width, endpoint=False, dtype=inward.dtype, axis=axis)
    if option == 0 and mode in ("maximum", "minimum"):
        raise ValueError("stat_length of 0 yields no value for padding")
    value = _STATISTICS[mode](inward[(*before, slice(option))], axis=axis, keepdims=True)
    if inward.dtype.kind in "iu" and value.dtype.kind == "f":
        value = np.rint(value)
    return np.repeat(value.astype(inward.dtype, copy=False), width, axis)


def _with_borders(array: Any, mode: str, widths: Pairs, options: Pairs) -> GpuArray:
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, options, strict=True)):
        if before or after:
            start = _border(mode, array, axis, before, first)
            if mode == "linear_ramp":
                end = np.flip(_border(mode, np.flip(array, axis), axis, after, last), axis)
            else:  # a mean rounds as NumPy's does only if its terms keep their order
                tail = slice(-last if last else None, None)
                end = _border(mode, array[(*(slice(None),) * axis, tail)], axis, after, last)
            array = np.concatenate([start, array, end], axis)
    return array


@implements(np.pad)
def pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> GpuArray:
    (source,) = convert.operands(array)
    ndim, widths = source.ndim, _lengths(pad_width, source.ndim)
    if callable(mode) or kwargs.get("reflect_type") == "odd":
        raise NotOnDevice("a function as the mode, or an odd reflection, has no kernel")
    if mode not in _OPTIONS:
        raise ValueError(f"mode {mode!r} is not supported")
    if unknown := set(kwargs) - {_OPTIONS[mode]}:
        raise ValueError(f"unsupported keyword arguments for mode {mode!r}: {unknown}")
    option = next(iter(kwargs.values()), None if mode in _STATISTICS else 0)
    mode = "constant" if mode == "empty" else mode
    padded_axes = [axis for axis in range(ndim) if any(widths[axis])]
    if mode != "constant" and any(not source.shape[axis] for axis in padded_axes):
        raise ValueError("can't extend an empty axis using modes other than 'constant' or 'empty'")
    letter = order_letter(source)
    order = storage.axis_order(letter, ndim)
    if not padded_axes:
        return convert.asarray(source, order=letter, copy=True)
    if mode in _EXTENDED or not source.size:
        kind = mode if source.size else "constant"
        sources = {
            a: _source_indices(kind, source.shape[a], widths[a], source) for a in padded_axes
        }
        if mode != "constant":
            return remapped(source, sources, order)
        return _with_constants(source, sources, option, order)
    if mode == "linear_ramp":
        options = _pairs(option, ndim)
    elif option is None:
        options = [[None, None]] * ndim
    else:
        options = _lengths(np.round(np.asarray(option)).astype(np.intp), ndim)
    return convert.asarray(_with_borders(source, mode, widths, options), order=letter)
