"""Sorting, searching and counting."""

from .. import exactness
from ..operands import source, target
from ..writer import require
from .arrays import is_stretched
from .registry import rule


def _sortable(w):
    """NumPy's own sorts may swap the two zeros, and complex numbers with a NaN."""
    x = source(w)
    require(not exactness.has_negative_zero(x) and not (x.kind == "c" and exactness.has_nan(x)))
    return x


@rule(1.5)
def sort(w):
    x = _sortable(w)
    require(not is_stretched(x))
    w.let(f"np.sort({x}, {w.axis(x) if w.chance(0.8) else None})")


@rule(1)
def sort_in_place(w):
    x = target(w)
    w.do(f"{x}.sort({w.axis(x)}, kind='stable')")


@rule(1)
def argsort(w):
    x = source(w)
    w.let(f"np.argsort({x}, {w.axis(x)}, kind='stable')")


@rule(0.5)
def search(w):
    w.let(
        f"np.searchsorted(np.sort({_sortable(w)}, None), {source(w)}, {w.pick('left', 'right')!r})"
    )


@rule(0.5)
def unique(w):
    w.do(f"{w.name('v')}, {w.name('v')} = np.unique({_sortable(w)}, return_counts=True)")


@rule(0.5)
def count(w):
    x = source(w, lambda term: term.kind in "iu")
    w.let(f"np.bincount(({x} & {w.pick(7, 63)}).ravel().astype('int32'))")
