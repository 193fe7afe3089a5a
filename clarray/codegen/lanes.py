"""One vector's worth of a kernel: its loads, values and stores. Every kernel form uses it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..ops.ctype import FLOAT16, memory_type, scalar_type, vector_type
from ..ops.formula import select
from . import vectors
from .fusion import Kind, Lookup, Scatter, Store, Value
from .loads import Loads
from .stores import Stores
from .writer import Writer

_UINT16 = np.dtype(np.uint16)


class Lanes(Loads, Stores):
    """Names the fusion's values at these positions, but for those that are `known` already."""

    def __init__(
        self,
        out: Writer,
        axes: Sequence[int],
        position: str,
        count: str,
        fixed: Mapping[int, str],
        known: Mapping[int, str] | None = None,
        aligned: bool = True,
    ) -> None:
        super().__init__(out, axes, position, count, fixed, aligned)
        self.names = dict(known or {})
        self._bits: dict[int, str] = {}

    def evaluate(self, wanted: Iterable[int]) -> None:
        values = self.out.fusion.values
        needed = self.out.fusion.needed(wanted, self.names.__contains__)
        reads = {n: values[n] for n in needed if values[n].kind in (Kind.LOAD, Kind.INDEX)}
        raw = self.read(reads)
        for number in needed:
            value = values[number]
            if number in raw:
                self.define(number, raw[number])
            elif value.detail == select(FLOAT16) and any(a in self._bits for a in value.args[1:]):
                self.define(number, self._chosen_bits(value))
            else:
                self.names[number] = self.out.let(vector_type(value.dtype), self._compute(value))

    def define(self, number: int, raw: str) -> None:
        """Name a value from its raw vector."""
        kind, dtype = self.out.fusion.values[number][:2]
        if kind is Kind.INDEX:
            code = f"convert_{vector_type(dtype)}({raw})"
        else:
            code = vectors.from_memory(dtype, raw)
        if dtype == FLOAT16:  # a plain copy keeps every bit, a NaN's too
            self._bits[number] = raw
        self.names[number] = self.out.let(vector_type(dtype), code)

    def _compute(self, value: Value) -> str:
        out, dtype = self.out, value.dtype
        if value.kind is Kind.SCALAR:
            parts = out.scalar(value.detail, dtype)
            return vectors.by_member(
                dtype,
                lambda member: vectors.from_memory(
                    dtype, f"({memory_type(dtype)}$N)({parts}[{int(member == '.im')}])"
                ),
            )
        if value.kind is Kind.GATHER:
            lookup = value.detail
            index = f"convert_u$I$N({self.names[value.args[0]]})"
            last = out.number(("last", lookup.source), lookup.size - 1)
            offsets = self._looked_up(lookup, f"as_$I$N(min({index}, (u$I$N)({last})))")
            helper = "gather" if out.traits.gpu or lookup.step > 1 else "gather_runs"
            gathered = f"{helper}_{memory_type(dtype)}({out.pointer(lookup.source)}, {offsets})"
            return vectors.from_memory(dtype, gathered)
        return vectors.compute(out, value.detail, self._operands(value))

    def _operands(self, value: Value) -> list[str]:
        return [
            vectors.cast(self.out, self.names[arg], self.out.fusion.values[arg].dtype, wanted)
            for arg, wanted in zip(value.args, value.detail.inputs, strict=True)
        ]

    def _chosen_bits(self, choice: Value) -> str:
        """Partial writes are choices, and the float16 elements that they leave keep every bit."""
        condition, *branches = self._operands(choice)
        bits = [
            self._bits.get(arg) or vectors.to_memory(FLOAT16, branch)
            for arg, branch in zip(choice.args[1:], branches, strict=True)
        ]
        return self.out.let(
            "ushort$N", vectors.compute(self.out, select(_UINT16), [condition, *bits])
        )

    def _looked_up(self, lookup: Lookup, index: str) -> str:
        return index if lookup.step == 1 else f"{index} * {lookup.step} + {lookup.offset}"

    def store(self, stores: Sequence[Store], scatters: Sequence[Scatter] = ()) -> None:
        """Compute and write. Every load comes before every store, so a target may be an input."""
        scattered = [number for scatter in scatters for number in (scatter.value, scatter.position)]
        self.evaluate([store.value for store in stores] + scattered)
        self._write([(self.encoded(number), target) for number, target in stores])
        for scatter in scatters:
            self._scatter(scatter)

    def encoded(self, number: int) -> str:
        dtype = self.out.fusion.values[number].dtype
        bits = self._bits.get(number) or vectors.to_memory(dtype, self.names[number])
        return self.out.let(f"{memory_type(dtype)}$N", bits)

    def _scatter(self, scatter: Scatter) -> None:
        out, lookup = self.out, scatter.target
        index_type = scalar_type(out.fusion.values[scatter.position].dtype)
        indices = vectors.spill(out, index_type, self.names[scatter.position])
        values = vectors.spill(out, memory_type(lookup.source.dtype), self.encoded(scatter.value))
        size = out.number(("size", lookup.source), lookup.size)
        # Twice an int32 index may need a long.
        index = f"{indices}[lane]" if lookup.step == 1 else f"($I){indices}[lane]"
        address = f"({out.pointer(lookup.source)} + {self._looked_up(lookup, index)})"
        statement = lookup.statement.replace("$address", address).replace(
            "$value", f"{values}[lane]"
        )
        with out.block(vectors.lane_loop(out)):
            valid = f"lane < {self.count} && {indices}[lane] >= 0 && {indices}[lane] < {size}"
            out.line(f"if ({valid}) {statement};")
