"""Rows that round, classify and take apart floating-point numbers."""

import numpy as np

from .op import Op


def _classification(ufunc: np.ufunc, mask: str, joint: str) -> Op:
    """`mask` tests one real number, and `joint` joins the answers for a complex one's parts."""
    return Op(
        ufunc,
        {
            "biu": f"(uchar$N)({int(ufunc(0))})",
            "f": f"to_bool({mask.format('$0')})",
            "c": f"to_bool(({mask.format('$0.re')}) {joint} ({mask.format('$0.im')}))",
        },
    )


ROWS = (
    Op(np.floor, {"biu": "$0", "f": "floor($0)"}),
    Op(np.ceil, {"biu": "$0", "f": "ceil($0)"}),
    Op(np.trunc, {"biu": "$0", "f": "trunc($0)"}),
    Op(np.rint, {"f": "rint($0)", "c": "complex_$t(rint($0.re), rint($0.im))"}),
    _classification(np.isnan, "{0} != {0}", "|"),
    _classification(np.isinf, "fabs({0}) == ($T)(INFINITY)", "|"),
    _classification(np.isfinite, "fabs({0}) < ($T)(INFINITY)", "&"),
    Op(np.signbit, {"f": "to_bool(as_$S($0) < ($S)(0))"}),
    Op(np.copysign, {"f": "copysign($0, $1)"}),
    Op(np.modf, {"f": ("fractional_part_$t($0)", "trunc($0)")}, cost=2),
    Op(np.frexp, {"f": ("mantissa_$t($0)", "exponent_$t($0)")}, cost=3),
    Op(np.ldexp, {"f": "ldexp($0, clamp(convert_int$N_sat($1), -4096, 4096))"}, cost=4),
    Op(np.nextafter, {"e": "next_half($0, $1)", "f": "nextafter($0, $1)"}, cost=3),
    Op(np.spacing, {"e": "half_spacing($0)", "f": "spacing_$t($0)"}, cost=3),
)
