"""Records elementwise operations. Everything that depends only on types is worked out once."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..graph.access import read
from ..graph.layout import Layout, Shape, contiguous, memory_order
from ..graph.node import Node, Role, Spec, copy_of, spec
from ..graph.pending import REVIEW_DEPTH, Cell, review_depth
from ..ops.ctype import DType, needs_float64
from ..ops.formula import Formula
from ..runtime.device import Device
from ..runtime.discovery import default_device
from ..runtime.errors import NotOnDevice
from . import storage
from .gpuarray import SCALAR, GpuArray, wrap

PYTHON_SCALARS = (bool, int, float, complex)
_MAX_RECIPES = 16384
_STRUCT_CODES = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I",
                 "i8": "q", "u8": "Q", "f4": "f", "f8": "d"}  # fmt: skip


class Constant(NamedTuple):
    """How a scalar operand becomes a kernel argument."""

    spec: Spec
    pack: Callable[[Any], bytes]


class Recipe(NamedTuple):
    spec: Spec
    layout: Layout
    flags: int
    operands: tuple[Any, ...]
    """For each operand, its layout in the result's memory order, or a `Constant`."""
    float64: bool


RECIPES: dict[tuple[Any, ...], Recipe] = {}


def record(recipe: Recipe, operands: Sequence[Any], into: GpuArray | None = None) -> GpuArray:
    """Add one node to the graph. This is the hot path of every operator.

    `into` is an array with the result's layout that covers its storage, and takes the result.
    """
    node_spec, layout, flags, readings, float64 = recipe
    nodes = []
    depth = 0
    device: Device = None  # type: ignore[assignment]
    for operand, reading in zip(operands, readings):  # noqa: B905
        if type(reading) is Layout:
            cell = operand._cell
            node = cell.node
            if node.spec.layout is not reading:
                node = read(cell, reading, operand._offset)
            if node.depth > depth:
                depth = node.depth
            if cell.device is not device:
                if device is not None:
                    raise mixed_devices(device, cell.device)
                device = cell.device
        else:
            try:
                value = reading[1](operand)
            except (struct.error, OverflowError, TypeError):
                value = _pack_with_numpy(reading[0].layout.dtype, operand)
            node = Node(reading[0], (), 0, value)
        nodes.append(node)
    if float64 and not device.traits.float64:
        raise NotOnDevice(f"{device.name} has no float64")
    args = tuple(nodes)
    depth = depth + 1 if depth < REVIEW_DEPTH else review_depth(device, node_spec, args)
    if into is None:
        return wrap(Cell(device, Node(node_spec, args, depth)), layout, 0, flags)
    if into._cell.device is not device:
        raise mixed_devices(device, into._cell.device)
    into._cell.point_at(Node(node_spec, args, depth))
    return into


def mixed_devices(first: Device, second: Device) -> ValueError:
    return ValueError(f"the arrays are on different devices, {first} and {second}: use to_device")


def signature(head: Any, operands: Sequence[Any]) -> tuple[Any, ...]:
    return head, *[x._layout if type(x) is GpuArray else type(x) for x in operands]


def apply(formula: Formula, *operands: Any, order: Shape | None = None) -> GpuArray:
    """The array of `formula` over broadcast operands, which are cast to its input dtypes.

    Operands are arrays on the device or the host, and scalars. `order` lists the result's axes from
    the slowest in memory; the default follows the operands. A 0-d result acts as a scalar.
    """
    head = formula if order is None else (formula, order)
    recipe = RECIPES.get(signature(head, operands))
    if recipe is None:
        return apply_remembering(head, formula, prepare(operands), order)
    return record(recipe, operands)


def apply_remembering(
    head: Any, formula: Formula, operands: Sequence[Any], order: Shape | None = None
) -> GpuArray:
    """`apply` for prepared operands. `head` and their layouts then find the recipe again."""
    key = signature(head, operands)
    recipe = RECIPES.get(key)
    if recipe is None:
        recipe = _recipe(formula, operands, order)
        if not recipe.layout.size:
            for operand, reading in zip(operands, recipe.operands, strict=True):
                if isinstance(reading, Constant):
                    _pack_with_numpy(reading.spec.layout.dtype, operand)  # for its errors
            return storage.allocate(recipe.layout, device_of(operands))
        if not any(type(operand) is GpuArray for operand in operands):
            first = constant(operands[0], formula.inputs[0], (), default_device())
            return apply_remembering(head, formula, (first, *operands[1:]), order)
        if len(RECIPES) >= _MAX_RECIPES:
            RECIPES.clear()
        RECIPES[key] = recipe
    return record(recipe, operands)


def device_of(values: Sequence[Any]) -> Device:
    """The device of the first array among `values`, else the default one."""
    for value in values:
        if isinstance(value, GpuArray):
            return value._cell.device
    return default_device()


