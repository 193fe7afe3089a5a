"""`bincount` and the histograms. Bin edges are few, so NumPy makes and checks them on the host."""

from __future__ import annotations

import math
import operator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import GpuArray, convert, elementwise, primitives, storage
from ..core.dispatch import implements
from ..graph.layout import contiguous
from ..ops.ctype import FLOAT32, FLOAT64, INT32, DType
from ..ops.formula import Formula, formula
from ..runtime.errors import NotOnDevice
from .bin_totals import bin_totals
from .ranges import on_host
from .sort_keys import keys_of

_BYTE_VALUES = 256


@implements(np.bincount)
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> GpuArray:
    is_empty_list = isinstance(x, list | tuple) and not x
    indices, *given = convert.operands(x, *[] if weights is None else [weights])
    if indices.ndim != 1 or any(each.shape != indices.shape for each in given):
        raise ValueError("bincount takes a 1-D array, and weights of the same shape")
    if indices.dtype.kind not in "biu" and not is_empty_list:
        raise TypeError(f"Cannot cast array data from {indices.dtype!r} to int64 safely")
    if any(each.dtype.kind == "c" for each in given):
        raise TypeError("Cannot cast complex weights to float64 safely")
    if (length := operator.index(minlength)) < 0:
        raise ValueError("'minlength' must not be negative")
    if not indices.size:
        return bin_totals(indices, length)
    if indices.dtype.kind == "b":
        indices = indices.astype(np.uint8)
    if indices.dtype == np.uint8 and not given:  # counting finds the largest too
        counts = bin_totals(indices, max(length, _BYTE_VALUES))
        if length >= _BYTE_VALUES:
            return counts
        return counts[: max(length, np.flatnonzero(counts.to_numpy())[-1] + 1)].copy()
    least, most = _extremes(indices).tolist()
    if least < 0:
        raise ValueError("'list' argument must have no negative elements")
    return bin_totals(indices, max(length, most + 1), *given)


def _extremes(values: GpuArray) -> NDArray[Any]:
    """The least and the greatest value, from one pass."""
    found = values.min(), values.max()
    storage.evaluate(*found)
    return np.array([each.to_numpy() for each in found])


def _stand_in(values: GpuArray, bins: Any, limits: Any) -> NDArray[Any]:
    """A tiny host array from which NumPy makes the same edges as from `values`."""
    if isinstance(bins, str):
        raise NotOnDevice("the rules that choose a bin width have no kernel")
    if values.dtype.kind == "c":
        raise NotOnDevice("a histogram of complex numbers has no kernel")
    needs_values = limits is None and np.ndim(bins) == 0 and values.size
    return _extremes(values) if needs_values else np.empty(0, values.dtype)


def _flat_operands(a: Any, weights: Any) -> tuple[GpuArray, GpuArray | None]:
    if weights is None:
        return convert.operands(a)[0].reshape(-1), None
    values, amounts = convert.operands(a, weights)
    if amounts.shape != values.shape:
        raise ValueError("weights should have the same shape as the values")
    return values.reshape(-1), amounts.reshape(-1)


def _edges(values: GpuArray, bins: Any, limits: Any) -> NDArray[Any]:
    stand_in = _stand_in(values, bins, limits)
    return np.histogram_bin_edges(stand_in, on_host(bins), on_host(limits))


@cache
def _placing(real: DType) -> tuple[Formula, Formula]:
    """A guess at the bin from (x, first edge, scale, last bin), and then the bin itself."""
    guess = "convert_int$N(fmin(fmax(($0 - $1) * $2, ($T)(0)), $3))"
    # Operands: x, the guess, its two edges, the outer edges and the count. A true mask is -1.
    moved = "min($1 + convert_int$N($0 < $2) - convert_int$N($0 >= $3), $6 - 1)"
    placed = f"convert_int$N(($0 >= $4) & ($0 <= $5)) ? {moved} : $6"
    return (
        formula("bin", guess, (real,) * 4, INT32, 3),
        formula("bin", placed, (real, INT32, real, real, real, real, INT32), INT32, 6),
    )


def _bin_of(values: GpuArray, edges: NDArray[Any]) -> Any:
    """Each value's bin, or the number of bins if it has none. The last bin has both its edges."""
    count = len(edges) - 1
    common = np.result_type(values.dtype, edges.dtype)
    real = np.result_type(common, FLOAT32)
    with np.errstate(all="ignore"):
        marks = edges.astype(real)
        scale = real.type(count) / (marks[-1] - marks[0])
        shortfall = np.arange(count + 1) - np.floor((marks - marks[0]) * scale)
    is_exact = common.kind == "f" or abs(marks).max() < 2**53
    # If the guess at each edge is right or one short, no value's guess is off by more than one.
    if is_exact and count < 2**24 and ((shortfall == 0) | (shortfall == 1)).all():
        guessing, correcting = _placing(real)
        guess = elementwise.apply(guessing, values, marks[0], scale, count - 1)
        table = storage.upload_operand(marks, values.device)
        around = (primitives.gather(table, [guess + shift]) for shift in (0, 1))
        return elementwise.apply(correcting, values, guess, *around, marks[0], marks[-1], count)
    inside = (values >= edges[0]) & (values <= edges[-1])
    return np.where(inside, np.searchsorted(edges[1:-1], values, "right"), count)


