"""The structure of a graph without its data: the key of a plan, and the scheduler's input."""

from __future__ import annotations

from typing import Any

from .node import Node, Role, Spec

HELD, RECOMPUTED = 1, 2


def outline_key(nodes: list[Node]) -> tuple[Any, ...]:
    """Describe the graph of the distinct roots in `nodes`, and append its other nodes there.

    A node's place in that list is its slot.
    """
    count = len(nodes)
    key: list[Any] = [count]
    slots = {nodes[0]: 0} if count == 1 else {node: slot for slot, node in enumerate(nodes)}
    for node in nodes:
        key.append(node.spec)
        if args := node.args:
            cell = node.cell
            mark = 0 if cell is None or cell() is None else HELD
            key.append(mark + RECOMPUTED if node.recomputed else mark)
            for arg in args:
                slot = slots.setdefault(arg, count)
                key.append(slot)
                if slot == count:
                    count += 1
                    nodes.append(arg)
    return tuple(key)


class Outline:
    def __init__(self, key: tuple[Any, ...], largest_buffer: int) -> None:
        self.roots = range(key[0])
        self.specs: list[Spec] = []
        numbers: list[list[int]] = []
        for item in key[1:]:
            if isinstance(item, Spec):
                self.specs.append(item)
                numbers.append([])
            else:
                numbers[-1].append(item)
        self.marks = [row[0] if row else 0 for row in numbers]
        self.args = [tuple(row[1:]) for row in numbers]
        self.sizes = [spec.layout.size for spec in self.specs]
        self.storable = [spec.layout.nbytes <= largest_buffer for spec in self.specs]
        self.order = self._arguments_first()
        """The pending slots, each after its arguments."""

    def role(self, slot: int) -> Role:
        return self.specs[slot].role

    def _arguments_first(self) -> list[int]:
        order, visited = [], set()
        stack = [(root, False) for root in reversed(self.roots)]
        while stack:
            slot, expanded = stack.pop()
            if expanded:
                order.append(slot)
            elif slot not in visited and self.args[slot]:
                visited.add(slot)
                stack.append((slot, True))
                stack.extend((arg, False) for arg in reversed(self.args[slot]))
        return order
