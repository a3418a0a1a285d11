"""The rules in `numerics`, on densities whose totals are known, from skewed to needle-sharp."""

import mpmath
import numpy as np

from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform
from posterity.numerics.line import log_integrals
from posterity.numerics.quadrature import refine
from posterity.numerics.special import log_sum_exp
from posterity.numerics.trapezoid import trapezoid


def log_gamma_density(rng):
    """The log of a Gamma variable about its mode: the density, its total and a poor first grid."""
    shape, mode = log_uniform(rng, 0.05, 1e9), rng.normal(0, 3)
    with mpmath.workdps(40):
        log_total = float(mpmath.loggamma(shape) + shape * (1 - mpmath.log(shape)))

    def density(_rows, x):
        gap = np.minimum(x - mode, 300)
        return shape * (gap - np.expm1(gap))

    sd = shape**-0.5 * log_uniform(rng, 0.5, 2)
    centre = np.array([mode + sd * rng.normal()])
    return density, log_total, (centre - 6 * sd, centre + 6 * sd, np.array([min(0.6 * sd, 0.5)]))


def grid_total(rng):
    density, log_total, start = log_gamma_density(rng)
    grid = trapezoid(density, *start)
    return Errors(grid.error, abs(log_sum_exp(grid.log_weights[0]) - log_total), blur=1e-11)


def line_total(rng):
    density, log_total, start = log_gamma_density(rng)
    found = log_integrals(density, *start)
    return Errors(found.error, abs(found.log[0] - log_total), blur=1e-11)


def panels_total(rng):
    """A cusp |x - c|^p at any place in (0, 1), under a Cauchy needle whose place is an edge."""
    cusp, needle = rng.uniform(size=2)
    power, width = rng.uniform(0.1, 3), log_uniform(rng, 1e-5, 1)

    def attempt(_rows, panels):
        x = panels.nodes
        values = abs(x - cusp) ** power + width / (width**2 + (x - needle) ** 2)
        return panels.areas(values).sum(axis=1, keepdims=True), panels.errors(values)

    [[total, error]] = refine(attempt, np.array([[0, needle, 1]]), 1e-7)
    sides = np.array([[cusp, 1 - cusp], [needle, 1 - needle]])
    exact = (sides[0] ** (power + 1) / (power + 1) + np.arctan(sides[1] / width)).sum()
    return Errors(error, abs(total - exact), blur=1e-11)


def routines():
    yield Routine("rule: trapezoid grid", grid_total, quick=200)
    yield Routine("rule: trapezoid total", line_total, quick=200)
    yield Routine("rule: Gauss–Legendre panels", panels_total, quick=100)
