"""The source of the scan kernels, which work on scalars while templates work on vectors."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..codegen.vectors import from_memory, to_memory
from ..ops.ctype import FLOAT16, DType, memory_type, scalar_type, specialize, vector_type
from ..ops.formula import Formula, cast_code
from .folding import combining, literal, neutral
from .kernel_files import kernel_source

WIDTH = 2
"""The narrowest vector. Only its first lane is kept, so compilers drop the other."""


def _element_type(dtype: DType, ctype: str) -> str:
    return ctype + "2" if dtype.kind == "c" else ctype


def _spread(dtype: DType, ctype: str, name: str) -> str:
    if dtype.kind != "c":
        return f"({ctype}$N)({name})"
    return f"complex_{ctype}({', '.join(f'({ctype}$N)({name}.{part})' for part in 'xy')})"


def _returning_first_lane(dtype: DType, ctype: str, vector: str) -> str:
    if dtype.kind == "c":
        return f"{vector_type(dtype)} z = {vector}; return ({ctype}2)(z.re.s0, z.im.s0);"
    return f"{ctype}$N v = {vector}; return v.s0;"


def _join_body(combine: Formula) -> str:
    dtype, ctype = combine.output, scalar_type(combine.output)
    code, steps = (c.replace("$0", "x").replace("$1", "y") for c in (combine.code, combine.steps))
    x, y = (_spread(dtype, ctype, name) for name in "ab")
    head = f"{vector_type(dtype)} x = {x}, y = {y}; {steps}"
    code = f"round_half({code})" if dtype == FLOAT16 else code
    return f"{head} {_returning_first_lane(dtype, ctype, code)}"


@cache
def scan_source(
    form: str, ufunc: np.ufunc, given: DType, total: DType, result: DType, **sizes: int
) -> str:
    """cl/scan_`form`.cl, made to read `given`, join in `total` and write `result`."""
    stored, ctype, written = memory_type(given), scalar_type(total), memory_type(result)
    taken = _returning_first_lane(total, ctype, cast_code(given, total, "term"))
    bits_type = vector_type(given) if given.kind == "c" else f"{stored}$N"
    bits = f"{bits_type} bits = {_spread(given, stored, 'a')};"
    term = f"{vector_type(given)} term = {from_memory(given, 'bits')};"
    given_back = to_memory(result, _spread(total, ctype, "a"))
    lines = [
        f"typedef {_element_type(given, stored)} Input;",
        f"typedef {_element_type(total, ctype)} Value;",
        f"typedef {_element_type(result, written)} Output;",
        f"Value take(Input a) {{ {bits} {term} {taken} }}",
        f"Value join(Value a, Value b) {{ {_join_body(combining(ufunc, total))} }}",
        f"Output give(Value a) {{ {_returning_first_lane(result, written, given_back)} }}",
    ]
    if form == "team":
        value = neutral(ufunc, total)
        if ufunc is np.add and total.kind in "fc":
            value = -value  # adding +0 would change the sign of -0
        start = _returning_first_lane(total, ctype, specialize(literal(value), total))
        lines.append(f"Value neutral(void) {{ {start} }}")
    return "\n".join([*lines, kernel_source("scan", f"scan_{form}", **sizes)])
