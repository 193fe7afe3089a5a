"""The kernels for arrays of 2³¹ elements and more, run on small ones."""

import numpy as np
import pytest

import clarray as ca
from clarray.codegen import writer

from .support import check, sample


def write_inside(x):
    x = x.copy()
    x[1:-1, 3:] += x[0, 3:]
    return x


def write_at_indices(x):
    x = x.copy()
    x[np.array([5, 0, 2])] = 7
    return x


PROGRAMS = {
    "broadcasts": lambda x: x[::-1, 1:] * x[0, 1:] + x[:, :1],
    "channels": lambda x: x.reshape(-1, 3) - x[0, :3],
    "transpose": lambda x: x.T.copy(),
    "tile": lambda x: np.tile(x[:3, :5], (2, 3)),
    "gather": lambda x: x[:, np.array([4, 0, -1])],
    "rows": lambda x: x.max(1),
    "columns": lambda x: x[:, ::-1].sum(0),
    "whole": lambda x: x[:, 1:].sum(),
    "store": write_inside,
    "scatter": write_at_indices,
}


@pytest.fixture(autouse=True)
def wide_indices(either_kernel_form, monkeypatch):
    monkeypatch.setattr(writer, "_INT_INDEX_LIMIT", -1)


def test_the_index_type_is_wide():
    assert "long n0" in ca.explain(ca.asarray(sample(4)) + 1)


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_match(name):
    check(PROGRAMS[name], sample((301, 333), "i4"))
