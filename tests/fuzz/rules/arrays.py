"""New arrays and copies."""

import math

from ..exactness import casts_alike
from ..operands import fresh, scalar, source
from ..writer import require
from .registry import rule


def _shape(w):
    shape = list(w.shape)
    if w.arrays() and w.chance(0.4):
        return w.pick(shape[::-1], shape[1:], shape[:-1], [n + 2 for n in shape], [*shape[:-1], 1])
    return shape


def is_stretched(term):
    """A copy of such a view has a memory order of its own: see docs/differences.md."""
    return any(n > 1 and not stride for n, stride in zip(term.shape, term.strides, strict=True))


@rule(3)
def upload(w):
    shape = _shape(w)
    host = f"{fresh(w, shape[::-1])}.T" if w.chance(0.15) else fresh(w, shape)
    w.let(f"ca.asarray({host})")


@rule(2)
def generated(w):
    shape, dtype = tuple(_shape(w)), w.dtype()
    w.let(
        w.pick(
            f"ca.zeros({shape}, {dtype!r}, order={w.pick(*'CCF')!r})",
            f"ca.full({shape}, {w.detail.randrange(9)}, {dtype!r})",
            f"ca.arange({math.prod(shape)}).reshape({shape}).astype({dtype!r})",
            f"ca.arange({math.prod(shape)}, dtype='int32').reshape({shape})",
            f"ca.eye({w.shape[0] % 99}, {w.shape[-1] % 99}, {w.pick(-1, 0, 2)}, {dtype!r})",
        )
    )


@rule(1)
def like(w):
    x = source(w)
    value = scalar(w, x.kind)
    require(not is_stretched(x) and casts_alike(value, x.dtype))
    w.let(w.pick(f"np.zeros_like({x})", f"np.ones_like({x})", f"np.full_like({x}, {value})"))


@rule(3)
def copy(w):
    x, order = source(w), w.pick(*"CCFKA")
    require(order != "K" or not is_stretched(x))
    w.let(w.pick(f"{x}.copy({order!r})", f"{x}.copy({order!r})", f"{x}.flatten({order!r})"))


@rule(3)
def cast(w):
    x, dtype = source(w), w.dtype()
    require(not is_stretched(x))
    w.let(f"{x}.astype({dtype!r})" if casts_alike(x, dtype) else f"ca.astype({x}, {dtype!r})")
