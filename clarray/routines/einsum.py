"""`np.einsum`: reads the subscripts, and leaves the work to `contraction`."""

from __future__ import annotations

import operator
import re
import string
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..core import convert, storage, ufuncs, views
from ..core.dispatch import implements
from ..graph.layout import Layout, Shape, memory_order
from .contraction import Factor, Labels, arranged_layout, sum_of_products
from .folding import single_out
from .matmul import fixed_order

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


@implements(np.einsum)
def einsum(
    *operands: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: Any = None,
    order: str | None = "K",
    casting: Any = "safe",
) -> Any:
    """Operands are always contracted in pairs, so `optimize` changes nothing."""
    subscripts, values = _subscripts_and_values(operands)
    arrays = convert.operands(*values)
    layouts = tuple([array._layout for array in arrays])
    inputs, output, axes = _plan(subscripts, layouts, order)
    if len(arrays) == 1 and out is None and set(inputs[0]) == set(output):
        if isinstance(values[0], np.ndarray):  # a write to the view must reach it
            return np.einsum(subscripts, values[0])
        array = values[0] if values[0] is arrays[0] else convert.asarray(values[0])
        view = views.view_of(
            array, arranged_layout(array._layout, inputs[0], output), array._offset
        )
        return view if output else view[()]

    out = single_out(out)
    dtypes = [array.dtype for array in (*arrays, out) if array is not None]
    loop = storage.device_dtype(np.result_type(*dtypes) if dtype is None else dtype)
    casts = [(given, loop) for given in dtypes] + ([] if out is None else [(loop, out.dtype)])
    for source, target in casts:
        if source != target and not np.can_cast(source, target, casting):
            raise TypeError(f"einsum cannot cast {source} to {target} under the rule {casting!r}")
    if out is not None and out.ndim != len(output):
        raise ValueError(f"out has {out.ndim} dimensions, but the result has {len(output)}")
    result = sum_of_products(list(map(Factor, arrays, inputs)), output, loop, axes)
    return result if out is None else ufuncs.deliver([result], [out])[0]


def _subscripts_and_values(operands: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    if len(operands) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(operands[0], str | bytes):
        text = operands[0]
        return text if isinstance(text, str) else text.decode(), operands[1:]
    subscripts = ",".join(map(_spelled, operands[1::2]))
    if len(operands) % 2:
        return f"{subscripts}->{_spelled(operands[-1])}", operands[:-1:2]
    return subscripts, operands[::2]


def _spelled(sublist: Sequence[Any]) -> str:
    def letter(item: Any) -> str:
        if not 0 <= operator.index(item) < len(_LETTERS):
            raise ValueError(f"subscript is not within the valid range [0, {len(_LETTERS)})")
        return _LETTERS[item]

    return "".join("..." if item is ... else letter(item) for item in sublist)


def _labels(term: str, ndim: int | None = None, broadcast_rank: int = 0) -> Labels:
    """A term's letters, and negative numbers for the axes that its ellipsis stands for."""
    match = _TERM.fullmatch(term)
    if match is None:
        raise ValueError(f"einsum subscripts are letters and at most one ellipsis, not {term!r}")
    before, ellipsis, after = match.groups()
    unnamed = broadcast_rank if ndim is None else ndim - len(before + after)
    if unnamed < 0 or (unnamed and not ellipsis):
        wanted = len(before + after) + unnamed
        raise ValueError(f"einsum subscripts {term!r} do not fit {wanted} dimensions")
    return (*before, *range(-unnamed, 0), *after)


@lru_cache(maxsize=4096)
def _plan(
    subscripts: str, layouts: tuple[Layout, ...], order: str | None
) -> tuple[tuple[Labels, ...], Labels, Shape]:
    """The labels of the operands and of the result, and the result's memory order."""
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) != len(layouts):
        raise ValueError(f"the subscripts are for {len(terms)} operands, not {len(layouts)}")
    inputs = tuple(map(_labels, terms, [len(layout.shape) for layout in layouts]))
    lengths = _lengths(inputs, layouts)
    letters = Counter(label for labels in inputs for label in labels if isinstance(label, str))
    if not arrow:
        wanted = "..." + "".join(sorted(label for label in letters if letters[label] == 1))
    output = _labels(wanted, broadcast_rank=len(lengths) - len(letters))
    if len(set(output)) < len(output) or not lengths.keys() >= set(output):
        raise ValueError(f"each output subscript in {wanted!r} must be in an input, and given once")
    if order not in ("K", "k", None):
        return inputs, output, storage.axis_order(fixed_order(order, layouts), len(output))
    every = (*output, *sorted(letters.keys() - output))
    strides = [arranged_layout(*each, every).strides for each in zip(layouts, inputs, strict=True)]
    axes = memory_order(tuple(lengths[label] for label in every), strides)
    return inputs, output, tuple(axis for axis in axes if axis < len(output))


def _lengths(inputs: Sequence[Labels], layouts: Sequence[Layout]) -> dict[Hashable, int]:
    lengths: dict[Hashable, int] = {}
    for index, (labels, layout) in enumerate(zip(inputs, layouts, strict=True)):
        own: dict[Hashable, int] = {}
        for label, length in zip(labels, layout.shape, strict=True):
            known = lengths.get(label, 1)
            if own.setdefault(label, length) != length or len({known, length} - {1}) > 1:
                raise ValueError(
                    f"axis {label!r} of operand {index} has length {length}, and {known} elsewhere"
                )
            lengths[label] = length if known == 1 else known
    return lengths
