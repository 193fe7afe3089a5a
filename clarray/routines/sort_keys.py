"""Unsigned integers that are ordered as `np.sort` orders the elements."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..core import GpuArray, elementwise
from ..ops.ctype import DType, scalar_type
from ..ops.formula import Formula, formula
from .kernel_files import kernel_source


def _word_dtype(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def _key_code(dtype: DType, bits: str, ctype: str) -> str:
    """C for the key of a real element's `bits`, an unsigned scalar or vector of type `ctype`.

    All NaNs have the highest key, and both zeros have the same one.
    """
    width = 8 * dtype.itemsize
    sign, magnitude, highest = (
        f"({ctype})({n}UL)" for n in (1 << width - 1, (1 << width - 1) - 1, (1 << width) - 1)
    )
    if dtype.kind == "f":
        infinity = f"({ctype})({np.array(np.inf, dtype).view(_word_dtype(dtype))}UL)"
        number = f"{bits} >= {sign} ? -{bits} : {bits} | {sign}"
        return f"(({bits} & {magnitude}) > {infinity} ? {highest} : {number})"
    if dtype.kind == "b":
        return f"min({bits}, ({ctype})(1))"
    return f"({bits} ^ {sign})" if dtype.kind == "i" else bits


@cache
def keyed_source(dtype: DType, *names: str, **macros: str | int) -> str:
    """The source of a kernel that orders elements of a real dtype by `key_of`."""
    word = scalar_type(_word_dtype(dtype))
    key = _key_code(dtype, "bits", word)
    last = f"({word})(({word})-1 >> {int(dtype.kind in 'if')})"
    return kernel_source("sort_key", *names, WORD=word, KEY=key, LAST_WORD=last, **macros)


@cache
def _key_formula(dtype: DType) -> Formula:
    word = _word_dtype(dtype)
    return formula("sort_key", _key_code(dtype, "$0", "$T"), (word,), word)


def keys_of(array: GpuArray) -> GpuArray:
    return elementwise.apply(_key_formula(array.dtype), array.view(_word_dtype(array.dtype)))


def complex_keys(array: GpuArray) -> list[GpuArray]:
    """Real keys from the least significant: a number with a NaN in either part goes to the end."""
    real, imag = array.real, array.imag
    return [imag, real, (real != real) * np.uint8(2) + (imag != imag)]


def reversed_order(array: GpuArray) -> GpuArray:
    """Elements in the opposite order, with NaN still last. Doing it twice changes nothing."""
    return -array if array.dtype.kind in "fc" else ~array
