"""Running sums and products."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, elementwise
from ..core.dispatch import implements
from .folding import as_array, deliver, loop_dtype, single_out, without_nans
from .scan import scan


def running(ufunc: np.ufunc, array: GpuArray, axis: Any, dtype: Any, out: Any) -> GpuArray:
    """`ufunc.accumulate`. `out` only has its say in the dtype."""
    wanted = loop_dtype(ufunc, array.dtype, dtype, getattr(single_out(out), "dtype", None))
    return scan(ufunc, array, normalize_axis_index(axis, array.ndim), wanted)


def _register(ufunc: np.ufunc, classic: Any, skipping_nans: Any, standard: Any) -> None:
    @implements(classic)
    def accumulate(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        array = as_array(a, out)
        if array.ndim != 1 and (axis is None or not array.ndim):
            array = array.reshape(-1)
        return deliver(running(ufunc, array, 0 if axis is None else axis, dtype, out), out)

    @implements(skipping_nans)
    def accumulate_numbers(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return accumulate(without_nans(as_array(a, out), ufunc.identity), axis, dtype, out)

    @implements(standard)
    def cumulative(
        x: Any,
        /,
        *,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        include_initial: bool = False,
    ) -> Any:
        array = as_array(x, out)
        if axis is None and array.ndim > 1:
            raise ValueError("an array with more than one dimension needs an axis")
        if not include_initial:
            return accumulate(array, axis, dtype, out)
        axis = 0 if axis is None else axis
        result = running(ufunc, array if array.ndim else array.reshape(1), axis, dtype, out)
        shape = list(result.shape)
        shape[axis] = 1
        start = elementwise.constant(ufunc.identity, result.dtype, tuple(shape), array.device)
        joined: Any = np.concatenate([start, result], axis)
        return deliver(joined, out)


_register(np.add, np.cumsum, np.nancumsum, np.cumulative_sum)
_register(np.multiply, np.cumprod, np.nancumprod, np.cumulative_prod)
