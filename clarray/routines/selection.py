"""Choosing between values, element by element."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import convert, elementwise, storage
from ..core.dispatch import implements
from ..ops.formula import select


@implements(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(*convert.operands(condition))
    if len(choices) != 2:
        raise ValueError("either both or neither of x and y should be given")
    condition, x, y = elementwise.prepare((condition, *choices))
    dtype = storage.device_dtype(np.result_type(*(getattr(v, "dtype", v) for v in (x, y))))
    if dtype.kind in "iu":  # unlike a ufunc, `where` wraps a Python int that does not fit
        x, y = (np.array(v).astype(dtype)[()] if type(v) is int else v for v in (x, y))
    result = elementwise.apply(select(dtype), condition, x, y)
    result._flags = 0
    return result
