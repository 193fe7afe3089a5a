"""What a benchmark row is, and the data that it runs on."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

Arrays = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Callable[[int], Arrays]
    """Host arrays for a size in elements."""
    function: Callable[..., Any]
    """Takes a NumPy-like namespace and the arrays. Every library runs this source."""
    own_forms: dict[str, Any] = field(default_factory=dict)
    """By library, what its users would write instead."""
    itemsize: int = 4
    """Bytes an element, for groups whose size is in bytes."""
    tolerance: float = 1e-4
    """Allowed error, relative to the largest result. Integers are allowed that many steps."""
    memory_bound: bool = True


@lru_cache(maxsize=4)
def _noise(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random(1_000_003, np.float32)


def data(shape: int | tuple[int, ...], dtype: Any = "f4", seed: int = 0) -> np.ndarray:
    """Floats in [0.5, 1.5) or integers over their range. A prime period makes it quick to build."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = _noise(seed).astype(float) * (limits.max - limits.min + 1) + limits.min
    else:
        values = _noise(seed) + 0.5
    return np.resize(values.astype(dtype), shape)


def several(count: int, shape: int | tuple[int, ...], dtype: Any = "f4") -> Arrays:
    return tuple(data(shape, dtype, seed) for seed in range(count))


def odd_grid(size: int) -> tuple[int, int]:
    """About `size` elements, in rows of odd width."""
    width = math.isqrt(size) | 1
    return size // width, width


def image(size: int) -> tuple[int, int, int]:
    return *odd_grid(size // 3), 3


def rows(size: int, width: int) -> tuple[int, int]:
    return max(size // width, 2), width
