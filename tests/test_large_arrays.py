"""Arrays, offsets and strides past 2³¹ and 2³² elements. They need a device with 17 GB.

Data is made there from a formula. Only small pieces and totals come back.
"""

import numpy as np
import pytest

import clarray as ca
from clarray.core.primitives import positions
from clarray.runtime import discovery

from .support import assert_same

pytestmark = pytest.mark.large

PERIOD = 251  # a prime, so that an index which loses 2**31 or 2**32 finds another value
ROWS, COLUMNS = 65543, 65541
SIZE = ROWS * COLUMNS
NEAR_LIMITS = np.array([0, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1, 2**32, 2**32 + 1, SIZE - 1])


def value_at(places):
    return (places % PERIOD).astype("u1")


def counts_below(end):
    """How often each value occurs among the first elements."""
    return end // PERIOD + (np.arange(PERIOD) < end % PERIOD)


def total_below(end):
    return int(counts_below(end) @ np.arange(PERIOD))


def require(largest_bytes, total_bytes):
    device = discovery.default_device()
    if device.handle.max_mem_alloc_size < largest_bytes * 1.1 or device.memory_bytes < total_bytes:
        pytest.skip("the device has too little memory")


def assert_pieces(array, expected_at):
    """Compute all of an array, and compare the pieces of it at both ends and both limits."""
    ca.evaluate(array)
    flat = array.reshape(-1)
    for middle in 0, 2**31, 2**32, flat.size:
        start, stop = max(middle - 300, 0), min(middle + 300, flat.size)
        if start < stop:
            assert_same(flat[start:stop], expected_at(np.arange(start, stop)))


@pytest.fixture(autouse=True)
def idle_memory_released():
    yield
    discovery.default_device().pool.release_idle()


@pytest.fixture(scope="module")
def x():
    """`value_at` every position. No test changes it."""
    require(SIZE, 4 * SIZE)
    cycle = ca.asarray(value_at(np.arange(PERIOD * 4096)))
    array = np.resize(cycle, SIZE)
    ca.evaluate(array)
    return array


def test_tile(x):
    assert_pieces(x, value_at)
    assert int(x.sum()) == total_below(SIZE)


def test_elementwise(x):
    assert_pieces(x * 3 + x[::-1], lambda at: value_at(at) * 3 + value_at(SIZE - 1 - at))


def test_between_the_limits(x):
    size = 2**31 + 1000
    assert_pieces(x[:size] + x[5 : size + 5], lambda at: value_at(at) + value_at(at + 5))
    assert int(x[:size].sum()) == total_below(size)


def test_just_below_the_first_limit(x):
    """The first is about the largest array whose kernels have 32-bit indices."""
    for size in 2**31 - 2**24 - 64, 2**31 - 1:
        assert_pieces(x[:size] + 1, lambda at: value_at(at) + 1)


def test_positions(x):
    assert_pieces(
        (positions((SIZE,), np.dtype("i8"), x.device) >> 25).astype("u1"),
        lambda at: (at >> 25).astype("u1"),
    )


