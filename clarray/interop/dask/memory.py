"""Ends deferral where a task ends, so that a result holds only memory that Dask knows of."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dask.callbacks import Callback

from ...core import GpuArray, storage
from ...graph.node import Role
from ...graph.pending import fits
from ...runtime.discovery import used_devices

_SEARCHED = frozenset((GpuArray, list, tuple, dict))


def settled_size(array: GpuArray) -> int:
    """The bytes that an array keeps alive, which for a view are its base's.

    A worker asks this of each result, in the task's thread, so the task's work is done here and
    counts toward its time.
    """
    _finish([array])
    if "distributed.worker" in sys.modules:
        from .workers import watch_idle_buffers

        watch_idle_buffers()
    return _storage_bytes(array)


def settled_items_size(measure: Callable[[Any], int], items: Iterable[Any]) -> int:
    """Dask measures a sample of a long list, which would leave its other arrays pending."""
    if used_devices():
        _finish(_arrays_in(items))
    return measure(items)


class LocalTasks(Callback):  # type: ignore[misc]
    """The local schedulers count no memory, so a small view is copied out of its base instead."""

    def _start(self, graph: Any) -> None:
        self.register()  # Dask sets callbacks aside meanwhile, and overlapping threads lose them

    def _posttask(self, key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        if not used_devices():
            return
        if type(result) is GpuArray and result.nbytes * 2 < _storage_bytes(result):
            # An array in the graph itself, as `from_array` puts there, stays alive in any case.
            given = [getattr(graph.get(each), "value", None) for each in state["dependencies"][key]]
            if all(array._cell is not result._cell for array in _arrays_in(given)):
                result = state["cache"][key] = result.copy("K")
        _settle(_arrays_in([result]))


def _storage_bytes(array: GpuArray) -> int:
    return array._cell.node.spec.layout.nbytes


def _finish(arrays: Iterable[GpuArray]) -> None:
    for device in {array.device for array in _settle(arrays)}:
        device.finish()


def _settle(arrays: Iterable[GpuArray]) -> list[GpuArray]:
    """Start the work behind these arrays, which frees its operands. Returns those that had any.

    A constant has no operands, and is left to fuse. So is a value that no buffer could hold.
    """
    pending = [
        array
        for array in arrays
        if any(arg.spec.role is not Role.SCALAR for arg in array._cell.node.args)
        and fits(array.device, array._cell.node)
    ]
    storage.evaluate(*pending)
    return pending


def _arrays_in(values: Iterable[Any]) -> Iterator[GpuArray]:
    stack, seen = [values], set()
    while stack:
        items = stack.pop()
        if _SEARCHED.isdisjoint(map(type, items)):  # quick, for the long lists of a Dask bag
            continue
        for item in items:
            if type(item) is GpuArray:
                yield item
            elif type(item) in _SEARCHED and id(item) not in seen:
                seen.add(id(item))
                stack.append(list(item.values()) if type(item) is dict else item)
