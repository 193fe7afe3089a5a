"""Every NumPy ufunc that has a kernel."""

import numpy as np

from . import arithmetic, division, floating, logic, transcendental
from .op import Op

OPS: dict[np.ufunc, Op] = {
    op.ufunc: op
    for topic in (arithmetic, division, floating, logic, transcendental)
    for op in topic.ROWS
}
