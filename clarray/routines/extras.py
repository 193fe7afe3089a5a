"""Elementwise functions that NumPy lacks."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.scalars import PYTHON_SCALARS
from ..ops.arithmetic import PRELU, SQUARED_DIFF
from .policies import Arithmetic


def squared_diff(x: Any, y: Any, /, out: Any = None, **options: Any) -> Any:
    """`(x - y) ** 2`, with the keywords of a ufunc, `overflow=` and `rounding=`."""
    return _SQUARED_DIFF(x, y, out, **options)


def prelu(x: Any, alpha: Any, /, out: Any = None, **options: Any) -> Any:
    """`x` where it is positive and `x * alpha` elsewhere, with the keywords of `squared_diff`."""
    return _PRELU(x, alpha, out, **options)


# The host versions use only ufuncs, which masked arrays, xarray and Dask all take.


def _squared_diff_in_numpy(x: Any, y: Any, **options: Any) -> Any:
    typing = {name: options[name] for name in ("dtype", "casting") if name in options}
    return np.square(np.subtract(x, y, **typing), **options)


def _prelu_in_numpy(x: Any, alpha: Any, **options: Any) -> Any:
    dtype = options.get("dtype")
    if dtype is None:
        dtype = np.result_type(*map(dtype_or_number, (x, alpha)))
    # The power is exactly `alpha` or 1, even for NaN.
    factor = np.power(alpha, np.less_equal(x, 0), dtype=dtype, casting="unsafe")
    return np.multiply(x, factor, **options)


def dtype_or_number(operand: Any) -> Any:
    """What `np.result_type` needs of an operand, without touching its data."""
    if type(operand) in PYTHON_SCALARS:
        return operand
    return operand.dtype if hasattr(operand, "dtype") else np.asarray(operand).dtype


_SQUARED_DIFF = Arithmetic(SQUARED_DIFF, _squared_diff_in_numpy)
_PRELU = Arithmetic(PRELU, _prelu_in_numpy)
