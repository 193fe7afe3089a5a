"""The few answers that depend on which library asks.

These libraries have one path for `ndarray` and one for every other array, and offer no hook to
choose between them. They are known by the calling module's name, so none is imported or changed.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from numpy.typing import NDArray

_GO_BETWEENS = ("clarray.", "numpy.")
_CONVERT_REPEATEDLY = ("matplotlib.", "mpl_toolkits.", "pandas.")
# They keep what `np.asarray` gives them or use it as scratch space, and have no output argument.
_WRITE_ONLY_TO_THEIR_COPY = ("pandas.", "scipy.fft.", "scipy.signal.")


def _is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    return f"{frame.f_globals.get('__name__')}.".startswith(packages)


def _caller() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and _is_in(frame, _GO_BETWEENS):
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
        if _is_in(sys._getframe(1), ("xarray.",)):
            raise AttributeError(self._method.__name__)
        return self._method.__get__(array, owner)


def applies_own_strides() -> bool:
    """Whether `__array__` was called by `as_strided`, which NumPy does not dispatch."""
    frame = sys._getframe(1).f_back
    return bool(frame and frame.f_code.co_name == "as_strided" and _is_in(frame, ("numpy.",)))


def owns_its_copy() -> bool:
    """Whether a write by the caller to a host copy cannot be meant for the device array."""
    return _is_in(_caller(), _WRITE_ONLY_TO_THEIR_COPY)


def downloads_of_this_call() -> dict[Any, NDArray[Any]] | None:
    """A place for host copies, if the caller converts an argument many times, as `scatter` does.

    It lies among the locals of the function that the user called, and so goes when that returns.
    """
    entry = _caller()
    if not _is_in(entry, _CONVERT_REPEATEDLY):
        return None
    frame = entry.f_back
    while frame and _is_in(frame, _CONVERT_REPEATEDLY + _GO_BETWEENS):
        if _is_in(frame, _CONVERT_REPEATEDLY):
            entry = frame
        frame = frame.f_back
    return entry.f_locals.setdefault("<clarray downloads>", {})
