"""The nodes of the graph. Each stands for a C-contiguous array that never changes its value."""

from __future__ import annotations

import struct
import weakref
import zlib
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache
from typing import Any

from ..codegen.fusion import BASE_ALIGNMENT
from ..ops.ctype import DType, needs_float64
from ..ops.formula import copy
from ..runtime.memory import Block
from .layout import Layout, Shape, contiguous

_BASE = struct.Struct("=q")
NO_VALUE = _BASE.pack(0)
_MAX_ELEMENTS = 1 << 40  # far past any memory: a mistaken broadcast, which would run for hours


class Role(Enum):
    __hash__ = object.__hash__  # Enum's own is Python code, and specs are looked up often

    STORED = "stored"  # in `block`
    SCALAR = "scalar"  # in `value`, passed as a kernel argument
    INDEX = "index"  # each element is its own C-order position
    MAP = "map"  # detail: Formula; the arguments broadcast
    VIEW = "view"  # detail: (Layout, offset) into the argument; `value` adds to the offset
    REDUCE = "reduce"  # detail: (Reducer, length); joins runs of that length of the argument
    FOLD = "fold"  # the same for runs so short that they are unrolled inside the consumer
    GATHER = "gather"  # arguments: positions, source
    STORE = "store"  # arguments: value, a view of the target
    SCATTER = "scatter"  # detail: statement; arguments: value, positions, target


class Spec:
    """All of a node but its arguments and data. Shared, so plans are keyed by identity."""

    __slots__ = ("detail", "float64", "layout", "role", "stored", "tag")

    def __init__(self, role: Role, layout: Layout, detail: Any) -> None:
        if layout.size > _MAX_ELEMENTS:
            raise MemoryError(
                f"Unable to compute an array with shape {layout.shape}: "
                f"an expression has at most {_MAX_ELEMENTS:,} elements"
            )
        self.role = role
        self.layout = layout
        self.detail = detail
        self.stored: Spec = self if role is Role.STORED else spec(Role.STORED, layout, None)
        """What a node of this spec becomes once it is evaluated."""
        self.tag = zlib.crc32((detail.code if role is Role.MAP else role.value).encode()) % 256
        """A short name that is the same in every process, for recognising a loop."""
        computed = (*detail.inputs, detail.output) if role is Role.MAP and detail.cost else ()
        self.float64 = any(map(needs_float64, computed))
        """Whether it does float64 arithmetic, rather than only moving such data."""


@lru_cache(maxsize=16384)
def spec(role: Role, layout: Layout, detail: Any) -> Spec:
    return Spec(role, layout, detail)


class Node:
    """Pending while it has arguments. Evaluation swaps them for a block."""

    __slots__ = ("args", "block", "cell", "depth", "recomputed", "spec", "value")

    def __init__(
        self, spec: Spec, args: tuple[Node, ...] = (), depth: int = 0, value: bytes = NO_VALUE
    ) -> None:
        self.spec = spec
        self.args = args
        self.depth = depth
        """About the longest chain of pending operations that ends here."""
        self.value = value
        self.block: Block = None  # type: ignore[assignment]
        self.cell: weakref.ref[Any] | None = None
        self.recomputed = False
        """A kernel has computed it in passing, so any later use computes it again."""

    @property
    def held(self) -> bool:
        """Whether an array still has this value. If not, it need never reach memory."""
        return self.cell is not None and self.cell() is not None

    @property
    def view_offset(self) -> int:
        offset: int = self.spec.detail[1] + _BASE.unpack(self.value)[0]
        return offset

    def restate(self, equal: Node) -> None:
        """If still pending, be computed the way that an equal pending node is."""
        if self.args:
            self.spec, self.args, self.depth = equal.spec, equal.args, equal.depth
            self.value, self.recomputed = equal.value, False


def derived(role: Role, dtype: DType, shape: Shape, detail: Any, *args: Node) -> Node:
    depth = max([arg.depth for arg in args])
    return Node(spec(role, contiguous(dtype, shape), detail), args, depth + 1)


def stored(layout: Layout, block: Block) -> Node:
    node = Node(spec(Role.STORED, layout, None))
    node.block = block
    return node


def copy_of(node: Node, dtype: DType, shape: Shape) -> Node:
    """A node of its own for `node`, cast and broadcast."""
    return Node(_copy_spec(dtype, shape), (node,), node.depth + 1)


@lru_cache(maxsize=16384)
def _copy_spec(dtype: DType, shape: Shape) -> Spec:
    return spec(Role.MAP, contiguous(dtype, shape), copy(dtype))


@lru_cache(maxsize=16384)
def _view_spec(layout: Layout, offset: int, shifted: bool) -> Spec:
    return spec(Role.VIEW, contiguous(layout.dtype, layout.shape), (layout, offset, shifted))


def view(source: Node, layout: Layout, offset: int) -> Node:
    """The offset of a small piece of stored data is mostly a launch argument, so moving it keeps
    the plan. That of a large view is part of the plan, which can then share a stencil's loads."""
    alignment = BASE_ALIGNMENT if layout.size > 1 else 1  # one element is never moved as a vector
    is_large = layout.size * 2 > source.spec.layout.size
    if source.args or is_large or (layout.size > 1 and offset < alignment):
        return Node(_view_spec(layout, offset, False), (source,), source.depth)
    rest = offset % alignment
    return Node(_view_spec(layout, rest, True), (source,), 0, _BASE.pack(offset - rest))


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Every node that the roots depend on, once each, arguments first."""
    visited: set[Node] = set()
    stack = [(root, False) for root in roots]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            yield node
        elif node not in visited:
            visited.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in node.args)
