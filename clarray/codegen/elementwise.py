"""Kernel forms for groups without a reduction."""

from __future__ import annotations

import math

from ..runtime.traits import Traits
from .fusion import Fusion, Kind
from .lanes import Lanes
from .passes import MAX_CHANNELS, repeats_by_channel, unroll
from .transposed import transposed_axis, transposed_kernel
from .widths import CPU_SPAN, vector_width
from .writer import KernelCall, Writer

_MAX_UNROLLED_VALUES = 400
_MAX_INTERLEAVED = 64
_MAX_INDICES = 32
_LONG_ROW = 2048
_SHORT_ROW_VECTORS = 8
_VECTORS_HIDING_ENDS = 64  # a row's ends go lane by lane, and hold up the items that run in step
# By the count of channels: the lanes that cover a gap of elements. 3 * 11 is 1, modulo any width.
_LEADING_LANES = {1: "{}", 2: "{} / 2", 3: "({} * 11 & ($N - 1))", 4: "{} / 4"}
_STREAMED_ROW = 256  # in shorter rows, vectors that bypass the cache would share lines with others
# Small groups fill a multiprocessor more evenly when a kernel needs many registers.
_GROUP_SIZE = 128


def elementwise_kernel(fusion: Fusion, traits: Traits) -> KernelCall:
    axis = _channel_axis(fusion)
    if axis is not None:
        fusion = unroll(fusion, axis)
    if (across := transposed_axis(fusion)) is not None:
        return transposed_kernel(fusion, traits, across)
    out = Writer(fusion, traits, vector_width(fusion, traits))
    if not traits.gpu:
        return _spans(out) if _ignores_rows(fusion) or len(fusion.dims) == 1 else _row_spans(out)
    if fusion.stores and _suits_rows(out):
        return _aligned_rows(fusion, traits, out.width)
    return _flat(out)


def _channel_axis(fusion: Fusion) -> int | None:
    """A short axis that is innermost in memory, such as an image's colour."""
    last = len(fusion.dims) - 1
    for axis in range(last, -1, -1) if last and not _ignores_rows(fusion) else ():
        size = fusion.dims[axis]
        if size > MAX_CHANNELS or size * len(fusion.values) > _MAX_UNROLLED_VALUES:
            continue
        if axis == last or any(
            a.strides[axis] == 1 and a.strides[last] == size for a in fusion.loads()
        ):
            return axis
    return None


def _ignores_rows(fusion: Fusion) -> bool:
    """Whether flat vectors suit every access as it is."""
    indexed = any(value.kind is Kind.INDEX for value in fusion.values)
    accesses = fusion.accesses()
    return not indexed and all(
        fusion.is_one_run(a) or repeats_by_channel(fusion, a) for a in accesses
    )


def _suits_rows(out: Writer) -> bool:
    """Whether flat vectors would store unaligned, or need a costly second path for row ends."""
    fusion, target = out.fusion, out.fusion.stores[0].target
    step = target.strides[-1]
    if step != 1 and (step > MAX_CHANNELS or step != fusion.channels_stored(target)):
        return False
    if not fusion.is_one_run(target, step) or target.offset % out.width:
        return True
    if step != 1:
        return False
    cropped = [a for a in fusion.loads() if all(a.strides) and not fusion.is_one_run(a)]
    many_indices = len(fusion.dims) * out.width > _MAX_INDICES and fusion.dims[-1] >= _LONG_ROW
    return len(cropped) > 2 or many_indices


