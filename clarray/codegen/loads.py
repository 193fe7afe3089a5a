"""Reading one vector's lanes from memory."""

from __future__ import annotations

from collections.abc import Mapping

from ..ops.ctype import memory_type, part_dtype
from . import vectors
from .addresses import WORD_TYPES, Addresses
from .fusion import Access, Kind, Value
from .passes import MAX_CHANNELS, repeats_by_channel

_WINDOW = 8  # loads up to this many elements apart share their vectors


class Loads(Addresses):
    """Lanes past `count` get surplus data, which is harmless: buffers are padded, and computed
    addresses are clamped. In a buffer that the kernel also writes, it could be another item's."""

    in_loop = False
    """A loop reads at the same position again and again, so a branch would hold it up."""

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

    def _load_vector(self, access: Access, ahead: int, aligned: bool) -> str:
        assert access.source is not None
        out, dtype = self.out, part_dtype(access.source.dtype)
        ctype, nbytes = f"{memory_type(dtype)}$N", dtype.itemsize * out.width
        if out.traits.gpu and aligned:
            words = f"*(global const {self._word_type(access)} *)({self._address(access, ahead)})"
        elif out.traits.gpu and nbytes in WORD_TYPES and dtype.itemsize < 4:
            words = (
                f"load_{nbytes}_bytes((global const uchar *)({self._address(access, 0)}), {ahead})"
            )
        else:
            load = "vload$N(0, " if out.traits.gpu else f"load_unaligned_{memory_type(dtype)}("
            return out.let(ctype, f"{load}{self._address(access, ahead)})")
        return out.let(ctype, f"as_{ctype}({words})")
