"""The check fails for kernels that are wrong on purpose."""

import pytest

import clarray as ca
from clarray.core import kernels
from clarray.runtime.traits import BUFFER_PADDING

SIZE = 37
FAULTS = {
    "store in the padding": (f"if (!item) out[{SIZE}] ^= 1;", "stored past the end"),
    "store past the padding": (f"out[{SIZE + BUFFER_PADDING}] = 1;", "Invalid write"),
    "load past the padding": (f"out[item] = in[{SIZE + BUFFER_PADDING}];", "Invalid read"),
    "load before the start": ("out[item] = in[item - 1];", "Invalid read"),
    "misaligned load": ("out[item] = *(global const int *)(in + 1) >> 9;", "not aligned"),
    "two writers": ("out[0] = item;", "Write-write data race"),
    "no barrier": ("shared[item] = in[item]; out[item] = shared[2 - item];", "race at local"),
    "missed barrier": ("if (item) barrier(CLK_LOCAL_MEM_FENCE);", "divergence"),
}


def launch(body, given, written):
    source = f"""typedef struct {{ long unused; }} Parameters;
kernel void planted(global const uchar *restrict in, global uchar *out, Parameters p) {{
    local uchar shared[3];
    int item = get_local_id(0);
    {body}
}}"""
    kernels.launch("planted", source, (3,), (3,), [given], [written])


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported(name, watch):
    body, words = FAULTS[name]
    launch(body, ca.empty(SIZE, "u1"), ca.empty(SIZE, "u1"))
    assert any(words in report for report in watch.reports())


def test_a_broken_promise_of_restrict_is_reported(watch):
    array = ca.empty(SIZE, "u1")
    launch("out[item] = in[item];", array, array)
    assert any("restricted" in report for report in watch.reports())
