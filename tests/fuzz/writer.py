"""The state that rules write a program into. Each step runs in NumPy as it is written.

There are two sources of chance. `random` decides the structure, and a family of programs shares
it. `detail` decides sizes, offsets, values and scalars, which mostly need no new kernel.
"""

import math
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ..support import DTYPES
from .program import REFUSALS, Side, Step, owner

_SIZES = {12: 8, 150: 25, 900: 45, 6000: 12, 70_000: 8, 1_200_000: 2}
"""About how many elements a program's arrays have, and how often."""


class Unfit(Exception):
    """The rule does not apply, or the contract would leave its result open."""


class Term(NamedTuple):
    """An expression, and its value in NumPy."""

    text: str
    value: Any

    def __str__(self):
        return self.text

    def __getattr__(self, name):
        return getattr(np.asarray(self.value), name)

    @property
    def kind(self):
        return self.dtype.kind


def require(condition):
    if not condition:
        raise Unfit


class Writer:
    def __init__(self, family, seed, sizes=_SIZES):
        self.random, self.detail = Random(f"family {family}"), Random(seed)
        self.size = self.weighted(sizes)
        self.shape = self._main_shape()
        self.dtypes = [each.name for each in self.random.sample(DTYPES, self.pick(1, 1, 2, 2, 3))]
        self.style = self.pick("tame", "tame", "plain", "edgy")
        self.steps, self.numpy, self.count = [], Side.numpy(), 0

    def _main_shape(self):
        short = [self.pick(1, 2, 3, 3, 4) if self.chance(0.25) else None for _ in range(4)]
        short = short[: self.pick(1, 1, 2, 2, 2, 2, 3, 3, 4)]
        room = self.size / math.prod(filter(None, short))
        side = room ** (1 / max(short.count(None), 1))
        spread = self.pick(1, 1.5, 1.5, 8) if short.count(None) == 2 else 1.2
        skew, scale = spread ** self.random.uniform(-1, 1), self.random.uniform(1, 1.3)
        shape = [n or math.ceil(side * scale * skew ** (-1) ** i) for i, n in enumerate(short)]
        if self.chance(0.2):
            shape = [n if n < 9 else -(-n // 16) * 16 for n in shape]
        if self.chance(0.02):
            shape[self.random.randrange(len(shape))] = 0
        # The longest axes grow alike, so that a family agrees on which of two is the longer.
        growth = self.detail.choice([0, 16, 32, self.detail.randrange(16)])
        growing = max(9, sorted(shape)[-2:][0])
        return tuple(n + growth * (n >= growing) for n in shape)

    # Chance

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def dtype(self):
        return self.pick(*self.dtypes) if self.chance(0.85) else self.pick(*DTYPES).name

    def seed(self):
        return self.detail.randrange(1000)

    def axis(self, term):
        require(term.ndim)
        return self.random.randrange(-term.ndim, term.ndim)

    # Variables: v for those that rules may use, r for results that are only compared, h for host.

    def arrays(self):
        return [Term(*item) for item in self.numpy.variables.items() if item[0][0] == "v"]

    def variable(self, wanted=lambda term: True):
        """Recent ones are likelier, so that chains grow."""
        found = list(filter(wanted, self.arrays()))
        require(found)
        return found[-1 - min(self.random.randrange(len(found)) for _ in range(2))]

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    # Steps

    def term(self, text):
        """An expression that NumPy refuses becomes a step, since clarray must refuse it too."""
        try:
            value = eval(text, self.numpy.names)
        except REFUSALS:
            self.steps.append(Step(text))
            raise Unfit from None
        require(np.size(value) <= 8 * self.size + 50_000)
        return Term(text, value)

    def let(self, text, letter="v", tolerance=None):
        self.term(str(text))
        name = self.name(letter)
        self.do(f"{name} = {text}", tolerance)
        return Term(name, self.numpy.names[name])

    def roughly(self, text, tolerance):
        self.let(text, "r", np.asarray(tolerance, float))

    def do(self, code, tolerance=None):
        refusal = self.numpy.run(code)
        if _shows_bits_of_nan(self.arrays()):
            self.numpy = Side.numpy()
            for step in self.steps:
                self.numpy.run(step.code)
            raise Unfit
        self.steps.append(Step(code, tolerance))
        require(refusal is None)


def overlap(one, other):
    """Whether two terms are views of one array."""
    return owner(one.value) is owner(other.value)


def _shows_bits_of_nan(arrays):
    """A NaN's sign and payload are free, so no view of another dtype may see them."""
    return any(
        overlap(one, other) and one.real.dtype != other.real.dtype and np.isnan(one.value).any()
        for one in arrays
        if one.kind in "fc"
        for other in arrays
    )
