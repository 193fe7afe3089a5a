"""The policies with a ufunc's other keywords, their errors, their host path and their kernels."""

from fractions import Fraction

import numpy as np
import pytest

import clarray as ca

from . import exact
from .support import assert_same, check, edge_values, sample, to_device

SATURATE = {"overflow": "saturate"}


@pytest.fixture
def image():
    return sample((5, 7, 3), "u1")


def test_result_dtype_is_dtype_then_out_then_promotion(image):
    x, y = ca.asarray(image), ca.asarray(image[::-1].astype("i1"))
    true = exact.results("subtract", image, image[::-1].astype("i1"))
    assert_same(ca.subtract(x, y, **SATURATE), true.astype("i2"))
    out = ca.empty(x.shape, "u1")
    assert ca.subtract(x, y, out, **SATURATE) is out
    assert_same(out, exact.narrowed(true, "u1", "saturate"))
    wide = ca.empty(x.shape, "f4")
    ca.subtract(x, y, out=wide, dtype="i1", **SATURATE)
    assert_same(wide, exact.narrowed(true, "i1", "saturate").astype("f4"))


def test_without_a_policy_each_function_is_numpys(image):
    x = ca.asarray(image)
    assert_same(ca.add(x, x, dtype="i2"), np.add(image, image, dtype="i2"))
    assert_same(ca.divide(x, 7, dtype="f4"), np.divide(image, 7, dtype="f4"))
    with pytest.raises(OverflowError):
        ca.add(x, -40)
    with pytest.raises(TypeError):
        ca.divide(x, x, out=x)


def test_divide_gives_integers_only_when_asked(image):
    x = ca.asarray(image)
    assert_same(ca.divide(x, 2, dtype="u1"), exact.expected("divide", image, 2, "u1"))
    assert_same(ca.divide(x, 0, rounding="ceil"), np.zeros_like(image))
    assert_same(ca.divide(x, 2, **SATURATE), image / 2)
    assert_same(ca.divide(x, 2, scale=3), image / 2 * 3)


def test_broadcasts_views_and_order(image):
    x, offsets = ca.asarray(image), np.array([-200, 0, 200], "i2")
    for view in (lambda a: a, lambda a: a[::-1, 1::2], lambda a: a.swapaxes(0, 1), lambda a: a[:0]):
        result = ca.add(view(x), offsets, dtype="u1", **SATURATE)
        assert_same(result, exact.expected("add", view(image), offsets, "u1", "saturate"))
    assert ca.add(x.T, 1, **SATURATE).flags.f_contiguous
    assert ca.add(x, 1, order="F", **SATURATE).flags.f_contiguous
    assert x.T.astype("i1", **SATURATE).flags.f_contiguous
    assert x.T.astype("i1", "C", **SATURATE).flags.c_contiguous


def test_where_in_place_and_host_out(image):
    x, mask = ca.asarray(image), image % 2 == 0
    brighter = exact.expected("add", image, 99, "u1", "saturate")
    host = np.zeros_like(image)
    assert ca.add(image, 99, out=host, **SATURATE) is host
    np.testing.assert_array_equal(host, brighter)
    ca.add(x, 99, out=x, where=mask, **SATURATE)
    assert_same(x, np.where(mask, brighter, image))


def test_scalars_give_scalars():
    result = ca.add(np.uint8(250), 10, **SATURATE)
    assert_same(result, np.uint8(255))
    assert hash(result) == hash(255)
    assert_same(ca.add([100, 200], np.int8(-1), dtype="i1", **SATURATE), np.array([99, 127], "i1"))
    assert hash(result.astype("i1", **SATURATE)) == hash(127)


