"""The buffer pool.

pyopencl's own pool cannot hold buffers backed by NumPy's huge pages, which stream much faster
on CPU runtimes, and it never gives idle memory back.
"""

from __future__ import annotations

import threading
from contextlib import suppress

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator

from .traits import BUFFER_PADDING

_PAGE = 4096
_HUGE_PAGE_THRESHOLD = 1 << 22  # NumPy asks for huge pages from this size on


class Block:
    """A buffer on loan from the pool. The queue is in order, so it is reusable once dropped."""

    __slots__ = ("_shelf", "buffer")

    def __init__(self, buffer: cl.Buffer, shelf: list[cl.Buffer]) -> None:
        self.buffer = buffer
        self._shelf = shelf

    def __del__(self) -> None:
        self._shelf.append(self.buffer)


class Pool:
    def __init__(self, queue: cl.CommandQueue, lock: threading.RLock) -> None:
        self._queue = queue
        self._allocate = ImmediateAllocator(queue)
        self._host_backed = bool(queue.device.type & cl.device_type.CPU)
        self._capacity = queue.device.global_mem_size
        self._shelves: dict[int, list[cl.Buffer]] = {}
        self._lock = lock
        self.largest_block: int = queue.device.max_mem_alloc_size - BUFFER_PADDING
        self.reserved_bytes = 0
        """Bytes taken from the driver, in use or idle."""

    @property
    def idle_bytes(self) -> int:
        return sum(size * len(shelf) for size, shelf in list(self._shelves.items()))

    def size_class(self, nbytes: int) -> int:
        """Round up to one of 16 sizes an octave. Some drivers hang on a size past their limit."""
        if nbytes > self.largest_block:
            raise MemoryError(
                f"Unable to allocate {nbytes:,} bytes: one array on this device "
                f"holds at most {self.largest_block:,}"
            )
        step = max(256, 1 << max(nbytes.bit_length() - 5, 0))
        return min(-(-nbytes // step) * step, self.largest_block)

    def take(self, size_class: int) -> Block:
        try:
            shelf = self._shelves[size_class]
            return Block(shelf.pop(), shelf)
        except LookupError:
            return Block(self._grow(size_class), self._shelves.setdefault(size_class, []))

    def allocate(self, nbytes: int) -> Block:
        return self.take(self.size_class(nbytes))

    def release_idle(self) -> None:
        """Give the idle buffers back to the driver."""
        with self._lock:
            released = []
            for size, shelf in list(self._shelves.items()):
                with suppress(IndexError):  # `take` may empty the shelf too, without the lock
                    while True:
                        released.append(shelf.pop())
                        self.reserved_bytes -= size
            self._queue.finish()  # queued kernels may still use the host memory behind them

    def _grow(self, size: int) -> cl.Buffer:
        with self._lock:
            crowded = self.reserved_bytes + size > self._capacity * 3 // 4
            if crowded or (size >= _PAGE and self.idle_bytes > self._capacity // 8):
                self.release_idle()
            if self.reserved_bytes + size > self._capacity:
                raise self._exhausted(size)
            try:
                buffer = self._create(size + BUFFER_PADDING)
            except cl.MemoryError:
                if not self.idle_bytes:
                    raise self._exhausted(size) from None
                self.release_idle()
                return self._grow(size)
            self.reserved_bytes += size
            return buffer

    def _exhausted(self, size: int) -> MemoryError:
        return MemoryError(
            f"Unable to allocate {size:,} bytes: the device is full, "
            f"with {self.reserved_bytes:,} bytes in arrays"
        )

    def _create(self, nbytes: int) -> cl.Buffer:
        if not self._host_backed or nbytes < _HUGE_PAGE_THRESHOLD:
            return self._allocate(nbytes)
        pages = np.empty(nbytes + _PAGE, np.uint8)
        start = -pages.ctypes.data % _PAGE
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return cl.Buffer(self._queue.context, flags, hostbuf=pages[start : start + nbytes])
