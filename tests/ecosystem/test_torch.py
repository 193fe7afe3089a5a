"""DLPack with PyTorch, in both directions."""

import numpy as np
import pytest
import torch

import clarray as ca

from ..support import DTYPES, assert_same, sample
from ..test_data_exchange import X, each_view


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_takes_one_transfer_each_way(dtype):
    host = sample((3, 4), dtype)
    with ca.profile() as counts:
        x = ca.from_dlpack(torch.from_numpy(host))
        tensor = torch.from_dlpack(x)
    assert counts.bytes_to_device == counts.bytes_to_host == host.nbytes
    assert_same(x, host)
    np.testing.assert_array_equal(tensor.numpy(), host, strict=True)


@each_view
def test_any_view_becomes_a_tensor_of_its_own(view):
    x = ca.asarray(X)
    tensor = torch.from_dlpack(view(x))
    np.testing.assert_array_equal(tensor.numpy(), view(X), strict=True)
    tensor.zero_()
    assert_same(x, X)


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t.T,
        lambda t: t[1:, ::2],
        lambda t: t[0].expand(3, 6),
        lambda t: t[1, 2],
        lambda t: t[:0],
        lambda t: (t * 1j).conj().imag,
    ],
    ids=["transposed", "gaps", "stretched", "0-d", "empty", "lazily negated"],
)
def test_any_tensor_is_copied(view):
    tensor = view(torch.tensor(X))
    expected = tensor.numpy(force=True).copy()
    x = ca.from_dlpack(tensor)
    tensor.zero_()
    assert_same(x, expected)


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (torch.ones(2, dtype=torch.bfloat16), "bfloat16"),
        (torch.ones(2, requires_grad=True), "detach"),
        (torch.ones(2, dtype=torch.complex64).conj(), "conjugate"),
    ],
)
def test_an_error_names_the_cause(tensor, cause):
    with pytest.raises(BufferError, match=cause):
        ca.from_dlpack(tensor)


def test_neither_side_promises_to_share_memory():
    with pytest.raises(BufferError, match="without a copy"):
        ca.from_dlpack(torch.ones(2), copy=False)
    with pytest.raises(BufferError, match="without a copy"):
        torch.from_dlpack(ca.ones(2), copy=False)
