"""Runs random programs in NumPy and on the default device, and reports every mismatch."""

import argparse
import itertools
import math
import os
import secrets
import sys
import time

from .generation import FAMILY, generate
from .program import listing
from .workers import outcomes

_PROGRESS_SECONDS = 60


def _parse(arguments):
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    extent = parser.add_mutually_exclusive_group(required=True)
    extent.add_argument("--programs", type=_positive(int), help="run this many")
    extent.add_argument("--minutes", type=_positive(float), help="run for this long")
    extent.add_argument("--show", action="store_true", help="print the seed's program in full")
    parser.add_argument("--seed", type=int, help="of the first program; random by default")
    parser.add_argument("--jobs", type=_positive(int), default=1, help="processes to run at once")
    return parser.parse_args(arguments)


def _positive(kind):
    def positive(text):
        if not kind(text) > 0:
            raise ValueError(text)
        return kind(text)

    return positive


def _families(first, programs, minutes):
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    seeds = itertools.islice(itertools.count(first), programs)
    for _, family in itertools.groupby(seeds, lambda seed: seed // FAMILY):
        yield list(family)
        if time.monotonic() > deadline:
            return


def _summary(done):
    families = {each.seed // FAMILY for each in done}
    outlines = {each.outline for each in done} - {None}
    return (
        f"{len(done)} programs in {len(families)} families ({len(outlines)} differ in more than "
        f"numbers), {sum(each.steps for each in done)} steps, "
        f"{sum(each.kernels for each in done)} kernels built, "
        f"{sum(each.failure is not None for each in done)} mismatches"
    )


def main(arguments=None):
    options = _parse(arguments)
    first = secrets.randbelow(10**8) * FAMILY if options.seed is None else options.seed
    if options.show:
        print(listing(generate(first)))
        return 0
    print(f"Seeds from {first}", flush=True)
    done, device, reported = [], None, time.monotonic()
    for outcome in outcomes(_families(first, options.programs, options.minutes), options.jobs):
        done.append(outcome)
        if outcome.device and not device:
            print(device := outcome.device, flush=True)
        if outcome.failure:
            command = f"python -m tests.fuzz --programs 1 --seed {outcome.seed}"
            print(f"\n# MISMATCH: {command}\n{outcome.failure}\n", flush=True)
        if time.monotonic() > reported + _PROGRESS_SECONDS:
            print(f"So far {_summary(done)}", flush=True)
            reported = time.monotonic()
    print(f"{_summary(done)}, {sum(os.times()[:4]):.0f} CPU-seconds")
    return int(any(each.failure for each in done))


if __name__ == "__main__":
    sys.exit(main())
