"""Dask support. `import dask` calls `register` through an entry point, so users call nothing."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import sys
import warnings
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ...core import GpuArray


def register(sizeof: Any) -> None:
    """Runs while `dask` is half imported, when neither its tokenizer nor its arrays can be."""
    from . import memory, tokens  # not above: Dask must find this function when they import it

    sizeof.register(GpuArray, memory.settled_size)
    for kind in (list, tuple):
        sizeof.register(kind, partial(memory.settled_items_size, sizeof.dispatch(kind)))
    GpuArray.__dask_tokenize__ = tokens.token  # type: ignore[attr-defined]
    memory.LocalTasks().register()
    sys.meta_path.insert(0, _ArrayImportWatcher())


class _ArrayImportWatcher(importlib.abc.MetaPathFinder):
    """Registers the chunk type once `dask.array` is imported: Dask has no entry point for that."""

    def __init__(self) -> None:
        self._searching = False

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name != "dask.array" or self._searching:
            return None
        self._searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._searching = False
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # an archive has one loader for all its modules
                _register_chunk_type()

        spec.loader.exec_module = execute_and_register
        return spec


def _register_chunk_type() -> None:
    try:
        importlib.import_module(".arrays", __name__)
    except Exception as error:  # Dask must stay usable, above all for those who need no clarray
        warnings.warn(f"clarray cannot work with this version of Dask: {error!r}", stacklevel=2)
