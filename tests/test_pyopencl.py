"""Buffers are shared with pyopencl in both directions, and deferral still does not show."""

import functools
import gc
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

import clarray as ca

from .support import DTYPES, assert_same, sample

HOST = sample((6, 37), "i4")
pytestmark = pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")


def overwrite(outside, values):
    cl.enqueue_copy(outside.queue, outside.base_data, np.ascontiguousarray(values, outside.dtype))


@pytest.fixture(params=["exported", "imported", "imported from another context"])
def pair(request):
    """A GpuArray and a pyopencl array over one buffer."""
    x = ca.asarray(HOST - 1) + 1
    if request.param == "exported":
        return x, ca.to_pyopencl(x)
    queue = x.device.queue if request.param == "imported" else own_queue()
    outside = cla.to_device(queue, HOST)
    return ca.from_pyopencl(outside), outside


@functools.cache
def own_queue():
    return cl.CommandQueue(own_context())


@functools.cache
def own_context():
    return cl.Context([ca.zeros(1).device.handle])


def test_sharing_moves_nothing():
    x = ca.asarray(HOST)
    with ca.profile() as counts:
        outside = ca.to_pyopencl(x)
        back = ca.to_pyopencl(ca.from_pyopencl(outside))
    assert (counts.launches, counts.bytes_to_host, counts.bytes_to_device) == (0, 0, 0)
    assert back.data.int_ptr == outside.data.int_ptr


def test_a_hand_written_kernel(pair):
    x, outside = pair
    source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
    twice = cl.Program(outside.context, source).build().twice
    with ca.profile() as counts:
        x += 1
        twice(outside.queue, (x.size,), None, outside.data)
        result = x - 1
        ca.evaluate(result)
    assert counts.bytes_to_host == counts.bytes_to_device == 0
    assert_same(result, (HOST + 1) * 2 - 1)


def expressions(x):
    return x + 1, x.copy(), x[2, 3], x.T[1:] * 2, x.sum(0), x[[4, 0]], x[x > 0], x @ x.T, x.cumsum()


def test_a_write_from_outside_leaves_expressions_alone(pair):
    x, outside = pair
    early = expressions(x)
    overwrite(outside, HOST[::-1])
    assert_same((early, expressions(x)), (expressions(HOST), expressions(HOST[::-1])))


def test_expressions_from_before_the_sharing_are_left_alone():
    x = ca.asarray(HOST)
    early = expressions(x)
    overwrite(ca.to_pyopencl(x), HOST * 0)
    assert_same((early, x), (expressions(HOST), HOST * 0))


@pytest.mark.parametrize(
    "write",
    [
        "x[...] = 3",
        "x *= x",
        "np.add(x, 1, out=x)",
        "x[1:] += x[:-1]",
        "x.reshape(-1)[::2] = 0",
        "x[x > 0] = 1",
        "x[[1, 3], 2] = 9",
        "np.add.at(x, [0, 0], 1)",
        "x.sort(0)",
    ],
)
def test_every_write_reaches_outside_at_once(pair, write):
    x, outside = pair
    host = HOST.copy()
    exec(write, {"np": np, "x": host})
    exec(write, {"np": np, "x": x})
    np.testing.assert_array_equal(outside.get(), host)


def test_indices_changed_from_outside_are_checked_again():
    index, table = ca.asarray([0, 1]), ca.asarray(HOST)
    table[index]
    outside = ca.to_pyopencl(index)
    table[index]
    overwrite(outside, [0, 6])
    with pytest.raises(IndexError):
        table[index]
    del outside
    with pytest.raises(IndexError):
        table[index]


def test_sharing_ends_with_the_last_pyopencl_view():
    x = ca.asarray(HOST)
    row = ca.to_pyopencl(x)[1]
    x += 1
    np.testing.assert_array_equal(row.get(), HOST[1] + 1)
    del row
    with ca.profile() as counts:
        x += 1
        assert_same(x * 2, (HOST + 2) * 2)
    assert counts.launches == 1


def test_the_buffer_outlives_the_gpuarray():
    outside = ca.to_pyopencl(ca.asarray(HOST))
    other = ca.asarray(HOST * 0)
    ca.free_memory()
    np.testing.assert_array_equal(outside.get() + other.get(), HOST)


@pytest.mark.parametrize("key", [np.s_[1:, 3::2], np.s_[::-1, ::-1], np.s_[2], np.s_[:0]], ids=str)
def test_views(key):
    x, outside = ca.asarray(HOST), cla.to_device(ca.zeros(1).device.queue, HOST)
    assert_same(ca.from_pyopencl(ca.to_pyopencl(x[key].T)), HOST[key].T)
    assert_same(ca.from_pyopencl(outside[key]) + 1, HOST[key] + 1)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    host = sample(5, dtype)
    outside = ca.to_pyopencl(ca.asarray(host))
    np.testing.assert_array_equal(outside.get(), host, strict=True)
    assert_same(ca.from_pyopencl(outside), host)


def test_a_scalar_is_exported_as_a_copy():
    total = ca.asarray(HOST).max()
    overwrite(ca.to_pyopencl(total), [0])
    assert total == HOST.max()


def test_what_cannot_be_shared_is_refused():
    queue, flags = own_queue(), cl.mem_flags
    buffer = cl.Buffer(queue.context, flags.READ_ONLY, 16)
    in_host = cl.Buffer(queue.context, flags.USE_HOST_PTR, hostbuf=np.zeros(4, "i4"))
    with pytest.raises(ValueError, match="WRITEABLE"):
        ca.from_pyopencl(cla.Array(queue, 4, "i4", data=buffer)).setflags(True)
    for cause, array in {
        "takes a pyopencl": HOST,
        "no queue": cla.Array(queue.context, 4, "i4"),
        "USE_HOST_PTR": cla.Array(queue, 4, "i4", data=in_host),
        "whole elements": cla.Array(queue, 2, "i4", data=buffer, offset=2),
        "outside its buffer": cla.Array(queue, 5, "i4", data=buffer),
        "byte order": cla.Array(queue, 4, ">i4"),
        "cannot hold dtype": cla.Array(queue, 4, cl.cltypes.float4),
    }.items():
        with pytest.raises((TypeError, ValueError), match=cause):
            ca.from_pyopencl(array)
    with pytest.raises(TypeError, match="takes a GpuArray"):
        ca.to_pyopencl(HOST)


def test_shared_arrays_know_that_they_overlap():
    x = ca.asarray(HOST)
    again = ca.from_pyopencl(ca.to_pyopencl(x))
    assert np.shares_memory(x[1], again[1:]) and not np.shares_memory(x[0], again[1:])


def test_the_device_of_a_users_queue_goes_with_its_arrays():
    x = ca.from_pyopencl(cla.to_device(cl.CommandQueue(own_context()), HOST))
    assert_same(x + 1, HOST + 1)
    device = weakref.ref(x.device)
    del x
    gc.collect()
    assert device() is None
