"""The exceptions and warnings that every layer shares."""

from typing import NoReturn


class NoDeviceError(RuntimeError):
    """No OpenCL device can build and run a kernel."""


class DeviceFullError(MemoryError):
    """The device has no room now. Unlike for an array that is too large, a retry may work."""


class ForkedError(RuntimeError):
    """OpenCL was started before a fork, and a driver's threads do not survive one."""

    def __str__(self) -> str:
        return (
            "this process was forked after OpenCL had started, so it cannot use a device: "
            "start workers with multiprocessing's 'spawn' or 'forkserver' method"
        )


class Lost:
    """Stands in for a lock, a queue or a pool after a fork, when using it would hang."""

    def _refuse(self, *_: object) -> NoReturn:
        raise ForkedError

    __getattr__ = __enter__ = __exit__ = _refuse


class NotOnDevice(Exception):
    """The call has no kernel. Raised before anything is written; the host fallback catches it."""


class HostFallbackWarning(UserWarning):
    """NumPy did the work on the host, after copying the operands from the device."""
