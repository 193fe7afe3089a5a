"""The rounding modes, for a quotient of integers and for a float."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import division
from .program import Integer, Program, literal


class Rounding(NamedTuple):
    nearest: bool
    """Only a tie is decided by the sign, rather than every inexact value."""
    grows: tuple[bool, bool]
    """Whether a positive and a negative value then move away from zero."""
    real: str
    """The C for a float."""
    on_host: Callable[[Any], Any]
    to_even: bool = False


def _half_up(x: Any) -> Any:
    return np.floor(x) + (x - np.floor(x) >= 0.5)


def _half_away(x: Any) -> Any:
    return np.copysign(_half_up(np.abs(x)), x)


ROUNDINGS = {
    "half_even": Rounding(True, (True, True), "rint($0)", np.rint, to_even=True),
    "half_up": Rounding(True, (True, False), "round_half_up_$t($0)", _half_up),
    "half_away": Rounding(True, (True, True), "round($0)", _half_away),
    "toward_zero": Rounding(False, (False, False), "trunc($0)", np.trunc),
    "floor": Rounding(False, (False, True), "floor($0)", np.floor),
    "ceil": Rounding(False, (True, False), "ceil($0)", np.ceil),
}


def rounded_quotient(
    program: Program, dividend: Integer, divisor: Integer, is_negative: Integer, mode: Rounding
) -> Integer:
    """Divide two magnitudes, round as for the sign that is given, and apply that sign."""
    almost = program.subtract(divisor, literal(1))
    biases = [literal(0), almost]
    if mode.nearest:
        biases = [program.halved(almost), program.halved(divisor)]
    positive, negative = (biases[grows] for grows in mode.grows)
    biased = program.add(dividend, program.select(is_negative, negative, positive))

    is_constant = divisor.low == divisor.high
    quotient = (division.by_constant if is_constant else division.by_array)(
        program, biased, divisor
    )
    if mode.to_even and not (is_constant and divisor.high % 2):
        # A tie needs an even divisor, and leaves no remainder once it is biased.
        has_rest = program.less(program.multiply(quotient, divisor, (0, biased.high)), biased)
        excess = program.condition("-({} & ~{} & ~{} & ($T)(1))", quotient, divisor, has_rest)
        quotient = program.add(quotient, excess, quotient.range)
    return program.negated_where(is_negative, quotient)
