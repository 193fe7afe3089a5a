"""Reductions and scans."""

import numpy as np

from .. import exactness
from ..expressions import binary, expression
from ..operands import apart, fitted, is_writable, mask, source
from ..writer import require
from .registry import rule


def _terms(w, wanted=lambda term: True):
    x = source(w, wanted)
    return expression(w, x) if w.chance(0.3) else x


def _axes(w, x):
    if not x.ndim or w.chance(0.25):
        return None
    return w.axis(x) if w.chance(0.8) else tuple(w.random.sample(range(x.ndim), min(x.ndim, 2)))


def let_sum(w, text, largest, count, *factors):
    """A sum is kept if no order of additions rounds. Else it gets a bound for any order."""
    result = w.term(text)
    if exactness.is_exact(result.dtype, largest, *factors):
        return w.let(result)
    limits = np.finfo(result.dtype)
    require(np.all(largest < float(limits.max) / 2))
    w.roughly(
        result, (count + 2) * (float(limits.eps) * largest + float(limits.smallest_subnormal))
    )
    return None


def _use(w, x, result):
    """Combine a reduction with its own terms, as a normalisation does."""
    if result is not None and result.ndim in (0, x.ndim) and w.chance(0.5):
        w.let(binary(w, x, result))


@rule(5)
def total(w):
    x = _terms(w)
    axes, keep = _axes(w, x), w.chance(0.5)
    largest = exactness.magnitude(x).sum(axes, keepdims=keep)
    extra = w.pick("", "", "", "", f", where={mask(w, x)}", f", dtype={x.dtype.name!r}")
    text = f"{x}.sum({axes}, keepdims={keep}{extra})"
    _use(w, x, let_sum(w, text, largest, x.size // max(largest.size, 1), x))


@rule(1)
def mean(w):
    x = _terms(w)
    axes, keep = _axes(w, x), w.chance(0.5)
    largest = exactness.magnitude(x).sum(axes, keepdims=keep)
    result, count = w.term(f"{x}.mean({axes}, keepdims={keep})"), x.size // max(largest.size, 1)
    limits = np.finfo(result.dtype)
    require(count and np.all(largest < float(limits.max) / 2))
    error = float(limits.eps) * largest / count + float(limits.smallest_subnormal)
    w.roughly(result, (count + 2) * error)


@rule(4)
def extreme(w):
    x = _terms(w, lambda term: term.kind != "c")
    require(x.kind != "c")
    axes, name = _axes(w, x), w.pick("min", "max", "min", "max", "nanmin", "nanmax")
    text = f"np.{name}({x}, {axes}, keepdims={w.chance(0.5)})"
    _use(w, x, w.let(f"{text} + 0" if exactness.has_negative_zero(x) else text))


@rule(2)
def exact_in_any_order(w):
    x = _terms(w)
    names = ["any", "all", "logical_xor.reduce"]
    if x.kind in "biu":
        names += ["prod", "bitwise_xor.reduce", "bitwise_xor.reduce", "bitwise_or.reduce"]
    _use(w, x, w.let(f"np.{w.pick(*names)}({x}, {_axes(w, x)}, keepdims={w.chance(0.5)})"))


@rule(1.5)
def locate(w):
    x = _terms(w)
    axis = w.axis(x) if w.chance(0.7) else None
    w.let(f"{x}.{w.pick('argmin', 'argmax')}({axis}, keepdims={w.chance(0.3)})")


@rule(1)
def reduce_into(w):
    x = source(w, lambda term: term.kind in "biu" and term.ndim)
    call = f"{x}.{w.pick('max', 'min', 'sum')}({w.axis(x)}"
    result = w.term(f"{call})")
    z = fitted(w, w.variable(lambda t: is_writable(t) and t.dtype == x.dtype), result.shape)
    require(z.shape == result.shape and is_writable(z))
    w.do(f"{call.replace(x.text, apart(w, x, z).text, 1)}, out={z})")


@rule(2)
def running_sum(w):
    x = _terms(w)
    axis = w.axis(x) if w.chance(0.8) else None
    largest = exactness.magnitude(x).cumsum(axis)
    let_sum(w, f"{x}.cumsum({axis})", largest, x.size if axis is None else x.shape[axis], x)


@rule(1)
def accumulate(w):
    x = _terms(w, lambda term: term.kind != "c")
    require(x.kind != "c" and not exactness.has_negative_zero(x))
    names = ["maximum", "minimum", *(["multiply", "bitwise_xor"] if x.kind != "f" else [])]
    w.let(f"np.{w.pick(*names)}.accumulate({x}, {w.axis(x)})")
