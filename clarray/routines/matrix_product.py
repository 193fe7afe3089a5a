"""Brings a product of matrices of any dtype to the tiled kernel, or to the host's BLAS."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..core import GpuArray, convert, elementwise, kernels, primitives, storage
from ..graph.layout import contiguous
from ..ops.ctype import FLOAT32, INT32, DType, part_dtype
from ..ops.formula import Formula, formula, select
from ..runtime.device import Device
from .folding import fold
from .tiled_product import partial_products


def tile_dtype(dtype: DType) -> DType:
    """Narrow integers wrap alike in 32 bits. A sum of ones is never zero, which is `or`."""
    if dtype.itemsize >= 4:
        return dtype
    return INT32 if dtype.kind in "iu" else FLOAT32


def uses_blas(device: Device, dtype: DType) -> bool:
    return dtype.kind in "fc" and device.shares_host_memory and not device.traits.gpu


def matrix_product(left: GpuArray, right: GpuArray) -> GpuArray:
    """`left @ right` in C order. Both have one `tile_dtype`, the same two batch axes and a size."""
    if uses_blas(left.device, left.dtype):
        return _blas_product(left, right)
    if left.dtype.kind == "c":
        return matrix_product(*_as_real(left, right)).view(left.dtype)
    parts = partial_products(left, right)
    return parts if parts.ndim == left.ndim else add_up(parts, (0,))


def add_up(terms: GpuArray, axes: tuple[int, ...]) -> GpuArray:
    """The sum over `axes` in the terms' own dtype."""
    return fold(np.add, terms, axes, terms.dtype)


def _blas_product(left: GpuArray, right: GpuArray) -> GpuArray:
    layout = contiguous(left.dtype, (*left.shape[:-1], right.shape[-1]))
    result = storage.allocate(layout, left.device)
    arrays = _for_blas(left), _for_blas(right), result
    with kernels.host_views("matmul", *arrays) as (a, b, out), np.errstate(all="ignore"):
        np.matmul(a, b, out=out)
    return result


def _for_blas(matrices: GpuArray) -> GpuArray:
    """BLAS takes rows or columns without gaps, which do not overlap."""
    layout = matrices._layout
    (step, length), (pitch, _) = sorted(zip(layout.strides[-2:], layout.shape[-2:], strict=True))
    return matrices if step == 1 and pitch >= length else matrices.copy()


def _as_real(left: GpuArray, right: GpuArray) -> tuple[GpuArray, GpuArray]:
    """Real matrices whose product holds the complex one, at the same count of multiplications.

    The imaginary part of each left element meets a second row: the right one times i.
    """
    dtype, rows = left.dtype, right[..., None, :]
    is_second = primitives.positions((2, 1), INT32, left.device)
    turned = elementwise.apply(_times_i(dtype), rows)
    pairs = elementwise.apply(select(dtype), is_second, turned, rows, order=tuple(range(rows.ndim)))
    real = part_dtype(dtype)
    doubled = pairs.reshape(*right.shape[:-2], -1, right.shape[-1])
    return convert.asarray(left, order="C").view(real), doubled.view(real)


@cache
def _times_i(dtype: DType) -> Formula:
    return formula("times_i", "complex_$t(-$0.im, $0.re)", (dtype,), dtype)
