"""The speed of the driver's own copy, which is the yardstick for a kernel's."""

from __future__ import annotations

import statistics
import time

import numpy as np
import pyopencl as cl

from .memory import Pool

_BATCH_SECONDS = 0.01
_BATCHES = 5


def measure_copy(queue: cl.CommandQueue, pool: Pool, nbytes: int) -> float:
    """Bytes read plus written a second. Needs the device's lock."""
    nbytes = min(nbytes, pool.largest_block)
    source, target = pool.allocate(nbytes), pool.allocate(nbytes)
    cl.enqueue_copy(queue, source.buffer, np.random.default_rng(0).bytes(nbytes))

    def seconds_each(copies: int) -> float:
        start = time.perf_counter()
        for _ in range(copies):
            cl.enqueue_copy(queue, target.buffer, source.buffer, byte_count=nbytes)
        queue.finish()
        return (time.perf_counter() - start) / copies

    seconds_each(2)
    copies = max(1, int(_BATCH_SECONDS / seconds_each(1)))
    return 2 * nbytes / statistics.median(seconds_each(copies) for _ in range(_BATCHES))
