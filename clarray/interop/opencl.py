"""Sharing buffers with pyopencl, for hand-written kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core import GpuArray, convert, storage
from ..core.gpuarray import READ_ONLY, wrap
from ..graph import access
from ..graph.layout import contiguous, strided
from ..graph.node import stored
from ..graph.pending import Cell
from ..graph.sharing import Claim, share_for_good
from ..runtime import foreign

if TYPE_CHECKING:
    from pyopencl.array import Array


def to_pyopencl(x: GpuArray, /) -> Array:
    """A `pyopencl.array.Array` over the memory of `x`, on the queue `x.device.queue`.

    Writes through either reach the other for as long as the result, a view of it or its buffer
    lives. Expressions keep the values that `x` had when they were written.
    """
    if not isinstance(x, GpuArray):
        raise TypeError(f"to_pyopencl takes a GpuArray, not {type(x).__name__}")
    x = convert.asarray(x)  # a scalar is immutable, so it gives a copy
    cell = x._cell
    with cell.device.lock:
        access.claim(cell)
        layout = {"shape": x.shape, "strides": x.strides, "offset": x._offset * x.itemsize}
        return foreign.export(cell.device, cell.node.block, Claim(cell), dtype=x.dtype, **layout)


def from_pyopencl(array: Array, /) -> GpuArray:
    """A `GpuArray` over the memory of a `pyopencl.array.Array`. Its work goes to that one's queue.

    Writes through either reach the other. Expressions keep the values that the array had when they
    were written.
    """
    device, block, writable = foreign.adopt(array)
    dtype = storage.device_dtype(array.dtype)
    if dtype != array.dtype:
        raise TypeError(f"a GpuArray holds native byte order, so it cannot share {array.dtype}")
    if not array.size:
        return storage.empty(array.shape, dtype, "C", device)
    in_bytes = array.offset, *array.strides
    if any(n % dtype.itemsize for n in in_bytes):
        raise ValueError(f"the offset and strides must be whole elements of {dtype}")
    offset, *strides = (int(n) // dtype.itemsize for n in in_bytes)
    layout = strided(dtype, tuple(map(int, array.shape)), tuple(strides))
    if offset + layout.low < 0 or (offset + layout.high) * dtype.itemsize > block.buffer.size:
        raise ValueError(f"the array reaches outside its buffer of {block.buffer.size:,} bytes")
    cell = Cell(device, stored(contiguous(dtype, (offset + layout.high,)), block))
    share_for_good(cell)
    shared = wrap(cell, layout, offset, 0 if writable else READ_ONLY)
    return shared if writable else shared[...]  # a view cannot be made writable
