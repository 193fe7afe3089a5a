"""Chooses which pending nodes get a buffer. The others are computed inside their consumers.

A choice here is not final: where a chosen node and all its readers end up in one kernel, the
scheduler drops the buffer again.
"""

from __future__ import annotations

from collections.abc import Hashable

from ..codegen.passes import MAX_CHANNELS
from ..runtime.traits import Traits
from .node import Role
from .outline import HELD, RECOMPUTED, Outline

_MAX_OPERATIONS = 128
_MAX_BUFFERS = 24
_LOAD_COST = 4
_CHEAP = 16  # work that is quicker to repeat than to store and load again
_REPEAT_BUDGET = 64
_SMALL = 1 << 20  # elements below which a second launch costs more than any broadcast saves


def choose_stored(graph: Outline, traits: Traits) -> tuple[set[int], set[int]]:
    """The nodes to store, and those of them that are wanted after this evaluation."""
    stored = set(graph.roots) | _needing_memory(graph)
    _cut_large_kernels(graph, traits, stored)
    kept = _worth_keeping(graph, _costs(graph, stored)).union(graph.roots)
    stored |= kept
    _cut_repeated_work(graph, _costs(graph, stored), stored)
    return stored, kept


def _needing_memory(graph: Outline) -> set[int]:
    found = set()
    for slot in graph.order:
        role, source = graph.role(slot), graph.args[slot][-1]
        retyped = graph.specs[slot].layout.dtype != graph.specs[source].layout.dtype
        if role is Role.REDUCE:
            found.add(slot)
        elif graph.args[source] and (role is Role.GATHER or (role is Role.VIEW and retyped)):
            found.add(source)
    return found


def _cut_large_kernels(graph: Outline, traits: Traits, stored: set[int]) -> None:
    """Bound build time and argument size. A set of slots is the bits of an int."""
    pending = sum(1 << slot for slot in graph.order)
    scalars = sum(1 << slot for slot, spec in enumerate(graph.specs) if spec.role is Role.SCALAR)
    views = sum(1 << slot for slot in graph.order if graph.role(slot) is Role.VIEW)
    inside: dict[int, int] = {}

    def fits(slots: int) -> bool:
        boundary = sum(1 << slot for slot in stored)
        buffers = (slots & (~(pending | scalars) | boundary)).bit_count()
        argument_bytes = (
            24 * buffers + 8 * (slots & scalars).bit_count() + 12 * (slots & views).bit_count()
        )
        small = (slots & pending).bit_count() <= _MAX_OPERATIONS and buffers <= _MAX_BUFFERS
        return small and argument_bytes <= traits.parameter_bytes * 3 // 4

    for slot in graph.order:
        while True:
            inlined = [arg for arg in graph.args[slot] if arg in inside and arg not in stored]
            inside[slot] = sum(1 << arg for arg in {slot, *graph.args[slot]})
            for arg in inlined:
                inside[slot] |= inside[arg]
            if inside[slot].bit_count() <= _MAX_BUFFERS or not inlined or fits(inside[slot]):
                break
            largest = max(inlined, key=lambda arg: inside[arg].bit_count())
            source = graph.args[largest][0]
            if graph.role(largest) is Role.VIEW and source in inside and source not in stored:
                inside[largest] = 1 << largest | 1 << source
                largest = source
            stored.add(largest)


def _costs(graph: Outline, stored: set[int]) -> dict[int, int]:
    """The work to compute one element of each pending node from buffers."""
    costs: dict[int, int] = {}
    for slot in graph.order:
        role = graph.role(slot)
        cost = graph.specs[slot].detail.cost if role is Role.MAP else 0
        for arg in set(graph.args[slot]):
            if arg in costs and arg not in stored:
                cost += (
                    costs[arg] if graph.sizes[arg] >= graph.sizes[slot] else max(1, costs[arg] - 3)
                )
            elif graph.role(arg) is not Role.SCALAR:
                streams = graph.sizes[arg] >= graph.sizes[slot] or role is Role.GATHER
                cost += _LOAD_COST if streams and graph.role(arg) is not Role.INDEX else 1
        costs[slot] = min(cost * _terms(graph, slot), 1 << 20)
    return costs


def _terms(graph: Outline, slot: int) -> int:
    """How many elements of its argument go into one of this node's, inside one kernel."""
    length: int = graph.specs[slot].detail[1] if graph.role(slot) is Role.FOLD else 1
    return length


def _worth_keeping(graph: Outline, costs: dict[int, int]) -> set[int]:
    """Values that an array still holds, though nothing has asked for them yet.

    Most are never asked for, so one is stored only if it sums up much more data, or once its work
    is being done for the second time, which also keeps a loop's state from piling up.
    """
    found = set()
    repeated: set[int] = set()
    reduced_from: dict[int, int] = {}
    for slot in graph.order:
        args = graph.args[slot]
        if graph.marks[slot] & RECOMPUTED or not repeated.isdisjoint(args):
            repeated.add(slot)
        own = graph.sizes[args[0]] if graph.role(slot) is Role.REDUCE else 0
        reduced_from[slot] = max(own, *(reduced_from.get(arg, 0) for arg in args))
        summary = graph.sizes[slot] * 4 <= reduced_from[slot]
        costly_again = slot in repeated and costs[slot] > 2 * _LOAD_COST
        if graph.marks[slot] & HELD and (summary or costly_again) and graph.storable[slot]:
            found.add(slot)
    return found


def _waves(graph: Outline) -> dict[int, int]:
    """For each node, the most steps on a path to it that may have to wait for a whole kernel."""
    waves: dict[int, int] = {}
    for slot in graph.order:
        pending = [waves[arg] for arg in graph.args[slot] if arg in waves]
        role = graph.role(slot)
        waits = role is Role.REDUCE or (role in (Role.VIEW, Role.GATHER) and bool(pending))
        waves[slot] = max(pending, default=0) + waits
    return waves


def _cut_repeated_work(graph: Outline, costs: dict[int, int], stored: set[int]) -> None:
    """Store what broadcasts, shifted views or several kernels would compute too often."""
    waves = _waves(graph)
    uses: dict[int, dict[Hashable, int]] = {slot: {} for slot in graph.order}
    for slot in reversed(graph.order):
        cost, count, evaluations = costs[slot], len(uses[slot]), sum(uses[slot].values())
        is_load = cost <= _LOAD_COST + 1
        affordable = cost <= _CHEAP and cost * count <= _REPEAT_BUDGET
        # A kernel unrolls a short axis, and then computes what is broadcast along it once.
        few_repeats = evaluations <= MAX_CHANNELS * graph.sizes[slot]
        small_broadcast = count == 1 and (evaluations <= _SMALL or few_repeats)
        repeats = evaluations > 1.5 * graph.sizes[slot] and graph.storable[slot]
        if repeats and not (is_load or affordable or small_broadcast):
            source = graph.args[slot][0]
            if graph.role(slot) is not Role.VIEW or source in stored or not graph.args[source]:
                stored.add(slot)
        if slot in stored:
            is_reduction = graph.role(slot) is Role.REDUCE
            box = graph.sizes[graph.args[slot][0] if is_reduction else slot]
            uses[slot] = {(graph.sizes[slot], box, waves[slot]): box}  # equals will share a kernel
        passed = {use: n * _terms(graph, slot) for use, n in uses[slot].items()}
        if graph.role(slot) is Role.VIEW:
            passed = {(use, graph.specs[slot]): n for use, n in passed.items()}
        for arg in graph.args[slot]:
            if arg in uses:
                uses[arg].update(passed)
