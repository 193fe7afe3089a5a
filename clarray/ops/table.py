"""Every NumPy ufunc that has a kernel."""

import numpy as np

from . import arithmetic, logic
from .op import Op

OPS: dict[np.ufunc, Op] = {op.ufunc: op for op in (*arithmetic.ROWS, *logic.ROWS)}
