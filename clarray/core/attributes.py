"""The objects behind `flags` and `flat`, and an array's text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..graph.layout import strided
from ..graph.node import view
from ..graph.pending import Cell
from .gpuarray import READ_ONLY, SCALAR, GpuArray, wrap

_FLAG_LETTERS = {
    "C": "c_contiguous",
    "F": "f_contiguous",
    "W": "writeable",
    "O": "owndata",
    "A": "aligned",
}


class Flags:
    aligned = True
    writebackifcopy = False

    def __init__(self, array: GpuArray) -> None:
        self._array = array
        self.c_contiguous = self.contiguous = array._layout.c_contiguous
        self.f_contiguous = self.fortran = array._layout.is_dense_in(range(array.ndim)[::-1])
        self.forc = self.c_contiguous or self.f_contiguous
        self.fnc = self.f_contiguous and not self.c_contiguous
        self.owndata = array.base is None

    @property
    def writeable(self) -> bool:
        return not self._array._flags

    @writeable.setter
    def writeable(self, allowed: bool) -> None:
        array = self._array
        repeats = any(
            n > 1 and not stride for n, stride in zip(array.shape, array.strides, strict=True)
        )
        if allowed and (
            repeats or array._flags & SCALAR or (array.base is not None and array.base._flags)
        ):
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        array._flags = array._flags & ~READ_ONLY if allowed else array._flags | READ_ONLY

    def __getitem__(self, key: str) -> bool:
        try:
            return bool(getattr(self, _FLAG_LETTERS.get(key, key.lower())))
        except AttributeError:
            raise KeyError(f"Unknown flag {key!r}") from None

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"Flag {key!r} cannot be set")
        self.writeable = value

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in _FLAG_LETTERS.values())


class FlatIterator:
    """The array in C order, as if it had one axis."""

    def __init__(self, array: GpuArray) -> None:
        self.base = array
        self._elements: Iterator[Any] | None = None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> FlatIterator:
        return self

    def __next__(self) -> Any:
        self._elements = self._elements or iter(self.base.reshape(-1))
        return next(self._elements)

    def __getitem__(self, key: Any) -> Any:
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        with self.base.device.lock:  # a copy is written back whole, over other threads' writes
            elements = self.base.reshape(-1)
            if np.ndim(value) and np.shape(value) != (shape := elements[key].shape):
                value = np.resize(value, shape)  # NumPy repeats the values
            elements[key] = value
            if elements._cell is not self.base._cell:
                self.base[...] = elements.reshape(self.base.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.reshape(-1).__array__(dtype, copy)

    def copy(self) -> GpuArray:
        return self.base.flatten()


def text(array: GpuArray, style: Callable[[Any], str]) -> str:
    """NumPy's `str` or `repr`. Of a long array only the corners that it shows are downloaded."""
    options = np.get_printoptions()
    edge, threshold = options["edgeitems"], options["threshold"]
    summarised = array.size > threshold
    host = _corners(array, edge) if summarised else array._host_value()
    with np.printoptions(threshold=0 if summarised else threshold, formatter=options["formatter"]):
        if style is str:
            return str(host)
        body = np.array2string(np.asarray(host), separator=", ", prefix="GpuArray(", suffix=",")
    shape = f", shape={array.shape}" if summarised or (not array.size and array.ndim > 1) else ""
    return f"GpuArray({body}{shape}, dtype={array.dtype})"


def _corners(array: GpuArray, edge: int) -> Any:
    """Both ends of each long axis, with one element between them for NumPy to leave out."""
    edge = max(edge, 1)  # NumPy always shows the last element
    shape: list[int] = []
    strides: list[int] = []
    for length, stride in zip(array.shape, array._layout.strides, strict=True):
        if length > 2 * edge:
            shape += 2, edge
            strides += (length - edge) * stride, stride
        elif length > 1:
            shape.append(length)
            strides.append(stride)
    cell, layout, offset = array._cell, strided(array.dtype, (*shape,), (*strides,)), array._offset
    if cell.node.args and cell.node.spec.layout.dtype == array.dtype:
        # An ordinary read of so small a part would first compute all of a pending array.
        node = view(cell.node, layout, offset)
        cell, layout, offset = Cell(cell.device, node), node.spec.layout, 0
    shown = [min(length, 2 * edge) for length in array.shape]
    host = wrap(cell, layout, offset).to_numpy().reshape(shown)
    for axis, length in enumerate(array.shape):
        if length > 2 * edge:
            host = host.take([*range(edge), 0, *range(edge, 2 * edge)], axis)
    return host
