"""`numpy.random` for the device. `default_rng` draws there; the other names run in NumPy."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # where editors find the docstrings that the stub leaves out
    from numpy.random import *  # noqa: F403

from .. import namespace
from .generator import Generator, default_rng
from .legacy import DRAW_NOTHING, RandomState

__all__ = ["Generator", "RandomState", "default_rng"]
globals().update({name: getattr(np.random, name) for name in DRAW_NOTHING})
namespace.mirror(np.random, globals())
