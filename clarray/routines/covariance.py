"""`np.cov` and `np.corrcoef`."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ..core import GpuArray, convert
from ..core.dispatch import implements
from ..runtime.errors import NotOnDevice


@implements(np.cov)
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> GpuArray:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    lost = int(not bias) if ddof is None else int(ddof)
    data = _variables_in_rows(
        convert.operands(m) if y is None else convert.operands(m, y), rowvar, dtype
    )
    if not data.size:
        raise NotOnDevice("there are no observations")
    if fweights is None and aweights is None:
        freedom: Any = data.shape[1] - lost
        weighted = centred = data - data.mean(axis=1, keepdims=True)
    else:
        counts, importance = _weights(fweights, data, whole=True), _weights(aweights, data)
        weights = counts * importance
        total = weights.sum()
        freedom = float(total - lost * (weights * importance).sum() / total) if total else None
        if freedom is None:
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        mean = (data * weights).sum(axis=1, keepdims=True) / total
        centred = (data - mean).astype(data.dtype, copy=False)
        weighted = centred * weights
    if freedom <= 0:
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=4)
    return (centred @ weighted.conj().T * (1 / freedom if freedom > 0 else np.inf)).squeeze()


def _variables_in_rows(arrays: list[GpuArray], rowvar: bool, dtype: Any) -> Any:
    if max(array.ndim for array in arrays) > 2:
        raise ValueError("the observations have more than 2 dimensions")
    if dtype is None:
        dtype = np.result_type(*(array.dtype for array in arrays), np.float64)
    tables = [np.atleast_2d(array).astype(dtype, copy=False) for array in arrays]
    if not rowvar:
        # NumPy takes a second table of one row for one variable, whatever `rowvar` says.
        turned = arrays[0].ndim != 1, len(tables[-1]) != 1
        tables = [table.T if turn else table for table, turn in zip(tables, turned, strict=False)]
    return tables[0] if len(tables) == 1 else np.concatenate(tables)


def _weights(given: Any, data: GpuArray, whole: bool = False) -> Any:
    if given is None:
        return 1.0
    weights = convert.placed(given, data.device, float)
    if whole and not np.all(weights == np.rint(weights)):
        raise TypeError("fweights must be integer")
    if weights.shape != data.shape[1:]:
        raise RuntimeError(f"weights of shape {weights.shape} for {data.shape[1]} observations")
    if np.any(weights < 0):
        raise ValueError("weights cannot be negative")
    return weights


@implements(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> GpuArray:
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    deviations = np.sqrt(covariance.diagonal().real)
    result = covariance / deviations[:, None] / deviations
    if result.dtype.kind != "c":
        return np.clip(result, -1, 1)
    parts = np.clip(result.view(deviations.dtype), -1, 1)
    return parts.view(result.dtype)
