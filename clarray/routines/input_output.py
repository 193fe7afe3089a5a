"""Files, text, small tables and other libraries' arrays: work for the host, so with no warning."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import GpuArray, convert
from ..core.dispatch import implements
from ..core.fallback import run_on_host
from ..core.gpuarray import SCALAR
from ..runtime.discovery import DeviceLike


def _register(function: Callable[..., Any]) -> None:
    @implements(function)
    def routine(*args: Any, device: DeviceLike = None, **kwargs: Any) -> Any:
        result = run_on_host(function, args, kwargs)
        return result if device is None else convert.asarray(result, device=device)


for _function in (
    *(np.save, np.savez, np.savez_compressed, np.savetxt),
    *(np.load, np.loadtxt, np.genfromtxt, np.fromfile, np.fromiter, np.fromregex, np.fromstring),
    *(np.array2string, np.array_repr, np.array_str),
    *(np.format_float_positional, np.format_float_scientific, np.min_scalar_type),
    *(np.fft.fftfreq, np.fft.rfftfreq),
    *(np.bartlett, np.blackman, np.hamming, np.hanning, np.kaiser),
):
    _register(_function)


@implements(np.frombuffer)
def frombuffer(*args: Any, device: DeviceLike = None, **kwargs: Any) -> GpuArray:
    """The copy is read-only, since a write to it would not reach the buffer."""
    array = convert.asarray(np.frombuffer(*args, **kwargs), device=device)
    array.setflags(write=False)
    return array


@implements(np.from_dlpack)
def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> GpuArray:
    if not isinstance(x, GpuArray):
        if copy is False:
            raise BufferError("another library's array cannot reach the device without a copy")
        x = np.from_dlpack(x)
    return convert.asarray(x, device=device, copy=copy)


@implements(np.isscalar)
def isscalar(element: Any) -> bool:
    return bool(element._flags & SCALAR) if isinstance(element, GpuArray) else np.isscalar(element)
