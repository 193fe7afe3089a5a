import numpy as np
import pytest

import clarray as ca

from .support import DTYPES, assert_same, check, edge_values, raises_as_numpy, sample, with_ties

LONG = 20011  # several tiles of the radix sort


def assert_sorts_stably(host, axis=-1):
    x = ca.asarray(host)
    found = np.sort(x, axis, stable=True).to_numpy()
    assert found.tobytes() == np.sort(host, axis, stable=True).tobytes()
    assert_same(np.argsort(x, axis), np.argsort(host, axis, stable=True))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_sorts_stably(dtype, either_kernel_form):
    assert_sorts_stably(with_ties((3, 301), dtype))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8"])
def test_long_rows(dtype, use_traits):
    use_traits(gpu=True)
    assert_sorts_stably(with_ties((2, LONG), dtype))


def test_lengths_around_each_kernels_limits(use_traits):
    use_traits(gpu=True, compute_units=1)
    shapes = [(700, 1), (700, 2), (99, 3), (5, 512), (3, 513), (2, 1024), (5, 1025), (2, 4096)]
    for shape in [*shapes, (4097,), (8192,), (9217,), (40, 5000), (2, 8192), (300_001,)]:
        assert_sorts_stably(with_ties(shape, "f4"))
    for host in np.zeros(LONG, "f4"), np.full(LONG, np.nan, "f4"), -np.arange(LONG, dtype="f4"):
        assert_sorts_stably(host)


@pytest.mark.parametrize("traits", [{"group_size": 1}, {"local_bytes": 8192}], ids=str)
def test_weak_devices(traits, use_traits):
    use_traits(gpu=True, **traits)
    host = with_ties((2, 5003), "i2")
    assert_same(np.argsort(ca.asarray(host)), np.argsort(host, stable=True))


def test_axes_and_memory_order():
    host = sample((5, 6, 7))
    for view in lambda a: a, lambda a: a.T, lambda a: a[::-1, 1:, ::2]:
        for axis in 0, 1, -1, None:
            for function in np.sort, np.argsort:
                found, expected = function(view(ca.asarray(host)), axis), function(view(host), axis)
                assert_same(found, expected)
                assert (found.strides, found.base) == (expected.strides, None)


def test_sorting_leaves_the_input_and_earlier_expressions_alone(either_kernel_form):
    host = sample(50)
    x = ca.asarray(host)
    doubled, ordered = x * 2, np.sort(x)
    assert_same(x, host)
    x.sort()
    assert_same((doubled, ordered, x), (host * 2, np.sort(host), np.sort(host)))


def test_descending_is_stable_and_keeps_nan_last():
    x = ca.asarray(np.array([1, np.nan, 3, 1, -0.0, 0], "f4"))
    assert ca.argsort(x, descending=True).tolist() == [2, 0, 3, 4, 5, 1]
    assert_same(ca.sort(x, descending=True), np.array([3, 1, 1, 0, 0, np.nan], "f4"))
    assert ca.sort(np.array([0, -128, 127], "i1"), descending=True).tolist() == [127, 0, -128]


def test_empty_and_0d_arrays():
    for shape in (0,), (0, 3), (3, 0):
        check(lambda a: (np.sort(a), np.argsort(a), np.lexsort((a,))), np.empty(shape))
    check(lambda a: (np.sort(a, None), np.argsort(a)), np.array(2, "f4"))


def test_lexsort(either_kernel_form):
    keys = sample((3, 200), "u1") % 4
    check(np.lexsort, keys)
    check(lambda a, b: np.lexsort((a, b)), sample(200).round(), keys[0])


@pytest.mark.parametrize("kth", [4, -1, [2, 9]])
def test_partitions(kth, either_kernel_form):
    host = with_ties((4, 30), "f4")
    x, expected = ca.asarray(host), np.sort(host)
    moved = np.take_along_axis(host, np.argpartition(x, kth).to_numpy(), -1)
    for found in np.partition(x, kth).to_numpy(), moved:
        for piece in np.split(np.arange(30), np.ravel([kth, np.add(kth, 1)], "F") % 30)[:2]:
            np.testing.assert_array_equal(np.sort(found[:, piece]), expected[:, piece])
        np.testing.assert_array_equal(found[:, kth], expected[:, kth])


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "f4", "i8", "c8"])
def test_searchsorted(dtype):
    values = with_ties((7, 43), dtype)
    for length in 1, 2, 64, 301:
        table = np.sort(values.ravel()[:length])
        check(lambda a, v: (a.searchsorted(v), a.searchsorted(v, "right")), table, values)


def test_searchsorted_operands(either_kernel_form):
    host = sample(40, "i2")
    check(lambda a, s: np.searchsorted(a, [0.5, 1e9], sorter=s), host, np.argsort(host))
    check(
        lambda a: (a.searchsorted(3), a[:0].searchsorted(a), a.searchsorted(a[:0])), np.sort(host)
    )
    assert isinstance(hash(ca.searchsorted([1, 2], 2)), int)  # a scalar


def test_numpy_judges_edges_with_nan():
    with pytest.warns(ca.HostFallbackWarning):
        check(np.digitize, np.array([0.0, 1, 2]), np.array([1, np.nan]))


def test_digitize():
    edges = np.array([-3, 0, 0, 1, 2.5], "f4")
    for bins in edges, edges[::-1], edges[:0]:
        check(
            lambda x, b: (np.digitize(x, b), np.digitize(x, b, True)),
            edge_values("f4"),
            bins.copy(),
        )


def test_isin():
    values = with_ties((5, 20), "f4")
    for count in 0, 3, 40:
        check(
            lambda a, b: (np.isin(a, b), np.isin(a, b, invert=True)), values, values.ravel()[:count]
        )
    signed = np.array([-1, 2**62, 2**62 + 1])
    unsigned = np.array([2**64 - 1, 2**62, *range(10)], "u8")
    assert ca.isin(signed, unsigned).tolist() == [False, True, False]


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.sort(a, 1),
        lambda a: np.sort(a[0]),
        lambda a: np.sort(a, kind="bubble"),
        lambda a: np.argsort(a, kind="stable", stable=True),
        lambda a: np.sort(a, order="field"),
        lambda a: np.partition(a, 3),
        lambda a: np.argpartition(a, 0.5),
        lambda a: np.lexsort((a, a[1:])),
        lambda a: np.searchsorted(a, 1, "middle"),
        lambda a: np.searchsorted(a[None], 1),
        lambda a: np.searchsorted(a, 1, sorter=[0, 1]),
        lambda a: np.searchsorted(a, 1, sorter=[0, 5, 1]),
        lambda a: np.digitize(a, a),
        lambda a: np.digitize(a * 1j, [1]),
    ],
)
def test_errors_are_numpys(call):
    raises_as_numpy(call, np.array([3.0, 1.0, 2.0]))
