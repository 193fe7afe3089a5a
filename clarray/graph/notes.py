"""What has been found out about cells' contents."""

from __future__ import annotations

from functools import partial
from typing import Generic, TypeVar
from weakref import ref

from .pending import Cell

_Note = TypeVar("_Note")


class Notes(Generic[_Note]):
    """One note a cell, until it is written or dropped.

    A `WeakKeyDictionary` runs Python code when a key dies, and a Ctrl-C that comes then is lost.
    """

    def __init__(self) -> None:
        self._entries: dict[ref[Cell], tuple[int, _Note, ref[Cell]]] = {}

    def get(self, cell: Cell) -> _Note | None:
        entry = self._entries.get(ref(cell))
        return entry[1] if entry and entry[0] == cell.version else None

    def set(self, cell: Cell, version: int, note: _Note) -> None:
        key = ref(cell)
        self._entries[key] = version, note, ref(cell, partial(self._entries.pop, key))

    def clear_at(self, limit: int) -> None:
        if len(self._entries) >= limit:
            self._entries.clear()
