import operator

import numpy as np
import pandas as pd

import clarray as ca

from ..support import assert_same
from .calls import DATA, cases

COLUMN = DATA[:, 0]
SERIES, FRAME = pd.Series(DATA[:, 1]), pd.DataFrame(DATA[::-1])


def check(call, host):
    """The result is the same, took one download, and can be changed."""
    x = ca.asarray(host)
    with ca.profile() as counts:
        actual = call(x)
    assert counts.bytes_to_host <= x.nbytes
    expected = call(host)
    assert expected.equals(actual)
    actual.iloc[0] = expected.iloc[1]
    assert_same(x, host)


@cases(
    series=pd.Series,
    columns=lambda x: pd.DataFrame({"a": x}),
    new_column=lambda x: FRAME.assign(new=x),
    series_first=lambda x: SERIES - x,
    series_second=lambda x: x - SERIES,
    comparison=lambda x: x > SERIES,
    ufunc=lambda x: np.hypot(SERIES, x),
    in_place=lambda x: operator.iadd(SERIES.copy(), x),
)
def test_a_vector(call):
    check(call, COLUMN)


@cases(frame=pd.DataFrame, frame_first=lambda x: FRAME - x, frame_second=lambda x: x - FRAME)
def test_a_matrix(call):
    check(call, DATA)


def test_pandas_objects_as_operands_of_device_arrays():
    x = ca.asarray(SERIES)
    operator.iadd(x, SERIES)
    assert_same(x[SERIES > 0], 2 * SERIES[SERIES > 0].to_numpy())


def test_ufunc_at_with_pandas_operands():
    x = ca.zeros(3)
    np.add.at(x, pd.Series([0, 0]), pd.Series([1.0, 2.0]))
    assert x.tolist() == [3, 0, 0]
