"""What a program calls as `ca` on the NumPy side: clarray's additions, as the docs define them."""

import functools
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import clarray

from .. import exact


def __getattr__(name):
    return functools.partial(_policy, name) if name in exact.OPERATIONS else getattr(np, name)


def asarray(values, dtype=None):
    return np.array(values, dtype)


def evaluate(*arrays):
    pass


synchronize = explain = evaluate


class _Handle(NamedTuple):
    """Stands for a `pyopencl.array.Array`."""

    array: np.ndarray

    def set(self, values):
        self.array[...] = values


to_pyopencl = _Handle


def from_pyopencl(handle):
    return handle.array.view()


def _default_rng(seed):
    """The stream has tests of its own. Here each draw is downloaded at once, and so not fused."""
    generator = clarray.random.default_rng(seed)
    return SimpleNamespace(integers=lambda *args: generator.integers(*args).to_numpy())


random = SimpleNamespace(default_rng=_default_rng)
activations = SimpleNamespace(relu=lambda x: np.maximum(x, 0))


def quantize(x, scale, zero_point, dtype):
    limits, steps = np.iinfo(dtype), np.rint(x / scale).astype(float)
    return np.clip(np.nan_to_num(steps + zero_point), limits.min, limits.max).astype(dtype)


def astype(x, dtype, overflow=None, rounding=None):
    result = x.astype(dtype)
    if result.dtype.kind not in "iu":
        return result
    if overflow and x.dtype.kind == "f":
        return _like(result, exact.converted(x, dtype, rounding or "toward_zero", overflow))
    if overflow:
        return _like(result, exact.expected("add", x, 0, dtype, overflow))
    return _like(result, _truncated(x.real, result.dtype)) if x.dtype.kind in "fc" else result


def _truncated(floats, dtype):
    """The one rule for casts from float to integer, where NumPy's result depends on the CPU."""
    whole = np.trunc(np.asarray(floats, float))
    limit = 2.0 ** (63 if dtype.itemsize == 8 or dtype == np.uint32 else 31)
    result = np.where(abs(whole) < limit, whole, -limit).astype(np.int64).astype(dtype)
    if dtype == np.uint64:
        high = np.where((whole >= limit) & (whole < 2 * limit), whole, 0).astype(dtype)
        return np.where(whole >= limit, high, result)
    return result


def _policy(name, x, y, out=None, where=True, dtype=None, **policy):
    dtype = dtype or (np.result_type(x, y) if out is None else out.dtype)
    values = exact.expected(name, x, y, dtype, **policy)
    if out is None:
        return _like(np.logical_or(x, y).astype(dtype), values)
    np.copyto(out, values, where=np.copy(where))
    return out


def _like(model, values):
    """`values` in the memory order of `model`, and a scalar if that is one."""
    if isinstance(model, np.generic):
        return np.asarray(values)[()]
    model[...] = values
    return model