def _number_items(out: Writer, items: int) -> tuple[str, int, int]:
    """This item's number, and the count and size of the groups that cover `items`."""
    fusion, size = out.fusion, min(out.traits.group_size, _GROUP_SIZE)
    groups = -(-items // size)
    if len(fusion.dims) < 3 or all(a.strides[0] or not a.strides[1] for a in fusion.loads()):
        return out.index("($I)get_global_id(0)"), groups, size
    # The first axis repeats an operand. Its repeats run side by side, to read that once.
    repeats = fusion.dims[0] if fusion.dims[0] <= _MAX_INTERLEAVED else 1
    turns = -(-groups // repeats)
    turn, repeat = out.divmod(out.index("($I)get_group_id(0)"), "repeats", repeats)
    group = f"{repeat} * {out.number('turns', turns)} + {turn}"
    return out.index(f"({group}) * {size} + ($I)get_local_id(0)"), turns * repeats, size


def _flat(out: Writer) -> KernelCall:
    """GPU: one vector an item, over the whole box."""
    fusion = out.fusion
    axes = range(len(fusion.dims))
    item, groups, group_size = _number_items(out, -(-math.prod(fusion.dims) // out.width))
    position = out.index(f"{item} * $N")
    count = out.index(f"{out.size(axes)} - {position}")
    out.line(f"if ({count} <= 0) return;")
    Lanes(out, axes, position, count, {}).store(fusion.stores, fusion.scatters)
    return out.finish(groups, group_size)


def _aligned_rows(fusion: Fusion, traits: Traits, width: int) -> KernelCall:
    """GPU, row by row: each row starts with a short vector, so that the rest store aligned."""
    target, first = fusion.stores[0].target, _first_row_axis(fusion, width)
    outer, inner = range(first), range(first, len(fusion.dims))
    rows, length = math.prod(fusion.dims[:first]), math.prod(fusion.dims[first:])
    while width > 4 and length < _VECTORS_HIDING_ENDS * width:
        width //= 2
    out, per_row = Writer(fusion, traits, width), -(-length // width) + 1
    item, groups, group_size = _number_items(out, rows * per_row)
    row, vector = out.divmod(item, "per row", per_row)
    out.line(f"if ({row} >= {out.size(outer)}) return;")
    fixed = out.coordinates(row, outer)
    start = Lanes(out, (), "0", "1", fixed).first_offset(target)
    lead = _LEADING_LANES[target.strides[-1]].format(f"(-{start} & ($N - 1))")
    end = out.index(f"{lead} + {vector} * $N")
    position = out.index(f"max({end} - $N, ($I)0)")
    count = out.index(f"min({end}, {out.size(inner)}) - {position}")
    out.line(f"if ({count} <= 0) return;")
    Lanes(out, inner, position, count, fixed, aligned=False).store(fusion.stores, fusion.scatters)
    return out.finish(groups, group_size)


def _first_row_axis(fusion: Fusion, width: int) -> int:
    """Short rows are joined where the target has no gap between them."""
    dims, strides = fusion.dims, fusion.stores[0].target.strides
    axis = len(dims) - 1
    while (
        axis
        and math.prod(dims[axis:]) < _SHORT_ROW_VECTORS * width
        and strides[axis - 1] == strides[axis] * dims[axis]
    ):
        axis -= 1
    return axis


def _spans(out: Writer) -> KernelCall:
    """CPU: each item loops over a long span of vectors."""
    fusion = out.fusion
    axes = range(len(fusion.dims))
    start = out.index(f"($I)get_global_id(0) * {CPU_SPAN}")
    end = out.index(f"min({start} + {CPU_SPAN}, {out.size(axes)})")
    with out.block(f"for ($I at = {start}; at < {end}; at += $N)"):
        Lanes(out, axes, "at", out.index(f"{end} - at"), {}).store(fusion.stores, fusion.scatters)
    return out.finish(-(-math.prod(fusion.dims) // CPU_SPAN), 1)


def _row_spans(out: Writer) -> KernelCall:
    """CPU: a span is taken row by row, so that the inner loop has no index to take apart."""
    fusion = out.fusion
    axes, last = range(len(fusion.dims)), len(fusion.dims) - 1
    out.streams &= fusion.dims[last] >= _STREAMED_ROW
    start = out.index(f"($I)get_global_id(0) * {CPU_SPAN}")
    end = out.index(f"min({start} + {CPU_SPAN}, {out.size(axes)})")
    with out.block(f"for ($I at = {start}; at < {end};)"):
        fixed = out.coordinates("at", axes)
        first = fixed.pop(last)
        stop = out.index(f"min({out.size([last])}, {first} + {end} - at)")
        # A short first vector aligns the others in a new buffer.
        step = out.variable("$I", f"{out.streaming()} ? $N - (at & ($N - 1)) : $N")
        with out.block(
            f"for ($I column = {first}; column < {stop}; column += {step}, {step} = $N)"
        ):
            count = out.index(f"min({step}, {stop} - column)")
            lanes = Lanes(out, [last], "column", count, fixed, aligned=False)
            lanes.store(fusion.stores, fusion.scatters)
        out.line(f"at += {stop} - {first};")
    return out.finish(-(-math.prod(fusion.dims) // CPU_SPAN), 1)
