"""Runs a library's call on NumPy arrays and on device arrays, and compares."""

import warnings

import numpy as np
import pytest

import clarray as ca

from ..support import assert_same, sample

DATA = sample((60, 40), "f8")
WITH_NANS = np.where(sample(DATA.shape, "f8", seed=1) > 4, np.nan, DATA)
A_FEW_NUMBERS = DATA.nbytes // 20
"""Bytes. Libraries read counts and checks, such as whether any element is NaN."""


def cases(**calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


def check_on_device(run, most_bytes=0):
    """`run(put)` makes its arrays with `put`, and returns arrays and plain values in a list."""
    with ca.profile() as counts:
        actual = run(ca.asarray)
        ca.synchronize()
    assert counts.bytes_to_host <= most_bytes
    assert_same(actual, run(np.array), rtol=1e-9, atol=1e-9)


def check_through_host(run, fallback):
    with warnings.catch_warnings(), ca.profile() as counts:
        warnings.simplefilter("ignore", ca.HostFallbackWarning)
        actual = run(ca.asarray)
    assert fallback in counts.fallbacks if fallback else not counts.fallbacks
    assert_same(actual, run(np.array), rtol=1e-7, atol=1e-7)
