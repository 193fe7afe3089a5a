"""Diagonals, triangles and Vandermonde matrices."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, primitives, storage, writes
from ..core.dispatch import implements
from ..core.primitives import counting
from ..ops.ctype import INT64
from ..ops.formula import copy, select
from ..runtime.device import Device
from ..runtime.discovery import DeviceLike, resolve_device
from .creation import placement
from .updates import implements_in_place


def _beside_diagonal(
    compare: np.ufunc, rows: Any, columns: Any, k: Any, device: Device
) -> GpuArray:
    """The mask of `compare(column, row + k)`."""
    rows, columns = storage.as_shape((rows, rows if columns is None else columns))
    offset = min(max(operator.index(k), -rows), columns)
    return compare(counting(columns, device), counting(rows, device, 1) + offset)


@implements(np.eye)
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = float,
    order: str = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
) -> GpuArray:
    mask = _beside_diagonal(np.equal, N, M, k, resolve_device(placement(device, like)))
    cast = copy(storage.device_dtype(dtype))
    return elementwise.apply(cast, mask, order=storage.axis_order(order, 2))


@implements(np.identity)
def identity(n: int, dtype: Any = None, *, device: DeviceLike = None, like: Any = None) -> GpuArray:
    return eye(n, dtype=dtype, device=device, like=like)


@implements(np.tri)
def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = float,
    *,
    device: DeviceLike = None,
    like: Any = None,
) -> GpuArray:
    rows, columns = max(N, 0), max(N if M is None else M, 0)
    target = resolve_device(placement(device, like))
    return _beside_diagonal(np.less_equal, rows, columns, k, target).astype(dtype, copy=False)


def _triangle(compare: np.ufunc, m: Any, k: int) -> GpuArray:
    (array,) = convert.operands(m)
    if not array.ndim:
        raise TypeError("a triangle needs an array with at least one axis")
    mask = _beside_diagonal(compare, array.shape[-2:][0], array.shape[-1], k, array.device)
    return elementwise.apply(select(array.dtype), mask, array, array.dtype.type(0))


@implements(np.tril)
def tril(m: Any, k: int = 0) -> GpuArray:
    return _triangle(np.less_equal, m, k)


@implements(np.triu)
def triu(m: Any, k: int = 0) -> GpuArray:
    return _triangle(np.greater_equal, m, k)


@implements(np.diag)
def diag(v: Any, k: int = 0) -> GpuArray:
    array = convert.asarray(v)
    if array.ndim == 2:
        return array.diagonal(k)
    if array.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    offset = operator.index(k)
    size = len(array) + abs(offset)
    mask = _beside_diagonal(np.equal, size, size, offset, array.device)
    if offset:
        array = primitives.gather(array, [counting(size, array.device, int(offset > 0))])
    return elementwise.apply(select(array.dtype), mask, array, array.dtype.type(0))


@implements(np.diagflat)
def diagflat(v: Any, k: int = 0) -> GpuArray:
    return diag(convert.asarray(v).reshape(-1), k)


@implements(np.vander)
def vander(x: Any, N: int | None = None, increasing: bool = False) -> GpuArray:
    (points,) = convert.operands(x)
    if points.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    _, columns = storage.as_shape((len(points), len(points) if N is None else N))
    dtype = np.promote_types(points.dtype, INT64)
    is_first = counting(columns, points.device) == 0
    powers = elementwise.apply(select(dtype), is_first, 1, points[:, None]).cumprod(1)
    return powers if increasing else powers[:, ::-1].copy()


def _check_cube(array: Any) -> None:
    if array.ndim < 2:
        raise ValueError("the array must be at least 2-d")
    if len(set(array.shape)) > 1:
        raise ValueError("All dimensions of input must be of equal length")


@implements_in_place(np.fill_diagonal)
def fill_diagonal(a: GpuArray, val: Any, wrap: bool = False) -> None:
    if a.ndim != 2:
        _check_cube(a)
    writes.check_writable(a)
    if not np.size(val):
        return
    if wrap and a.shape[0] > a.shape[1] + 1:
        a.flat[:: a.shape[1] + 1] = val
    else:
        diagonal = primitives.as_strided(a, (min(a.shape),), (sum(a._layout.strides),))
        diagonal.flat[:] = val


@implements(np.diag_indices)
def diag_indices(n: int, ndim: int = 2, *, device: DeviceLike = None) -> tuple[GpuArray, ...]:
    return (counting(max(n, 0), resolve_device(device)).astype(INT64),) * ndim


@implements(np.diag_indices_from)
def diag_indices_from(arr: Any) -> tuple[GpuArray, ...]:
    _check_cube(arr)
    return diag_indices(len(arr), arr.ndim, device=placement(None, arr))


@implements(np.tril_indices)
def tril_indices(n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None) -> Any:
    return np.nonzero(tri(n, m, k, bool, device=device))


@implements(np.triu_indices)
def triu_indices(n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None) -> Any:
    return np.nonzero(~tri(n, m, k - 1, bool, device=device))


def _matrix_shape(array: Any) -> tuple[int, int]:
    if array.ndim != 2:
        raise ValueError("input array must be 2-d")
    return array.shape


@implements(np.tril_indices_from)
def tril_indices_from(arr: Any, k: int = 0) -> Any:
    rows, columns = _matrix_shape(arr)
    return tril_indices(rows, k, columns, device=placement(None, arr))


@implements(np.triu_indices_from)
def triu_indices_from(arr: Any, k: int = 0) -> Any:
    rows, columns = _matrix_shape(arr)
    return triu_indices(rows, k, columns, device=placement(None, arr))
