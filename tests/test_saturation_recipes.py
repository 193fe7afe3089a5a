"""The examples and tables of docs/saturation.md, against OpenCV and the formulas they stand for."""

import math
import re
from fractions import Fraction

import cv2
import numpy as np
import pytest

import clarray as ca

from . import exact
from .support import ROOT, assert_same, sample, to_device
from .test_docs import run_examples

PAGE = ROOT / "docs" / "saturation.md"


def table(heading):
    """The header and the rows of the table whose first column has this heading."""
    lines = re.search(rf"^\| {heading} \|.*?\|\n(?!\|)", PAGE.read_text("utf-8"), re.M | re.S)[0]
    rows = [[cell.strip("` ") for cell in line.split("|")[1:-1]] for line in lines.splitlines()]
    return rows[0], rows[2:]


def run_recipes(heading, **names):
    on_device = {name: to_device(value) for name, value in names.items()}
    return {row[0]: eval(row[1], {"np": np, "ca": ca}, on_device) for row in table(heading)[1]}


def check_recipes(actual, expected, **tolerance):
    assert actual.keys() == expected.keys()
    ca.evaluate(*actual.values())
    for name in expected:
        assert_same(actual[name], expected[name], label=name, **tolerance)


def test_examples():
    run_examples(PAGE)


def test_table_of_roundings():
    header, rows = table("Mode")
    values = ca.asarray(np.array(header[1:], "f4"))
    quarters = (values * 4).astype("i1")
    assert [row[0] for row in rows] == list(exact.ROUND)
    assert_same(
        [(values.astype("i1", rounding=r), ca.divide(quarters, 4, rounding=r)) for r, *_ in rows],
        [[np.array(row[1:], "i1")] * 2 for row in rows],
    )


def test_arms_operators():
    x, y = sample((6, 50), "u1"), sample((6, 50), "u1", seed=1) // 4
    wide = x.astype(int)
    total = ((wide - 20) * 0.5 + (y.astype(int) - 10) * 0.25) / 2
    expected = {
        "ADD": np.minimum(wide + y, 255).astype("u1"),
        "SUB": (wide - y).astype("i2"),
        "MUL": (wide * y >> 8).astype("u1"),
        "DIV": x // y,
        "POWER": x**y,
        "MIN": np.minimum(x, y),
        "MAX": np.maximum(x, y),
        "SQUARED_DIFF": ((wide - y) ** 2).astype("u1"),
        "PRELU": x,
        "AND": ((x > 0) & (y > 0)).astype("u1"),
        "OR": ((x > 0) | (y > 0)).astype("u1"),
        "Tile": np.block([[x] * 3] * 2),
        "Complex MUL": 1j * (wide**2 + y.astype(int) ** 2),
        "Quantized ADD, and the others alike": np.clip(np.rint(total) + 5, 0, 255).astype("u1"),
    }
    check_recipes(run_recipes("Operator", x=x, y=y), expected)


def test_arms_activations():
    x, a, b = np.linspace(-5, 5, 201), 0.75, 0.25
    expected = {
        "IDENTITY": x,
        "ABS": abs(x),
        "SQUARE": x * x,
        "SQRT": x**0.5,
        "RELU": np.maximum(0, x),
        "BOUNDED_RELU": np.minimum(a, np.maximum(0, x)),
        "LU_BOUNDED_RELU": np.minimum(np.maximum(x, b), a),
        "LEAKY_RELU": np.maximum(x, 0) + a * np.minimum(x, 0),
        "SOFT_RELU": np.log(1 + np.exp(x)),
        "ELU": np.where(x >= 0, x, a * (np.exp(x) - 1)),
        "LOGISTIC": 1 / (1 + np.exp(-x)),
        "TANH": a * np.tanh(b * x),
        "LINEAR": a * x + b,
        "HARD_SWISH": x * np.clip(x + 3, 0, 6) / 6,
        "GELU": x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
        "SWISH": x / (1 + np.exp(-a * x)),
    }
    expected = {name: values.astype("f4") for name, values in expected.items()}
    check_recipes(
        run_recipes("Activation", x=x.astype("f4"), a=a, b=b), expected, atol=2e-6, rtol=1e-6
    )


@pytest.mark.parametrize("scale", [Fraction(1, 255), Fraction(1, 256), 1, 0.1], ids=str)
def test_opencv_on_all_pairs(scale):
    x, y = np.meshgrid(*[np.arange(256, dtype="u1")] * 2)
    names = {"x": x, "y": y, "s": float(scale), "a": 0.3, "b": 0.7, "c": 2}
    _, rows = table("Function \\| In clarray")
    for call, recipe in rows:
        actual = eval(recipe, {"np": np, "ca": ca}, names | {"x": ca.asarray(x)})
        theirs = eval(call, {"cv2": cv2}, names)
        inexact = "addWeighted" in call or ("divide" in call and scale != 1) or scale == 0.1
        assert actual.dtype == theirs.dtype
        np.testing.assert_allclose(
            actual.get().astype(int), theirs, atol=int(inexact), err_msg=call
        )
