"""Rows for division with a remainder."""

import numpy as np

from .op import Op

_QUOTIENT = {"iu": "floored_quotient_$t($0, $1)", "f": "real_quotient_$t($0, $1)"}
_REMAINDER = {"iu": "floored_remainder_$t($0, $1)", "f": "real_remainder_$t($0, $1)"}

ROWS = (
    Op(np.floor_divide, _QUOTIENT, cost=12),
    Op(np.remainder, _REMAINDER, cost=12),
    Op(np.divmod, {kinds: (_QUOTIENT[kinds], _REMAINDER[kinds]) for kinds in _QUOTIENT}, cost=12),
    Op(np.fmod, {"iu": "truncated_remainder_$t($0, $1)", "f": "real_fmod_$t($0, $1)"}, cost=10),
    Op(np.gcd, {"iu": "as_$T(common_divisor_$t($0, $1))"}, cost=100),
    Op(np.lcm, {"iu": "as_$T(common_multiple_$t($0, $1))"}, cost=100),
)
