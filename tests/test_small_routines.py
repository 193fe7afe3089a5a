"""Bit packing, spectrum shifts, Vandermonde matrices, windows and checked conversions."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, raises_as_numpy, sample


@pytest.mark.parametrize(("axis", "bitorder"), [(None, "big"), (0, "little")])
def test_bits(axis, bitorder):
    check(lambda x: np.packbits(x, axis, bitorder), sample((11, 5), "?"))
    for count in None, -3, 100:
        check(lambda x, n=count: np.unpackbits(x, axis, n, bitorder), sample((2, 5), "u1"))


def test_spectrum_shifts():
    check(
        lambda x: (np.fft.fftshift(x), np.fft.ifftshift(x), np.fft.fftshift(x, -1)), sample((4, 5))
    )


@pytest.mark.parametrize("where", [[1, 0, 2], [[True], [False]], np.True_, False])
@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (1, 1, 2, 3)])
def test_copyto_where(shape, where):
    def copied(x, value):
        x = x.copy("F")
        np.copyto(x, value, where=where)
        return x

    check(copied, sample((2, 3), "i4"), sample(shape, "i2", 1))


@pytest.mark.parametrize(("value", "mask"), [((2, 2, 3), 3), (4, 3), (3, (1, 2, 3)), (3, (4, 3))])
def test_copyto_where_with_shapes_that_do_not_fit(value, mask):
    arrays = sample((2, 3)), sample(value), sample(mask, "?")
    raises_as_numpy(lambda x, value, mask: np.copyto(x, value, where=mask), *arrays)


def test_vander():
    check(lambda x: (np.vander(x), np.vander(x, 3, True), np.vander(x, 0)), sample(5, "i1"))


def test_trim_zeros():
    x = np.array([0, 0, 3, 0, 1, 0])
    check(lambda x: [np.trim_zeros(y, trim) for y in (x, x[:2]) for trim in ("fb", "f", "b")], x)


def test_windows_need_no_fallback():
    assert_same(ca.hanning(9), np.hanning(9))


def test_conversions_copy_only_when_they_must():
    x = ca.asarray(sample((4, 5)))
    assert ca.require(x, "f4", "CW") is ca.asarray_chkfinite(x) is x
    assert ca.ascontiguousarray(x, like=x) is x
    assert ca.require(x, None, ["F_CONTIGUOUS"]).flags.f_contiguous
    assert ca.require(x[1:], None, "O").flags.owndata
    assert ca.require(x.diagonal(), None, "W").flags.writeable
    with pytest.raises(ValueError, match="NaN"):
        ca.asarray_chkfinite(x / 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.packbits(x / 2),
        lambda x: np.packbits(x, bitorder="middle"),
        lambda x: np.unpackbits(x > 0),
        lambda x: np.unpackbits(x, count=-99),
        lambda x: np.vander(x),
        lambda x: np.vander(x[0], -1),
    ],
)
def test_errors(call):
    raises_as_numpy(call, sample((2, 3), "u1"))
