"""One vector's worth of a kernel: its loads, values and stores. Every kernel form uses it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..ops.ctype import FLOAT16, memory_type, part_dtype, scalar_type, vector_type
from . import vectors
from .fusion import NO_BASE, Access, Kind, Lookup, Scatter, Store, Value
from .passes import MAX_CHANNELS, repeats_by_channel
from .writer import Writer

_WORD_TYPES = {4: "uint", 8: "uint2", 16: "uint4"}
_WINDOW = 8  # loads up to this many elements apart share their vectors


class Lanes:
    """Consecutive C-order positions over `axes`, from `position` on; the other axes are `fixed`.

    The lanes run across row ends, so rows of any length keep whole, aligned vectors. Only the
    first `count` lanes are stored. The others compute on surplus data, which is harmless:
    buffers are padded, and computed addresses are clamped. A buffer that the kernel also writes
    is the exception, since its surplus may be another item's to write.
    """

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
        self.out = out
        self.axes = tuple(axes)
        self.position = position
        self.count = count
        self.fixed = dict(fixed)
        self.names = dict(known or {})
        self._bits: dict[int, str] = {}
        self.aligned = aligned
        """`position` is a multiple of the width."""
        self.in_loop = False
        """A loop reads at the same position again and again, so a branch would hold it up."""

    # Values

    def evaluate(self, wanted: Iterable[int]) -> None:
        values = self.out.fusion.values
        needed = self.out.fusion.needed(wanted, self.names.__contains__)
        reads = {n: values[n] for n in needed if values[n].kind in (Kind.LOAD, Kind.INDEX)}
        raw = self.read(reads)
        for number in needed:
            value = values[number]
            if number in raw:
                self.define(number, raw[number])
            else:
                self.names[number] = self.out.let(vector_type(value.dtype), self._compute(value))

    def define(self, number: int, raw: str) -> None:
        """Name the value of a load or an index from its raw vector."""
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
        operands = [
            vectors.cast(out, self.names[arg], out.fusion.values[arg].dtype, wanted)
            for arg, wanted in zip(value.args, value.detail.inputs, strict=True)
        ]
        return vectors.compute(out, value.detail, operands)

    def _looked_up(self, lookup: Lookup, index: str) -> str:
        return index if lookup.step == 1 else f"{index} * {lookup.step} + {lookup.offset}"

    # Addresses

    def _step(self, access: Access) -> int:
        return access.strides[self.axes[-1]] if self.axes else 0

    def _is_linear(self, access: Access) -> bool:
        """Whether row ends make no difference to the distance between neighbouring lanes."""
        expected = self._step(access)
        for axis in reversed(self.axes):
            if access.strides[axis] != expected:
                return False
            expected *= self.out.fusion.dims[axis]
        return True

    def _is_aligned(self, access: Access) -> bool:
        starts = [access.offset, *(access.strides[axis] for axis in self.fixed)]
        in_step = self.aligned and self._is_linear(access)
        return in_step and all(start % self.out.width == 0 for start in starts)

    def _offsets(self, access: Access, position: str, vector: bool) -> str:
        out = self.out
        if not self._is_linear(access):
            terms = out.terms(access, out.coordinates(position, self.axes, vector))
        else:
            terms = out.terms(access, dict.fromkeys(self.axes[-1:], position))
        fixed = out.terms(access, self.fixed)
        sums = [out.index(" + ".join(fixed))] if fixed else []
        sums += [out.index(" + ".join(terms), vector)] if terms else []
        total = " + ".join([*sums, out.number(access, access.offset)])
        return out.index(f"($I$N)({total})" if vector and not terms else total, vector)

    def first_offset(self, access: Access) -> str:
        return self._offsets(access, self.position, vector=False)

    def _lane_offsets(self, access: Access, end: str = "") -> str:
        """Lanes from position `end` on, by default the box's, repeat the one before it."""
        lanes = f"{self.position} + {vectors.lane_numbers(self.out.width)}"
        last = f"($I$N)({end or self.out.size(self.axes)} - 1)"  # Oclgrind's min needs two vectors
        positions = self.out.index(f"min({lanes}, {last})", vector=True)
        return self._offsets(access, positions, vector=True)

    def _within_row(self) -> str:
        column = self.out.coordinates(self.position, self.axes)[self.axes[-1]]
        return f"{column} + $N <= {self.out.size(self.axes[-1:])}"

    def _is_whole(self, start: Access) -> str:
        """C for whether every lane counts, and they lie a constant step apart."""
        counts = f"{self.count} >= $N"
        return counts if self._is_linear(start) else f"{counts} && {self._within_row()}"

    def _moves_as_vectors(self, start: Access) -> str:
        if self.out.traits.gpu and not self._is_aligned(start):
            return f"{self._is_whole(start)} && ({self.first_offset(start)} & ($N - 1)) == 0"
        return self._is_whole(start)

    def _elements(self, start: Access, channel: int) -> list[str]:
        """Each lane's element, where `_is_whole` holds and the step is small."""
        first = self._address(start, 0)
        return [f"({first})[{n * self._step(start) + channel}]" for n in range(self.out.width)]

    def _channel(self, access: Access) -> tuple[Access, int]:
        """The access that starts this one's group of interleaved channels, and its channel."""
        step = self._step(access)
        forwards = access.offset >= 0 and min(access.strides, default=0) >= 0
        channel = access.offset % step if forwards and 1 < step <= MAX_CHANNELS else 0
        return access._replace(offset=access.offset - channel), channel

    # Loads

    def read(self, reads: Mapping[int, Value]) -> dict[int, str]:
        """Name the raw vectors of loads and indices. One branch serves all that cross a row."""
        out = self.out
        raw, branching = {}, {}
        changing: dict[Access, dict[int, str]] = {}
        for number, value in reads.items():
            access, step = value.detail, self._step(value.detail)
            ctype = "$I$N" if value.kind is Kind.INDEX else f"{memory_type(value.dtype)}$N"
            if (
                value.kind is Kind.LOAD
                and len(self.axes) > 1
                and repeats_by_channel(out.fusion, access)
            ):
                raw[number] = out.let(ctype, self._read_channels(access))
            elif step and out.writes(access.source):
                raw[number] = out.variable(ctype, f"({ctype})(0)")
                start, channel = self._channel(access)
                changing.setdefault(start, {})[channel] = raw[number]
            elif value.kind is Kind.LOAD and self._reads_single_lanes(access, value.dtype.itemsize):
                raw[number] = out.let(ctype, self._read_lanes(access))
            elif self._is_linear(access) and (step >= 0 or value.kind is Kind.INDEX):
                raw[number] = out.let(ctype, self._read_run(access))
            else:
                raw[number] = out.variable(ctype)
                branching[raw[number]] = access
        if branching:
            with out.block(f"if ({self._within_row()})"):
                for name, access in branching.items():
                    out.line(f"{name} = {self._read_run(access)};")
            with out.block("else"):
                for name, access in branching.items():
                    out.line(f"{name} = {self._read_lanes(access)};")
        for start, channels in changing.items():
            self._read_without_surplus(start, channels)
        return raw

    def _read_without_surplus(self, start: Access, channels: Mapping[int, str]) -> None:
        """Fill the named channels from the lanes that count, and touch no other element."""
        out, step, otherwise = self.out, self._step(start), ""
        if len(channels) == step:
            with out.block(f"if ({self._moves_as_vectors(start)})"):
                for channel, name in channels.items():
                    out.line(f"{name} = {self._read_spaced(start, channel, aligned=True)};")
            otherwise = "else "
        elif -1 <= step <= MAX_CHANNELS:
            assert start.source is not None
            ctype = memory_type(start.source.dtype)
            with out.block(f"if ({self._is_whole(start)})"):
                for channel, name in channels.items():
                    out.line(f"{name} = {vectors.build(ctype, self._elements(start, channel))};")
            otherwise = "else "
        with out.block(f"{otherwise}if ({self.count} > 0)"):
            for channel, name in channels.items():
                access = start._replace(offset=start.offset + channel)
                out.line(f"{name} = {self._read_lanes(access, f'{self.position} + {self.count}')};")

    def _reads_single_lanes(self, access: Access, itemsize: int) -> bool:
        # A GPU loads an unaligned vector of wide elements one element at a time anyway.
        no_gain = self.out.traits.gpu and itemsize >= 4 and not self._is_linear(access)
        return not -1 <= self._step(access) <= MAX_CHANNELS or (self.in_loop and no_gain)

    def _read_lanes(self, access: Access, end: str = "") -> str:
        offsets = self._lane_offsets(access, end)
        if access.source is None:
            return offsets
        data = self.out.pointer(access.source)
        return f"gather_{memory_type(access.source.dtype)}({data}, {offsets})"

    def _read_channels(self, access: Access) -> str:
        """Read one value for each channel, in the order that the lanes meet them."""
        assert access.source is not None
        out, axis = self.out, self.axes[-1]
        channels, data = out.fusion.dims[axis], out.pointer(access.source)
        first = out.index(f"as_$I((u$I){self.position} % {channels})")
        ctype, values = memory_type(access.source.dtype), []
        if not out.traits.gpu:  # a CPU item loops, so it lays the pattern out once
            channel = out.scaled(access, axis, f"(k % {channels})")
            offset = f"{channel} + {out.number(access, access.offset)}"
            pattern = out.table(ctype, out.width + channels, f"{data}[{offset}]")
            return f"load_pattern_{ctype}({pattern} + {first})"
        for ahead in range(channels):
            channel = f"({first} + {ahead} - ({first} >= {channels - ahead} ? {channels} : 0))"
            offset = f"{out.scaled(access, axis, channel)} + {out.number(access, access.offset)}"
            values.append(out.let(ctype, f"{data}[{offset}]"))
        return vectors.build(ctype, (values[lane % channels] for lane in range(out.width)))

    def _window(self, access: Access) -> tuple[Access, int]:
        """The first of the loads that lie just before this one, as in a stencil, and how far."""
        if not self.out.traits.gpu or self._step(access) != 1:
            return access, 0
        similar = [a.offset for a in self.out.fusion.loads() if a[:2] == access[:2]]
        start = min(similar)
        for offset in sorted(similar):
            if offset <= access.offset and offset - start > _WINDOW:
                start = offset
        return access._replace(offset=start), access.offset - start

    def _read_run(self, access: Access) -> str:
        """Read lanes that lie a constant step apart."""
        out, width, step = self.out, self.out.width, self._step(access)
        if access.source is None and not any(access.strides) and access.offset < MAX_CHANNELS:
            return f"($I$N)({access.offset})"  # an unrolled channel: choices on it fold away
        if access.source is None:
            first = f"($I$N)({self.first_offset(access)})"
            if not step:
                return first
            # Unsigned, since the lanes past a short row's end can overflow.
            stride = f"as_u$I$N(($I$N)({out.scaled(access, self.axes[-1], '1')}))"
            steps = f"as_u$I$N({vectors.lane_numbers(width)}) * {stride}"
            return f"as_$I$N(as_u$I$N({first}) + {steps})"
        ctype = memory_type(access.source.dtype)
        if step == 0:
            return f"({ctype}$N)({out.pointer(access.source)}[{self.first_offset(access)}])"
        if step == -1:
            backwards = self._load_vector(access._replace(offset=access.offset + 1), -1, False)
            return vectors.swizzle(backwards, reversed(range(width)))
        start, skipped = self._window(access) if step == 1 else self._channel(access)
        return self._read_spaced(start, skipped, self._is_aligned(start))

    def _read_spaced(self, start: Access, skipped: int, aligned: bool) -> str:
        """Load the whole vectors from `start` on, and pick lanes from element `skipped` on."""
        assert start.source is not None
        out, width, step = self.out, self.out.width, self._step(start)
        places = [divmod(lane * step + skipped, width) for lane in range(width)]
        words = {k: self._load_vector(start, k, aligned) for k in sorted({k for k, _ in places})}
        if step == 1 and not skipped:
            return words[0]
        lanes = [(words[k], lane) for k, lane in places]
        return vectors.pick(out, memory_type(start.source.dtype), lanes)

    def _address(self, access: Access, ahead: int) -> str:
        assert access.source is not None
        address = f"{self.out.pointer(access.source)} + {self.first_offset(access)}"
        return f"{address} + {ahead * self.out.width}" if ahead else address

    def _load_vector(self, access: Access, ahead: int, aligned: bool) -> str:
        assert access.source is not None
        out, dtype = self.out, part_dtype(access.source.dtype)
        ctype, nbytes = f"{memory_type(dtype)}$N", dtype.itemsize * out.width
        if out.traits.gpu and aligned:
            words = f"*(global const {self._word_type(access)} *)({self._address(access, ahead)})"
        elif out.traits.gpu and nbytes in _WORD_TYPES and dtype.itemsize < 4:
            words = (
                f"load_{nbytes}_bytes((global const uchar *)({self._address(access, 0)}), {ahead})"
            )
        else:
            load = "vload$N(0, " if out.traits.gpu else f"load_unaligned_{memory_type(dtype)}("
            return out.let(ctype, f"{load}{self._address(access, ahead)})")
        return out.let(ctype, f"as_{ctype}({words})")

    def _word_type(self, access: Access) -> str:
        """A vector as 32-bit words: a GPU compiler may split a vector of narrower elements."""
        assert access.source is not None
        dtype = part_dtype(access.source.dtype)
        return _WORD_TYPES.get(dtype.itemsize * self.out.width, f"{memory_type(dtype)}$N")

    # Stores

    def store(self, stores: Sequence[Store], scatters: Sequence[Scatter] = ()) -> None:
        """Compute and write. Every load comes before every store, so a target may be an input."""
        out = self.out
        scattered = [number for scatter in scatters for number in (scatter.value, scatter.position)]
        self.evaluate([store.value for store in stores] + scattered)
        groups: dict[Access, dict[int, str]] = {}
        for number, target in stores:
            start, channel = self._channel(target)
            groups.setdefault(start, {})[channel] = self.encoded(number)
        for start, channels in groups.items():
            if not self.axes:
                assert start.source is not None
                place = f"{out.pointer(start.source)}[{self.first_offset(start)}]"
                out.line(f"{place} = {channels[0]}.s0;")
            elif len(channels) == self._step(start):
                self._store_run(start, [channels[channel] for channel in range(len(channels))])
            elif -1 <= self._step(start) <= MAX_CHANNELS:
                self._store_spaced(start, channels)
            else:
                self._store_lanes(start, channels)
        for scatter in scatters:
            self._scatter(scatter)

    def encoded(self, number: int) -> str:
        dtype = self.out.fusion.values[number].dtype
        bits = self._bits.get(number) or vectors.to_memory(dtype, self.names[number])
        return self.out.let(f"{memory_type(dtype)}$N", bits)

    def _store_lanes(self, start: Access, channels: Mapping[int, str]) -> None:
        assert start.source is not None
        ctype, data = memory_type(start.source.dtype), self.out.pointer(start.source)
        offsets = self._lane_offsets(start)
        for channel, name in channels.items():
            self.out.line(f"scatter_{ctype}({name}, {data} + {channel}, {offsets}, {self.count});")

    def _store_spaced(self, start: Access, channels: Mapping[int, str]) -> None:
        """Write channels that leave gaps or run backwards."""
        out = self.out
        with out.block(f"if ({self._is_whole(start)})"):
            for channel, name in channels.items():
                for lane, element in enumerate(self._elements(start, channel)):
                    out.line(f"{element} = {vectors.swizzle(name, [lane])};")
        with out.block("else"):
            self._store_lanes(start, channels)

    def _store_run(self, start: Access, channels: list[str]) -> None:
        """Write channels that together leave no gap, as whole vectors where they are whole."""
        assert start.source is not None
        out, width, step = self.out, self.out.width, len(channels)
        ctype = memory_type(start.source.dtype)
        words = channels
        if step > 1:
            lanes = [(channels[n % step], n // step) for n in range(step * width)]
            rows = (lanes[k * width : (k + 1) * width] for k in range(step))
            words = [out.let(f"{ctype}$N", vectors.pick(out, ctype, row)) for row in rows]
        linear, aligned = self._is_linear(start), self._is_aligned(start)
        with out.block(f"if ({self._moves_as_vectors(start)})"):
            for k, word in enumerate(words):
                address, word_type = self._address(start, k), self._word_type(start)
                if out.traits.gpu:
                    out.line(f"*(global {word_type} *)({address}) = as_{word_type}({word});")
                    continue
                streaming = out.streaming() if start.source.base == NO_BASE else "false"
                if not aligned:
                    streaming += f" && ({self.first_offset(start)} & ($N - 1)) == 0"
                out.line(f"store_vector_{ctype}({word}, {address}, {streaming});")
        with out.block("else"):
            if out.traits.gpu or not linear:
                self._store_lanes(start, dict(enumerate(channels)))
                return
            for k, word in enumerate(words):
                left = f"min({self.count} * {step} - {k * width}, ($I)$N)"
                out.line(f"store_first_{ctype}({word}, {self._address(start, k)}, {left});")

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
