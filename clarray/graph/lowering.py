"""Turns a group of nodes into a fusion, by pushing index maps down to the buffers.

A map gives, for each point of the kernel's box, a C-order position in a node. The box starts as
one axis and is cut only where a view or a broadcast needs it, so contiguous work stays flat.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..codegen.fusion import (
    NO_BASE,
    Access,
    Fusion,
    Kind,
    Lookup,
    Scatter,
    Source,
    Store,
    Unfusable,
    Value,
    ValueList,
)
from ..ops.formula import Formula, copy
from .layout import Shape, dense_strides, runs
from .node import Role
from .outline import Outline

_MAX_VALUES = 320

IndexMap = tuple[Shape, int]


class MustStore(Unfusable):
    """No strides express how the kernel would index this node, so it needs a buffer."""

    def __init__(self, slot: int) -> None:
        self.slot = slot


class _Cut(Exception):
    """Start again with `axis` cut into runs of `length`."""

    def __init__(self, axis: int, length: int, slot: int) -> None:
        self.axis, self.length, self.slot = axis, length, slot


class Lowered(NamedTuple):
    fusion: Fusion
    touched: frozenset[int]
    """The slots that the kernel computes or reads."""


def lower(
    graph: Outline, members: Sequence[int], outputs: Collection[int], stored: Collection[int]
) -> Lowered:
    """One kernel for `members`, which writes `outputs` and reads the rest of `stored`."""
    reductions = [slot for slot in members if graph.role(slot) is Role.REDUCE]
    dims, kept = [graph.sizes[members[0]]], 1
    if reductions:
        results, terms = graph.sizes[reductions[0]], graph.specs[reductions[0]].detail[1]
        dims, kept = ([results, terms], 1) if results > 1 else ([terms], 0)
    cutters = []
    while True:
        try:
            return _Lowering(graph, members, stored, tuple(dims), kept).run(outputs)
        except _Cut as cut:
            dims[cut.axis : cut.axis + 1] = dims[cut.axis] // cut.length, cut.length
            kept += cut.axis < kept
            cutters.append(cut.slot)
        except MustStore as failure:
            # A member fails only because something further up cut the box another way.
            for slot in (failure.slot, *reversed(cutters)):
                if slot not in members:
                    raise MustStore(slot) from None
            raise Unfusable from None


class _Lowering:
    def __init__(
        self,
        graph: Outline,
        members: Sequence[int],
        stored: Collection[int],
        dims: Shape,
        kept: int,
    ) -> None:
        self.graph, self.members, self.stored = graph, members, stored
        self.dims, self.kept = dims, kept
        self.values = ValueList()
        self.numbers: dict[tuple[int, IndexMap], int] = {}
        self.touched = set(members)
        self.each_term: IndexMap = dense_strides(dims), 0
        self.each_result: IndexMap = dense_strides(dims[:kept]) + (0,) * (len(dims) - kept), 0
        self.box_size = dims[0] * self.each_term[0][0]

    def run(self, outputs: Collection[int]) -> Lowered:
        graph, stores, scatters = self.graph, [], []
        for slot in self.members:
            role, args, own = graph.role(slot), graph.args[slot], self._own_map(slot)
            if role is Role.STORE:
                stores.append(Store(self._value(args[0], own), self._through_view(args[1], own)))
            elif role is Role.SCATTER:
                target = self._lookup(args[2], slot)._replace(statement=graph.specs[slot].detail)
                scatters.append(
                    Scatter(self._value(args[0], own), self._value(args[1], own), target)
                )
            else:
                number = self._value(slot, own)
                if slot in outputs:
                    source = Source(slot, NO_BASE, graph.specs[slot].layout.dtype)
                    stores.append(Store(number, Access(source, *own)))
        fusion = Fusion(self.dims, self.kept, self.values.finish(), tuple(stores), tuple(scatters))
        return Lowered(fusion, frozenset(self.touched))

    def _own_map(self, slot: int) -> IndexMap:
        return self.each_term if self.graph.sizes[slot] == self.box_size else self.each_result

    def _in_memory(self, slot: int) -> bool:
        if slot in self.members:
            return False
        return slot in self.stored or self.graph.role(slot) is Role.STORED

    def _value(self, slot: int, index: IndexMap) -> int:
        if (slot, index) not in self.numbers:
            self.touched.add(slot)
            if slot in self.members and index != self._own_map(slot):
                raise Unfusable  # it would read what other items of this kernel write
            self.numbers[slot, index] = self._compute(slot, index)
            if len(self.values) > _MAX_VALUES:
                raise Unfusable
        return self.numbers[slot, index]

    def _compute(self, slot: int, index: IndexMap) -> int:
        spec, args, add = self.graph.specs[slot], self.graph.args[slot], self.values.add
        role, dtype = spec.role, spec.layout.dtype
        if self._in_memory(slot):
            return add(Value(Kind.LOAD, dtype, Access(Source(slot, slot, dtype), *index)))
        if role is Role.SCALAR:
            return add(Value(Kind.SCALAR, dtype, slot))
        if role is Role.INDEX:
            return add(Value(Kind.INDEX, dtype, Access(None, *index)))
        if role is Role.VIEW:
            layout, offset, _ = spec.detail
            if self._in_memory(args[0]):
                return add(Value(Kind.LOAD, dtype, self._through_view(slot, index)))
            if layout.dtype != self.graph.specs[args[0]].layout.dtype:
                raise Unfusable
            return self._value(
                args[0], self._compose(slot, index, layout.shape, layout.strides, offset)
            )
        if role is Role.GATHER:
            return add(
                Value(
                    Kind.GATHER, dtype, self._lookup(args[1], slot), (self._value(args[0], index),)
                )
            )
        if role is Role.REDUCE:
            return add(
                Value(Kind.REDUCE, dtype, spec.detail[0], (self._value(args[0], self.each_term),))
            )
        if role is Role.FOLD:
            return self._fold(slot, index)
        operands = []
        for arg in args:
            operands.append(self._value(arg, self._broadcast(slot, arg, index)))
        if spec.detail == copy(self.graph.specs[args[0]].layout.dtype):
            return operands[0]
        return add(Value(Kind.MAP, dtype, spec.detail, tuple(operands)))

    def _fold(self, slot: int, index: IndexMap) -> int:
        (source,), spec = self.graph.args[slot], self.graph.specs[slot]
        (reducer, length), dtype = spec.detail, spec.layout.dtype
        steps, start = tuple(step * length for step in index[0]), index[1] * length
        identity = Formula("identity", reducer.identity, (), dtype, 0)
        total = self.values.add(Value(Kind.MAP, dtype, identity))
        for position in range(start, start + length):
            term = self._value(source, (steps, position))
            total = self.values.add(Value(Kind.MAP, dtype, reducer.combine, (total, term)))
        return total

    def _lookup(self, source: int, user: int) -> Lookup:
        if not self._in_memory(source):
            raise Unfusable
        self.touched.add(source)
        held, dtype = self.graph.specs[source].layout, self.graph.specs[user].layout.dtype
        return Lookup(
            Source(source, source, dtype), held.size * held.dtype.itemsize // dtype.itemsize
        )

    def _through_view(self, slot: int, index: IndexMap) -> Access:
        (source,), (layout, offset, shifted) = self.graph.args[slot], self.graph.specs[slot].detail
        self.touched.update((slot, source))
        pointer = Source(source, slot if shifted else source, layout.dtype)
        return Access(pointer, *self._compose(slot, index, layout.shape, layout.strides, offset))

    def _broadcast(self, slot: int, arg: int, index: IndexMap) -> IndexMap:
        whole, part = self.graph.specs[slot].layout, self.graph.specs[arg].layout
        if part.size == whole.size:
            return index
        strides = [
            stride if n > 1 else 0 for n, stride in zip(part.shape, part.strides, strict=True)
        ]
        padding = [0] * (len(whole.shape) - len(strides))
        return self._compose(slot, index, whole.shape, (*padding, *strides), 0)

    def _compose(
        self, slot: int, index: IndexMap, shape: Shape, strides: Shape, offset: int
    ) -> IndexMap:
        """Follow `index` into `shape`, then apply `strides`. Peels off an axis at a time."""
        steps, start = list(index[0]), index[1]
        composed = [0] * len(steps)
        axes = runs(shape, strides) or [(1, 0)]
        for length, stride in reversed(axes[1:]):
            start, first = divmod(start, length)
            low = high = first
            for axis, count in enumerate(self.dims):
                step = self._step_within(slot, axis, steps[axis], first, length)
                steps[axis] = (steps[axis] - step) // length
                composed[axis] += step * stride
                low, high = low + min(step, 0) * (count - 1), high + max(step, 0) * (count - 1)
            if low < 0 or high >= length:
                raise MustStore(slot)
            offset += first * stride
        stride = axes[0][1]
        return tuple(
            c + s * stride for c, s in zip(composed, steps, strict=True)
        ), offset + start * stride

    def _step_within(self, slot: int, axis: int, step: int, first: int, length: int) -> int:
        """How far one step along a kernel axis moves along an axis of `length`, from `first`."""
        count = self.dims[axis]
        for within in (step % length, step % length - length):
            if 0 <= first + within * (count - 1) < length:
                return within
        run, rest = divmod(length, abs(step))
        if rest or count % run or count == run:
            raise MustStore(slot)
        raise _Cut(axis, run, slot)
