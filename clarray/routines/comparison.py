"""Comparing whole arrays, comparing within a tolerance, and signed infinities."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise
from ..core.dispatch import implements
from ..runtime.errors import NotOnDevice


@implements(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Any:
    x, y, rtol, atol = elementwise.prepare((a, b, rtol, atol))
    if not isinstance(x, GpuArray) and not isinstance(y, GpuArray):
        x = convert.asarray(x, device=elementwise.device_of((rtol, atol)))
    # An inexact reference keeps the difference of integers from wrapping.
    y = y.astype(np.result_type(y.dtype, 1.0), copy=False) if hasattr(y, "dtype") else y + 0.0
    close = ((abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y)) | (x == y)
    return close | (np.isnan(x) & np.isnan(y)) if equal_nan else close


@implements(np.allclose)
def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


def _comparable(first: Any, second: Any) -> list[GpuArray]:
    """NumPy compares an array with anything at all, such as `None` or a string."""
    try:
        return convert.operands(first, second)
    except TypeError:
        raise NotOnDevice("an operand is not an array of numbers") from None
    except ValueError:
        if isinstance(first, GpuArray) and isinstance(second, GpuArray):
            raise
        raise NotOnDevice("an operand is ragged") from None


@implements(np.array_equal)
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    x, y = _comparable(a1, a2)
    if x.shape != y.shape:
        return False
    return bool(np.all((x == y) | (np.isnan(x) & np.isnan(y)) if equal_nan else x == y))


@implements(np.array_equiv)
def array_equiv(a1: Any, a2: Any) -> bool:
    x, y = _comparable(a1, a2)
    try:
        elementwise.broadcast_shapes([x.shape, y.shape])
    except ValueError:
        return False
    return bool(np.all(x == y))


def _is_infinity(x: Any, infinity: float, out: Any) -> Any:
    (x,) = convert.operands(x)
    if x.dtype.kind == "c":
        raise TypeError(f"an infinity of dtype {x.dtype} has no sign")
    return np.equal(x, infinity, out=out) if x.dtype.kind == "f" else np.isinf(x, out=out)


@implements(np.isposinf)
def isposinf(x: Any, out: Any = None) -> Any:
    return _is_infinity(x, np.inf, out)


@implements(np.isneginf)
def isneginf(x: Any, out: Any = None) -> Any:
    return _is_infinity(x, -np.inf, out)
