"""Sorting along the last axis of an array that is not empty. Results are in C order.

A CPU device hands its own memory to NumPy's vectorised sort, which no portable kernel matches.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import GpuArray, elementwise, kernels, primitives
from ..core.primitives import open_grid
from ..ops.ctype import INT64
from ..ops.formula import Formula
from ..runtime.errors import NotOnDevice
from . import sort_kernels
from .sort_keys import complex_keys, keys_of

_UINT32, _UINT64 = np.dtype(np.uint32), np.dtype(np.uint64)
_PACK = Formula("pack", "upsample($0, $1)", (_UINT32, _UINT32), _UINT64)
_POSITION = Formula("unpack", "convert_long$N(convert_uint$N($0))", (_UINT64,), INT64)


def sorts_with_numpy(array: GpuArray) -> bool:
    return array.device.shares_host_memory and not array.device.traits.gpu


def rearranged_by_numpy(rows: GpuArray, method: str, *args: Any, **options: Any) -> GpuArray:
    """A copy of `rows`, after one of `ndarray`'s in-place methods."""
    result = rows.copy()
    with kernels.host_views("sort", result) as (host,):
        getattr(host, method)(*args, **options)
    return result


def sorted_rows(rows: GpuArray, stable: bool = False) -> GpuArray:
    """`stable` shows only in the order of the two zeros and of unlike NaNs."""
    if sorts_with_numpy(rows):
        # NumPy's stable sort of bytes counts them, which is its quickest.
        stable = rows.itemsize == 1 or (stable and rows.dtype.kind in "fc")
        return rearranged_by_numpy(rows, "sort", stable=stable)
    if rows.dtype.kind == "c":
        return take_in_rows(rows, row_order(rows))
    return sort_kernels.sort_rows(rows, values=True, order=False)[0]


def row_order(rows: GpuArray) -> GpuArray:
    """The stable argsort."""
    if rows.dtype.kind == "c":
        return lexical_order(complex_keys(rows))
    if not sorts_with_numpy(rows):
        return sort_kernels.sort_rows(rows, values=False, order=True)[1]
    keys = keys_of(rows)
    if rows.itemsize == 8:
        return lexical_order([keys.astype(_UINT32), (keys >> 32).astype(_UINT32)])
    # Sorting keys with their positions attached is stable, and quicker than NumPy's argsort.
    if rows.shape[-1] > 2**32:
        raise NotOnDevice("a sorted axis must be shorter than 2**32")
    positions = primitives.positions(rows.shape[-1:], _UINT32, rows.device)
    packed = rearranged_by_numpy(elementwise.apply(_PACK, keys, positions), "sort")
    return elementwise.apply(_POSITION, packed)


def sorted_rows_and_order(rows: GpuArray) -> tuple[GpuArray, GpuArray]:
    if sorts_with_numpy(rows) or rows.dtype.kind == "c":
        order = row_order(rows)
        return take_in_rows(rows, order), order
    return sort_kernels.sort_rows(rows, values=True, order=True)


def lexical_order(keys: Sequence[GpuArray]) -> GpuArray:
    """The stable order by keys of one shape, of which the last counts most."""
    order = row_order(keys[0])
    for key in keys[1:]:
        order = take_in_rows(order, row_order(take_in_rows(key, order)))
    return order


def take_in_rows(rows: GpuArray, columns: Any) -> GpuArray:
    """`take_along_axis` on the last axis, for positions that are known to be in range."""
    *leading, _ = open_grid(rows.shape, rows.device)
    return primitives.gather(rows, [*leading, columns])


def take_unchecked(array: GpuArray, positions: Any, axis: int) -> Any:
    """`np.take` without its wait for a range check."""
    return array.take(positions, axis, mode="clip")
