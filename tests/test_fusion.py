"""How many kernels run and are built, and how much memory they take."""

import itertools

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample, to_device


def chain(image, gains, pattern, bias=0.5):
    scaled = (image.astype("f4") / 255 - bias) * gains + np.tile(pattern, (2, 3, 1))
    return (np.minimum(np.maximum(scaled, 0) ** 2, 1) * 255).astype("u1")


def chain_inputs(height, width):
    return sample((2 * height, 3 * width, 3), "u1"), sample(3), sample((height, width, 1))


def peak_growth(work):
    """How many bytes the pool needs for `work`, beyond the arrays that exist."""
    ca.synchronize()
    pool = ca.zeros(1).device.pool
    pool.release_idle()
    before = pool.reserved_bytes
    work()
    return pool.reserved_bytes - before


def test_recording_runs_nothing():
    inputs = to_device(chain_inputs(5, 7))
    with ca.profile() as counts:
        result = chain(*inputs)
        result += 1
        assert (result.shape, result.dtype, result[1:].T.ndim) == ((10, 21, 3), np.uint8, 3)
    assert (counts.launches, counts.compiles, counts.bytes_to_host) == (0, 0, 0)


@pytest.mark.usefixtures("either_kernel_form")
def test_a_chain_is_one_kernel_and_allocates_only_its_output():
    hosts = chain_inputs(101, 67)
    result = chain(*to_device(hosts))
    with ca.profile() as counts:
        ca.evaluate(result)
    assert counts.launches == 1
    assert_same(result, chain(*hosts))
    inputs = to_device(hosts)
    assert peak_growth(lambda: ca.evaluate(chain(*inputs))) < 1.1 * result.nbytes


def test_results_of_one_shape_share_a_kernel():
    x = ca.asarray(sample(100))
    shared = x * x + 1
    with ca.profile() as counts:
        ca.evaluate(shared + x, shared / x)
    assert counts.launches == 1


def test_a_value_is_computed_once():
    y = ca.asarray(sample(100)) + 1
    ca.evaluate(y)
    with ca.profile() as counts:
        ca.evaluate(y)
        y.to_numpy()
        ca.synchronize()
    assert counts.launches == 0


def test_synchronize_runs_only_what_is_still_referenced():
    ca.synchronize()
    x = ca.asarray(sample(100))
    kept = x + 1
    x[:50] * 2
    with ca.profile() as counts:
        ca.synchronize()
        assert counts.launches == 1
        kept.to_numpy()
    assert counts.launches == 1


def test_an_update_of_a_slice_is_one_kernel():
    x, y = to_device([sample(100), sample(98)])
    with ca.profile() as counts:
        x[1:-1] += y * 2
        ca.synchronize()
    assert counts.launches == 1


@pytest.mark.usefixtures("either_kernel_form")
def test_new_sizes_and_scalars_build_nothing():
    def run(height, width, bias):
        hosts = chain_inputs(height, width)
        assert_same(chain(*to_device(hosts), bias), chain(*hosts, bias))
        x = ca.asarray(sample(height * width))
        ca.evaluate(x * bias + height)

    run(41, 37, 0.5)
    with ca.profile() as counts:
        for step in range(1, 12):
            run(41 + step, 37 + 2 * step, step / 7)
    assert counts.compiles == 0


def test_a_loop_that_is_never_read_stops_building():
    def spring(x, v):
        for step in itertools.count():
            v = v * 0.9 - x * (0.01 + step * 1e-6)
            x = x + v
            if step in (200, 2200):
                yield x, v

    hosts = sample(64), sample(64, seed=1)
    states, expected = spring(*to_device(hosts)), spring(*hosts)
    next(states), next(expected)
    with ca.profile() as counts:
        last = next(states)
    assert counts.compiles == 0
    assert 0 < counts.launches < 500
    assert_same(last, next(expected))


