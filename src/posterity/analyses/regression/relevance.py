"""Automatic relevance determination: a prior variance for each weight, chosen by the evidence."""

from dataclasses import replace

import numpy as np

from posterity.analyses.regression import named
from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.problem import Noise, Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.analyses.regression.tableau import (
    LEAST_NOISE,
    MOST_CYCLES,
    SETTLED,
    Tableau,
    gain,
    noise_estimate,
    require_few,
)
from posterity.distributions.point import Point
from posterity.render.words import plural


def relevance(problem: Problem, noise: Noise) -> Fit:
    """Climb to a local maximum, at which the irrelevant weights have a variance of zero."""
    require_few(problem)
    g, notes = np.zeros(problem.size), [f"The search stopped after {MOST_CYCLES} cycles."]
    for _ in range(MOST_CYCLES):
        tableau, rise = Tableau(problem, np.zeros(problem.size), g), 0.0
        # The strongest columns go first, so that the order in the formula does not matter.
        squares, product = tableau.alone(np.arange(problem.size))
        for column in np.argsort(-np.nan_to_num(product**2 / squares), kind="stable"):
            variance = noise_estimate(problem, noise, tableau.squares, problem.dof)
            squares, product = own = tableau.alone(column)
            seen = squares > (100 * problem.rounding[column]) ** 2
            best = (
                float(np.maximum(product**2 / variance - squares, 0) / squares**2) if seen else 0.0
            )
            old, new = gain(own, np.zeros(2), np.array([g[column], best]), variance)
            if new - old > SETTLED / problem.size:
                tableau.change(column, 0.0, best)
                rise += new - old
        g = tableau.g
        if noise.known is None and tableau.squares < LEAST_NOISE * problem.norms[-1] ** 2:
            notes = ["The evidence is greatest with no noise at all, so the intervals collapse."]
            break
        if rise < SETTLED:
            notes = []
            break
    if pruned := int(np.count_nonzero(g == 0)):
        notes.append(f"The evidence sets {plural(pruned, 'weight')} to exactly zero.")
    words = "each weight N(0, σ²/strength), with the strength that maximises the evidence"
    fit = named.plugged_in(Spectrum.of(problem, np.sqrt(g)[None]), noise, 1.0, words)
    hyper = {"relevance": lambda: Point(g * problem.scales**2)}
    return replace(fit, hyper=hyper, notes=(*fit.notes, *notes))
