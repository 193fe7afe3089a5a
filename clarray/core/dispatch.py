"""Finds the device implementation of a NumPy function, or else runs it on the host."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..runtime.errors import HostFallbackWarning, NotOnDevice
from ..runtime.profiling import ACTIVE
from .fallback import run_on_host

Function = Callable[..., Any]
_Implementation = TypeVar("_Implementation", bound=Function)

IMPLEMENTATIONS: dict[Any, Function] = {}
HOST_VERSIONS: dict[Any, Function] = {}
"""What the fallback runs in place of a function to which clarray adds keywords."""
_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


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
        return implementation(*args, **kwargs)
    except NotOnDevice as error:
        reason = NotOnDevice(*error.args)  # without the traceback, which holds temporaries
    finally:
        _state.inside_routine = False
    return fall_back(function, args, kwargs, reason)


def fall_back(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], reason: NotOnDevice
) -> Any:
    """Warn, and let NumPy do it. A step of a routine sends the whole routine to the host."""
    if _state.inside_routine:
        raise reason
    name = getattr(function, "__name__", repr(function))
    if args and isinstance(args[0], np.ufunc) and hasattr(np.ufunc, name):
        name = f"{args[0].__name__}.{name}"
    warnings.warn(f"{name} ran on the host: {reason}", HostFallbackWarning, _users_stack_level())
    for counters in ACTIVE:
        counters.fallbacks.append(name)
    return run_on_host(HOST_VERSIONS.get(function, function), args, kwargs)


def _users_stack_level() -> int:
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        level, frame = level + 1, frame.f_back
    return level
