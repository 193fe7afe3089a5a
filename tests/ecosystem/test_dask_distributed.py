"""Device chunks on worker processes, which listen on the loopback interface only."""

import contextlib
import os
import re

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, wait

import clarray as ca
from clarray.interop.dask.workers import DevicePerWorker

from ..support import ROOT, assert_same, run_python, sample

MEMORY_LIMIT = 1 << 30
PATIENCE = 200  # seconds, after which a worker counts as stuck


@pytest.fixture(scope="module")
def devices():
    """The default device, and another that works if there is one."""
    default = ca.zeros(1).device
    for other in ca.devices():
        if other is not default:
            with contextlib.suppress(Exception):
                other.check()
                return [default.index, other.index]
    return [default.index] * 2


@pytest.fixture(scope="module")
def client(devices, tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DevicePerWorker(devices))
        yield client


def start_profile(dask_worker):
    dask_worker.clarray_profile = profile = ca.profile()
    dask_worker.clarray_counts = profile.__enter__()


def stop_profile(dask_worker):
    dask_worker.clarray_profile.__exit__(None, None, None)
    counts = dask_worker.clarray_counts
    return counts.launches, counts.bytes_to_host + counts.bytes_to_device, counts.fallbacks


def bytes_in_use():
    pool = ca.zeros(1).device.pool
    return pool.reserved_bytes - pool.idle_bytes


def address_of(client, name):
    names = client.run(lambda dask_worker: dask_worker.name)
    return next(address for address in names if names[address] == name)


def device_range(size, chunks):
    with dask.config.set({"array.backend": "clarray"}):
        return da.arange(size, chunks=chunks)


def test_nothing_listens_beyond_the_loopback_interface(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_an_array_lands_on_the_device_of_each_worker(client, devices):
    host = sample(5)
    made = client.submit(ca.asarray, host, workers=[0])
    for name in (0, 1):
        for array in (made, ca.asarray(host)):
            where = client.submit(lambda x: x.device.index, array, workers=[name], pure=False)
            assert where.result(PATIENCE) == devices[name]
    assert_same(made.result(PATIENCE), host)


def test_a_restarted_worker_gets_its_device_again(client, devices):
    client.restart_workers([address_of(client, 1)], timeout=PATIENCE)
    where = client.submit(lambda: ca.zeros(1).device.index, workers=[1])
    assert where.result(PATIENCE) == devices[1]


def test_the_plugin_names_a_bad_argument():
    with pytest.raises(TypeError, match="indices or names"):
        DevicePerWorker(ca.devices())
    with pytest.raises(TypeError, match="list"):
        DevicePerWorker("gpu")
    with pytest.raises(ValueError, match="empty"):
        DevicePerWorker([])
    with pytest.raises(ValueError, match="no number"):
        DevicePerWorker().setup(type("Worker", (), {"name": "tcp://127.0.0.1:1"}))


def test_only_partial_results_leave_the_devices(client):
    size = 1 << 20
    client.run(start_profile)
    result = client.compute((device_range(size, size // 16) ** 2).sum()).result(PATIENCE)
    launches, moved, fallbacks = zip(*client.run(stop_profile).values(), strict=True)
    assert_same(result, (np.arange(size) ** 2).sum())
    assert sum(launches) >= 16
    assert sum(moved) < 1000
    assert not any(fallbacks)


@pytest.mark.parametrize("method", ["tasks", "p2p"])
@pytest.mark.parametrize("rows", [12, 12_000], ids=["small pieces", "large pieces"])
def test_rechunking_gives_device_chunks(client, method, rows):
    host = sample((rows, 10))
    x = da.from_array(host, (rows // 2, 10)).to_backend("clarray").rechunk((-1, 5), method=method)
    chunks = client.gather(client.compute(list(x.to_delayed().flat)))
    assert_same(chunks, np.hsplit(host, 2))


def test_the_scheduler_knows_what_each_result_holds(client):
    host, worker = sample(1 << 18), address_of(client, 0)
    before = client.run(bytes_in_use)[worker]
    pending = [
        client.submit(lambda n: ca.asarray(np.full(1 << 18, n)).max(), n, workers=[worker])
        for n in range(10)
    ]
    wait(pending, PATIENCE)
    assert client.run(bytes_in_use)[worker] - before < host.nbytes
    view = client.submit(lambda x: ca.asarray(x)[:2], host, workers=[worker])
    wait(view, PATIENCE)
    sizes = client.nbytes(summary=False)
    assert (sizes[pending[0].key], sizes[view.key]) == (8, host.nbytes)
    assert_same(client.gather([pending[3], view]), [np.int64(3), host[:2]])


def test_spilling_frees_the_memory_of_the_process(client):
    """The sizes all differ, so no chunk can take over the buffer of one that was spilled."""
    worker = address_of(client, 0)
    process = client.run(os.getpid)[worker]
    sizes = [int(1e6 * 1.05**n) for n in range(42)]
    assert sum(sizes) * 8 > MEMORY_LIMIT
    chunks = client.map(ca.arange, sizes, workers=[0])
    wait(chunks, PATIENCE)
    assert client.run(lambda dask_worker: len(dask_worker.data.slow))[worker]
    totals = client.map(np.sum, chunks, workers=[0])
    wait(totals, PATIENCE)
    assert_same(client.gather(totals), [np.int64(n * (n - 1) // 2) for n in sizes])
    assert client.run(os.getpid).get(worker) == process


def test_the_example_matches_numpy_also_when_a_worker_is_killed():
    done = run_python(ROOT / "docs" / "cluster.py")
    assert done.returncode == 0, done.stderr
    size, count, limit = map(
        int, re.search(r"(\d+) MiB in (\d+).* (\d+) MiB", done.stdout).groups()
    )
    assert size >= 4 * 2 * limit
    assert done.stdout.count("match NumPy") == 2
    killed, chunk = re.search(
        r"killed process (\d+) at chunk (\d+), a GpuArray", done.stdout
    ).groups()
    assert 0 < int(chunk) < count - 1
    processes = re.findall(r"worker process (\d+)", done.stdout)
    before, after = set(processes[:2]), set(processes[2:])
    assert (before - after, len(after)) == ({killed}, 2)
