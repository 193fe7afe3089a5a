import dataclasses

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import HealthCheck, settings

import clarray as ca
from clarray.runtime import discovery

# Seeded, and with no deadline, since an example may have to build a kernel.
settings.register_profile(
    "clarray",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("clarray")


def pytest_report_header():
    device = ca.zeros(1).device
    return f"clarray: {device}, {'GPU' if device.traits.gpu else 'CPU'} kernel form"


@pytest.fixture(autouse=True)
def quiet_numpy():
    """The reference computations overflow and divide by zero on purpose."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def use_traits(monkeypatch):
    """A function that changes the default device's traits for one test, to mimic another device."""

    def change(**traits):
        ca.synchronize()
        device = discovery.default_device()
        monkeypatch.setattr(device, "traits", dataclasses.replace(device.traits, **traits))
        monkeypatch.setattr(device, "plans", {})

    return change


@pytest.fixture(params=["cpu", "gpu"])
def either_kernel_form(request, use_traits):
    """Runs a test with the GPU's kernels too, so that a machine with no GPU checks them."""
    gpu = request.param == "gpu"
    if discovery.default_device().traits.gpu and not gpu:
        pytest.skip("this device takes only the GPU form")
    use_traits(gpu=gpu)


@pytest.fixture
def small_device():
    """A function that makes a device of its own, with so much memory and so large a buffer."""

    def make(capacity, largest_block):
        default = discovery.default_device()
        device = ca.Device(default.handle, 99, cl.CommandQueue(default.context))
        device.pool.capacity = capacity
        device.pool.largest_block = largest_block
        return device

    return make
