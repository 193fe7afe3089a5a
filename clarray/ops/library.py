"""The helper functions in cl/*.cl, added to a kernel when its source names them.

A file is a series of definitions with a blank line between them and none inside. A name that
ends in `_$t` is a template: calling `name_float` instantiates it with `ctype`'s placeholders.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from importlib import resources

from .ctype import DTYPE_OF_CTYPE, specialize

_DEFINITION = re.compile(r"^(?!//).*?(\w+?)(_\$t)?\(", re.MULTILINE)
_CALL = re.compile(r"\b([a-z]\w*)\(")
_COMPLEX_TYPE = re.compile(r"\bc(float|double)\b")


@cache
def _definitions() -> dict[tuple[str, bool], str]:
    """Source by name, and by whether it is a template."""
    found = {}
    for path in (resources.files(__package__) / "cl").iterdir():
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            if match := _DEFINITION.search(block):
                found[match[1], bool(match[2])] = block
    return found


@cache
def _with_dependencies(name: str) -> tuple[str, ...]:
    stem, _, ctype = name.rpartition("_")
    source = _definitions().get((name, False))
    if source is None and ctype in DTYPE_OF_CTYPE and (stem, True) in _definitions():
        source = specialize(_definitions()[stem, True], DTYPE_OF_CTYPE[ctype])
    if source is None:
        return ()
    code = re.sub(r"//.*", "", source)
    return (*_helpers_for(code, skip=name), source)


def _helpers_for(code: str, skip: str = "") -> list[str]:
    called = dict.fromkeys(_CALL.findall(code))
    return [source for name in called if name != skip for source in _with_dependencies(name)]


@lru_cache(maxsize=1024)
def assemble(kernel: str, width: int, index_type: str = "int", float64: bool = True) -> str:
    """A whole program: the pragmas, types and helpers that `kernel` needs, at one vector width."""
    source = "\n\n".join([*dict.fromkeys(_helpers_for(kernel)), kernel])
    head = ["#pragma OPENCL FP_CONTRACT OFF"]
    for part in sorted(set(_COMPLEX_TYPE.findall(source))):
        head.append(f"typedef struct {{ {part} re, im; }} c{part};")
        head.append(f"typedef struct {{ {part}$N re, im; }} c{part}$N;")
    if "double" in source and float64:
        head.insert(0, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable")
    source = "\n".join([*head, "", source]).replace("$N", str(width)).replace("$I", index_type)
    if not float64:  # such a device still copies float64 data, as bits
        source = source.replace("double", "ulong")
    return source
