"""Views, joins, repeats, shifts, and arrays made from a rule."""

import numpy as np
import pytest

import clarray as ca

from .agreement import agree, cases, refuse
from .support import assert_same, sample


@cases("""
    np.reshape(m, (7, 5)), np.reshape(f, -1), np.ravel(f, "K"), np.permute_dims(m, (1, 0))
    np.swapaxes(m, 0, 1), np.moveaxis(m, [0], [-1]), np.rollaxis(m, 1), np.matrix_transpose(m)
    np.squeeze(m[None]), np.expand_dims(a=m, axis=(0, 2)), np.flip(z), np.broadcast_to(z, (5, 7))
    np.flip(m), np.fliplr(m), np.flipud(m), np.rot90(m, 3), np.diagonal(m, 1), np.diag(m, -1)
    np.atleast_1d(z), np.atleast_2d(v, m), np.atleast_3d(m), np.unstack(m), np.unstack(v[:2])
    np.split(v, [2, 5]), np.array_split(v, 3), np.vsplit(m, 5), np.split(v, i[:1]), np.hsplit(e, 7)
    np.lib.stride_tricks.sliding_window_view(v, 5), np.lib.stride_tricks.as_strided(v, (5,), (8,))
    [each.copy() for each in np.broadcast_arrays(m, m[0], z)]
""")
def test_views(code):
    agree(code)


def test_questions_about_an_array_download_nothing():
    x = ca.asarray(sample((5, 7))) + 1
    with ca.profile() as p:
        assert (np.shape(x), np.ndim(x), np.size(x), np.size(x, 1)) == ((5, 7), 2, 35, 7)
        assert (np.result_type(x, 1j), np.common_type(x)) == (np.complex64, np.float32)
        assert np.can_cast(x, "f8") and np.isrealobj(x) and not np.iscomplexobj(x)
        assert np.may_share_memory(x[:, 0], x[:, 1]) and not np.shares_memory(x[:, 0], x[:, 1])
        assert np.shares_memory(x[1], x.view("u1")[1, 3:]) and not np.shares_memory(x, x.copy())
    assert (p.launches, p.bytes_to_host) == (0, 0)


@pytest.mark.parametrize("shape, strides", [((12,), (4,)), ((2,), (-4,)), ((2,), (2,))])
def test_as_strided_stays_on_whole_elements_inside_the_array(shape, strides):
    with pytest.raises(ValueError):
        ca.lib.stride_tricks.as_strided(ca.zeros(11, "f4"), shape, strides)


@cases("""
    np.concatenate([m, e, f]), np.concatenate([f, f], 1), np.concatenate([m, v], None)
    np.concat([v, n, [1]]), np.concatenate([v, 1.5], axis=None), np.append(v, 1), np.append(m, m, 0)
    np.concatenate([m[0], m[1]], out=t.reshape(-1)[:14]), np.concatenate([v, v], dtype="f8")
    np.stack([m, f]), np.stack([m, m * 2], -1), np.stack([f, f], 1)
    np.stack([z] * 11), np.stack([v])
    np.vstack([m, m[0]]), np.hstack([v, z]), np.dstack([u, u, u]), np.column_stack([m, m[:, 0]])
    np.block([[m, m], [f, f]]), np.block([v, z]), np.block(m), np.array([[z, 1], [2, z]], "f4")
    np.r_[v, 0, 1.5], np.r_[1:4, 0:1:3j], np.c_[v, v], np.r_["0,2", v, v], np.r_["1,2,0", v, v]
    np.repeat(m, 2), m.repeat(2, 0), np.repeat(f, [2], 1), np.repeat(z, 3), np.repeat(v, 0)
    np.repeat(m, [1, 0, 2, 3, 0], 0), np.repeat(v[:6], abs(i)), np.repeat(e, [], 0)
    np.resize(v, (5, 7)), np.resize(m, 11), np.resize(e, 11), np.resize(v, 0)
    np.delete(v, -2), np.delete(m, 1, 1), np.delete(f, slice(3, 1, -1), 0), np.delete(v, [])
    np.delete(v, i), np.delete(v, v > 0), np.delete(v, slice(None, None, 3))
    np.delete(m, [0, 2], 1)
    np.insert(v, 2, 9), np.insert(v, -1, [1, 2]), np.insert(m, 1, v[:5], 1), np.insert(f, [5], 0, 0)
    np.insert(v, i, v[:6]), np.insert(v, slice(0, 6), z), np.insert(v, [], 1)
    np.insert(m, [1, 1], 0, 0)
""")
def test_joining_and_repeating(code):
    agree(code)


