"""Arrays of indices: making them, checking them, and reading through them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core import GpuArray, convert, elementwise, primitives, storage
from ..core.primitives import counting, index_dtype
from ..core.recording import mixed_devices
from ..graph.layout import Shape
from ..graph.notes import Notes
from ..ops.arithmetic import MAXIMUM
from ..ops.ctype import INT32, INT64, DType
from ..ops.formula import Formula, formula
from ..runtime.device import Device

_Fact = TypeVar("_Fact")
_CHECKED_FOR_REPEATS = 1 << 12  # host indices; the device copes with more of them sooner
_MODES = {"clip": "clip", 0: "clip", "wrap": "wrap", 1: "wrap", "raise": "raise", 2: "raise"}


def remembered(limit: int) -> Callable[[Callable[[GpuArray], _Fact]], Callable[[GpuArray], _Fact]]:
    """Keep a function's answers for up to `limit` arrays, each until it is written or dropped.

    Programs use one mask or index array again and again, and each answer waits for the device.
    """

    def decorate(function: Callable[[GpuArray], _Fact]) -> Callable[[GpuArray], _Fact]:
        answers: Notes[tuple[Any, _Fact]] = Notes()

        @wraps(function)
        def recall(array: GpuArray) -> _Fact:
            cell, version, view = array._cell, array._cell.version, (array._layout, array._offset)
            entry = answers.get(cell)
            if entry is None or entry[0] != view:
                answers.clear_at(limit)
                entry = view, function(array)
                answers.set(cell, version, entry)
            return entry[1]

        return recall

    return decorate


class _Promise(NamedTuple):
    dtype: DType
    below: int
    distinct: bool


_promises: Notes[_Promise] = Notes()


def vouch(made: GpuArray, below: int, distinct: bool) -> GpuArray:
    """Note that a new array's values lie in `range(below)`, which spares indices their check."""
    _promises.set(made._cell, made._cell.version, _Promise(made.dtype, below, distinct))
    return made


def _promise(index: Any) -> _Promise | None:
    found = _promises.get(index._cell) if isinstance(index, GpuArray) else None
    return found if found and found.dtype == index.dtype else None


def are_distinct(indices: Sequence[Any], lengths: Shape, count: int) -> bool:
    """Whether valid indices, which broadcast to `count` elements, plainly do not repeat."""
    on_host = {}
    for axis, index in enumerate(indices):
        if not isinstance(index, GpuArray):
            on_host[axis] = index
        elif index.size == count and index._layout.c_contiguous:
            promise = _promise(index)
            if promise and promise.distinct:
                return True
    if not on_host or count > _CHECKED_FOR_REPEATS:
        return False
    coordinates = [index.astype(np.intp) for index in on_host.values()]
    flat = np.ravel_multi_index(coordinates, [lengths[axis] for axis in on_host], "wrap")
    return len(set(np.ravel(flat).tolist())) == count


@cache
def index_formula(name: str, template: str, dtype: DType, output: DType | None = None) -> Formula:
    """A step of index arithmetic, with all its operands in `dtype`."""
    count = sum(f"${operand}" in template for operand in range(4))
    return formula(name, template, (dtype,) * count, dtype if output is None else output)


def widened(array: GpuArray, trailing: int) -> GpuArray:
    """With `trailing` more axes of length 1."""
    return array.reshape(array.shape + (1,) * trailing) if trailing else array


def unravelled(flat: GpuArray, shape: Shape) -> list[GpuArray]:
    """The index along each axis of positions in C order."""
    found = []
    for length in reversed(shape[1:]):
        quotient = flat // length
        found.append(flat - quotient * length)
        flat = quotient
    return [flat, *reversed(found)]


def remapped(array: GpuArray, sources: Mapping[int, GpuArray], order: Shape) -> GpuArray:
    """A deferred copy that takes some axes through 1-D indices, with `order` as memory order."""
    indices = []
    for position, axis in enumerate(order):
        trailing = len(order) - 1 - position
        if axis in sources:
            indices.append(widened(sources[axis], trailing))
        else:
            indices.append(counting(array.shape[axis], array.device, trailing))
    if order == tuple(range(len(order))):
        return primitives.gather(array, indices)
    return permuted_result(primitives.gather(array.transpose(order), indices), inverse(order))


