"""A quick, seeded share of the random programs in tests/fuzz, and checks of the fuzzer itself."""

import os

import pytest
from hypothesis import note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from clarray.graph import access

from .fuzz import workers
from .fuzz.comparison import Comparison, find_mismatch
from .fuzz.generation import FAMILY, attempt, begin
from .fuzz.program import Step, quietly
from .fuzz.rules import RULES
from .fuzz.writer import Writer
from .support import run_python

KEYS = st.integers(0, 2**32)


class Machine(RuleBasedStateMachine):
    """Hypothesis picks the rules, and each step runs on the device as soon as it is written."""

    @initialize(key=KEYS)
    def start(self, key):
        self.writer, self.comparison, self.done = Writer(key, key, {200: 1}), Comparison(), 0
        begin(self.writer, key)

    @rule(chosen=st.sampled_from(list(RULES)), key=KEYS)
    def step(self, chosen, key):
        attempt(self.writer, chosen, key)
        with quietly():
            for step in self.writer.steps[self.done :]:
                note(step.code)
                self.comparison.run(step)
        self.done = len(self.writer.steps)

    def teardown(self):
        if hasattr(self, "comparison"):
            with quietly():
                self.comparison.finish()


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=6, stateful_step_count=12)


@pytest.mark.parametrize("family", range(8))
def test_programs_agree_with_numpy(family):
    for seed in range(family * FAMILY, family * FAMILY + 3):
        failure = workers.examine(seed).failure
        assert failure is None, f"seed {seed}\n{failure}"


def test_a_planted_fault_is_caught(monkeypatch):
    lines = "v1 = ca.asarray(data(9, 'int32', 'plain', 0))", "v2 = v1 + 1", "v1[3:] = 0"
    steps = list(map(Step, lines))
    assert find_mismatch(steps) is None
    monkeypatch.setattr(access, "_readers", lambda *_: [])
    assert find_mismatch(steps).subject == "v2"


def _die_on_odd_seeds(connection):
    while (seed := connection.recv()) % 2 == 0:
        connection.send(workers.Outcome(seed, None))
    os._exit(7)


def test_a_crash_is_reported_and_the_run_goes_on():
    crashed, following = workers.outcomes(iter([[1, 2]]), 1, _die_on_odd_seeds)
    assert "ca.asarray" in crashed.failure and "exit code 7" in crashed.failure
    assert (following.seed, following.failure) == (2, None)


def test_the_command():
    result = run_python("-m", "tests.fuzz", "--programs", 2, "--seed", 0)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "2 programs" in result.stdout and " 0 mismatches" in result.stdout
