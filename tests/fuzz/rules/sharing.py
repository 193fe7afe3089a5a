"""Memory that is shared with pyopencl, and written from there."""

from ..expressions import expression
from ..operands import fresh, is_writable, source
from ..writer import require
from .registry import rule


@rule(2)
def share(w):
    x = source(w, is_writable)
    require(x.size and x.ndim and x.flags.c_contiguous)
    w.do(f"handle = ca.to_pyopencl({x})")
    if w.chance(0.5):
        w.let(expression(w, x))
        write_from_outside(w)


def _handle(w):
    require("handle" in w.numpy.names)
    return w.numpy.names["handle"].array


@rule(4)
def write_from_outside(w):
    shared = _handle(w)
    w.do(f"handle.set({fresh(w, shared.shape, shared.dtype)})")


@rule(1)
def adopt(w):
    _handle(w)
    w.let("ca.from_pyopencl(handle)")


@rule(1.5)
def drop_the_handle(w):
    _handle(w)
    w.do("del handle")
