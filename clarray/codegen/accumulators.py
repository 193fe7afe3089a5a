"""The running results of reductions, and how lanes and work-items join theirs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from ..ops.arithmetic import ADD
from ..ops.ctype import DTYPE_OF_CTYPE, scalar_type, specialize, vector_type
from . import vectors
from .fusion import Reducer, Value
from .lanes import Lanes
from .writer import Writer


class Accumulators:
    """A running result for each reduction of one pass."""

    def __init__(
        self, out: Writer, values: Mapping[int, Value], names: Mapping[int, str] | None = None
    ) -> None:
        self.out = out
        self.values = values
        self.names = dict(names or {}) or {
            number: out.variable(vector_type(value.dtype), value.detail.identity, "total")
            for number, value in self.values.items()
        }

    def join(self, number: int, term: str) -> None:
        value, name = self.values[number], self.names[number]
        term = self.out.variable(vector_type(value.dtype), term)
        self.out.line(f"{name} = {vectors.compute(self.out, value.detail.combine, [name, term])};")

    def terms(self, lanes: Lanes) -> dict[int, str]:
        """Compute the next vector of each reduction."""
        args = {number: value.args[0] for number, value in self.values.items()}
        lanes.evaluate(args.values())
        given = self.out.fusion.values
        return {
            number: vectors.cast(
                self.out, lanes.names[arg], given[arg].dtype, self.values[number].dtype
            )
            for number, arg in args.items()
        }

    def add(self, terms: Mapping[int, str], count: str | None = None) -> None:
        """Take in one vector for each reduction, or only its first `count` lanes."""
        out = self.out
        for number, term in terms.items():
            dtype, identity = self.values[number].dtype, self.values[number].detail.identity
            if count is not None:
                term = out.variable(vector_type(dtype), term)
                with out.block(f"if ({count} < $N)"):
                    neutral = out.let(vector_type(dtype), identity)
                    inside = f"convert_$S({vectors.lane_numbers(out.width)} < {count})"
                    mask = out.let(specialize("$S", dtype), specialize(inside, dtype))
                    for member in vectors.members(dtype):
                        out.line(f"{term}{member} = {mask} ? {term}{member} : {neutral}{member};")
            self.join(number, term)

    @contextmanager
    def block(self) -> Iterator[Accumulators]:
        """Fresh accumulators that join these at the end."""
        inner = Accumulators(self.out, {n: self._narrowed(v) for n, v in self.values.items()})
        yield inner
        for number, name in inner.names.items():
            dtypes = inner.values[number].dtype, self.values[number].dtype
            self.join(number, vectors.cast(self.out, name, *dtypes))

    def _narrowed(self, value: Value) -> Value:
        """A block of narrow integers adds up without overflow in twice their width."""
        term = self.out.fusion.values[value.args[0]].dtype
        is_integer_sum = value.detail.combine.name == "add" and value.dtype.kind in "iu"
        if (
            not is_integer_sum
            or term.kind not in "biu"
            or 2 * term.itemsize >= value.dtype.itemsize
        ):
            return value
        dtype = np.dtype(f"{term.kind.replace('b', 'u')}{2 * term.itemsize}")
        reducer = Reducer(ADD.formulas((dtype,) * 3)[0], specialize("($T)(0)", dtype), False)
        return value._replace(dtype=dtype, detail=reducer)

    def fold_lanes(self) -> None:
        """Leave the result of all lanes in the first."""
        width = self.out.width
        for number in self.values:
            for bit in reversed(range(width.bit_length() - 1)):
                lanes = [lane ^ (1 << bit) for lane in range(width)]
                self.join(number, self._swizzled(number, lanes))
            self.out.line(f"{self.names[number]} = {self._swizzled(number, [0] * width)};")

    def _swizzled(self, number: int, lanes: list[int]) -> str:
        name = self.names[number]
        return vectors.by_member(
            self.values[number].dtype, lambda m: vectors.swizzle(name + m, lanes)
        )

    def fold_team(self, member: str, team: str, distance: str, whole_vectors: bool) -> None:
        """Leave the team's result with each of its items, which lie `distance` apart in a group."""
        out = self.out
        if out.traits.group_size == 1:
            return
        lane, size = ("", "$N") if whole_vectors else (".s0", "")
        arrays = {}
        for number, value in self.values.items():
            ctype = scalar_type(value.dtype)
            nbytes = DTYPE_OF_CTYPE[ctype].itemsize * (out.width if whole_vectors else 1)
            for part in vectors.members(value.dtype):
                arrays[number, part] = out.local_array(ctype + size, out.traits.group_size, nbytes)

        def publish() -> None:
            for (number, part), array in arrays.items():
                out.line(f"{array}[get_local_id(0)] = {self.names[number]}{part}{lane};")

        def fetch(number: int, place: str) -> str:
            dtype = self.values[number].dtype
            return vectors.by_member(
                dtype, lambda m: f"({scalar_type(dtype)}$N)({arrays[number, m]}[{place}])"
            )

        publish()
        out.line("barrier(CLK_LOCAL_MEM_FENCE);")
        # Eight into one at each step, since barriers cost more than additions.
        with out.block(f"for ($I left = {team}; left > 1; left >>= 3)"):
            gap = out.index("max(left >> 3, ($I)1)")
            with out.block(f"if ({member} < {gap})"):
                out.line("#pragma unroll")
                with out.block(f"for (int k = 1; k < 8; k++) if (k * {gap} < left)"):
                    place = f"($I)get_local_id(0) + k * {gap} * {distance}"
                    for number in self.values:
                        self.join(number, fetch(number, place))
                publish()
            out.line("barrier(CLK_LOCAL_MEM_FENCE);")
        for number, name in self.names.items():
            out.line(f"{name} = {fetch(number, f'get_local_id(0) - {member} * {distance}')};")
