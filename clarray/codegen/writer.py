"""Builds a kernel's text together with the arguments that it is launched with."""

from __future__ import annotations

import math
import struct
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..ops.ctype import INT64, DType, memory_type, part_dtype
from ..ops.library import assemble
from ..runtime.traits import Traits
from .fusion import NO_BASE, Access, Fusion, Kind, Source, Unfusable

_INT_INDEX_LIMIT = 2**31 - 2**24  # leaves room for the lanes and items past the end
_STREAMING_FROM = 32 << 20  # traffic that a CPU's last-level cache no longer holds
_LOCAL_ALIGNMENT = 128


def local_array_bytes(length: int, item_bytes: int) -> int:
    return -(-length * item_bytes // _LOCAL_ALIGNMENT) * _LOCAL_ALIGNMENT


class KernelCall(NamedTuple):
    source: str
    items: tuple[int, ...]
    group: tuple[int, ...]
    buffers: tuple[int, ...]
    """The slots of the buffer arguments. A struct follows them."""
    values: tuple[int, ...]
    """The slots whose bytes start the struct; `constants` ends it."""
    constants: bytes
    label: str
    bytes_moved: int
    scratch: tuple[tuple[int, int], ...] = ()
    """The slot and the size in bytes of each scratch buffer that this kernel fills."""


class Writer:
    """Sizes, strides and offsets enter the text only as parameters, so new ones build nothing."""

    def __init__(self, fusion: Fusion, traits: Traits, width: int) -> None:
        self.fusion = fusion
        self.traits = traits
        self.width = width
        self.wide_index = _largest_index(fusion) > _INT_INDEX_LIMIT
        self.bytes_moved = _bytes_moved(fusion)
        self.streams = self.bytes_moved >= _STREAMING_FROM
        """Whether a CPU's stores to new buffers should bypass the cache."""
        targets = [s.target.source for s in fusion.stores] + [
            s.target.source for s in fusion.scatters
        ]
        self._written = {source.buffer for source in targets if source}
        self._head: list[str] = []
        self._lines: list[str] = []
        self._scopes: list[dict[tuple[str, str], str]] = [{}]
        self._names = 0
        self._local_bytes = 0
        self._buffers: dict[int, str] = {}
        self._pointers: dict[Source, str] = {}
        self._fields: dict[int, str] = {}
        self._field_lines: list[str] = []
        self._value_bytes = 0
        self._numbers: dict[Hashable, str] = {}
        self._constants: list[int] = []

    def line(self, text: str) -> None:
        self._lines.append("    " * len(self._scopes) + text)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.line(f"{opening} {{".lstrip())
        self._scopes.append({})
        yield
        self._scopes.pop()
        self.line("}")

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def variable(self, ctype: str, initial: str = "", stem: str = "v") -> str:
        name = self.name(stem)
        self.line(f"{ctype} {name} = {initial};" if initial else f"{ctype} {name};")
        return name

    def let(self, ctype: str, expression: str, stem: str = "v") -> str:
        """Name an expression that has no side effect, once in each scope."""
        if expression.isidentifier():
            return expression
        for scope in self._scopes:
            if (ctype, expression) in scope:
                return scope[ctype, expression]
        name = self._scopes[-1][ctype, expression] = self.variable(ctype, expression, stem)
        return name

    def index(self, expression: str, vector: bool = False) -> str:
        return self.let("$I$N" if vector else "$I", expression, "i")

    def local_array(self, ctype: str, length: int, item_bytes: int) -> str:
        self._local_bytes += local_array_bytes(length, item_bytes)
        if self._local_bytes > self.traits.local_bytes:
            raise Unfusable
        name = self.name("shared")
        aligned = f"__attribute__((aligned({_LOCAL_ALIGNMENT})))"
        if item_bytes >= 4:
            self._head.append(f"    local {ctype} {name}[{length}] {aligned};")
            return name
        # C allows narrow elements to be stored as words only in a union.
        members = f"{ctype} elements[{length}]; uint words[{length * item_bytes // 4}];"
        self._head.append(f"    local union {{ {members} }} {name} {aligned};")
        return f"{name}.elements"

    def table(self, ctype: str, length: int, element: str) -> str:
        """A private array that is filled when the kernel starts; `element` is in terms of `k`."""
        name = self.name("table")
        self._head.append(f"    {ctype} {name}[{length}];")
        self._head.append(f"    for (int k = 0; k < {length}; k++) {name}[k] = {element};")
        return name

    def number(self, key: Hashable, value: int) -> str:
        """An integer parameter. Uses with one `key` share it."""
        if key not in self._numbers:
            self._numbers[key] = f"p.n{len(self._constants)}"
            self._constants.append(value)
        return self._numbers[key]

    def size(self, axes: Sequence[int]) -> str:
        return self.number(("size", *axes), math.prod(self.fusion.dims[axis] for axis in axes))

    def streaming(self) -> str:
        return self.number("streaming", self.streams)

    def divmod(
        self, dividend: str, key: Hashable, divisor: int, vector: bool = False
    ) -> tuple[str, str]:
        """Divide a non-negative index by a parameter: a multiply and a shift, where it fits."""
        size = self.number(key, divisor)
        if self.wide_index:
            quotient = self.index(f"{dividend} / {size}", vector)
        else:
            shift = 31 + (divisor - 1).bit_length()
            factor = self.number((key, "factor"), -(-(1 << shift) // divisor))
            n = "$N" if vector else ""
            product = f"convert_ulong{n}(as_uint{n}({dividend})) * (ulong)(uint){factor}"
            shifted = f"{product} >> (ulong){self.number((key, 'shift'), shift)}"
            quotient = self.index(f"convert_int{n}({shifted})", vector)
        return quotient, self.index(f"{dividend} - {quotient} * {size}", vector)

    def coordinates(
        self, position: str, axes: Sequence[int], vector: bool = False
    ) -> dict[int, str]:
        """Split a C-order position over `axes` into an index for each."""
        found = {}
        for axis in reversed(axes[1:]):
            position, found[axis] = self.divmod(
                position, ("size", axis), self.fusion.dims[axis], vector
            )
        return {**dict.fromkeys(axes[:1], position), **found}

    def scaled(self, access: Access, axis: int, index: str) -> str:
        stride = access.strides[axis]
        return index if stride == 1 else f"{index} * {self.number((access.strides, axis), stride)}"

    def terms(self, access: Access, coordinates: dict[int, str]) -> list[str]:
        return [self.scaled(access, a, i) for a, i in coordinates.items() if access.strides[a]]

    def scalar(self, slot: int, dtype: DType) -> str:
        """The array of a launch-time value's parts, padded to whole 8-byte words."""
        if slot not in self._fields:
            nbytes = max(8, dtype.itemsize)
            self._fields[slot] = name = f"s{len(self._fields)}"
            length = nbytes // part_dtype(dtype).itemsize
            self._field_lines.append(f"    {memory_type(dtype)} {name}[{length}];")
            self._value_bytes += nbytes
        return f"p.{self._fields[slot]}"

    def pointer(self, source: Source) -> str:
        if source not in self._pointers:
            buffer = self._buffers.setdefault(source.buffer, f"buffer{len(self._buffers)}")
            ctype = f"global {self._constness(source.buffer)}{memory_type(source.dtype)} *"
            address = f"({ctype}){buffer}"
            if source.base != NO_BASE:
                base = f"{self.scalar(source.base, INT64)}[0]"
                address += f" + 2 * {base}" if source.dtype.kind == "c" else f" + {base}"
            self._pointers[source] = name = f"data{len(self._pointers)}"
            self._head.append(f"    {ctype}{name} = {address};")
        return self._pointers[source]

    def writes(self, source: Source | None) -> bool:
        return source is not None and source.buffer in self._written

    def _constness(self, buffer: int) -> str:
        return "" if buffer in self._written else "const "

    def finish(self, groups: int, group_size: int) -> KernelCall:
        code = "Q" if self.wide_index else "I"
        mask = (1 << 8 * struct.calcsize(code)) - 1
        numbers = [value & mask for value in self._constants]
        numbers += [0] * (len(numbers) % 2)  # whole 8-byte words, so that C adds no padding
        constants = struct.pack(f"={len(numbers)}{code}", *numbers)
        argument_bytes = 8 * len(self._buffers) + self._value_bytes + len(constants)
        if argument_bytes > self.traits.parameter_bytes:
            raise Unfusable
        buffers = [
            f"global {self._constness(slot)}uchar *restrict {name}"
            for slot, name in self._buffers.items()
        ]
        # The hint stops a CPU runtime from vectorising across items what is already vectors.
        hint = "" if self.traits.gpu else ", vec_type_hint(float16)"
        lines = [
            "typedef struct {",
            *self._field_lines,
            f"    $I {', '.join(f'n{i}' for i in range(len(numbers)))};",
            "} Parameters;\n",
            f"kernel __attribute__((reqd_work_group_size({group_size}, 1, 1){hint}))",
            f"void fused({', '.join(buffers)}, const Parameters p) {{",
            *self._head,
            *self._lines,
            "}\n",
        ]
        index_type = "long" if self.wide_index else "int"
        return KernelCall(
            assemble("\n".join(lines), self.width, index_type, self.traits.float64),
            (groups * group_size,),
            (group_size,),
            tuple(self._buffers),
            tuple(self._fields),
            constants,
            _label(self.fusion),
            self.bytes_moved,
        )


def _largest_index(fusion: Fusion) -> int:
    indices = [value.detail for value in fusion.values if value.kind is Kind.INDEX]
    reach = [
        abs(access.offset)
        + sum(abs(s) * n for s, n in zip(access.strides, fusion.dims, strict=True))
        for access in (*fusion.accesses(), *indices)
    ]
    lookups = [value.detail for value in fusion.values if value.kind is Kind.GATHER]
    lookups += [scatter.target for scatter in fusion.scatters]
    return max(math.prod(fusion.dims), *reach, *(each.size * each.step for each in lookups), 0)


def _bytes_moved(fusion: Fusion) -> int:
    """The least traffic: overlapping reads of one buffer, as in a stencil, count once."""
    loads = len(fusion.loads())
    read: dict[Hashable, int] = {}
    for number, access in enumerate(fusion.accesses()):
        assert access.source is not None
        count = math.prod(
            n for n, stride in zip(fusion.dims, access.strides, strict=True) if stride
        )
        step = min((abs(stride) for stride in access.strides if stride), default=1)
        key = number < loads, access.source.buffer, access.offset % step
        read[key] = max(read.get(key, 0), count * part_dtype(access.source.dtype).itemsize)
    looked_up = [value.dtype for value in fusion.values if value.kind is Kind.GATHER]
    looked_up += [fusion.values[scatter.value].dtype for scatter in fusion.scatters]
    return sum(read.values()) + math.prod(fusion.dims) * sum(d.itemsize for d in looked_up)


def _label(fusion: Fusion) -> str:
    names = []
    for value in fusion.values:
        if value.kind is Kind.MAP and value.detail.cost:
            names.append(value.detail.name)
        elif value.kind is Kind.REDUCE:
            names.append(f"{value.detail.combine.name}.reduce")
        elif value.kind is Kind.GATHER:
            names.append("gather")
    names = list(dict.fromkeys(names + ["scatter"] * len(fusion.scatters))) or ["copy"]
    return f"{' '.join(names)} -> {fusion.values[fusion.results()[0]].dtype}"
