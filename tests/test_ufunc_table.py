"""Every ufunc of NumPy, in every numeric loop."""

import numpy as np
import pytest

import clarray as ca
from clarray.ops.table import OPS

from .support import COMPLEXES, DTYPES, FLOATS, INTEGERS, edge_values, sample, to_device

UFUNCS = sorted({v for v in vars(np).values() if isinstance(v, np.ufunc)}, key=lambda u: u.__name__)
WITHOUT_ROW = {
    **dict.fromkeys(["matmul", "matvec", "vecdot", "vecmat"], "a product, not elementwise"),
    "isnat": "only for dates and durations",
}

# OpenCL's limits in ulp, and 2 for NumPy's own error. Every other real loop is exact.
ULPS = {
    name: limit + 2
    for limit, names in {
        2: "cbrt log1p",
        3: "exp exp2 expm1 log log2 log10",
        4: "sin cos arcsin arccos sinh cosh arcsinh arccosh hypot",
        5: "tan tanh arctan arctanh",
        6: "arctan2 logaddexp logaddexp2",
        16: "power float_power",
    }.items()
    for name in names.split()
}
# NumPy's own choice between 0 and -0 depends on the processor.
EITHER_ZERO = {"minimum", "maximum", "fmin", "fmax"}
# These add terms of either sign, so their error is relative to the terms.
CANCELLING = {"logaddexp", "logaddexp2"}
# Products overflow differently where NumPy fuses a multiply and an add.
MULTIPLYING = {"multiply", "square", "power", "float_power"}


def loops(ufunc):
    """The input dtypes of each loop that has only supported dtypes."""
    found = (types.replace("->", "") for types in ufunc.types)
    supported = (chars for chars in found if all(np.dtype(char) in DTYPES for char in chars))
    return list(dict.fromkeys(tuple(map(np.dtype, chars[: ufunc.nin])) for chars in supported))


def every_pair(first, second):
    return [grid.ravel() for grid in np.meshgrid(first, second)]


