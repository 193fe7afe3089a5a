"""Dropping references, and forcing values."""

from ..operands import source
from ..writer import require
from .registry import rule
from .views import element


@rule(6)
def forget(w):
    require(len(w.arrays()) > 2)
    w.do(f"del {w.pick(*w.arrays()[:-1])}")


@rule(4)
def evaluate(w):
    w.do(f"ca.evaluate({', '.join(w.variable().text for _ in range(w.pick(1, 1, 2, 3)))})")


@rule(1)
def evaluate_all(w):
    w.do("ca.synchronize()")


@rule(2)
def download(w):
    w.let(f"np.array({source(w)}, order='C')", "h")


@rule(1)
def download_an_element(w):
    w.let(f"np.array({element(w, w.variable())}.item())", "h")


@rule(0.3)
def explain(w):
    w.do(f"ca.explain({w.variable()})")
