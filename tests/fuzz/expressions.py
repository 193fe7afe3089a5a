"""Elementwise calls whose results the contract fixes bit for bit."""

import numpy as np

from . import exactness
from .operands import operand, operand_or_scalar
from .writer import require

SYMBOLS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "left_shift": "<<",
    "right_shift": ">>",
}
_EXTREMES = ["minimum", "maximum", "fmin", "fmax"]
# These lose no information, so a wrong operand shows in the result.
_COMMON = {
    "b": "bitwise_xor not_equal equal",
    "i": "add subtract bitwise_xor multiply",
    "f": "add subtract add subtract multiply",
    "c": "add subtract",
}
_ANY = "less less_equal greater greater_equal equal not_equal logical_and logical_or logical_xor"
_REAL = f"{' '.join(_EXTREMES)} divide floor_divide remainder fmod"
_RARE = {
    "b": f"{_ANY} add multiply bitwise_and bitwise_or minimum maximum",
    "i": f"{_ANY} {_REAL} bitwise_and bitwise_or left_shift right_shift gcd lcm",
    "f": f"{_ANY} {_REAL} divide divide copysign heaviside",
    "c": "multiply multiply multiply equal not_equal logical_and",
}
_UNARY = {
    "b": "invert logical_not absolute",
    "i": "negative invert absolute square sign positive bitwise_count logical_not",
    "f": "negative absolute square sign sqrt reciprocal floor ceil trunc rint isnan isinf isfinite",
    "c": "negative conjugate conjugate positive isnan isfinite",
}


def _kind(*terms):
    return np.result_type(*(term.value for term in terms)).kind.replace("u", "i")


def binary_name(w, x, y, among=None):
    """A ufunc that is exact on these operands."""
    kind = _kind(x, y)
    names = (_COMMON if w.chance(0.6) else _RARE)[kind].split()
    name = w.pick(*(name for name in names if among is None or name in among))
    if name in _EXTREMES:
        require(not exactness.has_negative_zero(x, y))
    elif name == "copysign":
        require(not exactness.has_nan(y))
    elif name == "multiply" and kind == "c":
        largest = exactness.magnitude(x) * exactness.magnitude(y)
        require(exactness.is_exact(np.result_type(x.value, y.value), largest, x, y))
    return name


def binary(w, x, y):
    if w.chance(0.3):
        x, y = y, x
    name = binary_name(w, x, y)
    # NumPy's operators reuse a large temporary, whose memory order the result then has.
    reusable = any(term.nbytes >= 1 << 18 and not term.text.isalnum() for term in (x, y))
    if name in SYMBOLS and not reusable and w.chance(0.8):
        result = w.term(f"({x} {SYMBOLS[name]} {y})")
    else:
        result = w.term(f"np.{name}({x}, {y})")
    # One value throughout, as from `x - x`, would hide the faults of earlier steps.
    require(w.chance(0.15) or result.size < 9 or (result.value != result.flat[0]).any())
    return result


def unary_name(w, x):
    return w.pick(*_UNARY[_kind(x)].split())


def expression(w, x):
    """A few operations on `x`, whose intermediates no variable holds."""
    for _ in range(w.pick(1, 1, 1, 2, 2, 3)):
        if w.chance(0.15):
            x = w.term(f"np.{unary_name(w, x)}({x})")
        else:
            x = binary(w, x, operand_or_scalar(w, x))
    return x


def assigned(w, like, dtype):
    """A value that can be stored in `dtype` and the shape of `like`."""
    if w.chance(0.15):
        value = operand_or_scalar(w, like)
    else:
        value = operand(w, like)
        if w.chance(0.5):
            value = binary(w, value, operand_or_scalar(w, like))
    require(exactness.casts_alike(value, dtype))
    return value
