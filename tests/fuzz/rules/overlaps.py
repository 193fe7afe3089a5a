"""Writes whose value reads the target, in step with the write or out of step."""

from ...support import INTEGERS
from ..exactness import has_negative_zero
from ..operands import is_writable, part, subscript, target, window
from ..writer import require
from .registry import rule
from .writes import place, store


def _changed(w, x):
    """A pending value with the dtype of `x`."""
    return f"(~{x})" if x.kind in "biu" else f"({x} + {w.detail.randrange(1, 9)})"


def _joined(x, *texts):
    return (" ^ " if x.kind == "b" else " + ").join(texts)


def _windows(w, x, count):
    """Views of one shape, which cover most of `x`."""
    cuts = [min(w.pick(0, 1, 1, 2), max(n - 1, 0)) for n in x.shape]
    lengths = list(zip(x.shape, cuts, strict=True))
    return [subscript(w, x, [window(w, n, n - cut) for n, cut in lengths]) for _ in range(count)]


@rule(4)
def stencil(w):
    x = w.variable(lambda term: is_writable(term) and term.ndim)
    z, *neighbours = _windows(w, x, w.pick(3, 3, 4, 5))
    store(w, f"{place(z)} = {_joined(x, *map(str, neighbours))}")


@rule(5)
def from_itself(w):
    z = target(w)
    require(z.ndim and z.size)
    axis, changed = w.axis(z), _changed(w, z)
    values = [
        changed,
        changed,
        f"np.flip({changed}, {axis})",
        f"np.roll({z}, 1, {axis})",
        f"{changed}.T.reshape({z.shape})",
        _joined(z, z.text, f"{changed}[:1]"),
        _joined(z, z.text, f"{z}[{', '.join('0' * z.ndim)}]"),
    ]
    if z.kind != "c" and not has_negative_zero(z):
        values.append(_joined(z, z.text, f"{z}.max({axis}, keepdims=True)"))
    value = w.pick(*values)
    store(w, f"{place(z)} = {w.let(value) if w.chance(0.5) else value}")


@rule(2)
def under_large_readers(w):
    """Readers that are far larger than the target keep its buffer, and the target moves."""
    x = w.variable(lambda term: is_writable(term) and 0 < term.ndim < 4 and term.size)
    w.let(f"np.broadcast_to({_changed(w, x)}, {(5, *x.shape)}).copy()")
    z = part(w, x)
    value = w.let(_changed(w, z)) if w.chance(0.5) else _changed(w, z)
    write = w.pick(f"{place(z)} = {value}", f"{x}[[-1, 0]] = {_changed(w, x)}[0]")
    w.do(f"with relocating(): {write}")


@rule(3)
def through_another_dtype(w):
    x = w.variable(lambda t: is_writable(t) and t.kind in "iu" and t.size and t.flags.c_contiguous)
    narrow = w.pick(*(dtype.name for dtype in INTEGERS if dtype.itemsize < max(x.itemsize, 2)))
    views = [w.term(f"{x}.reshape(-1)"), w.term(f"{x}.reshape(-1).view({narrow!r})")]
    written, read = w.random.sample(views, 2)
    step = w.pick(1, 2, 4)
    count = min(-(-written.size // step), read.size, x.size // w.pick(step, step, 3))
    z = f"{written}[{w.pick(f'::{step}][:{count}', window(w, written.size, count))}]"
    store(w, f"{z} = ~{read}[{window(w, read.size, count)}]")


@rule(2)
def scatter_from_itself(w):
    x = w.variable(lambda term: is_writable(term) and term.ndim)
    x = part(w, x) if w.chance(0.3) else x
    require(x.ndim and x.size)
    length = x.shape[0]
    key = w.pick(
        f"np.arange({length})[::-1]",
        f"np.argsort(-ca.arange({length}))",
        f"indices({length}, {length}, 'int32', {w.seed()})",
    )
    w.do(f"{x}[{key}] = {w.pick(f'copied({x})', _changed(w, x))}")
