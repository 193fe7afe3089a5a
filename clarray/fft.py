"""`numpy.fft` for device arrays. A function with no kernel runs on the host."""

from typing import TYPE_CHECKING

import numpy.fft

from . import namespace

if TYPE_CHECKING:  # where editors find the docstrings that the stub leaves out
    from numpy.fft import *  # noqa: F403

namespace.mirror(numpy.fft, globals())
