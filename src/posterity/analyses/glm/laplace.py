"""The posterior's mode under a normal prior, and the normal distribution that fits it there."""

import math
from typing import NamedTuple

import numpy as np

from posterity.analyses.glm.likelihood import Expansion, Likelihood
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats
from posterity.numerics.special import HALF_LOG_2PI

EXACT = 1e-11
_MOST_STEPS = 200
_MOST_HALVINGS = 60
_ROUNDING = 0.01  # in sds: with trillions of counts, the gradient is no more exact than this


class Prior(NamedTuple):
    """The log density of θ is constant − ½|root·θ − target|². It is flat where root is blind."""

    root: Floats
    target: Floats
    constant: float

    @classmethod
    def independent(cls, precisions: Floats) -> "Prior":
        """About zero. A precision of zero is a flat prior of density one."""
        proper = precisions[precisions > 0]
        constant = float((0.5 * np.log(proper) - HALF_LOG_2PI).sum())
        return cls(np.diag(np.sqrt(precisions)), np.zeros(len(precisions)), constant)

    def log_density(self, theta: Floats) -> float:
        gaps = self.root @ theta - self.target
        return self.constant - float(gaps @ gaps) / 2


class Laplace(NamedTuple):
    """θ is about N(mode, root·rootᵀ). `expansion` is the last that was made, close to the mode."""

    mode: Floats
    root: Floats
    log_evidence: float
    expansion: Expansion


def laplace(
    likelihood: Likelihood, prior: Prior, start: Expansion, tolerance: float = EXACT
) -> Laplace:
    """Newton's method with step halving, which converges because the log posterior is concave.

    A step that moves no row's η by more than e changes the curvature by about that share, and so
    misses the mode by at most e/2 times its own length in sds. Once that is within `tolerance`, the
    step is taken on trust. With many rows, one pass thus serves a whole range of priors.
    """
    here, height = start, start.value + prior.log_density(start.theta)
    precision = prior.root.T @ prior.root
    for steps in range(_MOST_STEPS):
        lower = _cholesky(here.hessian + precision)
        root = np.asarray(np.linalg.inv(lower).T)
        scores = (here.gradient - (prior.root @ here.theta - prior.target) @ prior.root) @ root
        step, length = root @ scores, math.sqrt(scores @ scores)
        stalled = steps > _MOST_STEPS // 2 and length < _ROUNDING
        if stalled or length * likelihood.reach * math.sqrt(step @ step) <= tolerance:
            log_volume = len(step) * HALF_LOG_2PI - np.log(lower.diagonal()).sum()
            return Laplace(here.theta + step, root, height + length**2 / 2 + log_volume, here)
        here, height = _ascend(likelihood, prior, here.theta, step, height)
    raise AccuracyError("Newton's method did not find the posterior's mode.")


def _ascend(
    likelihood: Likelihood, prior: Prior, theta: Floats, step: Floats, height: float
) -> tuple[Expansion, float]:
    rounding = 1e-10 * (1 + abs(height)) + 1e-13 * abs(likelihood.constant)
    for _ in range(_MOST_HALVINGS):
        there = likelihood.expand(theta + step)
        if (reached := there.value + prior.log_density(there.theta)) >= height - rounding:
            return there, reached
        step = step / 2
    raise AccuracyError("Newton's method found no way up toward the posterior's mode.")


def _cholesky(precision: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(precision))
    except np.linalg.LinAlgError:
        raise AccuracyError(
            "The posterior is too flat in some direction to be found. Use a stronger prior."
        ) from None


class Maximum(NamedTuple):
    """The likelihood's supremum, its free parameters, and whether it lies at infinity."""

    log_likelihood: float
    parameters: int
    separated: bool


def maximum(likelihood: Likelihood, null: Expansion, start: Expansion) -> Maximum:
    """Climb under a vanishing ridge. Separation shows as a direction that loses its curvature."""
    before = np.linalg.eigvalsh(null.hessian)
    faint = Prior.independent(np.full(len(before), 1e-13 * before[-1]))
    peak = laplace(likelihood, faint, start, 1e-7).expansion
    flat = np.linalg.eigvalsh(peak.hessian) < 1e-10 * before[-1]
    separated = flat.sum() > (before < 1e-9 * before[-1]).sum()
    return Maximum(peak.value, int((before > 1e-13 * before[-1]).sum()), bool(separated))
