"""Unchanged NumPy code on any vendor's GPU, as fused OpenCL kernels.

Wrap the inputs of a NumPy program in `clarray.asarray`, or write `import clarray as np`: every
name that is not defined here is NumPy's, made to work on the device.
"""

from typing import TYPE_CHECKING

import numpy

if TYPE_CHECKING:  # where editors find the docstrings that the stub leaves out
    from numpy import *  # noqa: F403

from . import activations, namespace, routines, special  # noqa: F401
from .array_api import NamespaceInfo as __array_namespace_info__
from .core import GpuArray
from .core.convert import asarray
from .core.gpuarray import API_VERSIONS
from .core.memory import free_memory, memory_info
from .core.storage import evaluate, explain, synchronize
from .interop.opencl import from_pyopencl, to_pyopencl
from .namespace import vectorize
from .routines.conversion import array
from .routines.extras import prelu, squared_diff
from .routines.grids import c_, mgrid, ogrid, r_
from .routines.quantization import dequantize, quantize
from .runtime.device import Device
from .runtime.discovery import devices, set_device
from .runtime.errors import HostFallbackWarning, NoDeviceError
from .runtime.profiling import profile

__version__ = "0.1.0"
__array_api_version__ = API_VERSIONS[-1]
ndarray = GpuArray

__all__ = [
    "Device",
    "GpuArray",
    "HostFallbackWarning",
    "NoDeviceError",
    "__array_namespace_info__",
    "activations",
    "array",
    "asarray",
    "c_",
    "dequantize",
    "devices",
    "evaluate",
    "explain",
    "free_memory",
    "from_pyopencl",
    "memory_info",
    "mgrid",
    "ndarray",
    "ogrid",
    "prelu",
    "profile",
    "quantize",
    "r_",
    "set_device",
    "special",
    "squared_diff",
    "synchronize",
    "to_pyopencl",
    "vectorize",
]
namespace.mirror(numpy, globals())