@cases("""
    np.roll(m, 3), np.roll(m, -9, 1), np.roll(f, (1, 2), (0, 1)), np.roll(m, i[:2], 0)
    np.roll(z, 1), np.roll(e, 1, 0), np.roll(v[::-1], 0), np.roll(c, 4)
    np.pad(m, 1), np.pad(f, 1, constant_values=z), np.pad(m, 1, constant_values=[(1, 2), (3, 4)])
    np.pad(v, 1, constant_values=None), np.pad(v, 1, constant_values=(None, 1))
    np.pad(n, 2, "mean", stat_length=host.ceil(1.5)), np.pad(n, 2, "mean", stat_length=u[0, 0])
    np.pad(e, 2), np.pad(e, [(0, 0), (1, 1)], "wrap"), np.pad(m, 0), np.pad(z, 1)
    [np.pad(m, [(1, 4), (3, 0)], mode) for mode in ("edge", "wrap", "reflect", "symmetric")]
    [np.pad(v[:3], (10, 17), mode) for mode in ("edge", "wrap", "reflect", "symmetric")]
    [np.pad(v[:1], (2, 27), mode) for mode in ("wrap", "reflect", "symmetric")]
    np.pad(v, (2, 3), "maximum", stat_length=(3, 2)), np.pad(n, 2, "mean"), np.pad(m, 1, "minimum")
    np.pad(v, (3, 2), "linear_ramp", end_values=(1, -2)), np.pad(n, (0, 3), "linear_ramp")
""")
def test_shifting(code):
    agree(code)


@cases("""
    np.zeros_like(f), np.ones_like(m.T[::-1]), np.full_like(f, m[0]), np.zeros_like(f, order="C")
    np.full_like(n, 2.7), np.ones_like(f, "i4", shape=11), np.zeros_like(z), np.ones(11, like=v)
    np.arange(11), np.arange(20, -2, -2), np.arange(250, 261).astype("u1"), np.arange(3, 1)
    np.arange(0.1, 7.8, 0.7), np.arange(0.1, 7.8, 0.7, "f4"), np.arange(0.1, 7.8, 0.7, "f2")
    np.arange(-3, 2.5, 0.5, int), np.arange(z, 13), np.arange(250, 261, dtype="u1")
    np.arange(2, dtype=bool), np.arange(0, 1, np.inf), np.arange(stop=2, dtype="c8")
    np.linspace(0.1, 7, 11), np.linspace(-5, 5, 11, False, True), np.linspace(-9, 4, 11, dtype=int)
    np.linspace(z, 7, 11), np.linspace(0, 1j, 11), np.linspace(0, 5e-324, 11), np.linspace(1, 2, 0)
    np.linspace(v[:5], 3, 7, axis=1), np.linspace(1, 2, 1), np.linspace([0, 1], [2, 3], 1)
    np.eye(5, 7, 1), np.eye(5, 7, -9, "i4", "F"), np.tri(5, 7, -1), np.identity(5), np.eye(0)
    np.triu(m), np.tril(m, 1), np.triu(f, -2), np.tril(t), np.triu(v)
    np.diag(v), np.diag(v[:9], 2), np.diag(v[:9], -2), np.diagflat(v[None]), np.diag(v[:0], 1)
    np.fill_diagonal(m, 0); np.fill_diagonal(f, [1, 2]); m, f
    np.fill_diagonal(t[0].T[:, :2], 3, True); t
    np.triu_indices(5, 1), np.tril_indices_from(m), np.diag_indices_from(m[:, :5])
    np.meshgrid(v[:5], n[:7]), np.meshgrid(v[:5], n[:7], indexing="ij")
    np.meshgrid(v, v, sparse=True)
    np.indices((5, 7)), np.indices((5, 7), "f4", True), np.indices(()), np.ix_([], v > 0)
    np.fromfunction(lambda row, column: row * 10, (5, 7), dtype="f4")
    np.mgrid[:5, 1:8], np.mgrid[0:1:5j, -1:2.5:0.5], np.ogrid[:5, 0:1:5j]
    np.mgrid[1:6], np.ogrid[0:1:5j]
    np.stack(np.unravel_index(abs(i) * 6, (5, 7)) + np.unravel_index(abs(i), (5, 7), "F"))
    np.unravel_index(9, (5, 7))
    np.ravel_multi_index((abs(i), 2), (6, 7))
    np.ravel_multi_index((i, i), (3, 4), ("wrap", "clip"), "F")
""")
def test_creation(code):
    agree(code)


