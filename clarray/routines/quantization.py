"""Linear quantization, as ONNX's QuantizeLinear and DequantizeLinear."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core import GpuArray, convert, elementwise
from ..ops.ctype import FLOAT32, INT64, DType
from .policies import SUBTRACT, refuse_foreign


def quantize(x: Any, scale: Any, zero_point: Any = 0, dtype: DTypeLike | None = None) -> GpuArray:
    """`x / scale`, rounded half to even, plus `zero_point`, clamped into an integer dtype.

    Scale and zero point broadcast. `dtype` defaults to the zero point's, and to uint8 for a Python
    int. NaN gives 0.
    """
    x, scale, zero_point = _operands(x, scale, zero_point)
    target = np.dtype(getattr(zero_point, "dtype", np.uint8) if dtype is None else dtype)
    if target.kind not in "iu" or target.itemsize > 4:
        raise TypeError(f"quantize needs an integer dtype of at most 32 bits, not {target}")
    exact = np.promote_types(target, FLOAT32)  # holds every sum that is not clamped anyway
    steps = np.rint(x / scale)
    exact = np.promote_types(exact, steps.dtype)
    total = _as(steps, exact) + _as(zero_point, exact)
    return total.astype(target, overflow="saturate")


def dequantize(q: Any, scale: Any, zero_point: Any = 0) -> GpuArray:
    """`(q - zero_point) * scale`, in the scale's float dtype, or float32 for a Python number.

    Scale and zero point broadcast. The difference never wraps.
    """
    q, scale, zero_point = _operands(q, scale, zero_point)
    if q.dtype.kind not in "iu":
        raise TypeError(f"dequantize takes integers, not {q.dtype}")
    target = scale.dtype if getattr(scale, "dtype", INT64).kind == "f" else FLOAT32
    working = np.promote_types(target, FLOAT32)
    if q.itemsize <= 2:
        steps = _as(q, working) - _as(zero_point, working)
    else:  # the float could not hold the operands, and one of these two is 0
        above, below = (
            SUBTRACT(a, b, dtype=np.uint64, overflow="saturate")
            for a, b in ((q, zero_point), (zero_point, q))
        )
        steps = _as(above, working) - _as(below, working)
    return _as(steps * _as(scale, working), target)


def _operands(values: Any, scale: Any, zero_point: Any) -> tuple[GpuArray, Any, Any]:
    """Python numbers stay as they are, so that they take the dtype of the values."""
    given = values, scale, zero_point
    refuse_foreign(*given)
    array, scale, zero_point = elementwise.prepare(given)
    if np.result_type(getattr(zero_point, "dtype", type(zero_point))).kind not in "iu":
        raise TypeError("the zero point must be an integer")
    return convert.asarray(array, device=elementwise.device_of(given)), scale, zero_point


def _as(value: Any, dtype: DType) -> Any:
    return value if getattr(value, "dtype", dtype) == dtype else value.astype(dtype)
