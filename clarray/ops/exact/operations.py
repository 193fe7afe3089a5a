"""The formula of each operation on integers, for one policy and one result dtype."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ..ctype import DType, integer_range
from ..formula import Formula
from . import scales
from .policy import Policy
from .program import FALSE, WORD_BITS, Integer, Program, bits_for, literal
from .rounding import Rounding, rounded_quotient

Operand = DType | int
"""An array's dtype, or a scalar's value."""

_LARGEST_SCALE_BITS = 256
_SATURATING_BUILT_INS = {"add": "add_sat", "subtract": "sub_sat"}


class Exact(NamedTuple):
    formula: Formula
    """Its inputs are the operands that are arrays, and then `arguments`."""
    arguments: tuple[int, ...]


def derive(name: str, x: Operand, y: Operand, dtype: DType, policy: Policy, gpu: bool) -> Exact:
    """The narrowest arithmetic that is exact for every value of the operands' dtypes."""
    # A CPU does twice as many 16-bit lanes at a time. A GPU has to mask them in 32-bit registers.
    program = Program(scaling_bits=32 if gpu else 16)
    a, b = (each if isinstance(each, int) else program.array(each) for each in (x, y))
    if name == "divide":
        result = _divide(program, a, b, policy)
    elif policy.scale is not None:
        result = _scaled_product(program, [a, b], policy.scale, policy.rounding)
    else:
        left = _scalar(program, a, b, WORD_BITS + 2)
        right = _scalar(program, b, a, WORD_BITS - 1 if name == "power" else WORD_BITS + 2)
        if name == "power":
            result = _power(program, left, right, dtype, policy)
        elif (
            policy.saturate
            and name in _SATURATING_BUILT_INS
            and left.range == right.range == integer_range(dtype)
        ):
            typed = "as_$S({})" if dtype.kind == "i" else "{}"
            code = f"as_$T({_SATURATING_BUILT_INS[name]}({typed}, {typed}))"
            result = left._replace(words=(program.let(left.bits, code, *left.words, *right.words),))
        else:
            result = _PLAIN[name](program, left, right)
    code = program.narrowed(result, dtype, policy.saturate)
    return Exact(program.finish(name, code, dtype), tuple(program.arguments))


def _scalar(program: Program, operand: Integer | int, other: Integer | int, kept: int) -> Integer:
    """A scalar has the other operand's range if it fits, else that of the next signed type.

    Beyond `kept` bits all that matters to any result is its sign, its low bits and that it is huge.
    """
    if isinstance(operand, Integer):
        return operand
    if isinstance(other, int) and abs(other) >> WORD_BITS and kept > WORD_BITS:
        kept = max(operand.bit_length(), kept)  # two huge scalars may cancel
    if abs(operand) >> kept:
        operand = (abs(operand) % (1 << kept) + (1 << kept)) * (1 if operand > 0 else -1)
    if isinstance(other, Integer) and other.low <= operand <= other.high:
        return program.argument(operand, other.range)
    bits = max(bits_for(min(operand, -1), operand), 16)
    largest = 1 << min(bits - 1, kept + 1)
    return program.argument(operand, (-largest, largest - 1))


def _squared_diff(program: Program, x: Integer, y: Integer) -> Integer:
    within = 0, max(x.high - y.low, y.high - x.low)
    distance = program.subtract(program.maximum(x, y), program.minimum(x, y), within)
    return program.multiply(distance, distance)


def _prelu(program: Program, x: Integer, alpha: Integer) -> Integer:
    is_negative = program.is_negative(x)
    return x if is_negative is FALSE else program.select(is_negative, program.multiply(x, alpha), x)


_PLAIN: dict[str, Callable[[Program, Integer, Integer], Integer]] = {
    "add": Program.add,
    "subtract": Program.subtract,
    "multiply": Program.multiply,
    "minimum": Program.minimum,
    "maximum": Program.maximum,
    "squared_diff": _squared_diff,
    "prelu": _prelu,
}


