"""The same cases under pytest-benchmark, for tracking clarray alone: `pytest bench`."""

import pytest

import clarray as ca

from . import measure
from .libraries import Clarray
from .suites import all_rows

ON_GPU = ca.zeros(1).device.is_gpu


@pytest.mark.parametrize("row", all_rows(ON_GPU), ids=lambda row: f"{row.group}: {row.name}")
def test_speed(benchmark, row):
    library = Clarray(ON_GPU)
    inputs = row.case.inputs(row.size)
    program, arrays = library.program(row.case), [library.upload(array) for array in inputs]

    def call_and_wait():
        results = program(*arrays)
        library.wait(results)
        return results

    benchmark.group = row.group
    results = benchmark.pedantic(call_and_wait, rounds=10, warmup_rounds=2)
    actual = tuple(map(library.download, measure.as_tuple(results)))
    measure.verify(row.case, actual, measure.reference(row.case, inputs))
