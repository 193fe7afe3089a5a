"""The fraction that a scale stands for, and the smallest one that gives the same results."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np


def as_fraction(scale: Any) -> Fraction:
    """A float stands for the simplest fraction that rounds to it, in its own precision."""
    if isinstance(scale, Rational):
        return Fraction(int(scale.numerator), int(scale.denominator))
    if not isinstance(scale, float | np.floating):
        raise TypeError(f"scale must be an int, a float or a Fraction, not {type(scale).__name__}")
    if not np.isfinite(scale):
        raise ValueError(f"scale must be finite, not {scale}")
    if scale < 0:
        return -as_fraction(-scale)
    value = Fraction(*scale.as_integer_ratio())
    if value.denominator == 1:
        return value
    with np.errstate(all="ignore"):
        neighbours = np.nextafter(scale, np.array([0, np.inf], type(scale)))
    low, high = ((value + Fraction(*near.as_integer_ratio())) / 2 for near in neighbours)
    return _first_approximation(value, lambda p, q: low * q < p < high * q)


def equivalent(scale: Fraction, largest: int) -> Fraction:
    """A fraction with small terms that rounds as `scale` does, times integers up to `largest`.

    A rounding changes only where the scale passes a fraction with a denominator of at most twice
    the integer. None lies between the scale and its first approximation with a larger one.
    """
    if scale.denominator <= 2 * largest:
        return scale
    found = _first_approximation(abs(scale), lambda _, q: q > 2 * largest)
    return found if scale > 0 else -found


def _first_approximation(value: Fraction, accept: Callable[[int, int], bool]) -> Fraction:
    """Descend the Stern-Brocot tree to a positive `value`, until a node's terms are accepted."""
    numerator, denominator = value.as_integer_ratio()
    p0, q0, p1, q1 = 0, 1, 1, 0
    while True:
        steps, rest = divmod(numerator, denominator)
        if steps and accept(p0 + steps * p1, q0 + steps * q1):
            break
        p0, q0, p1, q1 = p1, q1, p0 + steps * p1, q0 + steps * q1
        numerator, denominator = denominator, rest
    refused = 0
    while steps - refused > 1:
        middle = (refused + steps) // 2
        if accept(p0 + middle * p1, q0 + middle * q1):
            steps = middle
        else:
            refused = middle
    return Fraction(p0 + steps * p1, q0 + steps * q1)
