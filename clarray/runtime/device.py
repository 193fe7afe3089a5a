"""One OpenCL device: its queue, its pool and the kernels built for it."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyopencl as cl

from .bandwidth import measure_copy
from .building import build_kernel
from .errors import DeviceFullError, ForkedError, Lost
from .memory import OUT_OF_MEMORY, Block, Pool
from .profiling import ACTIVE, count_launch
from .traits import Traits

_Value = TypeVar("_Value")
_PACING = 1024  # launches between waits for earlier ones, which bounds the driver's queue
_FLUSH_FROM = 32 << 20  # bytes of traffic that hide the cost of making sure that a kernel starts
_PATIENCE = [1e-4] * 100 + [0.01] * 1000  # pauses, of 10 seconds in all


class Kernel(NamedTuple):
    handle: cl.Kernel
    pointer: ctypes.c_void_p
    buffer_indices: range
    set_buffer: Callable[[int, cl.Buffer], None]
    set_bytes: Callable[[int, bytes], None]


@lru_cache(maxsize=4096)
def _geometry(items: tuple[int, ...], group: tuple[int, ...]) -> tuple[int, Any, Any]:
    sizes = ctypes.c_size_t * len(items)
    return len(items), ctypes.byref(sizes(*items)), ctypes.byref(sizes(*group))


@cache
def _enqueue_function() -> Callable[..., int]:
    """pyopencl makes an event for every launch, which is a quarter of a small one's cost."""
    loader = ctypes.CDLL("OpenCL" if sys.platform == "win32" else cl._cl.__file__)
    return loader.clEnqueueNDRangeKernel


