"""How NumPy's dtypes are spelled in OpenCL C, and the placeholders of templates.

Kernels compute on OpenCL vectors, so a template follows the vector rules: there is no integer
promotion, a comparison gives a mask of -1 or 0, `mask ? a : b` needs a mask as wide as `a`,
and a literal needs a cast such as `($T)(1)`.

    $0, $1 ...    the operands
    $N            the kernel's vector width, as in `convert_int$N(x)`
    $I            the kernel's index type, `int` or `long`
    $t, $T        the scalar and the vector type; for a complex dtype, those of one part
    $c, $C        the scalar and the vector complex struct, with members `re` and `im`
    $S, $U        the signed and the unsigned integer vector as wide as $T
    $s, $u        their scalar types
    $BITS         the width of $t in bits
    $MIN, $MAX    the limits of $t; infinities for a float
    $ROUND        rounds an intermediate to float16 where that is the dtype, else nothing

A bool is a uchar that holds 0 or 1: `to_bool(mask)` makes one. A float16 is a float that
holds a float16 value.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

DType = np.dtype[Any]

BOOL, INT32, INT64 = np.dtype(bool), np.dtype(np.int32), np.dtype(np.int64)
FLOAT16, FLOAT32, FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)

_SIGNED = {1: "char", 2: "short", 4: "int", 8: "long"}
_SCALAR_TYPES: dict[DType, str] = {
    BOOL: "uchar",
    **{np.dtype(f"i{size}"): name for size, name in _SIGNED.items()},
    **{np.dtype(f"u{size}"): "u" + name for size, name in _SIGNED.items()},
    FLOAT16: "float",
    FLOAT32: "float",
    FLOAT64: "double",
    np.dtype(np.complex64): "float",
    np.dtype(np.complex128): "double",
}
DTYPES = tuple(_SCALAR_TYPES)
SUPPORTED = frozenset(DTYPES)
DTYPE_OF_CTYPE = {name: dtype for dtype, name in _SCALAR_TYPES.items() if dtype.char not in "?eFD"}


def scalar_type(dtype: DType) -> str:
    """The C type of one lane, or of one part of a complex lane."""
    return _SCALAR_TYPES[dtype]


def vector_type(dtype: DType) -> str:
    return ("c" if dtype.kind == "c" else "") + _SCALAR_TYPES[dtype] + "$N"


def memory_type(dtype: DType) -> str:
    """The C type in buffers. float16 travels as its bits, which needs no cl_khr_fp16."""
    return "ushort" if dtype == FLOAT16 else _SCALAR_TYPES[dtype]


def part_dtype(dtype: DType) -> DType:
    """The dtype of a complex number's parts; any other dtype itself."""
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def needs_float64(dtype: DType) -> bool:
    return _SCALAR_TYPES[dtype] == "double"


@cache
def integer_range(dtype: DType) -> tuple[int, int]:
    """The lowest and the highest value of an integer dtype, or of bool."""
    return (0, 1) if dtype == BOOL else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


@cache
def _placeholders(dtype: DType) -> dict[str, str]:
    name = _SCALAR_TYPES[dtype]
    size = DTYPE_OF_CTYPE[name].itemsize
    if dtype.kind in "fc":
        low, high = "(-INFINITY)", "INFINITY"
    elif dtype.kind == "b":
        low, high = "0", "1"
    else:
        macro = name.upper().replace("SHORT", "SHRT")
        low, high = f"{macro}_MIN" if dtype.kind == "i" else "0", f"{macro}_MAX"
    return {
        "$BITS": str(size * 8),
        "$MIN": f"(({name}){low})",
        "$MAX": f"(({name}){high})",
        "$ROUND": "round_half" if dtype == FLOAT16 else "",
        "$t": name,
        "$T": f"{name}$N",
        "$c": f"c{name}",
        "$C": f"c{name}$N",
        "$s": _SIGNED[size],
        "$S": f"{_SIGNED[size]}$N",
        "$u": f"u{_SIGNED[size]}",
        "$U": f"u{_SIGNED[size]}$N",
    }


def specialize(template: str, dtype: DType) -> str:
    """Fill in the placeholders that depend on the dtype, leaving `$N` and the operands."""
    for placeholder, text in _placeholders(dtype).items():
        template = template.replace(placeholder, text)
    return template
