"""Finds the device implementation of a NumPy function, or else runs it on the host."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..runtime.errors import HostFallbackWarning, NotOnDevice
from ..runtime.profiling import FALLBACK, count_host_event
from ..runtime.user_lines import users_line
from .fallback import run_on_host
from .gpuarray import GpuArray

Function = Callable[..., Any]
_Implementation = TypeVar("_Implementation", bound=Function)

IMPLEMENTATIONS: dict[Any, Function] = {}
HOST_VERSIONS: dict[Any, Function] = {}
"""What the fallback runs in place of a function to which clarray adds keywords."""
_MAKERS: set[Any] = {
    *(np.empty, np.zeros, np.ones, np.full, np.arange, np.eye, np.astype, np.ndarray.astype),
    *(np.empty_like, np.zeros_like, np.ones_like, np.full_like),
}
_ALWAYS_FITS = 1 << 19  # OpenCL's smallest limit on a buffer is 1 MB
_ARRAYS = GpuArray, np.ndarray


class _State(threading.local):
    inside_routine = False


_state = _State()


def implements(*functions: Any) -> Callable[[_Implementation], _Implementation]:
    """Register the device version of NumPy functions. It takes NumPy's arguments.

    Any array argument may be a host array or a list, since `clarray.<name>` calls it too. It raises
    `NotOnDevice`, before it writes anything, for a call that it cannot do.
    """

    def register(implementation: _Implementation) -> _Implementation:
        IMPLEMENTATIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def call(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    implementation = IMPLEMENTATIONS.get(function)
    if implementation is None:
        return fall_back(function, args, kwargs, NotOnDevice("it has no kernel"))
    if _state.inside_routine:
        return implementation(*args, **kwargs)
    _state.inside_routine = True
    try:
        result = implementation(*args, **kwargs)
        if type(result) is GpuArray and result._layout.nbytes > _ALWAYS_FITS:
            _refuse_unstorable(result, args)
        return result
    except NotOnDevice as error:
        if isinstance(error, TypeError) and _insists_on_the_device(function, args):
            raise
        reason = NotOnDevice(*error.args)  # without the traceback, which holds temporaries
    finally:
        _state.inside_routine = False
    return fall_back(function, args, kwargs, reason)


def _refuse_unstorable(result: GpuArray, args: Sequence[Any]) -> None:
    """Only pairing arrays' elements may exceed a buffer, since a reduction usually follows."""
    whole = result._cell.node.spec.layout
    if whole.size > math.prod(np.size(arg) for arg in args if isinstance(arg, _ARRAYS)):
        result.device.pool.check_size(whole.nbytes)


def _insists_on_the_device(function: Function, args: Sequence[Any]) -> bool:
    """Whether strings, objects and dates are an error here, and not work for the host."""
    if isinstance(function, np.ufunc):
        return any(type(arg) is np.ndarray and arg.dtype.kind not in "biufc" for arg in args)
    return function in _MAKERS


def fall_back(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], reason: NotOnDevice
) -> Any:
    """Warn, and let NumPy do it. A step of a routine sends the whole routine to the host."""
    if _state.inside_routine:
        raise reason
    name = getattr(function, "__name__", repr(function))
    if args and isinstance(args[0], np.ufunc) and hasattr(np.ufunc, name):
        name = f"{args[0].__name__}.{name}"
    message = f"{name} ran on the host: {reason}"
    warnings.warn(message, HostFallbackWarning, users_line().stack_level)
    count_host_event(FALLBACK, function=name)
    return run_on_host(HOST_VERSIONS.get(function, function), args, kwargs)
