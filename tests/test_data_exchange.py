"""Files, DLPack and pickles carry NumPy's values in and out, with one transfer each."""

import copy
import io
import pickle
import pickletools

import numpy as np
import pytest

import clarray as ca

from .support import DTYPES, assert_same, sample

X = sample((4, 6))
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed with gaps": lambda x: x[::-1, ::-2],
    "stretched": lambda x: np.broadcast_to(x[0], (3, 6)),
    "0-d": lambda x: x[1, 2, ...],
    "empty": lambda x: x[:0],
}
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def saved(value, save=np.save):
    file = io.BytesIO()
    save(file, value)
    return io.BytesIO(file.getvalue())


@each_view
def test_save_downloads_only_the_view(view):
    x = view(ca.asarray(X))
    with ca.profile() as counts:
        file = saved(x)
    assert counts.bytes_to_host == x.nbytes
    np.testing.assert_array_equal(np.load(file), view(X), strict=True)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed, ca.savez])
def test_an_archive_uploads_the_arrays_that_are_asked_for(save, tmp_path):
    x, names = ca.asarray(X), np.array(["a", "b"])
    save(tmp_path / "x.npz", x.T, first=x[0, 0], names=names)
    with ca.profile() as counts, ca.load(tmp_path / "x.npz", device=x.device) as archive:
        assert isinstance(archive, np.lib.npyio.NpzFile)
        assert sorted(archive) == ["arr_0", "first", "names"]
        assert counts.bytes_to_device == 0
        assert_same(archive["arr_0"], X.T)
        assert counts.bytes_to_device == X.nbytes
        assert_same((dict(archive)["first"], archive.f.first), (X[0, 0], X[0, 0]))
        np.testing.assert_array_equal(archive["names"], names, strict=True)
    assert archive.fid is None


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("order", "CF")
def test_load_gives_native_bytes_in_the_files_order(dtype, order):
    host = sample((3, 4), dtype)
    loaded = ca.load(saved(host.astype(dtype.newbyteorder(">"), order)))
    assert_same(loaded, host)
    assert loaded.flags[order]


def test_a_memory_map_stays_one_unless_a_device_is_named(tmp_path):
    np.save(path := tmp_path / "x.npy", X)
    with ca.profile() as counts:
        mapped = ca.load(path, mmap_mode="r+")
        mapped[0] = ca.asarray(mapped[1])
        mapped.flush()
    assert counts.bytes_to_device == X[1].nbytes
    assert_same(ca.load(path, "r", device=ca.zeros(1).device), X[[1, 1, 2, 3]])


def test_load_refuses_what_numpy_refuses(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        ca.load(saved(np.array([{}])))
    with pytest.raises(FileNotFoundError):
        ca.load(tmp_path / "missing.npy")
    with pytest.raises(ValueError, match="no device matches"):
        ca.load(saved(X, np.savez), device="no such device")


@each_view
def test_dlpack_with_numpy_in_any_layout(view):
    host = X.copy()
    imported, x = ca.from_dlpack(view(host)), ca.asarray(X)
    exported = np.from_dlpack(view(x))
    host[...], x[...] = 0, 0
    assert_same(imported, view(X))
    np.testing.assert_array_equal(exported, view(X), strict=True)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dlpack_with_numpy_in_any_dtype(dtype):
    host = sample(5, dtype)
    np.testing.assert_array_equal(np.from_dlpack(ca.from_dlpack(host)), host, strict=True)


def test_dlpack_asks_another_device_for_a_host_copy():
    class OnCuda:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device=None, **options):
            assert dl_device == X.__dlpack_device__()
            return X.__dlpack__(**options)

    assert_same(ca.from_dlpack(OnCuda()), X)


def test_dlpack_names_what_it_cannot_take():
    with pytest.raises(AttributeError, match="not list"):
        ca.from_dlpack([1])
    with pytest.raises(BufferError, match="byte order"):
        ca.from_dlpack(X.astype(X.dtype.newbyteorder()))
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(ca.asarray(X), copy=False)


@each_view
@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol(view, protocol):
    loaded = pickle.loads(pickle.dumps(view(ca.asarray(X)), protocol))
    assert_same(loaded, view(X))
    assert loaded.flags.writeable


def test_a_pickle_names_one_function_of_clarray_and_sends_its_data_out_of_band():
    host, buffers = sample(1000), []
    data = pickle.dumps(ca.asarray(host), 5, buffer_callback=buffers.append)
    words = [word for _, word, _ in pickletools.genops(data) if isinstance(word, str)]
    assert words[:2] == ["clarray.core.pickling", "restore"]
    assert not any("clarray" in word or "opencl" in word for word in words[2:])
    assert len(data) < host.nbytes
    assert_same(pickle.loads(data, buffers=buffers), host)


def test_a_newer_format_may_take_other_arguments():
    with pytest.raises(ValueError, match="upgrade"):
        ca.core.pickling.restore(2, b"")


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_doubles_load_on_a_device_without_them(dtype, use_traits):
    host = sample(5, dtype)
    x = ca.asarray(host)
    data = pickle.dumps((x, x[0], x[1, ...]))
    use_traits(float64=False)
    assert_same(pickle.loads(data), (host, host[0], host[1, ...]))
    assert_same(ca.load(saved(host)), host)


def test_a_deep_copy_stays_on_the_device_and_keeps_repeats_as_one():
    x = ca.asarray(X)
    with ca.profile() as counts:
        first, second = copy.deepcopy([x, x])
        x[0] = 0
        ca.synchronize()
    assert counts.bytes_to_host == counts.bytes_to_device == 0
    assert first is second
    assert_same(first, X)
