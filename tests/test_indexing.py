"""Index arrays and masks, the take and put functions, and `ufunc.at`."""

import numpy as np
import pytest

import clarray as ca

from .agreement import agree, cases, refuse
from .support import assert_same, check, sample


@cases("""
    v[i], v[j], v[[1, 2, 3, 3, -1, 0]], v[host.array([1, 2, 3, 3, 10, 0], "u8")], v[range(6)]
    v[i.astype("i1")], c[i], n[i], v[::-2][i], v[j.T]
    v[[]], e[[]], e[:, i], m[i[:0], 9:], m[[], [99]]
    m[i], m[:, i], f[i], f[:, i], m[i, ::-1], m[None, i], m[j.T]
    m[i, i], m[j, j[0]], m[2, i], m[i, -1], m[..., 0, i]
    t[i, :, i], t[i, ..., 0], t[1, :, i], t[:, 1, ..., i], t[:, i, i], t[i, None, i]
    m[np.ix_(i, [0, 1, 6, 6, 2])], m[i[:, None], i[:5]]
    m[np.array(1)], m[np.array(1), np.array(2)], m[np.array(1), 2, ...], v[[n[0] * 0, 1]]
    v[v > 0], m[m > 0], f[m > 0], m[::-1, 1:][m[:, 1:] > 0], v[v > 99], e[e > 0]
    m[m[:, 0] > 0], m[:, m[0] > 0], t[:, t[0] > 0], m[m[:, 0] > 0, 1], v[[True] + [False] * 10]
    m[True], m[False], m[:, True], m[i, True], z[True], z[z > 0], z[z < 0]
    np.take(v, i), m.take(j), np.take(m, i, 1), np.take(f, i, 0), np.take(v, 3), np.take(z, [0], 0)
    np.take(v, i * 5, mode="wrap"), np.take(v, i * 5, mode="clip"), np.take(v, [-30], mode="wrap")
    np.take(e, [9], 1), np.take(v, [True, False]), np.take(v, i, out=m[0, 1:]), m
    np.take_along_axis(m, u % 7, 1), np.take_along_axis(m, u % 5, 0), np.take_along_axis(m, i, None)
    np.stack(np.nonzero(m > 0)), np.flatnonzero(e), np.flatnonzero(f > 0), np.argwhere(t > 0)
    np.where(c), np.argwhere(z)
    np.nonzero(e), np.compress([0, 1, 1], m, 1), m.compress(v > 0), np.extract(m > 0, f)
    np.choose(u % 3, [m, f, 7]), np.choose(u, m[:3], mode="wrap"), np.choose(1, [z, z + 1])
    np.choose(i, [1, 2, 3], mode="clip"), np.choose(i * 0, [v[:6]])
""")
def test_reads(code):
    agree(code)


@pytest.mark.usefixtures("either_kernel_form")
@cases("""
    v[i] = 1; v
    v[i] = m[0, :6]; v
    v[[1, 1, -10, 2]] = [1, 2, 3, 4]; v
    v[j] = v[:3]; v
    c[i] = c[:6]; c
    m[i] = t[0]; m
    m[::-1][:, i] = t[:, :, 0]; m
    t[i, :, i] = t[0, :, :6]; t
    m[[0, 3]] = m[[3, 0]]; m
    big = np.zeros(1000, "f4"); big[i] = v[:6]; big
    before = v + 1; v[i] = v[:6]; before, v
    v[v > 0] *= 2; v
    f[m > 0] = f[m > 0] + 1; f
    np.put(v, i, [1, 2]); np.put(f, i, v); np.put(v, [40, 18], [5, 6], "wrap"); v, f
    np.add.at(v, i, m[0, :6]); v
    np.add.at(m, i, t[0]); np.add.at(m, i, m[0]); np.add.at(m, (j, j), z); m
    np.add.at(n, i, 1); np.subtract.at(n, i, n[:6]); np.maximum.at(n, i, n[5:]); n
    w = n.astype("i8") << 25; np.add.at(w, i, w[:6]); np.subtract.at(w, i, w[5:]); w
    np.add.at(u, j, 300); np.negative.at(v, i); np.subtract.at(c, i, c[:6]); u, v, c
    h = v.astype("f2"); np.multiply.at(h, i, h[:6]); h
""")
def test_writes_with_repeated_indices(code):
    agree(code)


@cases("""
    m[m > 0] = 0; f[m > 0] = z; v[v > 0] = [1]; m, f, v
    m[m[:, 0] > 0] = f[0]; m[:, m[0] > 0] = f[:, :1]; m[1:, 2][v[:4] > 0] = 3; m
    t[t[..., 0] > 0] = m[0]; t
    v[True] = 1; m[False] = 1; z[z > 0] = 4; v[[]] = 2; m[np.array(1)] = f[0]; v, m, z
    m[[1, 2]] = [[[5]]]; v[[0, 1]] += 1; m, v
    np.put_along_axis(m, (u % 7)[:, :1], 9, 1); np.put_along_axis(f.T, i, 9, None); m, f
    np.putmask(m, m > 0, [1, 2, 3]); np.putmask(v, n, 0); np.place(f, m > 1, [7, 8]); m, v, f
    np.add.at(v, slice(2, 5), z); np.add.at(v, [0, 1], z); np.add.at(v, v > 0, z); v
    w = host.zeros(5); np.add.at(w, i, 1); np.put(w, i[:1], z); np.asarray(w)
""")
def test_other_writes(code):
    agree(code)


