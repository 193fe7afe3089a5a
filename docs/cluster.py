"""Reduces an array four times the memory of two workers, and again while one of them is killed."""

import logging
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import clarray as ca
from clarray.interop.dask.workers import DevicePerWorker

WORKERS = 2
MEMORY_LIMIT = 1 << 30  # bytes a worker; a CPU runtime and its compiler take about 400 MiB
SIZE = 4 * WORKERS * MEMORY_LIMIT // 8
CHUNK = 1 << 22


def scrambled(positions):
    """Plain NumPy, for any kind of array."""
    return positions * 2654435761 & 0xFFFFFFFF


def with_numpy():
    """The sum and the maximum, from one small piece at a time."""
    total = largest = 0
    for start in range(0, SIZE, 1 << 13):
        piece = scrambled(np.arange(start, start + (1 << 13), dtype=np.int64))
        total, largest = total + int(piece.sum()), max(largest, int(piece.max()))
    return total, largest


def die_once(chunk, note, fatal_block, block_id=None):
    """Passes a chunk on. The first worker to reach the fatal one ends as in a power cut."""
    if block_id == fatal_block and not note.exists():
        note.write_text(f"process {os.getpid()} at chunk {block_id[0]}, a {type(chunk).__name__}")
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return chunk


def check(label, x, expected):
    start = time.perf_counter()
    total, largest = dask.compute(x.sum(), x.max())  # 0-d GpuArrays
    found = total.item(), largest.item()
    if found != expected:
        sys.exit(f"{label}: got {found}, but NumPy gives {expected}")
    print(f"{label}: sum and maximum {found} match NumPy, in {time.perf_counter() - start:.1f} s")


def show_workers(client):
    client.wait_for_workers(WORKERS)
    for process, device in client.run(lambda: (os.getpid(), repr(ca.zeros(1).device))).values():
        print(f"worker process {process} uses {device}")


def main():
    expected = with_numpy()
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # Dask still serves its health check here
            scheduler_kwargs={"dashboard": False},
            local_directory=folder,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DevicePerWorker())
        show_workers(client)

        with dask.config.set({"array.backend": "clarray"}):
            x = scrambled(da.arange(SIZE, dtype=np.int64, chunks=CHUNK))
        print(f"{x.nbytes >> 20} MiB in {x.npartitions} chunks; {MEMORY_LIMIT >> 20} MiB a worker")
        check("undisturbed", x, expected)

        note = Path(folder, "killed")
        check("disturbed", x.map_blocks(die_once, note, (x.npartitions // 2,), meta=x), expected)
        print("killed", note.read_text())
        show_workers(client)


if __name__ == "__main__":  # workers import this file
    main()
