"""`GpuArray` has `ndarray`'s attributes."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, check, sample

HOST_MEMORY = "it would expose host memory, and the elements are on the device"
RECORDS = "it addresses the fields of a record, which a GpuArray cannot hold"
SUBCLASSES = "it serves subclasses of ndarray"
LEFT_OUT = {
    "ctypes": HOST_MEMORY,
    "data": HOST_MEMORY,
    "__array_interface__": HOST_MEMORY,
    "__array_struct__": HOST_MEMORY,
    "__buffer__": HOST_MEMORY,
    "getfield": RECORDS,
    "setfield": RECORDS,
    "__array_finalize__": SUBCLASSES,
    "__array_wrap__": SUBCLASSES,
    "resize": "views would be left on the old storage; np.resize gives a new array",
    "__setstate__": "a pickle calls a constructor",
    **dict.fromkeys(["itemset", "newbyteorder", "ptp", "tostring"], "NumPy has removed it"),
}


def test_nothing_is_missing_without_a_reason():
    public = {name for name in dir(np.ndarray) if name[0] != "_" or name.endswith("__")}
    assert public - set(dir(ca.GpuArray)) <= set(LEFT_OUT)
    assert not set(dir(ca.GpuArray)) & set(LEFT_OUT)


def test_methods_know_their_names():
    for name in dir(ca.GpuArray):
        method = getattr(ca.GpuArray, name)
        if callable(method) and not name.startswith("_") and name not in ("get", "conj"):
            assert method.__name__ == name


@pytest.mark.parametrize(
    "name", ["shape", "dtype", "ndim", "size", "itemsize", "nbytes", "strides"]
)
def test_plain_attributes(name):
    host = sample((4, 6), "i2")
    assert getattr(ca.asarray(host)[::2, ::-1], name) == getattr(host[::2, ::-1], name)


def test_base():
    x = ca.zeros((2, 3))
    assert x.base is None
    assert x.T[1:].base is x
    assert (x.flags.owndata, x.T.flags["OWNDATA"]) == (True, False)


def test_constructor_and_shape_assignment():
    x = ca.ndarray((2, 3), "i2")
    view = x[:]
    x.shape = (3, -1)
    assert isinstance(x, ca.ndarray)
    assert (x.shape, view.shape, x.dtype) == ((3, 2), (2, 3), np.int16)


def test_flat():
    def program(x):
        x.T.flat[1:4] = [7, 8]
        x.flat[-1] = 9
        return x, x.T.flat[2:9], x.flat[5], len(x.flat), [int(value) for value in x.T.flat]

    check(program, sample((3, 4), "i4"))


def test_copies_views_and_bytes():
    def calls(x):
        arrays = x.T.flatten(), x.ravel("F"), x.mT, x.byteswap(), x.view("u1"), x.real, x.imag
        return *arrays, x.T.tobytes(), x.tobytes("F"), x.item(5), x.item(1, 2), x.T.tolist()

    check(calls, sample((3, 4), "i4"))


def test_files(tmp_path):
    host = sample(5)
    ca.asarray(host).tofile(tmp_path / "raw")
    assert_same(ca.asarray(np.fromfile(tmp_path / "raw", "f4")), host)


def test_text():
    assert repr(ca.asarray([[1.5], [2]])) == "GpuArray([[1.5],\n          [2. ]], dtype=float64)"
    assert repr(ca.zeros((0, 2), "i1")) == "GpuArray([], shape=(0, 2), dtype=int8)"
    host = sample((300, 400), "i4")
    x = ca.asarray(host)
    with ca.profile() as counts:
        assert str(x) == str(host)
    assert counts.bytes_to_host < 1000


def test_byteswap_keeps_every_bit_and_the_order():
    host = np.arange(1 << 16, dtype="u2").view("f2").reshape(256, 256).T
    swapped = ca.asarray(host).byteswap()
    assert swapped.strides == host.strides
    assert swapped.tobytes() == host.byteswap().tobytes()


def test_a_view_as_an_array_type():
    x = ca.zeros(3)
    assert x.view(ca.ndarray).base is x.view("i8", type=ca.ndarray).base is x
    with pytest.raises(TypeError, match="to_numpy"):
        x.view(np.ndarray)
