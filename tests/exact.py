"""The rule for policies in `Fraction` arithmetic, which the kernels are compared with."""

import math
import operator
from fractions import Fraction

import numpy as np

from .support import edge_values, sample

HALF = Fraction(1, 2)
ROUND = {
    "half_even": round,
    "half_up": lambda x: math.floor(x + HALF),
    "half_away": lambda x: math.floor(x + HALF) if x > 0 else math.ceil(x - HALF),
    "toward_zero": math.trunc,
    "floor": math.floor,
    "ceil": math.ceil,
}
_HUGE = 1 << 70


def _power(base, exponent):
    """Beyond every dtype, a stand-in with the same sign and low bits."""
    if abs(base) < 2:
        return base ** (exponent % 2 + 2) if exponent else 1
    if abs(exponent) <= 70:
        return Fraction(base) ** exponent
    sign = -1 if base < 0 and exponent % 2 else 1
    return (
        Fraction(sign, _HUGE) if exponent < 0 else sign * (_HUGE + pow(abs(base), exponent, _HUGE))
    )


OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": lambda x, y: Fraction(x, y) if y else 0,
    "power": _power,
    "minimum": min,
    "maximum": max,
    "squared_diff": lambda x, y: (x - y) ** 2,
    "prelu": lambda x, alpha: x if x > 0 else x * alpha,
}


def _each(function, *arrays):
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def results(name, x, y, scale=1):
    """The true results, as an array of Python ints and Fractions."""
    operation = OPERATIONS[name]
    x, y = (np.asarray(each).astype(object) for each in (x, y))
    return _each(lambda a, b: operation(int(a), int(b)) * scale, x, y)


def round_each(values, rounding):
    return _each(ROUND[rounding], values)


def rounded(name, x, y, rounding="half_even", scale=1):
    return round_each(results(name, x, y, scale), rounding)


def narrowed(whole, dtype, overflow="wrap"):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if overflow == "saturate":
        return _each(lambda n: min(max(n, low), high), whole).astype(dtype)
    return _each(lambda n: (n - low) % (high - low + 1) + low, whole).astype(dtype)


def expected(name, x, y, dtype, overflow="wrap", rounding="half_even", scale=1):
    return narrowed(rounded(name, x, y, rounding, scale), dtype, overflow)


def converted(floats, dtype, rounding, overflow):
    """Floats as an integer dtype. An infinity acts as a huge power of two, and NaN as 0."""
    finite = np.nan_to_num(np.asarray(floats, float), posinf=_HUGE, neginf=-_HUGE)
    return narrowed(round_each(_each(Fraction, finite), rounding), dtype, overflow)


def awkward_floats(dtype):
    """Ties, the limits of the integer dtypes, and the neighbours of both."""
    marks = [0.5, 1.5, 2.5, 127.5, 254.5, 255.5, 1e10, 1e19, 1e30]
    marks += [2.0**n + step for n in (7, 8, 15, 16, 23, 31, 32, 52, 63, 64) for step in (-1, 0, 1)]
    with np.errstate(over="ignore"):
        values = np.array([*marks, *np.negative(marks)], dtype)
        neighbours = [np.nextafter(values, end) for end in (-np.inf, np.inf)]
    return np.concatenate([values, *neighbours, edge_values(dtype)])


def edge_heavy(dtype, count, seed):
    """Edge values, neighbours of powers of two, and random values of every length."""
    rng, bits = np.random.default_rng(seed), np.iinfo(dtype).bits
    shifts = rng.integers(0, bits, count).astype(dtype)
    near_powers = (np.ones(count, dtype) << shifts) + rng.integers(-2, 3, count).astype(dtype)
    kinds = [rng.choice(edge_values(dtype), count), near_powers, -near_powers]
    kinds += [sample(count, dtype, seed), sample(count, dtype, seed + 1) >> shifts]
    return np.choose(rng.integers(0, len(kinds), count), kinds)
