"""An element's result does not depend on the other lanes of its vector, which may hold anything."""

import numpy as np
import pytest

import clarray as ca

from .support import assert_same, edge_values, sample


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_extreme_neighbours_change_no_bits(dtype):
    def functions(values):
        x = ca.asarray(values)
        results = np.sin(x), np.cos(x), np.tan(x), np.abs(x) ** 1.7
        ca.evaluate(*results)
        return [result[::2] for result in results]

    ordinary = sample(2000, dtype) * 9
    mixed = ordinary.copy()
    mixed[1::2] = np.resize(edge_values(dtype), 1000)
    assert_same(functions(mixed), [result.to_numpy() for result in functions(ordinary)])
