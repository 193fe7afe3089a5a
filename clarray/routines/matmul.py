"""The generalised ufuncs that multiply: `matmul`, `vecdot`, `matvec` and `vecmat`."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import GpuArray, convert, elementwise, storage, ufuncs
from ..core.dispatch import implements
from ..graph.layout import Layout, Shape, memory_order
from ..ops.ctype import DType
from .contraction import Factor, Labels, arranged_layout, sum_of_products
from .folding import refuse_trapped_errors, single_out

# The core axes of both operands. "k" is summed, and the other axes are numbered from the end.
_CORES = {
    "matmul": ("nk", "km"),
    "vecdot": ("k", "k"),
    "matvec": ("nk", "k"),
    "vecmat": ("k", "km"),
}
_CONJUGATING = ("vecdot", "vecmat")


class _Plan(NamedTuple):
    left: Labels
    right: Labels
    output: Labels
    order: Shape


def _multiply(
    ufunc: np.ufunc,
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    axes: Any = None,
    axis: Any = None,
    keepdims: bool = False,
    casting: Any = "same_kind",
    order: str | None = "K",
    dtype: Any = None,
    subok: bool = True,
    signature: Any = None,
) -> Any:
    name = ufunc.__name__
    left, right = convert.operands(x1, x2)
    out = single_out(out)
    if dtype is not None:
        if signature is not None:
            raise TypeError("cannot specify both 'signature' and 'dtype'")
        signature = None, None, np.dtype(dtype)
    dtypes = left.dtype, right.dtype, None if out is None else out.dtype
    loop = _loop_dtype(ufunc, dtypes, casting, signature)
    refuse_trapped_errors(loop)
    if name != "vecdot" and (keepdims or axis is not None):
        raise TypeError(f"{name} takes neither axis nor keepdims")
    if axis is not None:
        if axes is not None:
            raise TypeError("cannot specify both 'axis' and 'axes'")
        axes = [axis] * (2 + keepdims)
    places = axes if axes is None else _core_places(axes)
    plan = _plan(name, left._layout, right._layout, places, keepdims, order)
    if out is not None:
        if out is x1 and name == "matmul" and right.ndim == 1:
            raise ValueError("in-place matrix multiplication needs a matrix as second operand")
        _check_core_of_out(name, out.shape, plan, left, right)
    if name in _CONJUGATING:
        left = left.conj()
    factors = Factor(left, plan.left), Factor(right, plan.right)
    result = sum_of_products(factors, plan.output, loop, plan.order)
    return result if out is None else ufuncs.deliver([result], [out])[0]


@functools.lru_cache(maxsize=1024)
def _loop_dtype(ufunc: np.ufunc, dtypes: tuple[Any, ...], casting: Any, signature: Any) -> DType:
    fixed = {} if signature is None else {"signature": signature}
    return storage.device_dtype(ufunc.resolve_dtypes(dtypes, casting=casting, **fixed)[-1])


def _core_places(axes: Any) -> tuple[Any, ...]:
    if not isinstance(axes, list):
        raise TypeError("axes should be a list.")
    return tuple(entry if isinstance(entry, tuple) else (entry,) for entry in axes)


def _labels(ndim: int, core: str, places: Shape | None) -> Labels:
    labels: list[Any] = list(range(len(core) - ndim, 0))
    if places is None:
        return (*labels, *core)
    if len(places) != len(core):
        raise np.exceptions.AxisError(f"{len(core)} core axes are needed, not {places}")
    for place, label in sorted(zip(normalize_axis_tuple(places, ndim), core, strict=True)):
        labels.insert(place, label)
    return tuple(labels)


@functools.lru_cache(maxsize=4096)
def _plan(
    name: str,
    left: Layout,
    right: Layout,
    places: tuple[Any, ...] | None,
    keepdims: bool,
    order: str | None,
) -> _Plan:
    layouts = left, right
    cores = [
        "k" if name == "matmul" and len(layout.shape) == 1 else core
        for layout, core in zip(layouts, _CORES[name], strict=True)
    ]
    core = "1" if keepdims else "".join(cores).replace("k", "")
    if places is not None and len(places) != 3 and (len(places) != 2 or name != "vecdot"):
        raise ValueError("axes should have an entry for each operand and for the result")
    places = (*(places or ()), None, None, None)
    labels = []
    for index, layout in enumerate(layouts):
        if len(layout.shape) < len(cores[index]):
            raise ValueError(f"{name}: Input operand {index} does not have enough dimensions")
        labels.append(_labels(len(layout.shape), cores[index], places[index]))
    lengths = [layout.shape[own.index("k")] for layout, own in zip(layouts, labels, strict=True)]
    if lengths[0] != lengths[1]:
        raise ValueError(
            f"{name}: Input operand 1 has a mismatch in its core dimension 0 "
            f"(size {lengths[1]} is different from {lengths[0]})"
        )

    rank = max(len(own) - len(inner) for own, inner in zip(labels, cores, strict=True))
    batch = tuple(range(-rank, 0))
    aligned = [
        arranged_layout(layout, own, (*batch, "n", "k", "m"))
        for layout, own in zip(layouts, labels, strict=True)
    ]
    shape = elementwise.broadcast_shapes([layout.shape[:rank] for layout in aligned])
    output = _labels(rank + len(core), core, places[2])
    if order in ("K", "k", None):
        slowest_first = memory_order(shape, [layout.strides[:rank] for layout in aligned])
        axes = tuple(map(output.index, (*(batch[axis] for axis in slowest_first), *core)))
    else:
        axes = storage.axis_order(fixed_order(order, layouts), len(output))
    return _Plan(labels[0], labels[1], output, axes)


def fixed_order(order: str | None, layouts: tuple[Layout, ...]) -> str | None:
    """`order`, with "A" settled by the operands."""
    if order not in ("A", "a"):
        return order
    fortran = all(layout.is_dense_in(range(len(layout.shape))[::-1]) for layout in layouts)
    return "F" if fortran else "C"


def _check_core_of_out(
    name: str, shape: Shape, plan: _Plan, left: GpuArray, right: GpuArray
) -> None:
    """Only the batch axes of a result broadcast into `out`."""
    lengths = dict(zip(plan.left + plan.right, left.shape + right.shape, strict=True))
    for label, length in zip(reversed(plan.output), reversed(shape), strict=False):
        if isinstance(label, str) and lengths.get(label, 1) != length:
            raise ValueError(f"{name}: Output operand 0 has a mismatch in a core dimension")


for _name in _CORES:
    if _ufunc := getattr(np, _name, None):  # matvec and vecmat came with NumPy 2.2
        implements(_ufunc)(functools.partial(_multiply, _ufunc))


@implements(np.linalg.matmul)
def matmul(x1: Any, x2: Any, /) -> GpuArray:
    return _multiply(np.matmul, x1, x2)


@implements(np.linalg.vecdot)
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> GpuArray:
    return _multiply(np.vecdot, x1, x2, axis=axis)