def _scaled(
    program: Program, factors: list[Integer | int], scale: Fraction
) -> tuple[Integer, Integer]:
    """The numerator and the denominator of a product and a scale. Scalars join the scale."""
    arrays = [factor for factor in factors if isinstance(factor, Integer)]
    for factor in factors:
        if isinstance(factor, int):
            scale *= factor
    product = reduce(program.multiply, arrays) if arrays else literal(1)
    numerator, denominator = scales.equivalent(
        scale, max(-product.low, product.high)
    ).as_integer_ratio()
    if numerator.bit_length() > _LARGEST_SCALE_BITS:
        raise ValueError(f"the scale times a scalar operand must be below 2**{_LARGEST_SCALE_BITS}")
    corners = [0, product.low * numerator, product.high * numerator]
    within = min(corners), max(corners)
    # The arguments take the width of the whole, so that few scales need a kernel of their own.
    bits = max(product.bits, bits_for(*within), bits_for(0, denominator), program.scaling_bits)
    product = program.multiply(product, program.argument(numerator, bits=bits), within)
    return product, program.argument(denominator, bits=bits)


def _scaled_product(
    program: Program, factors: list[Integer | int], scale: Fraction, rounding: Rounding
) -> Integer:
    product, divisor = _scaled(program, factors, scale)
    is_negative = program.is_negative(product)
    return rounded_quotient(program, program.magnitude(product), divisor, is_negative, rounding)


def _divide(program: Program, x: Integer | int, y: Integer | int, policy: Policy) -> Integer:
    scale = Fraction(1) if policy.scale is None else policy.scale
    if isinstance(y, int):
        return _scaled_product(program, [x], scale / y if y else Fraction(0), policy.rounding)
    divisor = program.magnitude(y)
    if isinstance(x, int) or policy.scale is not None:
        x, denominator = _scaled(program, [x], scale)
        divisor = program.multiply(divisor, denominator)
    return _quotient(program, x, divisor, program.is_negative(y), policy.rounding)


def _quotient(
    program: Program, x: Integer, divisor: Integer, flips: Integer, rounding: Rounding
) -> Integer:
    """`x` over a magnitude, negated where `flips` holds. A divisor of 0 gives 0."""
    is_negative = program.is_negative(x)
    if flips is not FALSE:
        is_negative = program.condition("{} ^ {}", is_negative, flips)
    dividend = program.select(program.less(literal(0), divisor), program.magnitude(x), literal(0))
    divisor = program.maximum(divisor, literal(1))
    return rounded_quotient(program, dividend, divisor, is_negative, rounding)


def _power(
    program: Program, base: Integer, exponent: Integer, dtype: DType, policy: Policy
) -> Integer:
    """The magnitude is wrapped or clamped in a word that is at least as wide as the result."""
    size, count = program.magnitude(base), program.magnitude(exponent)
    bits = min(max(size.bits, count.bits, dtype.itemsize * 8), WORD_BITS)
    largest = (1 << bits) - 1
    factor = program.minimum(size, literal(largest)) if policy.saturate else size
    helper = "saturating_power" if policy.saturate else "integer_power"
    operands = program.words(factor, bits)[0], program.words(count, bits)[0]
    result = Integer((program.let(bits, helper + "_$t({}, {})", *operands),), bits, 0, largest)

    is_negative = program.is_negative(base)
    if is_negative is not FALSE:
        is_negative = program.condition("{} & -({} & ($T)(1))", is_negative, count)
    result = program.negated_where(is_negative, result)
    if exponent.low >= 0 or not policy.rounding_is_given:
        return result
    # Every reciprocal of 3 or more rounds alike, so small stand-ins will do.
    small = Integer(program.words(program.minimum(size, literal(3)), 8), 8, 0, 3)
    squared = program.multiply(small, small)
    divisor = program.select(program.less(literal(1), count), squared, small)
    reciprocal = _quotient(program, literal(1), divisor, is_negative, policy.rounding)
    return program.select(program.is_negative(exponent), reciprocal, result)
