"""Building kernels, with a disk cache for the drivers that have none.

pyopencl's cache fails in a read-only folder, and a killed process leaves its lock behind. This one
has no lock: an entry carries a checksum, so a torn, damaged or foreign one is just a miss.
"""

from __future__ import annotations

import atexit
import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pyopencl as cl
from platformdirs import user_cache_path
from pyopencl.characterize import has_src_build_cache

_CACHE_FILES = 8192  # a kernel's hash picks its file, which bounds the cache with no eviction


def build_kernel(context: cl.Context, device: cl.Device, source: str) -> cl.Kernel:
    """The one kernel in `source`."""
    options = "-w"
    if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
        options += " -cl-fp32-correctly-rounded-divide-sqrt"
    if has_src_build_cache(device):
        return _only_kernel(_built(cl._cl._Program(context, source), device, options))
    driver = device.name, device.driver_version, device.platform.version
    key = hashlib.sha256(repr((driver, options, source)).encode()).digest()
    path = user_cache_path("clarray", False) / f"{int.from_bytes(key) % _CACHE_FILES}.bin"
    with suppress(OSError, RuntimeError, cl.Error):
        entry = path.read_bytes()
        binary = entry[len(key) :]
        if entry == _signed(key, binary):
            program = cl._cl._Program(context, [device], [binary])
            return _only_kernel(_built(program, device, options))
    program = _built(cl._cl._Program(context, source), device, options)
    binaries = program.get_info(cl.program_info.BINARIES)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(_signed(key, binaries[context.devices.index(device)]))
    return _only_kernel(program)


def _signed(key: bytes, binary: bytes) -> bytes:
    return hashlib.sha256(key + binary).digest() + binary


def _built(program: cl._cl._Program, device: cl.Device, options: str) -> cl._cl._Program:
    """pyopencl's own `build` warns of the logs that drivers write for kernels that are fine."""
    try:
        program._build(options=options.encode(), devices=[device])
    except cl.Error as error:
        log = program.get_build_info(device, cl.program_build_info.LOG)
        raise RuntimeError(f"{device.name} could not build a kernel: {error}\n{log}") from None
    return program


def _only_kernel(program: cl._cl._Program) -> cl.Kernel:
    try:
        return program.all_kernels()[0]
    except cl.Error:
        raise
    except Exception:  # pyopencl opens a database for each kernel, and fails with it
        cl._PYOPENCL_NO_CACHE = True
        return program.all_kernels()[0]


def prepare_caches() -> None:
    """Call this before the drivers load. PoCL and pyopencl fail if they cannot write a cache."""
    if not _can_write(user_cache_path("pytools", "pytools")):
        cl._PYOPENCL_NO_CACHE = True
    if "POCL_CACHE_DIR" not in os.environ and not _can_write(user_cache_path("pocl") / "kcache"):
        folder = os.environ["POCL_CACHE_DIR"] = tempfile.mkdtemp(prefix="clarray-")
        atexit.register(_remove, folder, os.getpid())


def _can_write(folder: Path) -> bool:
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits its parent's exit handlers
        shutil.rmtree(folder, ignore_errors=True)
