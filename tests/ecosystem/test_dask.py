"""Dask arrays with device chunks, under the local schedulers."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.base import tokenize
from dask.sizeof import sizeof

import clarray as ca

from ..support import assert_same, run_python, sample

X = sample((12, 10), "f8")
X_WITH_NAN = np.where(sample(X.shape, bool) & (X > 0), np.nan, X)
FLAGS = 64
"""Bytes that may come back for counts and checks, where any chunk has 240."""


def labelled(x):
    return xr.DataArray(x, dims=("t", "y"), coords={"group": ("t", np.arange(12) % 2)})


def assigned(x):
    x[2:8, 1] = 5
    x[x < 0] = 0
    return x


OPERATIONS = {
    "arithmetic": lambda x: np.maximum(x * 2 - x[0], 0),
    "sum": lambda x: x.sum(),
    "mean": lambda x: x.mean(0),
    "var": lambda x: x.var(ddof=1),
    "std along an axis": lambda x: x.std(1),
    "argmax": lambda x: x.argmax(),
    "argmin along an axis": lambda x: x.argmin(0),
    "cumsum": lambda x: x.cumsum(0),
    "concatenate": lambda x: np.concatenate([x, x[::-1]]).rechunk(8),
    "tensordot": lambda x: np.tensordot(x, x, (0, 0)),
    "einsum": lambda x: np.einsum("ij,kj->ik", x, x),
    "take": lambda x: x[[1, 7, 3]],
    "mask": lambda x: x[x > 0],
    "assignment": assigned,
    "median": lambda x: np.median(x, 0),
    "histogram": lambda x: da.histogram(x, 5, (-4, 4))[0],
    "overlap": lambda x: x.map_overlap(lambda b: b + np.roll(b, 1, 0), depth=1, boundary=0),
    "xarray groupby": lambda x: labelled(x).groupby("group").mean().data,
    "xarray rolling": lambda x: labelled(x).rolling(t=3).sum().data,
}


def check_chunked(operation, host, chunks=(6, 5), allowed=FLAGS):
    x = da.from_array(ca.asarray(host), chunks)
    with ca.profile() as counts:
        result = operation(x).compute()
    assert counts.bytes_to_host <= allowed
    assert not counts.fallbacks
    assert_same(result, operation(da.from_array(host, chunks)).compute(), 1e-12, 1e-12)


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_operations_stay_on_the_device(operation):
    check_chunked(operation, X)


@pytest.mark.parametrize("axis", [None, 0])
def test_reductions_that_skip_nan(axis):
    check_chunked(lambda x: np.nanstd(x, axis), X_WITH_NAN)


def test_percentile_downloads_only_the_percentages():
    check_chunked(lambda x: da.percentile(x, [10, 50]), sample(1000, "f8"), 500, allowed=400)


def test_unique_stays_on_the_device():
    host = sample(40, "i1")
    x = da.from_array(ca.asarray(host), 20)
    assert_same(da.unique(x).compute(), np.unique(host))
    assert_same(da.union1d(x, x + 1).compute(), np.union1d(host, host + 1))
    counts = da.unique(x.map_blocks(np.array), return_counts=True)[1].compute()
    np.testing.assert_array_equal(counts, np.unique(host, return_counts=True)[1])


def test_a_device_array_mixes_with_a_dask_array_from_either_side():
    x, chunked = ca.asarray(X), da.from_array(X, (6, 5)).to_backend("clarray")
    results = chunked + x, x + chunked, np.add(x, chunked), np.concatenate([x, chunked])
    assert all(isinstance(result, da.Array) for result in results)
    assert_same(dask.compute(*results), (X + X, X + X, X + X, np.concatenate([X, X])))


@pytest.mark.parametrize(
    "create",
    [
        lambda: da.ones((4, 6), chunks=3),
        lambda: da.zeros(5, dtype="i2"),
        lambda: da.full(5, 2.5, chunks=3),
        lambda: da.empty(5, dtype="u1", chunks=3) & 0,
        lambda: da.arange(3, 20, 2, chunks=4),
        lambda: da.arange(6)[::2],
        lambda: da.arange(2**62, 2**62 + 4, 1.0),
    ],
    ids=["ones", "zeros", "full", "empty", "arange", "arange of one chunk", "arange far out"],
)
def test_the_backend_creates_chunks_on_the_device(create):
    on_host = create()
    with ca.profile() as counts, dask.config.set({"array.backend": "clarray"}):
        x = create()
        assert x.name == create().name != on_host.name
        result, expected = dask.compute(x, on_host)
    assert counts.bytes_to_host == counts.bytes_to_device == 0
    assert type(expected) is np.ndarray
    assert_same(result, expected)


def test_the_backend_draws_an_independent_seeded_stream_for_each_chunk():
    with ca.profile() as counts, dask.config.set({"array.backend": "clarray"}):
        first, again, other = (
            da.random.default_rng(seed).random(4000, chunks=1000).compute() for seed in (1, 1, 2)
        )
    assert counts.bytes_to_host == counts.bytes_to_device == 0
    assert_same(again, first.to_numpy())
    values = np.concatenate([first.to_numpy(), other.to_numpy()])
    assert np.unique(values).size == values.size
    assert abs(values.mean() - 0.5) < 0.02


def test_the_backends_legacy_generator_gives_numpys_numbers():
    expected = da.random.RandomState(1).normal(size=6, chunks=3).compute()
    with dask.config.set({"array.backend": "clarray"}), pytest.warns(ca.HostFallbackWarning):
        assert_same(da.random.RandomState(1).normal(size=6, chunks=3).compute(), expected)


def test_to_backend_moves_each_chunk_once():
    with ca.profile() as counts:
        x = da.from_array(X, (6, 5)).to_backend("clarray")
        assert x.to_backend("clarray") is x
        back = (x + 1).to_backend("numpy").compute()
    assert X.nbytes == counts.bytes_to_device <= counts.bytes_to_host < X.nbytes + FLAGS
    assert type(back) is np.ndarray
    np.testing.assert_array_equal(back, X + 1)
    with pytest.raises(TypeError, match="cannot hold"):
        da.from_array(np.array(["a"])).to_backend("clarray")


def test_a_token_takes_no_work_and_outlasts_evaluation():
    x = ca.asarray(X) + 1
    with ca.profile() as counts:
        before = tokenize(x, ensure_deterministic=True), da.from_array(x).name
    assert counts.launches == counts.bytes_to_host == 0
    ca.evaluate(x)
    assert (tokenize(x), da.from_array(x).name) == before
    assert tokenize(x[1:]) == tokenize(x[1:])


WRITES = {
    "whole": lambda x: x.fill(0),
    "in place": lambda x: x.__iadd__(1),
    "element": lambda x: x.__setitem__((0, 0), 0),
    "channel": lambda x: x.reshape(-1, 2)[:, 0].fill(0),
    "other dtype": lambda x: x.view("u1")[0].fill(0),
    "out": lambda x: np.negative(x[1], out=x[0]),
    "positions": lambda x: x.__setitem__([0, 3], 0),
    "mask": lambda x: x.__setitem__(x > 0, 0),
    "at": lambda x: np.add.at(x, [0, 0], 1),
    "sort": lambda x: x.sort(),
    "shape": lambda x: setattr(x, "shape", (10, 12)),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_changes_the_token_of_the_array_but_not_of_its_copy(write):
    x = ca.asarray(X)
    named, unnamed = x.copy(), x.copy()
    before = tokenize(x), tokenize(named)
    write(x)
    assert tokenize(x) not in (*before, tokenize(unnamed))
    assert tokenize(named) == before[1]


def test_different_contents_never_share_a_token():
    x = ca.asarray(X[:10])
    views = x, x.T, x[1:], x[:-1], x[::-1], x.view("i8"), x.T.copy(), x.astype("f4"), -x, x[:0]
    tokens = [*map(tokenize, views), *(tokenize(ca.full(3, n)) for n in range(100))]
    assert len(set(tokens)) == len(tokens)
    assert tokenize(pickle.loads(pickle.dumps(x[::-1]))) != tokenize(x)


@pytest.fixture(scope="module")
def fresh_processes():
    """Two processes that take like steps with other values, and import in opposite orders."""
    script = """
