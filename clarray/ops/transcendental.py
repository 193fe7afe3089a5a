"""Rows for roots, exponentials, logarithms and trigonometry."""

import numpy as np

from .op import Op


def _builtin(ufunc: np.ufunc, name: str, cost: int, real: str = "") -> Op:
    """OpenCL's function for real numbers, and the helper named after it for complex ones."""
    return Op(ufunc, {"f": real or f"{name}($0)", "c": f"complex_{name}_$t($0)"}, cost)


_TO_DEGREES = {"f": "$0 * (($T)(180) / pi_$t())"}
_TO_RADIANS = {"f": "$0 * (pi_$t() / ($T)(180))"}

ROWS = (
    _builtin(np.sqrt, "sqrt", 4),
    _builtin(np.exp, "exp", 8),
    _builtin(np.exp2, "exp2", 8),
    _builtin(np.expm1, "expm1", 10),
    _builtin(np.log, "log", 8),
    _builtin(np.log2, "log2", 8),
    _builtin(np.log10, "log10", 8),
    _builtin(np.log1p, "log1p", 10, real="copysign(log1p($0), $0)"),  # PoCL loses a tiny sign
    _builtin(np.sin, "sin", 10, real="sine_$t($0)"),
    _builtin(np.cos, "cos", 10, real="cosine_$t($0)"),
    _builtin(np.tan, "tan", 14, real="tangent_$t($0)"),
    _builtin(np.arcsin, "asin", 12),
    _builtin(np.arccos, "acos", 12),
    _builtin(np.arctan, "atan", 12),
    _builtin(np.sinh, "sinh", 12),
    _builtin(np.cosh, "cosh", 12),
    _builtin(np.tanh, "tanh", 12),
    _builtin(np.arcsinh, "asinh", 20),
    _builtin(np.arccosh, "acosh", 20),
    _builtin(np.arctanh, "atanh", 16),
    Op(np.cbrt, {"f": "cbrt($0)"}, cost=12),
    Op(np.arctan2, {"f": "atan2($0, $1)"}, cost=16),
    Op(np.hypot, {"f": "hypot($0, $1)"}, cost=8),
    Op(np.logaddexp, {"f": "log_add_exp_$t($0, $1)"}, cost=20),
    Op(np.logaddexp2, {"f": "log_add_exp2_$t($0, $1)"}, cost=20),
    Op(np.degrees, _TO_DEGREES),
    Op(np.rad2deg, _TO_DEGREES),
    Op(np.radians, _TO_RADIANS),
    Op(np.deg2rad, _TO_RADIANS),
)
