"""Names for an array's contents that take no download."""

from __future__ import annotations

import uuid
from typing import Any
from weakref import WeakKeyDictionary

from ...core import GpuArray
from ...core.gpuarray import SCALAR
from ...graph.node import copy_of
from ...graph.pending import Cell

_names: WeakKeyDictionary[Cell, tuple[int, str]] = WeakKeyDictionary()
"""The name of each cell's contents, and the version of the cell that it was given to."""


def token(array: GpuArray) -> tuple[Any, ...]:
    """Equal tokens mean equal contents. Names are random, so this holds across processes too."""
    kind = "clarray", array.shape, array.dtype.str, bool(array._flags & SCALAR)
    if not array.size:  # Dask's metadata, which must not make two like graphs differ
        return kind
    with array.device.lock:
        return *kind, array.strides, array._offset, _name(array._cell)


def _name(cell: Cell) -> str:
    version, name = _names.get(cell, (None, ""))
    if version != cell.version:
        source = _copied_cell(cell)
        name = uuid.uuid4().hex if source is None else _name(source)
        _names[cell] = cell.version, name
    return name


def _copied_cell(cell: Cell) -> Cell | None:
    """The cell of which this one is a pending copy. `from_array` names a copy of its argument."""
    node = cell.node
    if len(node.args) != 1:
        return None
    source, whole = node.args[0], node.args[0].spec.layout
    is_copy = node.spec is copy_of(source, whole.dtype, whole.shape).spec
    return source.cell() if is_copy and source.cell else None
