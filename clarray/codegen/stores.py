"""Writing one vector's lanes to memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..ops.ctype import memory_type
from . import vectors
from .addresses import Addresses
from .fusion import NO_BASE, Access
from .passes import MAX_CHANNELS


class Stores(Addresses):
    def _write(self, encoded: Sequence[tuple[str, Access]]) -> None:
        """Store named vectors. Interleaved channels leave together."""
        out = self.out
        groups: dict[Access, dict[int, str]] = {}
        for name, target in encoded:
            start, channel = self._channel(target)
            groups.setdefault(start, {})[channel] = name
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
