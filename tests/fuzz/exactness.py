"""Whether the contract fixes every bit of a result, judged from the operands' values."""

import numpy as np

_GRAIN = 4  # tame values are whole multiples of one over this


def _parts(value):
    value = np.asarray(value)
    return np.stack([value.real, value.imag]) if value.dtype.kind == "c" else value


def has_negative_zero(*terms):
    parts = [_parts(term.value) for term in terms if term.kind in "fc"]
    return any((np.signbit(each) & (each == 0)).any() for each in parts)


def has_nan(*terms):
    return any(term.kind in "fc" and np.isnan(term.value).any() for term in terms)


def is_finite(*terms):
    return all(term.kind not in "fc" or np.isfinite(term.value).all() for term in terms)


def _finite(values):
    return np.nan_to_num(values.astype(float), nan=0, posinf=0, neginf=0)


def magnitude(term):
    """Of the finite parts. Any other part gives a sum the same value in every order."""
    return abs(_finite(term.real)) + abs(_finite(term.imag))


def is_exact(dtype, largest, *factors):
    """Whether sums of products of the factors, which stay below `largest`, need no rounding."""
    if np.dtype(dtype).kind not in "fc":
        return True
    scale = 1
    for term in factors:
        parts = _finite(_parts(term.value))
        if (parts != np.rint(parts)).any():
            scale *= _GRAIN
            if (parts * _GRAIN != np.rint(parts * _GRAIN)).any():
                return False
    return bool(np.all(largest * scale <= 2.0 ** np.finfo(dtype).nmant))


def casts_alike(term, dtype):
    """Out of range, NumPy casts a float as the CPU likes, and may refuse to assign a scalar."""
    by_value = term.kind in "fc" or (isinstance(term.value, np.integer) and term.dtype != dtype)
    if not by_value or np.dtype(dtype).kind not in "iu":
        return True
    values, limits = term.real.astype(float), np.iinfo(dtype)
    return bool(np.all((values > limits.min - 1.0) & (values < limits.max)))
