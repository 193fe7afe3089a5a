"""What routines are composed from, beside `elementwise.apply`. Only writes may launch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..codegen.fusion import Reducer
from ..codegen.passes import MAX_CHANNELS
from ..graph import access
from ..graph.chains import limit_depth
from ..graph.layout import Layout, Shape, contiguous, strided
from ..graph.node import Node, Role, Spec, derived, spec
from ..graph.pending import Cell
from ..ops.ctype import BOOL, INT32, INT64, DType, needs_float64, specialize
from ..ops.formula import Formula, formula, select
from ..runtime.device import Device
from ..runtime.errors import NotOnDevice
from . import convert, elementwise, storage, views, writes
from .gpuarray import SCALAR, GpuArray, wrap

ASSIGN = "*$address = $value"


def index_dtype(limit: int) -> DType:
    """The quickest integer dtype that holds `-limit` to `limit`."""
    return INT32 if limit < 2**31 else INT64


def positions(shape: Shape, dtype: DType, device: Device) -> GpuArray:
    """`arange(size).reshape(shape)` in an integer dtype, computed wherever it is used."""
    layout = contiguous(dtype, shape)
    return elementwise.from_node(Node(spec(Role.INDEX, layout, None)), layout, device)


def counting(length: int, device: Device, trailing: int = 0) -> GpuArray:
    """0, 1, 2 ... in the quickest dtype, followed by `trailing` axes of length 1."""
    return positions((length, *(1,) * trailing), index_dtype(2 * length), device)


def open_grid(shape: Shape, device: Device) -> list[GpuArray]:
    """For each axis, the indices that take all of it."""
    last = len(shape) - 1
    return [counting(n, device, last - axis) for axis, n in enumerate(shape)]


@cache
def _index_step(dtype: DType) -> Formula:
    """Unsigned, since an unchecked index or a surplus lane may overflow."""
    return formula("index", "as_$T(as_$U($0) + as_$U($1) * as_$U($2))", (dtype,) * 3, dtype)


def reduce(combine: Formula, identity: str, array: GpuArray, axes: Sequence[int]) -> GpuArray:
    """Join the elements over distinct, non-negative `axes` of non-zero length, which are dropped.

    `combine` is associative and commutative, and has one dtype, which the elements are cast to. It
    should not be float16. `identity` is a template for a vector, such as `($T)(0)`.
    """
    if not array.device.traits.float64 and any(map(needs_float64, (combine.output, array.dtype))):
        raise NotOnDevice(f"{array.device.name} has no float64")
    terms, node_spec, layout = _reduction(combine, identity, array._layout, tuple(axes))
    if not layout.size:
        return storage.allocate(layout, array.device)
    node = access.read(array._cell, terms, array._offset)
    cell = Cell(array.device, limit_depth(array.device, Node(node_spec, (node,), node.depth + 1)))
    return wrap(cell, layout, 0, 0 if layout.shape else SCALAR)


@lru_cache(maxsize=4096)
def _reduction(
    combine: Formula, identity: str, layout: Layout, axes: Shape
) -> tuple[Layout, Spec, Layout]:
    """How to read the terms, the node's spec, and the result's layout."""
    kept = [axis for axis in layout.order if axis not in axes]
    reduced = [axis for axis in layout.order if axis in axes]
    length = math.prod(layout.shape[axis] for axis in reduced)
    shape = tuple(layout.shape[axis] for axis in sorted(kept))
    result = contiguous(combine.output, shape, [sorted(kept).index(axis) for axis in kept])
    moving = [axis for axis in layout.order if layout.shape[axis] > 1 and layout.strides[axis]]
    fastest = min(moving, key=lambda axis: abs(layout.strides[axis]), default=None)
    reducer = Reducer(combine, specialize(identity, combine.output), across=fastest in kept)
    in_memory = contiguous(combine.output, tuple(layout.shape[axis] for axis in kept))
    role = Role.REDUCE if length > MAX_CHANNELS else Role.FOLD
    node_spec = spec(role, in_memory, (reducer, length))
    return layout.permuted(kept + reduced), node_spec, result


def storage_positions(array: GpuArray, indices: Sequence[Any]) -> GpuArray:
    """Where the elements at `indices`, one for each axis, lie in the array's storage."""
    layout = array._layout
    dtype = index_dtype(array._offset + layout.high)
    total: Any = array._offset
    # An axis of length 1 may have a stride that `dtype` cannot hold.
    strides = [stride * (n > 1) for n, stride in zip(layout.shape, layout.strides, strict=True)]
    pairs = zip(indices, strides, strict=True)
    terms = sorted(pairs, key=lambda pair: getattr(pair[0], "size", 1))
    if not terms or type(terms[0][0]) is not GpuArray:  # something must name the device
        total = elementwise.constant(total, dtype, (), array.device)
    for index, stride in terms:
        total = elementwise.apply(_index_step(dtype), total, index, stride)
    return total


def gather(array: GpuArray, indices: Sequence[Any]) -> GpuArray:
    """`array[indices]` in C order, for one integer or integer array an axis, broadcast together.

    Indices are neither checked nor wrapped. One outside the array gives an arbitrary value, safely.
    """
    places = storage_positions(array, indices)
    layout = contiguous(array.dtype, places.shape)
    if not layout.size or not array.size:
        return storage.allocate(layout, array.device)
    place_node = access.read(places._cell, places._layout, 0)
    source = access.readable(array._cell)
    node = derived(Role.GATHER, array.dtype, places.shape, None, place_node, source)
    return wrap(Cell(array.device, limit_depth(array.device, node)), node.spec.layout)


def scatter(
    target: GpuArray,
    indices: Sequence[Any],
    values: Any,
    where: Any = None,
    statement: str = ASSIGN,
) -> None:
    """`target[indices] = values` where the mask is true; all three broadcast together.

    Indices must be in range. Of repeated ones any may win, unless `statement` is atomic, such as
    `atomic_max($address, $value)` for an int32 target.
    """
    writes.check_writable(target)
    places = storage_positions(target, indices)
    if where is not None:
        places = np.where(where, places, -1)  # type: ignore[assignment]
    values = convert.asarray(writes.as_assigned(values, target), device=target.device)
    shape = elementwise.broadcast_shapes([places.shape, values.shape])
    if math.prod(shape) and target.size:
        arrays = places, values.astype(target.dtype, copy=False)
        stretched = [views.broadcast(each, shape) for each in arrays]
        place_node, value_node = (access.read(a._cell, a._layout, a._offset) for a in stretched)
        access.scatter(target._cell, place_node, value_node, statement)


def assign_where(target: GpuArray, mask: Any, values: Any) -> None:
    """The other elements are read and written back, and no thread may write them in between."""
    layout, device = target._layout, target.device
    with device.lock:
        merged = elementwise.apply(select(layout.dtype), mask, values, target, order=layout.order)
        if not layout.may_repeat_elements() or merged.shape != layout.shape:
            writes.assign(target, merged)
            return
        # Writing an element back could undo the write to its twin.
        chosen = convert.asarray(mask, BOOL, device=device)
        scatter(target, open_grid(layout.shape, device), merged, chosen)


def as_strided(array: GpuArray, shape: Shape, strides: Shape, shift: int = 0) -> GpuArray:
    """A view with strides and a shift in elements. The caller keeps it inside the storage."""
    return views.view_of(array, strided(array.dtype, shape, strides), array._offset + shift)
