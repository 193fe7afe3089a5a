"""Views that a variable holds, through which later steps read and write."""

from ...support import DTYPES
from ..operands import part, source
from ..writer import require
from .registry import rule


def _array(w):
    return source(w, lambda term: term.ndim)


@rule(5)
def sliced(w):
    w.let(part(w, w.variable(lambda term: term.ndim)))


@rule(3)
def permuted(w):
    x = _array(w)
    axes = tuple(w.random.sample(range(x.ndim), x.ndim))
    w.let(
        w.pick(
            f"{x}.transpose({axes})",
            f"np.flip({x}, {w.pick(None, w.axis(x))})",
            f"np.moveaxis({x}, {w.axis(x)}, {w.axis(x)})",
            f"np.rot90({x}, {w.pick(1, 2, 3)})",
            f"np.expand_dims({x}, {w.axis(x)})" if x.ndim < 4 else f"{x}.squeeze()",
        )
    )


@rule(4)
def reshaped(w):
    x, channels = source(w), w.pick(2, 3, 4)
    order = w.pick(*"CCCF")
    shapes = [x.shape[::-1], (-1,), (*x.shape[:1], -1), (-1, *x.shape[-1:])]
    whole = x.size - x.size % channels
    w.let(
        w.pick(
            f"{x}.reshape({w.pick(*shapes)}, order={order!r})",
            f"{x}.reshape({w.pick(*shapes)})",
            f"{x}.ravel({w.pick(*'CFK')!r})",
            f"{x}.reshape(-1)[:{whole}].reshape({w.pick((-1, channels), (channels, -1))})",
        )
    )


@rule(1)
def stretched(w):
    x = source(w, lambda term: term.ndim < 4)
    shape = (w.pick(1, 2, 3, 7), *(w.pick(1, 3, 6) if n == 1 else n for n in x.shape))
    w.let(f"np.broadcast_to({x}, {shape})")


@rule(2)
def retyped(w):
    x = w.variable(lambda term: term.kind != "b" and term.ndim)
    dtype = w.pick(*DTYPES[1:])
    start = x.__array_interface__["data"][0] if x.size else 0
    aligned = not any(step % dtype.itemsize for step in (start, *x.strides[:-1]))
    require(aligned or dtype.itemsize <= x.itemsize)
    w.let(f"{x}.view({dtype.name!r})")


@rule(2)
def complex_part(w):
    w.let(f"{source(w, lambda term: term.kind == 'c')}.{w.pick('real', 'imag')}")


@rule(1)
def diagonal(w):
    x = source(w, lambda term: term.ndim > 1)
    w.let(f"{x}.diagonal({w.pick(0, 0, 1, -2)}, {w.pick('0, 1', '-1, 0', '-2, -1')})")


@rule(1)
def sliding_windows(w):
    x = source(w, lambda term: 0 < term.ndim < 4)
    w.let(f"np.lib.stride_tricks.sliding_window_view({x}, {w.pick(2, 3, 5)}, {w.axis(x)})")


def element(w, x):
    require(x.size)
    return f"{x}[{', '.join(str(w.detail.randrange(-n, n)) for n in x.shape) or '()'}]"


@rule(2)
def snapshot(w):
    w.let(element(w, w.variable()))
