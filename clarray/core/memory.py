"""What the buffer pool holds, for users."""

from __future__ import annotations

from typing import NamedTuple

from ..runtime.discovery import DeviceLike, resolve_device, used_devices
from . import storage


class MemoryInfo(NamedTuple):
    """A device's memory, in bytes."""

    used: int
    """In the buffers of arrays, and in those that pending work reads."""
    idle: int
    """Kept for reuse. `free_memory` gives it back."""
    total: int
    largest_array: int


def memory_info(device: DeviceLike = None) -> MemoryInfo:
    """The bytes that clarray holds on a device, by default the default one, and its limits."""
    target = resolve_device(device)
    with target.lock:
        pool = target.pool
        idle = pool.idle_bytes
        return MemoryInfo(pool.reserved_bytes - idle, idle, pool.capacity, pool.largest_block)


def free_memory(device: DeviceLike = None) -> int:
    """Give idle buffers back to the driver, by default on every device. Returns their bytes."""
    storage.forget_uploads()
    freed = 0
    for each in used_devices() if device is None else [resolve_device(device)]:
        with each.lock:
            before = each.pool.reserved_bytes
            each.pool.release_idle()
            freed += before - each.pool.reserved_bytes
    return freed
