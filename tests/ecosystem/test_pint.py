import operator

import numpy as np
import pint
import pytest
import xarray as xr

import clarray as ca

from .calls import A_FEW_NUMBERS, DATA, cases, check_on_device

UNITS = pint.UnitRegistry()
Quantity = UNITS.Quantity


def check(call, most_bytes=0):
    def run(put):
        results = call(put(DATA), Quantity(put(DATA), "m"), Quantity(put(abs(DATA)), "km"))
        return [(str(each.units), each.magnitude) for each in results]

    check_on_device(run, most_bytes)


@cases(
    attaching=lambda x, m, km: [x * UNITS.m, UNITS.m * x, x / UNITS.s, x * (2 * UNITS.m)],
    either_order=lambda x, m, km: [x * m, m * x, x / km, km / x, DATA * m, x * Quantity(DATA, "s")],
    arithmetic=lambda x, m, km: [m + km, km - m, m / km, m**2, abs(m)],
    conversion=lambda x, m, km: [m.to("ft"), km.to_base_units(), Quantity(x, "degC").to("degF")],
    in_place=lambda x, m, km: [operator.iadd(m, km), operator.imul(km, m), operator.imul(x, m)],
    in_place_conversion=lambda x, m, km: [m.ito("mm") or m],
    assignment=lambda x, m, km: [operator.setitem(m, 1, km[2]) or m],
    reducing_methods=lambda x, m, km: [m.sum(0), m.mean(0), m.var(0), m.max(0), m.cumsum(0)],
    other_methods=lambda x, m, km: [m.round(1), m.T, m.reshape(-1), m.conj(), m.take([1])],
    functions=lambda x, m, km: [np.sqrt(km), np.hypot(m, km), np.where(x > 0, m, km)],
)
def test_units_are_kept_and_nothing_is_downloaded(call):
    check(call)


@cases(
    operand=lambda xp, m, km: xp.add(m, km),
    in_a_list=lambda xp, m, km: xp.concatenate([m, km]),
    by_keyword=lambda xp, m, km: xp.mean(a=km, axis=0),
)
def test_clarrays_functions_keep_units(call):
    check(lambda x, m, km: [call(x.__array_namespace__(), m, km)])


def test_inside_xarray():
    """pint puts the array's text in each AttributeError, which downloads its corners."""
    check(lambda x, m, km: [xr.DataArray(m).mean("dim_0").data], A_FEW_NUMBERS)


def test_mismatched_units_are_refused():
    x = ca.asarray(DATA)
    with pytest.raises(pint.DimensionalityError):
        x + Quantity(x, "m")


@pytest.mark.parametrize("key", [0, (0, 0)], ids=["array", "scalar"])
def test_formatting(key):
    actual, expected = (f"{Quantity(x[:, :4][key], 'm'):.2f~P}" for x in (ca.asarray(DATA), DATA))
    assert actual == expected
