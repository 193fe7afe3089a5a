"""The buffer pool.

pyopencl's own pool cannot hold buffers backed by NumPy's huge pages, which stream much faster
on CPU runtimes, and it never gives idle memory back.
"""

from __future__ import annotations

import threading
from collections import defaultdict
from functools import partial
from weakref import ref

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator

from .errors import DeviceFullError
from .traits import BUFFER_PADDING

OUT_OF_MEMORY = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
)
_PAGE = 4096
_HUGE_PAGE_THRESHOLD = 1 << 22  # NumPy asks for huge pages from this size on


class Block:
    """The use of a buffer. The queue is in order, so the pool may lend it again once this dies."""

    __slots__ = ("__weakref__", "buffer")
    buffer: cl.Buffer


class _Stock:
    """A buffer that the pool owns."""

    __slots__ = ("buffer", "loan", "shelve", "size")

    def __init__(self, buffer: cl.Buffer, size: int, shelf: dict[_Stock, object]) -> None:
        self.buffer, self.size = buffer, size
        self.loan = ref(Block())
        # Unlike a `__del__`, this callback runs no Python code, which would swallow a Ctrl-C.
        self.shelve = partial(shelf.__setitem__, self)


class Pool:
    def __init__(self, queue: cl.CommandQueue, lock: threading.RLock, host_backed: bool) -> None:
        self._queue = queue
        self._allocate = ImmediateAllocator(queue)
        self._host_backed = host_backed
        self._stock: set[_Stock] = set()
        self._shelves: defaultdict[int, dict[_Stock, object]] = defaultdict(dict)
        self._lock = lock
        self.capacity: int = queue.device.global_mem_size
        self.largest_block: int = queue.device.max_mem_alloc_size - BUFFER_PADDING
        self.reserved_bytes = 0
        """Bytes taken from the driver, in use or idle."""
        self.lent_bytes = 0
        """The sum of all loans so far."""

    @property
    def idle_bytes(self) -> int:
        return sum(size * len(shelf) for size, shelf in list(self._shelves.items()))

    def has_room(self, nbytes: int) -> bool:
        """Whether a buffer that only saves time can be spared."""
        excess = self.reserved_bytes + nbytes - self.capacity * 3 // 4
        return excess <= 0 or excess <= self.idle_bytes

    def check_size(self, nbytes: int) -> None:
        """Refuse what could never be stored. Some drivers hang on a size past their limit."""
        if nbytes > self.largest_block:
            raise MemoryError(
                f"Unable to allocate {nbytes:,} bytes: one array on this device "
                f"holds at most {self.largest_block:,}"
            )

    def size_class(self, nbytes: int) -> int:
        """Round up to one of 16 sizes an octave."""
        self.check_size(nbytes)
        step = max(256, 1 << max(nbytes.bit_length() - 5, 0))
        return min(-(-nbytes // step) * step, self.largest_block)

    def take(self, size_class: int) -> Block:
        """Needs the device's lock."""
        shelf = self._shelves[size_class]
        stock = shelf.popitem()[0] if shelf else self._grow(size_class)
        self.lent_bytes += size_class
        block = Block()
        block.buffer = stock.buffer
        stock.loan = ref(block, stock.shelve)
        return block

    def allocate(self, nbytes: int) -> Block:
        with self._lock:
            return self.take(self.size_class(nbytes))

    def release_idle(self) -> None:
        """Give the idle buffers back to the driver."""
        with self._lock:
            idle = [stock for stock in self._stock if stock.loan() is None]
            if idle:
                self._queue.finish()  # queued kernels may still use the host memory behind them
            for stock in idle:
                self._shelves[stock.size].pop(stock, None)
                self.reserved_bytes -= stock.size
                self._stock.remove(stock)
                del stock.buffer, stock.shelve

    def _grow(self, size: int) -> _Stock:
        crowded = self.reserved_bytes + size > self.capacity * 3 // 4
        if (crowded or size >= _PAGE) and self.idle_bytes > (0 if crowded else self.capacity // 8):
            self.release_idle()
        buffer = self._try_to_create(size)
        if buffer is None:
            self.release_idle()
            buffer = self._try_to_create(size)
        if buffer is None:
            raise DeviceFullError(
                f"Unable to allocate {size:,} bytes: the device is full. "
                f"Arrays hold {self.reserved_bytes:,} of its {self.capacity:,} bytes"
            )
        stock = _Stock(buffer, size, self._shelves[size])
        self.reserved_bytes += size
        self._stock.add(stock)
        return stock

    def _try_to_create(self, size: int) -> cl.Buffer | None:
        if self.reserved_bytes + size > self.capacity:
            return None
        try:
            return self._create(size + BUFFER_PADDING)
        except MemoryError:
            return None
        except cl.Error as error:
            if error.code not in OUT_OF_MEMORY:
                raise
            return None

    def _create(self, nbytes: int) -> cl.Buffer:
        if not self._host_backed or nbytes < _HUGE_PAGE_THRESHOLD:
            return self._allocate(nbytes)
        pages = np.empty(nbytes + _PAGE, np.uint8)
        start = -pages.ctypes.data % _PAGE
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return cl.Buffer(self._queue.context, flags, hostbuf=pages[start : start + nbytes])
