"""Whole programs match NumPy in both ways of use, stay on the device, and stop building kernels."""

import numpy as np
import pytest

import clarray as ca

from . import programs
from .support import assert_same, sample

INPUT_SHAPES = {
    programs.heat_equation: (37, 45),
    programs.k_means: (400, 3),
    programs.n_body: (50, 7),
    programs.mandelbrot: (2, 40, 50),
    programs.train_network: (64, 24),
    programs.gaussian_elimination: (8, 9),
    programs.game_of_life: (33, 47),
    programs.conjugate_gradient: (200, 30),
    programs.equalize_and_find_edges: (61, 83),
    programs.portfolio_risk: (200, 50),
    programs.page_rank: (70, 70),
    programs.shortest_paths: (75, 75),
    programs.principal_component: (9, 400),
    programs.lorenz_ensemble: (3, 100),
}
ROUNDS = 12
each_program = pytest.mark.parametrize("program", INPUT_SHAPES, ids=lambda each: each.__name__)


@each_program
def test_both_ways_of_use(program):
    host = sample(INPUT_SHAPES[program], "f8")
    expected = program(np, host, ROUNDS)
    for module in (np, ca):
        assert_same(program(module, ca.asarray(host), ROUNDS), expected, rtol=1e-9, atol=1e-12)


@each_program
def test_more_rounds_build_no_more_kernels(program):
    data = ca.asarray(sample(INPUT_SHAPES[program], "f8"))
    program(ca, data, ROUNDS)
    with ca.profile() as counts:
        program(ca, data, 3 * ROUNDS)
    assert counts.compiles == 0
