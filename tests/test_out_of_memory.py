"""A full device makes room if it can. If not, nothing is lost and the next call works."""

import dataclasses
from unittest.mock import Mock

import numpy as np
import pyopencl as cl
import pytest

import clarray as ca

from .support import assert_same, sample

MB = 1 << 20
HOST = sample(MB // 4, "i4")


@pytest.fixture
def device(small_device):
    """Room for eight arrays like `HOST`, and a few small ones."""
    device = small_device(8 * MB + 65536, 4 * MB)
    device.next_memory_review = 1 << 40  # so that nothing is evaluated before the device is full
    return device


def uploads(device, count):
    return [ca.asarray(HOST + k, device=device) for k in range(count)]


def test_memory_info_and_free_memory(device):
    arrays = uploads(device, 3)
    assert ca.memory_info(device) == (3 * MB, 0, 8 * MB + 65536, 4 * MB)
    del arrays[1:]
    assert ca.memory_info(device)[:2] == (MB, 2 * MB)
    assert ca.free_memory(device) == 2 * MB
    assert ca.memory_info(device)[:2] == (MB, 0)
    assert_same(arrays[0], HOST)


def test_idle_buffers_make_room(device):
    uploads(device, 8)
    assert_same(ca.asarray(np.tile(HOST, 4), device=device), np.tile(HOST, 4))


@pytest.mark.parametrize("need", [lambda x: ca.asarray(HOST, device=x.device), lambda x: x + 0])
def test_pending_values_that_pin_memory_are_evaluated(device, need):
    kept, *others = uploads(device, 8)
    maxima = [each.max() for each in others]
    del others
    assert_same(need(kept), HOST)
    assert_same(maxima, [(HOST + k).max() for k in range(1, 8)])


def test_garbage_in_cycles_is_collected(device):
    cycle = uploads(device, 8)
    cycle.append(cycle)
    del cycle
    assert_same(ca.asarray(HOST, device=device), HOST)


@pytest.mark.parametrize(
    "statement",
    [
        "ca.empty_like(x)",
        "(x + y).get()",
        "x[1:] = x[:-1]",
        "x[y % 5] = y",
        "x.sort()",
        "np.cumsum(x, out=x)",
        "x[::-1].get()",
    ],
)
def test_a_full_device_loses_nothing(device, statement):
    arrays = uploads(device, 8)
    with pytest.raises(MemoryError, match="the device is full"):
        exec(statement, {"ca": ca, "np": np, "x": arrays[0], "y": arrays[1]})
    assert_same(arrays[0].max(), HOST.max())
    assert_same(arrays, [HOST + k for k in range(8)])
    del arrays[2:]
    assert_same(arrays[0] + arrays[1], HOST * 2 + 1)


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize(("columns", "key"), [(4, slice(3)), (1024, np.arange(0, 1024, 2))])
def test_a_partial_write_needs_no_second_buffer(small_device, columns, key, gpu):
    device, host = small_device(14 * MB, 14 * MB), sample(2 * MB, "i4").reshape(-1, columns)
    device.traits = dataclasses.replace(device.traits, gpu=gpu)
    x = ca.asarray(host, device=device)
    x[:, key] = host[:, key] = 7
    assert_same(x, host)


def test_a_failed_evaluation_keeps_no_buffer(device):
    arrays = uploads(device, 7)
    results = arrays[0] + 1, arrays[0] + 2
    with pytest.raises(MemoryError) as kept_traceback:
        ca.evaluate(*results)
    assert ca.memory_info(device).used == 7 * MB, kept_traceback
    assert_same(results[1], HOST + 2)


def test_a_value_with_no_room_does_not_stop_other_work(device):
    arrays = uploads(device, 8)
    stuck, count = arrays[0] + 1, ca.asarray(np.zeros(3, "i4"), device=device)
    for _ in range(300):
        count += 1
    assert_same(count, np.full(3, 300, "i4"))
    del arrays[-1]
    assert_same(stuck, HOST + 1)


@pytest.mark.parametrize("statement", ["kept.append(x + 1)", "x += 1"])
def test_work_that_can_never_run_does_not_pile_up(device, statement):
    arrays = uploads(device, 8)
    names = {"x": arrays[0], "kept": [], "done": 0}
    with pytest.raises(MemoryError):
        exec(f"for _ in range(2000): {statement}; done += 1", names)
    del arrays[1:], names["kept"]
    assert_same(arrays[0], HOST + names["done"] * statement.startswith("x"))


@pytest.mark.parametrize("code", ["MEM_OBJECT_ALLOCATION_FAILURE", "OUT_OF_RESOURCES", None])
def test_the_driver_runs_out_first(device, monkeypatch, code):
    x = uploads(device, 1)[0]
    error = MemoryError()
    if code:
        error = cl.RuntimeError(cl._cl._ErrorRecord("create", getattr(cl.status_code, code), ""))
    with monkeypatch.context() as patch, pytest.raises(MemoryError, match="the device is full"):
        patch.setattr(device.pool, "_create", Mock(side_effect=error))
        (x + 1).get()
    assert_same(x + 1, HOST + 1)


@pytest.mark.parametrize("function", [np.negative, np.cumsum])
def test_a_launch_that_finds_the_device_full_is_tried_again(device, monkeypatch, function):
    """Some drivers give a buffer its memory only when a kernel first uses it."""
    x, enqueue = uploads(device, 1)[0], device._enqueue
    refusals = [cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE]
    monkeypatch.setattr(device, "_enqueue", lambda *a: refusals.pop() if refusals else enqueue(*a))
    assert_same(function(x), function(HOST))
    assert not refusals


@pytest.mark.large
def test_filling_a_real_gpu():
    """Run it alone: nothing else can use the device meanwhile."""
    if not ca.zeros(1).device.is_gpu:
        pytest.skip("filling a CPU's memory would bring in the system's process killer")
    size, arrays = min(ca.memory_info().largest_array, 1 << 31), []
    with pytest.raises(MemoryError, match="the device is full"):
        for value in range(ca.memory_info().total // size + 2):
            new = ca.full(size, value % 256, "u1")
            ca.evaluate(new)
            arrays.append(new)
    del new
    assert [int(each[-1]) for each in arrays] == [k % 256 for k in range(len(arrays))]
    del arrays[2:]
    assert (arrays[0] + arrays[1]).min() == 1
    ca.free_memory()
