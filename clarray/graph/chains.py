"""Where a long chain of pending operations is cut, so that loops stop building kernels."""

from __future__ import annotations

from collections import Counter

from ..runtime.device import Device
from .node import Node, Role, Spec
from .pending import REVIEW_DEPTH, evaluate, fits, flush

_MAX_DEPTH = 128
_TRAIL = 12
_NEW_CUTS_FUSED = 16
_CUTS_REMEMBERED = 4096


def limit_depth(device: Device, node: Node) -> Node:
    """A new node, before it gets a cell. Every kind of step must count, as a loop may have one."""
    if node.depth > REVIEW_DEPTH:
        node.depth = review_depth(device, node.spec, node.args)
    return node


def review_depth(device: Device, spec: Spec, args: tuple[Node, ...]) -> int:
    """Before a deep node is added, maybe evaluate what is pending. Returns the node's depth."""
    tags = bytes([spec.tag] + [node.spec.tag for node in _deepest_chain(args)])
    if len(tags) <= REVIEW_DEPTH or (len(tags) <= _MAX_DEPTH and not _ends_a_round(tags)):
        return len(tags)
    with device.lock:
        if _never_repeats(device, tags):
            _evaluate_one_by_one(device, _deepest_chain(args))
        flush(device)
    left = _deepest_chain(args)
    if left and len(left) >= (REVIEW_DEPTH if fits(device, left[0]) else _MAX_DEPTH):
        evaluate(device, left[:1])  # raises what stops the chain
    return len(_deepest_chain(args)) + 1


def _deepest_chain(args: tuple[Node, ...]) -> list[Node]:
    """Its pending operations, the newest first."""
    chain = []
    while args:
        deepest = args[0]
        for arg in args:
            if arg.depth > deepest.depth:
                deepest = arg
        args = deepest.args
        if args and deepest.spec.role is not Role.VIEW:
            chain.append(deepest)
    return chain


def _ends_a_round(tags: bytes) -> bool:
    """A loop must be cut at the same place every time, or each cut builds new kernels. Of the
    trails of operations that recur along the chain, the place is the one that sorts first."""
    head = tags[:_TRAIL]
    if tags.find(head, 1) < 0:
        return False
    trails = Counter([tags[i : i + _TRAIL] for i in range(len(tags) - _TRAIL + 1)])
    return head == min(trail for trail, count in trails.items() if count > 1)


def _never_repeats(device: Device, tags: bytes) -> bool:
    """Whether this and many chains before it were all new, as in a loop with a random branch."""
    device.new_cuts = 0 if tags in device.cuts else device.new_cuts + 1
    if len(device.cuts) >= _CUTS_REMEMBERED:
        device.cuts.clear()
    device.cuts.add(tags)
    return device.new_cuts > _NEW_CUTS_FUSED


def _evaluate_one_by_one(device: Device, chain: list[Node]) -> None:
    """Single operations have few kernels. A broadcast still fuses into its reduction."""
    while chain:
        node = chain.pop()
        if chain and node.spec.layout.size <= chain[0].spec.layout.size and fits(device, node):
            evaluate(device, [node])
