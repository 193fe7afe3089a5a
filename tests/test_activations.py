"""Activations and quantization."""

import math

import numpy as np
import pytest

import clarray as ca
from clarray import activations

from .support import FLOATS, assert_same, edge_values, sample


def _sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def _gated(x, gate):
    return np.where(gate == 0, 0, x * gate)


REFERENCES = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.where(x > 0, x, 0.01 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "sigmoid": _sigmoid,
    "swish": lambda x: _gated(x, _sigmoid(x)),
    "hard_swish": lambda x: _gated(x, np.clip(x + 3, 0, 6) / 6),
    "gelu": lambda x: _gated(x, np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2),
}


def check_all(values):
    x, limits = ca.asarray(values), np.finfo(values.dtype)
    results = {name: getattr(activations, name)(x) for name in REFERENCES}
    ca.evaluate(*results.values())
    wide = values.astype(float)
    for name, result in results.items():
        # The tail of gelu magnifies the rounding of its argument by x squared.
        ulps = 200 if name == "gelu" and limits.bits > 16 else 8 if limits.bits > 16 else 2
        ulps *= 8 if limits.bits == 64 else 1
        expected = REFERENCES[name](wide).astype(values.dtype)
        assert_same(result, expected, ulps * limits.eps, 16 * limits.tiny, label=name)


def inputs(dtype):
    large = [20, 88, 89, 100, 710, 1e4, 6e4]
    ordinary = np.linspace(-14, 14, 2001)
    return np.concatenate([edge_values(dtype), large, np.negative(large), ordinary]).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_values_nan_and_large_inputs(dtype):
    with np.errstate(all="raise"):  # nothing overflows, so there is nothing for NumPy to trap
        activations.softplus(ca.ones(1, dtype))
    check_all(inputs(dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_gelu_is_accurate_outside_its_tail(dtype):
    x = np.linspace(-2, 9, 4001, dtype=dtype)
    expected = REFERENCES["gelu"](x.astype(float)).astype(dtype)
    assert_same(activations.gelu(x), expected, rtol=12 * np.finfo(dtype).eps)


def test_float64_on_a_device_without_it(use_traits):
    use_traits(float64=False)
    with pytest.warns(ca.HostFallbackWarning):
        check_all(inputs("f8"))


def test_parameters_broadcast():
    a, slopes = sample((6, 3)), np.array([0.1, 0.5, 2], "f4")
    x = ca.asarray(a)
    actual = [
        activations.leaky_relu(x, slopes),
        activations.elu(x, 2),
        activations.swish(x, slopes),
    ]
    expected = [np.where(a > 0, a, a * slopes), np.where(a > 0, a, 2 * np.expm1(a))]
    assert_same(actual, [*expected, a * _sigmoid(a * slopes)], rtol=1e-5)


def test_dtypes():
    a = edge_values("i2")
    assert_same(activations.relu(a), np.maximum(a, 0))
    for dtype in ("?", "u1", "i2", "i8"):
        assert activations.sigmoid(ca.ones(2, dtype)).dtype == np.exp(np.ones(2, dtype)).dtype
        assert activations.relu(ca.ones(2, dtype)).dtype == dtype
    with pytest.raises(TypeError, match="real numbers"):
        activations.relu(ca.ones(2, "c8"))


def test_a_mask_is_kept():
    masked = np.ma.array([0.0, 1.0], mask=[False, True])
    for name, reference in REFERENCES.items():
        assert getattr(activations, name)(masked).tolist() == [reference(np.float64(0)), None]


def quantized(x, scale, zero_point, dtype):
    limits = np.iinfo(dtype)
    total = np.rint(x / scale).astype(float) + zero_point
    return np.nan_to_num(np.clip(total, limits.min, limits.max)).astype(dtype)


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_quantize(source):
    a = np.concatenate([np.arange(-300, 300) / 4, edge_values(source), [3e4]]).astype(source)
    x = ca.asarray(a)
    cases = [
        (0.5, 3, "u1"),
        (0.5, -7, "i1"),
        (0.1, 32769, "u2"),
        (0.01, 0, "i2"),
        (1, 2**24 + 1, "i4"),
    ]
    assert_same([ca.quantize(x, *case) for case in cases], [quantized(a, *case) for case in cases])


def test_per_channel_parameters():
    a, scale = sample((4, 5, 3)), np.array([0.02, 0.05, 0.1], "f4")
    zero_point = np.array([-128, 1, 127], "i1")
    q = ca.quantize(a, scale, zero_point)
    assert_same(q, quantized(a, scale, zero_point, "i1"))
    assert_same(ca.dequantize(q, scale, zero_point), (q.get().astype("f4") - zero_point) * scale)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "u8"])
def test_dequantize_never_wraps(dtype):
    q = edge_values(dtype)
    zero_point = q[-2]
    steps = (q.astype(object) - int(zero_point)).astype(float)
    assert_same(
        [ca.dequantize(q, scale, zero_point) for scale in (0.1, np.float64(0.1), np.float16(0.5))],
        [steps.astype("f4") * 0.1, steps * 0.1, (steps * 0.5).astype("f2")],
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: ca.quantize([1.0], 0.1, 0, "f4"),
        lambda: ca.quantize([1.0], 0.1, 0.5, "u1"),
        lambda: ca.quantize(np.ma.array([1.0]), 0.1, 0, "u1"),
        lambda: ca.dequantize([1.0], 0.1, 0),
    ],
)
def test_quantization_refuses_wrong_types(call):
    with pytest.raises(TypeError):
        call()


@pytest.mark.parametrize("name", ["relu", "gelu"])
def test_dequantize_operate_activate_quantize_is_one_kernel(name):
    a, b = sample((9, 11), "u1"), sample(11, "i1", 1)
    x, y = ca.asarray(a), ca.asarray(b)
    with ca.profile() as counts:
        total = ca.dequantize(x, 0.02, 20) + ca.dequantize(y, 0.01, -10)
        result = ca.quantize(getattr(activations, name)(total), 0.03, 5, np.uint8).get()
    assert counts.launches == 1
    total = (a.astype("f4") - 20) * 0.02 + (b.astype("f4") + 10) * 0.01
    expected = quantized(REFERENCES[name](total).astype("f4"), 0.03, 5, "u1")
    np.testing.assert_allclose(result, expected, atol=int(name == "gelu"))
