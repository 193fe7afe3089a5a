import numpy as np
import pytest

import clarray as ca

from .support import check, raises_as_numpy, sample

SIZE = 70001


def around(edges, dtype):
    """Each edge, its two neighbours, and values that belong in no bin."""
    edges = edges.astype(dtype)
    beside = [np.nextafter(edges, edges.dtype.type(end)) for end in (-np.inf, np.inf)]
    return np.concatenate([edges, *beside, np.array([np.nan, np.inf, -np.inf], dtype)])


@pytest.mark.parametrize(("dtype", "bins"), [("u1", 200), ("i4", 3), ("i8", 3000), ("i8", 20000)])
def test_bincount(dtype, bins, either_kernel_form):
    indices = (sample(SIZE, "u4") % bins).astype(dtype)
    check(lambda x: (np.bincount(x), np.bincount(x[5:8], minlength=300)), indices)


@pytest.mark.parametrize("bins", [7, 3000])
def test_weighted_sums_are_the_same_on_every_run(bins, either_kernel_form):
    indices, weights = sample(SIZE, "i4") % bins, sample(SIZE)
    weights[:2] = np.inf, 1e30
    found = check(np.bincount, indices, weights, rtol=1e-12)
    assert ca.bincount(indices, weights).tobytes() == found.tobytes()


def test_weighted_sums_of_crowded_bins(use_traits):
    use_traits(gpu=True)
    lengths = [1, 63, 64, 65, 4095, 0, 4097, 2, 300000, 1]
    indices = np.repeat(np.arange(10, dtype="i4") * 300, lengths)
    np.random.default_rng(0).shuffle(indices)
    weights = sample(indices.size, "i1").astype("f4")
    check(lambda x, w: (np.bincount(x, w), np.bincount(x[:1], w[:1], 3000)), indices, weights)


def test_bincount_of_few():
    check(lambda x: (np.bincount(x), np.bincount(x, minlength=2)), np.empty(0, int))
    check(np.bincount, np.array([True, False, True]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_values_at_the_edges(dtype):
    for bins, limits in (7, (-0.3, 1.1)), (100, (0, 1)), (1, (2, 2)):
        edges = np.histogram_bin_edges(np.empty(0, dtype), bins, limits)
        check(lambda a: np.histogram(a, bins, limits), around(edges, dtype))  # noqa: B023


def test_given_edges():
    for edges in np.linspace(0, 1, 11), np.array([-np.inf, 0.1, 0.1, 0.7, 3]), np.array([0, 1]):
        check(np.histogram, around(edges, "f4"), edges)
    large = 2**60 + np.arange(9)
    check(np.histogram, large, large[1:-1:2])


@pytest.mark.parametrize("dtype", ["i1", "i4", "f4"])
def test_limits_from_the_data(dtype):
    check(lambda a: np.histogram(a, 13), sample((70, 99), dtype))


def test_an_image_is_read_once(either_kernel_form):
    host = sample((300, 211), "u1")
    image = ca.asarray(host)
    with ca.profile() as counters:
        np.histogram(image, 256, (0, 256))
    assert counters.bytes_to_host == 0
    check(lambda a: np.histogram(a, 256, (0, 256)), host)


def test_weights_and_density():
    values = sample(500)
    for dtype in "f4", "i2", "c16":
        check(
            lambda a, w: np.histogram(a, 5, (-4, 4), weights=w),
            values,
            sample(500, dtype) / 9,
            rtol=1e-5,
        )
    check(lambda a, w: np.histogram(a, weights=w), values, sample(500, "u4") % 9)
    check(lambda a: np.histogram(a, [-9, 0, 1, 9], density=True), values, rtol=1e-14)
    check(np.histogram, values[:0])


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8"])
def test_integer_weights_between_given_edges_are_exact(dtype):
    check(lambda x, w: np.histogram(x, [-9, 0, 1, 9], weights=w), sample(300), sample(300, dtype))


def test_too_many_joint_bins():
    raises_as_numpy(lambda x: np.histogramdd(x, 100), sample((5, 12)))


def test_joint_histograms():
    x, y = sample((2, 500))
    check(lambda a, b: np.histogram2d(a, b, (4, [-9, 0, 1, 9])), x, y)
    check(lambda a, b: np.histogram2d(a, b, 20, [(-4, 4), (0, 5)], True, abs(a)), x, y, rtol=1e-12)
    check(lambda a: np.histogramdd(a, 3), sample((200, 3)))


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.bincount(a - 2),
        lambda a: np.bincount(a / 2),
        lambda a: np.bincount(a[None]),
        lambda a: np.bincount(a, a[1:]),
        lambda a: np.bincount(a, minlength=-1),
        lambda a: np.histogram(a, 0),
        lambda a: np.histogram(a, 2.5),
        lambda a: np.histogram(a, a),
        lambda a: np.histogram(a, 3, (2, 1)),
        lambda a: np.histogram(a * np.nan),
        lambda a: np.histogram(a, weights=a[1:]),
        lambda a: np.histogram2d(a, a[1:]),
    ],
)
def test_errors_are_numpys(call):
    raises_as_numpy(call, np.array([3, 1, 2]))
