"""Reads an index that has arrays or masks in it, by NumPy's rules."""

from __future__ import annotations

import math
import operator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core import GpuArray, elementwise, primitives, storage
from ..core.gpuarray import READ_ONLY, wrap
from ..core.primitives import open_grid
from ..graph.layout import Shape, memory_order, runs
from ..ops.ctype import INT32
from .compaction import coordinates, true_positions
from .index_arrays import are_distinct, in_range, on_device, unravelled, widened

_EVERYTHING = slice(None)
_ARRAYS = GpuArray, np.ndarray
_MANY_COLUMNS = 32
_BEYOND_CACHES = 1 << 20  # elements


class Key(NamedTuple):
    """An index with its basic parts already applied."""

    view: GpuArray
    """The axes that `terms` index, and then the sliced ones, from the slowest in memory."""
    terms: list[tuple[Any, int]]
    """Each mask or integer array, on either side, and the axis of the user's array it starts at."""
    sliced: Shape
    """For each sliced axis of `view`, its rank among the sliced axes of the result."""
    place: int
    """How many sliced axes come before the indexed ones in the result."""

    @property
    def sliced_shape(self) -> Shape:
        return self.view.shape[self.view.ndim - len(self.sliced) :]

    def result_axes(self, index_ndim: int) -> Shape:
        """Which axis of the result each axis of `view[terms]` is."""
        indexed = range(self.place, self.place + index_ndim)
        return (*indexed, *(rank + index_ndim * (rank >= self.place) for rank in self.sliced))


class Selection(NamedTuple):
    """`view[indices]`, with indices that are on the device and in range."""

    view: GpuArray
    indices: list[GpuArray]
    """For the leading axes of `view`. The other axes are taken whole."""
    shape: Shape
    """What the indices broadcast to."""
    distinct: bool = False
    """Whether it is known that no element is selected twice."""

    @property
    def sliced_shape(self) -> Shape:
        return self.view.shape[len(self.indices) :]

    def crosses_rows(self) -> bool:
        """Whether many columns are picked from many rows, as in `a[:, columns]`."""
        layout, count, rows = self.view._layout, math.prod(self.shape), math.prod(self.sliced_shape)
        if min(count, rows) < _MANY_COLUMNS or count * rows < _BEYOND_CACHES:
            return False
        pairs = zip(layout.shape, layout.strides, strict=True)
        steps = [abs(stride) if n > 1 else math.inf for n, stride in pairs]
        return min(steps[: len(self.indices)]) < min(steps[len(self.indices) :])

    def every_axis(self) -> list[Any]:
        """An index for each axis of `view`, which together broadcast to the selected shape."""
        sliced = self.sliced_shape
        leading = [widened(index, len(sliced)) for index in self.indices]
        return leading + open_grid(sliced, self.view.device)

    def read(self) -> GpuArray:
        return primitives.gather(self.view, self.every_axis())


def _as_item(item: Any) -> Any:
    """A part of an index as None, an ellipsis, a slice, an int, a mask or an integer array."""
    if item is None or item is ... or type(item) in (slice, int):
        return item
    storage.refuse_mask(item)
    if not isinstance(item, _ARRAYS):
        if hasattr(item, "__index__") and not isinstance(item, bool | np.bool_):
            return operator.index(item)
        item = np.asarray(item)
        item = item if item.size else item.astype(np.intp)
    if item.dtype.kind not in "biu":
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) "
            f"and integer or boolean arrays are valid indices, not values of dtype {item.dtype}"
        )
    if item.ndim:
        return item
    return np.asarray(item) if item.dtype.kind == "b" else int(item)


def is_mask(item: Any) -> bool:
    return isinstance(item, _ARRAYS) and item.dtype.kind == "b"


def _axes_used(item: Any) -> int:
    return item.ndim if is_mask(item) else int(item is not None and item is not ...)


def _check_mask(mask: Any, shape: Shape, first_axis: int) -> None:
    for axis, length in enumerate(mask.shape, first_axis):
        if length != shape[axis] and (length or mask.ndim > 1):
            raise IndexError(
                f"boolean index did not match indexed array along axis {axis}; size of axis is "
                f"{shape[axis]} but size of corresponding boolean axis is {length}"
            )


