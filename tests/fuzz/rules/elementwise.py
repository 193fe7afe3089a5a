"""Ufuncs and their kin."""

import numpy as np

from .. import exactness
from ..expressions import binary_name, expression
from ..operands import mask, operand, operand_or_scalar, source
from ..writer import require
from .registry import rule

_ULPS = {"exp": 3, "expm1": 3, "log": 3, "log1p": 2, "sin": 4, "cos": 4, "tanh": 5, "arctan": 5}
"""OpenCL's error limits."""
_NUMPY_ULPS = 4


@rule(16)
def compute(w):
    w.let(expression(w, source(w)))


@rule(1)
def with_keywords(w):
    x = source(w)
    y = operand(w, x)
    keyword = w.pick(f"order={w.pick(*'CFA')!r}", f"dtype={w.dtype()!r}")
    name = binary_name(w, x, y) if "order" in keyword else w.pick("add", "subtract")
    w.let(f"np.{name}({x}, {y}, {keyword})")


@rule(2)
def choose(w):
    x = source(w)
    w.let(f"np.where({mask(w, x)}, {x}, {operand_or_scalar(w, x)})")


@rule(1)
def clip(w):
    x = source(w, lambda term: term.kind != "c")
    low, high = operand_or_scalar(w, x), operand_or_scalar(w, x)
    require("c" not in low.kind + high.kind and not exactness.has_negative_zero(x, low, high))
    w.let(f"np.clip({x}, {low}, {high})")


@rule(1)
def two_results(w):
    x = source(w, lambda term: term.kind != "c")
    require(exactness.is_finite(x))
    call = w.pick(f"np.divmod({x}, {operand_or_scalar(w, x)})", f"np.modf({x})", f"np.frexp({x})")
    w.do(f"{w.name('v')}, {w.name('v')} = {call}")


@rule(1)
def integer_power(w):
    x = source(w, lambda term: term.kind in "iu")
    y = operand(w, x, lambda term: term.kind == x.kind)
    w.let(f"np.power({x}, {w.pick(2, 3, w.detail.randrange(5, 9), f'{y} & 7', y)})")


def _spacing(result):
    size = np.abs(result.value)
    return np.maximum(np.spacing(size), np.spacing(np.nextafter(size, 0)))


@rule(1.5)
def transcendental(w):
    x, name = source(w, lambda term: term.kind != "c"), w.pick(*_ULPS)
    require(x.kind != "c")
    result = w.term(f"np.{name}({x})")
    w.roughly(result, (_ULPS[name] + _NUMPY_ULPS) * _spacing(result).astype(float))


@rule(1)
def complex_arithmetic(w):
    """Each side's error is a few roundings of the result's modulus."""
    x = source(w, lambda term: term.kind == "c")
    y = operand(w, x)
    require(exactness.is_finite(x, y))
    sizes = [exactness.magnitude(term) for term in (x, y)]
    require(all(np.all((size == 0) | ((size > 1e-15) & (size < 1e15))) for size in sizes))
    result = w.term(w.pick(f"np.multiply({x}, {y})", f"np.divide({x}, {y})", f"abs({x})"))
    w.roughly(result, 8 * _spacing(result).astype(float))
