"""Launching hand-written kernels, for work that is no map or reduction: scans, sorts, products."""

from __future__ import annotations

import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..graph import access, pending
from ..ops.library import assemble
from ..runtime import transfer
from ..runtime.errors import NotOnDevice
from ..runtime.profiling import count_launch
from . import storage
from .gpuarray import GpuArray


def dense(array: GpuArray) -> GpuArray:
    """The array if it is C-contiguous from the start of its buffer, else such a copy."""
    return array if array._layout.c_contiguous and not array._offset else array.copy()


def element_offset(array: GpuArray) -> int:
    """Where the array's first element lies in the buffer that `launch` passes."""
    return array._offset


def launch(
    label: str,
    source: str,
    items: tuple[int, ...],
    group: tuple[int, ...],
    inputs: Sequence[GpuArray],
    outputs: Sequence[GpuArray],
    parameters: Sequence[int] = (),
    width: int = 4,
    updated: GpuArray | None = None,
) -> None:
    """Compute the inputs, then queue the one kernel in `source`, built once for each text.

    It takes the whole buffer of each input and each output, then one struct of `long` members
    holding `parameters`. Outputs are written in place, so nothing pending may have read them: take
    them from `storage.empty`. The source may call the helpers in ops/cl, with `$N` as `width`.
    `updated` is any array that the kernel changes in place; its buffer follows the outputs.
    """
    arrays = [*inputs, *outputs] + ([] if updated is None else [updated])
    device = arrays[0].device
    if not device.traits.float64 and "double" in source:
        raise NotOnDevice(f"{device.name} has no float64")
    packed = struct.pack(f"={len(parameters) or 1}q", *parameters or (0,))
    with device.lock:
        nodes = [access.readable(array._cell) for array in inputs]
        nodes += [array._cell.node for array in outputs]
        pending.evaluate(device, [node for node in nodes if node.args])
        if updated is not None:
            access.claim(updated._cell)
            nodes.append(updated._cell.node)
        kernel = device.kernel(assemble(source, width))
        arguments = [*[node.block.buffer for node in nodes], packed]
        nbytes = sum([array._layout.nbytes for array in arrays])
        pending.making_room(device, device.launch, kernel, items, group, arguments, label, nbytes)


@contextmanager
def host_views(label: str, *arrays: GpuArray) -> Iterator[list[NDArray[Any]]]:
    """NumPy views of the arrays' own memory, for a device that shares the host's.

    They are valid only inside the block. Write only to arrays fresh from `storage.empty`.
    """
    device = arrays[0].device
    with device.lock, ExitStack() as stack:
        storage.evaluate(*arrays)
        blocks = dict.fromkeys(array._cell.node.block for array in arrays)
        memory = {block: stack.enter_context(transfer.mapped(device, block)) for block in blocks}
        start = time.perf_counter()
        yield [
            np.ndarray(
                a.shape, a.dtype, memory[a._cell.node.block], a._offset * a.itemsize, a.strides
            )
            for a in arrays
        ]
        seconds, nbytes = time.perf_counter() - start, sum(a.nbytes for a in arrays)
        count_launch(device, None, f"{label}, by NumPy in the device's memory", seconds, nbytes)
