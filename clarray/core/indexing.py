"""Basic indexing. Index arrays and masks are routines, registered for `operator.getitem`."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..graph import access
from ..graph.ghosts import ghost
from ..graph.layout import Layout
from ..graph.node import view
from ..graph.pending import Cell
from ..runtime.errors import NotOnDevice
from . import callers, dispatch, views, writes
from .gpuarray import SCALAR, GpuArray, wrap

_PLAIN = frozenset((int, type(None)))


def _basic_key(key: Any) -> tuple[Any, ...] | None:
    """A hashable form of a basic index, with slices as tuples; None for any other index."""
    items = []
    for item in key if isinstance(key, tuple) else (key,):
        kind = type(item)
        if kind is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if not (type(start) in _PLAIN and type(stop) in _PLAIN and type(step) in _PLAIN):
                item = tuple(map(_slice_bound, item))
        elif kind is not int and item is not None and item is not ...:
            if not _is_integer(item):
                return None
            item = operator.index(item)
        items.append(item)
    return tuple(items)


def _slice_bound(bound: Any) -> int | None:
    if bound is not None and not hasattr(bound, "__index__"):
        raise TypeError("slice indices must be integers or None or have an __index__ method")
    return None if bound is None else operator.index(bound)


def _is_integer(item: Any) -> bool:
    if isinstance(item, GpuArray):
        return bool(item._flags & SCALAR) and item.dtype.kind in "iu"
    return hasattr(item, "__index__") and not isinstance(item, bool | np.bool_ | np.ndarray)


@lru_cache(maxsize=16384)
def _select(layout: Layout, key: tuple[Any, ...]) -> tuple[Layout, int, bool]:
    """The layout and the shift of a selection, and whether NumPy would give a scalar."""
    origin = ghost(layout)
    index = tuple(slice(*item) if type(item) is tuple else item for item in key)
    has_ellipsis = any(item is ... for item in key)
    found = origin[index if has_ellipsis else (*index, ...)]
    return *views.located(found, origin, layout.dtype), not found.ndim and not has_ellipsis


def get_item(array: GpuArray, key: Any) -> Any:
    basic = _basic_key(key)
    if basic is None:
        return dispatch.call(operator.getitem, (array, key), {})
    layout, shift, is_scalar = _select(array._layout, basic)
    if not is_scalar:
        selected = views.view_of(array, layout, array._offset + shift)
        selected._flags &= ~SCALAR
        return selected
    cell = array._cell
    node = access.read(cell, layout, array._offset + shift)
    snapshot = view(node, layout, 0) if node is cell.node else node
    return wrap(Cell(cell.device, snapshot), snapshot.spec.layout, 0, SCALAR)


def set_item(array: GpuArray, key: Any, value: Any) -> None:
    # The Array API has no scalars, so its users write `result[is_invalid] = nan` to any result.
    if array._flags & SCALAR and (
        (type(key) is GpuArray and key.dtype == bool) or callers.takes_scalars_for_arrays()
    ):
        changed = array[...]
        changed[key] = value
        array._cell, array._offset = changed._cell, changed._offset
        return
    writes.check_writable(array)
    basic = _basic_key(key)
    if basic is not None:
        layout, shift, is_scalar = _select(array._layout, basic)
        if is_scalar:
            value = writes.as_element(value, layout.dtype)
        try:
            writes.assign(wrap(array._cell, layout, array._offset + shift), value)
        except NotOnDevice as reason:
            dispatch.fall_back(operator.setitem, (array, key, value), {}, reason)
    else:
        dispatch.call(operator.setitem, (array, key, value), {})


def iterate(array: GpuArray) -> Iterator[Any]:
    """Rows as views. Elements come as NumPy scalars, from one download unless a write follows."""
    if not array.ndim:
        raise TypeError("iteration over a 0-d array")
    return map(array.__getitem__, range(len(array))) if array.ndim > 1 else _elements(array)


def _elements(array: GpuArray) -> Iterator[Any]:
    cell, version = array._cell, array._cell.version
    for index, element in enumerate(array.to_numpy()):
        yield element if cell.version == version else array[index].to_numpy()[()]
