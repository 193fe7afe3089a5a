"""Differences between neighbours, derivatives, unwrapping and the trapezoid rule."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import GpuArray, convert, elementwise, views
from ..core.dispatch import implements
from ..core.primitives import counting
from ..ops.ctype import BOOL, FLOAT64
from ..ops.formula import select
from .creation import order_like
from .folding import ABSENT, as_array, cut
from .index_arrays import remapped


def _along(vector: Any, axis: int, ndim: int) -> Any:
    """A vector, shaped to broadcast along one axis."""
    return vector.reshape(-1, *(1,) * (ndim - axis - 1))


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = ABSENT, append: Any = ABSENT) -> Any:
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n!r}")
    if n == 0:
        return convert.asarray(a)
    array: Any = as_array(a, prepend, append)
    if not array.ndim:
        raise ValueError("diff needs an array with at least one dimension")
    axis = normalize_axis_index(axis, array.ndim)
    if prepend is not ABSENT or append is not ABSENT:
        edge = (*array.shape[:axis], 1, *array.shape[axis + 1 :])
        pieces = convert.operands(*(x for x in (prepend, array, append) if x is not ABSENT))
        array = np.concatenate([p if p.ndim else views.broadcast(p, edge) for p in pieces], axis)
    step = np.not_equal if array.dtype == BOOL else np.subtract
    for _ in range(n):
        array = step(cut(array, axis, 1), cut(array, axis, 0, -1))
    return array


@implements(np.ediff1d)
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    array = as_array(ary, to_end, to_begin).reshape(-1)
    steps = array[1:] - array[:-1]
    if to_begin is None and to_end is None:
        return steps
    pieces = convert.operands(*(x for x in (to_begin, steps, to_end) if x is not None))
    return np.concatenate(pieces, None, dtype=array.dtype, casting="same_kind")


def _gaps(spacing: Any, length: int) -> Any:
    """The distance between neighbours: one scalar, or a vector if the coordinates are uneven."""
    if not np.ndim(spacing):
        return spacing
    coordinates = spacing if isinstance(spacing, GpuArray) else np.asarray(spacing)
    if coordinates.shape != (length,):
        raise ValueError("a spacing must be a scalar, or one coordinate for each element")
    if coordinates.dtype.kind in "iu":
        coordinates = coordinates.astype(FLOAT64)
    gaps = np.diff(coordinates)
    return gaps[0] if gaps.size and (gaps == gaps[0]).all() else gaps


def _parabola_weights(left: Any, right: Any, point: int) -> tuple[Any, Any, Any]:
    """For the slope at one of three points, which are the gaps `left` and `right` apart."""
    span, product = left + right, left * right
    if point == 0:
        return -(2.0 * left + right) / (left * span), span / product, -left / (right * span)
    if point == 1:
        return -right / (left * span), (right - left) / product, left / (right * span)
    return right / (left * span), -span / product, (2.0 * right + left) / (right * span)


def _edge_slope(values: GpuArray, axis: int, gaps: Any, edge_order: int, at_end: bool) -> GpuArray:
    start = values.shape[axis] - 1 - edge_order if at_end else 0
    points = [cut(values, axis, start + k, start + k + 1) for k in range(edge_order + 1)]
    if edge_order == 1:
        return (points[1] - points[0]) / gaps[start]
    if np.ndim(gaps):
        a, b, c = _parabola_weights(gaps[start], gaps[start + 1], 2 * at_end)
    else:
        a, b, c = (each / gaps for each in ((0.5, -2.0, 1.5) if at_end else (-1.5, 2.0, -0.5)))
    return a * points[0] + b * points[1] + c * points[2]


def _derivative(values: GpuArray, axis: int, gaps: Any, edge_order: int) -> GpuArray:
    """One deferred expression. At either end, an element stands in for its missing neighbour."""
    last, order = values.shape[axis] - 1, order_like(values, "K", values.ndim)
    index = counting(last + 1, values.device)
    behind, ahead = np.maximum(index - 1, 0), np.minimum(index + 1, last)
    before, after = (remapped(values, {axis: each}, order) for each in (behind, ahead))
    index = _along(index, axis, values.ndim)
    if not np.ndim(gaps) and edge_order == 1:
        wide = 2.0 * gaps
        choose = select(np.result_type(values.dtype, wide))
        run = elementwise.apply(choose, (index == 0) | (index == last), gaps, wide)
        return ((after - before) / run).astype(values.dtype, copy=False)
    if np.ndim(gaps):
        padded = _along(np.pad(gaps, 1, "edge"), axis, values.ndim)
        a, b, c = _parabola_weights(padded[:-1], padded[1:], 1)
        result = a * before + b * values + c * after
    else:
        result = (after - before) / (2.0 * gaps)
    for place in (0, last):
        slope = _edge_slope(values, axis, gaps, edge_order, at_end=place == last)
        result = elementwise.apply(select(values.dtype), index == place, slope, result, order=order)
    return result


@implements(np.gradient)
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    values = as_array(f, *varargs)
    axes = normalize_axis_tuple(range(values.ndim) if axis is None else axis, values.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError("gradient takes one spacing, or one for each axis")
    gaps = [_gaps(spacing, values.shape[a]) for spacing, a in zip(spacings, axes, strict=True)]
    if edge_order > 2:
        raise ValueError("edge_order must be 1 or 2")
    if any(values.shape[each] <= edge_order for each in axes):
        raise ValueError("a gradient needs at least edge_order + 1 elements along each axis")
    if values.dtype.kind in "iu":
        values = values.astype(FLOAT64)
    order = 1 if edge_order == 1 else 2
    results = [_derivative(values, a, each, order) for a, each in zip(axes, gaps, strict=True)]
    return results[0] if len(results) == 1 else tuple(results)


@implements(np.unwrap)
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = math.tau) -> GpuArray:
    phases = as_array(p, discont, period)
    steps = diff(phases, axis=axis)
    axis = normalize_axis_index(axis, phases.ndim)
    dtype = np.result_type(steps.dtype, period)
    is_whole = dtype.kind in "iu"
    half = period // 2 if is_whole else period / 2
    lowest = -half
    shortest = (steps - lowest) % period + lowest
    if not is_whole or period % 2 == 0:  # a step of half a period keeps its sign
        shortest = np.where((shortest == lowest) & (steps > 0), half, shortest)
    is_small = abs(steps) < (period / 2 if discont is None else discont)
    result = convert.asarray(phases, dtype, copy=True)
    corrections = np.where(is_small, 0, shortest - steps).cumsum(axis)
    cut(result, axis, 1)[...] = cut(phases, axis, 1) + corrections
    return result


@implements(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    heights = as_array(y, x, dx)
    if x is not None:
        places = as_array(x, heights)
        dx = diff(places, axis=axis if places.ndim != 1 else 0)
    along = range(heights.ndim)[axis]
    if x is not None and places.ndim == 1:
        dx = _along(dx, along, heights.ndim)
    return np.sum(dx * (cut(heights, along, 1) + cut(heights, along, 0, -1)) / 2.0, axis)
