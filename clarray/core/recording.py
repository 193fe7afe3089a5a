"""The hot path of every operator: adding one node to the graph.

Its code is generated for each mix of array and scalar operands. With no loop and no call, an
operation is recorded in about half the time, which decides the speed on small arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from weakref import ref

from ..graph import access, chains, pending
from ..graph.layout import Layout
from ..graph.node import NO_VALUE, Node, Spec
from ..runtime.device import Device
from ..runtime.errors import NotOnDevice
from .gpuarray import SCALAR, GpuArray
from .scalars import PACKING_ERRORS, Constant, pack_with_numpy

_START = """
def bind(node_spec, layout, flags, float64, {readings}):
    def record(operands, into=None):
        {operands} = operands
        depth = 0"""

_ARRAY = """
        cell = operand{n}._cell
        node{n} = cell.node
        if node{n}.spec.layout is not reading{n}:
            node{n} = read(cell, reading{n}, operand{n}._offset)
        if node{n}.depth > depth:
            depth = node{n}.depth"""

_FIRST_DEVICE = """
        device = cell.device"""

_SAME_DEVICE = """
        if cell.device is not device:
            raise mixed_devices(device, cell.device)"""

_SCALAR = """
        node{n} = new(Node)
        node{n}.spec, pack = reading{n}
        node{n}.args = ()
        node{n}.depth = 0
        try:
            node{n}.value = pack(operand{n})
        except PACKING_ERRORS:
            node{n}.value = pack_with_numpy(node{n}.spec.layout.dtype, operand{n})"""

# What the constructors of Node and Cell, and `wrap`, would do.
_END = """
        if float64 and not device.traits.float64:
            raise NotOnDevice(device.name + " has no float64")
        node = new(Node)
        node.spec = node_spec
        node.args = args = {nodes}
        node.depth = depth + 1 if depth < REVIEW_DEPTH else review_depth(device, node_spec, args)
        node.value = NO_VALUE
        node.recomputed = False
        if into is not None:
            if into._cell.device is not device:
                raise mixed_devices(device, into._cell.device)
            into._cell.point_at(node)
            return into
        result = new(GpuArray)
        result._cell = cell = new(Cell)
        result._layout = layout
        result._offset = 0
        result._flags = flags
        result._base = None
        cell.device = device
        cell.node = node
        cell.version = 0
        node.cell = reference = ref(cell)
        device.pending.append(reference)
        if len(device.pending) > REVIEW_COUNT:
            review_count(device)
        return result
    return record"""


def mixed_devices(first: Device, second: Device) -> ValueError:
    return ValueError(f"the arrays are on different devices, {first} and {second}: use to_device")


@cache
def _binder(is_array: tuple[bool, ...]) -> Callable[..., Any]:
    lists = {
        f"{name}s": "".join(f"{name}{n}, " for n in range(len(is_array)))
        for name in ("reading", "operand", "node")
    }
    source = _START.format(**lists)
    for n, array in enumerate(is_array):
        device = _SAME_DEVICE if any(is_array[:n]) else _FIRST_DEVICE
        source += (_ARRAY + device if array else _SCALAR).format(n=n)
    scope = {
        **vars(pending),
        "review_depth": chains.review_depth,
        "new": object.__new__,
        "read": access.read,
        "ref": ref,
        "mixed_devices": mixed_devices,
        "pack_with_numpy": pack_with_numpy,
        "GpuArray": GpuArray,
        "Node": Node,
        "NotOnDevice": NotOnDevice,
        "NO_VALUE": NO_VALUE,
        "PACKING_ERRORS": PACKING_ERRORS,
    }
    exec(compile(source + _END.format(**lists), "<clarray recorder>", "exec"), scope)
    return scope["bind"]


class Recipe:
    """All that an operation's types and layouts decide."""

    __slots__ = ("layout", "readings", "record", "spec")

    def __init__(
        self, spec: Spec, layout: Layout, readings: Sequence[Layout | Constant], float64: bool
    ) -> None:
        self.spec = spec
        self.layout = layout
        self.readings = readings
        """For each operand, its layout in the result's memory order, or a `Constant`."""
        bind = _binder(tuple([isinstance(reading, Layout) for reading in readings]))
        flags = 0 if layout.shape else SCALAR
        self.record: Callable[..., GpuArray] = bind(spec, layout, flags, float64, *readings)
        """`record(operands, into=None)`. `into` has the result's layout and covers its storage."""
