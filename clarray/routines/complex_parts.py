"""The parts and the angle of complex numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise
from ..core.dispatch import implements
from ..ops.formula import complex_part


def parts(z: GpuArray) -> tuple[GpuArray, GpuArray]:
    """The values of `z.real` and `z.imag`. They are no views, so they fuse with what makes `z`."""
    if z.dtype.kind != "c":
        return z, z.imag
    real, imag = (elementwise.apply(complex_part(z.dtype, part), z) for part in (False, True))
    return real, imag


@implements(np.real)
def real(val: Any) -> Any:
    return (val if hasattr(val, "real") else convert.asarray(val)).real


@implements(np.imag)
def imag(val: Any) -> Any:
    return (val if hasattr(val, "imag") else convert.asarray(val)).imag


@implements(np.angle)
def angle(z: Any, deg: bool = False) -> Any:
    (z,) = convert.operands(z)
    real, imag = parts(z) if z.dtype.kind == "c" else (z, 0)
    radians = np.arctan2(imag, real)
    return radians * (180 / math.pi) if deg else radians


@implements(np.iscomplex)
def iscomplex(x: Any) -> Any:
    return parts(*convert.operands(x))[1] != 0


@implements(np.isreal)
def isreal(x: Any) -> Any:
    return parts(*convert.operands(x))[1] == 0


@implements(np.real_if_close)
def real_if_close(a: Any, tol: float = 100) -> GpuArray:
    array = convert.asarray(a)
    if array.dtype.kind != "c":
        return array
    limit = np.finfo(array.dtype).eps * tol if tol > 1 else tol
    return array.real if np.all(abs(parts(array)[1]) < limit) else array