def _totals(places: Any, count: int, weights: GpuArray | None) -> GpuArray:
    """The narrowest indices are the quickest to store and to read."""
    return bin_totals(places.astype(np.min_scalar_type(count)), count, weights)


def _integer_totals(places: Any, count: int, weights: GpuArray) -> GpuArray:
    """Totals that wrap in the weights' dtype. Sums of 16 bits at a time are exact in float64."""
    bits = weights.astype(np.uint64)
    totals: Any = 0
    for shift in range(0, 8 * weights.itemsize, 16):
        part = _totals(places, count, (bits >> shift).astype(np.uint16))
        totals = totals + (part.astype(np.uint64) << shift)
    return totals.astype(weights.dtype)


def _count_bytes(values: GpuArray, edges: NDArray[Any]) -> GpuArray:
    """Count each of the 256 values, and then share those counts out."""
    counts = bin_totals(values if values.dtype.kind == "u" else keys_of(values), _BYTE_VALUES)
    possible = np.arange(_BYTE_VALUES) + np.iinfo(values.dtype).min
    cuts = np.append(possible.searchsorted(edges[:-1]), possible.searchsorted(edges[-1], "right"))
    ends = storage.upload_operand(cuts.astype(np.int16), values.device)
    below: Any = np.where(ends > 0, primitives.gather(counts.cumsum(), [ends - 1]), 0)
    return below[1:] - below[:-1]


@implements(np.histogram_bin_edges)
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> GpuArray:
    values, _ = _flat_operands(a, weights)
    return convert.asarray(_edges(values, bins, range), device=values.device)


@implements(np.histogram)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[GpuArray, GpuArray]:
    values, amounts = _flat_operands(a, weights)
    edges = _edges(values, bins, range)
    on_device, count = convert.asarray(edges, device=values.device), max(len(edges) - 1, 0)
    if amounts is None and values.itemsize == 1 and values.dtype.kind != "b" and count:
        totals = _count_bytes(values, edges)
    else:
        places = _bin_of(values, edges) if count else values
        if amounts is None:
            totals = _totals(places, count, None)
        elif amounts.dtype.kind in "iu" and np.ndim(bins):  # NumPy sums floats for equal bins only
            totals = _integer_totals(places, count, amounts)
        else:
            totals = _totals(places, count, amounts.real).astype(amounts.dtype, copy=False)
            if amounts.dtype.kind == "c":
                totals.imag = _totals(places, count, amounts.imag)
    if density:
        totals = totals / np.diff(edges).astype(FLOAT64) / totals.sum()
    return totals, on_device


def _joint_histogram(
    columns: list[GpuArray], bins: Any, limits: Any, density: Any, weights: Any
) -> tuple[GpuArray, list[GpuArray]]:
    dimensions, dtype = len(columns), np.result_type(*(each.dtype for each in columns))
    bins = on_host(bins)
    bins = bins if np.iterable(bins) else [bins] * dimensions
    limits = [None] * dimensions if limits is None else on_host(limits)
    if len(bins) != dimensions or len(limits) != dimensions:
        raise ValueError("bins and range must have one entry for each dimension of the sample")
    all_edges: list[NDArray[Any]] = []
    for column, its_bins, its_limits in zip(columns, bins, limits, strict=True):
        stand_in = _stand_in(column, its_bins, its_limits).astype(dtype)[:, None]
        all_edges += np.histogramdd(stand_in, [its_bins], [its_limits])[1]
    shape = [len(edges) - 1 for edges in all_edges]
    size = math.prod(shape)
    columns[0].device.pool.check_size(contiguous(FLOAT64, tuple(shape)).nbytes)
    places: Any = 0
    inside: Any = True
    for column, edges, count in zip(columns, all_edges, shape, strict=True):
        place = _bin_of(column.astype(dtype, copy=False), edges).astype(
            primitives.index_dtype(size)
        )
        places, inside = places * count + place, inside & (place < count)
    amounts = _flat_operands(columns[0], weights)[1]
    if amounts is not None:
        amounts = amounts.astype(FLOAT64, casting="safe", copy=False)
    totals = _totals(np.where(inside, places, size), size, amounts).reshape(shape).astype(FLOAT64)
    if density:
        whole = totals.sum()
        for widths in np.ix_(*map(np.diff, all_edges)):
            totals = totals / widths
        totals = totals / whole
    return totals, [convert.asarray(edges, device=totals.device) for edges in all_edges]


@implements(np.histogramdd)
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[GpuArray, list[GpuArray]]:
    """`sample` is an array of points, or a sequence of coordinate arrays."""
    (array,) = convert.operands(sample)
    columns = array.T if len(getattr(sample, "shape", ())) == 2 else np.atleast_2d(array)
    if columns.ndim != 2:
        raise ValueError("the sample must have one or two axes")
    return _joint_histogram(list(columns), bins, range, density, weights)


@implements(np.histogram2d)
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[GpuArray, ...]:
    columns = convert.operands(x, y)
    if columns[0].ndim != 1 or columns[0].shape != columns[1].shape:
        raise ValueError("x and y must be 1-D and have the same length")
    bins = on_host(bins)
    if hasattr(bins, "__len__") and len(bins) > 2:  # edges for both axes
        bins = [bins, bins]
    totals, edges = _joint_histogram(columns, bins, range, density, weights)
    return totals, *edges
