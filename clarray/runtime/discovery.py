"""Finding devices and choosing the default one."""

from __future__ import annotations

import os
import platform
import sys
import threading
import warnings
from importlib import metadata
from typing import Any
from weakref import WeakSet

import pyopencl as cl

from .building import prepare_caches
from .device import Device
from .errors import ForkedError, Lost, NoDeviceError

DeviceLike = Device | int | str | None

_INTEL_LIBRARIES = ("libintelocl.so", "intelocl64.dll")
_POCL_PACKAGES = {
    "debian": "apt install pocl-opencl-icd",
    "fedora": "dnf install pocl",
    "arch": "pacman -S pocl",
    "suse": "zypper install pocl",
    "alpine": "apk add pocl",
}
_lock: Any = threading.RLock()
_devices: list[Device] | None = None
_adopted: WeakSet[Device] = WeakSet()
_default: Device | None = None


def devices() -> list[Device]:
    """Every OpenCL device on this machine, the best first: GPUs, then CPU runtimes."""
    global _devices
    with _lock:
        if _devices is None:
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=_abandon_devices)
            prepare_caches()
            handles = sorted(dict.fromkeys(_list_handles()), key=_preference)
            _devices = [Device(handle, index) for index, handle in enumerate(handles)]
        return list(_devices)


def _abandon_devices() -> None:
    global _lock
    # The lock's holder may be a thread that the child lacks, and it may have been listing devices.
    _lock = Lost() if _devices is None else threading.RLock()
    for device in (*(_devices or ()), *_adopted):
        device.abandon()


def used_devices() -> list[Device]:
    """The devices that may hold arrays. Makes no OpenCL call."""
    return [device for device in (*(_devices or ()), *_adopted) if device.is_open]


def device_of_queue(queue: cl.CommandQueue) -> Device:
    """The device that works on this queue. A queue of the user's becomes a device of its own."""
    with _lock:
        count = len(devices())
        for device in (*used_devices(), *_adopted):
            if device.queue == queue:
                return device
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise ValueError("clarray needs an in-order queue, and this one is out-of-order")
        device = Device(queue.device, count + len(_adopted), queue)
        _adopted.add(device)
        return device


def default_device() -> Device:
    """The device that new arrays go to."""
    global _default
    if _default is None:
        with _lock:
            _default = _default or _choose_default()
    return _default


def set_device(device: Device | int | str) -> None:
    """Make `device` the default: a `Device`, an index into `devices()`, or part of a name."""
    global _default
    _default = resolve_device(device)


def resolve_device(choice: DeviceLike) -> Device:
    if isinstance(choice, Device):
        return choice
    if choice is None:
        return default_device()
    if not isinstance(choice, int | str):
        raise TypeError(f"a device is a Device, an index or a name, not {type(choice).__name__}")
    for device in devices():
        kind = "gpu" if device.is_gpu else "cpu"
        description = f"{device.name} {device.platform}".lower()
        if isinstance(choice, int):
            matches = choice == device.index
        elif choice.lower() in ("cpu", "gpu"):
            matches = choice.lower() == kind
        else:
            matches = choice.lower() in description
        if matches:
            return device
    raise ValueError(f"no device matches {choice!r}; the devices are {devices()}")


def install_advice() -> str:
    """How to get an OpenCL runtime on this system."""
    commands = []
    if sys.platform in ("linux", "win32") and platform.machine() in ("x86_64", "AMD64"):
        commands.append("python -m pip install intel-opencl-rt intel-cmplr-lib-rt")
    if sys.platform == "linux":
        try:
            release = platform.freedesktop_os_release()
        except OSError:
            release = {}
        family = f"{release.get('ID')} {release.get('ID_LIKE')}".split()
        commands += [f"sudo {line}" for name, line in _POCL_PACKAGES.items() if name in family]
    commands = commands or ["conda install -c conda-forge pocl"]
    return "Install your GPU's driver, or a CPU runtime:\n  " + "\nor\n  ".join(commands)


def _choose_default() -> Device:
    candidates = devices()
    if choice := os.environ.get("PYOPENCL_CTX"):
        try:
            chosen = cl.choose_devices(interactive=False)[0]
        except (cl.Error, RuntimeError) as error:
            raise NoDeviceError(
                f"PYOPENCL_CTX={choice!r} matches none of {candidates}.\n{install_advice()}"
            ) from error
        candidates = [device for device in candidates if device.handle == chosen]
    faults = ""
    for device in candidates:
        try:
            device.check()
        except ForkedError:
            raise
        except (cl.Error, RuntimeError, MemoryError) as error:
            faults += f"{device} does not work: {_summary(error)}\n"
        else:
            if faults:
                warnings.warn(f"{faults}Using {device} instead.", RuntimeWarning, stacklevel=2)
            return device
    raise NoDeviceError(f"No working OpenCL device was found.\n{faults}{install_advice()}")


def _list_handles() -> list[cl.Device]:
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # the loader reports "no platform" as an error
        return []
    handles: list[cl.Device] = []
    for each in platforms:
        try:
            handles += each.get_devices()
        except cl.Error as error:  # one broken driver must not hide the others
            message = f"{each.name} cannot list its devices: {_summary(error)}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
    return handles


def _summary(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _preference(handle: cl.Device) -> tuple[bool, bool, bool, int]:
    is_gpu = bool(handle.type & cl.device_type.GPU)
    is_pocl = "Portable" in handle.platform.name  # slower to build, and at some functions
    return not is_gpu, is_pocl, bool(handle.host_unified_memory), -handle.global_mem_size


def _register_intel_runtime() -> None:
    """Name the library of Intel's wheel to the loader: the wheel's own .icd file is wrong."""
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return
    found = [os.path.abspath(f.locate()) for f in files if f.name in _INTEL_LIBRARIES]
    listed = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
    os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys([*listed, *found]))


_register_intel_runtime()  # the loader reads this once, and the user's pyopencl code may call first
