"""Calls that NumPy refuses. Other rules make more of them by chance."""

from ..operands import target
from ..writer import require
from .registry import rule

_REFUSED = """
{x}[...] = ca.ones({longer})
{x}[...] += ca.ones({longer}, {x}.dtype)
np.add({x}, 1, out={x}[None][:0, ...].T, where=ca.ones({longer}, bool))
np.multiply({x}[None], ca.ones({wider}, {x}.dtype), out={x})
np.add({x}, 1, out={x}, where={x}.astype('complex64'))
np.add({x}, ca.ones((), 'complex128'), out={x}.real)
{x}[{length}] = 1
{x}[[0, {length}]] = 1
{x}[ca.asarray([0, -{length} - 1, 0])] = 1
{x}[ca.asarray([0, {length}])] += {x}.dtype.type(1)
{x}[ca.ones({length} + 1, bool)] = 1
{x}[ca.asarray([0.0])] = 1
{x}[[0, 0, 0]] = ca.ones((2, *{x}.shape[1:]), {x}.dtype)
np.add.at({x}, ca.asarray([0, {length}]), {x}.dtype.type(1))
np.broadcast_to({x}, {x}.shape)[...] = 1
np.copyto({x}.real, {x} * 1j)
np.concatenate([{x}, {x}], out={x})
{x}.sum({x}.ndim, out={x})
{x}.cumsum(0, out={x}[1:])
{x}.sort({x}.ndim)
{x}.reshape({x}.size + 1)
{x}[...] = "one"
"""


@rule(3)
def refused(w):
    x = target(w)
    require(x.ndim and min(x.shape) > 1)
    longer, wider = (*x.shape[:-1], x.shape[-1] + 1), (2, *x.shape)
    code = w.pick(*_REFUSED.strip().splitlines())
    w.do(code.format(x=x, length=x.shape[0], longer=longer, wider=wider))