def parse(array: GpuArray, key: Any) -> Key:
    view = wrap(array._cell, array._layout, array._offset, array._flags & READ_ONLY)
    is_rows = type(key) is GpuArray and key.ndim and key.dtype.kind in "iu"
    if is_rows and array.ndim and array._layout.c_contiguous:  # the commonest key needs no work
        return Key(view, [(key, 0)], tuple(range(array.ndim - 1)), 0)
    items = [_as_item(item) for item in (key if isinstance(key, tuple) else (key,))]
    used, ellipses = sum(map(_axes_used, items)), sum(item is ... for item in items)
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > array.ndim:
        raise IndexError(
            f"too many indices for array: it is {array.ndim}-dimensional, but {used} were indexed"
        )
    basic: list[Any] = []
    terms = []
    indexed: list[int] = []  # axes of the view
    advanced: list[int] = []  # places in the index
    axis = view_axis = place = 0
    for number, item in enumerate(items if ellipses else [*items, ...]):
        taken = array.ndim - used if item is ... else _axes_used(item)
        if item is None or item is ... or type(item) is slice:
            basic.append(item)
            view_axis += taken or item is None
        else:
            place = place if advanced else view_axis
            advanced.append(number)
            if type(item) is int:
                basic.append(item)
            else:
                if is_mask(item):
                    _check_mask(item, array.shape, axis)
                # A bool by itself is a mask for a new axis.
                basic += [_EVERYTHING] * taken or [None]
                terms.append((item if taken else item[None], axis))
                indexed += range(view_axis, view_axis + (taken or 1))
                view_axis += taken or 1
        axis += taken
    if any(item is not _EVERYTHING and item is not ... for item in basic):
        view = view[tuple(basic)]
    sliced = [axis for axis in view._layout.order if axis not in indexed]
    if indexed + sliced != list(range(view.ndim)):
        view = view.transpose(indexed + sliced)
    adjacent = not advanced or advanced[-1] - advanced[0] < len(advanced)
    return Key(view, terms, tuple(map(sorted(sliced).index, sliced)), place if adjacent else 0)


def flat_selection(view: GpuArray, flat: GpuArray, axes: int, distinct: bool) -> Selection:
    """Select by C-order positions over the first `axes` axes, without division if they are even."""
    shape, strides = view.shape[:axes], view._layout.strides[:axes]
    if axes != 1 and len(runs(shape, strides)) <= 1:
        shape = (math.prod(shape),)
        view = view.reshape(shape + view.shape[axes:])
    return Selection(view, unravelled(flat, shape), flat.shape, distinct)


@lru_cache(maxsize=1024)
def _broadcast_shape(*shapes: Shape) -> Shape:
    return elementwise.broadcast_shapes(shapes)


def select(key: Key, to_write: bool = False) -> Selection:
    """Find the masks' elements and check the indices, which may wait for the device."""
    view, device = key.view, key.view.device
    if len(key.terms) == 1 and is_mask(mask := key.terms[0][0]):
        return flat_selection(view, true_positions(on_device(mask, device)), mask.ndim, True)
    indices: list[Any] = []
    axes: list[int] = []
    for term, axis in key.terms:
        if is_mask(term):
            found = coordinates(true_positions(on_device(term, device)), term.shape)
            indices += found
            axes += range(axis, axis + len(found))
        else:
            indices.append(term)
            axes.append(axis)
    try:
        shape = _broadcast_shape(*(index.shape for index in indices))
    except ValueError as error:
        raise IndexError(f"shape mismatch: indexing arrays: {error}") from None
    if not math.prod(shape):  # nothing is read, so no index is out of range
        return Selection(view, [storage.empty(shape, INT32, device=device)] * len(indices), shape)
    valid = [
        in_range(index, length, axis, device)
        for index, axis, length in zip(indices, axes, view.shape, strict=False)
    ]
    distinct = to_write and (not indices or are_distinct(indices, view.shape, math.prod(shape)))
    return Selection(view, valid, shape, distinct)


def index_order(selection: Selection) -> Shape:
    """The result's indexed axes from the slowest: C order, unless single elements are picked."""
    ndim = len(selection.shape)
    if ndim < 2 or math.prod(selection.sliced_shape) > 1:
        return tuple(range(ndim))
    layouts = [index._layout.padded(ndim) for index in selection.indices]
    strides = [tuple(s * (n > 1) for n, s in zip(a.shape, a.strides, strict=True)) for a in layouts]
    return memory_order(selection.shape, strides)
