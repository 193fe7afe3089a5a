"""The exceptions and warnings that every layer shares."""


class NoDeviceError(RuntimeError):
    """No OpenCL device can build and run a kernel."""


class NotOnDevice(Exception):
    """The call has no kernel. Raised before anything is written; the host fallback catches it."""


class HostFallbackWarning(UserWarning):
    """NumPy did the work on the host, after copying the operands from the device."""
