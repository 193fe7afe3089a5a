"""NumPy's names under `clarray`, so that `import clarray as np` works."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .core import dispatch, ufuncs


class Ufunc:
    """A NumPy ufunc that works on the device even when every operand is on the host."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc
        self.__name__, self.__doc__ = ufunc.__name__, ufunc.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        ufunc = self._ufunc
        if len(args) == ufunc.nin and not kwargs:
            return ufuncs.operate(ufunc, args, as_operator=False)
        if len(args) > ufunc.nin:
            args, kwargs["out"] = args[: ufunc.nin], args[ufunc.nin :]
        return dispatch.call(ufunc, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if name in ("reduce", "accumulate", "outer", "at", "reduceat"):
            return functools.partial(_routine(getattr(np.ufunc, name)), self._ufunc)
        return getattr(self._ufunc, name)


def _routine(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def routine(*args: Any, **kwargs: Any) -> Any:
        return dispatch.call(function, args, kwargs)

    return routine


def look_up(name: str) -> Any:
    found = getattr(np, name)
    if isinstance(found, np.ufunc):
        return Ufunc(found)
    return _routine(found) if callable(found) and not isinstance(found, type) else found
