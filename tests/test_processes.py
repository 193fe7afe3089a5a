"""Forks, exits, and many processes on one kernel cache."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pyopencl as cl
import pytest

from clarray.runtime import device, discovery

from .support import run_python

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

FORK_AFTER_USE = """
import os, signal, sys, threading
import clarray as ca
x = ca.asarray([1, 2])
holding, forked = threading.Event(), threading.Event()
def hold_the_device():
    with x.device.lock:
        holding.set()
        forked.wait()
threading.Thread(target=hold_the_device).start()
holding.wait()
if not os.fork():
    signal.alarm(60)
    uses = x.get, (x + 1).get, lambda: ca.asarray([3]), ca.synchronize, lambda: x[1:].fill(0)
    for use in uses:
        try:
            use()
        except RuntimeError as error:
            print(error)
    sys.exit()
forked.set()
print(os.wait()[1], x.tolist())
"""

FORK_BEFORE_USE = """
import os, sys
import clarray as ca
if not os.fork():
    print((ca.asarray([1, 2]) + 1).tolist())
    sys.exit()
print(os.wait()[1])
"""


@needs_fork
def test_a_forked_child_is_told_to_spawn():
    output = run_python("-c", FORK_AFTER_USE).stdout
    assert output.count("'spawn'") == 5
    assert output.endswith("\n0 [1, 2]\n")


@needs_fork
def test_a_child_forked_before_any_use_works():
    assert run_python("-c", FORK_BEFORE_USE).stdout == "[2, 3]\n0\n"


FORKED_POOL = """
import multiprocessing, numpy
import clarray as ca
x = ca.ones(3)
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.map(numpy.cumsum, [x])
"""


@needs_fork
def test_a_forked_pool_raises_and_does_not_hang():
    assert "'spawn'" in run_python("-c", FORKED_POOL).stderr


def test_a_driver_that_does_not_answer_is_taken_for_a_forked_one(monkeypatch):
    unopened = device.Device(discovery.default_device().handle, 99)
    queued = Mock(command_execution_status=cl.command_execution_status.QUEUED)
    monkeypatch.setattr(cl, "enqueue_fill_buffer", Mock(return_value=queued))
    monkeypatch.setattr(device, "_PATIENCE", [0.001])
    with pytest.raises(RuntimeError, match="'spawn'"):
        unopened.finish()


IN_FLIGHT = """
import atexit, threading
late = []
atexit.register(lambda: [handler() for handler in late])  # so it runs after clarray's
import clarray as ca
def work(rounds):
    x = ca.ones(1 << 22, "f4")
    for _ in range(rounds):
        x = ca.sin(x)
        ca.evaluate(x)
"""
ENDINGS = {
    "at the end": "work(20)",
    "in a daemon thread": (
        "work(2); threading.Thread(target=work, args=[10**9], daemon=True).start(); work(9)"
    ),
    "in an exit handler": "late.append(lambda: work(20)); work(1)",
    "on a device that an exit handler opens": "late.append(lambda: work(20))",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_exit_is_clean_with_work_in_flight(ending):
    done = run_python("-c", IN_FLIGHT + ENDINGS[ending])
    assert (done.returncode, done.stderr) == (0, "")


def start_eight(cache):
    def start(_):
        script = "import clarray as ca; print((ca.asarray([1, 2]) * 3).tolist())"
        done = run_python("-c", script, XDG_CACHE_HOME=str(cache))
        return done.returncode, done.stdout, done.stderr

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(start, range(8))) == [(0, "[3, 6]\n", "")] * 8


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the caches on Linux")
class TestEightProcessesOnOneCache:
    def test_empty_and_then_damaged(self, tmp_path):
        start_eight(tmp_path)
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        # PoCL's own entries are beyond clarray's reach.
        files = [path for path in files if "pocl" not in path.relative_to(tmp_path).parts]
        assert files
        for path in files:
            data = path.read_bytes()
            path.write_bytes(data[:40] + bytes(byte ^ 85 for byte in data[40:-9]))
        start_eight(tmp_path)

    def test_one_that_cannot_be_written(self, tmp_path):
        (tmp_path / "file").touch()  # permissions would not stop root
        start_eight(tmp_path / "file" / "cache")
