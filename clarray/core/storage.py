"""Making an array's storage, computing it, and moving it to and from the host."""

from __future__ import annotations

import operator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..graph import access, pending
from ..graph.execute import sources
from ..graph.layout import Layout, Shape, contiguous, memory_order
from ..graph.node import Node, Role, copy_of, stored
from ..graph.pending import Cell
from ..ops.ctype import SUPPORTED, DType
from ..runtime import transfer
from ..runtime.device import Device
from ..runtime.discovery import DeviceLike, resolve_device, used_devices
from ..runtime.errors import NotOnDevice
from .gpuarray import READ_ONLY, GpuArray, wrap

_CACHED_UPLOAD_BYTES = 1024


class UnsupportedDtype(NotOnDevice, TypeError):
    """A TypeError for the user who asks for such an array; a reason to fall back otherwise."""


def device_dtype(dtype: DTypeLike) -> DType:
    """The dtype in native byte order."""
    found = np.dtype(dtype)
    found = found if found.isnative else found.newbyteorder("=")
    if found not in SUPPORTED:
        raise UnsupportedDtype(
            f"a GpuArray cannot hold dtype {found}: it holds bool, integers, "
            "float16, float32, float64, complex64 and complex128"
        )
    return found


def refuse_mask(value: Any) -> None:
    """NumPy itself drops the masks of arrays inside a list."""
    if isinstance(value, list | tuple):
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, value))):
            for item in value:
                refuse_mask(item)
    elif isinstance(value, np.ndarray) and hasattr(value, "mask"):
        raise UnsupportedDtype("a GpuArray cannot hold a mask: pass `.filled(value)` or `.data`")


def as_integers(values: Any) -> Shape:
    is_sequence = isinstance(values, tuple | list) or np.ndim(values) > 0
    return tuple(map(operator.index, values if is_sequence else (values,)))


def as_shape(shape: Any) -> Shape:
    lengths = as_integers(shape)
    if min(lengths, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    if len(lengths) > 64:
        raise ValueError(f"maximum supported dimension for an array is 64, found {len(lengths)}")
    return lengths


def axis_order(order: str | None, ndim: int, like: Layout | None = None) -> Shape:
    """The axes from the slowest to the fastest, for an `order=` argument."""
    forwards = tuple(range(ndim))
    letter = order.upper() if isinstance(order, str) else order or ("K" if like else "C")
    if letter == "A" and like:
        letter = "F" if like.is_dense_in(forwards[::-1]) and not like.c_contiguous else "C"
    if letter == "K" and like:
        return like.order
    if letter not in ("C", "F"):
        choices = "'C', 'F', 'A', or 'K'" if like else "'C' or 'F'"
        raise ValueError(f"order must be one of {choices} (got {order!r})")
    return forwards if letter == "C" else forwards[::-1]


def allocate(layout: Layout, device: Device) -> GpuArray:
    """An uninitialised array with a layout that has no gaps."""
    block = pending.allocate(device, layout.nbytes)
    shape = layout.shape if layout.c_contiguous else layout.permuted(layout.order).shape
    in_memory = contiguous(layout.dtype, shape)
    return wrap(Cell(device, stored(in_memory, block)), layout)


def empty(
    shape: Any, dtype: DTypeLike = float, order: str = "C", device: DeviceLike = None
) -> GpuArray:
    lengths = as_shape(shape)
    layout = contiguous(device_dtype(dtype), lengths, axis_order(order, len(lengths)))
    return allocate(layout, resolve_device(device))


def upload(host: NDArray[Any], device: Device) -> GpuArray:
    """A copy on the device, in the same memory order."""
    order = memory_order(host.shape, [host.strides])
    dtype = device_dtype(host.dtype)
    array = allocate(contiguous(dtype, host.shape, order), device)
    transfer.upload(device, array._cell.node.block, np.asarray(host.transpose(order), dtype, "C"))
    return array


def upload_operand(host: NDArray[Any], device: Device) -> GpuArray:
    """A read-only upload. Small ones are remembered, since a transfer waits for the queue."""
    if (
        host.nbytes > _CACHED_UPLOAD_BYTES
        or not host.flags.c_contiguous
        or host.dtype not in SUPPORTED
    ):
        return upload(host, device)
    return _upload_constant(host.tobytes(), host.dtype, host.shape, device)


@lru_cache(maxsize=256)
def _upload_constant(data: bytes, dtype: DType, shape: Shape, device: Device) -> GpuArray:
    array = upload(np.frombuffer(data, dtype).reshape(shape), device)
    array._flags = READ_ONLY
    return array


forget_uploads = _upload_constant.cache_clear


def download(array: GpuArray) -> NDArray[Any]:
    """A host copy, in the same memory order."""
    cell, layout, offset = array._cell, array._layout, array._offset
    in_memory = layout if layout.c_contiguous else layout.permuted(layout.order)
    host = np.empty(in_memory.shape, layout.dtype)
    if layout.size:
        with cell.device.lock:
            node = cell.node
            if layout.size == 1 and _is_element_of_buffer(node, layout):
                node, offset = node.args[0], node.view_offset
            elif not in_memory.c_contiguous or (node.args and not pending.fits(cell.device, node)):
                node, offset = (
                    copy_of(access.read(cell, in_memory, offset), layout.dtype, host.shape),
                    0,
                )
            pending.evaluate(cell.device, [node])
            # Still locked, or another thread could overwrite the element of a snapshot.
            transfer.download(cell.device, node.block, offset * layout.dtype.itemsize, host)
    return host if in_memory is layout else host.transpose(np.argsort(layout.order))


def _is_element_of_buffer(node: Node, layout: Layout) -> bool:
    whole = node.spec.layout
    is_view = node.spec.role is Role.VIEW and whole.size == 1 and whole.dtype == layout.dtype
    return is_view and node.args[0].spec.role is Role.STORED


def evaluate(*arrays: GpuArray) -> None:
    """Start the work for these arrays, together, and do not wait for it."""
    try:
        if len(arrays) == 1:
            cell = arrays[0]._cell
            pending.evaluate(cell.device, (cell.node,))
            return
        cells = [array._cell for array in arrays]
    except AttributeError:
        kinds = ", ".join(type(array).__name__ for array in arrays)
        raise TypeError(f"evaluate takes GpuArrays, not ({kinds})") from None
    for device in {cell.device for cell in cells}:
        pending.evaluate(device, [cell.node for cell in cells if cell.device is device])


def synchronize() -> None:
    """Evaluate every pending array that is still referenced, and wait for the devices."""
    for device in used_devices():
        pending.evaluate_all(device)
        device.finish()


def explain(array: GpuArray) -> str:
    """The OpenCL C that would compute `array`."""
    if not isinstance(array, GpuArray):
        raise TypeError(f"explain takes a GpuArray, not {type(array).__name__}")
    node = array._cell.node
    if not node.args:
        return "// Already computed: no kernel is needed.\n"
    return "\n".join(sources(array.device, [node]))
