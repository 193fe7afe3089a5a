"""Where the extremes are. Each element is paired with its position, and the best pair wins."""

from __future__ import annotations

import operator
from functools import cache
from typing import Any

import numpy as np

from ..core import GpuArray, elementwise, primitives
from ..core.dispatch import implements
from ..ops.ctype import FLOAT16, FLOAT32, INT32, INT64, DType
from ..ops.formula import Formula, formula
from .folding import (
    as_array,
    combining,
    deliver,
    fold,
    keep_axes,
    reduced_axes,
    single_out,
    without_nans,
)

_UINT64 = np.dtype(np.uint64)
_PAIR = np.dtype(np.complex128)  # only a container for a 64-bit rank and a position
_NO_KEY, _NO_PAIR = "($T)(0)", "complex_$t(($T)(0), ($T)(0))"
_BEST_PAIR = Formula(
    "maximum",
    "complex_double(first ? $0.re : $1.re, first ? $0.im : $1.im)",
    (_PAIR, _PAIR),
    _PAIR,
    cost=4,
    steps="""ulong$N rank = as_ulong$N($0.re), other = as_ulong$N($1.re);
int$N earlier = convert_uint$N(as_ulong$N($0.im)) > convert_uint$N(as_ulong$N($1.im));
long$N first = (rank > other) | ((rank == other) & convert_long$N(earlier));""",
)
_POSITION = "convert_long$N(~convert_uint$N({}))"
_KEY_POSITION = Formula("position", _POSITION.format("$0"), (_UINT64,), INT64)
_PAIR_POSITION = Formula("position", _POSITION.format("as_ulong$N($0.im)"), (_PAIR,), INT64)


def _rank(dtype: DType, largest: bool) -> str:
    """A template for an unsigned integer that is highest for the best value, and for NaN."""
    sign = "(($U)(1) << ($BITS - 1))"
    if dtype.kind != "f":
        bits = f"(as_$U($0) ^ {sign})" if dtype.kind == "i" else "$0"
        return bits if largest else f"~{bits}"
    value = "$0 + ($T)(0)" if largest else "($T)(0) - $0"  # either turns -0 into 0
    return f"($0 != $0 ? ~($U)(0) : as_$U({value}) ^ (as_$U(as_$S({value}) >> $BITS - 1) | {sign}))"


@cache
def _pairing(dtype: DType, largest: bool) -> Formula:
    """Joins a rank to an inverted position, so that the first of equal values is the highest."""
    if dtype.itemsize == 8:
        position = "as_double$N(convert_ulong$N(~as_uint$N($1)))"
        code = f"complex_double(as_double$N({_rank(dtype, largest)}), {position})"
        return formula("rank", code, (dtype, INT32), _PAIR, cost=3)
    wide = FLOAT32 if dtype == FLOAT16 else dtype if dtype.itemsize == 4 else INT32
    code = f"upsample({_rank(wide, largest)}, ~as_uint$N($1))"
    return formula("rank", code, (wide, INT32), _UINT64, cost=3)


def _first_best(array: GpuArray, axes: tuple[int, ...], largest: bool) -> GpuArray:
    """The position, in C order over `axes`."""
    shape = tuple(n if axis in axes else 1 for axis, n in enumerate(array.shape))
    length = array.size if len(axes) != 1 else array.shape[axes[0]]
    if not length:
        raise ValueError(f"attempt to get arg{'max' if largest else 'min'} of an empty sequence")
    dtype, device, order = array.dtype, array.device, array._layout.order
    index = primitives.index_dtype(length)
    places = primitives.positions(shape, index, device)
    if dtype.kind == "c" or index != INT32 or (dtype.itemsize == 8 and not device.traits.float64):
        best = fold(np.maximum if largest else np.minimum, array, axes, keepdims=True)
        candidates = np.where((array == best) | (array != array), places, length)
        return fold(np.minimum, candidates, axes).astype(np.intp, "C")
    pairs = elementwise.apply(_pairing(dtype, largest), array, places, order=order)
    if dtype.itemsize == 8:
        position, best = _PAIR_POSITION, primitives.reduce(_BEST_PAIR, _NO_PAIR, pairs, axes)
    else:
        highest = combining(np.maximum, _UINT64)
        position, best = _KEY_POSITION, primitives.reduce(highest, _NO_KEY, pairs, axes)
    return elementwise.apply(position, best, order=tuple(range(best.ndim)))


def _register(largest: bool, plain: Any, skipping_nans: Any) -> None:
    @implements(plain)
    def locate(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        array, target = as_array(a, out), single_out(out)
        if target is not None and not np.can_cast(target.dtype, np.intp):
            raise TypeError(f"positions cannot be written to an array of {target.dtype}")
        axes = reduced_axes(axis if axis is None else operator.index(axis), array.ndim)
        return deliver(keep_axes(_first_best(array, axes, largest), axes, keepdims), out)

    @implements(skipping_nans)
    def locate_number(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        array = as_array(a, out)
        if array.dtype.kind in "fc" and array.size and np.all(array != array, axis).any():
            raise ValueError("All-NaN slice encountered")
        worst = -np.inf if largest else np.inf
        return locate(without_nans(array, worst), axis, out, keepdims=keepdims)


_register(True, np.argmax, np.nanargmax)
_register(False, np.argmin, np.nanargmin)
