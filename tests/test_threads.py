"""Threads share arrays, pending ones too."""

import itertools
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


def test_reading_a_value_while_another_thread_assigns_it_to_its_operand(in_threads):
    host = np.arange(40, dtype="i4")
    bases = [ca.asarray(host) for _ in range(300)]
    values = [base[1:] + 1 for base in bases]

    def work(thread):
        if thread:
            return [value * 2 for value in values]
        for base, value in zip(bases, values, strict=True):
            base[1:] = value
        return []

    for doubled in itertools.chain(*in_threads(work)):
        assert_same(doubled, (host[1:] + 1) * 2)


def test_threads_build_and_free_at_once(in_threads):
    host = sample((50, 37), "i4")
    x = ca.asarray(host) + 1
    programs = [np.sort, np.cumsum, lambda a: a @ a.T, lambda a: a[a > 0].max()]

    def work(thread):
        for program in programs[thread:] + programs[:thread]:
            assert_same(program(x), program(host + 1))
            ca.synchronize()
            ca.free_memory()

    in_threads(work)


@pytest.mark.parametrize(
    "write",
    [
        "x[mask] = value",
        "np.putmask(x, mask, value)",
        "np.copyto(x, value, where=mask)",
        "np.add(value, 0, out=x, where=mask)",
        "x.T.flat[thread] = value",
    ],
)
def test_writes_to_separate_elements(in_threads, write):
    x = ca.zeros((2, 2), "i8")

    def work(thread):
        mask = ca.asarray(thread == np.arange(4).reshape(2, 2).T)
        for value in range(1, 60):
            exec(write, {"np": np, "x": x, "mask": mask, "value": value, "thread": thread})
            assert x[thread % 2, thread // 2] == value

    in_threads(work)
