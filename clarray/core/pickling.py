"""The stored form of an array: host data and no OpenCL handle.

Pickles name this module and `restore`, so neither may move or change its arguments. A new
form takes a new version number, and `restore` keeps opening the old ones.
"""

from __future__ import annotations

from typing import Any

from . import convert
from .gpuarray import SCALAR, GpuArray

FORMAT_VERSION = 1


def reduce(array: GpuArray) -> tuple[Any, ...]:
    return restore, (FORMAT_VERSION, array.to_numpy(), bool(array._flags & SCALAR))


def restore(version: int, *contents: Any) -> GpuArray:
    """Open a pickled array on the default device. Format 1 has an ndarray and `is_scalar`."""
    if version != FORMAT_VERSION:
        raise ValueError(f"this array was pickled in format {version}; upgrade clarray to open it")
    host, is_scalar = contents
    array = convert.asarray(host)
    return array[()] if is_scalar else array
