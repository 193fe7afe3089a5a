import copy
import hashlib
import math
import pickle

import numpy as np
import pytest

import clarray as ca
from clarray.core import elementwise
from clarray.ops.formula import Formula
from clarray.random import default_rng

from .support import assert_same, raises_as_numpy

WORD = 2**32
# Counter, key and result, from the known-answer tests of Random123.
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


def philox(counter, key):
    for turn in range(10):
        keys = (key[0] + turn * 0x9E3779B9) % WORD, (key[1] + turn * 0xBB67AE85) % WORD
        first, second = divmod(counter[0] * 0xD2511F53, WORD), divmod(counter[2] * 0xCD9E8D57, WORD)
        counter = [
            second[0] ^ counter[1] ^ keys[0],
            second[1],
            first[0] ^ counter[3] ^ keys[1],
            first[1],
        ]
    return counter


def words(seed, place, attempt=0):
    key = np.random.SeedSequence(seed).generate_state(2).tolist()
    return philox([place % WORD, place // WORD, attempt, 0], key)


def below(seed, place, count):
    for attempt in range(99):
        high, low, *_ = words(seed, place, attempt)
        value, rest = divmod((high * WORD + low) * count, 2**64)
        if rest >= 2**64 % count:
            return value


@pytest.mark.parametrize("line", KNOWN_ANSWERS)
def test_philox_gives_the_published_values(line):
    numbers = [int(word, 16) for word in line.split()]
    assert philox(numbers[:4], numbers[4:6]) == numbers[6:]
    pairs = np.array(numbers[:6], "<u4").view("<u8")
    bits = Formula("bits", "random_bits($0, $1, $2)", (pairs.dtype,) * 3, pairs.dtype)
    assert int(elementwise.apply(bits, *pairs)) == numbers[6] * WORD + numbers[7]


def test_floats_follow_the_model(either_kernel_form):
    a, b, c, d = np.array([words(5, place) for place in range(300)], "u4").T
    exponential = -np.log((a.astype(np.longdouble) + (b + 0.5) / WORD) / WORD)
    normal = np.sqrt(2 * exponential) * np.sin((c.view("i4") + d / WORD) * np.pi / WORD)
    assert_same(default_rng(5).random(300), (a * 2.0**21 + (b >> 11)) / 2**53)
    assert_same(default_rng(5).random(300, "f4"), ((a >> 8) / 2**24).astype("f4"))
    for dtype, tolerance in ("f4", 1e-6), ("f8", 2e-15):
        found = default_rng(5).standard_normal(300, dtype)
        assert_same(found, normal.astype(dtype), tolerance, tolerance)
        found = default_rng(5).standard_exponential(300, dtype)
        assert_same(found, exponential.astype(dtype), tolerance, tolerance)


def test_the_stream_has_the_same_bits_on_every_device():
    rng = default_rng(2024)
    draws = [rng.standard_normal(5000, dtype) for dtype in ("f4", "f8")]
    draws += [rng.exponential(2, 5000), rng.uniform(-1, 3, 5000), rng.permutation(5000)]
    digest = hashlib.sha256(b"".join(each.tobytes() for each in draws)).hexdigest()
    assert digest[:16] == "c13b63e0d0a0fc77"


@pytest.mark.parametrize(
    ("dtype", "low", "last"),
    [
        ("i8", -3, 6),
        ("i8", -(2**63), 2**63 - 1),
        ("u8", 7, 2**63 + 2**61),
        ("i1", -128, 127),
        ("?", 0, 1),
    ],
)
def test_integers_follow_the_model(dtype, low, last):
    expected = np.array([low + below(1, place, last - low + 1) for place in range(100)], dtype)
    assert_same(default_rng(1).integers(low, last + 1, 100, dtype), expected)
    assert_same(default_rng(1).integers(low, last, 100, dtype, endpoint=True), expected)


def test_array_parameters_broadcast():
    low, high = np.array([[-5], [0]]), ca.asarray([1, 9, 200], "u1")
    counts = (high.to_numpy() - low).ravel().tolist()
    expected = low + np.reshape([below(1, place, n) for place, n in enumerate(counts)], (2, 3))
    assert_same(default_rng(1).integers(low, high), expected)
    standard = default_rng(1).standard_normal((4, 2, 3)).to_numpy()
    assert_same(default_rng(1).normal(low, high, (4, 2, 3)), low + high.to_numpy() * standard)


def test_moments():
    rng, count = default_rng(0), 200_000
    for draw, mean, deviation in [
        (rng.normal(3, 2, count), 3, 2),
        (rng.uniform(-1, 3, count), 1, 4 / math.sqrt(12)),
        (rng.exponential(2, count), 2, 2),
    ]:
        values = draw.to_numpy()
        assert (values.mean(), values.std()) == pytest.approx((mean, deviation), abs=0.025)
        assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.01


def test_draws_continue_the_stream_and_are_deferred():
    whole, rng = default_rng(3).random(300).to_numpy(), default_rng(3)
    first, scalar, out = rng.random(99), rng.random(), ca.empty((10, 20))
    assert rng.random(out=out) is out
    assert_same((out, scalar, first), (whole[100:].reshape(10, 20), whole[99], whole[:99]))
    assert hash(scalar) == hash(whole[99])


def test_a_draw_fuses_and_builds_once():
    def step(seed, size):
        rng = default_rng(seed)
        ca.evaluate(rng.random(size, "f4") ** 2 + rng.random(size, "f4") ** 2 < 1)

    step(0, 1000)
    with ca.profile() as counters:
        step(1, 3000)
    assert (counters.launches, counters.compiles, counters.bytes_to_device) == (1, 0, 0)


def test_seeds_copies_and_children():
    rng = default_rng([1, 2])
    assert default_rng(rng) is rng
    rng.random(5)
    twins = pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng
    assert len({float(each.random()) for each in twins}) == 1
    assert default_rng(np.random.SeedSequence(4)).random() == default_rng(4).random()
    others = *rng.spawn(2), default_rng(), ca.random.Generator(ca.random.PCG64(1)), rng
    assert len({float(each.random()) for each in others}) == 5


def test_shuffles_keep_rows_whole():
    host = np.arange(60).reshape(20, 3)
    order = default_rng(0).permutation(20).to_numpy()
    assert sorted(order) == list(range(20)) != list(order)
    assert_same(default_rng(0).permutation(host.T, 1), host.T[:, order])
    x, items = ca.asarray(host), list(range(20))
    default_rng(0).shuffle(x)
    assert_same(x, host[order])
    default_rng(0).shuffle(items)
    assert sorted(items) == list(range(20)) != items


def test_choice():
    rng, p = default_rng(0), [0.1, 0, 0.6, 0.3]
    shares = np.bincount(rng.choice(4, 20000, p=p).to_numpy()) / 20000
    assert shares == pytest.approx(p, abs=0.01) and not shares[1]
    assert sorted(rng.choice(4, 3, False, p).tolist()) == [0, 2, 3]
    for population in 50, 401, 10**15:
        chosen = rng.choice(population, 50, replace=False).tolist()
        assert len(set(chosen)) == 50 and max(chosen) < population and chosen != sorted(chosen)
    assert rng.choice(np.ones((5, 3)), (2, 4), axis=1).shape == (5, 2, 4)
    assert rng.choice([7, 8]) in {7, 8}
    assert rng.choice([], 0).shape == (0,)


def test_choice_prefers_the_least_probability_to_none():
    assert default_rng(0).choice(4, 2, replace=False, p=[0, 0, 1, 1e-320]).tolist() == [2, 3]


def test_bounds_at_the_end_of_int64():
    rng, low = default_rng(0), [2**63 + 1, 4]
    assert rng.integers(low, [2**63 + 2, 5], dtype="u8").tolist() == low
    assert rng.integers([2**63 - 1, 4], [2**63, 5]).tolist() == [2**63 - 1, 4]
    assert rng.integers(np.array([-(2.0**63)]), 1 - 2**63).tolist() == [-(2**63)]
    assert rng.integers(np.array([1e19]), 10**19 + 1, dtype="u8").tolist() == [10**19]
    assert rng.choice(2**63, 9).min() >= 0 and rng.choice(2**63, 9, replace=False).min() >= 0
    with pytest.raises(ValueError, match="NaN"):
        rng.integers(ca.asarray([np.nan]), 5)
    with pytest.raises(ValueError, match="at most"):
        rng.choice(2**64 - 1, 3)


def test_masks_in_a_list_of_bounds_are_not_dropped_in_silence():
    masked = np.ma.array([5, 6], mask=[False, True])
    with pytest.warns(ca.HostFallbackWarning, match="mask"):
        default_rng(0).integers(0, [masked, masked])


def test_other_distributions_run_on_the_host():
    with pytest.warns(ca.HostFallbackWarning):
        rng = default_rng(0)
        first, second, again = (
            rng.gamma(2, size=9),
            rng.gamma(2, size=9),
            default_rng(0).gamma(2, size=9),
        )
    assert isinstance(first, ca.GpuArray)
    assert first.tolist() == again.tolist() != second.tolist()


def test_without_float64(use_traits):
    use_traits(float64=False)
    assert "double" not in ca.explain(default_rng(0).standard_normal(9, "f4"))
    with pytest.warns(ca.HostFallbackWarning):
        assert default_rng(0).normal(size=9).dtype == np.float64


def test_the_older_interface_has_numpys_streams():
    reference, host = np.random.RandomState(7), np.arange(12).reshape(6, 2)
    expected, x = reference.rand(3), ca.asarray(host)
    reference.shuffle(host)
    ca.random.seed(7)
    with pytest.warns(ca.HostFallbackWarning):
        assert_same((ca.random.rand(3), ca.random.RandomState(7).rand(3)), (expected, expected))
        ca.random.shuffle(x)
    assert_same(x, host)


@pytest.mark.parametrize(
    "call",
    [
        lambda rng, a: rng.random(-1),
        lambda rng, a: rng.random(3, "f2"),
        lambda rng, a: rng.random(out=a),
        lambda rng, a: rng.normal(0, -1),
        lambda rng, a: rng.normal(0, -a),
        lambda rng, a: rng.normal(a, 1, 2),
        lambda rng, a: rng.uniform(0, np.inf),
        lambda rng, a: rng.integers(0),
        lambda rng, a: rng.integers(a, 3),
        lambda rng, a: rng.integers(257, dtype="u1"),
        lambda rng, a: rng.integers(-a, 9, dtype="u1"),
        lambda rng, a: rng.integers(3, dtype=float),
        lambda rng, a: rng.choice(a, 4, replace=False),
        lambda rng, a: rng.choice(3, p=a),
        lambda rng, a: rng.choice(0),
        lambda rng, a: rng.shuffle(a, 1),
    ],
)
def test_errors_are_numpys(call):
    def with_own_generator(a):
        return call((ca if isinstance(a, ca.GpuArray) else np).random.default_rng(0), a)

    raises_as_numpy(with_own_generator, np.array([3, 1, 2]))
