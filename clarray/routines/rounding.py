"""Limiting and rounding values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import convert, ufuncs
from ..core.dispatch import implements
from ..ops.arithmetic import CLIP

_UNSET: Any = np._NoValue  # type: ignore[attr-defined]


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
    (a,) = convert.operands(a)
    if a.dtype.kind in "iu":  # a Python int beyond the dtype limits nothing
        limits = np.iinfo(a.dtype)
        a_min = None if type(a_min) is int and a_min < limits.min else a_min
        a_max = None if type(a_max) is int and a_max > limits.max else a_max
    ufunc: Any
    if a_min is None:
        ufunc, operands = (np.positive, (a,)) if a_max is None else (np.minimum, (a, a_max))
    else:
        ufunc, operands = (
            (np.maximum, (a, a_min)) if a_max is None else (CLIP.ufunc, (a, a_min, a_max))
        )
    if out is None and not kwargs:
        return ufuncs.operate(ufunc, operands, as_operator=False)
    return ufunc(*operands, out=out, **kwargs)
