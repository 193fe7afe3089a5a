"""Means and variances. float16 is worked in float32 and rounded once, at the end."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import GpuArray, convert, elementwise
from ..core.dispatch import implements
from ..core.scalars import PYTHON_SCALARS
from ..graph.layout import Layout, Shape
from ..ops.ctype import FLOAT64, DType, part_dtype
from ..ops.formula import Formula, formula
from .folding import (
    ABSENT,
    accumulator_dtype,
    as_array,
    as_axis,
    as_mask,
    combining,
    cut,
    deliver,
    fold,
    is_mask,
    keep_axes,
    loop_dtype,
    reduced_axes,
    single_out,
)

_CACHED_BYTES = 24 << 20  # an array this small is read from the cache the second time
_CACHED_ROW = 4096  # both passes over such a row share one kernel
_SAMPLED_SHARE = 32


@cache
def _squared_magnitude(dtype: DType) -> Formula:
    code = "$0.re * $0.re + $0.im * $0.im" if dtype.kind == "c" else "$0 * $0"
    return formula("square", code, (dtype,), part_dtype(dtype))


def squared_magnitude(array: GpuArray) -> GpuArray:
    """`abs(array) ** 2` of an inexact array, in float32 at least."""
    return elementwise.apply(_squared_magnitude(accumulator_dtype(array.dtype)), array)


def _divided(total: GpuArray, count: Any) -> GpuArray:
    dtype = total.dtype
    if dtype.kind in "fc":
        return elementwise.apply(combining(np.divide, dtype), total, count)
    return np.divide(total, count).astype(dtype)


def _rounded(result: Any, dtype: DType) -> GpuArray:
    return result if result.dtype == dtype else convert.cast(result, dtype)


def _mean_dtype(array: GpuArray, dtype: Any, out: Any) -> DType:
    if dtype is None and array.dtype.kind in "biu":
        return FLOAT64
    return loop_dtype(np.add, array.dtype, dtype, getattr(single_out(out), "dtype", None))


def _count(array: GpuArray, axes: Shape, keepdims: Any, where: Any) -> Any:
    if is_mask(where):
        return fold(np.add, as_mask(where, array), axes, keepdims=keepdims)
    return math.prod([array.shape[axis] for axis in axes])


def _mean(array: GpuArray, axes: Shape, dtype: DType, keepdims: Any, where: Any) -> GpuArray:
    total = fold(np.add, array, axes, accumulator_dtype(dtype), None, keepdims, ABSENT, where)
    return _divided(total, _count(array, axes, keepdims, where))


def _only_numbers(array: GpuArray, dtype: Any, out: Any, where: Any) -> Any:
    """The mask that also leaves out NaNs."""
    if array.dtype.kind not in "fc":
        return where
    for wanted in (dtype, getattr(out, "dtype", None)):
        if wanted is not None and np.dtype(wanted).kind not in "fc":
            raise TypeError("dtype and out must be inexact when the array is")
    return (array == array) & as_mask(where, array) if is_mask(where) else array == array


@implements(np.mean)
def mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    array = as_array(a, out, where)
    axes, wanted = _axes(array, axis), _mean_dtype(array, dtype, out)
    return deliver(_rounded(_mean(array, axes, wanted, keepdims, where), wanted), out)


def _axes(array: GpuArray, axis: Any) -> Shape:
    if axis is not None and not array.ndim:  # unlike a sum, a mean refuses axis 0 of a scalar
        normalize_axis_tuple(axis, 0)
    return reduced_axes(as_axis(axis), array.ndim)


@implements(np.nanmean)
def nanmean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = True,
) -> Any:
    array = as_array(a, out, where)
    return mean(array, axis, dtype, out, keepdims, where=_only_numbers(array, dtype, out, where))


@lru_cache(maxsize=1024)
def _axis_to_sample(layout: Layout, axes: Shape) -> int | None:
    """The axis to cut a sample from, where a second pass would have to go back to memory."""
    length = math.prod(layout.shape[axis] for axis in axes)
    moving = [axis for axis in layout.order if layout.shape[axis] > 1]
    if layout.nbytes <= _CACHED_BYTES or length <= 4:
        return None
    if moving[-1] in axes and length <= _CACHED_ROW:
        return None
    reduced = [axis for axis in moving if axis in axes]
    return max(reduced, key=lambda axis: min(layout.shape[axis], 8 * _SAMPLED_SHARE))


@cache
def _recentring(dtype: DType) -> Formula:
    """Moves a sum of squared distances to the mean, given the distances' sum and their number."""
    parts, real = ("$1.re", "$1.im") if dtype.kind == "c" else ("$1",), part_dtype(dtype)
    excess = " + ".join(f"{part} * ({part} / $2)" for part in parts)
    finite = " & ".join(f"isfinite({part})" for part in parts)
    code = f"(isinf($0) & {finite}) ? $0 : $0 < {excess} ? ($T)(0) : $0 - ({excess})"
    return formula("recentre", code, (real, dtype, real), real, cost=8)


