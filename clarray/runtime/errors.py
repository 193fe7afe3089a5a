"""The exceptions and warnings that every layer shares."""


class NoDeviceError(RuntimeError):
    """No OpenCL device can build and run a kernel."""


class ForkedError(RuntimeError):
    """OpenCL was started before a fork, and a driver's threads do not survive one."""

    def __str__(self) -> str:
        return (
            "this process was forked after OpenCL had started, so it cannot use a device: "
            "start workers with multiprocessing's 'spawn' or 'forkserver' method"
        )


class NotOnDevice(Exception):
    """The call has no kernel. Raised before anything is written; the host fallback catches it."""


class HostFallbackWarning(UserWarning):
    """NumPy did the work on the host, after copying the operands from the device."""
