"""A Ctrl-C, a failed build or a failed launch leaves arrays as usable as before."""

import gc
import itertools
import sys
import threading
from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import pyopencl as cl
import pytest

import clarray as ca
from clarray.runtime import device as device_module

from .support import assert_same, sample

HOST = sample(40, "i4")
STATEMENTS = """
x += value.max()
x[1:] = value
x[1:] = x[:-1] - x.max()
x[::2] += 3
x[order] = 5
x.sort()
reader = reader[::-1] * 3
np.asarray(reader)
""".strip().splitlines()


def variables(xp):
    x = xp.asarray(HOST.copy())
    return {"x": x, "reader": x * 2, "value": x[1:] + 1, "order": xp.asarray([3, 1])}


def interrupt(code, names, count):
    """Raise at the `count`th place where Python would notice a signal. Returns whether it did."""
    places = itertools.count()

    def trace(frame, event, arg):
        in_clarray = frame.f_code.co_filename.startswith((ca.__path__[0], "<clarray"))
        if in_clarray and event in ("call", "c_return") and next(places) == count:
            raise KeyboardInterrupt

    gc.disable()  # a finaliser would swallow the exception
    try:
        sys.setprofile(trace)
        exec(code, {"np": np}, names)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    return False


def contents(names):
    return [array.tolist() for array in names.values()]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_ctrl_c_anywhere_leaves_the_call_done_or_not_done(statement):
    code, before, after = compile(statement, "", "exec"), variables(np), variables(np)
    exec(code, {"np": np}, after)
    exec(code, {"np": np}, variables(ca))  # builds the kernels
    ca.free_memory()
    used = ca.memory_info().used
    for count in itertools.count():
        names = variables(ca)
        interrupted = interrupt(code, names, count)
        assert contents(names) in (contents(before), contents(after)), count
        if not interrupted:
            break
    assert count > 10
    assert contents(names) == contents(after)
    del names
    gc.collect()  # an exception that passes through an ExitStack can end up in a cycle
    ca.free_memory()
    assert ca.memory_info().used <= used


@pytest.mark.parametrize("statement", [*STATEMENTS, "x[order]", "order = np.flatnonzero(x)"])
def test_dropping_arrays_runs_no_code_that_could_swallow_a_ctrl_c(statement):
    names, events = variables(ca), []
    exec(statement, {"np": np}, names)
    gc.collect()
    sys.setprofile(lambda frame, event, _: events.append((event, frame.f_code.co_name)))
    names.clear()
    sys.setprofile(None)
    assert [name for event, name in events if event == "call"] == []


@pytest.mark.parametrize("statement", STATEMENTS[1:3])
def test_ctrl_c_while_the_driver_takes_the_kernel(statement, monkeypatch):
    before, after, device = variables(np), variables(np), ca.zeros(1).device
    exec(statement, {}, after)
    for count in range(5):
        names, launches, enqueue = variables(ca), itertools.count(), device._enqueue

        def interrupted(*args, count=count, launches=launches, enqueue=enqueue):
            status = enqueue(*args)
            if next(launches) == count:
                raise KeyboardInterrupt
            return status

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(device, "_enqueue", interrupted)
            exec(statement, {}, names)
        assert contents(names) in (contents(before), contents(after)), count


@pytest.mark.parametrize("statement", ["x[1:] = value", "reader.get()"])
def test_a_failed_build(statement, small_device, monkeypatch):
    device, build = small_device(1 << 26, 1 << 24), device_module.build_kernel
    names = variables(Mock(asarray=lambda host: ca.asarray(host, device=device)))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match=r"(?s)build.*nonsense"):
        patch.setattr(device_module, "build_kernel", lambda *args: build(*args[:2], "nonsense"))
        exec(statement, {}, names)
    assert contents(names) == contents(variables(np))


@pytest.mark.parametrize(
    ("status", "error"),
    [("INVALID_WORK_GROUP_SIZE", RuntimeError), ("OUT_OF_RESOURCES", MemoryError)],
)
@pytest.mark.parametrize("statement", ["x[1:] = value", "x[order] = 5", "reader.get()"])
def test_a_failed_launch(statement, status, error, monkeypatch):
    names = variables(ca)
    with monkeypatch.context() as patch, pytest.raises(error, match=status):
        failing = Mock(return_value=getattr(cl.status_code, status))
        patch.setattr(names["x"].device, "_enqueue", failing)
        exec(statement, {}, names)
    assert contents(names) == contents(variables(np))
    assert_same(names["x"] + 1, HOST + 1)


def test_an_interrupted_transfer_does_not_reach_into_the_next(small_device, monkeypatch):
    """Large transfers to a GPU go through threads, which outlive a Ctrl-C."""
    device, host = small_device(1 << 28, 1 << 26), sample(1 << 24, "u2")
    device.shares_host_memory = False
    x, copy = ca.asarray(host, device=device), cl.enqueue_copy

    def interrupted(*args, **kwargs):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        return copy(*args, **kwargs)

    for _ in range(3):
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(cl, "enqueue_copy", interrupted)
            x.get()
        assert_same(ca.asarray(~host, device=device), ~host)
    assert_same(x[3:], host[3:])
