"""A state machine that runs one random program in NumPy and on the device."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import clarray as ca

from .support import assert_same, sample

SIDE = 6
KEPT = 8
CHOICE = st.integers(0, KEPT - 1)
UFUNCS = st.sampled_from([np.add, np.subtract, np.multiply])
STARTS = st.tuples(st.integers(0, SIDE), st.integers(0, SIDE))


class Program(RuleBasedStateMachine):
    """Each variable is a pair of matrices that must stay equal. Many of them overlap."""

    @initialize()
    def start(self):
        hosts = [sample((SIDE, SIDE), "i4", seed) for seed in range(2)]
        self.variables = [(host, ca.asarray(host)) for host in hosts]

    def pick(self, choice):
        return self.variables[-1 - choice % len(self.variables)]

    def keep(self, pair):
        self.variables.append(tuple(pair))
        del self.variables[:-KEPT]

    def windows(self, *places):
        """For NumPy and for the device, windows of one shape, as large as the variables allow."""
        pairs = [self.pick(choice) for choice, _ in places]
        shape = np.min([host.shape for host, _ in pairs], axis=0)
        shape = np.maximum(shape - any(any(start) for _, start in places), 1)
        found = []
        for pair, (_, start) in zip(pairs, places, strict=True):
            low = np.mod(start, pair[0].shape - shape + 1)
            found.append([array[tuple(map(slice, low, low + shape))] for array in pair])
        return zip(*found, strict=True)

    @rule(choice=CHOICE, key=st.sampled_from(np.s_[1:, ::-1, ::2, :-1, :]), transpose=st.booleans())
    def view(self, choice, key, transpose):
        pair = [(array.T if transpose else array)[key] for array in self.pick(choice)]
        if pair[0].size:
            self.keep(pair)

    @rule(ufunc=UFUNCS, first=st.tuples(CHOICE, STARTS), second=st.tuples(CHOICE, STARTS))
    def compute(self, ufunc, first, second):
        self.keep(ufunc(x, y) for x, y in self.windows(first, second))

    @rule(choice=CHOICE)
    def tile_a_row(self, choice):
        self.keep(np.tile(array[0], (SIDE, 1)) for array in self.pick(choice))

    @rule(first=st.tuples(CHOICE, STARTS), second=st.tuples(CHOICE, STARTS))
    def assign(self, first, second):
        for x, y in self.windows(first, second):
            x[...] = y

    @rule(ufunc=UFUNCS, first=st.tuples(CHOICE, STARTS), second=st.tuples(CHOICE, STARTS))
    def update(self, ufunc, first, second):
        for x, y in self.windows(first, second):
            ufunc(x, y, out=x)

    @rule(choice=CHOICE, key=st.sampled_from([..., 0, (-1, 0)]), value=st.integers(-9, 9))
    def fill(self, choice, key, value):
        for array in self.pick(choice):
            array[key] = value

    @rule(first=CHOICE, second=CHOICE)
    def swap_elements(self, first, second):
        for x, y in zip(self.pick(first), self.pick(second), strict=True):
            x[0, 0], y[-1, -1] = y[-1, -1], x[0, 0]

    @rule(choice=CHOICE)
    def forget(self, choice):
        if len(self.variables) > 1:
            del self.variables[choice % len(self.variables)]

    @rule(choices=st.lists(CHOICE, min_size=1, max_size=2))
    def force(self, choices):
        ca.evaluate(*(self.pick(choice)[1] for choice in choices))

    def teardown(self):
        for host, array in getattr(self, "variables", ()):
            assert_same(array, host)


TestPrograms = Program.TestCase
TestPrograms.settings = settings(max_examples=20, stateful_step_count=20)
