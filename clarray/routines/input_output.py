"""Files, text, small tables and other libraries' arrays: work for the host, so with no warning."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from ..core import GpuArray, convert, storage
from ..core.dispatch import implements
from ..core.fallback import run_on_host
from ..core.gpuarray import SCALAR
from ..runtime.discovery import DeviceLike, resolve_device

_DLPACK_HOST = 1


def _register(function: Callable[..., Any]) -> None:
    @implements(function)
    def routine(*args: Any, device: DeviceLike = None, **kwargs: Any) -> Any:
        result = run_on_host(function, args, kwargs)
        return result if device is None else convert.asarray(result, device=device)


for _function in (
    *(np.loadtxt, np.genfromtxt, np.fromfile, np.fromiter, np.fromregex, np.fromstring),
    *(np.array2string, np.array_repr, np.array_str),
    *(np.format_float_positional, np.format_float_scientific, np.min_scalar_type),
    *(np.fft.fftfreq, np.fft.rfftfreq),
    *(np.bartlett, np.blackman, np.hamming, np.hanning, np.kaiser),
):
    _register(_function)


def _register_saving(function: Callable[..., None]) -> None:
    """Saving changes no array, so it needs none of the fallback's copies of whole storages."""

    def on_host(value: Any) -> Any:
        return value.to_numpy() if isinstance(value, GpuArray) else value

    @implements(function)
    def routine(*args: Any, **kwargs: Any) -> None:
        function(*map(on_host, args), **{name: on_host(value) for name, value in kwargs.items()})


for _saver in (np.save, np.savez, np.savez_compressed, np.savetxt):
    _register_saving(_saver)


class Archive(NpzFile):
    """An open .npz file that uploads each array when it is asked for."""

    device: DeviceLike

    def __getitem__(self, key: str) -> Any:
        return _loaded(super().__getitem__(key), self.device)


@implements(np.load)
def load(*args: Any, device: DeviceLike = None, **kwargs: Any) -> Any:
    device = device if device is None else resolve_device(device)
    found = np.load(*args, **kwargs)
    if isinstance(found, NpzFile):
        archive: Any = found
        archive.__class__, archive.device = Archive, device  # it owns the open file
        return archive
    return _loaded(found, device)


def _loaded(found: Any, device: DeviceLike) -> Any:
    """What a `GpuArray` cannot hold stays, and so does a memory map unless a device is named."""
    if type(found) is np.ndarray or (isinstance(found, np.memmap) and device is not None):
        with suppress(storage.UnsupportedDtype):
            return convert.asarray(found, device=device)
    return found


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
        x = _host_view(x)
    return convert.asarray(x, device=device, copy=copy)


def _host_view(x: Any) -> Any:
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack takes an array with __dlpack__, not {type(x).__name__}")
    if getattr(x, "is_neg", bool)():  # PyTorch would export such a view without its sign
        x = x.resolve_neg()
    is_on_host = x.__dlpack_device__()[0] == _DLPACK_HOST
    try:
        return np.from_dlpack(x) if is_on_host else np.from_dlpack(x, device="cpu")
    except (BufferError, RuntimeError) as error:
        kind = f"{type(x).__name__} of dtype {getattr(x, 'dtype', 'unknown')}"
        raise BufferError(f"cannot import this {kind}: {error}") from error


@implements(np.isscalar)
def isscalar(element: Any) -> bool:
    return bool(element._flags & SCALAR) if isinstance(element, GpuArray) else np.isscalar(element)
