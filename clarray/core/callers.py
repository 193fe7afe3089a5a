"""The few answers that depend on which library asks.

These libraries have one path for `ndarray` and one for every other array, and offer no hook to
choose between them. They are known by the calling module's name, so none is imported or changed.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import NDArray

_GO_BETWEENS = ("clarray", "numpy")
_CONVERT_REPEATEDLY = ("matplotlib", "mpl_toolkits", "pandas")
# They keep what `np.asarray` gives them or use it as scratch space, and have no output argument.
_WRITE_ONLY_TO_THEIR_COPY = ("pandas.", "scipy.fft.", "scipy.signal.")


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def _package(frame: FrameType) -> str:
    return _module(frame).partition(".")[0]


def _caller() -> FrameType:
    """Who called the clarray function that asks, directly or through NumPy."""
    asking = sys._getframe(2)
    frame = asking.f_back or asking
    while _package(frame) in _GO_BETWEENS and frame.f_back:
        frame = frame.f_back
    return frame


class HiddenFromXarray:
    """Decorates `__array_namespace__`, so that xarray uses NumPy's protocols instead.

    Its Array API path refuses pointwise indexing and date coordinates in `idxmax`, and assigns to
    the wrong elements when two dimensions are indexed with lists.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, array: object, owner: type | None = None) -> Callable[..., Any]:
        if _package(sys._getframe(1)) == "xarray":
            raise AttributeError(self._method.__name__)
        return self._method.__get__(array, owner)


def takes_scalars_for_arrays() -> bool:
    """Whether the caller writes to any 0-d result, as the Array API allows."""
    return _package(_caller()) in ("scipy", "sklearn", "xarray")


def applies_own_strides() -> bool:
    """Whether `__array__` was called by `as_strided`, which NumPy does not dispatch."""
    frame = sys._getframe(1).f_back
    return bool(frame and frame.f_code.co_name == "as_strided" and _package(frame) == "numpy")


def owns_its_copy() -> bool:
    """Whether a write by the caller to a host copy cannot be meant for the device array."""
    return _module(_caller()).startswith(_WRITE_ONLY_TO_THEIR_COPY)


def downloads_of_this_call() -> WeakKeyDictionary[Any, dict[Any, NDArray[Any]]] | None:
    """A place for host copies, if the caller converts an argument many times, as `scatter` does.

    It lies among the locals of the function that the user called, and so goes when that returns.
    """
    entry = _caller()
    if _package(entry) not in _CONVERT_REPEATEDLY:
        return None
    frame = entry.f_back
    while frame and _package(frame) in _CONVERT_REPEATEDLY + _GO_BETWEENS:
        if _package(frame) in _CONVERT_REPEATEDLY:
            entry = frame
        frame = frame.f_back
    return entry.f_locals.setdefault("<clarray downloads>", WeakKeyDictionary())
