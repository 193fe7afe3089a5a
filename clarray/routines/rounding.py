"""Limiting and rounding values."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, ufuncs
from ..core.dispatch import implements
from ..ops.arithmetic import CLIP
from ..ops.ctype import integer_range
from ..ops.formula import complex_from_parts
from .complex_parts import parts

_UNSET: Any = np._NoValue
_CLIPPING: dict[tuple[bool, bool], np.ufunc] = {
    (False, False): np.positive,
    (True, False): np.maximum,
    (False, True): np.minimum,
    (True, True): CLIP.ufunc,
}
"""The ufunc, by whether there is a lower bound and an upper one."""


@implements(np.clip)
def clip(
    a: Any,
    a_min: Any = _UNSET,
    a_max: Any = _UNSET,
    out: Any = None,
    *,
    min: Any = _UNSET,
    max: Any = _UNSET,
    **kwargs: Any,
) -> Any:
    if a_min is _UNSET and a_max is _UNSET:
        a_min, a_max = (None if bound is _UNSET else bound for bound in (min, max))
    elif a_min is _UNSET or a_max is _UNSET:
        raise TypeError("clip() needs both 'a_min' and 'a_max'; either may be None")
    elif min is not _UNSET or max is not _UNSET:
        raise ValueError("clip() takes 'min' and 'max' only in place of 'a_min' and 'a_max'")
    if type(a) is not GpuArray:
        a = convert.operands(a, *(x for x in (a_min, a_max) if isinstance(x, GpuArray)))[0]
    if a.dtype.kind in "iu":  # a Python int beyond the dtype limits nothing
        lowest, highest = integer_range(a.dtype)
        a_min = None if type(a_min) is int and a_min < lowest else a_min
        a_max = None if type(a_max) is int and a_max > highest else a_max
    ufunc = _CLIPPING[a_min is not None, a_max is not None]
    operands = a, *(bound for bound in (a_min, a_max) if bound is not None)
    if out is None and not kwargs:
        return ufuncs.operate(ufunc, operands, as_operator=False)
    return ufunc(*operands, out=out, **kwargs)


@implements(np.round, np.around)
def round(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    """Scale, round and scale back in the array's own precision, which gives NumPy's very bits."""
    (a,) = convert.operands(a)
    decimals = operator.index(decimals)
    if out is not None and np.shape(out) != a.shape and np.size(out) != a.size:
        raise ValueError("invalid output shape")
    if a.dtype.kind == "c":
        rounded = [round(part, decimals) for part in parts(a)]
        return _stored(elementwise.apply(complex_from_parts(a.dtype), *rounded), out)
    is_integer = a.dtype.kind in "iu"
    if is_integer and decimals >= 0:
        return _stored(np.positive(a), out)
    if not decimals:
        return np.rint(a, out=out)
    scale, unscale = (np.multiply, np.divide) if decimals > 0 else (np.divide, np.multiply)
    factor = _power_of_ten(abs(decimals))
    scaled = scale(a, factor)
    if out is not None or a.dtype.kind == "b":
        working = (a if out is None else out).dtype
        scaled = scaled.astype(working, casting="same_kind")
    result = unscale(np.rint(scaled), factor, out=out)
    return result.astype(a.dtype) if is_integer and out is None else result


def _power_of_ten(exponent: int) -> float:
    """By repeated multiplication, whose rounding errors past 1e22 are part of NumPy's answer."""
    return math.prod([10.0] * min(exponent, 309))


def _stored(result: Any, out: Any) -> Any:
    return result if out is None else np.positive(result, out=out)


@implements(np.fix)
def fix(x: Any, out: Any = None) -> Any:
    return np.trunc(convert.operands(x)[0], out=out)
