"""The floor of the quotient of two unsigned integers."""

from __future__ import annotations

from .program import WORD_BITS, Integer, Program, literal, step_bits


def by_constant(program: Program, dividend: Integer, divisor: Integer) -> Integer:
    """A multiply and a shift, for a divisor whose value is known when the call is made."""
    value, within = divisor.high, (0, dividend.high // divisor.high)
    shift = value.bit_length() - 1
    if value != 1 << shift:
        # Either the reciprocal rounded up is close enough, or rounded down it is for the next
        # dividend (Robison, "N-bit unsigned division via N-bit multiply-add").
        bits = step_bits((0, dividend.high + 1), dividend, divisor)
        reciprocal, rest = divmod(1 << bits + shift, value)
        up = value - rest <= 1 << shift
        dividend = program.add(dividend, program.argument(int(not up), (0, 1), bits))
        dividend = program.upper_product(dividend, program.argument(reciprocal + up, bits=bits))
    return program.shift_right(program.widened(dividend, divisor.bits), shift, within)


def by_array(program: Program, dividend: Integer, divisor: Integer) -> Integer:
    """The divisor is never zero."""
    bits, within = max(dividend.bits, divisor.bits), (0, dividend.high)
    if bits <= WORD_BITS:
        operands = (*program.words(dividend, bits), *program.words(divisor, bits))
        return Integer(
            (program.let(bits, "unsigned_quotient_$t({}, {})", *operands),), bits, *within
        )
    # Long division: the dividend's bits move into the remainder as the quotient's take their place.
    anything, divisor = (0, (1 << bits) - 1), program.widened(divisor, bits)
    start = (program.widened(value, bits) for value in (dividend, literal(0)))
    with program.loop(bits, *start) as state:
        shifted, rest = state
        top_bit = program.is_negative(shifted._replace(low=-1))
        rest = program.subtract(program.add(rest, rest, anything), top_bit, anything)
        is_short = program.less(rest, divisor)
        digit = program.add(is_short, literal(1), (0, 1))
        state[0] = program.add(program.add(shifted, shifted, anything), digit, anything)
        state[1] = program.select(is_short, rest, program.subtract(rest, divisor, anything))
    return Integer(state[0].words, bits, *within)
