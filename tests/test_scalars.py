"""Where NumPy gives a scalar, a 0-d array acts as one."""

import math

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample


def test_an_element_is_a_snapshot():
    def program(a):
        first = a[0]
        a[0], a[3] = a[3], a[0]
        a += 1
        return a, first

    check(program, sample(5))


def test_an_ellipsis_gives_a_view():
    def program(a):
        element = a[1, ...]
        element += 1
        a *= 2
        return a, element

    check(program, sample(5))


def test_in_place_operators_rebind():
    a = ca.asarray([1, 2, 3])
    total = alias = a[0]
    total += 0.5
    assert (float(total), int(alias), a.tolist()) == (1.5, 1, [1, 2, 3])


def test_a_0d_array_is_updated_in_place_and_its_results_are_scalars():
    x = alias = ca.asarray(1.0)
    y = other = x + 1
    x += 1
    y += 1
    assert x is alias
    assert [float(value) for value in (alias, y, other)] == [2, 3, 2]


def test_a_scalar_cannot_be_written():
    element = ca.zeros(3)[0]
    with pytest.raises(TypeError):
        element[...] = 1
    with pytest.raises(TypeError):
        np.add(element, 1, out=element)
    array = ca.asarray(element)
    array[...] = 1
    assert (float(array), float(element)) == (1, 0)


@pytest.mark.parametrize(
    "use",
    [float, int, complex, bool, round, hash, str, math.floor, math.trunc, math.sqrt,
     "{:6.2f}".format, "{}".format, "%g".__mod__, lambda x: x.item(), lambda x: x.tolist()],
)  # fmt: skip
@pytest.mark.parametrize("dtype", ["f8", "i2"])
def test_python_conversions(use, dtype):
    host = np.array([2.5, 0], dtype)
    for index in range(2):
        expected = use(host[index].item() if use is math.trunc else host[index])
        actual = use(ca.asarray(host)[index])
        assert (actual, type(actual)) == (expected, type(expected))


def test_an_integer_scalar_is_an_index():
    two, host = ca.asarray([5, 2])[1], sample((4, 4))
    assert ("abcd"[two], list(range(two)), [0] * two, {2: "found"}[two]) == (
        "c", [0, 1], [0, 0], "found",
    )  # fmt: skip
    assert_same(ca.asarray(host)[two, :two], host[2, :2])
    assert ca.zeros((two, 3)).shape == (2, 3)
    np.testing.assert_array_equal(host[two], host[2])
    with pytest.raises(TypeError):
        range(ca.zeros(1)[0])


def test_only_one_element_has_a_truth_value():
    assert ca.ones((1, 1))
    with pytest.raises(ValueError, match="ambiguous"):
        bool(ca.ones(2))
    with pytest.raises(TypeError):
        float(ca.ones(2))
    with pytest.raises(TypeError):
        hash(ca.ones(()))


def test_iteration_downloads_once_and_sees_writes():
    x = ca.asarray(np.arange(100))
    with ca.profile() as counts:
        assert list(x) == list(range(100))
    assert counts.bytes_to_host == x.nbytes
    seen = []
    for value in x[:3]:
        seen.append(value)
        x[2] = -1
    assert seen == [0, 1, -1]


@pytest.mark.parametrize(
    "view", ["ravel()", "reshape(1, 1)", "T", "real", "view('u4')", "squeeze()", "flatten()"]
)
def test_a_view_of_a_scalars_imaginary_part(view):
    check(lambda z: eval(f"z[3].imag.{view}", {"z": z}), sample(5, "c8"))
