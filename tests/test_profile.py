"""A profile counts the work, and says which line caused each trip to the host."""

import re
import sys

import numpy as np
import pytest

import clarray as ca

from .support import sample


def test_counts_in_nested_blocks():
    host = sample(1000)
    with ca.profile() as outer:
        x = ca.asarray(host)
        with ca.profile() as inner:
            (x + 1)[:500].to_numpy()
    x.to_numpy()
    assert (outer.launches, outer.bytes_to_device, outer.bytes_to_host) == (1, 4000, 2000)
    assert (inner.launches, inner.bytes_to_device, inner.fallbacks) == (1, 0, [])


def test_the_tables():
    host, line = sample((20, 20)), sys._getframe().f_lineno
    with ca.profile() as counts, pytest.warns(ca.HostFallbackWarning) as warned:
        x = ca.asarray(host)
        for _ in range(3):
            np.sqrt(abs(x * 2 + 1) / 3).get()
        np.linalg.det(x)
    text, here = str(counts), "test_profile.py"
    assert re.search(r"\n +3( +[\d.]+){3}%  multiply add absolute divide.* -> float32", text)
    assert re.search(rf"\n +1 +1,600  upload +{here}:{line + 2}  x = ca.asarray\(host\)\n", text)
    assert re.search(rf"\n +3 +4,800  download +{here}:{line + 4}  np.sqrt", text)
    assert re.search(rf"\n +1 +fallback det +{here}:{line + 5}  np.linalg.det\(x\)\n", text)
    assert (warned[0].filename, warned[0].lineno) == (__file__, line + 5)


def test_the_line_is_the_users_and_not_a_librarys():
    x = ca.asarray(sample(3))
    with ca.profile() as counts:
        np.testing.assert_array_equal(x, x)
    assert {event.file for event in counts.host_events} == {__file__}


def test_work_that_a_cpu_hands_to_numpy_has_a_row():
    x = ca.asarray(sample((200, 200)))
    with ca.profile() as counts:
        ca.evaluate(x @ x)
    assert "matmul" in str(counts)
