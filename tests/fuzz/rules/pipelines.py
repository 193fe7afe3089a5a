"""Views of values that are still pending, which the compiler must push down to the loads."""

import math

from ..expressions import binary
from ..operands import fitted, operand, part, scalar, source
from ..writer import require
from .registry import rule


def _factors(w, size):
    shape = []
    for _ in range(w.pick(1, 1, 2)):
        divisors = [n for n in range(2, 65) if size % n == 0] or [1]
        shape.append(w.pick(*divisors))
        size //= shape[-1]
    shape.insert(w.random.randrange(len(shape) + 1), size)
    return tuple(shape)


def _rearranged(w, x):
    require(x.ndim)
    form = w.pick("part", "part", "transpose", "reshape", "reshape", "tile", "fold")
    if form == "part":
        return part(w, x)
    if form == "transpose":
        return w.term(f"{x}.transpose({tuple(w.random.sample(range(x.ndim), x.ndim))})")
    if form == "reshape":
        return w.term(f"{x}.reshape({w.pick((math.prod(x.shape),), _factors(w, x.size))})")
    if form == "fold" and x.kind in "biu" and x.ndim > 1:
        return w.term(f"np.bitwise_xor.reduce({x}, {w.axis(x)}, keepdims={w.chance(0.5)})")
    return w.term(w.pick(f"np.tile({x}, {w.pick(2, (2, 1))})", f"{x}.repeat(2, {w.axis(x)})"))


@rule(8)
def pipeline(w):
    x = source(w, lambda term: term.ndim)
    for _ in range(w.pick(1, 2, 2, 3, 4)):
        x = _rearranged(w, binary(w, x, operand(w, x) if w.chance(0.5) else scalar(w, x.kind)))
    w.let(binary(w, x, scalar(w, x.kind)))


@rule(3)
def one_value_read_twice(w):
    x = source(w, lambda term: term.ndim)
    x = w.let(binary(w, x, operand(w, x)))
    one = _rearranged(w, x)
    w.let(binary(w, one, fitted(w, x, one.shape)))
    if w.chance(0.6):
        w.do(f"del {x}")
