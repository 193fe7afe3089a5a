"""Cells whose buffer code outside clarray can reach.

Such a buffer may change at any time, and one from outside lacks the padding that kernels read. So
it never moves, writes to it run at once, and an expression reads a snapshot.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any
from weakref import ref

from ..codegen.fusion import BASE_ALIGNMENT
from .layout import Layout, contiguous
from .node import Node, Role, Spec, spec, stored, view
from .pending import Cell, allocate

_versions = itertools.count(1 << 62, 1 << 32)  # far apart: a cell counts on from its last one


class Claim:
    """The cell is shared for as long as one of these lives. It keeps the buffer from the pool."""

    def __init__(self, cell: Cell) -> None:
        self._node = cell.node
        if not cell.shared:
            _share(cell, [])
        claims = cell.node.spec.detail
        claims[:] = [*(each for each in claims if each()), ref(self)]


def share_for_good(cell: Cell) -> None:
    """For a buffer that came from outside."""
    _share(cell, [lambda: True])


def _share(cell: Cell, claims: list[Callable[[], object]]) -> None:
    """The cell's node must be stored and unread. Each claim says whether it still holds."""
    whole = cell.node.spec.layout
    # No recipe has this new layout, so every operation leaves its fast path.
    cell.node.spec = Spec(Role.STORED, Layout(whole.dtype, whole.shape, whole.strides), claims)
    cell.__class__ = _SharedCell


class _SharedCell(Cell):
    __slots__ = ()

    @property
    def shared(self) -> bool:  # type: ignore[override]
        node = self.node
        with self.device.lock:
            if type(self) is _SharedCell and not any(claim() for claim in node.spec.detail):
                whole = node.spec.layout
                node.spec = spec(Role.STORED, contiguous(whole.dtype, whole.shape), None)
                self.__class__ = Cell  # type: ignore[assignment]
                self.version = next(_versions)
            return type(self) is _SharedCell

    @property
    def version(self) -> int:
        """New at each look, since writes from outside are not seen."""
        return next(_versions)

    @version.setter
    def version(self, _: Any) -> None: ...


def snapshot(cell: Cell, layout: Layout, offset: int) -> Node:
    """The node for this view of a shared cell, over a copy of the elements that it spans."""
    first = offset + layout.low
    first -= first % BASE_ALIGNMENT
    span = contiguous(layout.dtype, (offset + layout.high - first,))
    copy = stored(span, allocate(cell.device, span.nbytes))
    if layout.size:
        cell.device.copy(cell.node.block, first * layout.dtype.itemsize, copy.block, span.nbytes)
    return view(copy, layout, offset - first)