def test_a_loop_over_fresh_inputs_keeps_few_of_them():
    batch = np.ones(1 << 18, "f4")

    def accumulate():
        total = ca.zeros(batch.shape, "f4")
        for _ in range(400):
            total += ca.asarray(batch)
        assert float(total[-1]) == 400

    assert peak_growth(accumulate) < 130 * batch.nbytes


def test_buffers_are_reused():
    x = ca.asarray(sample(10_000))
    assert peak_growth(lambda: [ca.evaluate(x + step) for step in range(50)]) < 2 * x.nbytes


def test_more_operands_than_one_kernel_takes():
    hosts = [sample(10, "i4", seed) for seed in range(100)]
    assert_same(sum(to_device(hosts)), sum(hosts))


@pytest.mark.usefixtures("either_kernel_form")
def test_writes_to_the_channels_of_an_image_are_one_kernel():
    def swap_channels(image):
        result = np.empty_like(image)
        result[..., 0] = image[..., 2] * 2
        result[..., 1] = 7
        result[..., 2] = image[..., 0]
        result[..., 1] += result[..., 0]
        return result

    host = sample((9, 35, 3), "u1")
    image = ca.asarray(host)
    with ca.profile() as counts:
        assert_same(swap_channels(image), swap_channels(host))
    assert counts.launches == 1


@pytest.mark.usefixtures("either_kernel_form")
@pytest.mark.parametrize(
    "key", [np.s_[:3], np.s_[1:], np.s_[2::-1], np.s_[::3], np.s_[1:3]], ids=str
)
def test_writes_to_several_channels_are_one_kernel(key):
    def tint(image):
        result = image.copy()
        result[..., key] *= image[0, 0, key] + image[..., 3:]
        return result

    host = sample((9, 35, 4), "u1")
    image = ca.asarray(host)
    with ca.profile() as counts:
        assert_same(tint(image), tint(host))
    assert counts.launches == 1


def test_the_interior_of_a_pending_array_is_written_once():
    def interior_sums(u):
        result = u * 2
        result[1:-1, 1:-1] = u[2:, 1:-1] + result[1:-1, 2:]
        return result

    host = sample((1100, 1001))
    assert_same(interior_sums(ca.asarray(host)), interior_sums(host))


@pytest.mark.usefixtures("either_kernel_form")
@pytest.mark.parametrize("width", [5, 10, 64, 333, 1000, 4095, 4096])
def test_softmax_and_layer_norm_are_one_kernel_each(width):
    def softmax(x):
        e = np.exp(x - x.max(-1, keepdims=True))
        return e / e.sum(-1, keepdims=True)

    def layer_norm(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    host = sample((301, width))
    x = ca.asarray(host)
    for function in (softmax, layer_norm):
        with ca.profile() as counts:
            assert_same(function(x), function(host), rtol=1e-4, atol=1e-5)
        assert counts.launches == 1
        assert sum(kernel.bytes_moved for kernel in counts.kernels.values()) == 2 * host.nbytes


@pytest.mark.parametrize(
    "step",
    ["x[:] = x[::-1]", "x = x[order]", "x = np.broadcast_to(x, (8, 40)).max(0)"],
)
def test_a_loop_without_arithmetic_does_not_pile_up(step):
    def run(xp):
        names = {"np": np, "x": xp.asarray(sample(40)), "order": xp.asarray(np.arange(40) * 7 % 40)}
        exec(f"for _ in range(401): {step}", names)
        return names["x"]

    result = run(ca)
    assert result._cell.node.depth < 150
    assert_same(result, run(np))


def test_the_place_of_an_element_needs_no_new_plan(either_kernel_form):
    host = sample(300, "u1")
    x = ca.asarray(host)
    for step, (i, j) in enumerate([(100, 201), (0, 1), (3, 0), (299, 77)]):
        for each in (x, host):
            each[i] = each[i] + each[j]
        if not step:
            plans = len(x.device.plans)
    assert len(x.device.plans) == plans
    assert_same(x, host)
