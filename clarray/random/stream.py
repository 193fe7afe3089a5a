"""The counter-based stream. A value depends only on its key and place, so it can be deferred."""

from __future__ import annotations

import math
import threading
from functools import cache
from typing import Any

import numpy as np

from ..core import GpuArray, elementwise, primitives
from ..graph.layout import Shape
from ..ops.ctype import FLOAT64, DType, specialize
from ..ops.formula import Formula
from ..runtime.device import Device

UINT64 = np.dtype(np.uint64)
_COST = 80
BITS = Formula("random", "random_bits($0 + $1, (ulong$N)(0), $2)", (UINT64,) * 3, UINT64, _COST)
BOUNDED = Formula("integers", "$3 + random_below($0 + $1, $2, $4)", (UINT64,) * 5, UINT64, _COST)
"""It takes the lowest value and the number of values, both modulo 2**64."""

_LOCK = threading.Lock()  # one for all streams, which keeps them picklable


@cache
def distribution(name: str, dtype: DType) -> Formula:
    """The helper `random_<name>` in float32 or float64."""
    if dtype.char not in "fd":
        raise TypeError(f"Unsupported dtype {dtype!r}: use float32 or float64")
    code = specialize(f"random_{name}_$t($0 + $1, $2)", dtype)
    return Formula(name, code, (UINT64,) * 3, dtype, _COST)


@cache
def scaled(name: str) -> Formula:
    """A float64 distribution that takes a shift and a scale."""
    standard = distribution(name, FLOAT64)
    inputs = *standard.inputs, FLOAT64, FLOAT64
    return standard._replace(code=f"$3 + $4 * {standard.code}", inputs=inputs)


class Stream:
    def __init__(self, seeds: np.random.SeedSequence) -> None:
        self.key = int(seeds.generate_state(1, np.uint64)[0])
        self.place = 0

    def _advance(self, count: int) -> int:
        with _LOCK:
            start, self.place = self.place, (self.place + count) % 2**64
        return start

    def draw(self, formula: Formula, shape: Shape, device: Device, *parameters: Any) -> GpuArray:
        """The next values in C order. Key and place are arguments, so one kernel serves all."""
        size = math.prod(shape)
        offsets = primitives.positions(shape, primitives.index_dtype(size), device)
        operands = offsets, self._advance(size), self.key, *parameters
        return elementwise.apply(formula, *operands, order=tuple(range(len(shape))))

    def on_host(self) -> np.random.Generator:
        """A NumPy generator that is seeded by the next place."""
        return np.random.default_rng(np.array([self.key, self._advance(1)], np.uint64))
