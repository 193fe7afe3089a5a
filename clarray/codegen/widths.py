"""How many elements one work-item takes at a time, and how many items make a group."""

from __future__ import annotations

from ..ops.ctype import part_dtype
from ..runtime.traits import Traits
from .fusion import Fusion, Kind

CPU_WIDTH = 16
CPU_SPAN = 16384
"""Elements for one item on a CPU: enough to hide its start, few enough to share out evenly."""
GPU_VECTOR_BYTES = 16
_MAX_LANES = 80
_LEAST_LOCAL_BYTES = 1024  # what even the embedded profile promises


def shares_locally(traits: Traits) -> bool:
    """Whether there is enough local memory for items to work together."""
    return traits.local_bytes >= _LEAST_LOCAL_BYTES


def group_within(traits: Traits, item_bytes: int) -> int:
    """The largest group in which each item has that much local memory, or else one item."""
    fitting = traits.local_bytes // item_bytes if shares_locally(traits) else 1
    return min(traits.group_size, 1 << fitting.bit_length() - 1)


def streamed_itemsizes(fusion: Fusion) -> list[int]:
    """The item sizes of the accesses that carry the traffic; broadcast operands stay in cache."""
    sources = [access.source for access in fusion.accesses() if all(access.strides)]
    sources += [value.detail.source for value in fusion.values if value.kind is Kind.GATHER]
    return [part_dtype(source.dtype).itemsize for source in sources if source] or [4]


def _stores_badly(fusion: Fusion, width: int) -> bool:
    """Whether a store has gaps, cannot be aligned with the first, or spreads a group's writes."""
    targets = [store.target for store in fusion.stores if store.target.strides[-1]]
    for target in targets:
        step = target.strides[-1]
        channels = fusion.channels_stored(target)
        if (target.offset - targets[0].offset) % width if step == 1 else channels != step:
            return True
        if target.source and step * width * part_dtype(target.source.dtype).itemsize > 32:
            return True
    return False


def vector_width(fusion: Fusion, traits: Traits) -> int:
    if not traits.gpu:
        return CPU_WIDTH
    sizes = streamed_itemsizes(fusion)
    width = max(GPU_VECTOR_BYTES // max(sizes), 4 // min(sizes), 2)
    # Every lane of every load and store takes a register or more.
    streams = sum(map(any, (access.strides for access in fusion.accesses())))
    while width > 4 and (width * streams > _MAX_LANES or _stores_badly(fusion, width)):
        width //= 2
    return width
