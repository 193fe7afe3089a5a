"""matmul and its relatives. Small whole numbers keep every sum exact, in any order."""

import dataclasses

import numpy as np
import pytest

import clarray as ca
from clarray.routines import tiled_product

from .support import DTYPES, assert_same, check, sample


def whole(shape, dtype="f4", seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.15
    if dtype.kind in "iu":
        return sample(shape, dtype, seed)
    real, imag = rng.integers(-9, 10, (2, *np.empty(shape, bool).shape))
    return np.asarray(real + 1j * imag if dtype.kind == "c" else real, dtype)


def check_with_order(function, *args):
    """Also compare the order of the result's axes in memory."""
    actual, expected = check(function, *args), function(*args)
    for length, one, other in zip(expected.shape, actual.strides, expected.strides, strict=True):
        assert length == 1 or one == other


def check_error(function, *args):
    with pytest.raises(Exception) as expected:
        function(*args)
    with pytest.raises(expected.type):
        function(*map(ca.asarray, args))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    a, b = whole((21, 37), dtype), whole((37, 19), dtype, 1)
    check(np.matmul, a, b)
    check(np.vecdot, a, a[::-1].copy())


@pytest.mark.parametrize("dtypes", [("i1", "u1"), ("u1", "f4"), ("i8", "c8"), ("?", "f2")], ids=str)
def test_mixed_dtypes(dtypes):
    check(np.matmul, whole((21, 37)).astype(dtypes[0]), whole((37, 19), dtypes[1]))


def test_float16_accumulates_in_float32():
    ones = np.ones((9, 4000), "f2")
    check(lambda a: (a @ a.T, a[0] @ a[1]), ones)


def test_accuracy_of_a_long_sum():
    a = np.abs(sample((9, 100_000)))
    exact = (a.astype(float) @ a.T.astype(float)).astype("f4")
    x = ca.asarray(a)
    assert_same(x @ x.T, exact, rtol=3e-6)
    assert_same(x @ x.T, (x @ x.T).to_numpy())


def test_nan_and_infinity_stay_in_their_rows_and_columns():
    a, b = whole((21, 37)), whole((37, 19), seed=1)
    a[20, 36], a[3, 0], b[36, 18] = np.inf, np.nan, -np.inf
    check(np.matmul, a, b)


LAYOUTS = {
    "quads": lambda a, b: a[:24, :32] @ b[:32, :28],
    "left transposed": lambda a, b: a[:32, :23].T @ b[:32, :27],
    "right transposed": lambda a, b: a[:23, :32] @ b[:27, :32].T,
    "offset": lambda a, b: a[1:24, 1:33] @ b[1:33, 3:30],
    "reversed": lambda a, b: a[::-2, ::-1] @ b[::-1, ::3],
    "broadcast": lambda a, b: np.broadcast_to(a[0], (20, 40)) @ b[:, 1:30],
    "pending": lambda a, b: (a + 1)[1:24] @ (b * 2)[:, 1:30] - 1,
}


@pytest.mark.parametrize("function", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(function):
    check_with_order(function, whole((40, 40)), whole((40, 40), seed=1))


def test_complex_views():
    check(lambda a: a.T[1:] @ a[::-1, ::2], whole((37, 22), "c8"))


SHAPES = [
    ((9,), (9,)),
    ((9,), (9, 30)),
    ((30, 9), (9,)),
    ((9,), (2, 9, 30)),
    ((50, 3), (3, 3)),
    ((30, 1), (1, 30)),
    ((50, 5, 5), (50, 5, 5)),
    ((3, 11, 9), (9, 13)),
    ((11, 9), (3, 9, 13)),
    ((3, 11, 9), (3, 9, 13)),
    ((2, 1, 11, 9), (3, 9, 13)),
    ((2, 1, 2, 11, 9), (3, 1, 9, 13)),
    ((11, 1001), (1001, 13)),
    ((0, 9), (9, 13)),
    ((11, 0), (0, 13)),
    ((0,), (0,)),
    ((0, 11, 9), (1, 9, 13)),
]


@pytest.mark.parametrize(("left", "right"), SHAPES, ids=str)
def test_shapes(left, right):
    check(np.matmul, whole(left), whole(right, seed=1))


@pytest.mark.parametrize("tiling", tiled_product.TILINGS, ids=lambda t: f"{t.rows}x{t.columns}")
@pytest.mark.parametrize("terms", [75, 76])
def test_each_tiling_at_its_edges(tiling, terms, monkeypatch):
    a, b = whole((2, 1, 131, terms), "i4"), whole((2, 1, terms, 60 + terms), "i4")
    if not tiling.fits(ca.asarray(a).device.traits, a.itemsize):
        pytest.skip("the device is too small")
    monkeypatch.setattr(tiled_product, "choose_tiling", lambda *_: (tiling, 64))
    monkeypatch.setattr(tiled_product, "_plan", tiled_product._plan.__wrapped__)
    parts = tiled_product.partial_products(ca.asarray(a), ca.asarray(b))
    np.testing.assert_array_equal(parts.to_numpy().sum(0, "i4"), a @ b)


@pytest.mark.parametrize("limits", [{"group_size": 1}, {"group_size": 64}, {"local_bytes": 1024}])
def test_tilings_respect_a_weak_device(limits):
    traits = dataclasses.replace(ca.zeros(1).device.traits, **limits)
    tiling, _ = tiled_product.choose_tiling((1, 4096, 4096, 4096), 8, True, traits)
    assert tiling.items <= traits.group_size
    assert 2 * 8 * tiling.depth * (tiling.rows + tiling.columns) <= traits.local_bytes


def test_new_sizes_build_nothing():
    def multiply(n):
        check(np.matmul, whole((n, n), "i4"), whole((n, n + 2), "i4"))

    multiply(17)
    with ca.profile() as profile:
        for n in (19, 21, 23):
            multiply(n)
    assert (profile.compiles, profile.launches) == (0, 3)


@pytest.mark.parametrize(("left", "right"), [((300, 70), (70,)), ((30, 20, 3), (3, 3))])
def test_thin_products_fuse(left, right):
    with ca.profile() as profile:
        check(lambda a, b: np.maximum((a - 1) @ b, 0), whole(left), whole(right))
    assert profile.launches == 1


def test_a_product_keeps_the_values_that_its_operands_had():
    def program(a):
        a = a.copy()
        products = a @ a, a @ a[0]
        a[1:] = 0
        return products

    check(program, whole((21, 21)))


def test_memory_order():
    a, b = whole((2, 3, 11, 9)), whole((9, 13))
    check_with_order(lambda a, b: a.transpose(1, 0, 2, 3) @ b, a, b)
    check_with_order(lambda a, b: np.matmul(a, b, order="F"), a, b)
    check_with_order(lambda a: np.vecdot(a, a), np.asfortranarray(a))


def test_out_and_in_place():
    def program(a, b):
        out, wide, a = np.zeros_like(a, float), np.stack([a, a]), a.copy()
        assert np.matmul(a, b, out) is out
        np.matmul(a, b, out=(wide,))
        view = a[1:]
        view @= b
        return out, wide, a

    check(program, whole((21, 21)), whole((21, 21), seed=1))


def test_host_operands():
    a, b = whole((21, 21)), whole((21, 21), seed=1)
    assert_same(a @ ca.asarray(b), a @ b)
    assert_same(ca.matmul(a, b), a @ b)
    expected = a @ b
    a @= ca.asarray(b)
    np.testing.assert_array_equal(a, expected)


GUFUNC_CALLS = {
    "dtype": lambda a: np.matmul(a.real, a.real.mT, dtype="f8"),
    "axes": lambda a: np.matmul(a, a, axes=[(1, 0), (0, 1), (2, 0)]),
    "axis": lambda a: np.vecdot(a, a[:, :1], axis=0, keepdims=True),
    "linalg": lambda a: (np.linalg.vecdot(a, a, axis=1), np.linalg.matmul(a, a[0, 0])),
}
if hasattr(np, "matvec"):
    GUFUNC_CALLS["vectors"] = lambda a: (np.matvec(a, a[:, 0]), np.vecmat(a[0, :, 0], a))


@pytest.mark.parametrize("function", GUFUNC_CALLS.values(), ids=GUFUNC_CALLS)
def test_gufunc_options(function):
    check(function, whole((5, 6, 7), "c8"))


CALLS = {
    "dot of vectors": lambda a, b: a[0, 0].dot(b[0, :, 0]),
    "dot of stacks": np.dot,
    "dot with a scalar": lambda a, b: np.dot(a, 2.0),
    "dot into out": lambda a, b: np.dot(a[0], b[0], np.zeros_like(a, shape=(6, 5))),
    "inner": lambda a, b: np.inner(a, b.mT),
    "vdot": lambda a, b: np.vdot(a[:, :5] * 1j, b[:3]),
    "outer": lambda a, b: np.outer(a[0], b[0].T),
    "linalg.outer": lambda a, b: np.linalg.outer(a[0, 0], b[0, 0]),
    "tensordot": lambda a, b: np.tensordot(a, b[:3], ([2, 0], [1, 0])),
    "tensordot by count": lambda a, b: np.linalg.tensordot(a, b[0], axes=1),
    "tensordot of nothing": lambda a, b: np.tensordot(a[0], b[0], 0),
    "kron": lambda a, b: np.kron(a, b[0].T),
    "cross": lambda a, b: np.cross(a[0, :, :3], b[:, :1, :3]),
    "cross on an axis": lambda a, b: np.linalg.cross(a, a[::-1], axis=0),
    "trace": lambda a, b: a.astype("i1").trace(1, 2, 1),
    "linalg.trace": lambda a, b: np.linalg.trace(b, offset=-1),
    "multi_dot": lambda a, b: np.linalg.multi_dot([a[0], b[0], b[1].T, a[1].T]),
    "multi_dot of vectors": lambda a, b: np.linalg.multi_dot([a[0, 0], b[0], b[1, 0]]),
}


@pytest.mark.parametrize("function", CALLS.values(), ids=CALLS)
def test_relatives(function):
    check_with_order(function, whole((3, 6, 7)), whole((4, 7, 5), seed=1))


@pytest.mark.parametrize("exponent", [0, 1, 2, 13])
def test_matrix_power(exponent):
    check(lambda a: np.linalg.matrix_power(a, exponent), whole((2, 9, 9), "i8"))


def test_a_vector_product_is_a_scalar():
    v = ca.asarray(whole(9))
    assert hash(v @ v) == hash(np.dot(v, v)) == hash(float(v @ v))


def in_place(a, b):
    a @= b


ERRORS = {
    "mismatch": lambda a: a @ a,
    "length 1 does not broadcast": lambda a: a @ a[:1],
    "scalar": lambda a: a @ 2,
    "batch": lambda a: a[:, None] @ a.T[..., None],
    "out shape": lambda a: np.matmul(a, a.T[:, :1], out=a[:, :4]),
    "out dtype": lambda a: np.matmul(a, a.T, out=a[:, :4].astype(int)),
    "keepdims": lambda a: np.matmul(a, a.T, keepdims=True),
    "where": lambda a: np.matmul(a, a.T, where=True),
    "in place with a vector": lambda a: in_place(a[:, :4], a[:, 0]),
    "vecdot": lambda a: np.vecdot(a, a[:, :1]),
    "dot": lambda a: np.dot(a, a),
    "dot out": lambda a: np.dot(a, a.T, a[:, :4]),
    "vdot": lambda a: np.vdot(a, a[0]),
    "tensordot": lambda a: np.tensordot(a, a.T),
    "linalg.outer": lambda a: np.linalg.outer(a, a),
    "cross": lambda a: np.cross(a, a),
    "trace": lambda a: np.trace(a[0]),
    "multi_dot": lambda a: np.linalg.multi_dot([a, a.T, a[None]]),
    "matrix_power": lambda a: np.linalg.matrix_power(a, 2),
    "fractional power": lambda a: np.linalg.matrix_power(a[:, :4], 2.0),
}


@pytest.mark.parametrize("function", ERRORS.values(), ids=ERRORS)
def test_errors(function):
    check_error(function, whole((4, 5)))


EINSUMS = {
    "ij,jk": [(11, 9), (9, 13)],
    "ij,jk->ki": [(11, 9), (9, 13)],
    "bij, bkj -> bik": [(2, 11, 9), (2, 13, 9)],
    "ijb,jkb->ikb": [(11, 9, 2), (9, 13, 2)],
    "bhqd,bkhd->bqhk": [(2, 3, 11, 9), (2, 13, 3, 9)],
    "abcd,dbe->eca": [(5, 3, 4, 6), (6, 3, 7)],
    "...ij,...j": [(2, 1, 11, 9), (3, 9)],
    "i...,i...->...": [(9, 30), (9, 1)],
    "ij,ij->i": [(30, 9), (30, 9)],
    "ij,jk->k": [(11, 9), (9, 30)],
    "ij,jk->ik": [(11, 1), (9, 13)],
    "i,j,k": [(3,), (5,), (7,)],
    "i,ij,j": [(30,), (30, 9), (9,)],
    "ij,kl,jk,lm": [(11, 9), (13, 9), (9, 13), (9, 11)],
    "iij,j": [(30, 30, 9), (9,)],
    "ii": [(9, 9)],
    "ijk->kj": [(9, 5, 6)],
    "Ba,": [(5, 6), ()],
    "ij,j": [(5, 0), (0,)],
}


@pytest.mark.parametrize(("subscripts", "shapes"), EINSUMS.items(), ids=EINSUMS)
def test_einsum(subscripts, shapes):
    operands = [whole(shape, seed=seed) for seed, shape in enumerate(shapes)]
    check_with_order(lambda *arrays: np.einsum(subscripts, *arrays), *operands)


def test_einsum_options():
    def program(a, b):
        out = np.zeros_like(a, float, shape=(11, 13))
        assert np.einsum("ij,jk", a, b, out=out, optimize=True) is out
        narrow = np.einsum("ij,jk", a, b, dtype="i1", casting="unsafe", order="F")
        assert narrow.flags.f_contiguous
        return out, narrow, np.einsum(a, [..., 30], b, [30, 1], [1, ...]), np.einsum(a, [27, 1])

    check(program, whole((11, 9)), whole((9, 13)))


def test_einsum_views():
    def program(a):
        a = a.copy()
        np.einsum("ii->i", a)[:] = 1
        np.einsum("ij->ji", a)[0] = 2
        return a

    check(program, whole((5, 5)))


def test_einsum_never_forms_the_whole_product():
    a = ca.ones((300, 300), "i4")
    assert int(np.einsum("ab,ef,cd,bc,de->", a, a, a, a, a, dtype="i8")) == 300**6


@pytest.mark.parametrize(
    "subscripts",
    [
        "i,ij",
        "ijk,ij",
        "ij",
        "ij,ji",
        "ii,jk",
        "ij,ij->k",
        "ij,ij->ii",
        "...j,ij->i",
        "i1,ij",
        "i..,ij",
    ],
)
def test_einsum_errors(subscripts):
    check_error(lambda a: np.einsum(subscripts, a, a), whole((4, 5)))


def test_einsum_casts_safely():
    check_error(lambda a: np.einsum("ij,ij", a, a, dtype="f2"), whole((4, 5)))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("lengths", [(50, 1), (50, 3), (50, 8), (8, 50), (9, 9)], ids=str)
def test_convolve_and_correlate(mode, lengths):
    a, v = (whole(n, seed=n) for n in lengths)
    check(lambda a, v: (np.convolve(a, v, mode), np.correlate(a, v, mode)), a, v)


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "c16"])
def test_correlate_dtypes(dtype):
    check(lambda a, v: np.correlate(a, v, "same"), whole(8, dtype), whole(50, dtype, 1))


