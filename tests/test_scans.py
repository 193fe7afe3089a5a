import numpy as np
import pytest

import clarray as ca

from .support import DTYPES, assert_same, check, sample

SHAPES = [(1,), (16,), (17,), (4097,), (300_001,), (37, 1001), (900, 20), (70_001, 3),
          (4001, 70), (3, 5, 1100)]  # fmt: skip


@pytest.fixture
def many_units(either_kernel_form, use_traits):
    """Enough compute units that long axes are cut into parts."""
    use_traits(compute_units=8)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_shape_and_axis(shape, many_units):
    x = sample(shape, "i4")
    check(lambda x: [x.cumsum(axis) for axis in range(x.ndim)], x)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_dtype(dtype):
    x = sample((3, 50), dtype)
    if dtype == "f2":  # NumPy rounds the running total itself
        assert_same(ca.cumsum(x, 1), x.cumsum(1, "f4").astype(dtype), rtol=1e-3)
    else:
        check(lambda x: x.cumsum(1), x, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("axis", [None, 0])
def test_sums_of_weights_never_fall_and_skip_zeros(axis, many_units):
    weights = np.maximum(sample((9001, 40)), 0) ** 8
    totals = ca.cumsum(weights, axis).to_numpy()
    steps = np.diff(totals, axis=0)
    assert (steps >= 0).all()
    assert not steps[weights.reshape(totals.shape)[1:] == 0].any()
    np.testing.assert_allclose(totals, weights.cumsum(axis, "f8"), 1e-4)


@pytest.mark.parametrize("limit", [{"group_size": 1}, {"local_bytes": 1024}], ids=str)
def test_a_small_gpu(limit, use_traits):
    use_traits(gpu=True, compute_units=8, **limit)
    check(np.cumsum, sample(5001, "i4"))


def test_a_mask_is_counted_without_a_cast(either_kernel_form):
    mask = sample(1000, bool)
    with ca.profile() as profile:
        check(lambda mask: mask.cumsum(dtype="i4"), mask)
    assert profile.launches == 1


def test_negative_zeros_and_nans(either_kernel_form):
    assert np.signbit(ca.cumsum(np.full(100, -0.0, "f4")).to_numpy()).all()
    x = np.ones(200, "f4")
    x[[70, 150]] = np.inf, np.nan
    check(lambda x: (x.cumsum(), np.nancumsum(x), np.nancumprod(x), np.maximum.accumulate(x)), x)


def test_views_scalars_and_empty_arrays():
    x = sample((9, 40), "i4")
    check(lambda x: (x[::-1, ::3].cumsum(1), x[2:].cumsum(), x[0, 0].cumsum(), x[:0].cumsum(1)), x)
    assert check(lambda x: x.T.cumsum(0), x).flags.f_contiguous
    check(lambda x: x.cumsum(1, out=x), x)


def test_the_array_api_forms():
    x = sample((4, 6), "i4")
    check(lambda x: np.cumulative_sum(x, axis=-1, include_initial=True), x)
    check(lambda x: (np.cumulative_prod(x[0], include_initial=True), np.cumulative_sum(x[0])), x)
    with pytest.raises(ValueError, match="axis"):
        ca.cumulative_sum(x)
    with pytest.raises(np.exceptions.AxisError):
        ca.cumsum(x, 2)
