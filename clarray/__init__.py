"""Unchanged NumPy code on any vendor's GPU, as fused OpenCL kernels."""

from typing import Any

from . import namespace, routines  # noqa: F401
from .core import GpuArray
from .core.storage import evaluate, explain, synchronize
from .routines.conversion import array, asarray
from .routines.extras import prelu, squared_diff
from .runtime.device import Device
from .runtime.discovery import devices, set_device
from .runtime.errors import HostFallbackWarning, NoDeviceError
from .runtime.profiling import profile

__version__ = "0.1.0"
ndarray = GpuArray


def __getattr__(name: str) -> Any:
    found = globals()[name] = namespace.look_up(name)
    return found