import sys
import {first}
assert {absent!r} not in sys.modules
import {second}
import clarray as ca, dask.array as da
from clarray.runtime import discovery
from dask.base import tokenize
assert discovery._devices is None, "OpenCL was opened"
x = ca.full(3, {value})
print(type(da.ones(3) + x).__name__, tokenize(x))
"""
    return [
        run_python("-W", "error", "-c", script.format(**words))
        for words in (
            {"first": "clarray", "absent": "dask", "second": "dask.array", "value": 1},
            {"first": "dask.array", "absent": "distributed", "second": "clarray", "value": 2},
        )
    ]


def test_either_import_order_needs_no_set_up(fresh_processes):
    for done in fresh_processes:
        assert (done.stderr, done.stdout.split()[:1]) == ("", ["Array"])


def test_tokens_differ_between_processes(fresh_processes):
    assert len({done.stdout.split()[1] for done in fresh_processes}) == 2


def bytes_in_use():
    pool = ca.zeros(1).device.pool
    return pool.reserved_bytes - pool.idle_bytes


def test_the_size_is_what_an_array_keeps_alive():
    host = sample(1 << 18)
    before = bytes_in_use()
    x = ca.asarray(host)
    assert sizeof(x) == sizeof(x[:2]) == host.nbytes
    largest, stretched = x.max(), np.broadcast_to(x[:2].copy(), (1000, 2))
    del x
    with ca.profile() as counts:
        assert (sizeof(largest), sizeof(stretched)) == (4, 8)
    assert counts.bytes_to_host == 0
    assert bytes_in_use() - before < host.nbytes
    assert_same(largest, host.max())


def test_measuring_a_long_list_settles_every_array_in_it():
    host = sample(1 << 18)
    before = bytes_in_use()
    largest = {"each": [ca.asarray(host).max() for _ in range(20)]}
    assert sizeof(largest) < host.nbytes
    assert bytes_in_use() - before < host.nbytes
    assert_same(largest["each"], [host.max()] * 20)


def test_a_value_too_large_to_store_is_measured_and_left_pending():
    x = ca.asarray(X[0])
    length = x.device.pool.largest_block // x.nbytes + 1
    assert sizeof(np.broadcast_to(x, (length, 10)) + 1) == length * x.nbytes


@pytest.mark.parametrize("scheduler", ["sync", "threads"])
@pytest.mark.parametrize(
    "shrink",
    [lambda x: x.max(), lambda x: x[:2], lambda x: (x + 1)[:2], lambda x: {"a": [x[1], x.max()]}],
    ids=["pending", "view", "view of pending", "nested"],
)
def test_a_result_lets_go_of_its_input(scheduler, shrink):
    host, seen = sample(1 << 18), []

    def load(_):
        seen.append(bytes_in_use())
        return ca.asarray(host)

    before = bytes_in_use()
    tasks = [dask.delayed(shrink)(dask.delayed(load)(n)) for n in range(20)]
    results = dask.compute(*tasks, scheduler=scheduler, num_workers=2)
    assert max(seen) - before < 6 * host.nbytes
    assert bytes_in_use() - before < host.nbytes
    ca.testing.assert_equal(results[-1], shrink(host))


def test_chunks_of_an_array_in_the_graph_are_not_copied_again():
    x = da.from_array(ca.asarray(X), (6, 5)).persist()
    first, *others = x.dask.values()
    assert all(chunk.base is first.base is not None for chunk in others)


def test_results_still_settle_after_computations_overlapped():
    started, finished = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as other:
        outlast = dask.delayed(lambda: started.set() or finished.wait(60))()
        overlap = dask.delayed(lambda: [other.submit(outlast.compute), started.wait(60)])()
        overlap.compute(scheduler="sync")
        finished.set()
    result = dask.delayed(np.max)(ca.asarray(X)).compute()
    with ca.profile() as counts:
        assert_same(result, X.max())
    assert counts.launches == 0


def test_a_write_from_pyopencl_changes_the_token():
    x = ca.asarray(X)
    before, outside = tokenize(x), ca.to_pyopencl(x)
    shared = tokenize(x)
    outside.set(X * 0)
    changed = tokenize(x)
    del outside
    assert len({before, shared, changed, tokenize(x)}) == 4
