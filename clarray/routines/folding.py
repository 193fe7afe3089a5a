"""`ufunc.reduce` for the ufuncs whose terms may be joined in any order."""

from __future__ import annotations

import math
import operator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import GpuArray, convert, elementwise, primitives, storage, ufuncs, views, writes
from ..core.gpuarray import SCALAR
from ..graph.layout import Layout, Shape, contiguous
from ..ops.ctype import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32, DType, integer_range
from ..ops.formula import Formula, copy, select
from ..ops.table import OPS
from ..runtime.errors import NotOnDevice

ABSENT: Any = np._NoValue
"""NumPy's default for an argument that was not given."""

REORDERABLE = frozenset(
    (np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax, np.hypot, np.gcd,
     np.logical_and, np.logical_or, np.logical_xor, np.bitwise_and, np.bitwise_or, np.bitwise_xor,
     np.logaddexp, np.logaddexp2)
)  # fmt: skip
_ON_BOOLS: dict[np.ufunc, np.ufunc] = {
    np.logical_and: np.bitwise_and,
    np.logical_or: np.bitwise_or,
    np.logical_xor: np.bitwise_xor,
}


class Plan(NamedTuple):
    """All about a reduction that depends only on types and shapes."""

    axes: Shape
    length: int
    """The number of terms in each result."""
    dtype: DType
    combine: Formula
    """Its dtype is the accumulator's, which may differ from the result's."""
    identity: str


def as_array(a: Any, *others: Any) -> GpuArray:
    """The input of a routine, on the device that it shares with `others`."""
    if type(a) is GpuArray:
        return a
    return convert.operands(a, *(other for other in others if isinstance(other, GpuArray)))[0]


def as_axis(axis: Any) -> int | Shape | None:
    """An `axis` argument in plain integers, fit for a cache key."""
    if axis is None or isinstance(axis, int):
        return axis
    return tuple(map(operator.index, axis)) if isinstance(axis, tuple) else operator.index(axis)


@lru_cache(maxsize=1024, typed=True)
def reduced_axes(axis: int | Shape | None, ndim: int) -> Shape:
    np.add.reduce(np.zeros((1,) * ndim), axis)  # for its errors
    if axis is None or not ndim:
        return tuple(range(ndim))
    return tuple(sorted(normalize_axis_tuple(axis, ndim)))


def single_out(out: Any) -> Any:
    """The checked array of an `out=` argument, or None."""
    return None if out is None else ufuncs.normalize_out(out)[0]


def out_for(result: GpuArray, out: Any) -> Any:
    """The array that `out` names, if any. It must have the result's shape."""
    target = single_out(out)
    if target is not None and target.shape != result.shape:
        raise ValueError(f"the output has shape {target.shape}, but the result has {result.shape}")
    return target


def deliver(result: GpuArray, out: Any) -> Any:
    """Return `result`, or write it to `out`."""
    target = out_for(result, out)
    if target is None:
        if out is ...:
            result._flags = 0
        return result
    return ufuncs.deliver([result], [target])[0]


@lru_cache(maxsize=1024)
def loop_dtype(ufunc: np.ufunc, given: DType, dtype: Any, out_dtype: DType | None) -> DType:
    """The dtype in which NumPy reduces or accumulates."""
    fixed: Any = {} if dtype is None else {"signature": (storage.device_dtype(dtype), None, None)}
    loop = ufunc.resolve_dtypes((out_dtype, given, None), reduction=True, casting="unsafe", **fixed)
    if len(set(loop)) > 1:
        raise NotOnDevice(f"{ufunc.__name__} joins values of two dtypes")
    return storage.device_dtype(loop[0])


@cache
def combining(ufunc: np.ufunc, dtype: DType) -> Formula:
    """The step of `ufunc` on two values of `dtype`."""
    op = OPS.get(_ON_BOOLS.get(ufunc, ufunc) if dtype == BOOL else ufunc)
    if op is None:
        raise NotOnDevice(f"{ufunc.__name__} has no kernel")
    return op.formulas((dtype,) * 3)[0]


def accumulator_dtype(dtype: DType) -> DType:
    return FLOAT32 if dtype == FLOAT16 else dtype


def ready_to_accumulate(array: GpuArray, dtype: DType) -> GpuArray:
    """Kernels cast to the accumulator as they load, which would skip a rounding or a warning."""
    given = array._layout.dtype
    if (given.kind == "c" or dtype.char == "e") and given != dtype:
        return convert.cast(array, dtype)
    return array


@cache
def neutral(ufunc: np.ufunc, dtype: DType) -> Any:
    """A term that changes no result."""
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)[()]
    is_maximum = ufunc in (np.maximum, np.fmax)
    if dtype.kind in "biu":
        low, high = integer_range(dtype)
        return dtype.type(low if is_maximum else high)
    limit = np.nan if ufunc in (np.fmin, np.fmax) else -np.inf if is_maximum else np.inf
    return dtype.type(complex(limit, limit) if dtype.kind == "c" else limit)


def literal(value: Any) -> str:
    """The template for a vector that is full of a neutral value."""
    if value.dtype.kind == "c":
        return f"complex_$t({literal(value.real)}, {literal(value.imag)})"
    if value.dtype.kind != "f":
        return f"as_$T(($U)(($u){int(value) % 2**64:#x}UL))"
    text = f"{float(value)}f".replace("inff", "INFINITY").replace("nanf", "NAN")
    return f"($T)({text})"


