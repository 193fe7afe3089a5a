"""Elementwise functions that NumPy lacks."""

from __future__ import annotations

from typing import Any

from ..core import ufuncs
from ..ops.arithmetic import PRELU, SQUARED_DIFF


def squared_diff(x: Any, y: Any, /, out: Any = None, **options: Any) -> Any:
    """`(x - y) ** 2`, with the keywords of a ufunc."""
    return ufuncs.call(SQUARED_DIFF, x, y, out=out, **options)


def prelu(x: Any, alpha: Any, /, out: Any = None, **options: Any) -> Any:
    """`x` where it is positive and `x * alpha` elsewhere, with the keywords of a ufunc."""
    return ufuncs.call(PRELU, x, alpha, out=out, **options)