class _OnceOpen(Generic[_Value]):
    """An attribute that opens the device. `cached_property` has a lock that could cross its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, device: Device | None, owner: type) -> _Value:
        return device._open()[self._name] if device else self  # type: ignore[return-value]


class Device:
    """An OpenCL device. Get one from `devices()`."""

    context = _OnceOpen[cl.Context]()
    """The pyopencl context that holds this device's arrays."""
    queue = _OnceOpen[cl.CommandQueue]()
    """The in-order pyopencl queue that runs all work on this device."""
    pool = _OnceOpen[Pool]()

    def __init__(self, handle: cl.Device, index: int, queue: cl.CommandQueue | None = None) -> None:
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
        self.launches = 0
        """Exact even after a Ctrl-C, so that a caller can tell whether its kernel was queued."""
        self.staging: list[Any] = []
        """Pinned host buffers for large transfers."""
        self._given_queue = queue
        self._pacer: cl.Event | None = None
        self._submit_from = _FLUSH_FROM
        # The graph layer's state for this device.
        self.plans: dict[tuple[Any, ...], Any] = {}
        self.pending: list[Any] = []
        self.next_memory_review = self.count_reviews = self.new_cuts = 0
        self.cuts: set[bytes] = set()

    def __repr__(self) -> str:
        return f"<Device {self.index}: {self.name} ({self.platform})>"

    def __copy__(self) -> Device:
        return self

    def __deepcopy__(self, memo: object) -> Device:
        return self

    @property
    def is_open(self) -> bool:
        return "pool" in vars(self)

    def _open(self) -> dict[str, Any]:
        with self.lock:
            if not self.is_open:
                given = self._given_queue
                # Intel's runtime lets a context die under its queue, so it is held here.
                context = given.context if given else cl.Context([self.handle])
                queue = given or cl.CommandQueue(context)
                self._require_an_answer(queue)
                pool = Pool(queue, self.lock, self.shares_host_memory)
                self._enqueue = _enqueue_function()
                self._queue_pointer = ctypes.c_void_p(queue.int_ptr)
                vars(self).update(context=context, queue=queue, pool=pool)
                self._closer = weakref.finalize(
                    self, _close, weakref.ref(self), self.lock, context, queue, pool
                )
                if _is_exiting():
                    self._submit_from = 0
            return vars(self)

    def _require_an_answer(self, queue: cl.CommandQueue) -> None:
        """A driver that other code started before a fork takes work and never does it."""
        if self._given_queue is None:
            buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4)
            event = cl.enqueue_fill_buffer(queue, buffer, np.int32(0), 0, 4)
            queue.flush()
            for pause in _PATIENCE:
                if event.command_execution_status <= cl.command_execution_status.COMPLETE:
                    return
                time.sleep(pause)
            _keep_for_ever(queue, buffer, event)
            raise ForkedError

    @cached_property
    def _timing_queue(self) -> cl.CommandQueue:
        timed = cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(self.context, self.handle, timed)

    def _idle_timing_queue(self) -> cl.CommandQueue:
        self.queue.finish()
        return self._timing_queue

    def _build(self, source: str) -> Kernel:
        """Build a program of one kernel, whose arguments are buffers and then one struct."""
        kernel = build_kernel(self.context, self.handle, source)
        for counters in ACTIVE:
            counters.compiles += 1
        pointer, indices = ctypes.c_void_p(kernel.int_ptr), range(kernel.num_args - 1)
        # `set_arg` tries other types before bytes, which takes 100 times as long.
        return Kernel(kernel, pointer, indices, kernel.set_arg, kernel._set_arg_buf)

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
        _, pointer, buffer_indices, set_buffer, set_bytes = kernel
        for index in buffer_indices:
            set_buffer(index, arguments[index])
        set_bytes(buffer_indices.stop, arguments[-1])
        queue, event = self._queue_pointer, None
        if ACTIVE:
            queue = ctypes.c_void_p(self._idle_timing_queue().int_ptr)
            event = (ctypes.c_void_p * 1)()
        elif not self.launches % _PACING:
            self._pace()
        rank, sizes, group_sizes = _geometry(items, group)
        self.launches += 1  # Python checks for signals only once the next call has returned
        try:
            status = self._enqueue(queue, pointer, rank, None, sizes, group_sizes, 0, None, event)
        except BaseException:
            if event:  # the main queue must not overtake it
                self._timing_queue.finish()
            raise
        if status:
            self.launches -= 1
            failure = DeviceFullError if status in OUT_OF_MEMORY else RuntimeError
            cause = cl.status_code.to_string(status, "error %d")
            raise failure(f"{self.name} could not launch a kernel ({label}): {cause}")
        if event:
            self._count(cl.Event.from_int_ptr(event[0], False), kernel.handle, label, bytes_moved)
        elif bytes_moved >= self._submit_from:
            self._submit()

    def _submit(self) -> None:
        """Once Python exits, nothing later would wait for the work."""
        if self._submit_from:
            self.queue.flush()
        else:
            self.queue.finish()

    def _pace(self) -> None:
        earlier, self._pacer = self._pacer, cl.enqueue_marker(self.queue)
        self.queue.flush()
        if earlier:
            earlier.wait()

    def _count(self, event: cl.Event, kernel: cl.Kernel | None, label: str, nbytes: int) -> None:
        event.wait()
        count_launch(self, kernel, label, (event.profile.end - event.profile.start) / 1e9, nbytes)

    def copy(self, source: Block, byte_offset: int, target: Block, nbytes: int) -> None:
        """Copy bytes to the start of `target`. Unlike a kernel, this reads no byte past them."""
        with self.lock:
            queue = self._idle_timing_queue() if ACTIVE else self.queue
            event = cl.enqueue_copy(
                queue, target.buffer, source.buffer, src_offset=byte_offset, byte_count=nbytes
            )
            if queue is not self.queue:
                self._count(event, None, "snapshot of shared memory", 2 * nbytes)
            elif nbytes >= self._submit_from:
                self._submit()

    @cached_property
    def copy_bandwidth(self) -> float:
        """Bytes read plus written a second by the driver's own copy, measured when first asked."""
        with self.lock:
            return measure_copy(self.queue, self.pool, (256 if self.is_gpu else 64) << 20)

    def finish(self) -> None:
        """Wait for the work that is queued."""
        with self.lock:
            self.queue.finish()

    def abandon(self) -> None:
        """In a forked child, make every use of the device raise."""
        if self.is_open:
            self._closer.detach()
        _keep_for_ever(dict(vars(self)))
        unusable = ("lock", "context", "queue", "pool") if self.is_open else ("lock",)
        vars(self).update(dict.fromkeys(unusable, Lost()))

    def check(self) -> None:
        """Raise unless a kernel builds and runs: some runtimes list devices they cannot drive."""
        if not self.handle.endian_little:
            raise RuntimeError("clarray's kernels need a little-endian device")
        # An embedded device may lack `long`, which the kernels need.
        source = "kernel void check(global int *out, long value) { *out = value; }"
        with self.lock:
            kernel, result = build_kernel(self.context, self.handle, source), np.zeros(1, np.int32)
            block = self.pool.allocate(result.nbytes)
            kernel(self.queue, (1,), (1,), block.buffer, np.int64(42))
            cl.enqueue_copy(self.queue, result, block.buffer)
        if result[0] != 42:
            raise RuntimeError("a test kernel gave a wrong result")


def _close(
    alive: weakref.ref[Device], lock: Any, _: object, queue: cl.CommandQueue, __: Pool
) -> None:
    """At exit, or when a device is dropped: kernels must not outlive the buffers that they use."""
    with lock:
        if device := alive():
            device._submit_from = 0
        queue.finish()


def _is_exiting() -> bool:
    return not threading.main_thread().is_alive()


def _keep_for_ever(*handles: object) -> None:
    """Releasing a handle in a forked child would release the parent's too, or hang."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(handles))


def _read_traits(handle: cl.Device) -> Traits:
    native_form = "cpu" if handle.type & cl.device_type.CPU else "gpu"
    form = os.environ.get("CLARRAY_KERNEL_FORM") or native_form
    if form not in ("cpu", "gpu"):
        raise ValueError(f"CLARRAY_KERNEL_FORM must be 'cpu' or 'gpu', not {form!r}")
    most_items = min(handle.max_work_group_size, handle.max_work_item_sizes[0])
    return Traits(
        gpu=form == "gpu",
        float64="cl_khr_fp64" in handle.extensions,
        compute_units=handle.max_compute_units,
        group_size=min(256, 1 << most_items.bit_length() - 1),
        local_bytes=min(handle.local_mem_size, 48 << 10 if form == "gpu" else 256 << 10),
        parameter_bytes=handle.max_parameter_size,
    )
