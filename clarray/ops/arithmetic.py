"""Rows for arithmetic."""

import numpy as np

from .op import Op


def _wrapping(operator: str) -> str:
    """Signed overflow is undefined in C, so integers work on their unsigned twins."""
    return f"as_$T(as_$U($0) {operator} as_$U($1))"


def _by_parts(operator: str) -> str:
    return f"complex_$t($0.re {operator} $1.re, $0.im {operator} $1.im)"


def _extremum(
    builtin: str, comparison: str, boolean: str, skip_nan: bool = False
) -> dict[str, str]:
    """A NaN in either operand wins, unless `skip_nan`. 0 and -0 tie as in NumPy on x86."""
    nan = "$1 != $1" if skip_nan else "$0 != $0"
    return {
        "b": f"$0 {boolean} $1",
        "iu": f"{builtin}($0, $1)",
        "e": f"(($0 {comparison}= $1) | ({nan})) ? $0 : $1",
        "f": f"(($0 {comparison} $1) | ({nan})) ? $0 : $1",
        "c": f"complex_{'f' * skip_nan}{builtin}_$t($0, $1)",
    }


ADD = Op(np.add, {"b": "$0 | $1", "iu": _wrapping("+"), "f": "$0 + $1", "c": _by_parts("+")})
SUBTRACT = Op(np.subtract, {"iu": _wrapping("-"), "f": "$0 - $1", "c": _by_parts("-")})
MULTIPLY = Op(
    np.multiply,
    {"b": "$0 & $1", "iu": _wrapping("*"), "f": "$0 * $1", "c": "complex_multiply_$t($0, $1)"},
)
DIVIDE = Op(np.divide, {"f": "$0 / $1", "c": "complex_divide_$t($0, $1)"}, cost=4)
MINIMUM = Op(np.minimum, _extremum("min", "<", "&"))
MAXIMUM = Op(np.maximum, _extremum("max", ">", "|"))
NEGATIVE = Op(
    np.negative, {"iu": "as_$T(-as_$U($0))", "f": "-$0", "c": "complex_$t(-$0.re, -$0.im)"}
)
CLIP = Op(
    np._core.umath.clip,  # type: ignore[attr-defined]
    {
        "biu": "min(max($0, $1), $2)",
        "f": "real_clip_$t($0, $1, $2)",
        "c": "complex_min_$t(complex_max_$t($0, $1), $2)",
    },
    cost=2,
)
_SQUARE = {"iu": "as_$T(as_$U($0) * as_$U($0))", "f": "$0 * $0", "c": "complex_multiply_$t($0, $0)"}
_POWER = {
    "iu": "integer_power_$t($0, $1)",
    "f": "real_power_$t($0, $1)",
    "c": "complex_power_$t($0, $1)",
}


def _power(cost: int, **special: str) -> Op:
    return Op(np.power, _POWER | special, cost)


POWER = _power(20)
NEGATIVE_POWER = _power(20)  # a row apart, so that a remembered call never skips the integer check
SQUARED_DIFF = Op(
    np.subtract,
    {
        "iu": "as_$T((as_$U($0) - as_$U($1)) * (as_$U($0) - as_$U($1)))",
        "f": "$ROUND($0 - $1) * $ROUND($0 - $1)",
        "c": f"complex_multiply_$t({_by_parts('-')}, {_by_parts('-')})",
    },
    cost=2,
    name="squared_diff",
)
PRELU = Op(
    np.multiply,
    {"b": "$0", "iu": f"$0 > ($T)(0) ? $0 : {_wrapping('*')}", "f": "$0 > ($T)(0) ? $0 : $0 * $1"},
    cost=2,
    name="prelu",
)

ROWS = (
    *(ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM, NEGATIVE, POWER, CLIP),
    Op(np.fmin, _extremum("min", "<", "&", skip_nan=True)),
    Op(np.fmax, _extremum("max", ">", "|", skip_nan=True)),
    Op(np.positive, {"iufc": "$0"}, cost=0),
    Op(np.conjugate, {"iuf": "$0", "c": "complex_$t($0.re, -$0.im)"}),
    Op(np.square, _SQUARE),
    Op(np.float_power, _POWER, cost=20),
    Op(np.fabs, {"f": "fabs($0)"}),
    Op(
        np.absolute,
        {"bu": "$0", "i": "as_$T(magnitude_$t($0))", "f": "fabs($0)", "c": "hypot($0.re, $0.im)"},
    ),
    Op(
        np.sign,
        {
            "i": "clamp($0, ($T)(-1), ($T)(1))",
            "u": "min($0, ($T)(1))",
            "f": "fabs($0) > ($T)(0) ? copysign(($T)(1), $0) : fabs($0)",
            "c": "complex_sign_$t($0)",
        },
    ),
    Op(np.heaviside, {"f": "$0 > ($T)(0) ? ($T)(1) : $0 < ($T)(0) ? ($T)(0) : $0 == $0 ? $1 : $0"}),
    Op(
        np.reciprocal,
        {
            # For 0, NumPy casts an infinity: the lowest int or long, which wraps to 0 in the rest.
            "i": "$0 == ($T)(0) ? ($T)($MIN * ($BITS > 16)) : $0 & (magnitude_$t($0) == ($U)(1))",
            "u": "$0 == ($T)(1) ? $0 : ($T)(0)",
            "f": "($T)(1) / $0",
            "c": "complex_reciprocal_$t($0)",
        },
        cost=4,
    ),
)

# Exponents that are common enough to deserve a kernel without `pow`. NumPy has the same short
# cuts for 2, 0.5 and -1; the others stay well inside pow's error bound.
POWER_BY_EXPONENT: dict[float, Op] = {
    2: _power(1, **_SQUARE),
    3: _power(2, iu="as_$T(as_$U($0) * as_$U($0) * as_$U($0))", f="$0 * $0 * $0"),
    4: _power(2, f="($0 * $0) * ($0 * $0)"),
    0.5: _power(4, f="sqrt($0)", c="complex_sqrt_$t($0)"),
    -1: _power(4, f="($T)(1) / $0", c="complex_reciprocal_$t($0)"),
    1.5: _power(6, f="fabs($0) * root_$t($0)"),
    -0.5: _power(8, f="($T)(1) / root_$t($0)"),
    -1.5: _power(10, f="inverse_root_cubed_$t($0)"),
}
