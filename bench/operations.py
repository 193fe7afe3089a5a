"""Single operations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import clarray as ca

from .case import Arrays, Case, data, image, odd_grid, rows, several

_DTYPES = [np.dtype(name) for name in ("uint8", "int16", "float16", "float32", "float64")]
_UFUNCS = (
    "add",
    "subtract",
    "multiply",
    "divide",
    "minimum",
    "maximum",
    "logical_and",
    "logical_or",
)


def _contiguous(dtype: np.dtype) -> list[Case]:
    def case(name: str, function: Any, inputs: Any = None, **options: Any) -> Case:
        inputs = inputs or (lambda n: several(2, n, dtype))
        return Case(f"{name} {dtype}", inputs, function, itemsize=dtype.itemsize, **options)

    def power_inputs(n: int) -> Arrays:
        base, exponent = several(2, n, dtype)
        return base, exponent if dtype.kind == "f" else exponent & 7

    return [
        *(case(name, lambda xp, a, b, name=name: getattr(xp, name)(a, b)) for name in _UFUNCS),
        case(
            "squared_diff",
            lambda xp, a, b: (a - b) ** 2,
            own_forms={"clarray": lambda xp, a, b: ca.squared_diff(a, b)},
        ),
        case(
            "prelu",
            lambda xp, a, b: xp.where(a > 0, a, a * b),
            own_forms={"clarray": lambda xp, a, b: ca.prelu(a, b)},
        ),
        case("power", lambda xp, a, b: a**b, power_inputs, tolerance=2e-3, memory_bound=False),
    ]


CONTIGUOUS = [case for dtype in _DTYPES for case in _contiguous(dtype)]


def _broadcasts(dtype: np.dtype) -> list[Case]:
    def case(name: str, shape: Any, other: Any) -> Case:
        def inputs(n: int) -> Arrays:
            return data(shape(n), dtype), data(other(*shape(n)), dtype, 1)

        return Case(f"{name} {dtype}", inputs, lambda xp, a, b: a + b, itemsize=dtype.itemsize)

    def tile_inputs(n: int) -> Arrays:
        return (data(odd_grid(n // 6), dtype),)

    return [
        case("+ row", odd_grid, lambda h, w: w),
        case("+ column", odd_grid, lambda h, w: (h, 1)),
        case("+ 3 channels", image, lambda h, w, c: c),
        Case(
            f"tile {dtype}", tile_inputs, lambda xp, a: xp.tile(a, (2, 3)), itemsize=dtype.itemsize
        ),
    ]


BROADCASTS = [case for dtype in _DTYPES for case in _broadcasts(dtype)]


def _square(count: int, dtype: str) -> Any:
    return lambda n: several(count, (math.isqrt(n) | 1,) * 2, dtype)


LAYOUTS = [
    Case("a + b float32", lambda n: several(2, n), lambda xp, a, b: a + b),
    Case("a + b float64", lambda n: several(2, n, "f8"), lambda xp, a, b: a + b),
    Case("a * b float16", lambda n: several(2, n, "f2"), lambda xp, a, b: a * b),
    Case("exp float32", lambda n: several(1, n), lambda xp, a: xp.exp(a)),
    Case("a > b float32", lambda n: several(2, n), lambda xp, a, b: a > b),
    Case("uint8 to float32", lambda n: several(1, n, "u1"), lambda xp, a: xp.astype(a, xp.float32)),
    Case("offset slices float32", lambda n: several(2, n), lambda xp, a, b: a[1:] + b[:-1]),
    Case("offset slices uint8", lambda n: several(2, n, "u1"), lambda xp, a, b: a[3:] + b[:-3]),
    Case("crops int16", _square(2, "i2"), lambda xp, a, b: a[1:-1, 2:] - b[2:, 1:-1]),
    Case("every other float32", lambda n: several(1, n), lambda xp, a: a[::2] * a[1::2]),
    Case("reversed float32", lambda n: several(2, n), lambda xp, a, b: a + xp.flip(b, (0,))),
    Case("a + b.T float32", _square(2, "f4"), lambda xp, a, b: a + b.T),
    Case("a + b.T float64", _square(2, "f8"), lambda xp, a, b: a + b.T),
    Case("a + b.T uint8", _square(2, "u1"), lambda xp, a, b: a + b.T),
    Case(
        "transposed copy int16",
        _square(1, "i2"),
        lambda xp, a: xp.ascontiguousarray(a.T),
        {"clarray": lambda xp, a: a.T.copy()},
    ),
    Case(
        "channels first uint8",
        lambda n: (data(image(n), "u1"),),
        lambda xp, a: xp.ascontiguousarray(xp.moveaxis(a, 2, 0)),
        {"clarray": lambda xp, a: xp.moveaxis(a, 2, 0).copy()},
    ),
    Case(
        "odd rows + row uint8",
        lambda n: (data(odd_grid(n), "u1"), data(odd_grid(n)[1], "u1")),
        lambda xp, a, b: a + b,
    ),
    Case(
        "rows of 7 * column",
        lambda n: (data(rows(n, 7)), data((rows(n, 7)[0], 1))),
        lambda xp, a, b: a * b,
    ),
    Case(
        "image * 3 channels uint8",
        lambda n: (data(image(n), "u1"), data(3, "u1")),
        lambda xp, a, b: a * b,
    ),
    Case(
        "outer sum float32",
        lambda n: (data((odd_grid(n)[0], 1)), data(odd_grid(n)[1])),
        lambda xp, a, b: a + b,
    ),
    Case("tile float32", lambda n: (data(odd_grid(n // 6)),), lambda xp, a: xp.tile(a, (2, 3))),
    Case("roll float32", _square(1, "f4"), lambda xp, a: xp.roll(a, 5, 1)),
]


def _widened(operation: Any, dtype: str, wide: str) -> Any:
    limits = np.iinfo(dtype)

    def idiom(xp: Any, a: Any, b: Any) -> Any:
        exact = operation(xp.astype(a, getattr(xp, wide)), b)
        return xp.astype(xp.clip(exact, int(limits.min), int(limits.max)), getattr(xp, dtype))

    return idiom


def _saturating(name: str, dtype: str, idiom: Any, opencv: Any, **policy: Any) -> Case:
    def own(xp: Any, a: Any, b: Any) -> Any:
        return getattr(ca, name.split()[0])(a, b, overflow="saturate", **policy)

    def inputs(n: int) -> Arrays:
        return several(2, rows(n, 4096), dtype)

    forms = {"clarray": own, "opencv": opencv}
    return Case(f"{name} {dtype}", inputs, idiom, forms, np.dtype(dtype).itemsize)


def _with_activation(name: str, activation: Any) -> Case:
    def own(xp: Any, a: Any, b: Any) -> Any:
        return getattr(ca.activations, name)(a - b)

    return Case(
        f"{name}(a - b) float32",
        lambda n: several(2, n),
        lambda xp, a, b: activation(xp, a - b),
        {"clarray": own},
    )


SATURATING = [
    *(
        _saturating(name, dtype, _widened(operation, dtype, wide), opencv)
        for dtype, wide in (("uint8", "int16"), ("int16", "int32"))
        for name, operation, opencv in (
            ("add", lambda a, b: a + b, lambda cv2, a, b: cv2.add(a, b)),
            ("subtract", lambda a, b: a - b, lambda cv2, a, b: cv2.subtract(a, b)),
        )
    ),
    *(
        _saturating(
            "multiply / 255",
            dtype,
            _widened(lambda a, b: (a * b + 127) // 255, dtype, "int32"),
            lambda cv2, a, b: cv2.multiply(a, b, scale=1 / 255),
            scale=1 / 255,
        )
        for dtype in ("uint8", "int16")
    ),
    Case(
        "relu(subtract) int16",
        lambda n: several(2, n, "i2"),
        lambda xp, a, b: xp.maximum(_widened(lambda a, b: a - b, "int16", "int32")(xp, a, b), 0),
        {"clarray": lambda xp, a, b: ca.activations.relu(ca.subtract(a, b, overflow="saturate"))},
        2,
    ),
    Case("a - b float32", lambda n: several(2, n), lambda xp, a, b: a - b),
    _with_activation("sigmoid", lambda xp, x: 1 / (1 + xp.exp(-x))),
    _with_activation("softplus", lambda xp, x: xp.log1p(xp.exp(x))),
    _with_activation("hard_swish", lambda xp, x: x * xp.clip(x + 3, 0, 6) / 6),
]


def _in_place(xp: Any, a: Any, b: Any, out: Any) -> Any:
    out[...] = a
    out += b
    return out


def _into_slice(xp: Any, a: Any, b: Any, out: Any) -> Any:
    out[1:-1] = a[1:-1] + b[1:-1]
    return out


INTERFACES = [
    Case("a + b", lambda n: several(2, n), lambda xp, a, b: a + b),
    Case("a * 2", lambda n: several(1, n), lambda xp, a: a * 2),
    Case("np.add(a, b)", lambda n: several(2, n), lambda xp, a, b: xp.add(a, b)),
    Case(
        "ca.add(a, b)",
        lambda n: several(2, n),
        lambda xp, a, b: xp.add(a, b),
        {"clarray": lambda xp, a, b: ca.add(a, b)},
    ),
    Case("np.add(a, b, out=c)", lambda n: several(3, n), lambda xp, a, b, c: xp.add(a, b, out=c)),
    Case("c[...] = a; c += b", lambda n: several(3, n), _in_place),
    Case("c[1:-1] = a[1:-1] + b[1:-1]", lambda n: several(3, n), _into_slice),
]


def _reduction(name: str, shape: Any, axis: Any, dtype: str = "float32") -> Case:
    label = shape.__doc__ if callable(shape) else f"rows of {shape}"
    return Case(
        f"{name} axis={axis}, {label} {dtype}",
        lambda n: (data(shape(n) if callable(shape) else rows(n, shape), dtype),),
        lambda xp, a: getattr(xp, name)(a, axis=axis),
        tolerance=1e-3,
    )


def _odd(n: int) -> tuple[int, ...]:
    """odd square"""
    return odd_grid(n)


def _cube(n: int) -> tuple[int, ...]:
    """cube"""
    return (round(n ** (1 / 3)),) * 3


REDUCTIONS = [
    *(_reduction("sum", shape, axis) for shape in (1024, _odd) for axis in (None, 0, 1)),
    _reduction("sum", 3, 1),
    _reduction("max", 3, 0),
    _reduction("sum", 16, 1),
    _reduction("sum", 100, 1),
    _reduction("sum", _cube, 1),
    _reduction("sum", 1024, 1, "float64"),
    _reduction("sum", 1024, None, "uint8"),
    _reduction("max", 1024, None),
    _reduction("max", 1024, 1, "uint8"),
    _reduction("mean", 1024, 0),
    _reduction("var", 1024, None),
    _reduction("var", 1024, 0),
    _reduction("var", 1024, 1),
    _reduction("argmax", 1024, None),
    _reduction("argmax", 1024, 1),
]

LIBRARY = [
    Case(
        "matmul float32",
        lambda n: several(2, (math.isqrt(n // 4),) * 2),
        lambda xp, a, b: a @ b,
        memory_bound=False,
    ),
    Case(
        "sort float32",
        lambda n: (np.random.default_rng(0).standard_normal(n, np.float32),),
        lambda xp, a: xp.sort(a),
        memory_bound=False,
    ),
    Case("cumsum float32", lambda n: (np.round(data(n) * 2 - 2),), lambda xp, a: xp.cumsum(a, 0)),
]
