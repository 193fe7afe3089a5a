"""Kernel forms for groups without a reduction."""

from __future__ import annotations

import math

from ..runtime.traits import Traits
from .fusion import Fusion
from .lanes import Lanes
from .passes import MAX_CHANNELS, unroll
from .transposed import transposed_axis, transposed_kernel
from .widths import CPU_SPAN, vector_width
from .writer import KernelCall, Writer

_MAX_UNROLLED_VALUES = 400


def elementwise_kernel(fusion: Fusion, traits: Traits) -> KernelCall:
    axis = _channel_axis(fusion)
    if axis is not None:
        fusion = unroll(fusion, axis)
    if (across := transposed_axis(fusion)) is not None:
        return transposed_kernel(fusion, traits, across)
    out = Writer(fusion, traits, vector_width(fusion, traits))
    if not traits.gpu:
        return _spans(out)
    if fusion.stores and fusion.stores[0].target.strides[-1] == 1 and not _is_flat(out):
        return _aligned_rows(out)
    return _flat(out)


def _channel_axis(fusion: Fusion) -> int | None:
    """A short axis that is innermost in memory, such as an image's colour."""
    last = len(fusion.dims) - 1
    for axis in range(last, -1, -1) if last else ():
        size = fusion.dims[axis]
        if size > MAX_CHANNELS or size * len(fusion.values) > _MAX_UNROLLED_VALUES:
            continue
        if axis == last or any(
            a.strides[axis] == 1 and a.strides[last] == size for a in fusion.loads()
        ):
            return axis
    return None


def _is_flat(out: Writer) -> bool:
    """Whether the first output is one aligned run."""
    target, dims = out.fusion.stores[0].target, out.fusion.dims
    dense = all(s == math.prod(dims[axis + 1 :]) for axis, s in enumerate(target.strides))
    return dense and target.offset % out.width == 0


def _flat(out: Writer) -> KernelCall:
    """GPU: one vector an item, over the whole box."""
    fusion, group = out.fusion, out.traits.group_size
    axes = range(len(fusion.dims))
    position = out.index("($I)get_global_id(0) * $N")
    count = out.index(f"{out.size(axes)} - {position}")
    out.line(f"if ({count} <= 0) return;")
    Lanes(out, axes, position, count, {}).store(fusion.stores, fusion.scatters)
    return out.finish(-(-math.prod(fusion.dims) // (out.width * group)), group)


def _aligned_rows(out: Writer) -> KernelCall:
    """GPU, into a view: each row starts with a short vector, so that the rest store aligned."""
    fusion, group = out.fusion, out.traits.group_size
    last = len(fusion.dims) - 1
    rows, per_row = math.prod(fusion.dims[:last]), -(-fusion.dims[last] // out.width) + 1
    row, item = out.divmod(out.index("($I)get_global_id(0)"), "per row", per_row)
    fixed = out.coordinates(row, range(last))
    start = Lanes(out, (), "0", "1", fixed).first_offset(fusion.stores[0].target)
    end = out.index(f"(-{start} & ($N - 1)) + {item} * $N")
    position = out.index(f"max({end} - $N, ($I)0)")
    count = out.index(f"min({end}, {out.size([last])}) - {position}")
    out.line(f"if ({row} >= {out.size(range(last))} || {count} <= 0) return;")
    Lanes(out, [last], position, count, fixed, aligned=False).store(fusion.stores, fusion.scatters)
    return out.finish(-(-rows * per_row // group), group)


def _spans(out: Writer) -> KernelCall:
    """CPU: each item loops over a long span of vectors."""
    fusion = out.fusion
    axes = range(len(fusion.dims))
    start = out.index(f"($I)get_global_id(0) * {CPU_SPAN}")
    end = out.index(f"min({start} + {CPU_SPAN}, {out.size(axes)})")
    with out.block(f"for ($I at = {start}; at < {end}; at += $N)"):
        Lanes(out, axes, "at", out.index(f"{end} - at"), {}).store(fusion.stores, fusion.scatters)
    return out.finish(-(-math.prod(fusion.dims) // CPU_SPAN), 1)
