"""Whole programs, written as a NumPy user would write them."""

from __future__ import annotations

import math
from typing import Any

from .case import Case, data, image, odd_grid, rows, several


def chain(xp: Any, a: Any, b: Any, c: Any) -> Any:
    return xp.maximum((a - b) ** 2 * c + a / 3, 0.5) * b - c + 1


def two_input_chain(xp: Any, a: Any, b: Any) -> Any:
    return xp.minimum(xp.maximum((a - b) ** 2 * 0.5 + a / 3, 0.25) * b - a, 1)


def alpha_blend(xp: Any, front: Any, back: Any, mask: Any) -> Any:
    alpha = xp.astype(mask, xp.float32)[..., None] / 255
    return xp.astype(front * alpha + back * (1 - alpha) + 0.5, xp.uint8)


def colour_grade(xp: Any, picture: Any, gain: Any) -> Any:
    x = xp.astype(picture, xp.float32) / 255
    gray = 0.299 * x[..., 0] + 0.587 * x[..., 1] + 0.114 * x[..., 2]
    vivid = gray[..., None] + 1.3 * (x - gray[..., None])
    return xp.astype(xp.clip(vivid * gain, 0, 1) * 255, xp.uint8)


def sobel(xp: Any, picture: Any) -> Any:
    p = xp.astype(picture, xp.float32)
    dx = p[:-2, 2:] + 2 * p[1:-1, 2:] + p[2:, 2:] - p[:-2, :-2] - 2 * p[1:-1, :-2] - p[2:, :-2]
    dy = p[2:, :-2] + 2 * p[2:, 1:-1] + p[2:, 2:] - p[:-2, :-2] - 2 * p[:-2, 1:-1] - p[:-2, 2:]
    return xp.astype(xp.minimum(xp.sqrt(dx * dx + dy * dy), 255), xp.uint8)


def adam(xp: Any, weights: Any, gradient: Any, m: Any, v: Any) -> Any:
    m = 0.9 * m + 0.1 * gradient
    v = 0.999 * v + 0.001 * gradient**2
    return weights - 0.01 * (m / 0.65) / (xp.sqrt(v / 0.01) + 1e-8), m, v


def gelu(xp: Any, x: Any, bias: Any) -> Any:
    x = x + bias
    return 0.5 * x * (1 + xp.tanh(0.79788456 * (x + 0.044715 * x**3)))


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    mean = xp.mean(x, axis=-1, keepdims=True)
    variance = xp.mean((x - mean) ** 2, axis=-1, keepdims=True)
    return (x - mean) / xp.sqrt(variance + 1e-5) * gain + bias


def diffusion(xp: Any, u: Any) -> Any:
    centre = u[1:-1, 1:-1]
    return centre + 0.1 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)


def distances(xp: Any, p: Any, q: Any) -> Any:
    return xp.sqrt(xp.sum((p[:, None] - q) ** 2, axis=-1))


def nearest_centre(xp: Any, points: Any, centres: Any) -> Any:
    return xp.min(xp.sum((points[:, None] - centres) ** 2, axis=-1), axis=1)


def cross_entropy(xp: Any, logits: Any, labels: Any) -> Any:
    p = 1 / (1 + xp.exp(-logits))
    return -xp.mean(labels * xp.log(p) + (1 - labels) * xp.log(1 - p))


def huber(xp: Any, prediction: Any, target: Any) -> Any:
    error = xp.abs(prediction - target)
    return xp.mean(xp.where(error < 0.3, 0.5 * error**2, 0.3 * (error - 0.15)))


def haversine(xp: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    h = (
        xp.sin((lat2 - lat1) / 2) ** 2
        + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6371 * xp.arcsin(xp.sqrt(h))


def van_der_waals(xp: Any, temperature: Any, volume: Any) -> Any:
    return 8.314 * temperature / (volume - 0.04) - 1.36 / volume**2


def _numexpr(expression: str, names: str) -> dict[str, Any]:
    def form(numexpr: Any, *arrays: Any) -> Any:
        return numexpr.evaluate(expression, dict(zip(names.split(), arrays, strict=True)))

    return {"numexpr": form}


PROGRAMS = [
    Case(
        "chain of 9",
        lambda n: several(3, n),
        chain,
        _numexpr("maximum((a - b)**2 * c + a / 3, 0.5) * b - c + 1", "a b c"),
    ),
    Case(
        "alpha blend uint8",
        lambda n: (*several(2, image(n), "u1"), data(image(n)[:2], "u1", 2)),
        alpha_blend,
    ),
    Case("colour grade uint8", lambda n: (data(image(n), "u1"), data(3)), colour_grade),
    Case("sobel uint8", lambda n: (data(odd_grid(n), "u1"),), sobel),
    Case("adam", lambda n: several(4, n), adam),
    Case(
        "bias and gelu",
        lambda n: (data(rows(n, 1000)), data(1000)),
        gelu,
        _numexpr("0.5 * (x + b) * (1 + tanh(0.79788456 * (x + b + 0.044715 * (x + b)**3)))", "x b"),
    ),
    Case("softmax", lambda n: (data(rows(n, 1000)),), softmax),
    Case("layer norm", lambda n: (data(rows(n, 4096)), *several(2, 4096)), layer_norm),
    Case("diffusion stencil", lambda n: (data(odd_grid(n)),), diffusion),
    Case("distance matrix", lambda n: several(2, (math.isqrt(n // 3), 3)), distances),
    Case(
        "nearest centre", lambda n: (data((n // 256, 16)), data((16, 16), seed=1)), nearest_centre
    ),
    Case("cross entropy", lambda n: several(2, n), cross_entropy),
    Case("huber loss", lambda n: several(2, n), huber),
    Case(
        "haversine float64",
        lambda n: several(4, n, "f8"),
        haversine,
        _numexpr(
            "2 * 6371 * arcsin(sqrt(sin((c-a) / 2)**2 + cos(a) * cos(c) * sin((d-b) / 2)**2))",
            "a b c d",
        ),
    ),
    Case(
        "van der Waals float64",
        lambda n: several(2, n, "f8"),
        van_der_waals,
        _numexpr("8.314 * t / (v - 0.04) - 1.36 / v**2", "t v"),
    ),
]

CHAINS = [PROGRAMS[0], Case("chain of 9, two inputs", lambda n: several(2, n), two_input_chain)]
