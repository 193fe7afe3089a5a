"""Cells, and the limits on how much work and memory may wait behind them."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import ref

from ..runtime.device import Device
from ..runtime.errors import DeviceFullError
from ..runtime.memory import Block
from .execute import run
from .node import Node, Role, walk

_Result = TypeVar("_Result")
REVIEW_DEPTH = 48
"""A chain this deep is evaluated at the next point that recurs in its loop."""
REVIEW_COUNT = 512
_BATCH = 24
_MAX_NODES = 1024
_REVIEWS_A_WALK = 8
_FAILURES = MemoryError, RuntimeError  # no room, a failed build or a failed launch


class Cell:
    """The storage that an array shares with its views: the node that is its value now."""

    __slots__ = ("__weakref__", "device", "node", "version")
    shared = False
    """Whether code outside clarray may read and write the buffer."""

    def __init__(self, device: Device, node: Node, version: int = 0) -> None:
        if node.args and len(device.pending) > REVIEW_COUNT:
            review_count(device)
        reference = ref(self)
        # No call comes between these, so neither a Ctrl-C nor another thread does.
        self.device = device
        self.version = version
        """Grows with each write."""
        self.node = node
        node.cell = reference
        if node.args:
            device.pending.append(reference)

    def point_at(self, node: Node) -> None:
        """Take a new value. Pending work keeps the old node, and so the old value."""
        old = self.node
        Cell.__init__(self, self.device, node, self.version + 1)
        old.cell = None


def pending_cells(device: Device) -> list[Cell]:
    """The live cells whose value is not computed yet, oldest first. Needs `device.lock`."""
    pending = device.pending
    count = len(pending)  # other threads append without the lock
    if not count:
        return []
    cells = dict.fromkeys([reference() for reference in pending[:count]])
    live = [cell for cell in cells if cell is not None and cell.node.args]
    pending[:count] = map(ref, live)
    return live


def evaluate(device: Device, nodes: Sequence[Node]) -> None:
    """Queue the work for these nodes, in shared kernels where they fit."""
    with device.lock:
        if len(nodes) == 1:
            if nodes[0].args:
                run_making_room(device, nodes)
        else:
            roots = list(dict.fromkeys(nodes))
            for start in range(0, len(roots), _BATCH):
                if batch := [node for node in roots[start : start + _BATCH] if node.args]:
                    run_making_room(device, batch)
        if device.pool.lent_bytes > device.next_memory_review:
            _review_memory(device)


def run_making_room(
    device: Device, roots: Sequence[Node], then: Callable[[], None] | None = None
) -> None:
    """`run`, with a second try if the device is full."""
    try:
        return run(device, roots, then)
    except DeviceFullError:
        pass  # its traceback holds buffers
    _make_room(device)
    if left := [node for node in roots if node.args]:
        run(device, left, then)


def allocate(device: Device, nbytes: int) -> Block:
    """A block from the pool, with a second try if the device is full."""
    if device.pool.lent_bytes > device.next_memory_review:
        _review_memory(device)
    return making_room(device, device.pool.allocate, nbytes)


def making_room(device: Device, action: Callable[..., _Result], *args: Any) -> _Result:
    """Call `action`, with a second try if the device is full."""
    try:
        return action(*args)
    except DeviceFullError:
        pass
    _make_room(device)
    return action(*args)


def _make_room(device: Device) -> None:
    """Evaluate each pending value that is smaller than the memory which only such values need."""
    with device.lock:
        gc.collect()  # arrays in reference cycles
        for node in sorted(_storable_pending(device), key=lambda node: node.spec.layout.nbytes):
            if node.args and sum(_orphan_sizes([node])) > node.spec.layout.nbytes:
                with suppress(*_FAILURES):
                    run(device, [node])
        device.pool.release_idle()


def _orphan_sizes(roots: list[Node]) -> list[int]:
    """The bytes of each buffer that these pending values read and that no array holds."""
    stored = (node for node in walk(roots) if node.spec.role is Role.STORED)
    return [node.spec.layout.nbytes for node in stored if not node.held]


def evaluate_all(device: Device) -> None:
    with device.lock:
        evaluate(device, _storable_pending(device))


def _evaluate_unasked(device: Device, nodes: list[Node]) -> None:
    """A value that cannot be computed must not fail other calls. It raises when it is asked for."""
    try:
        evaluate(device, nodes)
    except _FAILURES:
        for node in nodes:
            with suppress(*_FAILURES):
                if node.args:
                    run(device, [node])


def fits(device: Device, node: Node) -> bool:
    """Whether a buffer could hold the value. One that is too large can still feed a reduction."""
    return node.spec.layout.nbytes <= device.pool.largest_block


def _storable_pending(device: Device) -> list[Node]:
    return [cell.node for cell in pending_cells(device) if fits(device, cell.node)]


def flush(device: Device) -> None:
    """Evaluate what is pending, but for large arrays that follow quickly from much smaller ones."""
    with device.lock:
        chosen: dict[Node, None] = {}
        for node in _storable_pending(device):
            if not _is_cheap_expansion(node, chosen):
                chosen[node] = None
        _evaluate_unasked(device, list(chosen))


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
    """Bound the pending arrays and, less often since that takes a walk, the nodes behind them."""
    with device.lock:
        device.count_reviews += 1
        if len(pending_cells(device)) > REVIEW_COUNT // 2:
            _evaluate_unasked(device, _storable_pending(device))
            if len(left := _storable_pending(device)) > REVIEW_COUNT // 2:
                evaluate(device, left)  # raises what stops them
        elif not device.count_reviews % _REVIEWS_A_WALK:
            _evaluate_unasked(device, _sprawling(device))


def _sprawling(device: Device) -> list[Node]:
    """Values made from very many temporaries, as a recursion can do with no deep chain."""
    held, found, since_last = dict.fromkeys(_storable_pending(device)), [], 0
    for node in walk(reversed(held)):
        since_last += 1
        if node in held:
            if since_last > _MAX_NODES:
                found.append(node)
            since_last = 0
    return found


def _review_memory(device: Device) -> None:
    """After the pool has lent much, evaluate what keeps memory alive for its own sake."""
    allowance = min(device.pool.capacity // 32, 1 << 30)
    with device.lock:
        device.next_memory_review = device.pool.lent_bytes + allowance // 2
        orphans = _orphan_sizes([cell.node for cell in pending_cells(device)])
        if len(orphans) > 2 and sum(orphans) > allowance:
            flush(device)
