"""Ghosts: NumPy arrays with no data, for asking NumPy about views and overlap."""

from __future__ import annotations

import mmap
import sys
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layout import Layout

_arena = np.empty(1, np.uint8)


def address(array: NDArray[Any]) -> int:
    location: int = array.__array_interface__["data"][0]
    return location


def _address_space(nbytes: int) -> NDArray[np.uint8]:
    """Read-only pages take no memory, however many. The array claims to be writable, since NumPy
    tells by that flag which views are not."""
    if sys.platform == "win32":
        return np.empty(nbytes, np.uint8)
    pages = np.frombuffer(mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE, mmap.PROT_READ), np.uint8)
    interface = {**pages.__array_interface__, "data": (address(pages), False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, pages=pages))


def ghost(layout: Layout, shift: int = 0) -> NDArray[np.uint8]:
    """A NumPy array with this shape and these strides, of one byte an element. Never write it."""
    global _arena
    start, arena = shift - layout.low, _arena  # another thread may replace it with a smaller one
    if arena.size < start + layout.high:
        _arena = arena = _address_space(1 << (start + layout.high).bit_length())
    return np.ndarray(layout.shape, np.uint8, arena, start, layout.strides)


def miniature(layout: Layout) -> NDArray[np.uint8]:
    """A tiny host array whose axes lie in the same order, to ask NumPy for a result's order."""
    steps = sorted(map(abs, layout.strides))
    ranks = [steps.index(abs(stride)) for stride in layout.strides]
    shape = [min(length, 2) for length in layout.shape]
    return np.ndarray(shape, np.uint8, bytes(sum(ranks) + 1), 0, ranks)


@lru_cache(maxsize=1024)
def overlap(first: Layout, second: Layout, distance: int) -> bool:
    """Whether layouts of one item size may share an element, the second `distance` further on."""
    if distance + second.low >= first.high or distance + second.high <= first.low:
        return False
    margin = distance + second.low - first.low
    ghost(first, abs(margin) + second.high - second.low)  # so that both come from one arena
    one, other = ghost(first, max(-margin, 0)), ghost(second, max(margin, 0))
    return one.base is not other.base or np.may_share_memory(one, other, 1000)  # type: ignore[arg-type]