def _squares_in_one_pass(array: GpuArray, axes: Shape, work: DType, sampled: int) -> GpuArray:
    """Measure from the mean of a sample, and then take out the error of that.

    The mean of one 32nd of the terms is within 6 standard deviations of the true one, whatever the
    data. So the correction cancels 5 bits at the very most, and as a rule none.
    """
    sample = cut(array, sampled, 0, -(-array.shape[sampled] // _SAMPLED_SHARE))
    weight = 1 / _count(sample, axes, True, True)
    distances = array - fold(np.add, sample, axes, work, keepdims=True) * weight
    squares = fold(np.add, squared_magnitude(distances), axes, part_dtype(work))
    total, count = fold(np.add, distances, axes, work), _count(array, axes, False, True)
    return elementwise.apply(_recentring(work), squares, total, count)


def _sum_of_squares(array: GpuArray, axes: Shape, work: DType, centre: Any, where: Any) -> GpuArray:
    """The squared distances from `centre`, or from the mean, summed in the parts of `work`."""
    if centre is None:
        sampled = _axis_to_sample(array._layout, axes)
        if sampled is not None and work.kind in "fc" and not is_mask(where):
            return _squares_in_one_pass(array, axes, work, sampled)
        centre = _mean(array, axes, work, True, where)
    distances = array - centre
    is_inexact = distances.dtype.kind in "fc"
    squares = squared_magnitude(distances) if is_inexact else distances * distances
    return fold(np.add, squares, axes, part_dtype(work), None, False, ABSENT, where)


def _register_spread(function: Any, root: bool, skips_nans: bool) -> None:
    @implements(function)
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = ABSENT,
        correction: Any = ABSENT,
    ) -> Any:
        if correction is not ABSENT:
            if ddof != 0:
                raise ValueError("ddof and correction cannot both be given")
            ddof = correction
        array = as_array(a, out, where, mean)
        axes, wanted = _axes(array, axis), _mean_dtype(array, dtype, out)
        centre = None if mean is ABSENT else mean
        if centre is not None and type(centre) not in PYTHON_SCALARS:
            centre = as_array(centre, array)
        has_nans_to_skip = skips_nans and array.dtype.kind in "fc"
        if dtype is None and centre is not None and not has_nans_to_skip:
            wanted = np.result_type(wanted, getattr(centre, "dtype", 0))
        if skips_nans:
            where = _only_numbers(array, dtype, out, where)
        total = _sum_of_squares(array, axes, accumulator_dtype(wanted), centre, where)
        count = _count(array, axes, False, where)
        if type(count) is not GpuArray:
            freedom = max(count - ddof, 0)
        else:  # in the total's dtype, so that float32 work holds no float64
            freedom = count.astype(total.dtype) - ddof
            too_few = np.nan if has_nans_to_skip else 0
            freedom = np.where(freedom > 0, freedom, too_few)
        result = _divided(total, freedom)
        result = _rounded(
            np.sqrt(result) if root else result, part_dtype(wanted) if dtype is None else wanted
        )
        return deliver(keep_axes(result, axes, keepdims), out)


_register_spread(np.var, root=False, skips_nans=False)
_register_spread(np.std, root=True, skips_nans=False)
_register_spread(np.nanvar, root=False, skips_nans=True)
_register_spread(np.nanstd, root=True, skips_nans=True)


@implements(np.average)
def average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: Any = False
) -> Any:
    array = as_array(a, weights)
    axes = None if axis is None else normalize_axis_tuple(axis, array.ndim)
    if weights is None:
        result = mean(array, axes, keepdims=keepdims)
        if not returned:
            return result
        scale = np.array(array.size / result.size, result.dtype)
    else:
        factors = _aligned_weights(as_array(weights, array), array.shape, axes)
        least = [FLOAT64] if array.dtype.kind in "biu" else []
        dtype = np.result_type(array.dtype, factors.dtype, *least)
        scale = fold(np.add, factors, axes, dtype, keepdims=keepdims)
        if np.any(scale == 0):
            raise ZeroDivisionError("the weights sum to zero, so they cannot be normalised")
        weighted = np.multiply(array, factors, dtype=dtype)
        result = fold(np.add, weighted, axes, keepdims=keepdims) / scale
    if not returned:
        return result
    totals = convert.full(result.shape, scale, device=array.device)
    return result, totals if totals.ndim else totals[()]


def _aligned_weights(weights: GpuArray, shape: Shape, axes: Shape | None) -> GpuArray:
    if weights.shape == shape:
        return weights
    if axes is None:
        raise TypeError("an axis is needed when the shapes of the array and the weights differ")
    if weights.shape != tuple(shape[axis] for axis in axes):
        raise ValueError("the weights must have the array's shape along the given axes")
    in_order = weights.transpose([axes.index(axis) for axis in sorted(axes)])
    return in_order.reshape([n if axis in axes else 1 for axis, n in enumerate(shape)])
