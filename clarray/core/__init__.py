"""`GpuArray`, and the primitives that NumPy's routines are composed from."""

from .gpuarray import GpuArray

__all__ = ["GpuArray"]
