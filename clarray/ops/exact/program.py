"""Writes C for integers that never overflow: each step is as wide as its range needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..ctype import DType, integer_range, scalar_type, specialize
from ..formula import Formula

WORD_BITS = 64
Range = tuple[int, int]


class Integer(NamedTuple):
    """A value from `low` to `high`, in two's complement if it can be negative."""

    words: tuple[str, ...]
    """Unsigned vectors, the least significant first. Empty for a literal."""
    bits: int
    low: int
    high: int

    @property
    def range(self) -> Range:
        return self.low, self.high


ZERO = "0"
"""A word that is known to be zero, which sums and products leave out."""
FALSE = Integer((), 8, 0, 0)
"""A condition is an integer too: -1 where it holds, else 0."""


def bits_for(low: int, high: int) -> int:
    """The narrowest C integer that holds a range, or else a whole number of the widest."""
    needed = max(~low, high, 0).bit_length() + (low < 0)
    return next((n for n in (8, 16, 32) if needed <= n), -(-needed // WORD_BITS) * WORD_BITS)


def step_bits(within: Range, *operands: Integer) -> int:
    """The width of a step. It never shrinks, so that similar calls share a kernel."""
    return max(bits_for(*within), *(operand.bits for operand in operands))


def word_dtype(bits: int) -> DType:
    return np.dtype(f"u{min(bits, WORD_BITS) // 8}")


def _split(value: int, bits: int) -> list[int]:
    size = min(bits, WORD_BITS)
    return [(value >> shift) % (1 << size) for shift in range(0, bits, size)]


def literal(value: int) -> Integer:
    """A number in the kernel's text. It gets its type from the step that uses it."""
    return Integer((), bits_for(value, value), value, value)


def _hull(*values: Integer) -> Range:
    return min(value.low for value in values), max(value.high for value in values)


def _lowest_word(value: Integer) -> str:
    """The word as a signed vector if it holds the sign."""
    template = "as_$S({})" if value.low < 0 and len(value.words) == 1 else "{}"
    return specialize(template.format(value.words[0]), word_dtype(value.bits))


class Program:
    """Collects the statements of one formula. Unsigned words keep C's overflow defined."""

    def __init__(self, scaling_bits: int = 16) -> None:
        self.scaling_bits = scaling_bits
        """The least width in which to apply a scale."""
        self._lines: list[str] = []
        self._indent = ""
        self._inputs: list[DType] = []
        self.arguments: list[int] = []
        """The values of the inputs that follow the arrays."""

    def finish(self, name: str, result: str, dtype: DType) -> Formula:
        cost, steps = 1 + len(self._lines) // 4, "\n".join(self._lines)
        return Formula(name, result, tuple(self._inputs), dtype, cost, steps=steps)

    def let(self, bits: int, template: str, *words: str) -> str:
        """Name a word. The template's placeholders are its type's, and `{}` takes `words`."""
        name = f"w{len(self._lines)}"
        typed = ["($T)(0)" if word == ZERO else word for word in words]
        line = specialize(f"$T {name} = {template.format(*typed)};", word_dtype(bits))
        self._lines.append(self._indent + line)
        return name

    @contextmanager
    def loop(self, rounds: int, *state: Integer) -> Iterator[list[Integer]]:
        """Repeat a block. It changes the list of variables that start as `state`."""
        variables = [
            value._replace(words=tuple(self.let(value.bits, "{}", word) for word in value.words))
            for value in state
        ]
        current = list(variables)
        self._lines += ["#pragma unroll 1", f"for (int round = 0; round < {rounds}; round++) {{"]
        self._indent = "    "
        yield current
        for variable, value in zip(variables, current, strict=True):
            pairs = zip(variable.words, self.words(value, variable.bits), strict=True)
            self._lines += [f"    {name} = {word};" for name, word in pairs]
        self._indent = ""
        self._lines.append("}")
        current[:] = variables

    # Inputs

    def _input(self, dtype: DType) -> str:
        self._inputs.append(dtype)
        return self.let(dtype.itemsize * 8, f"as_$T(${len(self._inputs) - 1})")

    def array(self, dtype: DType) -> Integer:
        return Integer((self._input(dtype),), dtype.itemsize * 8, *integer_range(dtype))

    def argument(self, value: int, within: Range | None = None, bits: int = 8) -> Integer:
        """A number that is passed at launch, so that others like it need no new kernel."""
        low, high = within or (value, value)
        bits = max(bits, bits_for(low, high))
        parts = _split(value, bits)
        self.arguments += parts
        return Integer(tuple(self._input(word_dtype(bits)) for _ in parts), bits, low, high)

    # Widths

    def words(self, value: Integer, bits: int) -> tuple[str, ...]:
        """The low `bits` of a value, extended by its sign where it has fewer."""
        if not value.words:
            parts = _split(value.low, bits)
            return tuple(self.let(bits, f"($T)({n}UL)") if n else ZERO for n in parts)
        words, count = value.words, -(-bits // WORD_BITS)
        if word_dtype(value.bits) != word_dtype(bits) and words[0] != ZERO:
            # Only a conversion to an unsigned type is sure to wrap.
            words = (self.let(bits, "convert_$T({})", _lowest_word(value)),)
        if len(words) >= count:
            return words[:count]
        sign = self.let(bits, "as_$T(as_$S({}) >> 63)", words[-1]) if value.low < 0 else ZERO
        return words + (sign,) * (count - len(words))

    def widened(self, value: Integer, bits: int) -> Integer:
        bits = max(bits, value.bits)
        return Integer(self.words(value, bits), bits, *value.range)

    def _aligned(self, within: Range, *values: Integer) -> tuple[int, list[tuple[str, ...]]]:
        bits = step_bits(within, *values)
        return bits, [self.words(value, bits) for value in values]

    # Arithmetic. `within` is a range that the caller knows to be tighter than the general one.

    def _sum(self, bits: int, columns: Sequence[Sequence[str]]) -> tuple[str, ...]:
        """Add up each column of words, and carry into the next."""
        totals: list[str] = []
        carry = ZERO
        for column in columns:
            total, *terms = [word for word in (*column, carry) if word != ZERO] or [ZERO]
            carry = ZERO
            for term in terms:
                total = self.let(bits, "{} + {}", total, term)
                if len(totals) < len(columns) - 1:
                    carry = self.let(bits, "{} - as_$T({} < {})", carry, total, term)
            totals.append(total)
        return tuple(totals)

    def add(self, a: Integer, b: Integer, within: Range | None = None) -> Integer:
        within = within or (a.low + b.low, a.high + b.high)
        bits, operands = self._aligned(within, a, b)
        return Integer(self._sum(bits, list(zip(*operands, strict=True))), bits, *within)

    def subtract(self, a: Integer, b: Integer, within: Range | None = None) -> Integer:
        within = within or (a.low - b.high, a.high - b.low)
        bits, (left, right) = self._aligned(within, a, b)
        words, borrow = [], ZERO
        for x, y in zip(left, right, strict=True):
            words.append(self.let(bits, "{} - {} + {}", x, y, borrow))
            if len(words) < len(left):
                borrow = self._is_below(bits, x, y, borrow)
        return Integer(tuple(words), bits, *within)

    def _product(self, bits: int, a: Sequence[str], b: Sequence[str], size: int) -> tuple[str, ...]:
        columns: list[list[str]] = [[] for _ in range(size)]
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                for place, template in enumerate(("{} * {}", "mul_hi({}, {})"), i + j):
                    if place < size and ZERO not in (x, y):
                        columns[place].append(self.let(bits, template, x, y))
        return self._sum(bits, columns)

    def multiply(self, a: Integer, b: Integer, within: Range | None = None) -> Integer:
        corners = [x * y for x in a.range for y in b.range]
        within = within or (min(corners), max(corners))
        bits, (left, right) = self._aligned(within, a, b)
        return Integer(self._product(bits, left, right, len(left)), bits, *within)

    def upper_product(self, a: Integer, b: Integer) -> Integer:
        """The upper half of the product of two unsigned values of one width."""
        count = len(a.words)
        words = self._product(a.bits, a.words, b.words, 2 * count)[count:]
        return Integer(words, a.bits, 0, a.high)

    def shift_right(self, value: Integer, count: int, within: Range) -> Integer:
        """Shift an unsigned value. Only the number of whole words is part of the text."""
        dropped, rest = divmod(count, WORD_BITS)
        bits, kept = value.bits, value.words[dropped:]
        (amount,) = self.argument(rest, bits=min(bits, WORD_BITS)).words
        # A shift by the whole width would be no shift, so the word above moves in two steps.
        joined = "{0} >> {2} | {1} << 1 << ~{2}"
        words = [self.let(bits, joined, *pair, amount) for pair in pairwise(kept)]
        words.append(self.let(bits, "{} >> {}", kept[-1], amount))
        return Integer((*words, *[ZERO] * dropped), bits, *within)

    def halved(self, value: Integer) -> Integer:
        pairs = zip(value.words, (*value.words[1:], ZERO), strict=True)
        words = (self.let(value.bits, "{} >> 1 | {} << ($BITS - 1)", *pair) for pair in pairs)
        return Integer(tuple(words), value.bits, value.low // 2, value.high // 2)

    def magnitude(self, value: Integer) -> Integer:
        within = max(value.low, -value.high, 0), max(-value.low, value.high)
        if value.low < 0 and len(value.words) == 1:
            return Integer(
                (self.let(value.bits, "abs(as_$S({}))", *value.words),), value.bits, *within
            )
        return self.negated_where(self.is_negative(value), value, within)

    def negated_where(self, mask: Integer, value: Integer, within: Range | None = None) -> Integer:
        if mask is FALSE:
            return value
        within = within or (-value.high, value.high)
        bits, (words, flips) = self._aligned(within, value, mask)
        flipped = tuple(self.let(bits, "{} ^ {}", *pair) for pair in zip(words, flips, strict=True))
        return self.subtract(Integer(flipped, bits, *within), mask, within)

    def minimum(self, a: Integer, b: Integer) -> Integer:
        return self._extremum("min", a, b)._replace(low=min(a.low, b.low), high=min(a.high, b.high))

    def maximum(self, a: Integer, b: Integer) -> Integer:
        return self._extremum("max", a, b)._replace(low=max(a.low, b.low), high=max(a.high, b.high))

    def _extremum(self, name: str, a: Integer, b: Integer) -> Integer:
        within = _hull(a, b)
        bits, (left, right) = self._aligned(within, a, b)
        if len(left) > 1:
            return self.select(self.less(a, b), *((a, b) if name == "min" else (b, a)))
        typed = "as_$S({})" if within[0] < 0 else "{}"
        word = self.let(bits, f"as_$T({name}({typed}, {typed}))", *left, *right)
        return Integer((word,), bits, *within)

    # Conditions

    def condition(self, template: str, *values: Integer) -> Integer:
        """A mask from the lowest words of values."""
        bits = min(max(value.bits for value in values), WORD_BITS)
        words = [self.words(value, bits)[0] for value in values]
        return Integer((self.let(bits, f"as_$T({template})", *words),), bits, -1, 0)

    def _is_below(self, bits: int, x: str, y: str, if_equal: str, signed: bool = False) -> str:
        below = "as_$S({0}) < as_$S({1})" if signed else "{0} < {1}"
        return self.let(bits, f"{{0}} == {{1}} ? {{2}} : as_$T({below})", x, y, if_equal)

    def less(self, a: Integer, b: Integer) -> Integer:
        within = _hull(a, b)
        bits, (left, right) = self._aligned(within, a, b)
        mask = ZERO
        for place, pair in enumerate(zip(left, right, strict=True), 1):
            mask = self._is_below(bits, *pair, mask, signed=within[0] < 0 and place == len(left))
        return Integer((mask,), min(bits, WORD_BITS), -1, 0)

    def is_negative(self, value: Integer) -> Integer:
        if value.low >= 0:
            return FALSE
        mask = self.let(value.bits, "as_$T(as_$S({}) >> ($BITS - 1))", value.words[-1])
        return Integer((mask,), min(value.bits, WORD_BITS), -1, 0)

    def select(self, mask: Integer, chosen: Integer, other: Integer) -> Integer:
        if mask is FALSE or chosen is other:
            return other
        within = _hull(chosen, other)
        bits, operands = self._aligned(within, chosen, other)
        (test,) = self.words(mask, min(bits, WORD_BITS))
        pairs = zip(*operands, strict=True)
        words = tuple(self.let(bits, "as_$S({}) ? {} : {}", test, *pair) for pair in pairs)
        return Integer(words, bits, *within)

    # The result

    def narrowed(self, value: Integer, dtype: DType, saturate: bool) -> str:
        """The expression that wraps or clamps a value into `dtype`."""
        name = scalar_type(dtype)
        if saturate and len(value.words) == 1:
            return f"convert_{name}$N_sat({_lowest_word(value)})"
        if saturate:
            low, high = map(literal, integer_range(dtype))
            value = self.minimum(self.maximum(value, low) if value.low < 0 else value, high)
        bits = dtype.itemsize * 8
        return f"as_{name}$N({self.let(bits, '{}', *self.words(value, bits))})"
