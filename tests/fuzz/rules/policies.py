"""Overflow, rounding and scale."""

from ... import exact
from ...support import INTEGERS
from ..operands import is_writable, mask, operand, source, target
from ..writer import require
from .arrays import is_stretched
from .registry import rule

_MOST_ELEMENTS = 3000  # the oracle works in Python's fractions


def _is_integer(term):
    return term.kind in "iu"


def _overflow(w):
    return f"overflow={w.pick('saturate', 'saturate', 'wrap')!r}"


@rule(4)
def arithmetic(w):
    z = target(w) if w.chance(0.3) else source(w, _is_integer)
    require(_is_integer(z) and z.size <= _MOST_ELEMENTS)
    x = operand(w, z, _is_integer)
    y = operand(w, z, _is_integer) if w.chance(0.7) else w.term(str(w.detail.randrange(-300, 300)))
    name = w.pick(*(name for name in exact.OPERATIONS if name != "power"), "add", "multiply")
    keywords = [_overflow(w)]
    if name in ("multiply", "divide"):
        scale = w.pick("1", "3", "Fraction(1, 255)", "Fraction(1, 256)", "Fraction(-5, 6)")
        keywords += [f"rounding={w.pick(*exact.ROUND)!r}", f"scale={scale}"]
    if is_writable(z) and w.chance(0.4):
        where = [f"where={mask(w, z)}"] * w.chance(0.3)
        w.do(f"ca.{name}({x}, {y}, {', '.join([*keywords, *where])}, out={z})")
    else:
        dtype = w.pick(x.dtype, x.dtype, *INTEGERS).name
        w.let(f"ca.{name}({x}, {y}, {', '.join(keywords)}, dtype={dtype!r})")


@rule(1.5)
def convert(w):
    x = source(w, lambda term: term.kind in "iuf")
    require(x.size <= _MOST_ELEMENTS and not is_stretched(x))
    policy = f"{_overflow(w)}, rounding={w.pick(*exact.ROUND)!r}"
    w.let(f"ca.astype({x}, {w.pick(*INTEGERS).name!r}, {policy})")
