"""Integrating out the ridge strength, with a Laplace approximation at each of its nodes.

With weights N(0, g) on p standardised columns, √(pg) is about the sd of the linear predictor. Its
prior is half-normal. Separated data cannot bound it from above, so the half-Cauchy prior of linear
regression would leave the weights without a mean.

Source:
    The nesting is that of Rue, Martino and Chopin (2009), JRSS B 71, 319–392.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posterity.analyses.glm.laplace import Laplace, Prior, laplace
from posterity.analyses.glm.likelihood import Expansion, Likelihood
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats
from posterity.numerics.peaks import highest_peak, locate
from posterity.numerics.special import HALF_LOG_2PI

SIGNAL_SD = 2.5
_LADDER = np.arange(-60.0, 13.0)
_WIDEST_STEP = 0.7
_DROP = 10.0
_MOST_NODES = 1_000
_ROUGH, _FINE = 3.0, 3e-3  # tolerances for the modes, in sds


class Strengths(NamedTuple):
    """Nodes at equally spaced log g. Their weights add up to the evidence."""

    log_g: Floats
    nodes: list[Laplace]
    log_weights: Floats


def integrate_strength(
    likelihood: Likelihood, penalties: Floats, columns: int, start: Expansion
) -> Strengths:
    """Walk out from the peak in log g until the posterior is negligible on both sides."""
    log_unit = math.log(SIGNAL_SD**2 / columns)
    unit, penalised = Prior.independent(penalties), np.count_nonzero(penalties)

    def log_prior(log_g: Floats | float) -> Floats:
        t = log_g - log_unit
        return (t - np.exp(t)) / 2 - HALF_LOG_2PI

    def at(log_g: float, near: Expansion, tolerance: float) -> Laplace:
        root, constant = unit.root * math.exp(-log_g / 2), unit.constant - penalised * log_g / 2
        return laplace(likelihood, Prior(root, unit.target, constant), near, tolerance)

    # Among many columns, a step is far from parallel to the row that bounds its effect.
    fine, ladder = _FINE * max(math.sqrt(columns) / 3, 1.0), log_unit + _LADDER
    for tolerance in (_ROUGH, fine):
        peak = highest_peak(_if_quadratic(start, penalties, log_prior), ladder)
        centre = at(peak, start, tolerance)
        start = centre.expansion
    scale = locate(_if_quadratic(start, penalties, log_prior), ladder).scale
    step = min(scale, _WIDEST_STEP)
    nodes, logs = {0: centre}, {0: centre.log_evidence + float(log_prior(peak))}
    for side in (1, -1):
        place = 0
        while (drop := max(logs.values()) - logs[place]) < _DROP:
            if len(nodes) > _MOST_NODES:
                raise AccuracyError("The strength's posterior is too spread out to integrate.")
            near, place = nodes[place].expansion, place + side
            expected = drop + min(abs(place) - 0.5, 2) * (step / scale) ** 2
            nodes[place] = at(peak + place * step, near, fine * np.exp(expected / 2))
            logs[place] = nodes[place].log_evidence + float(log_prior(peak + place * step))
    places = sorted(nodes)
    log_weights = np.array([logs[place] for place in places]) + np.log(step)
    return Strengths(peak + step * np.array(places), [nodes[p] for p in places], log_weights)


def _if_quadratic(
    near: Expansion, penalties: Floats, log_prior: Callable[[Floats], Floats]
) -> Callable[[Floats], Floats]:
    """The log posterior of log g, up to a constant, if the expansion held everywhere."""
    hessian, pull = near.hessian, near.gradient + near.hessian @ near.theta
    if not penalties[0]:  # integrate the flat intercept out
        shares = hessian[1:, 0] / hessian[0, 0]
        hessian, pull = (
            hessian[1:, 1:] - np.outer(shares, hessian[0, 1:]),
            pull[1:] - shares * pull[0],
        )
    sds = penalties[-len(pull) :] ** -0.5
    values, vectors = np.linalg.eigh(hessian * np.outer(sds, sds))
    scores = (sds * pull) @ vectors
    seen = values > 0
    # Measured from g = ∞, the fit's term keeps its digits however strong the data are.
    values, gains = values[seen], scores[seen] ** 2 / values[seen]

    def log_density(log_g: Floats) -> Floats:
        widening = 1 + np.exp(log_g)[:, None] * values
        return np.asarray(log_prior(log_g) - (gains / widening + np.log(widening)).sum(axis=1) / 2)

    return log_density
