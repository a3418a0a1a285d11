"""The posterior of a regression for counts: a mixture, over ridge strengths, of normal vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.posterior import Posterior
from posterity.analyses.regression.problem import Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.distributions.base import Distribution
from posterity.distributions.links import LOG
from posterity.distributions.point import Point
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Normals:
    """The intercept and weights, in the data's units, are N(mean, root·rootᵀ) in each component.

    Attributes:
        mode: That of the most probable component's true posterior.
        log_weights: They add up to the evidence.
        log_strengths: Each component's, falling, if the prior is ridge.
        words: The prior.
        error: An estimate of how far the approximation moves a coefficient's probabilities.
    """

    mode: Floats
    means: Floats
    roots: Floats
    log_weights: Floats
    log_strengths: Floats | None
    words: str
    flat_intercept: bool
    error: float

    def as_fit(self, problem: Problem) -> Fit:
        """Each component is a pattern of the linear model that has nothing left to learn."""
        problem = replace(problem, proper_intercept=problem.design.intercept)
        zeros, ones = np.zeros_like(self.means), np.ones((len(self.means), 1))
        spectrum = Spectrum(problem, self.means, self.roots, zeros, zeros, zeros[:, 0], zeros[:, 0])
        base = float(self.log_weights.max())
        logs = self.log_weights[:, None] - base
        posterior = Posterior(spectrum, np.ones(1), ones, np.inf, logs, base)
        hyper: dict[str, Callable[[], Distribution]]
        hyper = {} if self.log_strengths is None else {"strength": self._strength}
        return Fit(
            whole=posterior, prior=self.words, method="laplace", error=self.error, hyper=hyper
        )

    def _strength(self) -> Distribution:
        """Like its prior, it has no mean."""
        assert self.log_strengths is not None
        if len(self.log_strengths) == 1:
            return Point(np.exp(self.log_strengths[0]))
        from scipy.interpolate import CubicSpline

        logs, heights = self.log_strengths[::-1], self.log_weights[::-1] - self.log_weights.max()
        return Tabulated(CubicSpline(logs, heights), logs, LOG, 0.5)
