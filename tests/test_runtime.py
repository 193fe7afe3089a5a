"""Device choice, profiling, and what a new process sees."""

from unittest.mock import Mock

import numpy as np
import pyopencl as cl
import pytest

import clarray as ca
from clarray.runtime import discovery

from .support import assert_same, run_python, sample

NO_PLATFORM = "import pyopencl; pyopencl.get_platforms = list\n"


def test_explain_gives_the_source_and_runs_nothing():
    x = ca.asarray(sample(10))
    y = x * 1234.5 + x
    with ca.profile() as counts:
        source = ca.explain(y)
    assert source.count("\nkernel ") == 1
    assert "1234" not in source
    assert (counts.launches, counts.compiles) == (0, 0)
    assert "\nkernel " not in ca.explain(x)


@pytest.mark.parametrize("function", [ca.explain, ca.evaluate])
def test_host_arrays_have_nothing_to_evaluate(function):
    with pytest.raises(TypeError, match="ndarray"):
        function(np.zeros(1))


def test_a_device_is_chosen_by_object_index_or_name(monkeypatch):
    monkeypatch.setattr(discovery, "_default", discovery.default_device())
    first = ca.devices()[0]
    for choice in (first, 0, first.name.upper(), "gpu" if first.is_gpu else "cpu"):
        assert ca.zeros(1, device=choice).device is first
        ca.set_device(choice)
        assert ca.asarray([1]).device is first
    with pytest.raises(ValueError, match="the devices are"):
        ca.set_device("abacus")


def test_arrays_move_between_devices_only_when_asked():
    host = sample(10)
    x = ca.asarray(host)
    other = ca.Device(x.device.handle, 99)  # a second context is as foreign as a second device
    moved = (x + 1).to_device(other)
    assert x.to_device(x.device) is x
    assert (moved + host).device is other
    assert_same(moved + host, host + 1 + host)
    with pytest.raises(ValueError, match="to_device"):
        moved + x
    with pytest.raises(ValueError, match="to_device"):
        x[...] = moved


def test_importing_makes_no_opencl_call():
    script = "import pyopencl; pyopencl.get_platforms = None\nfrom clarray import *\nsynchronize()"
    assert run_python("-c", script).returncode == 0


def test_with_no_device_the_error_gives_the_install_command():
    done = run_python("-c", NO_PLATFORM + "import clarray; clarray.ones(1)", PYOPENCL_CTX="")
    assert "NoDeviceError" in done.stderr
    assert discovery.install_advice() in done.stderr


def test_an_unknown_pyopencl_ctx_is_named():
    done = run_python("-c", "import clarray; clarray.ones(1)", PYOPENCL_CTX="abacus")
    assert "PYOPENCL_CTX='abacus' matches none" in done.stderr


def test_the_command_line_checks_the_default_device():
    done = run_python("-W", "error", "-m", "clarray")
    assert (done.returncode, done.stderr) == (0, "")
    assert discovery.default_device().name in done.stdout
    assert "matches NumPy" in done.stdout


def test_the_command_line_with_no_device():
    script = NO_PLATFORM + "import runpy; runpy.run_module('clarray', run_name='__main__')"
    done = run_python("-c", script, PYOPENCL_CTX="")
    assert done.returncode == 1
    assert discovery.install_advice() in done.stderr
    assert "Traceback" not in done.stderr


def test_a_device_that_fails_its_check_is_named(monkeypatch):
    working = discovery.default_device()
    broken = ca.Device(working.handle, 99)
    monkeypatch.setattr(broken, "check", Mock(side_effect=RuntimeError("no compiler\nlog")))
    monkeypatch.setattr(discovery, "_devices", [broken, working])
    monkeypatch.setattr(discovery, "_default", None)
    monkeypatch.delenv("PYOPENCL_CTX", raising=False)
    with pytest.warns(RuntimeWarning, match="Device 99.* does not work: no compiler\nUsing"):
        assert ca.zeros(1).device is working


def test_a_broken_platform_does_not_hide_the_others(monkeypatch):
    handle = discovery.default_device().handle
    broken = Mock(**{"get_devices.side_effect": cl.Error("no driver")})
    monkeypatch.setattr(cl, "get_platforms", lambda: [broken, handle.platform])
    with pytest.warns(RuntimeWarning, match="cannot list its devices: no driver"):
        assert handle in discovery._list_handles()
