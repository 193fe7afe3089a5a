"""Groups the stored nodes of an outline into kernels. Needs no device."""

from __future__ import annotations

from typing import NamedTuple

from ..codegen import generate
from ..codegen.fusion import Unfusable
from ..codegen.writer import KernelCall
from ..runtime.traits import Traits
from .lowering import MustStore, lower
from .node import Role
from .outline import Outline
from .storing import choose_stored

_MAX_MEMBERS = 12
_GROUPS_TRIED = 3
_WRITES = (Role.STORE, Role.SCATTER)


class Group(NamedTuple):
    members: tuple[int, ...]
    outputs: tuple[int, ...]
    """The members that get a new buffer."""
    touched: frozenset[int]
    calls: list[KernelCall]


def schedule(graph: Outline, traits: Traits) -> list[Group]:
    """The groups that evaluate the outline's roots, in launch order."""
    return _Scheduler(graph, traits).run()


class _Scheduler:
    def __init__(self, graph: Outline, traits: Traits) -> None:
        self.graph, self.traits = graph, traits
        self.stored, self.kept = choose_stored(graph, traits)

    def run(self) -> list[Group]:
        groups: list[Group] = []
        for single in self._one_kernel_each():
            self._place(single, groups)
        return [self._without_unread_outputs(group, groups) for group in groups]

    def _group(self, members: tuple[int, ...], outputs: tuple[int, ...]) -> Group:
        fusion, touched = lower(self.graph, members, outputs, self.stored)
        return Group(
            members, outputs, touched, generate(fusion, self.traits, len(self.graph.specs))
        )

    def _one_kernel_each(self) -> list[Group]:
        """Store more nodes until each stored one can be computed by itself."""
        graph = self.graph
        singles: dict[int, Group] = {}
        while missing := [s for s in graph.order if s in self.stored and s not in singles]:
            for slot in reversed(missing):
                try:
                    singles[slot] = self._group(
                        (slot,), () if graph.role(slot) in _WRITES else (slot,)
                    )
                    continue
                except MustStore as failure:
                    added = {failure.slot}
                except Unfusable:
                    added = {arg for arg in graph.args[slot] if graph.args[arg]} - self.stored
                    if graph.role(slot) is Role.STORE:
                        added.discard(graph.args[slot][1])
                    if not added:
                        raise RuntimeError(
                            "one operation exceeds the device's kernel limits"
                        ) from None
                if graph.role(slot) is Role.STORE and added == {graph.args[slot][1]}:
                    added = {graph.args[slot][0]}  # the target stays a view
                self.stored |= added
                singles = {
                    s: group for s, group in singles.items() if added.isdisjoint(group.touched)
                }
        return [singles[slot] for slot in graph.order if slot in singles]

    def _place(self, single: Group, groups: list[Group]) -> None:
        """Join the first group that can take it, at or after the last one that it reads."""
        readable = [
            i for i, group in enumerate(groups) if not single.touched.isdisjoint(group.members)
        ]
        candidates = range(max(readable, default=0), len(groups))
        for index in [i for i in candidates if self._may_join(single, groups[i])][:_GROUPS_TRIED]:
            group = groups[index]
            try:
                groups[index] = self._group(
                    group.members + single.members, group.outputs + single.outputs
                )
            except Unfusable:
                continue
            return
        groups.append(single)

    def _may_join(self, single: Group, group: Group) -> bool:
        graph, members = self.graph, group.members + single.members
        sizes = {graph.sizes[slot] for slot in members}
        boxes = {
            (graph.sizes[slot], graph.sizes[graph.args[slot][0]])
            for slot in members
            if graph.role(slot) is Role.REDUCE
        }
        if len(members) > _MAX_MEMBERS or len(boxes) > 1:
            return False
        if not boxes:
            return len(sizes) == 1
        related = not single.touched.isdisjoint(group.touched)
        return related and sizes.issubset(boxes.pop())

    def _without_unread_outputs(self, group: Group, groups: list[Group]) -> Group:
        def wanted(slot: int) -> bool:
            read_elsewhere = any(slot in other.touched for other in groups if other is not group)
            return slot in self.kept or read_elsewhere

        outputs = tuple(filter(wanted, group.outputs))
        return group if outputs == group.outputs else self._group(group.members, outputs)