@cases("""
    v[[11]]
    v[i - 7]
    v[i + 2**40]
    v[u]
    m[i, i + 3]
    e[:, [7]]
    e[[0]]
    m[i, j]
    m[i, 7]
    v[i, i]
    v[v]
    v[1.0]
    v["a"]
    m[..., i, ...]
    v[m[0] > 0]
    v[i + 7] = 1; v
    v[i] = [1, 2]; v
    v[v > 0] = v; v
    m[m > 0] = [[1]]; m
    m[m[:, 0] > 0] = [1, 2]; m
    u[i] = 300; u
    np.broadcast_to(v, 11)[i] = 1; v
    np.take(v, i + 7)
    np.take(v, v)
    np.take(e, [0], 0, mode="wrap")
    np.take(v, i, mode="round")
    np.take(v, i, out=v)
    np.take_along_axis(m, u, 1)
    np.take_along_axis(m, i, 1)
    np.put(e, [0], 1)
    np.putmask(n, v > 0, v)
    np.place(v, v > 0, [])
    np.compress([0] * 11 + [1], v)
    np.choose(i, [1, 2])
    np.nonzero(z)
    np.add.at(v, i + 7, 1)
    np.add.at(v, i)
    np.add.at(v, i, v)
    np.power.at(n, i, -1)
    np.bitwise_and.at(v, i, 1)
""")
def test_errors_come_before_any_write(code):
    refuse(code)


@pytest.mark.usefixtures("either_kernel_form")
@pytest.mark.parametrize("size", [1, 15, 17, 4097, 200_001, 4_300_000])
def test_nonzero_at_every_density(size):
    noise = np.random.default_rng(size).random(size, np.float32)
    for density in (0, 0.01, 0.5, 1):
        check(np.flatnonzero, noise < density)


@pytest.mark.usefixtures("either_kernel_form")
def test_long_runs_of_one_index_keep_their_order():
    def accumulate(index, values):
        total, last = np.zeros_like(values[:50]), np.zeros_like(values[:50])
        np.add.at(total, index, values)
        last[index] = values
        return total, last

    check(accumulate, sample(5000, "u1").astype("i8") ** 2 // 1400, sample(5000))


def test_many_columns_of_many_rows():
    result = check(lambda a, i: a[:, i], sample((4100, 300)), sample(260, "u1"))
    assert result.flags.f_contiguous


@pytest.mark.usefixtures("either_kernel_form")
@pytest.mark.parametrize(
    "statement",
    [
        "x[:, i] = y",
        "x[:, i] = y[0]",
        "x[:, i] = y[:, :1]",
        "x[:, i] = 7",
        "x[:, i] = x",
        "x.T[i] = y.T",
        "x[::-1, 1:][:, i.reshape(4, -1) - 9] = y.reshape(1100, 4, -1)",
        "x.reshape(1100, 10, 100)[:, i // 100, i % 100] = y",
        "x[i] = y[:1000, ::-1]",
    ],
)
def test_writes_to_most_rows_or_columns(statement):
    def written(x, y, i):
        x = x.copy()
        exec(statement, {"x": x, "y": y, "i": i})
        return x

    i = np.random.default_rng(0).integers(0, 1000, 1000)
    check(written, sample((1100, 1000), "i4"), sample((1100, 1000), "i2", 1), i)


@pytest.mark.usefixtures("either_kernel_form")
@cases("""
    w[[1, 1]] = np.ones((2, 3))
    w[np.arange(9) == 1] = 1
    np.copyto(w, 1, where=[True, False, False])
    np.sign(abs(z), out=w, where=np.eye(9, 3, dtype=bool))
""")
def test_partial_writes_to_overlapping_windows(code):
    agree(f"w = np.lib.stride_tricks.sliding_window_view(v, 3, writeable=True); {code}; v")


@pytest.mark.usefixtures("either_kernel_form")
@pytest.mark.parametrize("key", [np.s_[:, :3], np.s_[:, 1], np.arange(4096) % 3 == 0])
def test_float16_elements_that_are_not_written_keep_their_bits(key):
    def written(bits):
        halves = bits.copy().view("f2")
        halves[key] = 1
        return halves.view("u2")

    check(written, np.arange(1, 65536, 4, "u2").reshape(-1, 4))


def test_a_mask_or_an_index_that_changed_is_read_again():
    x, index, mask = ca.asarray(sample(9)), ca.asarray([1] * 6), ca.zeros(9, bool)
    assert (x[index].size, x[mask].size) == (6, 0)
    index[2], mask[1:][3] = 9, True
    assert x[mask].size == 1
    with pytest.raises(IndexError, match="index 9 is out of bounds for axis 0 with size 9"):
        x[index]


def test_ranges_and_indices_seen_before_need_no_check():
    x, labels = ca.asarray(sample((9, 256))), ca.asarray(sample(9, "u1").astype(int))
    x[:, labels]
    with ca.profile() as p:
        x[ca.arange(9), labels] -= 1
    assert p.bytes_to_host == 0
    rows = ca.arange(9)
    rows[3] = 9
    for outside in (rows, ca.arange(10), ca.arange(-10, 0)):
        with pytest.raises(IndexError):
            x[outside]


def test_a_table_and_a_masked_scalar_fuse_with_no_download():
    def adjust(table, image):
        result = table[image] * 2
        result[result < 0] = 0
        return result

    table, image = sample(256), sample((40, 50), "u1")
    operands = ca.asarray(table), ca.asarray(image)
    with ca.profile() as p:
        ca.evaluate(result := adjust(*operands))
    assert (p.launches, p.bytes_to_host) == (1, 0)
    assert_same(result, adjust(table, image))


def test_a_loop_over_a_shrinking_mask_stops_building():
    c = ca.asarray(sample((60, 70), "c8") / 6)
    z, builds = np.zeros_like(c), []
    for _ in range(12):
        with ca.profile() as p:
            inside = abs(z) < 2
            z[inside] = z[inside] ** 2 + c[inside]
        builds.append(p.compiles)
    assert not any(builds[3:])
