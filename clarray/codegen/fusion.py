"""What one kernel computes: values and stores over a box of indices."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple

from ..ops.ctype import DType
from ..ops.formula import Formula

BASE_ALIGNMENT = 16
"""A source's run-time offset is a multiple of this many elements, the widest vector."""
NO_BASE = -1


class Unfusable(Exception):
    """The work needs more than one kernel."""


class Source(NamedTuple):
    """A typed pointer into a buffer. Slots number the things that a launch is given."""

    buffer: int
    base: int
    """The slot of an offset in elements that is known only at launch, or `NO_BASE`."""
    dtype: DType


class Access(NamedTuple):
    """Element `offset + sum(strides[axis] * index[axis])` of a source."""

    source: Source | None
    strides: tuple[int, ...]
    offset: int


class Lookup(NamedTuple):
    """Element `index * step + offset` of a source, for a computed index below `size`."""

    source: Source
    size: int
    step: int = 1
    offset: int = 0
    statement: str = "*$address = $value"
    """How a store writes; an atomic function may stand here."""


class Reducer(NamedTuple):
    combine: Formula
    """Associative and commutative, with both inputs and the output of one dtype."""
    identity: str
    across: bool
    """Neighbours in memory belong to different results, as in a sum down columns."""


class Kind(Enum):
    LOAD = "load"  # detail: Access
    INDEX = "index"  # detail: Access without a source; the value is the element number itself
    SCALAR = "scalar"  # detail: a slot
    MAP = "map"  # detail: Formula
    GATHER = "gather"  # detail: Lookup; args: the index
    REDUCE = "reduce"  # detail: Reducer


class Value(NamedTuple):
    kind: Kind
    dtype: DType
    detail: Any
    args: tuple[int, ...] = ()


class Store(NamedTuple):
    value: int
    target: Access


class Scatter(NamedTuple):
    """A store at a computed position. A negative one stores nothing."""

    value: int
    position: int
    target: Lookup


class Fusion(NamedTuple):
    dims: tuple[int, ...]
    kept: int
    """The axes from this one on are reduced."""
    values: tuple[Value, ...]
    """Each refers only to earlier ones."""
    stores: tuple[Store, ...]
    scatters: tuple[Scatter, ...] = ()

    def loads(self) -> list[Access]:
        return [value.detail for value in self.values if value.kind is Kind.LOAD]

    def accesses(self) -> Iterator[Access]:
        yield from self.loads()
        yield from (store.target for store in self.stores)

    def is_one_run(self, access: Access, step: int = 1) -> bool:
        """Whether all of an access's elements are `step` apart, or it has a single one."""
        dense = tuple(step * math.prod(self.dims[axis + 1 :]) for axis in range(len(self.dims)))
        return access.strides == dense or not any(access.strides)

    def channels_stored(self, target: Access) -> int:
        """The stores that differ from this one in their offset at most."""
        return sum(store.target[:2] == target[:2] for store in self.stores)

    def results(self) -> list[int]:
        scattered = [value for each in self.scatters for value in (each.value, each.position)]
        return [store.value for store in self.stores] + scattered

    def needed(self, wanted: Iterable[int], known: Callable[[int], bool]) -> list[int]:
        """The values that `wanted` depend on, in order, stopping at those that are `known`."""
        found: set[int] = set()
        stack = list(wanted)
        while stack:
            number = stack.pop()
            if number not in found and not known(number):
                found.add(number)
                stack.extend(self.values[number].args)
        return sorted(found)


class ValueList:
    """Collects values, sharing equal ones."""

    def __init__(self) -> None:
        self._numbers: dict[Value, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, value: Value) -> int:
        return self._numbers.setdefault(value, len(self._numbers))

    def finish(self) -> tuple[Value, ...]:
        return tuple(self._numbers)
