"""Host arrays as operands and as targets. They change after the call, which must not show."""

from ..expressions import binary, binary_name
from ..operands import fitted, fresh, operand, source, target
from .registry import rule
from .writes import place


def overwrite(w, host):
    w.do(f"{host}[...] = {w.pick(0, 1)}")


def _host_like(w, x):
    shape = w.pick(x.shape, x.shape, x.shape[-1:], tuple(n + 1 for n in x.shape))
    return w.let(fresh(w, shape, w.pick(x.dtype, x.dtype, None)), "h")


@rule(2)
def host_operand(w):
    x = source(w)
    host = _host_like(w, x)
    w.let(binary(w, x, fitted(w, host, x.shape)))
    overwrite(w, host)
    if w.chance(0.3):
        w.let(binary(w, x, fitted(w, host, x.shape)))


@rule(1)
def host_value(w):
    x = target(w)
    host = w.let(fresh(w, w.pick(x.shape, x.shape[-1:]), x.dtype), "h")
    w.do(f"{place(x)} = {host}")
    overwrite(w, host)


@rule(0.5)
def host_source(w):
    host = _host_like(w, w.variable())
    w.let(f"ca.asarray({host})")
    overwrite(w, host)


@rule(1)
def host_target(w):
    x = source(w)
    host, y = w.let(fresh(w, x.shape, x.dtype), "h"), operand(w, x)
    y = w.pick(y, host)
    w.do(f"np.{binary_name(w, x, y)}({x}, {y}, out={host})")
