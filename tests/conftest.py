import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import clarray as ca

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
