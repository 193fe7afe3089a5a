import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import clarray as ca

from .calls import A_FEW_NUMBERS, DATA, WITH_NANS, cases, check_on_device

COORDS = {
    "t": pd.date_range("2020-01-01", periods=60, freq="D"),
    "x": np.arange(40.0),
    "kind": ("t", np.arange(60) % 3),
}


def labelled(data):
    return xr.DataArray(data, COORDS, ("t", "x"))


def points(*indices):
    return xr.DataArray(list(indices), dims="point")


def check(call, most_bytes=0):
    def run(put):
        results = call(labelled(put(DATA)), labelled(put(WITH_NANS)))
        return [(each.dims, each.data) for each in results]

    check_on_device(run, most_bytes)


@cases(
    arithmetic=lambda a, n: [a * 2 + n, labelled(DATA) - a, a / labelled(DATA), np.exp(a)],
    reductions=lambda a, n: [a.mean("t"), n.mean("t"), n.max("t", skipna=False), n.std("t")],
    counts=lambda a, n: [n.count("x"), n.sum("x", min_count=35)],
    quantiles=lambda a, n: [n.quantile([0.2, 0.5], "t")],
    scans=lambda a, n: [n.cumsum("t"), a.diff("t")],
    choices=lambda a, n: [n.fillna(0), a.where(a > 0), xr.where(a > 0, a, n), a.clip(0, 1)],
    joins=lambda a, n: [xr.concat([a, n], "t"), a.reindex(x=[1.0, 99.0])],
    shifts=lambda a, n: [a.shift(t=2), a.roll(x=3)],
    outer_selection=lambda a, n: [a[3, 4], a.sel(t="2020-02"), a.isel(t=[1, 2], x=[1, 3, 4])],
    pointwise_selection=lambda a, n: [a.isel(t=points(1, 2), x=points(4, 5))],
    groupby=lambda a, n: [n.groupby("kind").sum(), a.groupby("kind") - a.groupby("kind").mean()],
    rolling=lambda a, n: [n.rolling(t=5, center=True, min_periods=1).mean()],
    blocks=lambda a, n: [a.coarsen(t=6).mean(), a.resample(t="MS").mean()],
    dot=lambda a, n: [a.dot(a[0])],
    dataset=lambda a, n: [(xr.Dataset({"a": a, "n": n}) * 2).mean("t").to_dataarray()],
)
def test_nothing_is_downloaded(call):
    check(call)


@cases(
    weighted=lambda a, n: [n.weighted(abs(a[0])).mean("x")],
    indices_from_the_device=lambda a, n: [a.isel(x=n.argmax("x"))],
)
def test_only_checks_and_indices_are_downloaded(call):
    check(call, A_FEW_NUMBERS)


@pytest.mark.parametrize(
    "key",
    [{"t": 2}, {"t": [1, 2], "x": [1, 3]}, {"t": points(1, 2), "x": points(1, 3)}],
    ids=["basic", "outer", "pointwise"],
)
def test_assignment(key):
    def assign(a, n):
        a[key] = 7
        a += n
        return [a]

    check(assign)


def test_assignment_to_a_reduction():
    def assign(a, n):
        total = a.sum()
        total[...] = total / 2
        return [total]

    check(assign)


def test_the_date_of_a_maximum():
    with pytest.warns(ca.HostFallbackWarning, match="datetime64"):
        dates = labelled(ca.asarray(DATA)).idxmax("t")
    xr.testing.assert_identical(dates, labelled(DATA).idxmax("t"))


def test_text_downloads_corners_and_a_plot_downloads_once():
    a = labelled(ca.asarray(DATA))
    with ca.profile() as counts:
        assert repr(a.data) in repr(a)
        assert "GpuArray" in repr(a.to_dataset(name="a"))
    assert counts.bytes_to_host <= A_FEW_NUMBERS
    with ca.profile() as counts:
        mesh = a.plot(ax=Figure().add_subplot())
    assert counts.bytes_to_host == DATA.nbytes
    np.testing.assert_array_equal(mesh.get_array(), DATA)
