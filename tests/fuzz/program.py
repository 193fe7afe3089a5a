"""A program is a list of steps, each a Python statement that runs on either side."""

import warnings
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

import clarray as ca

from . import prelude, reference

REFUSALS = (TypeError, ValueError, IndexError, OverflowError)
_PRELUDE = {
    name: getattr(prelude, name)
    for name in ("add_on_host", "copied", "data", "indices", "relocating")
}


class Step(NamedTuple):
    code: str
    tolerance: Any = None
    """How far the result may be from NumPy's. No later step reads such a result."""


class Side:
    """The variables of one run."""

    def __init__(self, **names):
        self.names = {"np": np, "Fraction": Fraction, **_PRELUDE, **names}

    @classmethod
    def numpy(cls):
        return cls(ca=reference, copied=lambda operand: operand.copy())

    @classmethod
    def device(cls):
        return cls(ca=ca)

    def run(self, code):
        """Returns the error with which the statement was refused, if any."""
        try:
            exec(code, self.names)
        except REFUSALS as error:
            return error.with_traceback(None)  # which would keep temporaries alive
        return None

    @property
    def variables(self):
        return {name: value for name, value in self.names.items() if name[-1].isdigit()}


def owner(array):
    """What holds the memory of a NumPy array."""
    while getattr(array, "base", None) is not None:
        array = array.base
    return array


@contextmanager
def quietly():
    """Programs overflow and drop imaginary parts on purpose, but must stay on the device."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", ca.HostFallbackWarning)
        yield


def listing(steps):
    """The program as a script."""
    imports = ["from fractions import Fraction", "import numpy as np", "import clarray as ca"]
    imports.append(f"from {prelude.__name__} import {', '.join(_PRELUDE)}")
    return "\n".join([*imports, "", *(step.code for step in steps)])
