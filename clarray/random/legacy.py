"""NumPy's older interface. It promises NumPy's own streams, so it runs on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dispatch

DRAW_NOTHING = ("seed", "get_state", "set_state", "get_bit_generator", "set_bit_generator")


class RandomState:
    """`numpy.random.RandomState`, with `GpuArray`s for results."""

    def __init__(self, seed: Any = None) -> None:
        self.on_host = np.random.RandomState(seed)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"'RandomState' object has no attribute {name!r}")
        method = getattr(self.on_host, name)
        if name in DRAW_NOTHING:
            return method
        return lambda *args, **kwargs: dispatch.call(method, args, kwargs)
