"""Kernels for some ufuncs of `scipy.special`, which looks here for them in its Array API mode."""

from __future__ import annotations

import functools
import importlib
import inspect

from .core import dispatch, ufuncs
from .namespace import Ufunc
from .ops.op import Op

_TIMES_LOGARITHM = "($0 == ($T)(0)) & ($1 == $1) ? ($T)(0) : $0 * {}($1)"
_TEMPLATES = {
    "cbrt": "cbrt($0)",
    "entr": "$0 < ($T)(0) ? ($T)($MIN) : $0 == ($T)(0) ? ($T)(0) : -$0 * log($0)",
    "erf": "erf($0)",
    "erfc": "erfc($0)",
    "exp10": "exp10($0)",
    "exp2": "exp2($0)",
    "expit": "sigmoid_$t($0)",
    "gamma": "tgamma($0)",
    "gammaln": "isinf($0) ? $0 : lgamma($0)",
    # Near a half the quotient is near 1, and its logarithm would lose digits.
    "logit": "$0 < ($T)(0.25f) ? log($0 / (($T)(1) - $0)) : ($T)(2) * atanh($0 + $0 - ($T)(1))",
    "ndtr": "($T)(0.5f) * erfc($0 * literal_$t(-0.70710678118654752440))",
    "xlog1py": _TIMES_LOGARITHM.format("log1p"),
    "xlogy": _TIMES_LOGARITHM.format("log"),
}


def __dir__() -> list[str]:
    return list(_TEMPLATES)


@functools.cache
def __getattr__(name: str) -> Ufunc:
    """SciPy's own ufunc picks the dtypes, and takes the calls that have no kernel."""
    if name not in _TEMPLATES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    ufunc = inspect.unwrap(getattr(importlib.import_module("scipy.special"), name))
    op = Op(ufunc, {"f": _TEMPLATES[name]}, cost=20)
    dispatch.IMPLEMENTATIONS[ufunc] = functools.partial(ufuncs.call, op)
    return Ufunc(ufunc)
