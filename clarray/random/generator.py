"""`numpy.random.Generator`'s interface over the device's stream."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import GpuArray, convert, dispatch, elementwise, primitives, storage, writes
from ..ops.ctype import FLOAT64, INT64, integer_range
from ..ops.formula import Formula
from ..routines.sort_rows import take_unchecked
from ..runtime.device import Device
from ..runtime.errors import NotOnDevice
from .legacy import RandomState
from .parameters import anywhere, as_floats, as_integers, not_negative, probabilities, wrapped
from .stream import BITS, BOUNDED, Stream, distribution, scaled

_NUMPY_SOURCES = np.random.BitGenerator, np.random.Generator, np.random.RandomState


def _or_on_host(method: Callable[..., Any]) -> Any:
    """Leave to NumPy what the device refuses, such as float64 where there is none."""

    @functools.wraps(method)
    def attempt(self: Generator, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        except NotOnDevice as error:
            return self._on_host(method.__name__, error, *args, **kwargs)

    return attempt


class Generator:
    """Random arrays from a stream that is the same on every device, though it is not NumPy's.

    Methods that are not listed here run in NumPy, with a `HostFallbackWarning`.
    """

    def __init__(self, seed: Any = None) -> None:
        seed = seed.on_host if isinstance(seed, RandomState) else seed
        if isinstance(seed, _NUMPY_SOURCES):
            seed = np.random.default_rng(seed).integers(2**32, size=4)
        elif isinstance(seed, GpuArray):
            seed = seed.tolist()
        is_sequence = isinstance(seed, np.random.SeedSequence)
        self._seeds = seed if is_sequence else np.random.SeedSequence(seed)
        self._stream = Stream(self._seeds)

    def __repr__(self) -> str:
        return "Generator(Philox4x32)"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not callable(getattr(np.random.Generator, name, None)):
            raise AttributeError(f"'Generator' object has no attribute {name!r}")
        return functools.partial(self._on_host, name, NotOnDevice("it has no kernel"))

    def _on_host(self, name: str, reason: NotOnDevice, /, *args: Any, **kwargs: Any) -> Any:
        return dispatch.fall_back(getattr(self._stream.on_host(), name), args, kwargs, reason)

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators with independent streams."""
        return [Generator(seeds) for seeds in self._seeds.spawn(n_children)]

    def _standard(self, name: str, size: Any, dtype: Any, out: Any) -> Any:
        formula = distribution(name, np.dtype(dtype))
        if out is None:
            return self._draw(formula, size)
        writes.check_writable(out, "output array")
        if out.dtype != formula.output:
            raise TypeError(f"out has dtype {out.dtype}, not {formula.output}")
        if size is not None and storage.as_shape(size) != out.shape:
            raise ValueError("size must match out.shape when used together")
        out[...] = self._stream.draw(formula, out.shape, elementwise.device_of([out]))
        return out

    def _draw(self, formula: Formula, size: Any, *parameters: Any, dtype: Any = None) -> GpuArray:
        """Values for `size`, or else for the shape of the parameters that the formula takes."""
        shape = elementwise.broadcast_shapes([getattr(each, "shape", ()) for each in parameters])
        if size is not None:
            given, shape = shape, storage.as_shape(size)
            if elementwise.broadcast_shapes([given, shape]) != shape:
                raise ValueError(f"size {shape} does not fit parameters of shape {given}")
        device = elementwise.device_of(parameters)
        device.pool.check_size(math.prod(shape) * (dtype or formula.output).itemsize)
        drawn = self._stream.draw(formula, shape, device, *parameters)
        return drawn if size is None else convert.asarray(drawn)

    @_or_on_host
    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        """Uniform on [0, 1)."""
        return self._standard("fraction", size, dtype, out)

    @_or_on_host
    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        """Normal, with mean 0 and standard deviation 1."""
        return self._standard("normal", size, dtype, out)

    @_or_on_host
    def standard_exponential(
        self, size: Any = None, dtype: Any = np.float64, method: str = "zig", out: Any = None
    ) -> Any:
        """Exponential, with mean 1. `method` makes no difference."""
        return self._standard("exponential", size, dtype, out)

    @_or_on_host
    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> GpuArray:
        """Uniform from `low` to `high`."""
        low, high = as_floats(low, high)
        width = high - low
        if anywhere((width != width) | (abs(width) == math.inf)):
            raise OverflowError("high - low range exceeds valid bounds")
        return self._draw(scaled("fraction"), size, low, not_negative(width, "high - low"))

    @_or_on_host
    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> GpuArray:
        """Normal, with mean `loc` and standard deviation `scale`."""
        loc, scale = as_floats(loc, scale)
        return self._draw(scaled("normal"), size, loc, not_negative(scale, "scale"))

    @_or_on_host
    def exponential(self, scale: Any = 1.0, size: Any = None) -> GpuArray:
        """Exponential, with mean `scale`."""
        (scale,) = as_floats(scale)
        return self._draw(scaled("exponential"), size, 0.0, not_negative(scale, "scale"))

    @_or_on_host
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> GpuArray:
        """Integers from `low` to `high`, or from 0 to `low`. Each is exactly as likely."""
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"Unsupported dtype {dtype!r} for integers")
        low, high = as_integers(*((0, low) if high is None else (low, high)))
        least, most = integer_range(dtype)
        if size is None or 0 not in storage.as_shape(size):
            if anywhere((low < least) | (high > most + (not endpoint))):
                raise ValueError(f"low or high is out of bounds for {dtype}")
            if anywhere(low > high if endpoint else low >= high):
                raise ValueError("low > high" if endpoint else "low >= high")
        low = wrapped(low)
        count = wrapped(wrapped(high) - low + bool(endpoint))
        return self._draw(BOUNDED, size, low, count, dtype=dtype).astype(dtype, copy=False)

    def _shuffled_positions(self, count: int, device: Device) -> Any:
        return np.argsort(self._stream.draw(BITS, (count,), device), stable=True)

    @_or_on_host
    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A shuffled copy of an array, or a shuffled `arange(x)`."""
        if not isinstance(x, list | tuple) and np.ndim(x) == 0 and hasattr(x, "__index__"):
            return self._shuffled_positions(max(operator.index(x), 0), elementwise.device_of([x]))
        (array,) = convert.operands(x)
        axis = normalize_axis_index(axis, array.ndim)
        return take_unchecked(
            array, self._shuffled_positions(array.shape[axis], array.device), axis
        )

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffle an array or a list in place."""
        if isinstance(x, GpuArray):
            len(x)  # refuses a 0-d array
            writes.check_writable(x, "array")
            x[...] = self.permutation(x, axis)
        else:
            self._stream.on_host().shuffle(x, axis)

    @_or_on_host
    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """A sample of an array's entries along `axis`, or of `arange(a)`."""
        (array,) = convert.operands(a)
        if not array.ndim and array.dtype.kind not in "iu":
            raise ValueError(f"a must be a sequence or an integer, not {type(a)}")
        axis = normalize_axis_index(axis, array.ndim) if array.ndim else 0
        population = array.shape[axis] if array.ndim else int(a)
        shape = () if size is None else storage.as_shape(size)
        count = math.prod(shape)
        if population > 2**63:
            raise ValueError("a must be at most 2**63")
        if population <= 0 and count:
            raise ValueError("a cannot be empty unless no samples are taken")
        if not replace and count > max(population, 0):
            raise ValueError("Cannot take a larger sample than population when replace is False")
        if p is not None:
            weights = probabilities(convert.operands(array, p)[1], population)
            chosen = self._choose_weighted(weights, count, replace)
        elif replace or not count:
            chosen = self._stream.draw(BOUNDED, (count,), array.device, 0, max(population, 0))
        else:
            chosen = self._choose_distinct(population, count, array.device)
        chosen = chosen.astype(INT64, copy=False).reshape(shape)
        result = take_unchecked(array, chosen, axis) if array.ndim else chosen.copy()
        return result[()] if size is None and not result.ndim else result

    def _choose_weighted(self, weights: GpuArray, count: int, replace: bool) -> Any:
        if replace:
            edges = np.cumsum(weights)
            drawn = self._stream.draw(distribution("fraction", FLOAT64), (count,), weights.device)
            return np.searchsorted(edges / edges[-1], drawn, "right")
        if np.count_nonzero(weights) < count:
            raise ValueError("Fewer non-zero entries in p than size")
        # A race in which each entry arrives at its own rate.
        times = self._stream.draw(
            distribution("exponential", FLOAT64), weights.shape, weights.device
        )
        latest = np.finfo(FLOAT64).max  # a quotient can overflow, and must not tie with a rate of 0
        arrivals = np.where(weights > 0, np.minimum(times / weights, latest), np.inf)
        return np.argsort(arrivals, stable=True)[:count]

    def _choose_distinct(self, population: int, count: int, device: Device) -> Any:
        """A few of many are the first distinct values among independent draws."""
        while count * 8 < population:
            drawn = self._stream.draw(BOUNDED, (2 * count,), device, 0, population)
            firsts = np.unique(drawn, return_index=True)[1]
            if firsts.size >= count:
                return primitives.gather(drawn, [np.sort(firsts)[:count]])
        return self._shuffled_positions(population, device)[:count]


def default_rng(seed: Any = None) -> Generator:
    """A generator from any seed that NumPy's `default_rng` takes."""
    return seed if isinstance(seed, Generator) else Generator(seed)