def prepare(operands: Sequence[Any], device: Device | None = None) -> tuple[Any, ...]:
    """Turn each operand into a `GpuArray`, a Python scalar or a NumPy scalar."""
    prepared = []
    for operand in operands:
        if type(operand) is GpuArray or type(operand) in PYTHON_SCALARS:
            pass
        elif isinstance(operand, GpuArray):  # a subclass
            operand = wrap(operand._cell, operand._layout, operand._offset, operand._flags)
        else:
            storage.refuse_mask(operand)
            host = np.asarray(operand)
            storage.device_dtype(host.dtype)
            operand = (
                storage.upload_operand(host, device or device_of(operands))
                if host.ndim
                else host[()]
            )
        prepared.append(operand)
    return tuple(prepared)


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    ndim = max(map(len, shapes), default=0)
    result = []
    for lengths in zip(*((1,) * (ndim - len(shape)) + shape for shape in shapes), strict=True):
        wide = set(lengths) - {1}
        if len(wide) > 1:
            listed = " ".join(str(shape).replace(" ", "") for shape in shapes)
            raise ValueError(f"operands could not be broadcast together with shapes {listed}")
        result.append(wide.pop() if wide else 1)
    return tuple(result)


def _recipe(formula: Formula, operands: Sequence[Any], order: Shape | None) -> Recipe:
    arrays = [operand._layout for operand in operands if type(operand) is GpuArray]
    shape = broadcast_shapes([layout.shape for layout in arrays])
    ndim = len(shape)
    if order is None:
        padded = [layout.padded(ndim) for layout in arrays]
        strides = [
            tuple(s * (n > 1) for n, s in zip(p.shape, p.strides, strict=True)) for p in padded
        ]
        order = memory_order(shape, strides)
    in_order = order == tuple(range(ndim))
    readings: list[Any] = []
    float64 = False
    for operand, dtype in zip(operands, formula.inputs, strict=True):
        if type(operand) is GpuArray:
            readings.append(
                operand._layout if in_order else operand._layout.padded(ndim).permuted(order)
            )
        else:
            readings.append(_constant(operand, dtype))
        given = getattr(operand, "dtype", dtype)
        float64 |= given != dtype and (needs_float64(given) or needs_float64(dtype))
    node_spec = spec(
        Role.MAP, contiguous(formula.output, tuple(shape[axis] for axis in order)), formula
    )
    layout = node_spec.layout if in_order else contiguous(formula.output, shape, order)
    return Recipe(
        node_spec, layout, 0 if ndim else SCALAR, tuple(readings), float64 or node_spec.float64
    )


def _constant(example: Any, wanted: DType) -> Constant:
    """A Python scalar takes the dtype that is wanted; a NumPy scalar is cast like an array."""
    return _constant_of(example.dtype if isinstance(example, np.generic) else wanted)


@cache
def _constant_of(dtype: DType) -> Constant:
    code = _STRUCT_CODES.get(dtype.str[1:])
    scalar_spec = spec(Role.SCALAR, contiguous(dtype, ()), None)
    if code is None:
        return Constant(scalar_spec, lambda value: _pack_with_numpy(dtype, value))
    return Constant(scalar_spec, struct.Struct(f"={code}{8 - dtype.itemsize}x").pack)


def _pack_with_numpy(dtype: DType, value: Any) -> bytes:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array(value, dtype).tobytes().ljust(8, b"\0")


def packed(value: Any, dtype: DType) -> bytes:
    """`value` as a kernel argument, converted as assignment to an array of `dtype` converts it."""
    if type(value) is dtype.type:
        return np.array(value).tobytes().ljust(8, b"\0")
    if type(value) in PYTHON_SCALARS:
        try:
            return _constant_of(dtype).pack(value)
        except (struct.error, OverflowError, TypeError):
            pass
    return _pack_with_numpy(dtype, value)


def scalar_node(value: Any, dtype: DType) -> Node:
    return Node(_constant_of(dtype).spec, (), 0, packed(value, dtype))


def constant(
    value: Any, dtype: DType, shape: Shape, device: Device, order: Shape | None = None
) -> GpuArray:
    """An array full of one scalar. It takes no memory until something needs that."""
    layout = contiguous(dtype, shape, order)
    device.pool.size_class(layout.nbytes)  # refuses a size that could never be stored
    return from_node(scalar_node(value, dtype), layout, device)


def from_node(node: Node, layout: Layout, device: Device) -> GpuArray:
    """A new array with a dense `layout`, from a node that broadcasts to it in memory order."""
    if not layout.size:
        return storage.allocate(layout, device)
    shape = layout.shape if layout.c_contiguous else layout.permuted(layout.order).shape
    return wrap(Cell(device, copy_of(node, layout.dtype, shape)), layout)
