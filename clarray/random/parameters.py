"""Converting and checking the parameters of distributions. Host scalars stay on the host."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np

from ..core import GpuArray, convert, storage
from ..ops.ctype import FLOAT64, INT64
from .stream import UINT64


def _is_host_scalar(value: Any) -> bool:
    return not isinstance(value, GpuArray | list | tuple) and np.ndim(value) == 0


def _converted(values: tuple[Any, ...], scalar_type: type) -> list[Any]:
    arrays = iter(convert.operands(*(each for each in values if not _is_host_scalar(each))))
    return [scalar_type(each) if _is_host_scalar(each) else next(arrays) for each in values]


def as_floats(*values: Any) -> list[Any]:
    return [
        each if type(each) is float else each.astype(FLOAT64, casting="safe", copy=False)
        for each in _converted(values, float)
    ]


def as_integers(*values: Any) -> list[Any]:
    return [
        each if type(each) is int or each.dtype.kind in "iu" else _truncated(each)
        for each in _converted(tuple(map(_exact_list, values)), int)
    ]


def _exact_list(value: Any) -> Any:
    """NumPy would make floats of a list with integers on both sides of 2**63."""
    if not isinstance(value, list | tuple) or convert.first_device_array(value) is not None:
        return value
    storage.refuse_mask(value)
    host = np.asarray(value)
    with suppress(OverflowError, ValueError):
        if host.dtype.kind == "f" and (host >= np.float32(2**63)).any():
            return np.asarray(value, UINT64)
    return host


def _truncated(values: GpuArray) -> GpuArray:
    if values.dtype.kind != "f":
        return values.astype(INT64)
    limit = np.float32(2**63)
    if not anywhere(~((values >= -limit) & (values < limit))):
        return values.astype(INT64)
    if not anywhere(~((values >= 0) & (values < 2 * limit))):
        return values.astype(UINT64)
    raise ValueError("a bound is NaN, or too large for an integer")


def wrapped(value: Any) -> Any:
    """An int or an integer array, modulo 2**64."""
    return value % 2**64 if type(value) is int else value.astype(UINT64, copy=False)


def anywhere(condition: bool | GpuArray) -> bool:
    return bool(condition.any() if isinstance(condition, GpuArray) else condition)


def not_negative(value: Any, name: str) -> Any:
    if anywhere(value < 0):
        raise ValueError(f"{name} < 0")
    return value


def probabilities(p: GpuArray, population: int) -> GpuArray:
    if p.shape != (population,):
        raise ValueError("p must be 1-dimensional, with an entry for each of a's")
    tolerance = math.sqrt(np.finfo(p.dtype if p.dtype.kind == "f" else FLOAT64).eps)
    (weights,) = as_floats(p)
    if not (weights >= 0).all() & (abs(weights.sum() - 1) <= tolerance):
        raise ValueError("probabilities must be non-negative and sum to 1")
    return weights
