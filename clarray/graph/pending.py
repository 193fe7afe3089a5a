"""Cells, and the limits on how much work and memory may wait behind them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from weakref import ref

from ..runtime.device import Device
from .execute import run
from .node import Node, Role, Spec, walk

REVIEW_DEPTH = 48
"""A chain this deep is evaluated at the next point that recurs in its loop."""
_MAX_DEPTH = 128
_TRAIL = 12
REVIEW_COUNT = 512
_BATCH = 24


class Cell:
    """The storage that an array shares with its views: the node that is its value now."""

    __slots__ = ("__weakref__", "device", "node", "version")

    def __init__(self, device: Device, node: Node, version: int = 0) -> None:
        self.device = device
        self.version = version
        """Grows with each write."""
        self.node = node
        node.cell = reference = ref(self)
        if node.args:
            pending = device.pending
            pending.append(reference)
            if len(pending) > REVIEW_COUNT:
                review_count(device)

    def point_at(self, node: Node) -> None:
        """Take a new value. Pending work keeps the old node, and so the old value."""
        self.node.cell = None
        Cell.__init__(self, self.device, node, self.version + 1)


def pending_cells(device: Device) -> list[Cell]:
    """The live cells whose value is not computed yet, oldest first. Needs `device.lock`."""
    pending = device.pending
    count = len(pending)  # other threads append without the lock
    cells = dict.fromkeys([reference() for reference in pending[:count]])
    live = [cell for cell in cells if cell is not None and cell.node.args]
    pending[:count] = map(ref, live)
    return live


def evaluate(device: Device, nodes: Sequence[Node]) -> None:
    """Queue the work for these nodes, in shared kernels where they fit."""
    with device.lock:
        if len(nodes) == 1:
            if nodes[0].args:
                run(device, [nodes[0]])
        else:
            roots = list(dict.fromkeys(nodes))
            for start in range(0, len(roots), _BATCH):
                if batch := [node for node in roots[start : start + _BATCH] if node.args]:
                    run(device, batch)
        if device.pool.reserved_bytes != device.reserved_last_seen:
            review_memory(device)


def evaluate_all(device: Device) -> None:
    with device.lock:
        evaluate(device, _storable_pending(device))


def _storable_pending(device: Device) -> list[Node]:
    """A value too large for any buffer can still feed a reduction, so it is left pending."""
    limit = device.pool.largest_block
    nodes = [cell.node for cell in pending_cells(device)]
    return [node for node in nodes if node.spec.layout.nbytes <= limit]


def _flush(device: Device) -> None:
    """Evaluate what is pending, but for large arrays that follow quickly from much smaller ones."""
    with device.lock:
        chosen: dict[Node, None] = {}
        for node in _storable_pending(device):
            if not _is_cheap_expansion(node, chosen):
                chosen[node] = None
        evaluate(device, list(chosen))


def _is_cheap_expansion(root: Node, stored_soon: dict[Node, None]) -> bool:
    reached = [root]
    for node in reached:
        if node.args and node not in stored_soon:
            reached.extend(arg for arg in node.args if arg not in reached)
        elif node.spec.layout.size * 4 > root.spec.layout.size:
            return False
        if len(reached) > REVIEW_DEPTH // 2:
            return False
    return True


def review_count(device: Device) -> None:
    with device.lock:
        if len(pending_cells(device)) > REVIEW_COUNT // 2:
            evaluate_all(device)


def review_memory(device: Device) -> None:
    """After the pool has grown, evaluate what keeps much memory alive for its own sake."""
    device.reserved_last_seen = reserved = device.pool.reserved_bytes
    allowance = min(device.memory_bytes // 32, 1 << 30)
    if reserved < device.reserved_at_last_review + allowance // 4:
        device.reserved_at_last_review = min(reserved, device.reserved_at_last_review)
        return
    with device.lock:
        device.reserved_at_last_review = reserved
        nodes = walk([cell.node for cell in pending_cells(device)])
        orphans = [
            node.spec.layout for node in nodes if node.spec.role is Role.STORED and not node.held
        ]
        if len(orphans) > 2 and sum(each.nbytes for each in orphans) > allowance:
            _flush(device)


def limit_depth(device: Device, node: Node) -> Node:
    """A new node, before it gets a cell. Every kind of step must count, as a loop may have one."""
    if node.depth > REVIEW_DEPTH:
        node.depth = review_depth(device, node.spec, node.args)
    return node


def review_depth(device: Device, spec: Spec, args: tuple[Node, ...]) -> int:
    """Before a deep node is added, maybe evaluate what is pending. Returns the node's depth.

    A loop must be cut at the same place every time, or each cut builds new kernels. Of the trails
    of operations that recur along the chain, the place is the one that sorts first.
    """
    tags = _deepest_chain(spec, args)
    if len(tags) <= REVIEW_DEPTH:
        return len(tags)
    if len(tags) <= _MAX_DEPTH:
        head = tags[:_TRAIL]
        if tags.find(head, 1) < 0:
            return len(tags)
        trails = Counter([tags[i : i + _TRAIL] for i in range(len(tags) - _TRAIL + 1)])
        if head != min(trail for trail, count in trails.items() if count > 1):
            return len(tags)
    _flush(device)
    return len(_deepest_chain(spec, args))


def _deepest_chain(spec: Spec, args: tuple[Node, ...]) -> bytes:
    tags = [spec.tag]
    while args:
        deepest = args[0]
        for arg in args:
            if arg.depth > deepest.depth:
                deepest = arg
        args = deepest.args
        if args and deepest.spec.role is not Role.VIEW:
            tags.append(deepest.spec.tag)
    return bytes(tags)
