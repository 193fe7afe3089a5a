"""Devices, memory, transfers and built kernels. The only package that imports pyopencl."""
