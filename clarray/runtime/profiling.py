"""Counters of what ran, where, and how fast."""

from __future__ import annotations

import linecache
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from .user_lines import users_line

UPLOAD, DOWNLOAD, FALLBACK = "upload", "download", "fallback"


class _Device(Protocol):
    @property
    def copy_bandwidth(self) -> float: ...


@dataclass
class KernelTotals:
    operations: str
    device: _Device = field(repr=False)
    launches: int = 0
    seconds: float = 0.0
    bytes_moved: int = 0

    def row(self) -> str:
        rate, share = self.bytes_moved / max(self.seconds, 1e-9), "?"
        with suppress(MemoryError):  # a full device has no room to time a copy
            share = f"{rate / self.device.copy_bandwidth:.0%}"
        figures = f"{self.launches:8}  {self.seconds * 1e3:9.3f}  {rate / 1e9:7.1f}  {share:>7}"
        return f"{figures}  {self.operations}"


class HostEvent(NamedTuple):
    """A transfer or a fallback, and the user's line that caused it."""

    kind: str
    function: str
    file: str
    line: int


@dataclass
class HostTotals:
    calls: int = 0
    nbytes: int = 0


@dataclass
class Profile:
    """What happened inside a `profile()` block. Print it for tables."""

    launches: int = 0
    compiles: int = 0
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    fallbacks: list[str] = field(default_factory=list)
    kernels: dict[Hashable, KernelTotals] = field(default_factory=dict, repr=False)
    host_events: dict[HostEvent, HostTotals] = field(
        default_factory=lambda: defaultdict(HostTotals), repr=False
    )

    def __str__(self) -> str:
        lines = [
            f"{self.launches} launches, {self.compiles} compiles, "
            f"{self.bytes_to_device:,} bytes to the device, {self.bytes_to_host:,} to the host"
        ]
        if self.kernels:
            lines += ["", "launches         ms     GB/s  of copy  kernel"]
            lines += [each.row() for each in sorted(self.kernels.values(), key=_slowest_first)]
        if self.host_events:
            names = [f"{event.kind} {event.function}" for event in self.host_events]
            width = max(map(len, names))
            lines += ["", f"   calls          bytes  {'host':{width}}  line"]
            for name, (event, totals) in zip(names, self.host_events.items(), strict=True):
                size = f"{totals.nbytes:,}" if totals.nbytes else ""
                code = linecache.getline(event.file, event.line).strip()
                place = f"{os.path.basename(event.file)}:{event.line}  {code}".rstrip()
                lines.append(f"{totals.calls:8}  {size:>13}  {name:{width}}  {place}")
        return "\n".join(lines)


def _slowest_first(totals: KernelTotals) -> float:
    return -totals.seconds


ACTIVE: list[Profile] = []


def count_launch(
    device: _Device, kernel: Hashable, operations: str, seconds: float, bytes_moved: int
) -> None:
    for counters in ACTIVE:
        counters.launches += 1
        totals = counters.kernels.setdefault((kernel, operations), KernelTotals(operations, device))
        totals.launches += 1
        totals.seconds += seconds
        totals.bytes_moved += bytes_moved


def count_host_event(kind: str, nbytes: int = 0, function: str = "") -> None:
    for counters in ACTIVE:
        totals = counters.host_events[HostEvent(kind, function, *users_line()[:2])]
        totals.calls += 1
        totals.nbytes += nbytes
        if kind == UPLOAD:
            counters.bytes_to_device += nbytes
        elif kind == DOWNLOAD:
            counters.bytes_to_host += nbytes
        else:
            counters.fallbacks.append(function)


@contextmanager
def profile() -> Iterator[Profile]:
    """Count the launches, builds, transfers and host fallbacks of every thread inside the block.

    Work is counted when it runs, so evaluate results inside the block. Each kernel is waited
    for and timed on its own, which makes the block slower than it would be unprofiled.
    """
    counters = Profile()
    try:
        ACTIVE.append(counters)
        yield counters
    finally:
        ACTIVE[:] = [other for other in ACTIVE if other is not counters]
