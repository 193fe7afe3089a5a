"""What has no kernel runs in NumPy, with a warning and with NumPy's side effects."""

import warnings

import numpy as np
import pytest

import clarray as ca
from clarray.core import dispatch

from .support import assert_same, check, sample

pytestmark = pytest.mark.filterwarnings("ignore::clarray.HostFallbackWarning")
X = sample((4, 4), "f8")


@pytest.fixture
def no_routines(monkeypatch):
    """Sends NumPy's functions to the host, whether or not they have kernels."""
    kept = {f: dispatch.IMPLEMENTATIONS[f] for f in (np.add, np.multiply, np.ndarray.astype)}
    monkeypatch.setattr(dispatch, "IMPLEMENTATIONS", kept)


def test_the_warning_names_the_function_and_the_callers_line():
    with ca.profile() as counts, pytest.warns(ca.HostFallbackWarning, match="inv") as caught:
        check(np.linalg.inv, X)
    assert [warning.filename for warning in caught] == [check.__code__.co_filename]
    assert counts.fallbacks == ["inv"]


def test_as_an_error_it_stops_the_call():
    out = ca.zeros(4, complex)
    warnings.simplefilter("error", ca.HostFallbackWarning)
    with pytest.raises(ca.HostFallbackWarning):
        np.fft.fft(ca.ones(4), out=out)
    assert out.tolist() == [0] * 4


def test_results_come_back_to_the_device():
    result = check(np.linalg.eigh, X)
    assert result.eigenvalues is result[0]
    determinant = alias = check(np.linalg.det, X)
    determinant += 1
    assert determinant is not alias


@pytest.mark.usefixtures("no_routines")
def test_writes_reach_the_device():
    def program(x):
        before = x * 2
        np.fill_diagonal(x[1:, ::-1], 9)
        np.copyto(x[:-1], x[1:])
        out = x[0]
        assert np.cumsum(x[3], out=out) is out
        np.subtract.at(x, ([1, 1], [2, 2]), 1)
        return x, before

    check(program, X.copy())


@pytest.mark.usefixtures("no_routines")
def test_views_stay_views():
    def program(x):
        flipped, (_, right), diagonal = np.flip(x[1:]), np.hsplit(x, 2), np.diagonal(x)
        flipped[0] = 1
        right[1] = 2
        assert not diagonal.flags.writeable
        assert np.shares_memory(flipped, right)
        return x, flipped, diagonal

    check(program, X.copy())


def test_results_that_the_device_cannot_hold_stay_on_the_host():
    assert np.where(ca.asarray([1, 2]) > 1, "many", "one").tolist() == ["one", "many"]
    days = np.datetime64("2020-01-01") + ca.asarray([1, 2])
    assert days.astype(str).tolist() == ["2020-01-02", "2020-01-03"]


def test_a_mask_is_kept():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    for result in (ca.ones(2) + masked, masked + ca.ones(2), np.add(ca.ones(2), masked)):
        assert result.tolist() == [None, 3]


def test_errstate_can_raise():
    x = ca.asarray([1.0, 0.0])
    ca.evaluate(1 / x)
    with np.errstate(divide="raise"):
        assert_same(x / 2, np.array([0.5, 0]))
        with pytest.raises(FloatingPointError):
            1 / x


@pytest.mark.filterwarnings("error")
def test_floating_point_warnings_are_not_issued():
    with np.errstate(all="warn"):
        assert (1 / ca.zeros(1)).tolist() == [np.inf]


class TestWithoutFloat64:
    @pytest.fixture(autouse=True)
    def weaker_device(self, use_traits, monkeypatch):
        use_traits(float64=False)
        device = ca.zeros(1).device
        build = device.kernel

        def build_without_double(source):
            assert "double" not in source
            return build(source)

        monkeypatch.setattr(device, "kernel", build_without_double)

    def test_arithmetic_runs_on_the_host(self):
        def program(x, counts):
            x[1:] += 0.1
            x[0] = counts
            return x * x, x.astype("f4"), counts / 3, ca.squared_diff(x, 1).shape

        with pytest.warns(ca.HostFallbackWarning, match="float64"):
            check(program, X.copy(), sample(4, "i4"))

    def test_moving_data_and_float32_stay_on_the_device(self):
        def program(x, y):
            x[0] = 0.1
            return x.T.copy(), np.tile(x, 2), y * 0.1 + y**1.7, y.astype("f2")

        warnings.simplefilter("error", ca.HostFallbackWarning)
        check(program, X.copy(), np.abs(sample(16)), rtol=2e-6)
        assert_same(ca.full(3, 0.1), np.full(3, 0.1))


def test_write_back_leaves_the_elements_between_a_views_own():
    table = ca.zeros((4, 2))

    def fill_both_columns(column):
        column[:] = 1
        table[:, 1] = 2  # as another thread might, while NumPy works

    with pytest.warns(ca.HostFallbackWarning):
        ca.apply_along_axis(fill_both_columns, 0, table[:, 0])
    assert table.tolist() == [[1, 2]] * 4
