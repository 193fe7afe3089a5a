"""Time every case beside NumPy and each installed peer, check the results, and print the ratios."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import measure, report
from .libraries import Clarray, Library, installed_peers
from .suites import all_rows

_CACHE_VARIABLES = (
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "POCL_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "XDG_CACHE_HOME",
)


def run(pattern: str, wanted_peers: list[str] | None) -> report.Run:
    device = Clarray(on_gpu=False).device
    own = Clarray(device.is_gpu)
    libraries = [own, *installed_peers(device.is_gpu, wanted_peers)]
    # Beside a GPU, NumPy at full size would take most of the run, so it has to be asked for.
    if "numpy" in wanted_peers if wanted_peers else not device.is_gpu:
        libraries.insert(1, Library(device.is_gpu))
    rows = [
        row for row in all_rows(device.is_gpu) if re.search(pattern, f"{row.group}: {row.name}")
    ]
    nbytes = 256 << 20 if device.is_gpu else 64 << 20
    bandwidth, figures = device.copy_bandwidth, []
    workers = os.cpu_count() or 1
    with ThreadPoolExecutor(workers) as threads:  # they rest while anything is timed
        for start in range(0, len(rows), workers):
            batch = rows[start : start + workers]
            cases = [row.case for row in batch]
            inputs = list(threads.map(lambda row: row.case.inputs(row.size), batch))
            expected = list(threads.map(measure.reference, cases, inputs))
            timed = [
                measure.run_row(row, arrays, libraries)
                for row, arrays in zip(batch, inputs, strict=True)
            ]
            list(threads.map(measure.verify, cases, (outputs for _, outputs in timed), expected))
            figures += [row_figures for row_figures, _ in timed]
            print(f"{len(figures)} of {len(rows)} cases", end="\r", file=sys.stderr, flush=True)
    if device.is_gpu and re.search(pattern, "transfers: "):
        figures += measure.transfer_rows(libraries, nbytes)
    modules = dict.fromkeys(["numpy", *(library.module for library in libraries)])
    return {
        "device": f"{device.name} ({device.platform}, {device.traits.compute_units} units)",
        "versions": ", ".join(f"{name} {sys.modules[name].__version__}" for name in modules),
        "copy_bandwidth": bandwidth,
        "rows": figures,
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regex for the 'group: case' to run"
    )
    parser.add_argument(
        "--peers", nargs="*", help="only these, such as numpy, cupy or torch.compile"
    )
    parser.add_argument(
        "--write", type=Path, metavar="PAGE.md", help="also write the tables and a chart"
    )
    parser.add_argument("--json", type=Path, help="also write the raw figures")
    arguments = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    with tempfile.TemporaryDirectory() as cold_caches:
        os.environ.update(dict.fromkeys(_CACHE_VARIABLES, cold_caches))
        figures = run(arguments.pattern, arguments.peers)
    text = report.markdown(figures)
    print(text)
    if arguments.json:
        arguments.json.write_text(json.dumps(figures))
    if arguments.write:
        arguments.write.write_text(text, encoding="utf-8")
        if any(row["group"] == "programs" for row in figures["rows"]):
            report.draw_chart(figures, arguments.write.with_suffix(".svg"))


if __name__ == "__main__":
    main()