def test_a_scale_may_be_a_computed_scalar(image):
    x = ca.asarray(image // 2)
    expected = exact.expected(
        "multiply", image // 2, 255, "u1", scale=Fraction(1, image.max().item() // 2)
    )
    assert_same(ca.multiply(x, 255, scale=1 / x.max()), expected)


def test_float_operands_use_numpys_arithmetic(image):
    x, gain = ca.asarray(image), sample(3, "f4")
    assert_same(
        [
            ca.multiply(x, gain, scale=0.3, **SATURATE),
            ca.multiply(x, gain, scale=Fraction(1, 3), dtype="u1", **SATURATE),
            ca.multiply(x, 1.5, out=ca.empty(x.shape, "i1"), rounding="floor"),
            ca.divide(x, np.float32(0), dtype="i2", **SATURATE),
            ca.multiply(x, x, scale=0.5, dtype="f4"),
        ],
        [
            image * gain * 0.3,
            exact.converted(image * gain * (1 / 3), "u1", "half_even", "saturate"),
            exact.converted(image * 1.5, "i1", "floor", "wrap"),
            exact.converted(image / np.float32(0), "i2", "half_even", "saturate"),
            image.astype("f4") * image * 0.5,
        ],
    )


def test_squared_diff_and_prelu_without_a_policy():
    for dtype in ("u1", "i2", "f2", "f4", "f4"):  # a repeated call takes a short cut
        a, b = edge_values(dtype)[:, None], edge_values(dtype)
        x, y = to_device((a, b))
        assert_same(
            [ca.squared_diff(x, y), ca.prelu(x, y)], [(a - b) ** 2, np.where(a > 0, a, a * b)]
        )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ca.add(x, x, x, overflow="clamp"), ValueError, "'wrap', 'saturate'"),
        (lambda x: ca.add(x, x, x, overflow=["wrap"]), ValueError, "'wrap', 'saturate'"),
        (lambda x: ca.prelu(x, x, x, rounding="up"), ValueError, "'half_even'.*'ceil'"),
        (lambda x: ca.add(x, 0.5, rounding=1), ValueError, "'half_even'.*'ceil'"),
        (lambda x: x.astype("f4", rounding="up"), ValueError, "'half_even'.*'ceil'"),
        (lambda x: x.astype("u1", scale=2), TypeError, "scale"),
        (lambda x: ca.add(x, x, x, scale=2), TypeError, "only multiply and divide"),
        (lambda x: ca.multiply(x, x, x, scale="2"), TypeError, "an int, a float or a Fraction"),
        (lambda x: ca.multiply(x, x, x, scale=x), TypeError, "an int, a float or a Fraction"),
        (lambda x: ca.multiply(x, x, x, scale=np.nan), ValueError, "finite"),
        (lambda x: ca.multiply(x, x, x, scale=1e300), ValueError, "below"),
        (lambda x: ca.multiply(x, 1j, x, **SATURATE), TypeError, "complex"),
        (lambda x: ca.power(x, -1, x, **SATURATE), ValueError, "negative"),
        (lambda x: ca.power(x, -x, x, **SATURATE), ValueError, "negative"),
        (lambda x: ca.divide(x, x, dtype="f4", rounding="floor"), TypeError, "integer dtype"),
        (lambda x: ca.add(x, x, x, dtype="f4", **SATURATE), TypeError, "same_kind"),
        (lambda x: ca.add(x, x, ca.empty(3, bool), **SATURATE), TypeError, "same_kind"),
        (lambda x: ca.add(x, x[:2], x, **SATURATE), ValueError, "broadcast"),
        (lambda x: ca.prelu(x, np.ma.array([1, 2, 3]), **SATURATE), TypeError, "MaskedArray"),
    ],
)
def test_errors_come_at_the_call_and_change_nothing(call, error, message):
    x = ca.asarray(np.array([1, 2, 3], "i1"))
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == [1, 2, 3]


def test_other_array_types_keep_their_own_rules():
    masked = np.ma.array([-2.0, 3.0, 4.0], mask=[False, False, True])
    assert ca.squared_diff(masked, 1).tolist() == [9, 4, None]
    assert ca.prelu(masked, 0.5).tolist() == [-1, 3, None]


def test_trapped_errors_come_from_numpy():
    x = ca.asarray(np.array([-3e38, 2.5], "f4"))
    with np.errstate(all="raise"), pytest.warns(ca.HostFallbackWarning):
        for call in (ca.squared_diff, ca.prelu, lambda *a: ca.multiply(*a, dtype="u1", **SATURATE)):
            with pytest.raises(FloatingPointError):
                call(x, 4)
        out = ca.ones(2, "i1")
        ca.divide(x, 2, out=out, where=[True, False], scale=2, **SATURATE)
        assert out.tolist() == [-128, 1]


def test_float64_on_a_device_without_it(use_traits):
    a = exact.awkward_floats("f8")
    x = ca.asarray(a)
    ca.squared_diff(x, 2)  # what is remembered of this call must not bypass the fallback
    use_traits(float64=False)
    with pytest.warns(ca.HostFallbackWarning):
        for rounding in exact.ROUND:
            for dtype, overflow in (("u8", "wrap"), ("i1", "wrap"), ("i8", "saturate")):
                policy = {"rounding": rounding, "overflow": overflow}
                expected = exact.converted(a, dtype, rounding, overflow)
                assert_same(ca.astype(x, dtype, **policy), expected)
                assert_same(ca.add(x, 0, dtype=dtype, **policy), expected)
        assert_same(ca.squared_diff(x, 2), (a - 2) ** 2)
        assert_same(ca.prelu(x, 0.1), np.where(a > 0, a, a * 0.1))


def test_new_scalars_and_scales_build_no_kernel(image):
    x = ca.asarray(image)

    def run(offset, scale):
        ca.evaluate(ca.multiply(ca.add(x, offset, **SATURATE), x, scale=scale, **SATURATE))

    run(-40, 1 / 255)
    with ca.profile() as counts:
        for n in range(1, 100):
            run(-n, 1 / (2 * n + 1))
    assert (counts.launches, counts.compiles) == (99, 0)


def test_a_byte_product_needs_only_16_bit_lanes_on_a_cpu(image, use_traits):
    use_traits(gpu=False)
    x = ca.asarray(image)
    source = ca.explain(ca.multiply(x, x, scale=1 / 255, **SATURATE))
    assert "ushort" in source
    assert not any(wide in source for wide in ("convert_uint", "convert_ulong", "convert_float"))


def test_a_broadcast_complex_product_is_one_kernel():
    with ca.profile() as counts:
        check(np.multiply, sample((9, 1, 5), "c8"), sample((7, 5), "c8", 1), rtol=1e-5)
    assert counts.launches == 1
