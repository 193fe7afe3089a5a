"""The table of rules."""

RULES = {}
"""Each rule, a function that adds steps to a `Writer`, and its weight."""


def rule(weight):
    def register(function):
        RULES[function] = weight
        return function

    return register
