"""Reading from and writing to a cell, so that deferral never shows."""

from __future__ import annotations

from functools import partial

from ..codegen.passes import MAX_CHANNELS
from ..ops.ctype import BOOL, INT32, part_dtype
from ..ops.formula import complex_part, is_channel, select
from .chains import limit_depth
from .ghosts import overlap
from .layout import Layout, contiguous, runs, strided
from .node import Node, Role, copy_of, derived, spec, stored, view, walk
from .pending import Cell, allocate, evaluate, fits, pending_cells, run_making_room
from .sharing import snapshot

_MAX_CHANNEL_WRITES = 32  # as a depth, past which the chain of such writes is evaluated
_RELOCATE_FROM = 1 << 22  # bytes from which saving a pass is worth a few more launches


def read(cell: Cell, layout: Layout, offset: int) -> Node:
    """The node for the values that this view of the cell has now."""
    if cell.shared:
        return snapshot(cell, layout, offset)
    node = cell.node
    whole = node.spec.layout
    if layout is whole or (
        layout.shape == whole.shape and layout.c_contiguous and layout.dtype == whole.dtype
    ):
        return node
    if node.args:
        is_part = whole.dtype.kind == "c" and layout.dtype == part_dtype(whole.dtype)
        if is_part and not any(stride % 2 for stride in layout.strides):
            node = derived(
                Role.MAP,
                layout.dtype,
                whole.shape,
                complex_part(whole.dtype, offset % 2 == 1),
                node,
            )
            halved = tuple(stride // 2 for stride in layout.strides)
            return view(node, strided(layout.dtype, layout.shape, halved), offset // 2)
        if layout.size * 8 < whole.size and fits(cell.device, node):  # as in a loop over rows
            evaluate(cell.device, [node])
    return view(node, layout, offset)


def readable(cell: Cell) -> Node:
    """The node for the whole storage, for kernels that index it themselves."""
    return snapshot(cell, cell.node.spec.layout, 0).args[0] if cell.shared else cell.node


def write(cell: Cell, layout: Layout, offset: int, value: Node, holder: Cell | None = None) -> None:
    """Set the elements of a view, given in the order of memory, to a broadcast `value`.

    `holder` is the cell of the array that `value` was read from.
    """
    device = cell.device
    with device.lock:
        target = cell.node
        whole, given = target.spec.layout, value.spec.layout
        if cell.shared:
            new = copy_of(value, layout.dtype, layout.shape)
            run_making_room(device, [_store(new, target, layout, offset)])
            return
        if layout.size == whole.size and layout.c_contiguous and layout.dtype == whole.dtype:
            cell.point_at(limit_depth(device, copy_of(value, layout.dtype, layout.shape)))
            return
        cell.version += 1
        matches = given.shape == layout.shape and given.dtype == layout.dtype
        stands_alone = matches and value.args and value is not target
        new = value if stands_alone else copy_of(value, layout.dtype, layout.shape)
        if (
            target.depth < _MAX_CHANNEL_WRITES
            and (merged := _with_channels(target, layout, offset, new))
            and (target.args or device.pool.has_room(whole.nbytes))
        ):
            cell.point_at(merged)
            return
        reads, races = _hazards(new, target, layout, offset)
        # The assigned array is usually a temporary. Rather than store it as well, let it become a
        # view of the place that is about to hold its values.
        rehoused = holder if holder and holder.node is new else None
        readers = _readers(cell, rehoused)
        place, stores = target, []
        if races or readers or target.args:
            if (gaps := _gaps(whole, layout, offset)) is None:
                place = _unread(cell, readers, [new] if races else [])
            else:
                place = stored(whole, allocate(device, whole.nbytes))
                stores = [_store(view(target, *gap), place, *gap) for gap in gaps]
        store = _store(new, place, layout, offset)
        then = partial(new.restate, store.args[1]) if reads and rehoused else None
        run_making_room(device, [store, *stores], then)
        if place is not target:
            cell.point_at(place)


def _unread(cell: Cell, readers: list[Node], own_readers: list[Node]) -> Node:
    """A stored node with the cell's value that none of these pending nodes reads any more."""
    node, whole = cell.node, cell.node.spec.layout
    outweighed = sum(each.spec.layout.nbytes for each in readers) > max(
        4 * whole.nbytes, _RELOCATE_FROM
    )
    if outweighed or not all(fits(cell.device, each) for each in readers):
        node, readers, own_readers = copy_of(node, whole.dtype, whole.shape), [], []
    if node.args:
        evaluate(cell.device, [node])
    if readers or own_readers:
        evaluate(cell.device, readers + own_readers)
    return node


def _with_channels(target: Node, layout: Layout, offset: int, value: Node) -> Node | None:
    """`target` with some of a few interleaved channels replaced, or None for any other write.

    A strided store moves every cache line anyway. As a new value, it fuses with the writes to
    the other channels.
    """
    whole, axes = target.spec.layout, runs(layout.shape, layout.strides)
    if not 1 <= len(axes) <= 2 or layout.dtype != whole.dtype:
        return None
    (length, channels), (count, step) = axes[0], axes[1] if axes[1:] else (1, 0)
    if not count < channels <= MAX_CHANNELS or length * channels != whole.size:
        return None
    shape, dtype = (length, channels), whole.dtype
    numbers = Node(spec(Role.INDEX, contiguous(INT32, (channels,)), None))
    merged = view(target, contiguous(dtype, shape), 0)
    for k in range(count):
        chosen = derived(Role.MAP, BOOL, (channels,), is_channel(offset + k * step), numbers)
        fresh = view(value, strided(dtype, (length, 1), (count, 1)), k)
        merged = derived(Role.MAP, dtype, shape, select(dtype), chosen, fresh, merged)
    return view(merged, whole, 0)


def claim(cell: Cell) -> None:
    """Get the cell's buffer ready to be changed in place. Needs `device.lock`."""
    cell.version += 1
    if (node := _unread(cell, _readers(cell), [])) is not cell.node:
        cell.point_at(node)


def scatter(cell: Cell, positions: Node, value: Node, statement: str) -> None:
    """Store `value` at computed positions of the cell's storage. Both have one shape."""
    dtype, shape = value.spec.layout.dtype, value.spec.layout.shape
    operands = [copy_of(node, node.spec.layout.dtype, shape) for node in (value, positions)]
    with cell.device.lock:
        claim(cell)
        evaluate(cell.device, _reaching(operands, cell.node))
        write = derived(Role.SCATTER, dtype, shape, statement, *operands, cell.node)
        run_making_room(cell.device, [write])


def _store(value: Node, target: Node, layout: Layout, offset: int) -> Node:
    place = view(target, layout, offset)
    return Node(spec(Role.STORE, place.spec.layout, None), (value, place))


def _reaching(roots: list[Node], target: Node) -> list[Node]:
    """Those of `roots` that depend on `target`."""
    found = {target}
    for node in walk(roots):
        if not found.isdisjoint(node.args):
            found.add(node)
    return [root for root in roots if root in found]


def _readers(cell: Cell, ignored: Cell | None = None) -> list[Node]:
    """The pending values of other arrays that depend on this cell's buffer."""
    nodes = [other.node for other in pending_cells(cell.device) if other is not ignored]
    return _reaching(nodes, cell.node) if nodes else []


def _hazards(value: Node, target: Node, layout: Layout, offset: int) -> tuple[bool, bool]:
    """Whether `value` reads `target`, and whether it reads an element that another item writes."""
    reads = False
    stack = [(value, True)]
    visited = set(stack)
    while stack:
        node, in_step = stack.pop()
        role, size = node.spec.role, node.spec.layout.size
        if role is Role.VIEW and node.args[0] is target:
            reads = True
            seen, distance = node.spec.detail[0], node.view_offset - offset
            if in_step and distance == 0 and seen.same_elements(layout):
                continue
            if seen.dtype.itemsize != layout.dtype.itemsize or overlap(layout, seen, distance):
                return True, True
            continue
        for arg in node.args:
            if arg is target:
                return True, True
            step = arg, in_step and role is Role.MAP and arg.spec.layout.size == size
            if arg.args and step not in visited:
                visited.add(step)
                stack.append(step)
    return reads, False


def _gaps(whole: Layout, layout: Layout, offset: int) -> list[tuple[Layout, int]] | None:
    """Views of the storage outside a box that covers most of it, or None for any other write.

    Copying these to a new buffer and writing the box there takes one pass. Going through a
    temporary takes two.
    """
    axes = runs(layout.shape, layout.strides)
    large = whole.nbytes >= _RELOCATE_FROM and layout.size * 2 > whole.size
    if not large or layout.dtype != whole.dtype or axes[-1][1] != 1:
        return None
    end = offset + layout.high
    boxes = [([(offset, 1)], 0), ([(whole.size - end, 1)], end)]
    extent = axes[-1][0]
    for level in reversed(range(len(axes) - 1)):
        length, stride = axes[level]
        if stride < extent:
            return None
        boxes.append(([*axes[:level], (length - 1, stride), (stride - extent, 1)], offset + extent))
        extent += (length - 1) * stride
    gaps = [(strided(whole.dtype, *zip(*box, strict=True)), start) for box, start in boxes]
    return [(gap, start) for gap, start in gaps if gap.size]
