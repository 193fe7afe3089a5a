"""One elementwise step with its dtypes settled, and the casts between dtypes."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from .ctype import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    DType,
    part_dtype,
    scalar_type,
    specialize,
)


class Formula(NamedTuple):
    name: str
    code: str
    """An OpenCL C expression of `$0`, `$1` ...; see `ctype` for the rules."""
    inputs: tuple[DType, ...]
    """Operands of any other dtype are cast to these first."""
    output: DType
    cost: int = 1
    """Rough time in additions. It decides between recomputing a value and storing it."""
    steps: str = ""
    """Lines of vector C that run before `code`, in a scope of their own."""


def formula(
    name: str, template: str, inputs: tuple[DType, ...], output: DType, cost: int = 1
) -> Formula:
    """Make a formula from a template, whose type placeholders refer to the first input."""
    return Formula(name, specialize(template, inputs[0]), inputs, output, cost)


@cache
def copy(dtype: DType) -> Formula:
    """The identity in `dtype`, which is also the cast to it."""
    return Formula("copy", "$0", (dtype,), dtype, 0)


@cache
def cast_code(source: DType, target: DType, operand: str = "$0") -> str:
    """The expression that converts `operand` as NumPy's `astype` does."""
    name = scalar_type(target)
    if source == target:
        return operand
    if source.kind == "c":
        real, imag = (cast_code(part_dtype(source), part_dtype(target), f"{operand}.{part}")
                      for part in ("re", "im"))  # fmt: skip
        if target.kind == "c":
            return f"complex_{name}({real}, {imag})"
        return f"({real} | {imag})" if target == BOOL else real
    if target.kind == "c":
        return f"complex_{name}({cast_code(source, part_dtype(target), operand)}, ({name}$N)(0))"
    if target == BOOL:
        return f"to_bool({operand} != ({scalar_type(source)}$N)(0))"
    if target == FLOAT16:
        if source == FLOAT64:
            return f"double_to_half({operand})"
        return f"round_half({cast_code(source, FLOAT32, operand)})"
    if source.kind == "f" and target.kind in "iu":
        return _float_to_integer(scalar_type(source), target, operand)
    if target.kind == "i" and not np.can_cast(source, target):
        # Only a conversion to an unsigned type is sure to wrap.
        return f"as_{name}$N(convert_u{name}$N({operand}))"
    return f"convert_{name}$N({operand})"


def _float_to_integer(source: str, target: DType, operand: str) -> str:
    """C leaves a value out of range undefined, so spell out what x86 does for NumPy."""
    if target.kind == "u" and target.itemsize == 8:
        return f"truncate_ulong_{source}({operand})"
    through = INT64 if target.itemsize == 8 or target.str[1:] == "u4" else INT32
    return cast_code(through, target, f"truncate_{scalar_type(through)}_{source}({operand})")


@cache
def select(dtype: DType) -> Formula:
    """`np.where` with both branches in `dtype`."""
    chosen = "convert_$S($0) != ($S)(0) ? $1{0} : $2{0}"
    if dtype.kind == "c":
        template = f"complex_$t({chosen.format('.re')}, {chosen.format('.im')})"
    else:
        template = chosen.format("")
    return Formula("where", specialize(template, dtype), (BOOL, dtype, dtype), dtype)


@cache
def complex_part(dtype: DType, imaginary: bool) -> Formula:
    name, member = ("imag", "im") if imaginary else ("real", "re")
    return Formula(name, f"$0.{member}", (dtype,), part_dtype(dtype), 0)


@cache
def complex_from_parts(dtype: DType) -> Formula:
    part = part_dtype(dtype)
    return Formula("complex", specialize("complex_$t($0, $1)", dtype), (part, part), dtype, 0)


@cache
def is_channel(number: int) -> Formula:
    """It folds away where the channels are unrolled."""
    return Formula("channel", f"to_bool($0 == {number})", (INT32,), BOOL, 0)
