"""Loops that cross the limits on depth, on pending arrays and on the size of a kernel."""

from clarray.graph.pending import REVIEW_COUNT, REVIEW_DEPTH

from ..operands import filled, is_writable, source
from ..writer import require
from .registry import rule

_MOST_ELEMENTS = 20_000


def _pair(w, wanted=lambda term: True):
    """Two variables of one shape and dtype, and an operator that is exact on them."""
    x = source(w, lambda term: wanted(term) and term.ndim and term.size)
    require(x.ndim and 0 < x.size <= _MOST_ELEMENTS)
    y = filled(w, x, lambda term: term.dtype == x.dtype)
    require(y.dtype == x.dtype)
    return w.let(x), w.let(y), "^" if x.kind == "b" else w.pick("+", "-")


def _turns(w, least):
    return w.random.randrange(least, 2 * least)


@rule(1)
def chain(w):
    x, y, op = _pair(w)
    body = w.pick(
        "{x} = {x} {op} {y}",
        "{x}, {y} = {y}, {x} {op} {y}[::-1]",
        "{x} = {y} {op} np.roll({x}, 1, 0)",
        "{x} = np.where({x} == {y}, {y}, {x} {op} {y}[i % len({y})])",
        "{x} = ({x} {op} {y})[::-1].copy()",
    )
    w.do(f"for i in range({_turns(w, REVIEW_DEPTH)}): {body.format(x=x, y=y, op=op)}")


@rule(1.5)
def repeated_writes(w):
    x, y, op = _pair(w, is_writable)
    body = w.pick(
        "{x} {op}= copied({y})",
        "{x}[1:] = {x}[:-1] {op} {y}[1:]",
        "{x}[i % len({x})] {op}= {x}[(i - 1) % len({x})] {op} {y}[0]",
        "{x}[..., i % 2::2] {op}= copied({y}[..., i % 2::2])",
        "{x}[..., i % {x}.shape[-1]] {op}= copied({y}[..., 0])",
        "{y} = {y} {op} {x}; {x}[i % len({x})] = {y}[-1]",
    )
    w.do(f"for i in range({_turns(w, REVIEW_DEPTH)}): {body.format(x=x, y=y, op=op)}")


@rule(0.5)
def many_pending(w):
    x, y, op = _pair(w, is_writable)
    count = w.pick(30, 30, REVIEW_COUNT + 20)
    w.do(f"held = [{x} {op} {y}.dtype.type(i % 100) for i in range({count})]")
    if w.chance(0.5):
        w.do(f"{x}[0] = copied({y}[-1])")
    w.do(f"for each in held: {y} = {y} {op} each")
    w.do("del held, each")
