"""Threads share arrays, pending ones too."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample

THREADS = 4


@pytest.fixture
def in_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(THREADS) as pool:
        yield lambda work: list(pool.map(work, range(THREADS)))
    sys.setswitchinterval(interval)


def test_one_kernel_with_different_arguments(in_threads):
    host = sample(1000, "i4")
    x = ca.asarray(host)

    def work(thread):
        for step in range(100):
            assert_same(x * thread + step, host * thread + step)

    in_threads(work)


def test_pending_arrays_are_shared(in_threads):
    host = sample(1000, "i4")
    pending = [ca.asarray(host) * step for step in range(100)]

    def work(thread):
        for step, x in enumerate(pending):
            assert_same(x + 1 if thread % 2 else x, host * step + thread % 2)

    in_threads(work)


def test_writes_to_separate_rows(in_threads):
    table = ca.asarray(np.zeros((THREADS, 50), "i4"))

    def work(thread):
        for _ in range(100):
            table[thread] += thread

    in_threads(work)
    assert_same(table, np.arange(THREADS, dtype="i4").repeat(50).reshape(THREADS, 50) * 100)