def refuse_trapped_errors(dtype: DType) -> None:
    if dtype.kind in "fc" and ufuncs.errors_are_trapped():
        raise NotOnDevice("np.errstate traps floating-point errors")


def _sum_fits_int32(terms: DType, length: int, total: DType) -> bool:
    if terms.kind not in "biu" or not (total == FLOAT64 or total.str[1:] in ("i8", "u8")):
        return False
    return length << (0 if terms == BOOL else 8 * terms.itemsize) < 2**31


@lru_cache(maxsize=4096, typed=True)
def _plan(ufunc: np.ufunc, layout: Layout, axis: Any, dtype: Any, out_dtype: DType | None) -> Plan:
    axes = reduced_axes(axis, len(layout.shape))
    length = math.prod(layout.shape[each] for each in axes)
    result = loop_dtype(ufunc, layout.dtype, dtype, out_dtype)
    narrow = ufunc is np.add and _sum_fits_int32(layout.dtype, length, result)
    total = INT32 if narrow else accumulator_dtype(result)
    return Plan(axes, length, result, combining(ufunc, total), literal(neutral(ufunc, total)))


def fold(
    ufunc: np.ufunc,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = ABSENT,
    where: Any = True,
) -> Any:
    array, target = as_array(a, out, where), single_out(out)
    plan = _plan(ufunc, array._layout, as_axis(axis), dtype, getattr(target, "dtype", None))
    axes, length, result_dtype, combine, identity = plan
    refuse_trapped_errors(result_dtype)
    masked = is_mask(where)
    if initial is None or initial is ABSENT:
        if (masked or not length) and (initial is None or ufunc.identity is None):
            ufunc.reduce(np.zeros(0), initial=initial, where=not masked)  # raises
        initial = None
    else:
        initial = starting_value(initial, result_dtype, array)
    array = ready_to_accumulate(array, result_dtype)
    if masked:
        total = combine.output
        operands = as_mask(where, array), array, neutral(ufunc, total)
        array = elementwise.apply(select(total), *operands)
    if length:
        result = primitives.reduce(combine, identity, array, axes)
    else:
        kept = [each for each in range(array.ndim) if each not in axes]
        shape = tuple(array.shape[each] for each in kept)
        order = tuple(kept.index(each) for each in array._layout.order if each in kept)
        empty = neutral(ufunc, combine.output)
        result = elementwise.constant(empty, combine.output, shape, array.device, order)
        result._flags = 0 if shape else SCALAR
    if initial is not None:
        step = combining(ufunc, accumulator_dtype(result_dtype))
        result = elementwise.apply(step, initial, result)
    if result._layout.dtype != result_dtype:
        result = elementwise.apply(copy(result_dtype), result)
    keep_axes(result, axes, keepdims)
    return result if out is None else deliver(result, out)


def starting_value(initial: Any, dtype: DType, array: GpuArray) -> Any:
    """`initial=` as a scalar of `dtype`, on the host or the device."""
    if np.ndim(initial):
        raise ValueError("setting an array element with a sequence.")
    value = writes.as_assigned(initial, elementwise.constant(0, dtype, (), array.device))
    return value.astype(dtype)


def is_mask(where: Any) -> bool:
    return where is not True and where is not ABSENT


def as_mask(where: Any, array: GpuArray) -> GpuArray:
    """`where=`, stretched to the array's shape."""
    mask = convert.placed(where, array.device, None if hasattr(where, "dtype") else bool)
    return views.broadcast(mask.astype(BOOL, casting="safe", copy=False), array.shape)


def keep_axes(result: GpuArray, axes: Shape, keepdims: Any) -> GpuArray:
    """Put the reduced axes back into a new result, with length 1, if `keepdims` asks for that."""
    if keepdims and keepdims is not ABSENT and axes:
        result._layout, result._flags = _with_axes(result._layout, axes), 0
    return result


@lru_cache(maxsize=4096)
def _with_axes(layout: Layout, axes: Shape) -> Layout:
    ndim = len(layout.shape) + len(axes)
    kept = [axis for axis in range(ndim) if axis not in axes]
    shape = tuple(layout.shape[kept.index(axis)] if axis in kept else 1 for axis in range(ndim))
    slowest_first = iter(layout.order)
    order = [kept[next(slowest_first)] if axis in kept else axis for axis in range(ndim)]
    return contiguous(layout.dtype, shape, order)


def with_axis(array: GpuArray, axis: int | None, flatten_0d: bool = False) -> tuple[GpuArray, int]:
    """The array, flattened if the axis is None, and the axis as a non-negative number."""
    if axis is None or (flatten_0d and not array.ndim):
        array = array.reshape(-1)
    return array, normalize_axis_index(0 if axis is None else operator.index(axis), array.ndim)


def cut(array: Any, axis: int, start: int | None, stop: int | None = None) -> Any:
    """A slice along a non-negative axis."""
    return array[(*(slice(None),) * axis, slice(start, stop))]


def without_nans(array: GpuArray, replacement: Any) -> GpuArray:
    if array.dtype.kind not in "fc":
        return array
    return elementwise.apply(select(array.dtype), array == array, array, replacement)
