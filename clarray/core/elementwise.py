"""Records elementwise operations. Everything that depends only on types is worked out once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..graph.layout import Layout, Shape, contiguous, memory_order
from ..graph.node import Node, Role, copy_of, spec
from ..graph.pending import Cell
from ..ops.ctype import DType, needs_float64
from ..ops.formula import Formula
from ..runtime.device import Device
from ..runtime.discovery import default_device
from . import convert, storage
from .gpuarray import GpuArray, wrap
from .recording import Recipe
from .scalars import PYTHON_SCALARS, Constant, constant_of, pack_with_numpy, scalar_node

_MAX_RECIPES = 16384


RECIPES: dict[tuple[Any, ...], Recipe] = {}


def signature(head: Any, operands: Sequence[Any]) -> tuple[Any, ...]:
    key = [head]
    for operand in operands:
        key.append(operand._layout if type(operand) is GpuArray else type(operand))
    return tuple(key)


def apply(formula: Formula, *operands: Any, order: Shape | None = None) -> GpuArray:
    """The array of `formula` over broadcast operands, which are cast to its input dtypes.

    Operands are arrays on the device or the host, and scalars. `order` lists the result's axes from
    the slowest in memory; the default follows the operands. A 0-d result acts as a scalar.
    """
    head = formula if order is None else (formula, order)
    recipe = RECIPES.get(signature(head, operands))
    if recipe is None:
        return apply_remembering(head, formula, prepare(operands), order)
    return recipe.record(operands)


def apply_remembering(
    head: Any, formula: Formula, operands: Sequence[Any], order: Shape | None = None
) -> GpuArray:
    """`apply` for prepared operands. `head` and their layouts then find the recipe again."""
    key = signature(head, operands)
    recipe = RECIPES.get(key)
    if recipe is None:
        recipe = _recipe(formula, operands, order)
        if not recipe.layout.size:
            for operand, reading in zip(operands, recipe.readings, strict=True):
                if isinstance(reading, Constant):
                    pack_with_numpy(reading.spec.layout.dtype, operand)  # for its errors
            return storage.allocate(recipe.layout, device_of(operands))
        if not any(type(operand) is GpuArray for operand in operands):
            first = constant(operands[0], formula.inputs[0], (), default_device())
            return apply_remembering(head, formula, (first, *operands[1:]), order)
        if len(RECIPES) >= _MAX_RECIPES:
            RECIPES.clear()
        RECIPES[key] = recipe
    return recipe.record(operands)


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
        elif convert.first_device_array(operand) is not None:
            operand = convert.asarray(operand)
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
            # A Python scalar takes the wanted dtype; a NumPy scalar is cast like an array.
            readings.append(constant_of(getattr(operand, "dtype", dtype)))
        given = getattr(operand, "dtype", dtype)
        float64 |= given != dtype and (needs_float64(given) or needs_float64(dtype))
    node_spec = spec(
        Role.MAP, contiguous(formula.output, tuple(shape[axis] for axis in order)), formula
    )
    layout = node_spec.layout if in_order else contiguous(formula.output, shape, order)
    return Recipe(node_spec, layout, readings, float64 or node_spec.float64)


def constant(
    value: Any, dtype: DType, shape: Shape, device: Device, order: Shape | None = None
) -> GpuArray:
    """An array full of one scalar. It takes no memory until something needs that."""
    layout = contiguous(dtype, shape, order)
    device.pool.check_size(layout.nbytes)
    return from_node(scalar_node(value, dtype), layout, device)


def from_node(node: Node, layout: Layout, device: Device) -> GpuArray:
    """A new array with a dense `layout`, from a node that broadcasts to it in memory order."""
    if not layout.size:
        return storage.allocate(layout, device)
    shape = layout.shape if layout.c_contiguous else layout.permuted(layout.order).shape
    return wrap(Cell(device, copy_of(node, layout.dtype, shape)), layout)
