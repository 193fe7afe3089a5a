"""`numpy.linalg` for device arrays. A function with no kernel runs on the host."""

from typing import TYPE_CHECKING

import numpy.linalg

from . import namespace

if TYPE_CHECKING:  # where editors find the docstrings that the stub leaves out
    from numpy.linalg import *  # noqa: F403

namespace.mirror(numpy.linalg, globals())
