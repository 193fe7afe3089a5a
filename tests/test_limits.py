"""What is past a limit is refused at the call, and what is just inside it works."""

import numpy as np
import pytest

import clarray as ca
from clarray.runtime import discovery

from .support import assert_same, check, sample

MB = 1 << 20
TOO_LARGE = """
ca.empty(n)
ca.zeros((n, 2), "u1")
ca.full(n, 1.5)
ca.ones_like(x, shape=n)
ca.arange(n)
ca.linspace(0, 1, n)
ca.eye(4096)
ca.indices((4096, 4096))
ca.mgrid[:4096, :4096]
ca.random.default_rng(0).random(n)
ca.random.default_rng(0).integers(9, size=n, dtype="u1")
ca.asarray(np.broadcast_to(1, n))
np.tile(x, 4096)
np.repeat(x, 4096)
np.pad(x, n)
np.resize(x, n)
np.diag(x)
np.concatenate([x] * 4096)
np.bincount(ca.array([n]))
""".strip().splitlines()


@pytest.fixture
def small_buffers(small_device, monkeypatch):
    device = small_device(64 * MB, 4 * MB)
    monkeypatch.setattr(discovery, "_default", device)


@pytest.mark.parametrize("call", TOO_LARGE)
def test_an_array_above_the_largest_buffer_is_refused(call, small_buffers):
    with pytest.raises(MemoryError, match="holds at most 4,194,304"):
        eval(call, {"ca": ca, "np": np, "x": ca.ones(2048, "f4"), "n": 4 * MB + 1})


def test_the_real_limit_is_in_the_message():
    limit = ca.zeros(1).device.pool.largest_block
    with pytest.raises(MemoryError, match=f"{limit:,}"):
        ca.empty(limit + 1, "u1")


def test_an_array_of_just_the_largest_size(small_buffers):
    check(lambda x: (x[::-1] + 1, x.max()), sample(4 * MB, "u1"))


def test_a_broadcast_above_the_largest_buffer_can_feed_a_reduction(small_buffers):
    host = sample(2000, "i4")
    x = ca.asarray(host)
    table, expected = x[:, None] - x, host[:, None] - host
    x[0] = 0
    ca.synchronize()
    assert_same(table.max(1), expected.max(1))
    assert_same(table[5, :9], expected[5, :9])
    with pytest.raises(MemoryError, match="holds at most"):
        table.get()


@pytest.mark.parametrize(
    "make",
    [
        lambda x: ca.zeros((1 << 40, 1 << 40)),
        lambda x: ca.empty((1 << 40, 1 << 40, 0)),
        lambda x: ca.empty(1 << 70),
        lambda x: np.tile(x, (1 << 50, 1 << 20)),
        lambda x: np.repeat(x, 1 << 62),
        lambda x: np.broadcast_to(x.astype("u1"), (1 << 59, 8)) * 0.5,
    ],
)
def test_a_shape_whose_size_overflows(make):
    with pytest.raises(ValueError, match="9,223,372,036,854,775,807 bytes"):
        make(ca.ones(8))


def test_a_mistaken_broadcast_does_not_run_for_hours():
    x = ca.ones(1 << 21, "f4")
    with pytest.raises(MemoryError, match="at most 1,099,511,627,776 elements"):
        x[:, None] - x


def test_a_view_takes_no_host_memory():
    x = ca.arange(1 << 20, dtype="i4")
    assert (x[:, None] + x)[-1, ::-1][:2].tolist() == [2**21 - 2, 2**21 - 3]


def test_rank_64():
    def program(x):
        y = x.T[..., ::-1] * 2 + x.T.max(-1, keepdims=True)
        y[..., 0] = 7
        return y, y.sum((0, 30)), np.tile(x, 2), np.concatenate([x, x], 62), y.argmax(), y[y > 0]

    check(program, sample([2 if axis % 7 == 0 else 1 for axis in range(64)], "i4"))


@pytest.mark.parametrize("grow", [lambda x: x[None], lambda x: ca.zeros((*x.shape, 1))])
def test_rank_65(grow):
    with pytest.raises((ValueError, IndexError), match="64"):
        grow(ca.ones((1,) * 64))


MIXED = """
x + y
x += y
x[1:] = y[1:]
np.add(x, 1, out=y)
np.add(x, 1, out=x, where=y > 0)
np.where(x > 0, x, y)
np.concatenate([x, y])
x @ y
np.meshgrid(x, y)
x[y]
x[y > 0]
x[x] = y
np.add.at(x, y, 1)
np.searchsorted(x, y)
np.bincount(x, y)
x.sum(where=y > 0)
np.cumsum(x, out=y)
ca.array([x, y])
ca.add(x, y, overflow="saturate")
""".strip().splitlines()


@pytest.mark.parametrize("statement", MIXED)
def test_mixing_devices_names_to_device(statement, small_device):
    host = np.arange(4)
    x, y = ca.asarray(host), ca.asarray(host, device=small_device(64 * MB, 4 * MB))
    with pytest.raises(ValueError, match="to_device"):
        exec(statement, {"ca": ca, "np": np, "x": x, "y": y})
    assert_same(x, host)
    assert_same(y, host)


def test_a_write_under_a_reader_that_no_buffer_can_hold(small_buffers):
    def program(x):
        tripled = x[:, None] * np.uint8([1, 2, 3])
        x[0] = 5
        return x, tripled.max(1)

    check(program, sample(2 * MB, "u1"))
