"""Reading from and writing to a cell, so that deferral never shows."""

from __future__ import annotations

from collections.abc import Iterable

from ..ops.ctype import part_dtype
from ..ops.formula import complex_part
from .execute import run
from .layout import Layout, overlap, runs, strided
from .node import Node, Role, copy_of, derived, stored, view, walk
from .pending import Cell, evaluate, pending_cells

_RELOCATE_FROM = 1 << 22  # bytes from which saving a pass is worth a few more launches


def read(cell: Cell, layout: Layout, offset: int) -> Node:
    """The node for the values that this view of the cell has now."""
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
        if layout.size * 8 < whole.size:  # more pieces will follow, as in a loop over rows
            evaluate(cell.device, [node])
    return view(node, layout, offset)


def write(cell: Cell, layout: Layout, offset: int, value: Node, holder: Cell | None = None) -> None:
    """Set the elements of a view, given in the order of memory, to a broadcast `value`.

    `holder` is the cell of the array that `value` was read from.
    """
    device = cell.device
    with device.lock:
        new = copy_of(value, layout.dtype, layout.shape)
        whole = cell.node.spec.layout
        if layout.size == whole.size and layout.c_contiguous and layout.dtype == whole.dtype:
            cell.point_at(new)
            return
        target = cell.node
        cell.version += 1
        evaluate(device, [target])
        readers = _readers(cell)
        # The assigned array is usually a temporary. Rather than store it as well, let it become a
        # view of the place that is about to hold its values.
        rehoused = (
            holder in readers and holder.node is value and value.spec.layout is new.spec.layout
        )
        if rehoused:
            readers.remove(holder)  # type: ignore[arg-type]
        races = _races(new, target, layout, offset)
        if (races or readers) and (gaps := _gaps(whole, layout, offset)) is not None:
            moved = stored(whole, device.pool.allocate(whole.size * whole.dtype.itemsize))
            kept = [_store(view(target, *gap), moved, *gap) for gap in gaps]
            run(device, [_store(new, moved, layout, offset), *kept])
            cell.point_at(moved)
        else:
            evaluate(
                device, [reader.node for reader in readers] + [value] * (races and bool(value.args))
            )
            if races and _races(new, target, layout, offset):
                evaluate(device, [new])
            run(device, [_store(new, target, layout, offset)])
        if rehoused and holder is not None and holder.node.args:
            holder.point_at(view(cell.node, layout, offset))


def scatter(cell: Cell, positions: Node, value: Node, statement: str) -> None:
    """Store `value` at computed positions of the cell's storage. Both have one shape."""
    with cell.device.lock:
        target = cell.node
        cell.version += 1
        evaluate(cell.device, [target])
        layout = value.spec.layout
        operands = [
            copy_of(node, node.spec.layout.dtype, layout.shape) for node in (value, positions)
        ]
        evaluate(cell.device, [reader.node for reader in _readers(cell)])
        reaching = _reaching(operands, target)
        evaluate(cell.device, [node for node in operands if node in reaching])
        run(
            cell.device,
            [derived(Role.SCATTER, layout.dtype, layout.shape, statement, *operands, target)],
        )


def _store(value: Node, target: Node, layout: Layout, offset: int) -> Node:
    return derived(
        Role.STORE, layout.dtype, layout.shape, None, value, view(target, layout, offset)
    )


def _reaching(roots: Iterable[Node], target: Node) -> set[Node]:
    found = {target}
    for node in walk(roots):
        if not found.isdisjoint(node.args):
            found.add(node)
    return found


def _readers(cell: Cell) -> list[Cell]:
    """The cells whose pending values depend on this one's buffer."""
    cells = pending_cells(cell.device)
    reaching = _reaching([other.node for other in cells], cell.node)
    return [other for other in cells if other.node in reaching]


def _races(value: Node, target: Node, layout: Layout, offset: int) -> bool:
    """Whether computing `value` reads an element of `target` that another item writes."""
    stack = [(value, True)]
    visited = set(stack)
    while stack:
        node, in_step = stack.pop()
        role, size = node.spec.role, node.spec.layout.size
        if node is target:
            return True
        if role is Role.VIEW and node.args[0] is target:
            seen, distance = node.spec.detail[0], node.view_offset - offset
            if in_step and distance == 0 and seen.same_elements(layout):
                continue
            if seen.dtype.itemsize != layout.dtype.itemsize or overlap(layout, seen, distance):
                return True
            continue
        for arg in node.args:
            step = arg, in_step and role is Role.MAP and arg.spec.layout.size == size
            if step not in visited:
                visited.add(step)
                stack.append(step)
    return False


def _gaps(whole: Layout, layout: Layout, offset: int) -> list[tuple[Layout, int]] | None:
    """Views of the storage outside a box that covers most of it, or None for any other write.

    Copying these to a new buffer and writing the box there takes one pass. Going through a
    temporary takes two.
    """
    axes = runs(layout.shape, layout.strides)
    large = whole.size * whole.dtype.itemsize >= _RELOCATE_FROM and layout.size * 2 > whole.size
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
