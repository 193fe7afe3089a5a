"""A cross-section of kernels, in both forms. Any report from the simulator fails a test."""

import numpy as np
import pyopencl.array
import pytest

import clarray as ca
from clarray.codegen import writer
from clarray.routines import tiled_product

from ..kernel_programs import (
    IN_PLACE,
    PROGRAMS,
    assigned,
    changed,
    indices,
    run,
    run_in_place,
    stencil,
    whole,
)
from ..support import assert_same, check, sample

pytestmark = pytest.mark.usefixtures("either_kernel_form")
each_itemsize = pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8", "c16"])
some_itemsizes = pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
gpu_form_only = pytest.mark.parametrize("either_kernel_form", ["gpu"], indirect=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_kind_of_kernel(name):
    run(name)


@each_itemsize
def test_every_leftover_width(dtype):
    for size in range(2, 35):
        check(lambda x: (x + x[::-1], x[1:] * x[:-1], x.sum()), whole(size, dtype))


@each_itemsize
def test_views_at_every_offset(dtype):
    x = whole(150, dtype)
    for start in range(17):
        check(lambda x, start=start: (x[start:] + 1, x[start : start + 40][::-1] + 1), x)
        check(assigned(np.s_[start : 150 - start]), x, whole(150 - 2 * start, dtype, 1))


@some_itemsizes
@pytest.mark.parametrize("step", [2, 3, 4, 5, -1, -2])
def test_steps(dtype, step):
    x = whole((5, 47), dtype)
    for key in np.s_[:, ::step], np.s_[1:, 46 % step :: step]:
        check(lambda x, key=key: x[key] + 1, x)
        check(assigned(key), x, x[key] + 1)


@some_itemsizes
@pytest.mark.parametrize("statement", IN_PLACE)
def test_in_place(dtype, statement):
    run_in_place(statement, dtype)


@pytest.mark.parametrize("dtype", ["u1", "i2", "c8"])
def test_transposes(dtype):
    for shape in (5, 7), (67, 35), (3, 33, 65), (530, 7), (8, 530), (11, 270):
        x = whole(shape, dtype)
        check(lambda x: (x.mT.copy(), x[..., ::-1, 1:].mT.copy()), x)
    check(assigned(np.s_[1:, 3:]), whole((36, 70), dtype), whole((67, 35), dtype, 1).T)
    check(lambda x: x.transpose(1, 0, 2).copy(), whole((19, 35, 3), dtype))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_stencils(dtype):
    for shape in (3, 8), (6, 53):
        x = whole(shape, dtype)
        check(stencil, x)
        check(changed(lambda x, y: np.copyto(x[1:-1, 1:-1], stencil(y))), x, x)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_channels(dtype, channels):
    x = whole((5, 23, channels), dtype)
    check(lambda x: (x * x[0, 0], x[1:, 1:, ::-1] + x[1:, 1:, :1], x.max(2), x.max((0, 1))), x)
    check(lambda x: (x.transpose(2, 0, 1).copy(), np.stack([x[..., 1], x[..., 0]], -1)), x)
    check(lambda x: x.transpose(1, 2, 0).copy(), whole((channels, 5, 23), dtype))


@some_itemsizes
@pytest.mark.parametrize("shape", [(37, 5), (6, 203), (530, 7), (2, 4133)], ids=str)
def test_reductions(dtype, shape):
    x = whole(shape, dtype)
    check(lambda x: (x.sum(0), x.sum(1), x[1:, ::-1].sum()), x)
    check(lambda x: x - x.sum(1, x.dtype, keepdims=True), x)


@pytest.mark.parametrize("dtype", ["u1", "f2", "i8"])
def test_positions_of_extremes(dtype):
    check(lambda x: (x.argmin(), x.argmax(0), x.argmax(1)), whole((45, 37), dtype))


@some_itemsizes
def test_gathers_and_scatters(dtype):
    x, rows = whole((11, 21), dtype), indices(37, 11)
    check(lambda x, i: (x[i], x[i, -i], np.roll(x, 5), np.pad(x, 2)), x, rows)
    check(changed(lambda x, i: x.__setitem__((i, -i), 7)), x, rows)
    check(changed(np.add.at), x, rows, whole((37, 21), dtype, 1))
    check(changed(lambda x: x.__setitem__(x.real > 9, x[x.real > 9] + 1)), x)


@some_itemsizes
def test_scans(dtype):
    for shape in (5,), (7, 45), (3, 70, 3):
        check(lambda x: [x[1:].cumsum(axis) for axis in range(x.ndim)], whole(shape, dtype))


def test_compaction():
    for size in 1, 15, 16, 17, 33:
        check(lambda m: (np.flatnonzero(m), np.flatnonzero(m | True)), sample(size, bool))


@pytest.mark.parametrize("bins", [7, 1500])
def test_histograms(bins):
    x = whole(301)
    check(lambda x: np.histogram(x, bins), x)
    check(lambda i, w: np.bincount(i, w, bins), indices(301, 5) * (bins // 5), x)


def test_a_buffer_from_pyopencl_has_no_padding_to_read(watch):
    def program(x):
        return x + 1, np.flatnonzero(x), np.searchsorted(x, x), np.bincount(x)

    for host in np.arange(37) > 9, np.arange(37, dtype="u1"):
        shared = ca.from_pyopencl(pyopencl.array.to_device(watch.device.queue, host))
        assert_same(program(shared), program(host))


def test_elementwise_helpers():
    x = sample(37)
    check(lambda x: (x.astype("f2") * 3, x.astype("i1"), np.tanh(x)), x, rtol=1e-6)
    check(lambda a, b: (a // b, a << (b & 7)), sample(37, "i4"), sample(37, "i1"))


@gpu_form_only  # the other form has the same kernel
@pytest.mark.parametrize("tiling", tiled_product.TILINGS, ids=lambda t: f"{t.rows}x{t.columns}")
@pytest.mark.parametrize("shape", [(13, 21, 7), (12, 20, 8)], ids=["single", "quads"])
def test_each_tiling(tiling, shape, monkeypatch):
    monkeypatch.setattr(tiled_product, "choose_tiling", lambda *_: (tiling, 64))
    monkeypatch.setattr(tiled_product, "_plan", tiled_product._plan.__wrapped__)
    rows, terms, columns = shape
    a, b = whole((1, 1, rows, terms)), whole((1, 1, terms, columns), seed=1)
    assert_same(tiled_product.partial_products(ca.asarray(a), ca.asarray(b)), a @ b)


@pytest.mark.parametrize("variant", ["wide and streaming", "standard C"])
def test_rare_variants(variant, watch, monkeypatch):
    if variant == "standard C":
        watch.prelude = "#undef __clang__\n"
    else:
        monkeypatch.setattr(writer, "_INT_INDEX_LIMIT", -1)
        monkeypatch.setattr(writer, "_STREAMING_FROM", 0)
    for name in "broadcast", "stencil", "channels", "transpose", "store", "gather":
        run(name)
    check(lambda x: x * x[0], whole((5, 3)))
    check(lambda x: (x + 1, x + x[0]), whole((3, 301)))
