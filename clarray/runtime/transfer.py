"""Copies between host memory and device buffers."""

from __future__ import annotations

import os
import threading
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
_Move = Callable[[Callable[..., None], Bytes, Bytes, int], None]

_PIECE = 8 << 20
_MAX_LANES = 12
_STAGED_FROM = 16 << 20


def _open_lane(device: Device) -> tuple[threading.Lock, Bytes]:
    pinned = cl.Buffer(device.context, cl.mem_flags.ALLOC_HOST_PTR, _PIECE)
    access = cl.map_flags.READ | cl.map_flags.WRITE
    host, _ = cl.enqueue_map_buffer(device.queue, pinned, access, 0, (_PIECE,), np.uint8)
    return threading.Lock(), host


def _staged(device: Device, host: NDArray[Any], move: _Move) -> None:
    """Let threads move pieces, each through a pinned buffer of its own. Needs `device.lock`.

    A driver copies pageable memory on one thread, at a fraction of the bus's speed.
    """
    data, turn, ended = host.reshape(-1).view(np.uint8), threading.Lock(), False
    starts = iter(range(0, data.size, _PIECE))

    def copy(target: Any, source: Any, **offset: int) -> None:
        with turn:  # OpenCL leaves writes to one buffer from several queues undefined
            if not ended:
                cl.enqueue_copy(device.queue, target, source, **offset)

    def work(in_use: threading.Lock, pinned: Bytes) -> None:
        with in_use:  # a thread of a transfer that was interrupted may still have it
            for start in starts:
                if not ended:
                    piece = data[start : start + _PIECE]
                    move(copy, piece, pinned[: piece.size], start)

    count = min(-(-data.size // _PIECE), _MAX_LANES, os.cpu_count() or 1)
    device.staging += [_open_lane(device) for _ in range(count - len(device.staging))]
    threads, others = ThreadPoolExecutor(count), []
    try:
        with suppress(RuntimeError):  # no thread starts once Python has begun to exit
            for lane in device.staging[1:count]:
                others.append(threads.submit(work, *lane))
        work(*device.staging[0])
        for other in others:
            other.result()
    finally:
        ended = True
        with turn:  # from here on no thread touches the queue
            threads.shutdown(wait=False)


def _is_worth_staging(device: Device, host: NDArray[Any]) -> bool:
    return host.nbytes >= _STAGED_FROM and not device.shares_host_memory


def upload(device: Device, block: Block, host: NDArray[Any]) -> None:
    """Copy a C-contiguous array to the start of `block`. `host` may change once this returns."""

    def move(copy: Callable[..., None], piece: Bytes, pinned: Bytes, start: int) -> None:
        pinned[:] = piece
        copy(block.buffer, pinned, dst_offset=start)

    if host.nbytes:
        count_host_event(UPLOAD, host.nbytes)
        with device.lock:
            if _is_worth_staging(device, host):
                _staged(device, host, move)
            else:
                cl.enqueue_copy(device.queue, block.buffer, host)


def download(device: Device, block: Block, byte_offset: int, host: NDArray[Any]) -> None:
    """Fill a non-empty C-contiguous array from `block`, after the work queued so far."""

    def move(copy: Callable[..., None], piece: Bytes, pinned: Bytes, start: int) -> None:
        copy(pinned, block.buffer, src_offset=byte_offset + start)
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
