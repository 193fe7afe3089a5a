"""Evaluating polynomials, interpolants and the sinc function."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, primitives, storage
from ..core.dispatch import implements
from ..ops.ctype import FLOAT64
from ..ops.formula import complex_from_parts, formula
from ..runtime.errors import NotOnDevice
from .complex_parts import parts

_INTERPOLATE = formula("interp", "interpolate_$t($0, $1, $2, $3, $4)", (FLOAT64,) * 5, FLOAT64, 12)


@implements(np.sinc)
def sinc(x: Any) -> Any:
    angle = math.pi * convert.operands(x)[0]
    return np.where(angle == 0, 1, np.sin(angle) / angle)[()]


@implements(np.polyval)
def polyval(p: Any, x: Any) -> Any:
    """Horner's rule. Coefficients from the host become kernel arguments."""
    if isinstance(x, np.poly1d):
        raise NotOnDevice("composing polynomials needs NumPy")
    points = convert.operands(x, *([p] if isinstance(p, GpuArray) else []))[0]
    storage.refuse_mask(p)
    coefficients: Any = (
        np.asarray(p) if convert.first_device_array(p) is None else convert.asarray(p)
    )
    total = np.zeros_like(points)
    for coefficient in coefficients:
        total = total * points + coefficient
    return total


@implements(np.interp)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    x, xp, fp = convert.operands(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError("xp and fp must have one axis and the same length")
    if not xp.size and x.size:
        raise ValueError("there are no sample points")
    x, xp = (each.astype(FLOAT64, casting="safe", copy=False) for each in (x, xp))
    fp = fp.astype(np.result_type(fp.dtype, FLOAT64), copy=False)
    if not x.size:
        return x.astype(fp.dtype)
    if period is not None:
        x, xp, fp = _unrolled(x, xp, fp, abs(period))
        left = right = None
    result = _between_samples(x, xp, fp)
    for outside, fill in ((x < xp[0], left), (x > xp[-1], right)):
        if fill is not None:
            result = np.where(outside, fill, result).astype(fp.dtype, casting="safe", copy=False)
    return result[()]


def _unrolled(x: Any, xp: Any, fp: Any, period: Any) -> tuple[Any, Any, Any]:
    """Everything moved into one period, with one more sample from the period on each side."""
    if period == 0:
        raise ValueError("the period must not be zero")
    xp = xp % period
    order = np.argsort(xp)
    xp, fp = (primitives.gather(each, [order]) for each in (xp, fp))
    return (
        x % period,
        np.concatenate([xp[-1:] - period, xp, xp[:1] + period]),
        np.concatenate([fp[-1:], fp, fp[:1]]),
    )


def _between_samples(x: Any, xp: Any, fp: Any) -> Any:
    """Beyond either end, both neighbours are the end sample, whose value then holds."""
    if xp.size == 1:
        return convert.full(x.shape, fp[0], device=x.device)
    count = np.searchsorted(xp, x, side="right").astype(primitives.index_dtype(xp.size + 1))
    neighbours = np.maximum(count - 1, 0), np.minimum(count, xp.size - 1)
    x0, x1, y0, y1 = (primitives.gather(each, [at]) for each in (xp, fp) for at in neighbours)
    if fp.dtype.kind != "c":
        return elementwise.apply(_INTERPOLATE, x, x0, x1, y0, y1)
    real, imag = (
        elementwise.apply(_INTERPOLATE, x, x0, x1, *ends)
        for ends in zip(parts(y0), parts(y1), strict=True)
    )
    return elementwise.apply(complex_from_parts(fp.dtype), real, imag)
