"""Host arrays as users have them."""

import array
import re

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample

HOST = sample((6, 8))


def unaligned(values):
    shifted = np.zeros(values.nbytes + 1, "u1")[1:].view(values.dtype).reshape(values.shape)
    shifted[...] = values
    return shifted


def field(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


WRITABLE = {
    "fortran": np.asfortranarray,
    "big-endian": lambda values: values.astype(">f4"),
    "unaligned": unaligned,
    "field": field,
    "reversed": lambda values: values.copy()[::-1, ::-1],
    "stepped": lambda values: np.tile(values, 2)[:, ::2],
}
READABLE = {
    **WRITABLE,
    "read-only": lambda values: np.frombuffer(values.tobytes(), "f4").reshape(values.shape),
    "zero strides": lambda values: np.broadcast_to(values[0], values.shape),
    "big-endian 0-d": lambda values: np.array(values[0, 0], ">f4"),
    "buffer": lambda values: array.array("f", values[0]),
    "memoryview": lambda values: values.data,
}


@pytest.mark.parametrize("name", READABLE)
def test_as_input(name):
    given = READABLE[name](HOST)
    values = np.asarray(given, "=f4")
    x = ca.asarray(HOST)
    assert_same(ca.asarray(given), values)
    assert_same(x + given, HOST + values)
    x[...] = given
    assert_same(x, np.broadcast_to(values, HOST.shape))


@pytest.mark.parametrize("name", WRITABLE)
def test_as_output(name):
    out = WRITABLE[name](HOST)
    assert np.add(ca.asarray(HOST), HOST, out=out) is out
    np.testing.assert_array_equal(out, HOST * 2)


def test_a_memory_map(tmp_path):
    mapped = np.memmap(tmp_path / "values", "f4", "w+", shape=HOST.shape)
    mapped += ca.asarray(HOST)
    assert_same(ca.asarray(HOST) + mapped, HOST * 2)


MASKED = np.ma.array([1, 0], mask=[True, False])


@pytest.mark.parametrize(
    "make",
    [
        lambda: ca.asarray(MASKED),
        lambda: ca.array([[MASKED], [MASKED]]),
        lambda: ca.array([ca.ones(2), MASKED]),
        lambda: ca.array([1.0, np.ma.masked]),
        lambda: ca.full(2, np.ma.masked),
        lambda: ca.full_like(ca.ones(2), MASKED),
    ],
)
def test_an_array_with_a_mask_is_refused(make):
    with pytest.raises(TypeError, match="mask"):
        make()


@pytest.mark.parametrize(
    "use",
    [lambda x: x + [MASKED], lambda x: x[MASKED], lambda x: np.dot(x, MASKED)],  # noqa: RUF005
)
def test_where_numpy_drops_a_mask_there_is_a_warning(use):
    with pytest.warns(ca.HostFallbackWarning, match="mask"):
        result = use(ca.asarray(HOST[0, :2]))
    np.testing.assert_array_equal(result, use(HOST[0, :2]))


@pytest.mark.parametrize("dtype", ["U2", "S2", "O", "M8[s]", "m8[s]", "i4,f4"])
@pytest.mark.parametrize(
    "use",
    [
        ca.asarray,
        lambda host: ca.zeros(2, host.dtype),
        lambda host: ca.empty_like(host),
        lambda host: ca.ones(2).astype(host.dtype),
        lambda host: ca.ones(2) * host,
    ],
)
def test_a_dtype_that_is_not_numeric_is_named(use, dtype):
    host = np.zeros(2, dtype)
    with pytest.raises(TypeError, match=re.escape(f"cannot hold dtype {host.dtype}")):
        use(host)


def test_nested_lists():
    nested = [[(1, 2.5), [np.float32(3), True]], [range(2), np.arange(2)]]
    assert_same(ca.asarray(nested), np.asarray(nested))
    assert_same(ca.asarray(HOST[0, :2]) - nested, HOST[0, :2] - nested)


class Tagged(np.ndarray):
    pass


def test_a_subclass_converts_and_keeps_its_type_as_an_operand():
    tagged = HOST.view(Tagged)
    assert_same(ca.asarray(tagged), HOST)
    with pytest.warns(ca.HostFallbackWarning, match="Tagged"):
        total = ca.asarray(HOST) + tagged
    assert type(total) is Tagged
    np.testing.assert_array_equal(total, HOST * 2)


def test_large_transfers():
    host = sample(9_000_001, "u1")
    x = ca.asarray(host)
    assert_same(x, host)
    assert_same(x[7:], host[7:])


@pytest.mark.parametrize(
    "view",
    [
        lambda xp, x: xp.ravel(a=x),
        lambda xp, x: xp.reshape(x, (8, 6)),
        lambda xp, x: xp.flip(x, 0),
        lambda xp, x: xp.split(x, xp.asarray([2]))[1],
        lambda xp, x: xp.atleast_3d(1, x)[1],
        lambda xp, x: xp.broadcast_arrays(x, 1)[0],
        lambda xp, x: xp.einsum("ii->i", x[:, :6]),
    ],
)
def test_a_write_through_a_view_reaches_the_host_array(view):
    actual, expected = HOST.copy(), HOST.copy()
    view(ca, actual)[1] = view(np, expected)[1] = 99
    np.testing.assert_array_equal(actual, expected)


def test_a_list_of_device_arrays_is_joined_on_the_device():
    def joined(xp, x):
        stacked = xp.array([x.T, x.T])
        stacked.reshape(-1)[0] = 7  # a view only if the new array is in C order
        x[0, :2] = x[1, 2], x[2, 3]
        return stacked, x[1, :2] * [x[0, 0], x[0, 1]]

    host = sample((3, 4))
    with ca.profile() as counts:
        results = joined(ca, ca.asarray(host))
    assert counts.bytes_to_host == 0
    assert_same(results, joined(np, host))


def test_a_float16_copy_keeps_every_bit():
    bits = np.arange(65536, dtype="u2").reshape(256, 256)
    halves = ca.asarray(bits).view("f2")
    assert_same([halves.copy().view("u2"), halves.T.copy().view("u2")], [bits, bits.T])
