"""Turns a seed into a program."""

from contextlib import suppress
from random import Random

from .program import quietly
from .rules import RULES, arrays, lifetimes
from .writer import Unfit, Writer

FAMILY = 10
"""This many seeds in a row share a structure, and so most of their kernels."""
_ATTEMPTS = 6


def attempt(writer, rule, key):
    """Whether the rule applied. Its choices follow from `key`, whatever earlier rules drew."""
    writer.random = Random(key)
    with quietly(), suppress(Unfit):
        rule(writer)
        return True
    return False


def begin(writer, key):
    for number in range(2):
        attempt(writer, arrays.upload, f"{key} start {number}")


def generate(seed, **options):
    family = seed // FAMILY
    writer, plan = Writer(family, seed, **options), Random(f"plan {family}")
    # A family dwells on a few topics, so that their rules meet more often than by even chance.
    stress = {rule.__module__: plan.choice([0.2, 1, 1, 5]) for rule in RULES}
    weights = [weight * stress[rule.__module__] for rule, weight in RULES.items()]
    begin(writer, family)
    for place in range(plan.choice([7, 8, 9, 10, 11, 12] * 5 + [40])):
        for number, rule in enumerate(plan.choices(list(RULES), weights, k=_ATTEMPTS)):
            if attempt(writer, rule, f"{family} {place} {number}"):
                break
    if plan.random() < 0.6:
        attempt(writer, lifetimes.evaluate_all, f"{family} end")
    return writer.steps
