"""Runs programs in spawned processes, so that a crash or a hang is a result like any other."""

import multiprocessing
import re
import time
import traceback
import zlib
from collections import deque
from multiprocessing.connection import wait
from typing import NamedTuple

import clarray as ca

from .comparison import find_mismatch, minimised
from .generation import generate
from .program import listing

_PATIENCE = 600  # seconds for one program, with the search for a shorter one
_FAMILIES_PER_PROCESS = 100  # drivers keep memory for every kernel that they have built


class Outcome(NamedTuple):
    seed: int
    failure: str | None
    device: str | None = None
    steps: int = 0
    kernels: int = 0
    outline: int | None = None
    """The same for programs that differ only in their numbers."""


def examine(seed, **options):
    device = ca.empty(0).device
    built = device.kernel.cache_info().misses
    steps, failure = generate(seed, **options), None
    mismatch = find_mismatch(steps)
    built = device.kernel.cache_info().misses - built
    if mismatch:
        fewer, mismatch = minimised(steps, mismatch)
        failure = f"{listing(fewer)}\n# {mismatch}"
    outline = zlib.crc32(re.sub(r"[-\d.:]|True|False", "", listing(steps)).encode())
    name = f"{device}, {'GPU' if device.traits.gpu else 'CPU'} kernel form"
    return Outcome(seed, failure, name, len(steps), built, outline)


def _serve(connection):
    for seed in iter(connection.recv, None):
        try:
            connection.send(examine(seed))
        except Exception:
            connection.send(Outcome(seed, traceback.format_exc()))


class _Worker:
    def __init__(self, families, serve):
        self.families, self.serve = families, serve
        self.seeds, self.process, self.served = deque(), None, 0

    def advance(self):
        """Start on the next seed. Returns whether there was one."""
        if not self.seeds:
            self.seeds.extend(next(self.families, ()))
            self.served += 1
            if not self.seeds or self.served % _FAMILIES_PER_PROCESS == 0:
                self.stop()
            if not self.seeds:
                return False
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=self.serve, args=(theirs,), daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send(self.seeds[0])
        self.deadline = time.monotonic() + _PATIENCE
        return True

    def collect(self):
        seed = self.seeds.popleft()
        try:
            if self.connection.poll():
                return self.connection.recv()
            fate = f"gave no answer in {_PATIENCE} s"
        except (EOFError, ConnectionError):
            self.process.join()
            fate = f"died with exit code {self.process.exitcode}"
        self.stop()
        return Outcome(seed, f"{listing(generate(seed))}\n# the process {fate}")

    def stop(self):
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.process = None


def outcomes(families, jobs, serve=_serve):
    """The outcome of each seed. `families` iterates over groups, each for one process."""
    busy = [
        worker for worker in (_Worker(families, serve) for _ in range(jobs)) if worker.advance()
    ]
    while busy:
        patience = min(worker.deadline for worker in busy) - time.monotonic()
        ready = wait([worker.connection for worker in busy], max(patience, 0))
        for worker in list(busy):
            if worker.connection in ready or worker.deadline <= time.monotonic():
                yield worker.collect()
                if not worker.advance():
                    busy.remove(worker)
