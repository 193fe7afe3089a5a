"""Results under a policy equal `Fraction` arithmetic."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import clarray as ca
from clarray.ops.exact.scales import as_fraction, equivalent

from . import exact
from .support import FLOATS, INTEGERS, assert_same, edge_values, to_device

OVERFLOWS = ("wrap", "saturate")
BYTE_PAIRS = list(itertools.product(("u1", "i1"), repeat=2))
WHOLE = [name for name in exact.OPERATIONS if name != "divide"]
SCALES = [
    *(0, 1, -1, 3, 2**32),
    *(Fraction(1, q) for q in (2, -2, 6, 255, 256, 65535, 2**15, 2**31, 2**32, 2**70)),
    *(Fraction(7, 3), Fraction(0.1), Fraction(10**30 + 1, 10**30)),
    *(0.1 * 3, -0.123456789123, 1e-9, 1 + 2**-52),
]
SCALARS = [
    0,
    1,
    -1,
    2,
    3,
    -40,
    255,
    256,
    -129,
    2**31,
    -(2**63),
    2**64 - 1,
    2**64 + 5,
    -(10**30) - 1,
]


def all_pairs(first, second):
    values = np.arange(256, dtype="u1")
    return values.repeat(256).view(first), np.tile(values, 256).view(second)


def check_calls(calls):
    """Each call is a name, two operands and keywords. Up to twelve share a kernel."""
    results = [getattr(ca, name)(*to_device((x, y)), **kw) for name, x, y, kw in calls]
    ca.evaluate(*results)
    for result, (name, x, y, keywords) in zip(results, calls, strict=True):
        label = f"{name} {[getattr(each, 'dtype', each) for each in (x, y)]} {keywords}"
        keywords = keywords | {"scale": as_fraction(keywords.get("scale", 1))}
        assert_same(result, exact.expected(name, x, y, **keywords), label=label)


def random_call(rng, name, scalar_share=0.0):
    x, y = (exact.edge_heavy(rng.choice(INTEGERS), 600, rng.randrange(1000)) for _ in "xy")
    if rng.random() < scalar_share:
        x, y = rng.choice([(x, rng.choice(SCALARS)), (rng.choice(SCALARS), y)])
    keywords = {
        "dtype": rng.choice(INTEGERS),
        "overflow": rng.choice(OVERFLOWS),
        "rounding": rng.choice(list(exact.ROUND)),
    }
    if name in ("multiply", "divide") and rng.random() < 0.7:
        keywords["scale"] = rng.choice(SCALES)
    return name, x, y, keywords


@pytest.mark.parametrize("dtypes", BYTE_PAIRS)
def test_all_byte_pairs(dtypes):
    x, y = all_pairs(*dtypes)
    on_device, actual, expected = to_device((x, y)), [], []
    for name in WHOLE:
        whole = exact.rounded(name, x, y, "floor")
        for dtype, overflow in (("u1", "saturate"), ("i1", "saturate"), ("i2", "wrap")):
            function = getattr(ca, name)
            actual.append(function(*on_device, dtype=dtype, overflow=overflow, rounding="floor"))
            expected.append(exact.narrowed(whole, dtype, overflow))
    assert_same(actual, expected)


@pytest.mark.parametrize("dtypes", BYTE_PAIRS)
def test_all_byte_pairs_in_every_rounding(dtypes):
    x, y = all_pairs(*dtypes)
    on_device, actual, expected = to_device((x, y)), [], []
    dtype = np.result_type(x, y)
    for name, scale in (
        ("divide", None),
        ("multiply", Fraction(1, 255)),
        ("multiply", exact.HALF**8),
    ):
        true = exact.results(name, x, y, scale or 1)
        for rounding in exact.ROUND:
            function = getattr(ca, name)
            actual.append(function(*on_device, scale=scale, rounding=rounding, overflow="saturate"))
            expected.append(exact.narrowed(exact.round_each(true, rounding), dtype, "saturate"))
    assert_same(actual, expected)


@pytest.mark.parametrize("dtype", INTEGERS[2:], ids=str)
def test_saturation_in_one_wide_dtype(dtype):
    x, y = (exact.edge_heavy(dtype, 2000, seed) for seed in (1, 3))
    keywords = {"dtype": dtype, "overflow": "saturate", "rounding": "half_even"}
    scaled = [("multiply", x, y, keywords | {"scale": scale}) for scale in (1 / 255, 2**-15, 0.3)]
    check_calls([(name, x, y, keywords) for name in exact.OPERATIONS] + scaled)


@pytest.mark.parametrize("name", exact.OPERATIONS)
def test_mixed_dtypes_and_scalars(name):
    rng = random.Random(name)
    for _ in range(8 if name in ("multiply", "divide") else 3):
        check_calls([random_call(rng, name, scalar_share=0.35) for _ in range(8)])


@pytest.mark.parametrize("dtype", ["u1", "i1"])
def test_scaled_bytes_in_either_kernel_form(dtype, either_kernel_form):
    x, y = (exact.edge_heavy(dtype, 2000, seed) for seed in (1, 3))
    keywords = {"dtype": dtype, "overflow": "saturate"}
    scales = (1 / 255, 1 / 254, 1 / 256, -1 / 2, 0.3, 0.1 * 3)
    check_calls([("multiply", x, y, keywords | {"scale": scale}) for scale in scales])


def test_every_small_divisor():
    x = np.arange(-(2**15), 2**15, dtype="i2")
    on_device = ca.asarray(x)
    for divisor in [*range(1, 300), 641, 32767, 65535]:
        actual = ca.divide(on_device, divisor, rounding="floor")
        assert_same(actual, (x.astype("i4") // divisor).astype("i2"), label=str(divisor))


def test_scalars_beyond_every_dtype():
    x, huge = edge_values("i8"), 10**400 + 1
    calls = [
        (name, x, huge, {"dtype": "i8", "overflow": overflow})
        for name in ("add", "multiply", "minimum", "divide", "power")
        for overflow in OVERFLOWS
    ]
    check_calls(calls)
    assert int(ca.add(10**30 + 7, -(10**30), overflow="saturate")) == 7


def test_bools_count_as_integers():
    x, y = np.array([False, False, True, True]), np.array([False, True, False, True])
    check_calls([(name, x, y, {"dtype": "i1", "rounding": "ceil"}) for name in exact.OPERATIONS])
    assert_same(ca.add(x, y, overflow="saturate"), x | y)


@pytest.mark.parametrize("source", INTEGERS, ids=str)
def test_integer_casts(source):
    x = exact.edge_heavy(source, 300, 0)
    on_device = ca.asarray(x)
    actual = [on_device.astype(target, overflow="saturate") for target in INTEGERS]
    expected = [exact.narrowed(x.astype(object), target, "saturate") for target in INTEGERS]
    assert_same([*actual, ca.astype(on_device, "i1", overflow="wrap")], [*expected, x.astype("i1")])


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_float_casts(source):
    x = exact.awkward_floats(source)
    on_device = ca.asarray(x)
    policies = [(target, "toward_zero") for target in INTEGERS]
    policies += zip(INTEGERS[2:], exact.ROUND, strict=True)
    cases = [(*policy, overflow) for policy in policies for overflow in OVERFLOWS]
    actual = [on_device.astype(t, rounding=r, overflow=o) for t, r, o in cases]
    assert_same(actual, [exact.converted(x, *case) for case in cases])


@pytest.mark.parametrize(
    ("scale", "fraction"),
    [
        (1 / 255, Fraction(1, 255)),
        (np.float32(1 / 255), Fraction(1, 255)),
        (-0.3, Fraction(-3, 10)),
        (2.0**-32, Fraction(1, 2**32)),
        (355 / 113, Fraction(355, 113)),
        (1e9, 10**9),
        (np.int8(-3), -3),
        (0.0, 0),
    ],
)
def test_a_float_scale_is_the_simplest_fraction(scale, fraction):
    assert as_fraction(scale) == fraction


def test_nothing_simpler_rounds_to_a_float_scale():
    for scale in np.random.default_rng(0).lognormal(0, 6, 200).tolist():
        found = as_fraction(scale)
        assert float(found) == scale
        if found.denominator > 1:
            assert float(Fraction(scale).limit_denominator(found.denominator - 1)) != scale


def test_a_shortened_scale_rounds_alike():
    rng = random.Random(0)
    for _ in range(100):
        near = Fraction(rng.randint(-40, 40), rng.randint(1, 40))
        scale = near + Fraction(rng.choice([-1, 1]), rng.choice([97, 10**4, 10**30]))
        short = equivalent(scale, 20)
        assert short.denominator <= 80
        for n, to_integer in itertools.product(range(21), exact.ROUND.values()):
            assert to_integer(n * short) == to_integer(n * scale)
