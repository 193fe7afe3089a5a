"""`numpy.random` for the device. `default_rng` draws there; the other names run in NumPy."""

import numpy as np

from .. import namespace
from .generator import Generator, default_rng
from .legacy import DRAW_NOTHING, RandomState

__all__ = ["Generator", "RandomState", "default_rng"]
globals().update({name: getattr(np.random, name) for name in DRAW_NOTHING})
namespace.mirror(np.random, globals())
