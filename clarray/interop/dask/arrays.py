"""`GpuArray` as the chunk of a Dask array. Importing this module registers it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from dask.array import Array, dispatch, register_chunk_type
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.base import tokenize

from ...core import GpuArray, convert, storage
from ...random import RandomState

_ON_HOST = array_creation_dispatch.dispatch("numpy")


class DeviceSeeds(np.random.PCG64):
    """Dask draws with the library that a bit generator's class comes from."""


def _creation(name: str) -> Any:
    def create(*args: Any, meta: Any = None, **kwargs: Any) -> Any:
        meta = storage.empty(0) if meta is None else meta
        return getattr(_ON_HOST, name)(*args, meta=meta, **kwargs)

    create.__name__ = name
    return staticmethod(create)


class Backend(ArrayBackendEntrypoint):  # type: ignore[misc]
    """What `array.backend = "clarray"` selects."""

    RandomState = RandomState
    default_bit_generator = DeviceSeeds
    empty, full, ones, zeros = map(_creation, ("empty", "full", "ones", "zeros"))

    @staticmethod
    def arange(*args: Any, like: Any = None, **kwargs: Any) -> Any:
        made = _ON_HOST.arange(*args, like=storage.empty(0) if like is None else like, **kwargs)
        if not (isinstance(made._meta, GpuArray) and made.name.startswith("arange-")):
            return made
        # Dask leaves `like` out of the keys, so they would be those of the range on the host.
        name = "arange-" + tokenize("clarray", made.name)
        tasks = {(name, n): task.substitute({}, (name, n)) for (_, n), task in made.dask.items()}
        return Array(tasks, name, made.chunks, meta=made._meta)

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., GpuArray]:
        return convert.asarray

    @classmethod
    def to_backend(cls, data: Any, **kwargs: Any) -> Any:
        if isinstance(data._meta, GpuArray) and not kwargs:
            return data
        meta = convert.asarray(data._meta, **kwargs)  # refuses a mask or a dtype at once
        return data.map_blocks(convert.asarray, meta=meta, **kwargs)


def _count(chunk: GpuArray, **kwargs: Any) -> Any:
    """The number of terms in each result of a reduction, as a constant and so with no upload.

    A count of the whole chunk is on the host: `var` assigns to a total that is no `Number`.
    """
    counts = dispatch.numel_lookup.dispatch(np.ndarray)(chunk, **kwargs)
    if _joins_every_axis(chunk, kwargs.get("axis")) or not counts.size:
        return counts
    return convert.full(counts.shape, counts.flat[0], counts.dtype, device=chunk.device)


def _count_numbers(chunk: GpuArray, **kwargs: Any) -> Any:
    counts = np.sum(~np.isnan(chunk), **kwargs)
    return counts.to_numpy() if _joins_every_axis(chunk, kwargs.get("axis")) else counts


def _joins_every_axis(chunk: GpuArray, axis: Any) -> bool:
    return axis is None or np.size(axis) == chunk.ndim


# Dask's other look-ups default to NumPy's functions, which hand a GpuArray to clarray.
register_chunk_type(GpuArray)
dispatch.numel_lookup.register(GpuArray, _count)
dispatch.nannumel_lookup.register(GpuArray, _count_numbers)
dispatch.percentile_lookup.register(GpuArray, dispatch.percentile_lookup.dispatch(np.ndarray))
dispatch.to_numpy_dispatch.register(GpuArray, GpuArray.to_numpy)
