"""`np.tile`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import GpuArray, convert, storage, views
from ..core.dispatch import implements


@implements(np.tile)
def tile(A: Any, reps: Any) -> GpuArray:
    """Each axis gets a broadcast twin in front of it, so the copy fuses with its consumers."""
    (array,) = convert.operands(A)
    counts = storage.as_shape(reps)
    ndim = max(array.ndim, len(counts))
    counts = (1,) * (ndim - len(counts)) + counts
    lengths = (1,) * (ndim - array.ndim) + array.shape
    if set(counts) <= {1}:
        return convert.asarray(array.reshape(lengths), copy=True)
    pairs = list(zip(counts, lengths, strict=True))
    # Axes of length 1 are left out, since twice the rank could pass NumPy's limit.
    twins = [(n, is_own) for pair in pairs for is_own, n in enumerate(pair) if n != 1]
    source = array.reshape([n if is_own else 1 for n, is_own in twins])
    repeated = views.broadcast(source, tuple(n for n, _ in twins))
    return repeated.reshape([count * length for count, length in pairs], copy=True)
