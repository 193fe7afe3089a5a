"""Runs a program on both sides, and compares all that a user could see."""

import numpy as np

import clarray as ca

from .program import Side, owner, quietly


class Mismatch(AssertionError):
    def __init__(self, subject, complaint):
        super().__init__(f"{subject}: {complaint}")
        self.subject = subject


class Comparison:
    """Values are compared only at the end, since reading one forces it."""

    def __init__(self):
        self.numpy, self.device = Side.numpy(), Side.device()
        self.tolerances = {}

    def run(self, step):
        known = self.numpy.variables
        expected = self.numpy.run(step.code)
        try:
            actual = self.device.run(step.code)
        except Exception as error:
            actual = error
        if _kind(actual) is not _kind(expected):
            raise Mismatch(step.code, f"raised {actual!r}, and NumPy {expected!r}")
        for name, value in self.numpy.variables.items():
            if value is not known.get(name):
                self.tolerances[name] = step.tolerance
                _compare_forms(name, self.device.names[name], value)
                self._compare_sharing(name)

    def _compare_sharing(self, name):
        hosts, arrays = self.numpy.variables, self.device.variables
        # One cell stands for one piece of memory, unless that is shared with pyopencl.
        live = [n for n in hosts if n[0] != "h" and hosts[n].size and not arrays[n]._cell.shared]
        for other in live if name in live else ():
            shares = arrays[name]._cell is arrays[other]._cell
            if (
                shares != (owner(hosts[name]) is owner(hosts[other]))
                and hosts[name].flags.writeable
            ):
                raise Mismatch(name, f"{'shares' if shares else 'lacks'} the memory of {other}")

    def finish(self):
        for name, expected in reversed(self.numpy.variables.items()):
            try:
                actual = _download(self.device.names[name])
            except Exception as error:
                raise Mismatch(name, f"reading it raised {error!r}") from error
            _compare_values(name, actual, np.asarray(expected), self.tolerances[name])


def find_mismatch(steps):
    comparison = Comparison()
    try:
        with quietly():
            for step in steps:
                comparison.run(step)
            comparison.finish()
    except Mismatch as mismatch:
        return mismatch.with_traceback(None)
    return None


def minimised(steps, mismatch):
    """The program without the steps that its mismatch does not need, and that mismatch."""
    for index in reversed(range(len(steps))):
        fewer = steps[:index] + steps[index + 1 :]
        try:
            found = find_mismatch(fewer)
        except NameError:
            continue
        if found and found.subject == mismatch.subject:
            steps, mismatch = fewer, found
    return steps, mismatch


def _kind(error):
    """The public class of an error. NumPy has private subclasses of the built-in ones."""
    kinds = type(error).__mro__
    return next(k for k in kinds if k.__module__ == "builtins" or k is np.exceptions.AxisError)


def _form(array):
    steps = zip(array.strides, array.shape, strict=True)
    return {
        "dtype": array.dtype,
        "shape": array.shape,
        "strides": [stride for stride, length in steps if length > 1 and array.size],
        "writable": array.flags.writeable,
    }


def _compare_forms(name, actual, expected):
    if not isinstance(actual, np.ndarray | np.generic if name[0] == "h" else ca.GpuArray):
        raise Mismatch(name, f"is a {type(actual).__name__}")
    found = _form(actual)
    for what, wanted in _form(expected).items():
        if found[what] != wanted:
            raise Mismatch(name, f"{what} {found[what]}, and NumPy's {wanted}")


def _download(array):
    """A view is cut from a copy of its base, which spares a kernel that only copies."""
    if not isinstance(array, ca.GpuArray):
        return np.asarray(array)
    base = array.base
    if base is None or not array.size or base._offset:
        return array.to_numpy()
    memory = base.to_numpy().ravel("K")
    return np.ndarray(
        array.shape, array.dtype, memory, array._offset * array.itemsize, array.strides
    )


def _compare_values(name, actual, expected, tolerance):
    if actual.tobytes() == expected.tobytes():
        return
    right = np.ones(expected.shape, bool)
    for one, other in ((actual.real, expected.real), (actual.imag, expected.imag)):
        same = one == other
        if tolerance is None:
            same &= np.signbit(one) == np.signbit(other)
        else:
            same |= abs(one.astype(float) - other.astype(float)) <= tolerance
        right &= same | (np.isnan(one) & np.isnan(other))
    if not right.all():
        first = tuple(np.argwhere(~right)[0].tolist())
        raise Mismatch(
            name,
            f"{(~right).sum()} of {right.size} elements differ; "
            f"at {first} it has {actual[first]!r}, and NumPy {expected[first]!r}",
        )
