"""Runs a NumPy function on host copies, and carries its writes and views back to the device."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..graph.ghosts import address
from ..graph.layout import contiguous, strided
from ..graph.pending import Cell
from ..ops.ctype import SUPPORTED
from ..runtime.device import Device
from . import convert, elementwise, storage, views, writes
from .gpuarray import READ_ONLY, SCALAR, GpuArray, wrap

_BYTE = np.dtype(np.uint8)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Apply `change` to everything inside nested lists, tuples and dicts."""
    if type(value) is dict:
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_mapped(item, change) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    return change(value)


class _Mirror:
    """A host copy of the bytes that some views of one cell span, so that they still overlap."""

    def __init__(self, arrays: list[GpuArray]) -> None:
        self.arrays, self.owner = arrays, arrays[0]
        low = min((a._offset + a._layout.low) * a.itemsize for a in arrays)
        high = max((a._offset + a._layout.high) * a.itemsize for a in arrays)
        self.start = low - low % 16  # keeps every dtype aligned
        span = wrap(self.owner._cell, contiguous(_BYTE, (high - self.start,)), self.start)
        self.before = storage.download(span)
        self.host = self.before.copy()

    def host_view(self, array: GpuArray) -> NDArray[Any]:
        offset = array._offset * array.itemsize - self.start
        found = np.ndarray(array.shape, array.dtype, self.host, offset, array.strides)
        found.flags.writeable = not array._flags
        return found

    def write_back(self) -> None:
        """Write the views and not their span, whose other elements may have changed meanwhile."""
        if not np.array_equal(self.host, self.before):
            for array in self.arrays:
                if not array._flags:
                    writes.assign(array, self.host_view(array))

    def device_view(self, found: NDArray[Any]) -> GpuArray:
        offset = address(found) - address(self.host) + self.start
        if found.dtype not in SUPPORTED or any(
            n % found.itemsize for n in (offset, *found.strides)
        ):
            raise TypeError(f"a GpuArray cannot express this view, of dtype {found.dtype}")
        layout = strided(
            found.dtype, found.shape, tuple(s // found.itemsize for s in found.strides)
        )
        view = views.view_of(self.owner, layout, offset // found.itemsize)
        view._flags = 0 if found.flags.writeable else READ_ONLY
        return view


def run_on_host(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    call = (tuple(args), dict(kwargs))
    given: list[Any] = []
    _mapped(call, given.append)
    by_cell: dict[Cell, list[GpuArray]] = {}
    for value in given:
        if isinstance(value, GpuArray) and value.size and not value._flags & SCALAR:
            by_cell.setdefault(value._cell, []).append(value)
    mirrors = {cell: _Mirror(arrays) for cell, arrays in by_cell.items()}
    originals: dict[int, Any] = {
        id(value): value for value in given if isinstance(value, np.ndarray)
    }

    def to_host(value: Any) -> Any:
        if not isinstance(value, GpuArray):
            return value
        mirror = mirrors.get(value._cell) if value.size else None
        host = mirror.host_view(value) if mirror else value._host_value()
        originals[id(host)] = value
        given.append(host)  # keeps its id in use
        return host

    def to_device(value: Any) -> Any:
        if isinstance(value, np.ndarray) and id(value) in originals:
            return originals[id(value)]
        if type(value) is np.ndarray:
            for mirror in mirrors.values():
                if np.may_share_memory(value, mirror.host):
                    return mirror.device_view(value)
        return _uploaded(value, device)

    device = elementwise.device_of(given)
    host_args, host_kwargs = _mapped(call, to_host)
    result = function(*host_args, **host_kwargs)
    for mirror in mirrors.values():
        mirror.write_back()
    return _mapped(result, to_device)


def with_whole_storage(array: GpuArray) -> NDArray[Any]:
    """A read-only host copy that has the array's strides, and the same elements around it."""
    whole = wrap(array._cell, array._cell.node.spec.layout).to_numpy()
    whole.flags.writeable = False
    offset = array._offset * array.itemsize
    return np.ndarray(array.shape, array.dtype, whole, offset, array.strides)


def is_pandas(value: Any) -> bool:
    return not isinstance(value, GpuArray) and hasattr(type(value), "__pandas_priority__")


def run_with_pandas(
    ufunc: np.ufunc, method: str, operands: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """A ufunc with a pandas operand. A new result belongs on the host, so there is no warning."""
    if method == "at" and isinstance(operands[0], GpuArray):
        return ufunc.at(*(np.asarray(each) if is_pandas(each) else each for each in operands))
    on_host = [each._host_value() if isinstance(each, GpuArray) else each for each in operands]
    return run_on_host(getattr(ufunc, method), on_host, kwargs)


def _uploaded(value: Any, device: Device) -> Any:
    """What a `GpuArray` cannot hold, such as strings or a masked array, stays as NumPy made it."""
    if type(value) is not np.ndarray and not isinstance(value, np.generic):
        return value
    if value.dtype.kind not in "biufc" or value.dtype.newbyteorder("=") not in SUPPORTED:
        return value
    array = convert.asarray(value, device=device)
    array._flags = SCALAR if isinstance(value, np.generic) else 0
    return array
