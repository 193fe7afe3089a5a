"""Differences between neighbours, derivatives and the trapezoid rule."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import GpuArray, convert, views
from ..core.dispatch import implements
from ..ops.ctype import BOOL, FLOAT64
from .folding import ABSENT, as_array, cut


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
    is_even = isinstance(gaps, np.ndarray) and gaps.size and (gaps == gaps[0]).all()
    return gaps[0] if is_even else gaps


def _parabola_weights(left: Any, right: Any, point: int) -> tuple[Any, Any, Any]:
    """For the slope at one of three points, which are the gaps `left` and `right` apart."""
    span, product = left + right, left * right
    if point == 0:
        return -(2.0 * left + right) / (left * span), span / product, -left / (right * span)
    if point == 1:
        return -right / (left * span), (right - left) / product, left / (right * span)
    return right / (left * span), -span / product, (2.0 * right + left) / (right * span)


def _derivative(values: GpuArray, axis: int, gaps: Any, edge_order: int) -> GpuArray:
    length, is_even = values.shape[axis], not np.ndim(gaps)

    def weighted(weights: tuple[Any, Any, Any], start: int, count: int) -> GpuArray:
        a, b, c = (cut(values, axis, start + k, start + k + count) for k in range(3))
        return weights[0] * a + weights[1] * b + weights[2] * c

    def edge(at_end: bool) -> GpuArray:
        start = length - 1 - edge_order if at_end else 0
        if edge_order == 1:
            rise = cut(values, axis, start + 1, start + 2) - cut(values, axis, start, start + 1)
            return rise / (gaps if is_even else gaps[start])
        if is_even:
            a, b, c = (0.5, -2.0, 1.5) if at_end else (-1.5, 2.0, -0.5)
            return weighted((a / gaps, b / gaps, c / gaps), start, 1)
        return weighted(_parabola_weights(gaps[start], gaps[start + 1], 2 * at_end), start, 1)

    result: Any = np.empty_like(values)
    cut(result, axis, 0, 1)[...] = edge(at_end=False)
    cut(result, axis, -1)[...] = edge(at_end=True)
    if is_even:
        inside = (cut(values, axis, 2) - cut(values, axis, 0, -2)) / (2.0 * gaps)
    else:
        left, right = (_along(each, axis, values.ndim) for each in (gaps[:-1], gaps[1:]))
        inside = weighted(_parabola_weights(left, right, 1), 0, length - 2)
    cut(result, axis, 1, -1)[...] = inside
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
