"""Casts under a policy, which matters only where a real number becomes an integer."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from ..ctype import DType, integer_range, scalar_type
from ..formula import Formula, copy, formula
from .policy import Policy
from .program import Program, word_dtype
from .rounding import Rounding


def cast_formula(source: DType, target: DType, policy: Policy) -> Formula:
    if target.kind not in "iu":
        return copy(target)
    if source.kind in "biu":
        return _clamping(source, target) if policy.saturate else copy(target)
    _require_real(source, target)
    return _from_float(source, target, policy.rounding, policy.saturate)


def _require_real(source: DType, target: DType) -> None:
    if source.kind != "f":
        raise TypeError(f"a policy cannot convert {source} to {target}")


@cache
def _clamping(source: DType, target: DType) -> Formula:
    program = Program()
    return program.finish("astype", program.narrowed(program.array(source), target, True), target)


@cache
def _from_float(source: DType, target: DType, mode: Rounding, saturate: bool) -> Formula:
    name = scalar_type(target)
    if saturate:
        # NaN is replaced first, so that its result does not rest on the driver.
        template = f"convert_{name}$N_sat($0 == $0 ? {mode.real} : ($T)(0))"
    else:
        through = "long" if target.itemsize == 8 else "int"
        unsigned = scalar_type(word_dtype(target.itemsize * 8))
        template = f"as_{name}$N(convert_{unsigned}$N(wrapped_{through}_$t({mode.real})))"
    return formula("astype", template, (source,), target, cost=2)


def cast_on_host(values: Any, target: DType, policy: Policy) -> Any:
    """`cast_formula` in NumPy, for floats that the device cannot take."""
    if target.kind not in "iu":
        return values.astype(target)
    _require_real(values.dtype, target)
    with np.errstate(all="ignore"):
        whole = policy.rounding.on_host(np.asarray(values, np.result_type(values, np.float64)))
        magnitude = np.nan_to_num(np.fmod(np.abs(whole), 2.0**64)).astype(np.uint64)
        result = np.where(whole < 0, -magnitude, magnitude).astype(target)
    if policy.saturate:
        low, high = integer_range(target)
        result[whole <= low], result[whole >= high] = low, high
    return result if isinstance(values, np.ndarray) else result[()]