def operands(dtype):
    """Each pair of edge values, then random pairs of all magnitudes."""
    edges = edge_values(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        near = [1 - limits.epsneg, 1 + limits.eps, np.pi / 2, 1e-4, 2, 10, 88, 709, 2**limits.nmant]
        edges = np.concatenate([edges, np.array(near, dtype), -np.array(near, dtype)])
    columns = []
    for seed, column in enumerate(every_pair(edges, edges)):
        values = sample(2000, dtype, seed)
        if dtype.kind in "iu":
            other = values >> (sample(2000, "u1", seed + 2) % (8 * dtype.itemsize)).astype(dtype)
        elif dtype.kind == "f":
            other = sample(2000, f"u{dtype.itemsize}", seed).view(dtype)
            other[np.isnan(other)] = np.nan  # C's fmin and fmax treat a signalling NaN apart
        else:
            other = values / 8 if dtype.kind == "c" else values
        columns.append(np.concatenate([column, values, other]))
    return columns


def real_mismatches(name, actual, expected, inputs):
    same = actual == expected
    if expected.dtype.kind != "f":
        return ~same
    if name in ULPS:
        size = np.maximum(abs(expected), 1) if name in CANCELLING else abs(expected)
        ulps = 1 if expected.dtype == np.float16 else ULPS[name]
        same |= abs(actual - expected) <= ulps * np.spacing(size)
    if name not in EITHER_ZERO | CANCELLING:
        same &= np.signbit(actual) == np.signbit(expected)
    if name == "nextafter" and expected.dtype == np.float16:  # NumPy 2.4 keeps the first zero
        same |= (inputs[0] == inputs[1]) & (actual == expected)
    return ~(same | (np.isnan(actual) & np.isnan(expected)))


def complex_mismatches(name, actual, expected, inputs):
    """Errors count against the modulus. Special values, and zeros' signs, must be the same."""
    limits = np.finfo(expected.dtype)
    size = np.where(np.isfinite(expected), abs(expected), 0)
    size = np.maximum(size, 1) if name in ("log1p", "expm1") else size
    tolerance = (256 if "power" in name else 8) * limits.eps * size + limits.tiny
    signed = name not in EITHER_ZERO | MULTIPLYING and ~np.isnan([*inputs, expected]).any(0)
    wrong = np.zeros(expected.shape, bool)
    for got, wanted in ((actual.real, expected.real), (actual.imag, expected.imag)):
        close = np.isclose(got, wanted, 8 * limits.eps, tolerance, equal_nan=True)
        wrong |= ~close | (
            signed & (wanted == 0) & (got == 0) & (np.signbit(got) != np.signbit(wanted))
        )
    return wrong & np.isfinite(inputs).all(0) if "power" in name else wrong


def assert_as_numpy(calls):
    """Run `(ufunc, host operands)` pairs together, so that they share kernels."""
    uploads = {id(host): to_device(host) for _, inputs in calls for host in inputs}
    outcomes = []
    for ufunc, inputs in calls:
        both = ufunc(*(uploads[id(host)] for host in inputs)), ufunc(*inputs)
        pairs = zip(*both, strict=True) if ufunc.nout > 1 else [both]
        outcomes += [(ufunc.__name__, actual, expected, inputs) for actual, expected in pairs]
    ca.evaluate(*(actual for _, actual, _, _ in outcomes))
    reports = []
    for name, actual, expected, inputs in outcomes:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
        actual = actual.to_numpy()
        compare = complex_mismatches if expected.dtype.kind == "c" else real_mismatches
        rule = "hypot" if name == "absolute" and inputs[0].dtype.kind == "c" else name
        for at in np.flatnonzero(compare(rule, actual, expected, inputs))[:2]:
            given = ", ".join(str(each[at]) for each in inputs)
            reports.append(f"{name}({given}) is {actual[at]}, not {expected[at]}")
    assert not reports, "\n".join(reports)


def calls_for(dtype):
    first, second = operands(dtype)
    exponents = second & np.iinfo(dtype).max if dtype.kind == "i" else second
    return [
        (ufunc, (first, exponents if ufunc is np.power else second)[: ufunc.nin])
        for ufunc in UFUNCS
        if ufunc in OPS and (dtype,) * ufunc.nin in loops(ufunc)
    ]


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_every_numeric_loop_has_a_kernel(ufunc):
    assert (ufunc in OPS) != (ufunc.__name__ in WITHOUT_ROW)
    for inputs in loops(ufunc) if ufunc in OPS else ():
        expected = ufunc.resolve_dtypes((*inputs, *[None] * ufunc.nout))[ufunc.nin :]
        assert tuple(formula.output for formula in OPS[ufunc].resolve(inputs)) == expected


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_values(dtype):
    assert_as_numpy(calls_for(dtype))


def test_every_float16():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    unary = [np.spacing, np.frexp, np.modf, np.rint, np.sqrt, np.degrees, np.radians, np.sign]
    calls = [(ufunc, (values,)) for ufunc in unary]
    assert_as_numpy([*calls, (np.nextafter, (values, np.roll(values, 12345)))])


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_division_beside_whole_quotients(dtype):
    """The quotient is found in floating point, where these are the cases that could be one off."""
    if dtype.itemsize == 1:
        dividend, divisor = every_pair(*[np.arange(256).astype(dtype)] * 2)
    else:
        shifts = np.arange(30000) % (8 * dtype.itemsize)
        divisor = sample(30000, dtype, 1) >> shifts.astype(dtype)
        multiple = sample(30000, dtype) // divisor * divisor
        dividend = multiple + (np.arange(30000) % 3 - 1).astype(dtype)
    if dtype.itemsize == 8:  # values that fit 32 bits take a path of their own
        divisor[:15000] >>= 32
        dividend[:15000] >>= 32
    assert_as_numpy([(u, (dividend, divisor)) for u in (np.divmod, np.fmod)])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_ldexp(dtype):
    steps = [0, 1, 15, 24, 25, 40, 127, 149, 150, 277, 1023, 1074, 1075, 2098, 2**31 - 1, 2**40]
    values, wide = every_pair(edge_values(dtype), np.array([*steps, *np.negative(steps)]))
    exponents = wide, wide.astype(np.int32)
    assert_as_numpy([(np.ldexp, (values, each)) for each in exponents])


def test_int64_compares_exactly_with_uint64():
    signed, unsigned = every_pair(edge_values("i8"), edge_values("u8"))
    ufuncs = np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal
    orders = (signed, unsigned), (unsigned, signed)
    assert_as_numpy([(ufunc, pair) for ufunc in ufuncs for pair in orders])


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_functions_near_cuts_poles_and_overflow(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 1e-9, 0.5, 1 - limits.epsneg, 1, 2, 19, 25]
    sizes += [1 + limits.eps, np.pi / 2, np.log(limits.max) + 0.5, 1e5, 1e12, 1e25, limits.max]
    parts = np.array([*sizes, *np.negative(sizes), np.inf, -np.inf, np.nan], limits.dtype)
    values = np.stack(every_pair(parts, parts), -1).view(dtype).ravel()
    names = "sqrt exp log sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
    assert_as_numpy([(getattr(np, name), (values,)) for name in names.split()])


def test_powers_of_gaussian_integers_are_exact():
    base, exponent = every_pair(np.array([1 + 2j, -3j, 2 - 1j]), np.arange(12) + 0j)
    assert np.array_equal(np.power(*to_device((base, exponent))).to_numpy(), base**exponent)


@pytest.mark.parametrize("dtype", [np.dtype("i4"), np.dtype("f4"), np.dtype("c8")], ids=str)
def test_narrow_loops_hold_no_double(dtype):
    for ufunc in OPS:
        if (dtype,) * ufunc.nin in loops(ufunc):
            result = ufunc(*[ca.ones(3, dtype)] * ufunc.nin)
            for each in result if ufunc.nout > 1 else [result]:
                assert "double" not in ca.explain(each), ufunc