def inverse(permutation: Sequence[int]) -> Shape:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def permuted_result(made: GpuArray, axes: Shape) -> GpuArray:
    """`made.transpose(axes)` as an array that owns its data."""
    result = made.transpose(axes)
    result._base = None
    return result


def as_integers(values: Any, casting: Any = "same_kind") -> Any:
    """An index argument as an integer array, on whichever side it is."""
    if not isinstance(values, GpuArray | np.ndarray):
        return np.asarray(values, INT64)
    if not np.can_cast(values.dtype, INT64, casting):
        raise TypeError(
            f"Cannot cast {values.dtype!r} to {INT64!r} according to the rule {casting!r}"
        )
    return values.astype(np.uint8) if values.dtype.kind == "b" else values


def on_device(operand: Any, device: Device) -> GpuArray:
    """An array or a NumPy scalar from either side, for reading only."""
    if not isinstance(operand, GpuArray):
        if operand.ndim:
            return storage.upload_operand(np.asarray(operand), device)
        return convert.asarray(operand, device=device)
    if operand.device is not device:
        raise mixed_devices(device, operand.device)
    return operand


def first_operand(a: Any, *others: Any) -> GpuArray:
    """`a` on the device that any of the arguments is on, for reading only."""
    return convert.operands(a, *(each for each in others if isinstance(each, GpuArray)))[0]


def _signed_dtype(dtype: DType) -> DType:
    """What indices are read as. Like NumPy, that wraps a huge uint64 to a negative number."""
    return INT32 if dtype.itemsize < 4 or dtype == INT32 else INT64


@remembered(limit=256)
def _furthest(index: GpuArray) -> int:
    """The greatest distance of an index from the end of the axis that it counts from."""
    dtype = _signed_dtype(index.dtype)
    distances = elementwise.apply(index_formula("distance", "max($0, ~$0)", dtype), index)
    (larger,) = MAXIMUM.resolve((dtype, dtype))
    return int(primitives.reduce(larger, "($T)(0)", distances, range(index.ndim)))


def _refuse_outside(index: Any, length: int, axis: int) -> None:
    magnitude_bits = 8 * index.itemsize - (index.dtype.kind == "i")
    if not index.size or length >= 1 << magnitude_bits:
        return
    if (promise := _promise(index)) and promise.below <= length:
        return
    if isinstance(index, GpuArray) and index.size > 1 and _furthest(index) < length:
        return
    values = np.asarray(index).astype(_signed_dtype(index.dtype), copy=False)
    if values.min() < -length or values.max() >= length:
        culprit = values[(values < -length) | (values >= length)][0]
        raise IndexError(f"index {culprit} is out of bounds for axis {axis} with size {length}")


def from_the_end(index: GpuArray, length: int) -> GpuArray:
    """Add `length` to the negative indices."""
    step = index_formula("wrap", "$0 + ($1 & ($0 < ($T)(0)))", index_dtype(length))
    return elementwise.apply(step, index, length)


def clip_mode(mode: Any) -> str:
    if mode is not None and mode not in _MODES:
        raise ValueError(f"clipmode must be one of 'clip', 'raise', or 'wrap' (got {mode!r})")
    return _MODES.get(mode, "raise")


def in_range(index: Any, length: int, axis: int, device: Device, mode: str = "raise") -> GpuArray:
    """Integer indices from either side as device ones in `range(length)`, or an IndexError."""
    if mode == "raise" or not length:
        _refuse_outside(index, length, axis)
    if not isinstance(index, GpuArray):
        index = index.astype(index_dtype(length) if mode == "raise" else INT64, copy=False)
    index = on_device(index, device)
    if mode == "raise":
        never_negative = index.dtype.kind == "u" and index.itemsize < 8
        return index if never_negative else from_the_end(index, length)
    index = index.astype(np.promote_types(_signed_dtype(index.dtype), index_dtype(length)))
    return index % length if mode == "wrap" else np.clip(index, 0, length - 1)
