"""The stored form of an array: host data and no OpenCL handle.

Pickles name this module and `restore`, so neither may move or change its arguments. A new
form takes a new version number, and `restore` keeps opening the old ones.
"""

from __future__ import annotations

from typing import Any

from ..graph.layout import contiguous
from ..graph.node import stored
from ..graph.pending import Cell
from ..runtime.discovery import devices
from ..runtime.errors import ForkedError
from ..runtime.memory import Block
from . import convert
from .gpuarray import SCALAR, GpuArray, wrap

FORMAT_VERSION = 1


def reduce(array: GpuArray) -> tuple[Any, ...]:
    return restore, (FORMAT_VERSION, array.to_numpy(), bool(array._flags & SCALAR))


def restore(version: int, *contents: Any) -> GpuArray:
    """Open a pickled array on the default device. Format 1 has an ndarray and `is_scalar`."""
    if version != FORMAT_VERSION:
        raise ValueError(f"this array was pickled in format {version}; upgrade clarray to open it")
    host, is_scalar = contents
    try:
        array = convert.asarray(host)
    except ForkedError:
        # A pool's worker dies of an error in unpickling, and the pool then waits for ever. This
        # array raises the error when the task asks for a value.
        layout = contiguous(host.dtype, host.shape)
        return wrap(Cell(devices()[0], stored(layout, Block())), layout)
    return array[()] if is_scalar else array
