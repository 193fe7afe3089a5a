"""`dot` and its relatives."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ..core import GpuArray, convert, dispatch, elementwise, ufuncs, writes
from ..core.dispatch import implements
from ..graph.layout import Shape
from ..runtime.errors import NotOnDevice
from .contraction import Factor, sum_of_products


def _over_axes(a: GpuArray, b: GpuArray, a_axes: Shape, b_axes: Shape) -> GpuArray:
    """Sum over these pairs of axes. The result has the other axes of `a`, then those of `b`."""
    left, right = tuple(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for a_axis, b_axis in zip(a_axes, b_axes, strict=True):
        if a.shape[a_axis] != b.shape[b_axis]:
            raise ValueError(
                f"shapes {a.shape} and {b.shape} not aligned: "
                f"{a.shape[a_axis]} (dim {a_axis}) != {b.shape[b_axis]} (dim {b_axis})"
            )
        right[b_axis] = a_axis
    output = tuple([label for label in (*left, *right) if label not in a_axes])
    factors = Factor(a, left), Factor(b, tuple(right))
    return sum_of_products(factors, output, np.promote_types(a.dtype, b.dtype))


def _into_exact_out(result: GpuArray, out: Any) -> Any:
    if out is None:
        return result
    writes.check_writable(out, "output array")
    ufuncs.normalize_out(out)
    if (out.shape, out.dtype) != (result.shape, result.dtype) or not out.flags.c_contiguous:
        raise ValueError(
            f"output array must be C-contiguous, of shape {result.shape} and dtype {result.dtype}"
        )
    ufuncs.deliver([result], [out])
    return out if out.ndim else result


@implements(np.dot)
def dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b = convert.operands(a, b)
    axes = ((a.ndim - 1,), (max(b.ndim - 2, 0),)) if a.ndim and b.ndim else ((), ())
    return _into_exact_out(_over_axes(a, b, *axes), out)


@implements(np.inner)
def inner(a: Any, b: Any, /) -> GpuArray:
    a, b = convert.operands(a, b)
    axes = ((a.ndim - 1,), (b.ndim - 1,)) if a.ndim and b.ndim else ((), ())
    return _over_axes(a, b, *axes)


@implements(np.vdot)
def vdot(a: Any, b: Any, /) -> GpuArray:
    a, b = convert.operands(a, b)
    if a.shape != b.shape:
        a, b = a.reshape(-1), b.reshape(-1)
    axes = tuple(range(a.ndim))
    return _over_axes(a.conj(), b, axes, axes)


@implements(np.tensordot, np.linalg.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> GpuArray:
    a, b = convert.operands(a, b)
    given = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    a_axes, b_axes = (
        normalize_axis_tuple(own, array.ndim) for own, array in zip(given, (a, b), strict=True)
    )
    if len(a_axes) != len(b_axes):
        raise ValueError("shape-mismatch for sum")
    return convert.asarray(_over_axes(a, b, a_axes, b_axes))


@implements(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> Any:
    a, b = convert.operands(a, b)
    return np.multiply(a.reshape(-1, 1), b.reshape(1, -1), out=out)


@implements(np.linalg.outer)
def outer_of_vectors(x1: Any, x2: Any, /) -> GpuArray:
    x1, x2 = convert.operands(x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"both arrays must have one dimension, not {x1.ndim} and {x2.ndim}")
    return outer(x1, x2)


@implements(np.kron)
def kron(a: Any, b: Any) -> GpuArray:
    a, b = convert.operands(a, b)
    ndim = max(a.ndim, b.ndim)
    if not a.ndim or not b.ndim:
        return a * b
    # Each axis of the result is an axis of `a` and then the matching one of `b`.
    left = Factor(a, tuple(range(2 * (ndim - a.ndim), 2 * ndim, 2)))
    right = Factor(b, tuple(range(2 * (ndim - b.ndim) + 1, 2 * ndim, 2)))
    dtype = np.promote_types(a.dtype, b.dtype)
    blocks = sum_of_products((left, right), tuple(range(2 * ndim)), dtype)
    return blocks.reshape(list(map(operator.mul, blocks.shape[::2], blocks.shape[1::2])))


@implements(np.cross)
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> GpuArray:
    a, b = convert.operands(a, b)
    if axis is not None:
        axisa = axisb = axisc = axis
    if not a.ndim or not b.ndim:
        raise ValueError("At least one array has zero dimension")
    a, b = (np.moveaxis(array, own, -1) for array, own in ((a, axisa), (b, axisb)))
    lengths = {a.shape[-1], b.shape[-1]}
    if not lengths <= {2, 3}:
        raise ValueError("incompatible dimensions for cross product (dimension must be 3)")
    if 2 in lengths:
        raise NotOnDevice("NumPy has deprecated the cross product of 2-vectors")
    ndim = len(elementwise.broadcast_shapes([a.shape, b.shape]))
    axisc = normalize_axis_index(axisc, ndim, "axisc")
    pairs = (1, 2), (2, 0), (0, 1)
    components = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in pairs]
    vectors: Any = convert.asarray(np.stack(components, -1), order="C")
    return np.moveaxis(vectors, -1, axisc)


@implements(np.linalg.cross)
def cross_of_3_vectors(x1: Any, x2: Any, /, *, axis: int = -1) -> GpuArray:
    x1, x2 = convert.operands(x1, x2)
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(
            f"both vectors need 3 components, not {x1.shape[axis]} and {x2.shape[axis]}"
        )
    return cross(x1, x2, axis=axis)


@implements(np.trace)
def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    return np.diagonal(convert.asarray(a), offset, axis1, axis2).sum(-1, dtype, out)


@implements(np.linalg.trace)
def trace_of_matrices(x: Any, /, *, offset: int = 0, dtype: Any = None) -> GpuArray:
    return trace(x, offset, -2, -1, dtype)


@implements(np.linalg.multi_dot)
def multi_dot(arrays: Sequence[Any], *, out: Any = None) -> Any:
    chain = convert.operands(*arrays)
    if len(chain) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(chain) == 2:
        return dot(chain[0], chain[1], out)
    factors = []
    for index, array in enumerate(chain):
        labels: Shape = index, index + 1
        if array.ndim == 1 and index in (0, len(chain) - 1):
            labels = (index or 1,)
        if array.ndim != len(labels):
            raise np.linalg.LinAlgError(f"a matrix is needed, not {array.ndim} dimensions")
        if index and array.shape[0] != chain[index - 1].shape[-1]:
            raise ValueError(f"shapes {chain[index - 1].shape} and {array.shape} not aligned")
        factors.append(Factor(array, labels))
    output = factors[0].labels[:-1] + factors[-1].labels[1:]
    dtype = np.result_type(*(array.dtype for array in chain))
    return _into_exact_out(sum_of_products(factors, output, dtype), out)


@implements(np.linalg.matrix_power)
def matrix_power(a: Any, n: Any) -> GpuArray:
    square = convert.asarray(a)
    if square.ndim < 2 or square.shape[-1] != square.shape[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    exponent = operator.index(n)
    if exponent < 0:
        raise NotOnDevice("a matrix is inverted on the host")
    if exponent == 0:
        identity = dispatch.call(
            np.eye, square.shape[-1:], {"device": square.device, "dtype": bool}
        )
        return convert.full(square.shape, identity, square.dtype)
    result = square
    for bit in f"{exponent:b}"[1:]:
        result = result @ result @ square if bit == "1" else result @ result
    return result
