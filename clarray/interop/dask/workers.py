"""Workers of `dask.distributed`: which device each one uses, and when its pool lets memory go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from distributed import Worker, WorkerPlugin
from distributed.shuffle import _core as shuffle
from tornado.ioloop import PeriodicCallback

from ...core import GpuArray
from ...runtime import discovery

_TIGHT = 0.5  # of the memory limit; Dask starts to spill at 0.6
_WATCH_MILLISECONDS = 100


class DevicePerWorker(WorkerPlugin):  # type: ignore[misc]
    """Gives worker number `n` device `devices[n % len(devices)]`, also when it restarts.

    `devices` holds indices into `clarray.devices()`, or parts of names. The default is every GPU
    of the worker's machine, or its default device if there is none. A worker's number is its name,
    or the end of it: `LocalCluster` counts from 0, and so does `dask worker --name a --nworkers 4`.
    """

    name = "clarray-device-per-worker"

    def __init__(self, devices: Sequence[int | str] | None = None) -> None:
        if isinstance(devices, str) or not all(isinstance(d, int | str) for d in devices or ()):
            raise TypeError(f"devices must be a list of indices or names, not {devices!r}")
        if devices is not None and not devices:
            raise ValueError("devices is empty")
        self.devices = devices

    def setup(self, worker: Any) -> None:
        number = str(worker.name).rpartition("-")[2]
        if not number.isdecimal():
            raise ValueError(
                f"worker {worker.name!r} has no number to pick a device by: "
                "give it a name such as 'node-0'"
            )
        choices = self.devices or [device.index for device in discovery.devices() if device.is_gpu]
        if choices:
            discovery.set_device(choices[int(number) % len(choices)])


def watch_idle_buffers() -> None:
    """Keep the pool of a CPU device from filling this process's workers.

    Dask judges a worker by the memory of its process. A spilled chunk leaves an idle buffer there,
    so the worker would spill everything and then pause for good.
    """
    for worker in list(Worker._instances):
        if worker.memory_manager.memory_limit and worker.status.name in ("running", "paused"):
            _release_if_tight(worker)
            # A paused worker measures no more results. The worker stops this when it closes.
            timer = PeriodicCallback(partial(_release_if_tight, worker), _WATCH_MILLISECONDS)
            if worker.periodic_callbacks.setdefault("clarray", timer) is timer:
                worker.loop.add_callback(timer.start)


def _release_if_tight(worker: Any) -> None:
    for device in discovery.used_devices():
        if (
            device.shares_host_memory
            and device.pool.idle_bytes
            and worker.monitor.get_process_memory() > _TIGHT * worker.memory_manager.memory_limit
        ):
            device.pool.release_idle()


def _as_buffer(otherwise: Callable[[Any], Any], shard: Any) -> Any:
    return np.broadcast_to(b"0", shard.nbytes) if isinstance(shard, GpuArray) else otherwise(shard)


# A large `rechunk` takes the `memoryview` of each piece, only for its size, and has no hook but
# this private one. A worker measures the pieces first, and so has imported this module by then.
if hasattr(shuffle, "_handle_datetime"):
    shuffle._handle_datetime = partial(_as_buffer, shuffle._handle_datetime)