def test_convolve_pads_with_nothing():
    check(np.convolve, np.ones(50, "f4"), np.array([1, np.inf, 1, 1, 1, 1], "f4"))


def test_convolve_a_long_signal():
    check(lambda a, v: np.convolve(a, v, "same"), whole(2**21 + 5), whole(6))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.convolve(a, a[0]),
        lambda a: np.convolve(a[0], a[0, :0]),
        lambda a: np.correlate(a[0], a[0], "all"),
        lambda a: np.cov(a[None]),
        lambda a: np.cov(a, ddof=0.5),
        lambda a: np.cov(a, fweights=[1, 2, 3]),
        lambda a: np.cov(a, fweights=[1, 2, 3, 4, 4.5]),
        lambda a: np.cov(a, aweights=[1, 2, 3, 4, -5]),
        lambda a: np.cov(a, aweights=[0] * 5),
    ],
)
def test_errors_of_convolve_and_cov(function):
    check_error(function, whole((4, 5)))


COVARIANCES = {
    "rows": np.cov,
    "columns": lambda x: np.cov(x, rowvar=False, bias=True),
    "one variable": lambda x: np.cov(x[0], ddof=3),
    "two variables": lambda x: np.cov(x[0], x[1], rowvar=False),
    "weights": lambda x: np.cov(x, fweights=np.arange(30) % 3, aweights=abs(x[0])),
    "float32": lambda x: np.cov(x, dtype="f4"),
    "corrcoef": np.corrcoef,
    "complex corrcoef": lambda x: np.corrcoef(x + 1j * x[::-1]),
}


@pytest.mark.parametrize("function", COVARIANCES.values(), ids=COVARIANCES)
def test_covariance(function):
    check(function, sample((9, 30)), rtol=1e-5, atol=1e-5)
