"""Copies between host memory and device buffers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from .device import Device
from .memory import Block
from .profiling import DOWNLOAD, UPLOAD, count_host_event

Bytes = NDArray[np.uint8]

_PIECE = 8 << 20
_MAX_LANES = 12
_STAGED_FROM = 16 << 20


def _open_lane(device: Device) -> Bytes:
    pinned = cl.Buffer(device.context, cl.mem_flags.ALLOC_HOST_PTR, _PIECE)
    access = cl.map_flags.READ | cl.map_flags.WRITE
    return cl.enqueue_map_buffer(device.queue, pinned, access, 0, (_PIECE,), np.uint8)[0]


def _staged(device: Device, host: NDArray[Any], move: Callable[[Bytes, Bytes, int], None]) -> None:
    """Let threads move pieces, each through a pinned buffer of its own. Needs `device.lock`.

    A driver copies pageable memory on one thread, at a fraction of the bus's speed.
    """
    data = host.reshape(-1).view(np.uint8)
    starts = iter(range(0, data.size, _PIECE))

    def work(pinned: Bytes) -> None:
        for start in starts:
            piece = data[start : start + _PIECE]
            move(piece, pinned[: piece.size], start)

    count = min(-(-data.size // _PIECE), _MAX_LANES, os.cpu_count() or 1)
    device.staging += [_open_lane(device) for _ in range(count - len(device.staging))]
    with ThreadPoolExecutor(count) as threads:
        others = []
        with suppress(RuntimeError):  # no thread starts once Python has begun to exit
            for pinned in device.staging[1:count]:
                others.append(threads.submit(work, pinned))
        work(device.staging[0])
    for other in others:
        other.result()


def _is_worth_staging(device: Device, host: NDArray[Any]) -> bool:
    return host.nbytes >= _STAGED_FROM and not device.shares_host_memory


def upload(device: Device, block: Block, host: NDArray[Any]) -> None:
    """Copy a C-contiguous array to the start of `block`. `host` may change once this returns."""

    def move(piece: Bytes, pinned: Bytes, start: int) -> None:
        pinned[:] = piece
        with device.bus_lock:
            cl.enqueue_copy(device.queue, block.buffer, pinned, dst_offset=start)

    if host.nbytes:
        count_host_event(UPLOAD, host.nbytes)
        with device.lock:
            if _is_worth_staging(device, host):
                _staged(device, host, move)
            else:
                cl.enqueue_copy(device.queue, block.buffer, host)


def download(device: Device, block: Block, byte_offset: int, host: NDArray[Any]) -> None:
    """Fill a non-empty C-contiguous array from `block`, after the work queued so far."""

    def move(piece: Bytes, pinned: Bytes, start: int) -> None:
        with device.bus_lock:
            cl.enqueue_copy(device.queue, pinned, block.buffer, src_offset=byte_offset + start)
        piece[:] = pinned

    count_host_event(DOWNLOAD, host.nbytes)
    with device.lock:
        if _is_worth_staging(device, host):
            _staged(device, host, move)
        else:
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
