"""Devices with less to offer, mimicked by masking traits. Each launch must keep to the limits."""

import functools
import re
from fractions import Fraction

import numpy as np
import pyopencl as cl
import pytest

import clarray as ca
from clarray.runtime import discovery
from clarray.runtime.device import _read_traits

from .kernel_programs import PROGRAMS, run, whole
from .support import assert_same, check, sample

_COMMENT = re.compile(r"//.*")
_SUFFIXED_BY_MACRO = re.compile(r"literal_float\([^()]*\)")
_DOUBLE = re.compile(
    r"double|cl_khr_fp64"
    r"|(?<![\w.])(?>0x[\da-f.]+p[-+]?\d+|(\d+\.\d*|\.\d+)(e[-+]?\d+)?|\d+e[-+]?\d+)(?!f)"
)


def doubles_in(source):
    code = _SUFFIXED_BY_MACRO.sub("", _COMMENT.sub("", source))
    return [match[0] for match in _DOUBLE.finditer(code)]


@pytest.fixture
def weaken(use_traits, monkeypatch):
    """`use_traits`, after which a kernel that such a device would refuse fails the test."""
    device = discovery.default_device()
    build, launch = device.kernel, device.launch

    def checked_build(source):
        assert device.traits.float64 or not doubles_in(source)
        return build(source)

    def checked_launch(kernel, items, group, arguments, *rest):
        traits, info = device.traits, cl.kernel_work_group_info
        ask = functools.partial(kernel.handle.get_work_group_info, device=device.handle)
        assert group[0] <= traits.group_size and not items[0] % group[0]
        # Without a stated size, a compiler may use so many registers that the group cannot run.
        assert ask(info.COMPILE_WORK_GROUP_SIZE) == [*group, 1, 1]
        # A GPU's driver counts some local memory of its own.
        assert device.is_gpu or ask(info.LOCAL_MEM_SIZE) <= traits.local_bytes
        assert 8 * len(arguments[:-1]) + len(arguments[-1]) <= traits.parameter_bytes
        launch(kernel, items, group, arguments, *rest)

    monkeypatch.setattr(device, "kernel", checked_build)
    monkeypatch.setattr(device, "launch", checked_launch)
    return functools.partial(use_traits, float64=False, parameter_bytes=1024)


def test_the_search_for_doubles_finds_them():
    assert len(doubles_in("double2 x = 1.0 + 2e3 + .5 + 1. + 0x1p-20 + 1.25e-3;")) == 7
    assert not doubles_in("v1.s0 + 1.25f + 2e3f + 0x1p-20f + 0x1e5UL + literal_float(0.1) // 1.0")


# A sort and a matrix product need local memory. The CPU form sorts with NumPy.
SORTING = ["ordered updates", "short sorts", "sort in runs", "long sorts"]
SHARING = ["transpose", "sum", "column sums", "centred rows", "scan", "nonzero", "bincount"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_groups_of_one(name, weaken):
    weaken(gpu=True, group_size=1)
    run(name)


@pytest.mark.parametrize("name", ["stencil", "row maxima", "searchsorted", "long sorts", "matmul"])
def test_small_groups(name, weaken):
    class Limited:
        max_work_group_size = 48

        def __getattr__(self, name):
            return getattr(discovery.default_device().handle, name)

    weaken(gpu=True, group_size=_read_traits(Limited()).group_size, local_bytes=8192)
    run(name)


@pytest.mark.parametrize("name", [*SHARING, "argmax", "matmul"])
def test_one_kilobyte_of_local_memory(name, weaken):
    weaken(gpu=True, local_bytes=1024)
    run(name)


@pytest.mark.parametrize("name", SHARING)
def test_hardly_any_local_memory(name, weaken):
    weaken(gpu=True, local_bytes=128)
    run(name)


@pytest.mark.parametrize("name", [*SORTING, "matmul"])
def test_what_needs_more_local_memory_runs_on_the_host(name, weaken):
    weaken(gpu=True, local_bytes=128)
    with pytest.warns(ca.HostFallbackWarning, match="local memory"):
        run(name)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_weak_cpu(name, weaken):
    if discovery.default_device().is_gpu:
        pytest.skip("this device takes only the GPU form")
    weaken(gpu=False, group_size=1, local_bytes=1024)
    run(name)


def test_400_operands(weaken, either_kernel_form):
    weaken()
    check(lambda *arrays: sum(arrays), *(sample(9, "i4", seed) for seed in range(400)))


def test_many_scalars(weaken, either_kernel_form):
    weaken()
    check(lambda x: functools.reduce(lambda y, n: np.clip(y, -n, n), range(99, 9, -1), x), whole(9))


@pytest.mark.parametrize("rank", [32, 64])
def test_views_of_high_rank(rank, weaken, either_kernel_form):
    """Each order of the axes has strides of its own to pass."""
    weaken()
    x = sample((2,) * 9 + (1,) * (rank - 9), "i4")
    rng = np.random.default_rng(0)
    orders = [(*rng.permutation(8), *range(8, rank)) for _ in range(30)]
    check(lambda x: sum(x.transpose(order) for order in orders), x)


WITHOUT_FLOAT64 = {
    "statistics": lambda x: (x.mean(), x.var(1, ddof=1), x.std(0), np.nanmean(x), np.average(x)),
    "functions": lambda x: np.logaddexp(np.sin(x), np.abs(x) ** 0.3) + x // 0.7 + np.radians(x),
    "rounding": lambda x: (np.round(x / 7, 2), np.clip(x, -0.5, 0.5), np.isclose(x, 3)),
    "halves": lambda x: (x.astype("f2") * 0.1, x.astype("f2").mean(1)),
    "complex": lambda x: np.sqrt(x + 1j) * np.exp(x * 0.01j),
    "integers": lambda x: x.astype("i8") // 7 + x.astype("i8").argmax(),
    "histogram": lambda x: np.histogram(x, 7),
    "median": np.median,
    "ranges": lambda x: np.linspace(x[0], x[1], 5),
    "differences": lambda x: np.gradient(x, axis=1),
}


@pytest.mark.parametrize("name", WITHOUT_FLOAT64)
def test_everyday_calls_need_no_float64(name, weaken):
    weaken()
    check(WITHOUT_FLOAT64[name], whole((5, 21)), rtol=1e-5, atol=1e-5)


def test_creation_needs_no_float64(weaken):
    weaken()
    assert_same(ca.arange(0, 1, 0.125, "f4"), np.arange(0, 1, 0.125, "f4"))
    assert_same(ca.ones(5)[::-1].copy(), np.ones(5))  # float64 is moved as bits


def test_policies_need_no_float64(weaken):
    weaken()
    a, b = sample(37, "u1"), sample(37, "u1", 1)
    expected = [round(Fraction(int(x) * int(y), 255)) for x, y in zip(a, b, strict=True)]
    assert_same(ca.multiply(a, b, scale=1 / 255, overflow="saturate"), np.array(expected, "u1"))


def test_random_float32_needs_no_float64(weaken):
    weaken()
    rng = ca.random.default_rng(0)
    draws = rng.random(4000, "f4"), rng.standard_normal(4000, "f4")
    assert_same(np.stack(draws).var(1), np.array([1 / 12, 1], "f4"), rtol=0.1)
