"""Matrix products."""

import numpy as np

from .. import exactness
from ..operands import filled, shaped, source
from ..writer import require
from .reductions import let_sum
from .registry import rule

_MOST_PRODUCTS = 3e7


def _let_product(w, template, x, y):
    require(exactness.is_finite(x, y))
    sizes = {"np": np, "x": exactness.magnitude(x), "y": exactness.magnitude(y)}
    largest, text = eval(template.format("x", "y"), sizes), template.format(x, y)
    inexact = w.term(text).kind in "fc"
    # The sign of a zero depends on whether BLAS starts its sum from the first term.
    let_sum(w, f"({text}) + 0" if inexact else text, largest, 2 * max(*x.shape, x.size), x, y)


@rule(2)
def matrix_product(w):
    x = source(w, lambda term: term.ndim)
    require(x.ndim)
    columns = w.pick((), (1,), (3,), (min(w.shape),), (min(w.shape),))
    require(x.size * max(columns, default=1) < _MOST_PRODUCTS)
    y = filled(w, shaped((x.shape[-1], *columns)))
    _let_product(w, w.pick("{} @ {}", "{} @ {}", "np.dot({}, {})"), x, y)


@rule(1)
def contraction(w):
    x = source(w, lambda term: term.ndim)
    require(x.ndim)
    templates = "np.vdot({}, {})", "np.vecdot({}, {})", "np.einsum('...i,...i', {}, {})"
    _let_product(w, w.pick(*templates), x, filled(w, x))
