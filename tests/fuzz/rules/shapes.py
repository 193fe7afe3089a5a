"""Routines that join, repeat and shift."""

from ..operands import filled, is_writable, source
from ..writer import require
from .registry import rule


@rule(3)
def join(w):
    x = source(w, lambda term: term.ndim < 4)
    pieces = ", ".join(map(str, [x, *(filled(w, x) for _ in range(w.pick(1, 1, 2, 4)))]))
    w.let(f"np.{w.pick('concatenate', 'stack')}([{pieces}], {w.axis(x)})")


@rule(2)
def repeat(w):
    x = source(w)
    require(x.size or is_writable(x))  # NumPy's tile of nothing is a view
    counts = tuple(w.pick(1, 2, 3) for _ in range(w.pick(1, 2)))
    w.let(w.pick(f"np.tile({x}, {counts})", f"np.repeat({x}, {w.pick(2, 3, 5)}, {w.axis(x)})"))


@rule(1.5)
def roll(w):
    x = source(w)
    w.let(f"np.roll({x}, {w.detail.randrange(-9, 9)}, {w.pick(None, w.axis(x), w.axis(x))})")


@rule(1.5)
def pad(w):
    x, mode = (
        source(w, lambda term: 0 < term.ndim < 4),
        w.pick("constant", "edge", "wrap", "reflect"),
    )
    w.let(f"np.pad({x}, {w.pick(1, 2, (0, 3))}, {mode!r})")


@rule(2)
def edit(w):
    x = source(w)
    axis = w.axis(x)
    require(x.ndim > 1 or x.size < 10_000)  # `tril` makes a square of a vector
    w.let(
        w.pick(
            f"np.diff({x}, {w.pick(1, 1, 2)}, {axis})",
            f"np.{w.pick('tril', 'triu')}({x}, {w.detail.randrange(-2, 3)})",
            f"np.delete({x}, {w.pick(0, 1, -1)}, {axis})",
            f"np.insert({x}, 1, {w.detail.randrange(9)}, {axis})",
            f"np.array_split({x}, 3, {axis})[1]",
        )
    )