@cases("""
    np.logspace(0, 2, 11), np.logspace(z, 3, 11, base=2, dtype="f4")
    np.logspace(0, 1, 11, base=[2, 3])
    np.geomspace(1, 1000, 11), np.geomspace(-z, -80, 11, False), np.geomspace(1j, 100j, 11)
""")
def test_logarithmic_ranges(code):
    agree(code, rtol=1e-6)


@cases("""
    np.squeeze(m, 0)
    np.moveaxis(m, 2, 0)
    np.broadcast_to(m, (5, 8))
    np.split(v, 2)
    np.concatenate([])
    np.concatenate([z, z])
    np.concatenate([m, v])
    np.concatenate([m, m.T])
    np.concatenate([v, v], 1)
    np.concatenate([v, v], dtype=int)
    np.concatenate([v, v], out=v)
    np.stack([v, m])
    np.block([v, [v]])
    np.block((v, v))
    np.repeat(v, -1)
    np.repeat(v[:6], i)
    np.repeat(v, [1, 2])
    np.delete(v, 11)
    np.delete(v, [1, 11])
    np.delete(v, [True, False])
    np.insert(v, 12, 0)
    np.roll(m, 1, 2)
    np.pad(v, -1)
    np.pad(n, 1, constant_values=np.nan)
    np.pad(n, 1, constant_values=(0, np.inf))
    np.pad(n.astype("i1"), 1, constant_values=200)
    np.dot(m, m.T, out=(m[:, :5].copy(),))
    np.pad(v, 1.5)
    np.pad(v, 1, "round")
    np.pad(v, 1, "edge", constant_values=1)
    np.pad(e, 1, "edge")
    np.arange(0, 1, 0)
    np.arange(0, np.inf)
    np.arange(3, dtype=bool)
    np.linspace(0, 1, -1)
    np.geomspace(0, 1)
    np.diag(t)
    np.fill_diagonal(t, 0)
    np.unravel_index(i, (5, 7))
    np.ravel_multi_index((i, i), (5, 7))
""")
def test_errors(code):
    refuse(code)


def test_a_stencil_of_rolls_and_pads_is_one_kernel_for_any_shift():
    def stencil(x, k):
        padded = np.pad(x, k, "edge")
        return np.roll(x, k, 0) + np.roll(x, -k, 1) + padded[: -2 * k, k:-k] - 3 * x

    host = sample((30, 41))
    x = ca.asarray(host)
    for k in (1, 2, 7):
        with ca.profile() as p:
            ca.evaluate(result := stencil(x, k))
        assert p.launches == 1 and (k == 1 or not p.compiles)
        assert_same(result, stencil(host, k))


def test_repeats_whose_sum_overflows():
    with pytest.raises(ValueError, match="too big"):
        np.repeat(ca.arange(3), ca.asarray([2**63 - 1, 2**63 - 1, 4]))


def test_a_limit_on_nesting():
    assert_same(ca.array([1, 2], ndmax=1), np.array([1, 2]))
    with pytest.raises(ValueError, match="ndmax"):
        ca.array([[1, 2]], ndmax=1)


def test_stacked_channels_and_ranges_fuse():
    x = ca.asarray(sample((30, 41)))
    with ca.profile() as p:
        ca.evaluate(np.dstack([x + ca.linspace(0, 1, 41, dtype="f4"), x * 2, -x]))
    assert (p.launches, p.bytes_to_device) == (1, 0)


def test_many_small_pieces_build_few_kernels():
    host = sample(300)
    x = ca.asarray(host)
    with ca.profile() as p:
        ca.evaluate(joined := np.stack([x[k] * 2 for k in range(300)]))
    assert p.compiles <= 6
    assert_same(joined, host * 2)
