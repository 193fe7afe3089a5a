"""Questions about shapes, dtypes and memory, answered without touching the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import GpuArray
from ..core.dispatch import implements
from ..graph.ghosts import ghost
from ..graph.layout import contiguous


def hollow(value: Any) -> Any:
    """`value` with each device array in it replaced by zeros of its shape that take no memory."""
    if isinstance(value, GpuArray):
        return np.ndarray(value.shape, value.dtype, bytes(value.itemsize), 0, (0,) * value.ndim)
    if type(value) in (list, tuple):
        return type(value)(map(hollow, value))
    return value


def _register(function: Callable[..., Any]) -> None:
    @implements(function)
    def routine(*args: Any, **kwargs: Any) -> Any:
        return function(*hollow(args), **{name: hollow(each) for name, each in kwargs.items()})


for _function in (np.result_type, np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj):
    _register(_function)


@implements(np.shape)
def shape(a: Any) -> tuple[int, ...]:
    return a.shape if isinstance(a, GpuArray) else np.shape(hollow(a))


@implements(np.ndim)
def ndim(a: Any) -> int:
    return len(shape(a))


@implements(np.size)
def size(a: Any, axis: Any = None) -> int:
    return a.size if isinstance(a, GpuArray) and axis is None else np.size(hollow(a), axis)


def _in_one_arena(*arrays: GpuArray) -> list[NDArray[Any]]:
    """Host arrays that overlap as these views of one storage do. Their memory is never touched."""
    end = max((a._offset + a._layout.high) * a.itemsize for a in arrays)
    arena = ghost(contiguous(np.dtype(np.uint8), (end,)))
    return [np.ndarray(a.shape, a.dtype, arena, a._offset * a.itemsize, a.strides) for a in arrays]


def _memory(array: GpuArray) -> object:
    """Two cells have one buffer only if pyopencl passed it between them."""
    cell = array._cell
    return cell.node.block.buffer.int_ptr if cell.shared else cell


def _register_overlap_test(function: Callable[..., bool]) -> None:
    @implements(function)
    def routine(a: Any, b: Any, /, *args: Any, **kwargs: Any) -> bool:
        if isinstance(a, GpuArray) or isinstance(b, GpuArray):
            both = isinstance(a, GpuArray) and isinstance(b, GpuArray)
            if not (both and _memory(a) == _memory(b) and a.size and b.size):
                return False
            a, b = _in_one_arena(a, b)
        return function(a, b, *args, **kwargs)


_register_overlap_test(np.shares_memory)
_register_overlap_test(np.may_share_memory)
