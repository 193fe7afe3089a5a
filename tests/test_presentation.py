"""What a user sees: an array's text, `help`, signatures and stubs."""

import ast
import inspect
import pydoc
import runpy
from pathlib import Path

import numpy as np
import pytest

import clarray as ca

from .support import ROOT, run_python, sample


@pytest.mark.parametrize(
    ("shape", "select", "shown"),
    [
        ((100_000,), lambda x: x, 6),
        ((300, 400), lambda x: x.T[::-3, 5:], 6 * 6),
        ((7, 1, 50, 2, 8, 6), lambda x: x, 6 * 6 * 2 * 6 * 6),
        ((3,), lambda x: np.broadcast_to(x, (10**9, 3)), 6 * 3),
        ((3000,), lambda x: (x * 1j).imag, 6),
    ],
    ids=["vector", "strided", "rank 6", "broadcast", "part of a pending array"],
)
def test_text_downloads_only_what_it_shows(shape, select, shown):
    host = sample(shape)
    x = select(ca.asarray(host))
    with ca.profile() as counts:
        assert str(x) == str(select(host))
        assert f"shape={x.shape}" in repr(x)
    assert counts.bytes_to_host == 2 * shown * x.itemsize


def test_text_computes_only_what_it_shows():
    host = sample(10_000)
    x = ca.asarray(host)
    table = x[:, None] * x
    with ca.profile() as counts:
        text = str(table)
    ends = host[[0, 1, 2, 3, -3, -2, -1]]
    assert text == np.array2string(ends[:, None] * ends, threshold=0)
    assert counts.bytes_to_host == 6 * 6 * x.itemsize
    assert "Already computed" not in ca.explain(table)


def test_a_format_applies_to_each_element():
    assert f"{ca.asarray([1, 2.5]):.2f}" == "[1.00 2.50]"
    with np.printoptions(formatter={"int": hex}):
        assert str(ca.asarray([10])) == str(np.array([10]))


def test_numpys_own_as_strided_reads_the_right_elements():
    host = sample((6, 8))
    windows = [
        np.lib.stride_tricks.as_strided(x[1:, ::2], (3, 2, 3), (*x[::2, ::2].strides, x.itemsize))
        for x in (ca.asarray(host), host)
    ]
    np.testing.assert_array_equal(*windows)
    assert not windows[0].flags.writeable


def test_a_masked_write_to_a_scalar_changes_nothing_else():
    x = ca.asarray([1.0, 2.0])
    element = x[1]
    earlier = element + 0
    element[element > 0] = 5
    element[element < 0] = 6
    assert (float(element), float(earlier), x.tolist()) == (5, 2, [1, 2])
    assert ca.isscalar(element)


def test_signatures_and_help_have_clarrays_keywords():
    for function, added, absent in [
        (ca.add, ["overflow", "rounding"], "scale"),
        (ca.multiply, ["overflow", "rounding", "scale"], "device"),
        (ca.astype, ["overflow", "rounding"], "scale"),
        (ca.identity, ["device"], "overflow"),
    ]:
        parameters = inspect.signature(function).parameters
        assert absent not in parameters
        for keyword in added:
            assert keyword in parameters
            assert f"{keyword}: " in pydoc.render_doc(function)
    assert next(iter(inspect.signature(ca.zeros(1).sum).parameters)) == "axis"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("owner", [ca, ca.random, ca.activations, ca.GpuArray, ca.random.Generator])
def test_every_public_name_has_a_docstring(owner):
    names = [name for name in getattr(owner, "__all__", dir(owner)) if not name.startswith("_")]
    assert {name for name in names if not inspect.getdoc(getattr(owner, name))} <= {"newaxis"}


def test_the_stubs_have_clarrays_own_names():
    """NumPy's names vary with its version, and the stubs let unknown ones pass."""
    script = runpy.run_path(str(ROOT / "docs" / "write_stubs.py"))
    for module in (ca, ca.random):
        stub = Path(module.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
        statements, _names = script["own_statements"](module)
        assert set(statements) <= set(map(ast.unparse, ast.parse(stub).body)), "run `make docs`"


def test_importing_clarray_imports_no_optional_library():
    done = run_python("-c", "import sys, clarray; print(*sys.modules)")
    optional = "xarray pint dask scipy sklearn pandas matplotlib torch pyopencl.array"
    assert "clarray" in done.stdout.split()
    assert set(optional.split()).isdisjoint(done.stdout.split())
