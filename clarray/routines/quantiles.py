"""Medians and quantiles: sort, then pick.

Ranks are worked out on the host, unless NaNs are left out and each row has its own count. The same
code serves both, since it is plain NumPy.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import GpuArray, convert, elementwise
from ..core.dispatch import Function, implements
from ..graph.ghosts import miniature
from ..graph.layout import Layout, Shape, memory_order
from ..ops.ctype import FLOAT16, FLOAT32, INT64, DType
from ..ops.formula import copy
from ..runtime.errors import NotOnDevice
from . import folding
from .sort_rows import sorted_rows, take_in_rows

_NAN_MEDIAN_BY_ROWS = 600  # from this length NumPy loops, and its result is in C order
Rank = Callable[[Any, Any], Any]
"""From the count and the quantile, the position in the sorted values."""


def _plotting_position(alpha: float, beta: float) -> Rank:
    """Hyndman and Fan's family. The order of the operations gives NumPy's rounding."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: Any, q: Any) -> Any:
    rank = n * q - 1 - 0.5
    return np.floor(rank) + (rank % 2 != 1)


_PICKED: dict[str, Rank] = {
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
    "inverted_cdf": lambda n, q: np.ceil(n * q - 1),
    "closest_observation": _closest_observation,
}
_INTERPOLATED: dict[str, Rank] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (_PICKED["lower"](n, q) + _PICKED["higher"](n, q)) / 2,
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


class _Sorted:
    """An array's values over some axes, sorted along a new last axis."""

    def __init__(self, array: GpuArray, axis: Any, skips_nan: bool) -> None:
        axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
        self.axes = tuple(axes)
        kept = [i for i in range(array.ndim) if i not in axes]
        self._kept_dims = tuple(1 if i in axes else n for i, n in enumerate(array.shape))
        merged = array.transpose(*kept, *axes).reshape([array.shape[i] for i in kept] + [-1])
        self._rows = rows = sorted_rows(merged)
        self._skips_nan = skips_nan
        self.count: Any = rows.shape[-1]
        if skips_nan and rows.dtype.kind in "fc":
            self.count = np.maximum((rows == rows).sum(-1, keepdims=True), 1)

    def at(self, ranks: Any) -> GpuArray:
        inside = np.minimum(np.maximum(np.atleast_1d(ranks).astype(INT64), 0), self.count - 1)
        return take_in_rows(self._rows, inside)

    def deliver(
        self, found: Any, leading: Shape, keepdims: Any, out: Any, order: Shape | None = None
    ) -> Any:
        """Shape the results, which lie along the last axis, and let a NaN spoil its row."""
        if self._rows.dtype.kind in "fc" and not self._skips_nan:
            last = self._rows[..., -1:]
            found = np.where(last != last, last, found)
        shape = leading + (self._kept_dims if _keeps(keepdims) else found.shape[:-1])
        result = np.moveaxis(found, -1, 0).reshape(shape)
        order = order or tuple(range(result.ndim))
        return _delivered(elementwise.apply(copy(result.dtype), result, order=order), out)


def _keeps(keepdims: Any) -> bool:
    return keepdims is not np._NoValue and bool(keepdims)


def _delivered(result: GpuArray, out: Any) -> Any:
    return folding.deliver(result if result.ndim else result[()], out)


def _without_data(function: Function, array: GpuArray, out: Any, *args: Any, **options: Any) -> Any:
    """An empty array has nothing to move, so NumPy's answer, warning or error is at hand."""
    found = function(np.empty(array.shape, array.dtype), *args, **options)
    return _delivered(convert.asarray(found, device=array.device), out)


@lru_cache(maxsize=1024)
def _median_order(layout: Layout, axes: Shape, keepdims: bool) -> Shape:
    """A median follows its input's memory order, unlike a quantile. NumPy shows how."""
    model = np.median(miniature(layout).copy("K"), axes, keepdims=keepdims)
    return memory_order(model.shape, [model.strides])


def _register_median(function: Function, skips_nan: bool) -> None:
    @implements(function)
    def median(
        a: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        keepdims: Any = False,
    ) -> Any:
        (array,) = convert.operands(a)
        if not array.size:
            return _without_data(function, array, out, axis, keepdims=keepdims)
        values = _Sorted(array, axis, skips_nan)
        dtype = np.result_type(array.dtype, 1.0)
        lower, upper = (values.count - 1) // 2, values.count // 2
        middle = values.at(lower).astype(FLOAT32 if dtype == FLOAT16 else dtype)
        found = np.where(lower == upper, middle, (middle + values.at(upper)) / 2)
        by_rows = skips_nan and array.size >= _NAN_MEDIAN_BY_ROWS * found.size
        order = None if by_rows else _median_order(array._layout, values.axes, _keeps(keepdims))
        return values.deliver(found.astype(dtype, copy=False), (), keepdims, out, order)


def _interpolate(values: _Sorted, rank: Any, method: str, dtype: DType) -> Any:
    """From the nearer of the two neighbours, so that the ends are exact."""
    whole = np.floor(rank)
    part = rank - whole
    if method == "averaged_inverted_cdf":
        part = np.where(part == 0, 0.5, 1.0)
    below, above = values.at(whole), values.at(whole + 1)
    from_above = part >= 0.5
    weight = np.where(from_above, -(1 - part), part).astype(dtype)
    return np.where(from_above, above, below) + (above - below) * weight


def _register_quantile(function: Function, skips_nan: bool, percent: bool) -> None:
    @implements(function)
    def quantile(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: Any = False,
        *,
        weights: Any = None,
    ) -> Any:
        if weights is not None:
            raise NotOnDevice("weighted quantiles have no kernel")
        (array,) = convert.operands(a)
        q = q.to_numpy() if isinstance(q, GpuArray) else q
        if not array.size or not np.size(q):
            return _without_data(function, array, out, q, axis, method=method, keepdims=keepdims)
        dtype = function(np.ones(1, array.dtype), q, method=method).dtype  # and NumPy's errors
        fractions = np.ravel(np.true_divide(q, 100) if percent else q)
        values = _Sorted(array, axis, skips_nan)
        count = values.count
        if isinstance(count, GpuArray):
            count = count.astype(np.result_type(fractions.dtype, 1.0))
        if method in _PICKED or (method == "linear" and fractions.dtype.kind != "f"):
            found = values.at(_PICKED.get(method, _PICKED["lower"])(count, fractions))
        else:
            found = _interpolate(values, _INTERPOLATED[method](count, fractions), method, dtype)
        return values.deliver(found.astype(dtype, copy=False), np.shape(q), keepdims, out)


_register_median(np.median, skips_nan=False)
_register_median(np.nanmedian, skips_nan=True)
_register_quantile(np.quantile, skips_nan=False, percent=False)
_register_quantile(np.percentile, skips_nan=False, percent=True)
_register_quantile(np.nanquantile, skips_nan=True, percent=False)
_register_quantile(np.nanpercentile, skips_nan=True, percent=True)
