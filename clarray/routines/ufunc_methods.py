"""`reduce`, `accumulate`, `reduceat` and `outer`, for every binary ufunc."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, dispatch, ufuncs
from ..core.dispatch import implements
from ..graph.layout import memory_order
from ..ops.ctype import INT64, DType
from ..runtime.errors import NotOnDevice
from .folding import (
    ABSENT,
    REORDERABLE,
    as_array,
    as_axis,
    cut,
    deliver,
    fold,
    is_mask,
    keep_axes,
    loop_dtype,
    reduced_axes,
    single_out,
    starting_value,
)
from .index_arrays import inverse, permuted_result
from .scan import join_segments, scan


def _checked_dtype(
    method: Any, array: GpuArray, axis: Any, dtype: Any, out: Any, *args: Any, **kwargs: Any
) -> DType:
    """The dtype to work in, once NumPy has accepted the same call on at most one element."""
    ufunc = method.__self__
    if ufunc.signature or (ufunc.nin, ufunc.nout) != (2, 1):
        method(np.ones(1), *args)  # raises
    wanted = loop_dtype(ufunc, array.dtype, dtype, getattr(single_out(out), "dtype", None))
    method(np.ones([min(n, 1) for n in array.shape], wanted), *args, as_axis(axis), **kwargs)
    return wanted


def _in_order(ufunc: np.ufunc, array: GpuArray, axis: int, dtype: DType) -> GpuArray:
    if ufunc is np.power and dtype.kind == "i":
        exponents = cut(array, axis, 1).astype(dtype, copy=False)
        ufuncs.refuse_negative_exponents((exponents, exponents))
    return scan(ufunc, array, axis, dtype)


@implements(np.ufunc.reduce)
def reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = ABSENT,
    where: Any = True,
) -> Any:
    if ufunc in REORDERABLE:
        return fold(ufunc, array, axis, dtype, out, keepdims, initial, where)
    terms: Any = as_array(array, out, where)
    start = None if initial is None or initial is ABSENT else 1
    options = {"initial": start, "where": not is_mask(where)}
    wanted = _checked_dtype(ufunc.reduce, terms, axis, dtype, out, **options)
    if is_mask(where):
        raise NotOnDevice(f"{ufunc.__name__}.reduce has no kernel that takes a mask")
    axes = reduced_axes(as_axis(axis), terms.ndim)
    along, terms = (axes[0], terms) if axes else (0, terms[None])
    if start is not None:
        shape = (*terms.shape[:along], 1, *terms.shape[along + 1 :])
        first = convert.full(shape, starting_value(initial, wanted, terms), device=terms.device)
        terms = np.concatenate([first, terms.astype(wanted, copy=False)], along)
    last = _in_order(ufunc, terms, along, wanted)[(*(slice(None),) * along, -1)]
    return deliver(keep_axes(last.copy("K"), axes, keepdims), out)


@implements(np.ufunc.accumulate)
def accumulate(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    terms = as_array(array, out)
    wanted = _checked_dtype(ufunc.accumulate, terms, axis, dtype, out)
    (along,) = reduced_axes(as_axis(axis), terms.ndim)
    return deliver(_in_order(ufunc, terms, along, wanted), out)


@implements(np.ufunc.reduceat)
def reduceat(
    ufunc: np.ufunc, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    terms = as_array(array, indices, out)
    wanted = _checked_dtype(ufunc.reduceat, terms, axis, dtype, out, [])
    if ufunc is np.power and wanted.kind == "i":
        raise NotOnDevice("power.reduceat has no kernel that looks for negative exponents")
    (along,) = reduced_axes(as_axis(axis), terms.ndim)
    starts: Any = indices if hasattr(indices, "dtype") else np.array(indices, INT64)
    starts = starts.astype(INT64, casting="safe", copy=False)
    if starts.ndim != 1:
        raise ValueError("the indices must have one dimension")
    if ((starts < 0) | (starts >= terms.shape[along])).any():
        raise IndexError(f"an index is out of bounds for an axis of length {terms.shape[along]}")
    strides = tuple(0 if each == along else stride for each, stride in enumerate(terms.strides))
    order = memory_order(terms.shape, [strides])  # in NumPy, the cut axis has no say
    in_memory = terms.transpose(order)
    joined = join_segments(ufunc, in_memory, as_array(starts, terms), order.index(along), wanted)
    return deliver(permuted_result(joined, inverse(order)), out)


@implements(np.ufunc.outer)
def outer(ufunc: np.ufunc, A: Any, B: Any, /, **options: Any) -> Any:
    if ufunc.signature or ufunc.nin != 2:
        ufunc.outer(0, 0)  # raises
    first, second = convert.operands(A, B)
    return dispatch.call(ufunc, (first[(..., *(None,) * second.ndim)], second), options)
