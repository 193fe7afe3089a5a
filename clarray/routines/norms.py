"""Vector and matrix norms, but for those that need singular values."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import GpuArray
from ..core.dispatch import implements
from ..graph.layout import Shape
from ..ops.ctype import FLOAT64, part_dtype
from ..runtime.errors import NotOnDevice
from .folding import accumulator_dtype, as_array, fold, keep_axes
from .statistics import squared_magnitude


def _largest(magnitudes: GpuArray, axes: Shape | int) -> GpuArray:
    return fold(np.maximum, magnitudes, axes, initial=None if magnitudes.size else 0)


def _of_vectors(array: GpuArray, axes: Shape, order: Any) -> GpuArray:
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order {order!r} for vectors")
    if order is None or order == 2:
        return np.sqrt(fold(np.add, squared_magnitude(array), axes))
    if order == 0:
        return fold(np.add, array != 0, axes)
    if order == np.inf:
        return _largest(abs(array), axes)
    if order == -np.inf:
        return fold(np.minimum, abs(array), axes)
    if order == 1:
        return fold(np.add, abs(array), axes)
    return fold(np.add, abs(array) ** float(order), axes) ** (1 / float(order))


def _of_matrices(array: GpuArray, axes: Shape, order: Any) -> GpuArray:
    rows, columns = axes
    if rows == columns:
        raise ValueError("Duplicate axes given.")
    if order in (None, "fro", "f"):
        return _of_vectors(array, axes, 2)
    if order in (2, -2, "nuc"):
        raise NotOnDevice("this norm needs singular values")
    if order not in (1, -1, np.inf, -np.inf):
        raise ValueError("Invalid norm order for matrices.")
    summed, compared = (rows, columns) if abs(order) == 1 else (columns, rows)
    sums, axis = fold(np.add, abs(array), summed), compared - (compared > summed)
    return _largest(sums, axis) if order > 0 else fold(np.minimum, sums, axis)


def _measure(kind: Any, array: GpuArray, axes: Shape, order: Any, keepdims: bool) -> GpuArray:
    dtype = array.dtype if array.dtype.kind in "fc" else FLOAT64
    result = kind(array.astype(accumulator_dtype(dtype), copy=False), axes, order)
    return keep_axes(result.astype(part_dtype(dtype), copy=False), tuple(sorted(axes)), keepdims)


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> GpuArray:
    array = as_array(x)
    if axis is None:
        axes = tuple(range(array.ndim))
    else:
        listed = axis if isinstance(axis, tuple) else (operator.index(axis),)
        axes = tuple(normalize_axis_index(each, array.ndim) for each in listed)
    if len(axes) == 1 or (axis is None and ord is None):
        return _measure(_of_vectors, array, axes, ord, keepdims)
    if len(axes) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    return _measure(_of_matrices, array, axes, ord, keepdims)


@implements(np.linalg.vector_norm)
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> GpuArray:
    array = as_array(x)
    axes = normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)
    return _measure(_of_vectors, array, axes, ord, keepdims)


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> GpuArray:
    return norm(x, ord, (-2, -1), keepdims)
