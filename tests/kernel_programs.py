"""Small programs that between them launch every kind of kernel, none with float64.

Floats hold small whole numbers, so that sums are exact in any order.
"""

import numpy as np

from .support import check, sample


def whole(shape, dtype="f4", seed=0):
    return sample(shape, "i1", seed).astype(dtype)


def indices(count, below, dtype="i4"):
    return np.random.default_rng(1).integers(0, below, count).astype(dtype)


def changed(change):
    """A function that makes `change` to a copy of its first argument, and returns all of that."""

    def program(x, *others):
        x = x.copy()
        change(x, *others)
        return x

    return program


def assigned(key):
    return changed(lambda x, value: x.__setitem__(key, value))


def stencil(x):
    return x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1]


PROGRAMS = {
    "broadcast": (lambda x: x[::-1, ::-1] * x[1] + x[:, :1], whole((9, 37))),
    "stencil": (stencil, sample((9, 70), "u1")),
    "channels": (lambda x: x[..., ::-1] * x[0, 0] + x[..., :1], sample((5, 21, 3), "u1")),
    "transpose": (lambda x, y: y + x.T, whole((70, 37)), whole((37, 70))),
    "store": (assigned(np.s_[1:-1, 3:]), sample((7, 40), "i2"), sample((5, 37), "i2", 1)),
    "gather": (lambda x, i: x[:, i], whole((5, 40)), indices(23, 40)),
    "sum": (np.sum, whole(20011)),
    "row maxima": (lambda x: x.max(1), sample((5, 701), "i2")),
    "column sums": (lambda x: x.sum(0), whole((301, 21), "c8")),
    "centred rows": (lambda x: x - x.max(1, keepdims=True), whole((9, 75))),
    "argmax": (lambda x: x.argmax(0), whole((70, 9))),
    "scan": (lambda x: x.cumsum(dtype="i4"), sample(5003, "i1")),
    "scan down columns": (lambda x: x.cumsum(0), whole((203, 35))),
    "reduceat": (np.add.reduceat, whole((50, 3)), np.array([0, 7, 7, 3, 49])),
    "nonzero": (np.flatnonzero, sample(4133, bool)),
    "bincount": (np.bincount, sample(16411, "u1")),
    "many bins": (lambda x: np.bincount(x, minlength=9001), indices(501, 9001, "u2")),
    "searchsorted": (np.searchsorted, np.sort(whole(50)), whole(37, seed=1)),
    "last of repeats": (
        changed(lambda x, i, values: x.__setitem__(i, values)),
        *(whole(20), indices(75, 20), whole(75, seed=1)),
    ),
    "atomic updates": (changed(np.add.at), sample(20, "i8"), indices(75, 20), sample(75, "i8", 1)),
    "ordered updates": (changed(np.add.at), whole((9, 5)), indices(75, 9), whole((75, 5), seed=1)),
    "short sorts": (lambda x: np.argsort(x, stable=True), whole((7, 51))),
    "sort in runs": (np.sort, sample(4099, "i2")),
    "long sorts": (lambda x: np.argsort(x, stable=True), sample((2, 5131), "i1")),
    "matmul": (np.matmul, whole((37, 45), "i4"), whole((45, 21), "i4", 1)),
}

# Kernels that read the buffer which they write, at the same elements or beside them.
IN_PLACE = """
x[1:-1, 3:] += x[0, 3:]
x[1:-1] *= 3
x[3, 5] += 1
x[:, 1:-1:2] = x[:, 2::2]
x[:, 1::3] += x[:, 2::3]
x[1:, ::-1] *= 3
x[2] += x[2, ::-1]
x[2, :37] += x[2, :37:-1]
x[:, 1:] = x[:, :-1]
x[:, :37] += x[:, 38:]
x[:, 7] += x[:, 8]
x.reshape(24, 25, 3)[1:, 2:] *= other[0, :3]
x.reshape(-1, 3)[1:] *= other[0, :3]
x[1:, 1:] += other.T[1:, 1:]
x[:, :24] += x[:, 24:48].T
x[:, 3] += other.T.copy().max(1)
x[0, 1:] += x[1:, 1:].max(0)
x[0, :23] -= (x[1:] - x[0, 32:55, None]).max(1)
x[1:] += (y := other.reshape(24, 75)[1:]) - y.max(1, keepdims=True)
""".strip().splitlines()


def run(name):
    check(*PROGRAMS[name])


def run_in_place(statement, dtype):
    program = changed(lambda x, other: exec(statement, {"x": x, "other": other}))
    check(program, whole((24, 75), dtype), whole((75, 24), dtype, 1))
