"""Sums, products, extremes and truth tests over axes."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..core import writes
from ..core.dispatch import implements
from ..ops.ctype import BOOL
from .folding import ABSENT, as_array, fold, out_for, without_nans


def _register_total(ufunc: np.ufunc, plain: Any, skipping_nans: Any) -> None:
    implements(plain)(functools.partial(fold, ufunc))

    @implements(skipping_nans)
    def total_of_numbers(a: Any, *args: Any, **kwargs: Any) -> Any:
        return fold(ufunc, without_nans(as_array(a), ufunc.identity), *args, **kwargs)


def _register_extreme(ufunc: np.ufunc, *functions: Any) -> None:
    @implements(*functions)
    def extreme(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = ABSENT,
        where: Any = True,
    ) -> Any:
        return fold(ufunc, a, axis, None, out, keepdims, initial, where)


def _register_truth_test(ufunc: np.ufunc, function: Any) -> None:
    @implements(function)
    def truth_test(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        return fold(ufunc, a, axis, BOOL, out, keepdims, ABSENT, where)


_register_total(np.add, np.sum, np.nansum)
_register_total(np.multiply, np.prod, np.nanprod)
_register_extreme(np.minimum, np.min, np.amin)
_register_extreme(np.maximum, np.max, np.amax)
_register_extreme(np.fmin, np.nanmin)
_register_extreme(np.fmax, np.nanmax)
_register_truth_test(np.logical_or, np.any)
_register_truth_test(np.logical_and, np.all)


@implements(np.ptp)
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    array = as_array(a, out)
    low = fold(np.minimum, array, axis, keepdims=keepdims)
    high = fold(np.maximum, array, axis, keepdims=keepdims)
    if out is not None:  # NumPy subtracts from the maxima in `out`, so a wider one does not wrap
        writes.check_writable(out, "output array")
        high = high.astype(out_for(high, out).dtype)
    return np.subtract(high, low, out=out)


@implements(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return fold(np.add, as_array(a).astype(BOOL, copy=False), axis, np.intp, None, keepdims)
