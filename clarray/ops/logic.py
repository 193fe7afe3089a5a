"""Rows for comparisons, truth values and bits."""

import numpy as np

from .op import Op


def _comparison(ufunc: np.ufunc, operator: str, complex_mask: str) -> Op:
    # C would compare int64 with uint64 as unsigned; a negative value is below every uint64.
    below, above = ("-1" if ufunc(*pair) else "0" for pair in ((-1, 0), (0, -1)))
    return Op(
        ufunc,
        {
            "biuf": f"to_bool($0 {operator} $1)",
            "i,u": f"to_bool($0 < 0L ? (long$N)({below}) : as_ulong$N($0) {operator} $1)",
            "u,i": f"to_bool($1 < 0L ? (long$N)({above}) : $0 {operator} as_ulong$N($1))",
            "c": f"to_bool({complex_mask})",
        },
    )


def _ordering(ufunc: np.ufunc, operator: str) -> Op:
    """Complex numbers are ordered by real part, then by imaginary part."""
    by_real = f"($0.re {operator[0]} $1.re) & ($0.im == $0.im) & ($1.im == $1.im)"
    by_imaginary = f"($0.re == $1.re) & ($0.im {operator} $1.im)"
    return _comparison(ufunc, operator, f"({by_real}) | ({by_imaginary})")


def _logical(ufunc: np.ufunc, expression: str) -> Op:
    real = [f"(${n} != ($T)(0))" for n in (0, 1)]
    parts = [f"((${n}.re != ($T)(0)) | (${n}.im != ($T)(0)))" for n in (0, 1)]
    return Op(
        ufunc,
        {
            "biuf": f"to_bool({expression.format(*real)})",
            "c": f"to_bool({expression.format(*parts)})",
        },
    )


COMPARISONS = (
    _comparison(np.equal, "==", "($0.re == $1.re) & ($0.im == $1.im)"),
    _comparison(np.not_equal, "!=", "($0.re != $1.re) | ($0.im != $1.im)"),
    _ordering(np.less, "<"),
    _ordering(np.less_equal, "<="),
    _ordering(np.greater, ">"),
    _ordering(np.greater_equal, ">="),
)

ROWS = (
    *COMPARISONS,
    _logical(np.logical_and, "{} & {}"),
    _logical(np.logical_or, "{} | {}"),
    _logical(np.logical_xor, "{} ^ {}"),
    _logical(np.logical_not, "~{}"),
    Op(np.bitwise_and, {"biu": "$0 & $1"}),
    Op(np.bitwise_or, {"biu": "$0 | $1"}),
    Op(np.bitwise_xor, {"biu": "$0 ^ $1"}),
    Op(np.invert, {"b": "$0 ^ ($T)(1)", "iu": "~$0"}),
    Op(np.bitwise_count, {"iu": "convert_uchar$N(popcount(magnitude_$t($0)))"}),
    # OpenCL takes a shift count modulo the width; NumPy shifts every bit out.
    Op(np.left_shift, {"iu": "as_$U($1) < ($U)($BITS) ? $0 << $1 : ($T)(0)"}),
    Op(
        np.right_shift,
        {
            "i": "$0 >> min(as_$U($1), ($U)($BITS - 1))",
            "u": "$1 < ($U)($BITS) ? $0 >> $1 : ($T)(0)",
        },
    ),
)
