"""Reading and writing with integer arrays and masks in the index."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert, primitives, storage, ufuncs, writes
from ..core.dispatch import implements
from ..core.fallback import run_on_host
from ..core.primitives import open_grid
from ..ops.table import OPS
from ..runtime.errors import NotOnDevice
from . import index_keys, updates
from .index_arrays import inverse, on_device, permuted_result, widened
from .index_keys import Key, Selection


def _read_by_rows(selection: Selection) -> GpuArray:
    """NumPy's result has one column after another. Reading in that order would miss every cache."""
    sliced, ndim = selection.sliced_shape, len(selection.shape)
    rows = [widened(each, ndim) for each in open_grid(sliced, selection.view.device)]
    by_rows = primitives.gather(selection.view, [*selection.indices, *rows])
    storage.evaluate(by_rows)
    return by_rows.transpose(*range(len(sliced), by_rows.ndim), *range(len(sliced))).copy()


@implements(operator.getitem)
def get_item(array: GpuArray, index: Any) -> GpuArray:
    key = index_keys.parse(array, index)
    if not key.terms:  # a 0-d array acts as an integer, but never gives a view
        result = key.view.transpose(inverse(key.sliced)).copy("K")
        items = index if isinstance(index, tuple) else (index,)
        return result if result.ndim or any(item is ... for item in items) else result[()]
    selection = index_keys.select(key)
    axes, order = key.result_axes(len(selection.shape)), index_keys.index_order(selection)
    if order != tuple(range(len(order))):
        padded = [each[(None,) * (len(order) - each.ndim)] for each in selection.indices]
        selection = selection._replace(indices=[each.transpose(order) for each in padded])
        axes = (*(axes[axis] for axis in order), *axes[len(order) :])
    result = _read_by_rows(selection) if selection.crosses_rows() else selection.read()
    return result if axes == tuple(range(len(axes))) else permuted_result(result, inverse(axes))


def aligned(values: GpuArray, key: Key, index_shape: tuple[int, ...]) -> GpuArray:
    """`values`, which must broadcast to the indexed result, with the axes of `view[terms]`."""
    if not values.ndim:
        return values
    axes, selected = key.result_axes(len(index_shape)), index_shape + key.sliced_shape
    wanted = tuple(selected[axis] for axis in inverse(axes))
    extra = max(values.ndim - len(axes), 0)
    lengths = (1,) * (len(axes) - values.ndim) + values.shape
    if any(n not in (1, full) for n, full in zip(lengths, (1,) * extra + wanted, strict=True)):
        raise ValueError(
            f"shape mismatch: value array of shape {values.shape} could not be broadcast "
            f"to indexing result of shape {wanted}"
        )
    return values.reshape(lengths[extra:]).transpose(axes)


def _assign_under_mask(key: Key, values: GpuArray) -> bool:
    """If one mask gives the same values to all that it selects, record that as a `where`."""
    mask, view = key.terms[0][0], key.view
    from_end = len(key.sliced) - key.place + 1
    if len(key.terms) > 1 or not index_keys.is_mask(mask) or not mask.size:
        return False
    if values.ndim >= from_end and values.shape[-from_end] != 1:
        return False
    chosen = widened(on_device(mask, view.device), len(key.sliced))
    primitives.assign_where(view, chosen, aligned(values, key, (1,)))
    return True


@implements(operator.setitem)
def set_item(array: GpuArray, index: Any, value: Any) -> None:
    key = index_keys.parse(array, index)
    values = on_device(writes.as_assigned(value, array), array.device)
    if not key.terms:
        writes.assign(key.view.transpose(inverse(key.sliced)), values)
        return
    alone = not isinstance(index, tuple) or len(index) == 1
    if values.ndim > 1 and alone and not key.sliced and index_keys.is_mask(key.terms[0][0]):
        raise TypeError(f"a mask takes values with 0 or 1 dimensions, not {values.ndim}")
    if not _assign_under_mask(key, values):
        selection = index_keys.select(key, to_write=True)
        updates.assign(selection, aligned(values, key, selection.shape))


@implements(np.ufunc.at)
def at(ufunc: np.ufunc, a: Any, indices: Any, b: Any = None, /) -> None:
    if ufunc.signature or not isinstance(a, GpuArray | np.ndarray):
        raise TypeError("`at` needs an elementwise ufunc, and an array as its first operand")
    if ufunc.nout != 1 or ufunc.nin != 1 + (b is not None):
        raise ValueError(f"`at` needs a ufunc with one output and {1 + (b is not None)} inputs")
    if not isinstance(a, GpuArray):
        return run_on_host(ufunc.at, (a, indices) if b is None else (a, indices, b), {})
    writes.check_writable(a)
    operands = convert.operands(a) if b is None else convert.operands(a, b)
    if ufunc not in OPS or ufuncs.errors_are_trapped():
        raise NotOnDevice(f"{ufunc.__name__}.at has no kernel here")
    (step,) = OPS[ufunc].resolve(tuple(operand.dtype for operand in operands))
    key = index_keys.parse(a, indices)
    selection = index_keys.select(key, to_write=True)
    values = [aligned(each, key, selection.shape) for each in operands[1:]]
    if ufunc is np.power and step.output.kind == "i":
        ufuncs.refuse_negative_exponents(tuple(operands))
    writes.warn_if_imaginary_is_lost(step.output, a.dtype)
    updates.combine(selection, step, *values)
    return None
