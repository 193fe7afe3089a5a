"""Scalar operands, which reach a kernel as arguments."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..graph.layout import contiguous
from ..graph.node import Node, Role, Spec, spec
from ..ops.ctype import DType

PYTHON_SCALARS = (bool, int, float, complex)
PACKING_ERRORS = (struct.error, OverflowError, TypeError)
"""What `Constant.pack` raises for a value that NumPy must judge."""
_STRUCT_CODES = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I",
                 "i8": "q", "u8": "Q", "f4": "f", "f8": "d"}  # fmt: skip


class Constant(NamedTuple):
    """How a scalar operand becomes a kernel argument."""

    spec: Spec
    pack: Callable[[Any], bytes]


@cache
def constant_of(dtype: DType) -> Constant:
    code = _STRUCT_CODES.get(dtype.str[1:])
    scalar_spec = spec(Role.SCALAR, contiguous(dtype, ()), None)
    if code is None:
        return Constant(scalar_spec, lambda value: pack_with_numpy(dtype, value))
    return Constant(scalar_spec, struct.Struct(f"={code}{8 - dtype.itemsize}x").pack)


def pack_with_numpy(dtype: DType, value: Any) -> bytes:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array(value, dtype).tobytes().ljust(8, b"\0")


def packed(value: Any, dtype: DType) -> bytes:
    """`value` as a kernel argument, converted as assignment to an array of `dtype` converts it."""
    if type(value) is dtype.type:
        return np.array(value).tobytes().ljust(8, b"\0")
    if type(value) in PYTHON_SCALARS:
        try:
            return constant_of(dtype).pack(value)
        except PACKING_ERRORS:
            pass
    return pack_with_numpy(dtype, value)


def scalar_node(value: Any, dtype: DType) -> Node:
    return Node(constant_of(dtype).spec, (), 0, packed(value, dtype))
