"""Evaluates nodes: finds the plan for their outline, and launches it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..codegen.writer import KernelCall
from ..runtime.device import Device, Kernel
from .node import NO_VALUE, Node
from .outline import HELD, Outline, outline_key
from .schedule import schedule

_MAX_PLANS = 4096


class _Launch(NamedTuple):
    kernel: Kernel
    call: KernelCall
    allocations: tuple[tuple[int, int], ...]
    """The slot and the pool's size class of each buffer that is first written here."""
    finished: tuple[int, ...]
    unneeded: tuple[int, ...]
    """Slots to let go of, so that a long plan reuses memory as it goes."""


class _Plan(NamedTuple):
    launches: tuple[_Launch, ...]
    scratch_slots: int
    passed_through: tuple[int, ...]
    """Held values that are computed but not stored."""


def run(device: Device, roots: Iterable[Node], then: Callable[[], None] | None = None) -> None:
    """Queue the work for distinct pending nodes. Needs `device.lock`.

    `then` is called, maybe twice, if all the work was queued, even when a Ctrl-C follows.
    """
    nodes = [*roots]
    key = outline_key(nodes)
    launches, scratch_slots, passed_through = device.plans.get(key) or _remembered_plan(device, key)
    for slot in passed_through:
        nodes[slot].recomputed = True
    if scratch_slots:
        nodes += [Node(key[1]) for _ in range(scratch_slots)]
    take, launches_before = device.pool.take, device.launches
    try:
        for kernel, call, allocations, finished, unneeded in launches:
            _, items, group, buffers, values, constants, label, bytes_moved, _ = call
            for slot, size_class in allocations:
                nodes[slot].block = take(size_class)
            arguments: list[Any] = []
            for slot in buffers:
                arguments.append(nodes[slot].block.buffer)
            parameters = b""
            for slot in values:
                parameters += nodes[slot].value
            arguments.append(parameters + constants)
            device.launch(kernel, items, group, arguments, label, bytes_moved)
            for slot in finished:
                node = nodes[slot]
                node.spec = node.spec.stored
                node.args = ()
                node.depth = 0
                node.value = NO_VALUE
            for slot in unneeded:
                nodes[slot] = None  # type: ignore[call-overload]
        if then:
            then()
    except BaseException:
        if then and device.launches == launches_before + len(launches):
            then()
        for node in nodes:
            if node and node.args:
                node.block = None  # type: ignore[assignment]
        nodes.clear()  # the traceback keeps this frame
        raise


def _remembered_plan(device: Device, key: tuple[Any, ...]) -> _Plan:
    plan = _plan(device, key)
    if len(device.plans) >= _MAX_PLANS:
        device.plans.clear()
    device.plans[key] = plan
    return plan


def _plan(device: Device, key: tuple[Any, ...]) -> _Plan:
    graph = Outline(key, device.pool.largest_block)
    groups = schedule(graph, device.traits)
    last_use = {slot: index for index, group in enumerate(groups) for slot in group.touched}
    launches, scratch_slots = [], 0
    for index, group in enumerate(groups):
        unwritten = {slot: graph.specs[slot].layout.nbytes for slot in group.outputs}
        for call in group.calls:
            unwritten.update(call.scratch)
            scratch_slots = max(
                [scratch_slots, *(s + 1 - len(graph.specs) for s, _ in call.scratch)]
            )
            allocations = tuple(
                (slot, device.pool.size_class(unwritten.pop(slot)))
                for slot in call.buffers
                if slot in unwritten
            )
            launches.append(_Launch(device.kernel(call.source), call, allocations, (), ()))
        unneeded = [s for s in group.touched if last_use[s] == index < len(groups) - 1]
        launches[-1] = launches[-1]._replace(finished=group.outputs, unneeded=tuple(unneeded))
    outputs = {slot for group in groups for slot in group.outputs}
    passed = tuple(slot for slot in graph.order if graph.marks[slot] & HELD and slot not in outputs)
    return _Plan(tuple(launches), scratch_slots, passed)


def sources(device: Device, roots: Iterable[Node]) -> list[str]:
    """The OpenCL C that `run` would launch."""
    with device.lock:
        graph = Outline(outline_key(list(roots)), device.pool.largest_block)
    return [call.source for group in schedule(graph, device.traits) for call in group.calls]
