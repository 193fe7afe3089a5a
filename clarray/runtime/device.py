"""One OpenCL device: its queue, its pool and the kernels built for it."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyopencl as cl

from .errors import ForkedError
from .memory import Pool
from .profiling import ACTIVE
from .traits import Traits

_PACKED_PARAMETERS = np.dtype("V8")  # any void dtype makes pyopencl pass bytes through
_BUILD_LOCK = threading.Lock()  # warning filters belong to the whole process


class Kernel(NamedTuple):
    handle: cl.Kernel
    set_arguments: Callable[..., None]
    pointer: ctypes.c_void_p


@lru_cache(maxsize=4096)
def _size_array(sizes: tuple[int, ...]) -> Any:
    return ctypes.byref((ctypes.c_size_t * len(sizes))(*sizes))


class _Lost:
    """Stands in for a lock, a queue or a pool after a fork, when using it would hang."""

    def _refuse(self, *_: object) -> NoReturn:
        raise ForkedError

    __getattr__ = __enter__ = __exit__ = _refuse


class Device:
    """An OpenCL device. Get one from `devices()`."""

    def __init__(self, handle: cl.Device, index: int) -> None:
        self.handle = handle
        self.index = index
        self.name: str = handle.name.strip()
        self.platform: str = handle.platform.name.strip()
        self.is_gpu = bool(handle.type & cl.device_type.GPU)
        self.shares_host_memory = bool(handle.type & cl.device_type.CPU)
        self.memory_bytes: int = handle.global_mem_size
        self.traits = _read_traits(handle)
        self.lock = threading.RLock()
        """Held for every use of the queue, waits too: NVIDIA's driver crashes otherwise."""
        self.kernel = lru_cache(maxsize=4096)(self._build)
        # The graph layer's state for this device.
        self.plans: dict[tuple[Any, ...], Any] = {}
        self.pending: list[Any] = []
        self.reserved_at_last_review = self.reserved_last_seen = 0

    def __repr__(self) -> str:
        return f"<Device {self.index}: {self.name} ({self.platform})>"

    def __copy__(self) -> Device:
        return self

    def __deepcopy__(self, memo: object) -> Device:
        return self

    @cached_property
    def _connection(self) -> tuple[cl.CommandQueue, Pool]:
        with self.lock:
            if "_connection" not in vars(self):
                # Intel's runtime lets a context die under its queue, so it is held here.
                self._context = cl.Context([self.handle])
                queue = cl.CommandQueue(self._context)
                atexit.register(self.finish)  # kernels must not outlive host-backed buffers
                vars(self)["_connection"] = queue, Pool(queue, self.lock)
            connection: tuple[cl.CommandQueue, Pool] = vars(self)["_connection"]
            return connection

    @cached_property
    def queue(self) -> cl.CommandQueue:
        return self._connection[0]

    @cached_property
    def pool(self) -> Pool:
        return self._connection[1]

    @cached_property
    def _timing_queue(self) -> cl.CommandQueue:
        timed = cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(self.queue.context, properties=timed)

    def _build(self, source: str) -> Kernel:
        """Build a program of one kernel, whose arguments are buffers and then one struct."""
        options = ["-w"]
        if self.handle.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        with _BUILD_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # drivers write logs for kernels that are fine
            (kernel,) = cl.Program(self.queue.context, source).build(options).all_kernels()
            kernel.set_scalar_arg_dtypes([None] * (kernel.num_args - 1) + [_PACKED_PARAMETERS])
        for counters in ACTIVE:
            counters.compiles += 1
        return Kernel(kernel, kernel.set_args, ctypes.c_void_p(kernel.int_ptr))

    @cached_property
    def _enqueue(self) -> Callable[..., int]:
        """pyopencl makes an event for every launch, which is a quarter of a small one's cost."""
        loader = ctypes.CDLL("OpenCL" if sys.platform == "win32" else cl._cl.__file__)
        return partial(loader.clEnqueueNDRangeKernel, ctypes.c_void_p(self.queue.int_ptr))

    def launch(
        self,
        kernel: Kernel,
        items: tuple[int, ...],
        group: tuple[int, ...],
        arguments: Sequence[Any],
        label: str,
        bytes_moved: int,
    ) -> None:
        """Queue a kernel. The caller holds `lock`, since a kernel stores its arguments."""
        handle, set_arguments, pointer = kernel
        set_arguments(*arguments)
        if not ACTIVE:
            if self._enqueue(
                pointer, len(items), None, _size_array(items), _size_array(group), 0, None, None
            ):
                cl.enqueue_nd_range_kernel(self.queue, handle, items, group)  # raises the error
            return
        self.queue.finish()
        event = cl.enqueue_nd_range_kernel(self._timing_queue, handle, items, group)
        event.wait()
        for counters in ACTIVE:
            counters.add_launch(label, (event.profile.end - event.profile.start) / 1e9, bytes_moved)

    def finish(self) -> None:
        with self.lock:
            self.queue.finish()

    def abandon(self) -> None:
        """In a forked child, make every use of the device raise."""
        atexit.unregister(self.finish)
        # Releasing a handle here would release the parent's too, so this object never dies.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        vars(self).update(dict.fromkeys(("lock", "queue", "pool"), _Lost()))

    def check(self) -> None:
        """Raise unless a kernel builds and runs: some runtimes list devices they cannot drive."""
        source = "kernel void check(global int *out, int value) { *out = value; }"
        context, result = self.queue.context, np.zeros(1, np.int32)
        with _BUILD_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            kernel = cl.Program(context, source).build().all_kernels()[0]
        block = self.pool.allocate(result.nbytes)
        kernel(self.queue, (1,), (1,), block.buffer, np.int32(42))
        cl.enqueue_copy(self.queue, result, block.buffer)
        if result[0] != 42:
            raise RuntimeError("a test kernel gave a wrong result")


def _read_traits(handle: cl.Device) -> Traits:
    native_form = "cpu" if handle.type & cl.device_type.CPU else "gpu"
    form = os.environ.get("CLARRAY_KERNEL_FORM") or native_form
    if form not in ("cpu", "gpu"):
        raise ValueError(f"CLARRAY_KERNEL_FORM must be 'cpu' or 'gpu', not {form!r}")
    return Traits(
        gpu=form == "gpu",
        float64="cl_khr_fp64" in handle.extensions,
        compute_units=handle.max_compute_units,
        group_size=min(256, 1 << handle.max_work_group_size.bit_length() - 1),
        local_bytes=min(handle.local_mem_size, 48 << 10 if form == "gpu" else 256 << 10),
        parameter_bytes=handle.max_parameter_size,
    )
