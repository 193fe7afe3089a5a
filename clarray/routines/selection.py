"""Choosing between values, element by element."""

from __future__ import annotations

import contextlib
import functools
import operator
from typing import Any

import numpy as np

from ..core import GpuArray, convert, elementwise, storage
from ..core.dispatch import implements
from ..core.gpuarray import SCALAR
from ..ops.ctype import BOOL, DType, part_dtype
from ..ops.formula import Formula, formula, select


@implements(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(*convert.operands(condition))
    if len(choices) != 2:
        raise ValueError("either both or neither of x and y should be given")
    operands = condition, *choices
    result = None
    if recipe := elementwise.RECIPES.get(elementwise.signature(where, operands)):
        with contextlib.suppress(OverflowError):
            result = recipe.record(operands)
    if result is None:
        condition, x, y = elementwise.prepare(operands)
        dtype = storage.device_dtype(np.result_type(*(getattr(v, "dtype", v) for v in (x, y))))
        operands = condition, _wrapped(x, dtype), _wrapped(y, dtype)
        result = elementwise.apply_remembering(where, select(dtype), operands)
    result._flags = 0
    return result


def _wrapped(choice: Any, dtype: DType) -> Any:
    """A Python int that does not fit is wrapped or refused, as the installed NumPy has it."""
    if type(choice) is int and dtype.kind in "iu":
        wrapped = np.where(True, choice, dtype.type(0))[()]
        return choice if int(wrapped) == choice else wrapped
    return choice


@implements(np.select)
def select_first(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    count = len(condlist)
    if count != len(choicelist):
        raise ValueError("select needs one choice for each condition")
    if not count:
        raise ValueError("select needs at least one condition")
    prepared = elementwise.prepare((*condlist, *choicelist, default))
    conditions, choices = prepared[:count], prepared[count:]
    if any(getattr(condition, "dtype", type(condition)) != BOOL for condition in conditions):
        raise TypeError("every condition must be boolean")
    dtype = np.result_type(*(getattr(choice, "dtype", choice) for choice in choices))
    result = choices[-1]
    if not isinstance(result, GpuArray):
        result = np.asarray(result).astype(dtype)
    for condition, choice in zip(conditions[::-1], choices[-2::-1], strict=True):
        result = where(condition, choice, result if result.dtype == dtype else result.astype(dtype))
    return convert.asarray(result, order="C")


@implements(np.piecewise)
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    """A function sees only the elements of its piece, as in NumPy. Later pieces win."""
    (x,) = convert.operands(x)
    is_single = np.isscalar(condlist) or getattr(condlist, "ndim", 1) == 0
    is_single = is_single or (x.ndim > 0 and not np.ndim(condlist[0]))
    masks = convert.operands(x, *([condlist] if is_single else condlist))[1:]
    masks = [mask.astype(BOOL, copy=False) for mask in masks]
    if len(funclist) == len(masks) + 1:
        masks.append(~functools.reduce(operator.or_, masks))
    elif len(funclist) != len(masks):
        raise ValueError("piecewise needs one function for each condition, and at most one more")
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (values := x[mask]).size:
            result[mask] = piece(values, *args, **kw)
    return result


@functools.cache
def _finite(dtype: DType) -> Formula:
    """Replaces NaN, infinity and minus infinity by the next three operands."""
    one = "{0} != {0} ? $1 : {0} == ($T)(INFINITY) ? $2 : {0} == ($T)(-INFINITY) ? $3 : {0}"
    both = f"complex_$t({one.format('$0.re')}, {one.format('$0.im')})"
    template = both if dtype.kind == "c" else one.format("$0")
    return formula("nan_to_num", template, (dtype, *[part_dtype(dtype)] * 3), dtype, cost=3)


@implements(np.nan_to_num)
def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    (array,) = convert.operands(x)
    in_place = not copy and isinstance(x, GpuArray | np.ndarray) and not array._flags & SCALAR
    if array.dtype.kind not in "fc":
        return x if in_place else convert.cast(array, array.dtype)[()]
    largest = np.finfo(array.dtype).max
    fills = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    result = elementwise.apply(_finite(array.dtype), array, *fills)
    if result.shape != array.shape:
        raise ValueError(f"the replacement values do not broadcast to the shape {array.shape}")
    if in_place:
        np.copyto(x, result)
    return x if in_place and array.ndim else result
