"""`import clarray as np`, and the Array API's entry points."""

import importlib
import inspect
import pickle

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, sample

X = sample((4, 4), "f8")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("path", ["", ".linalg", ".fft", ".lib", ".polynomial", ".testing"])
def test_every_name_is_reachable_and_listed(path):
    ours, numpys = (importlib.import_module(package + path) for package in ("clarray", "numpy"))
    for name in numpys.__all__:
        if not name.startswith("_"):
            assert name in ours.__all__
            assert name in dir(ours)
            assert hasattr(ours, name)


def test_unknown_names():
    with pytest.raises(AttributeError, match="no_such_name"):
        ca.no_such_name  # noqa: B018
    with pytest.raises(ModuleNotFoundError, match="clarray"):
        importlib.import_module("clarray.no_such_module")


def test_submodules_import_in_every_way():
    from clarray.lib.stride_tricks import sliding_window_view
    from clarray.typing import NDArray

    import clarray.linalg
    from clarray.fft import fft

    assert clarray.linalg.LinAlgError is np.linalg.LinAlgError
    assert fft is ca.fft.fft
    assert sliding_window_view is ca.lib.stride_tricks.sliding_window_view
    assert NDArray is np.typing.NDArray


def test_host_inputs_go_to_the_device():
    assert_same(ca.tile(X, 2), np.tile(X, 2))
    assert_same(ca.add([1, 2], 3), np.array([4, 5]))
    assert_same(ca.add.outer(X[0], X[1]), np.add.outer(X[0], X[1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.linalg.inv(X),
        lambda xp: xp.fft.rfft(xp.asarray(X)),
        lambda xp: xp.emath.sqrt(X),
        lambda xp: xp.polynomial.legendre.leggauss(3),
        lambda xp: xp.polyint([1.0, 2.0]),
        lambda xp: xp.vectorize(lambda value: value + 1)(xp.asarray(X)),
    ],
)
def test_the_rest_runs_on_the_host_and_gives_device_arrays(call):
    with pytest.warns(ca.HostFallbackWarning):
        assert_same(call(ca), call(np))


def test_ufuncs_of_scalars_give_numpys_scalar():
    with ca.profile() as counts:
        result = ca.exp(ca.sqrt(2.0)) * ca.add(1, True)
    assert (type(result), result) == (np.float64, np.exp(np.sqrt(2.0)) * 2)
    assert counts.launches == 0


def test_another_librarys_array_handles_the_call():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    assert ca.sum(masked) == 2
    with pytest.warns(ca.HostFallbackWarning, match="MaskedArray"):
        assert ca.add(masked, 1).tolist() == [None, 3]


def test_what_does_no_array_work():
    x = ca.asarray(X)
    assert (ca.float32, ca.pi, ca.newaxis, ca.errstate) == (np.float32, np.pi, None, np.errstate)
    assert ca.finfo(x.dtype).eps == np.finfo(float).eps
    assert ca.issubdtype(x.dtype, ca.floating)
    assert [ca.isscalar(each) for each in (x[0, 0], x[0, 0, ...], x, 1)] == [
        True,
        False,
        False,
        True,
    ]
    with ca.printoptions(precision=2):
        assert ca.array2string(x) == str(x) == str(X)


def test_assertions():
    x = ca.asarray(X)
    for assertion in ("assert_equal", "assert_almost_equal", "assert_allclose"):
        getattr(ca.testing, assertion)(x, x.copy())
        with pytest.raises(AssertionError):
            getattr(ca.testing, assertion)(x, x + 1)


def test_files(tmp_path):
    x = ca.asarray(X)
    np.save(tmp_path / "x.npy", x)
    ca.savetxt(tmp_path / "x.txt", x)
    ca.savez(tmp_path / "x.npz", x=x)
    assert_same((ca.load(tmp_path / "x.npy"), ca.loadtxt(tmp_path / "x.txt")), (X, X))
    with ca.load(tmp_path / "x.npz") as archive:
        np.testing.assert_array_equal(archive["x"], X)


def test_a_copy_of_a_buffer_refuses_writes():
    x = ca.frombuffer(bytearray(b"ab"), "u1")
    assert x.tolist() == [97, 98]
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1


def test_functions_describe_themselves_and_pickle():
    assert ca.abs is ca.absolute
    assert (ca.add.nin, ca.add.identity, ca.tile.__name__) == (2, 0, "tile")
    assert inspect.signature(ca.tile) == inspect.signature(np.tile)
    assert "device arrays" in ca.tile.__doc__.splitlines()[0]
    assert "host" in ca.linalg.inv.__doc__.splitlines()[0]
    for function in (ca.add, ca.tile, ca.linalg.inv):
        assert pickle.loads(pickle.dumps(function)) is function


def test_array_api_inspection():
    x, info = ca.zeros(1), ca.__array_namespace_info__()
    assert x.__array_namespace__(api_version=ca.__array_api_version__) is ca
    assert info.default_device() is x.device
    assert info.devices() == ca.devices()
    assert info.dtypes(device=x.device, kind="bool") == {"bool": ca.bool}
    assert info.default_dtypes()["real floating"] == x.dtype
    assert ca.fft.fftfreq(4, device=x.device).device is x.device


def test_a_device_without_float64_does_not_list_it(use_traits):
    use_traits(float64=False)
    assert list(ca.__array_namespace_info__().dtypes(kind="real floating")) == ["float32"]


def test_dlpack():
    x = ca.from_dlpack(X)
    assert_same(x, X)
    assert ca.from_dlpack(x, copy=False) is x
    np.testing.assert_array_equal(np.from_dlpack(x), X)
    with pytest.raises(BufferError):
        ca.from_dlpack(X, copy=False)
