"""Counters of what ran, where, and how fast."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class KernelTotals:
    launches: int = 0
    seconds: float = 0.0
    bytes_moved: int = 0


@dataclass
class Profile:
    launches: int = 0
    compiles: int = 0
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    fallbacks: list[str] = field(default_factory=list)
    kernels: dict[str, KernelTotals] = field(default_factory=dict)

    def add_launch(self, label: str, seconds: float, bytes_moved: int) -> None:
        self.launches += 1
        totals = self.kernels.setdefault(label, KernelTotals())
        totals.launches += 1
        totals.seconds += seconds
        totals.bytes_moved += bytes_moved

    def __str__(self) -> str:
        width = max(map(len, ["kernel", *self.kernels]))
        lines = [f"{'kernel':{width}}  launches        ms      GB/s"]
        for label, totals in sorted(self.kernels.items(), key=lambda item: -item[1].seconds):
            rate = totals.bytes_moved / max(totals.seconds, 1e-9) / 1e9
            lines.append(
                f"{label:{width}}  {totals.launches:8}  {totals.seconds * 1e3:8.3f}  {rate:8.1f}"
            )
        lines.append(
            f"{self.launches} launches, {self.compiles} compiles, "
            f"{self.bytes_to_device:,} bytes to the device, {self.bytes_to_host:,} to the host"
        )
        if self.fallbacks:
            lines.append("host fallbacks: " + ", ".join(dict.fromkeys(self.fallbacks)))
        return "\n".join(lines)


ACTIVE: list[Profile] = []


@contextmanager
def profile() -> Iterator[Profile]:
    """Count the launches, builds, transfers and host fallbacks of every thread inside the block.

    Work is counted when it runs, so evaluate results inside the block. Each kernel is waited
    for and timed on its own, which makes the block slower than it would be unprofiled.
    """
    counters = Profile()
    ACTIVE.append(counters)
    try:
        yield counters
    finally:
        ACTIVE[:] = [other for other in ACTIVE if other is not counters]
