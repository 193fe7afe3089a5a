"""Small pieces of C for whole vectors."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from ..ops.ctype import FLOAT16, DType, scalar_type, vector_type
from ..ops.formula import Formula, cast_code
from .writer import Writer

_OPERAND = re.compile(r"\$(\d+)")


def swizzle(vector: str, lanes: Iterable[int]) -> str:
    return f"{vector}.s{''.join(f'{lane:x}' for lane in lanes)}"


def build(ctype: str, lanes: Iterable[str]) -> str:
    return f"({ctype}$N)({', '.join(lanes)})"


def pick(out: Writer, ctype: str, lanes: Sequence[tuple[str, int]]) -> str:
    """A vector made of the given lanes of named vectors."""
    standard = build(ctype, (swizzle(vector, [lane]) for vector, lane in lanes))
    if out.traits.gpu:
        return standard
    # For a CPU, clang turns single lanes into poor shuffles.
    sources = list(dict.fromkeys(vector for vector, _ in lanes))
    result, places = sources[0], [lane for _, lane in lanes]
    for source in sources[1:] or sources:
        mask = [
            out.width + lane if vector == source else place
            for (vector, lane), place in zip(lanes, places, strict=True)
        ]
        result = f"__builtin_shufflevector({result}, {source}, {', '.join(map(str, mask))})"
        places = list(range(out.width))
    return f"extension_or({result}, {standard})"


def lane_numbers(width: int) -> str:
    return build("$I", map(str, range(width)))


def members(dtype: DType) -> tuple[str, ...]:
    return (".re", ".im") if dtype.kind == "c" else ("",)


def by_member(dtype: DType, expression: Callable[[str], str]) -> str:
    """Apply `expression` to the suffix of each real member, and put the results together."""
    parts = [expression(member) for member in members(dtype)]
    return f"complex_{scalar_type(dtype)}({', '.join(parts)})" if dtype.kind == "c" else parts[0]


def from_memory(dtype: DType, bits: str) -> str:
    if dtype.kind == "b":  # a bool viewed from bytes may hold any value
        return f"min({bits}, (uchar$N)(1))"
    return f"from_half_bits({bits})" if dtype == FLOAT16 else bits


def to_memory(dtype: DType, value: str) -> str:
    return f"to_half_bits({value})" if dtype == FLOAT16 else value


def cast(out: Writer, name: str, source: DType, target: DType) -> str:
    return out.let(vector_type(target), cast_code(source, target).replace("$0", name))


def compute(out: Writer, formula: Formula, operands: Sequence[str]) -> str:
    """The expression for `formula` on named vectors that have its input dtypes."""
    if formula.steps:
        code = out.variable(vector_type(formula.output))
        with out.block(""):
            for line in _filled(f"{formula.steps}\n{code} = {formula.code};", operands).split("\n"):
                out.line(line)
    else:
        code = _filled(formula.code, operands)
    return f"round_half({code})" if formula.output == FLOAT16 and formula.cost else code


def _filled(template: str, operands: Sequence[str]) -> str:
    return _OPERAND.sub(lambda match: operands[int(match[1])], template)


def spill(out: Writer, ctype: str, vector: str) -> str:
    """Copy a vector to a private array, which a loop can index."""
    array = out.name("lanes")
    out.line(f"{ctype} {array}[$N];")
    out.line(f"vstore$N({vector}, 0, {array});")
    return array


def lane_loop(out: Writer) -> str:
    # A GPU keeps arrays in registers only when every index is a constant.
    out.line("#pragma unroll" if out.traits.gpu else "#pragma unroll 1")
    return "for (int lane = 0; lane < $N; lane++)"
