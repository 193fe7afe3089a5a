"""Timing and checking."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import clarray as ca

from .case import Arrays, Case, data
from .libraries import Clarray, Library
from .suites import Row

_BATCH_SECONDS = 0.01
_BATCHES = 5


def seconds_per_call(call: Callable[[], Any], wait: Callable[[Any], None]) -> float:
    """The median over batches of back-to-back calls. Each batch keeps its last result and waits."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = call()
        wait(results)
        return (time.perf_counter() - start) / count

    batch(2)
    once = batch(1)
    count = max(1, min(int(_BATCH_SECONDS / once), 300))
    return statistics.median(batch(count) for _ in range(_BATCHES if once < 0.1 else 1))


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def reference(case: Case, inputs: Arrays) -> tuple[Any, ...]:
    with np.errstate(all="ignore"):
        return as_tuple(case.function(np, *(array.copy() for array in inputs)))


def verify(case: Case, actual: tuple[Any, ...], expected: tuple[Any, ...]) -> None:
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), case.name
        if not np.array_equal(got, wanted):
            assert wanted.dtype.kind == "f", f"{case.name} differs from NumPy"
            margin = case.tolerance * np.abs(wanted[np.isfinite(wanted)]).max()
            assert np.allclose(got, wanted, 0, margin, equal_nan=True), (
                f"{case.name} differs from NumPy"
            )


def run_row(
    row: Row, inputs: Arrays, libraries: list[Library]
) -> tuple[dict[str, Any], tuple[Any, ...]]:
    """The row's figures by library, and clarray's timed results on the host."""
    figures: dict[str, Any] = {
        "group": row.group,
        "name": row.name,
        "memory_bound": row.case.memory_bound,
    }
    figures |= {"seconds": {}, "first_call": {}, "peak_bytes": {}}
    for library in libraries:
        program = None if library.name in row.skipped_peers else library.program(row.case)
        if program is None:
            continue
        library.release_memory()
        before = library.reserved_bytes()
        arrays = [library.upload(array) for array in inputs]
        library.wait(arrays)
        start = time.perf_counter()
        library.wait(results := program(*arrays))
        figures["first_call"][library.name] = time.perf_counter() - start
        if before is not None:
            figures["peak_bytes"][library.name] = library.reserved_bytes() - before
        figures["seconds"][library.name] = seconds_per_call(partial(program, *arrays), library.wait)
        if isinstance(library, Clarray):
            with ca.profile() as counters:
                library.wait(results := program(*arrays))
            assert not counters.fallbacks, f"{row.name} ran on the host"
            outputs = tuple(map(library.download, as_tuple(results)))
            figures["launches"] = counters.launches
            figures["kernel_seconds"] = sum(each.seconds for each in counters.kernels.values())
            read = inputs[:2] if row.group.endswith("calls") else inputs  # the third is the output
            figures["bytes"] = sum(array.nbytes for array in (*read, *outputs))
        del arrays, results
    return figures, outputs


def transfer_rows(libraries: list[Library], nbytes: int) -> list[dict[str, Any]]:
    host = data(nbytes // 4)
    seconds: dict[str, dict[str, float]] = {"upload": {}, "download": {}}
    for library in libraries:
        if library.name in ("clarray", "cupy", "torch"):
            array = library.upload(host)
            assert np.array_equal(library.download(array), host)
            seconds["upload"][library.name] = seconds_per_call(
                partial(library.upload, host), library.wait
            )
            seconds["download"][library.name] = seconds_per_call(
                partial(library.download, array), library.wait
            )
    return [
        {
            "group": "transfers",
            "name": name,
            "seconds": times,
            "bytes": nbytes,
            "memory_bound": False,
        }
        for name, times in seconds.items()
    ]
