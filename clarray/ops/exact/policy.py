"""The values of `overflow=`, `rounding=` and `scale=`, checked."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

from . import scales
from .rounding import ROUNDINGS, Rounding

_OVERFLOWS = ("wrap", "saturate")


class Policy(NamedTuple):
    saturate: bool
    rounding: Rounding
    scale: Fraction | None
    rounding_is_given: bool


def parse_policy(
    overflow: Any, rounding: Any, scale: Any = None, default_rounding: str = "half_even"
) -> Policy:
    """Check the keywords' values. `None` stands for a keyword that was left out."""
    for keyword, value, choices in (
        ("overflow", overflow, _OVERFLOWS),
        ("rounding", rounding, ROUNDINGS),
    ):
        if value is not None and not (isinstance(value, str) and value in choices):
            listed = ", ".join(map(repr, choices))
            raise ValueError(f"{keyword} must be one of {listed}, not {value!r}")
    mode = ROUNDINGS[rounding or default_rounding]
    ratio = None if scale is None else scales.as_fraction(scale)
    return Policy(overflow == "saturate", mode, ratio, rounding is not None)
