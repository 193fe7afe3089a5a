"""pyopencl's arrays as blocks, and blocks as pyopencl's arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyopencl as cl

from .device import Device
from .discovery import device_of_queue
from .memory import Block

if TYPE_CHECKING:
    from pyopencl.array import Array


def export(device: Device, block: Block, keepsake: object, **layout: Any) -> Array:
    """An array with `pyopencl.array.Array`'s keywords, whose buffer keeps `keepsake` alive."""
    from pyopencl.array import Array

    buffer = cl.Buffer.from_int_ptr(block.buffer.int_ptr)
    buffer.clarray_keepsake = keepsake
    return Array(device.queue, data=buffer, **layout)


def adopt(array: Array) -> tuple[Device, Block, bool]:
    """The array's device, its buffer, and whether kernels may write to that."""
    from pyopencl.array import Array

    if not isinstance(array, Array):
        raise TypeError(f"from_pyopencl takes a pyopencl.array.Array, not {type(array).__name__}")
    if array.queue is None:
        raise ValueError("the array has no queue: pass `array.with_queue(queue)`")
    block, writable = Block(), True
    block.buffer = buffer = array.base_data
    if array.size:
        if not isinstance(buffer, cl.MemoryObjectHolder):
            raise TypeError(f"the array must be in a buffer, not in a {type(buffer).__name__}")
        flags = buffer.get_info(cl.mem_info.FLAGS)
        # Such memory may be unaligned, and its owner may free it under a kernel that is queued.
        if flags & cl.mem_flags.USE_HOST_PTR and not hasattr(buffer, "clarray_keepsake"):
            raise ValueError("a USE_HOST_PTR buffer cannot be shared: upload it with `asarray`")
        writable = not flags & cl.mem_flags.READ_ONLY
    device = device_of_queue(array.queue)
    with device.lock:
        array.finish()  # its events may be those of other queues
    return device, block, writable
