"""Arrays from a shape and a rule."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, storage
from ..core.dispatch import implements
from ..runtime.discovery import DeviceLike


@implements(np.empty)
def empty(
    shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None
) -> GpuArray:
    return storage.empty(shape, dtype, order, device)


@implements(np.full)
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None
) -> GpuArray:
    return convert.full(shape, fill_value, dtype, order, device)


@implements(np.zeros)
def zeros(
    shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None
) -> GpuArray:
    return convert.full(shape, 0, storage.device_dtype(dtype), order, device)


@implements(np.ones)
def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: DeviceLike = None) -> GpuArray:
    return convert.full(shape, 1, storage.device_dtype(dtype), order, device)
