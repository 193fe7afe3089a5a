"""Copies between host memory and device buffers."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from .device import Device
from .memory import Block
from .profiling import ACTIVE

Bytes = NDArray[np.uint8]

_PIECE = 8 << 20
_MAX_LANES = 12
_STAGED_FROM = 16 << 20


class _Staging:
    """Threads that each move pieces through a pinned buffer of their own.

    A driver copies pageable memory on one thread, at a fraction of the bus's speed.
    """

    def __init__(self, device: Device) -> None:
        self._lock = threading.Lock()
        self._context = device.queue.context
        self._lanes: list[tuple[cl.CommandQueue, Bytes]] = []

    def _open_lane(self) -> tuple[cl.CommandQueue, Bytes]:
        queue = cl.CommandQueue(self._context)
        pinned = cl.Buffer(queue.context, cl.mem_flags.ALLOC_HOST_PTR, _PIECE)
        access = cl.map_flags.READ | cl.map_flags.WRITE
        return queue, cl.enqueue_map_buffer(queue, pinned, access, 0, (_PIECE,), np.uint8)[0]

    def run(self, host: Bytes, move: Callable[[cl.CommandQueue, Bytes, Bytes, int], None]) -> None:
        starts = iter(range(0, host.size, _PIECE))

        def work(lane: tuple[cl.CommandQueue, Bytes]) -> None:
            queue, pinned = lane
            for start in starts:
                piece = host[start : start + _PIECE]
                move(queue, piece, pinned[: piece.size], start)

        count = min(-(-host.size // _PIECE), _MAX_LANES, os.cpu_count() or 1)
        with self._lock, ThreadPoolExecutor(count) as threads:
            self._lanes += [self._open_lane() for _ in range(count - len(self._lanes))]
            list(threads.map(work, self._lanes[:count]))


_staging = cache(_Staging)


def upload(device: Device, block: Block, host: NDArray[Any]) -> None:
    """Copy a C-contiguous array to the start of `block`. `host` may change once this returns."""

    def move(queue: cl.CommandQueue, piece: Bytes, pinned: Bytes, start: int) -> None:
        pinned[:] = piece
        cl.enqueue_copy(queue, block.buffer, pinned, dst_offset=start)

    for counters in ACTIVE:
        counters.bytes_to_device += host.nbytes
    if host.nbytes >= _STAGED_FROM and not device.shares_host_memory:
        device.finish()  # queued kernels may still use the block's last contents
        _staging(device).run(host.reshape(-1).view(np.uint8), move)
    elif host.nbytes:
        with device.lock:
            cl.enqueue_copy(device.queue, block.buffer, host)


def download(device: Device, block: Block, byte_offset: int, host: NDArray[Any]) -> None:
    """Fill a C-contiguous array from `block`, after the work queued so far."""

    def move(queue: cl.CommandQueue, piece: Bytes, pinned: Bytes, start: int) -> None:
        cl.enqueue_copy(queue, pinned, block.buffer, src_offset=byte_offset + start)
        piece[:] = pinned

    for counters in ACTIVE:
        counters.bytes_to_host += host.nbytes
    if host.nbytes >= _STAGED_FROM and not device.shares_host_memory:
        device.finish()
        _staging(device).run(host.reshape(-1).view(np.uint8), move)
    elif host.nbytes:
        with device.lock:
            cl.enqueue_copy(device.queue, host, block.buffer, src_offset=byte_offset)


@contextmanager
def mapped(device: Device, block: Block) -> Iterator[Bytes]:
    """The block's bytes as a host array, after the work queued so far. Free on a CPU device."""
    access = cl.map_flags.READ | cl.map_flags.WRITE
    size = block.buffer.size
    host, _ = cl.enqueue_map_buffer(device.queue, block.buffer, access, 0, (size,), np.uint8)
    mapping: Any = host.base
    try:
        yield host
    finally:
        mapping.release(device.queue)
