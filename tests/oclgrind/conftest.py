"""Checks kernels in Oclgrind's simulator:

    oclgrind python -m pytest tests/oclgrind

Oclgrind sees an access outside a buffer, a misaligned one, a race and a barrier that some items
miss. Buffers here end with the promised padding, and a launch that changes the padding fails.
"""

import os
import re

import numpy as np
import pyopencl as cl
import pytest

from clarray.runtime import discovery
from clarray.runtime.traits import BUFFER_PADDING

# Read when the context is made. By default Oclgrind falls silent after 1,000 reports.
os.environ.update(OCLGRIND_DATA_RACES="1", OCLGRIND_MAX_ERRORS=str(2**31 - 1))

# Oclgrind 21.10 crashes on a prefetch. It also fails on what its optimiser makes of a union, and
# of the subtraction of a mask.
_WRONG_WHEN_OPTIMISED = re.compile("count_shared|unsigned_quotient")
_NO_PREFETCH = "#define __builtin_prefetch(address) (void)0\n"
_NO_OPTIMISER = "#pragma clang optimize off\n"
_BUFFER_PARAMETER = re.compile(r"global (const )?\w+ \*(restrict)?")


class Watch:
    """Collects the faults of one test's launches."""

    def __init__(self, device, capfd):
        self.device, self._capfd = device, capfd
        self._build, self._take, self._launch = device.kernel, device.pool.take, device.launch
        self._sources = {}
        self._rng = np.random.default_rng(0)
        self._faults = []
        self.prelude = ""
        """Text that goes ahead of every kernel."""

    def build(self, source):
        options = _NO_PREFETCH + _NO_OPTIMISER * bool(_WRONG_WHEN_OPTIMISED.search(source))
        kernel = self._build(options + self.prelude + source)
        self._sources[kernel.handle] = source
        return kernel

    def take(self, size):
        """A block full of noise, which spoils any result that rests on unwritten memory."""
        block = self._take(size)
        assert block.buffer.size == size + BUFFER_PADDING
        noise = self._rng.integers(0, 256, block.buffer.size, np.uint8)
        cl.enqueue_copy(self.device.queue, block.buffer, noise)
        return block

    def _padding(self, buffer):
        padding = np.empty(BUFFER_PADDING, np.uint8)
        cl.enqueue_copy(self.device.queue, padding, buffer, src_offset=buffer.size - padding.size)
        return padding.tobytes()

    def launch(self, kernel, items, group, arguments, *rest):
        buffers, name = arguments[:-1], kernel.handle.function_name
        before = list(map(self._padding, buffers))
        self._launch(kernel, items, group, arguments, *rest)
        if list(map(self._padding, buffers)) != before:
            self._faults.append(f"{name} stored past the end of an array")
        signature = self._sources[kernel.handle].rpartition(f"void {name}(")[2]
        declared = _BUFFER_PARAMETER.findall(signature)[: len(buffers)]
        for buffer in buffers:
            uses = [use for use, other in zip(declared, buffers, strict=True) if other == buffer]
            constant, restricted = zip(*uses, strict=True)
            if len(uses) > 1 and any(restricted) and not all(constant):
                self._faults.append(f"{name} changes a restricted buffer that it is given twice")

    def reports(self):
        """The faults since the last call. Oclgrind writes a paragraph about each that it sees."""
        self.device.finish()
        log = re.sub(r"\d+ warnings? generated\.\n", "", self._capfd.readouterr().err)
        found, self._faults = self._faults, []
        return found + [report for report in re.split(r"\n(?=\S)", log) if report.strip()]


@pytest.fixture(autouse=True)
def watch(use_traits, monkeypatch, capfd):
    device = discovery.default_device()
    if device.platform != "Oclgrind":
        pytest.exit("run these tests as: oclgrind python -m pytest tests/oclgrind", 2)
    use_traits(compute_units=4)  # enough for work to be cut into parts
    watch = Watch(device, capfd)
    monkeypatch.setattr(device.pool, "size_class", lambda nbytes: nbytes)
    monkeypatch.setattr(device.pool, "take", watch.take)
    monkeypatch.setattr(device, "launch", watch.launch)
    monkeypatch.setattr(device, "kernel", watch.build)
    return watch


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """A report fails the test that caused it."""
    result = yield
    assert not (reports := pyfuncitem.funcargs["watch"].reports()), "\n".join(reports[:3])
    return result