def test_broadcasts(x):
    grid = x.reshape(ROWS, COLUMNS)
    assert_pieces(
        grid[-1] + grid[:, -1:],
        lambda at: (
            value_at(SIZE - COLUMNS + at % COLUMNS) + value_at((at // COLUMNS + 1) * COLUMNS - 1)
        ),
    )


@pytest.mark.parametrize(
    "key",
    [
        np.s_[2**31 - 50 : 2**31 + 50],
        np.s_[2**32 + 50 : 2**32 - 50 : -1],
        np.s_[3 :: 2**31 + 1],
        np.s_[3 :: 2**32 + 1],
        np.s_[:: -(2**32) - 1],
        np.s_[::100_003],
    ],
    ids=str,
)
def test_views(x, key):
    expected = value_at(np.arange(*key.indices(SIZE)))
    assert_same((x[key] + 1, x[key].sum()), (expected + 1, expected.sum()))
    assert_same(x[key][np.array([1, 0, -1])], expected[[1, 0, -1]])


def test_a_stride_that_is_never_taken(x):
    row = x[: 2**32 + 2].reshape(2, -1)[:1, :9]
    assert_same(row[np.array([0, 0]), np.array([8, 3])], value_at(np.array([8, 3])))


def test_stores(x):
    y = ca.zeros(SIZE, "u1")
    y[3 :: 2**32 + 1] = 7
    y[2**31 - 50 : 2**31 + 50] = x[:100]
    y[5:-5] += x[10:]

    def expected_at(at):
        values = np.where((at >= 5) & (at < SIZE - 5), value_at(at + 5), 0)
        inside = abs(2 * (at - 2**31) + 1) < 100
        values[inside] += value_at(at[inside] - 2**31 + 50)
        values[at % (2**32 + 1) == 3] += 7
        return values

    assert_pieces(y, expected_at)


def test_transpose(x):
    turned = x.reshape(ROWS, COLUMNS).T.copy()
    assert_pieces(turned, lambda at: value_at(at % ROWS * COLUMNS + at // ROWS))
    assert int(turned.sum()) == total_below(SIZE)


def test_reductions_along_each_axis(x):
    grid = x.reshape(ROWS, COLUMNS)
    for axis, step, other_step in (1, 1, COLUMNS), (0, COLUMNS, 1):
        terms = np.arange(grid.shape[axis]) * step
        by_start = np.array([value_at(start + terms).sum() for start in range(PERIOD)])
        starts = np.arange(grid.shape[1 - axis]) * other_step
        assert_same(grid.sum(axis), by_start[starts % PERIOD])


def test_argmax(x):
    y = x.copy()
    y[2**32 + 9] = y[-1] = 255
    assert int(y.argmax()) == 2**32 + 9
    assert int(y[2**31 + 10 : 2**32 + 9 + 1].argmax()) == 2**31 - 1


def test_gather(x):
    for index in NEAR_LIMITS, NEAR_LIMITS - SIZE, NEAR_LIMITS[:5].astype("u4"):
        assert_same(x[index], value_at(index.astype("i8") % SIZE))
    rows = np.array([ROWS - 1, 1, ROWS // 2], "i4")
    expected = value_at(rows[:, None] * np.int64(COLUMNS) + np.arange(COLUMNS))
    assert_same(x.reshape(ROWS, COLUMNS)[rows], expected)


def test_scatter_and_nonzero():
    require(SIZE, 2 * SIZE)
    y, values = ca.zeros(SIZE, "u1"), np.arange(1, NEAR_LIMITS.size + 1, dtype="u1")
    y[NEAR_LIMITS] = values
    np.add.at(y, np.tile(NEAR_LIMITS, 2), 10)
    assert_same(y[NEAR_LIMITS], values + 20)
    assert_same(np.flatnonzero(y), NEAR_LIMITS)


def test_scatter_of_complex_numbers():
    """Each has two parts, so a position that fits 32 bits has an offset that does not."""
    size = 2**30 + 9
    require(8 * size, 14 * size)
    y, values = ca.empty(size, "c8"), np.array([1 + 2j, 3 + 4j], "c8")
    y[np.array([size - 2, size - 1], "i4")] = values
    assert_same(y[-2:], values)


def test_cumsum(x):
    def expected_at(at):
        return np.array([total_below(end + 1) % 256 for end in at], "u1")

    assert_pieces(x.cumsum(dtype="u1"), expected_at)


def test_counts(x):
    assert_same(np.bincount(x), counts_below(SIZE))
    assert_same(np.bincount(ca.ones(SIZE, "u1")), np.array([0, SIZE]))
    assert int(np.count_nonzero(x < PERIOD)) == SIZE


def test_concatenate(x):
    cut = 2**31 + 7
    assert_pieces(np.concatenate([x[cut:], x[:cut]]), lambda at: value_at((at + cut) % SIZE))


def test_searchsorted():
    require(SIZE, 2 * SIZE)
    y = ca.zeros(SIZE, "u1")
    y[2**31 + 3 : 2**32 + 3], y[2**32 + 3 :] = 1, 2
    places = np.searchsorted(y, np.arange(4, dtype="u1"))
    assert_same(places, np.array([0, 2**31 + 3, 2**32 + 3, SIZE]))


def test_sort_of_one_long_row(x):
    size = 2**31 + 1000
    ends = np.cumsum(counts_below(size))
    ordered = np.sort(x[:size])
    assert_pieces(ordered, lambda at: np.searchsorted(ends, at, "right").astype("u1"))
    assert_same(np.bincount(ordered), counts_below(size))
    assert bool((ordered[1:] >= ordered[:-1]).all())


@pytest.mark.parametrize("length", [3 * PERIOD, 300 * PERIOD])
def test_sorts_of_many_rows(x, length):
    rows = x[: SIZE // length * length].reshape(-1, length)
    ordered = np.sort(rows)
    assert bool((ordered == value_at(np.arange(length) // (length // PERIOD))).all())


def test_matmul(x):
    """First an operand passes the limit, and then the result."""
    rows, terms = 2**25 + 3, 64
    require(4 * rows * terms, 14 * rows * terms)
    tall = x[: rows * terms].reshape(rows, terms).astype("f4")
    weights = value_at(np.arange(terms * 16)).reshape(terms, 16).astype("f4")
    picked = np.array([0, 2**24, rows - 4, rows - 1])
    host = value_at(picked[:, None] * terms + np.arange(terms)).astype("f4")
    narrow = tall @ weights
    assert_same(narrow[picked], host @ weights)
    del tall
    signs = np.sign(weights.T % 3 - 1)
    assert_same(((narrow % 7) @ signs)[picked], (host @ weights % 7) @ signs)


def test_random_numbers_do_not_repeat():
    require(SIZE, 2 * SIZE)
    values = ca.random.default_rng(0).integers(0, 256, SIZE, "u1")
    pieces = {values[start : start + 99].to_numpy().tobytes() for start in (0, 2**31, 2**32)}
    assert len(pieces) == 3
