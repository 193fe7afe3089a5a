"""The text of the hand-written kernels in cl/."""

from __future__ import annotations

from functools import lru_cache
from importlib import resources


@lru_cache(maxsize=1024)
def kernel_source(*names: str, **macros: str | int) -> str:
    """The named files, one after the other, with each keyword defined as a macro."""
    folder = resources.files(__package__) / "cl"
    definitions = [f"#define {macro} {value}" for macro, value in macros.items()]
    files = [(folder / f"{name}.cl").read_text(encoding="utf-8") for name in names]
    return "\n".join([*definitions, "", *files])
