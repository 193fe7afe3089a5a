"""What the Array API standard asks of a namespace, beyond NumPy's functions."""

from __future__ import annotations

from typing import Any

import numpy as np

from .ops.ctype import DType, needs_float64
from .runtime import discovery
from .runtime.device import Device
from .runtime.discovery import DeviceLike

_NUMPYS = np.__array_namespace_info__()


class NamespaceInfo:
    """The standard's inspection namespace: NumPy's answers, with clarray's devices."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional features work."""
        return dict(_NUMPYS.capabilities())

    def default_device(self) -> Device:
        """The device of new arrays."""
        return discovery.default_device()

    def devices(self) -> list[Device]:
        """Every device, the best first."""
        return discovery.devices()

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, Any]:
        """The dtype that each kind gets when none is given."""
        discovery.resolve_device(device)  # for its errors
        return dict(_NUMPYS.default_dtypes())

    def dtypes(self, *, device: DeviceLike = None, kind: Any = None) -> dict[str, DType]:
        """The standard's dtypes of this kind that the device computes with."""
        has_float64 = discovery.resolve_device(device).traits.float64
        named: dict[str, DType] = _NUMPYS.dtypes(kind=kind)
        return {
            name: each for name, each in named.items() if has_float64 or not needs_float64(each)
        }
