"""Names for an array's contents that take no download."""

from __future__ import annotations

import uuid
from typing import Any

from ...core import GpuArray
from ...core.gpuarray import SCALAR
from ...graph.node import copy_of
from ...graph.notes import Notes
from ...graph.pending import Cell

_names: Notes[str] = Notes()


def token(array: GpuArray) -> tuple[Any, ...]:
    """Equal tokens mean equal contents. Names are random, so this holds across processes too."""
    kind = "clarray", array.shape, array.dtype.str, bool(array._flags & SCALAR)
    if not array.size:  # Dask's metadata, which must not make two like graphs differ
        return kind
    with array.device.lock:
        return *kind, array.strides, array._offset, _name(array._cell)


def _name(cell: Cell) -> str:
    name = _names.get(cell)
    if name is None:
        source = _copied_cell(cell)
        name = uuid.uuid4().hex if source is None else _name(source)
        _names.set(cell, cell.version, name)
    return name


def _copied_cell(cell: Cell) -> Cell | None:
    """The cell of which this one is a pending copy. `from_array` names a copy of its argument."""
    node = cell.node
    if len(node.args) != 1:
        return None
    source, whole = node.args[0], node.args[0].spec.layout
    is_copy = node.spec is copy_of(source, whole.dtype, whole.shape).spec
    return source.cell() if is_copy and source.cell else None
