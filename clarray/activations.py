"""Activation functions. Each is one elementwise step, so it fuses with what produces its input.

NaN gives NaN, and no input overflows on the way. Integers become the float dtype that `np.exp`
gives them, except in `relu`.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .core import dispatch, elementwise, ufuncs
from .ops.ctype import DType
from .ops.formula import Formula, formula
from .routines.extras import dtype_or_number

__all__ = ["elu", "gelu", "hard_swish", "leaky_relu", "relu", "sigmoid", "softplus", "swish"]


def relu(x: Any) -> Any:
    """`max(x, 0)`, in the dtype of `x`."""
    return _RELU(x)


def leaky_relu(x: Any, alpha: Any = 0.01) -> Any:
    """`x` where it is positive and `alpha * x` elsewhere."""
    return _LEAKY_RELU(x, alpha)


def elu(x: Any, alpha: Any = 1.0) -> Any:
    """`x` where it is positive and `alpha * (exp(x) - 1)` elsewhere."""
    return _ELU(x, alpha)


def softplus(x: Any) -> Any:
    """`log(1 + exp(x))`."""
    return _SOFTPLUS(x)


def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`."""
    return _SIGMOID(x)


def swish(x: Any, beta: Any = 1.0) -> Any:
    """`x * sigmoid(beta * x)`, also known as SiLU."""
    return _SWISH(x, beta)


def hard_swish(x: Any) -> Any:
    """`x * clip(x + 3, 0, 6) / 6`."""
    return _HARD_SWISH(x)


def gelu(x: Any) -> Any:
    """`x * (1 + erf(x / sqrt(2))) / 2`, not the approximation with `tanh`."""
    return _GELU(x)


class _Activation:
    def __init__(self, name: str, template: str, cost: int, in_numpy: Callable[..., Any]) -> None:
        self.__name__ = name
        self._template, self._cost, self._in_numpy = template, cost, in_numpy
        self._formula = functools.cache(self._make_formula)
        dispatch.IMPLEMENTATIONS[self] = self._on_device
        dispatch.HOST_VERSIONS[self] = self._on_host

    def __call__(self, *operands: Any) -> Any:
        if any(map(ufuncs.is_foreign, operands)):
            return self._on_host(*operands)
        return dispatch.call(self, operands, {})

    def _make_formula(self, dtype: DType, count: int) -> Formula:
        return formula(self.__name__, self._template, (dtype,) * count, dtype, self._cost)

    def _on_device(self, *operands: Any) -> Any:
        recipe = elementwise.RECIPES.get(elementwise.signature(self, operands))
        if recipe is not None:
            return recipe.record(operands)
        operands = elementwise.prepare(operands)
        step = self._formula(self._result_dtype(operands), len(operands))
        return elementwise.apply_remembering(self, step, operands)

    def _on_host(self, x: Any, *parameters: Any) -> Any:
        dtype = self._result_dtype((x, *parameters))
        with np.errstate(all="ignore"):
            return self._in_numpy(np.multiply(x, True, dtype=dtype), *parameters).astype(dtype)

    def _result_dtype(self, operands: tuple[Any, ...]) -> DType:
        """Python numbers as parameters leave the dtype to the arrays."""
        x, *parameters = map(dtype_or_number, operands)
        narrowest = bool if self is _RELU else np.float16
        dtype = np.result_type(np.result_type(x), narrowest, *parameters)
        if dtype.kind not in "biuf":
            raise TypeError(f"{self.__name__} takes real numbers, not {dtype}")
        return dtype


# The host versions use only ufuncs, which masked arrays, xarray and Dask all take.


def _sigmoid(x: Any) -> Any:
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def _gated(x: Any, gate: Any) -> Any:
    return np.maximum(x, np.finfo(x.dtype).min) * gate


def _bent(x: Any, alpha: Any, curve: Callable[[Any], Any]) -> Any:
    return np.maximum(x, 0) + alpha * curve(np.minimum(x, 0))


_erfc = np.frompyfunc(math.erfc, 1, 1)

_RELU = _Activation("relu", "$0 <= ($T)(0) ? ($T)(0) : $0", 1, lambda x: np.maximum(x, False))
_LEAKY_RELU = _Activation(
    "leaky_relu", "$0 > ($T)(0) ? $0 : $0 * $1", 2, lambda x, a: _bent(x, a, np.positive)
)
_ELU = _Activation(
    "elu", "$0 > ($T)(0) ? $0 : $1 * expm1($0)", 12, lambda x, a: _bent(x, a, np.expm1)
)
_SOFTPLUS = _Activation("softplus", "softplus_$t($0)", 20, lambda x: np.logaddexp(x, 0))
_SIGMOID = _Activation("sigmoid", "sigmoid_$t($0)", 14, _sigmoid)
_SWISH = _Activation(
    "swish", "gated_$t($0, sigmoid_$t($0 * $1))", 16, lambda x, b: _gated(x, _sigmoid(x * b))
)
_HARD_SWISH = _Activation(
    "hard_swish",
    "hard_swish_$t($0)",
    4,
    lambda x: _gated(x, np.minimum(np.maximum(x + 3, 0), 6) / 6),
)
_GELU = _Activation(
    "gelu",
    "gated_$t($0, normal_cdf_$t($0))",
    20,
    lambda x: _gated(x, _erfc(x * -math.sqrt(0.5)).astype(x.dtype) / 2),
)
