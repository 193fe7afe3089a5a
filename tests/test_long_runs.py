"""Long programs keep memory, stack, caches and builds bounded, and their work in proportion."""

import gc
import itertools
import sys

import numpy as np
import pytest

import clarray as ca
from clarray.graph.node import Node

from .support import assert_same, check, sample

HOST = sample(10, "i4")


def live_nodes():
    return sum(type(each) is Node for each in gc.get_objects())


def builds(device):
    return device.kernel.cache_info().misses


def test_a_million_steps_that_are_never_read():
    x = ca.asarray(HOST)
    nodes, kernels, memory = live_nodes(), builds(x.device), ca.memory_info().used
    for step in range(500_000):
        x = -x + step
    assert live_nodes() - nodes < 500
    assert builds(x.device) - kernels < 5
    assert ca.memory_info().used - memory < 4096
    assert_same(x, HOST + 250_000)


def test_400_operands_in_one_sum():
    hosts = list(sample((400, 10), "i4"))
    with ca.profile() as counts:
        check(lambda arrays: (sum(arrays), np.stack(arrays).max(0)), hosts)
    assert counts.compiles < 10


def tree(x, leaves):
    return x * 3 if leaves == 1 else tree(x, leaves // 2) + tree(x, leaves // 2)


def test_a_recursion_with_no_deep_chain():
    nodes = live_nodes()
    total = tree(ca.asarray(HOST), 8192)
    assert live_nodes() - nodes < 10_000
    assert_same(total, tree(HOST, 8192))


@pytest.mark.parametrize("function", [lambda x: np.block([x, x]), np.flip, np.negative])
def test_inputs_are_freed_with_no_garbage_collection(function, small_device):
    device = small_device(1 << 26, 1 << 24)
    gc.disable()
    try:
        function(ca.asarray(sample(9), device=device)).get()
        assert ca.memory_info(device).used == 0
    finally:
        gc.enable()


def test_host_operands_do_not_pile_up(small_device):
    device, host = small_device(64 << 20, 16 << 20), sample(1 << 18, "i4")
    total = ca.asarray(host, device=device)
    for _ in range(199):
        total = total + host
    assert device.pool.reserved_bytes < 16 << 20
    assert_same(total, host * 200)


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.large)])
def test_many_shapes(count):
    host, settled = sample(1000, "i4"), 0
    x = ca.asarray(host)
    kernels = builds(x.device)
    for step in range(count):
        rows, columns = 5 + step % 317, 5 + step // 317
        table = x[:rows, None] ^ x[:columns]
        assert np.array_equal(table.get(), host[:rows, None] ^ host[:columns])
        if step == 50_000:
            settled = len(gc.get_objects())
    assert builds(x.device) - kernels < 10
    assert len(x.device.plans) <= 4096
    assert not settled or len(gc.get_objects()) < 1.5 * settled


def chain(x, steps):
    for step in range(steps):
        x = x * 3 + step
    return x


def element_writes(x, steps):
    snapshots = []
    for step in range(steps):
        x[step % 10] = x[(step + 3) % 10] + 1
        snapshots.append(x[0])
    return snapshots[-1]


def kept_results(x, steps):
    return [x + step for step in range(steps)][-1]


def python_calls(work):
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        work()
    finally:
        sys.setprofile(None)
    return next(calls)


@pytest.mark.parametrize("program", [chain, element_writes, kept_results])
def test_ten_times_the_steps_take_about_ten_times_the_calls(program):
    def run(steps):
        return python_calls(lambda: check(lambda x: program(x, steps), HOST.copy()))

    run(600)  # builds the kernels
    assert run(6000) < 15 * run(600)


def test_a_loop_with_a_random_branch_stops_building_kernels():
    choices = iter(sample(6000, bool))

    def program(x, steps):
        for choice in itertools.islice(choices, steps):
            x = [each + 1 if choice else each * 3 for each in x]
        return x

    host, x = program([HOST, ca.asarray(HOST)], 3000)
    ca.evaluate(x)
    kernels = builds(x.device)
    host, x = program([host, x], 3000)
    assert builds(x.device) - kernels < 3
    assert_same(x, host)


def test_snapshots_of_a_shared_array_do_not_pile_up(small_device):
    device, host = small_device(64 << 20, 16 << 20), sample(1 << 18, "i4")
    x = total = ca.asarray(host, device=device)
    outside = ca.to_pyopencl(x)
    for _ in range(99):
        total = total + x
    assert device.pool.reserved_bytes < 16 << 20
    assert_same(total, outside.get() * 100)
