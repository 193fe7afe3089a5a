"""Deferral never shows: an expression keeps the values that its operands had."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample


@pytest.mark.parametrize("key", [..., np.s_[3:], np.s_[::-2], 4], ids=str)
def test_a_later_write_leaves_an_expression_alone(key):
    def program(x):
        doubled, copied = x * 2, x.copy()
        x[key] = 0
        copied[key] += 1
        return doubled, copied, x

    check(program, sample(40))


@pytest.mark.parametrize("size", [4, 4000])
def test_a_host_operand_is_read_at_the_call(size):
    host = np.ones(size, "f4")
    first = ca.zeros(size, "f4") + host
    host[:] = 2
    second = ca.zeros(size, "f4") + host
    host[:] = 3
    assert_same((first, second), (host - 2, host - 1))


def test_views_see_writes_to_their_base():
    def program(x):
        y = x + 1
        row, flipped = y[1], y.T[::-1]
        y *= 2
        row[2:] = 7
        y.reshape(-1)[::5] = -1
        return y, row, flipped

    check(program, sample((4, 9)))


def test_views_of_another_dtype_share_bytes():
    def program(x):
        z = x * 2
        before = z.view("f4") + 0
        z.imag = z.real
        z.view("u1")[3] ^= 0x80
        return z, before

    check(program, sample(9, "c8"))


@pytest.mark.parametrize(
    ("target", "source"),
    [np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[:, ::-1], np.s_[::2, 1::2], np.s_[:, 7:8]],
    ids=str,
)
def test_overlapping_operands_act_as_copies(target, source):
    def program(x, y):
        x[target] += x[source]
        y[target] = y[source]
        return x, y

    check(program, sample(100_000, "i4"), sample(100_000, "i4", seed=1))


def test_adding_the_transpose_in_place():
    check(lambda x: np.add(x, x.T, out=x), sample((150, 150), "i4"))


@pytest.mark.parametrize("shape", [(33, 47), (1031, 1033), (3, 700, 601)], ids=str)
def test_a_stencil_written_in_place(shape):
    """From 4 MB on, the storage moves to a new buffer and the border is copied across."""

    def relax(u):
        edge, before = u[..., 0], u * 2
        for _ in range(3):
            u[..., 1:-1, 1:-1] = (u[..., 2:, 1:-1] + u[..., 1:-1, :-2]) * 0.5
        edge += 1
        return u, edge, before

    check(relax, sample(shape))


def test_an_assigned_array_stays_its_own():
    def program(u):
        new = u[2:] + u[:-2]
        u[1:-1] = new
        u[5] = 0
        new[7] = 1
        return u, new

    for size in (50, 1 << 20):
        check(program, sample(size))


def test_a_pending_array_is_assigned_to_its_own_reverse():
    def reverse(x):
        x = x + 1
        x[::-1] = x
        return x

    check(reverse, sample(1000))


def test_a_write_does_not_evaluate_a_far_larger_reader():
    host = sample(3000)
    x = ca.asarray(host)
    table = x[:, None] * x
    with ca.profile() as counts:
        x[0] = 5
        x[np.array([1, 2])] = 6
    assert sum(kernel.bytes_moved for kernel in counts.kernels.values()) < table.nbytes / 100
    assert_same((table, x[:4]), (host[:, None] * host, np.float32([5, 6, 6, host[3]])))


def test_a_write_that_reads_its_own_bytes_as_another_dtype():
    """The two ranges are far apart if both are counted in elements. NumPy misses this overlap."""
    host = sample(500_000, "i4")
    x = ca.asarray(host)
    x[100_000:200_000] = x.view("u1")[400_000:500_000]
    host[100_000:200_000] = host.view("u1")[400_000:500_000].copy()
    assert_same(x, host)
