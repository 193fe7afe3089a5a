"""Write the page that lists what runs on the device: `python docs/list_functions.py PAGE.md`."""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from clarray.core.dispatch import IMPLEMENTATIONS
from clarray.namespace import NO_ARRAY_WORK

MODULES = (np, np.linalg, np.fft, np.lib.stride_tricks, np.ufunc)
TOPICS = {"convert": "conversion", "input_output": "files, text, tables (on the host, no warning)"}
PAGE = """\
# What runs on the device

`make docs` generates this page from the source, here with NumPy {version}. Each name works as
`np.f(gpu_array)` and as `ca.f(anything)`. Indexing, operators and the methods of the same names
go the same way. A rare option or dtype may still take the
[host fallback](moving.md#the-host-fallback).

| Topic | Functions |
|---|---|
{rows}

## On the host

These run in NumPy, with a `HostFallbackWarning`, and return device arrays. So do the functions of
`emath` and `polynomial`.

{on_host}

## No array work

These are NumPy's own, as are its dtypes, constants and classes.

{untouched}
"""


def numpy_functions():
    """Every public function that the page covers, by its name under `np.`."""
    return {
        f"{module.__name__}.{name}".removeprefix("numpy."): function
        for module in MODULES
        for name in dir(module)
        if not name.startswith("_")
        and callable(function := getattr(module, name))
        and not isinstance(function, type)
        and name != "test"
    }


def listed(names):
    return ", ".join(f"`{name}`" for name in sorted(names))


def page():
    topics, on_host = defaultdict(list), []
    for name, function in numpy_functions().items():
        if function in IMPLEMENTATIONS:
            module = IMPLEMENTATIONS[function].__module__.rpartition(".")[2]
            topic = TOPICS.get(module, module.replace("_", " "))
            topics["ufuncs" if isinstance(function, np.ufunc) else topic].append(name)
        elif name not in NO_ARRAY_WORK and name != "ufunc.resolve_dtypes":
            on_host.append(name)
    rows = "\n".join(f"| {topic} | {listed(names)} |" for topic, names in sorted(topics.items()))
    return PAGE.format(
        version=np.__version__, rows=rows, on_host=listed(on_host), untouched=listed(NO_ARRAY_WORK)
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
