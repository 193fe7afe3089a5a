"""Where the lanes of one vector lie in a buffer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..ops.ctype import memory_type, part_dtype
from . import vectors
from .fusion import Access
from .passes import MAX_CHANNELS
from .writer import Writer

WORD_TYPES = {4: "uint", 8: "uint2", 16: "uint4"}


class Addresses:
    """Consecutive C-order positions over `axes`, from `position` on; the other axes are `fixed`.

    The lanes run across row ends, so rows of any length keep whole, aligned vectors. Only the
    first `count` lanes are stored.
    """

    def __init__(
        self,
        out: Writer,
        axes: Sequence[int],
        position: str,
        count: str,
        fixed: Mapping[int, str],
        aligned: bool,
    ) -> None:
        self.out = out
        self.axes = tuple(axes)
        self.position = position
        self.count = count
        self.fixed = dict(fixed)
        self.aligned = aligned
        """`position` is a multiple of the width."""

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

    def _address(self, access: Access, ahead: int) -> str:
        assert access.source is not None
        address = f"{self.out.pointer(access.source)} + {self.first_offset(access)}"
        return f"{address} + {ahead * self.out.width}" if ahead else address

    def _word_type(self, access: Access) -> str:
        """A vector as 32-bit words: a GPU compiler may split a vector of narrower elements."""
        assert access.source is not None
        dtype = part_dtype(access.source.dtype)
        return WORD_TYPES.get(dtype.itemsize * self.out.width, f"{memory_type(dtype)}$N")
