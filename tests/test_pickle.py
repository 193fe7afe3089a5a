"""Pickles hold host data in a numbered format, and old ones keep opening."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import clarray as ca
from clarray.core import pickling

from .support import DTYPES, assert_same, sample


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    host = sample((3, 4), dtype)
    assert_same(round_trip(ca.asarray(host)), host)


@pytest.mark.parametrize("duplicate", [round_trip, copy.copy, copy.deepcopy])
def test_a_copy_is_independent_and_keeps_the_memory_order(duplicate):
    host = np.asfortranarray(sample((3, 4)))
    x = ca.asarray(host) + 1
    other = duplicate(x)
    x[...] = 0
    assert_same(other, host + 1)
    assert other.flags.f_contiguous


def test_a_view_stores_only_its_own_elements():
    data = pickle.dumps(ca.asarray(sample(10_000))[5:10])
    assert len(data) < 500
    assert b"opencl" not in data


def test_a_stored_pickle_of_format_1():
    stored = pickle.loads((Path(__file__).parent / "data" / "format-1.pickle").read_bytes())
    assert_same(stored["matrix"], np.arange(6, dtype="f4").reshape(2, 3).T)
    assert_same(stored["scalar"], np.int16(7))
    assert hash(stored["scalar"]) == 7


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(ValueError, match="upgrade"):
        pickling.restore(pickling.FORMAT_VERSION + 1, np.zeros(1), False)
