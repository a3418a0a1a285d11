"""The MAP under a mixture on each weight, when its patterns are too many to enumerate."""

from dataclasses import replace

import numpy as np
from scipy import special

from posterity.analyses.regression import gaussian
from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.gaussian import Choices
from posterity.analyses.regression.problem import Noise, Problem
from posterity.analyses.regression.spectrum import Spectrum
from posterity.analyses.regression.tableau import (
    MOST_CYCLES,
    SETTLED,
    Tableau,
    gain,
    noise_estimate,
    require_few,
)
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.special import log_sum_exp

_NOISE_STEPS = 30


def most_probable(problem: Problem, noise: Noise, prior: Choices, words: str, scaled: bool) -> Fit:
    """The MAP under a mixture on each weight, and the normal posterior about it."""
    require_few(problem)
    possible = np.isfinite(prior.log_shares)
    starts = [np.where(possible, sign * prior.sds, np.inf).argmin(axis=1) for sign in (1, -1)]
    climbs = (_Search(problem, noise, prior, scaled).climb(start) for start in starts)
    found = {search.pattern.tobytes(): search for search in climbs}.values()
    fits = [
        gaussian.exact(prior.spectrum(problem, search.pattern[None]), noise, words, scaled=scaled)
        for search in found
    ]
    search, fit = max(zip(found, fits, strict=True), key=lambda p: p[1].posterior.log_evidence)
    if prior.sds[possible].all():
        fit = search.polish(words)
    return replace(
        fit,
        method="search",
        error=search.doubt,
        no_evidence="A search for the MAP gives no evidence. Use fewer columns.",
        notes=(
            "There are too many columns to weigh every combination of components, so this is the "
            "MAP that a search found. Its intervals leave out the doubt over the components.",
        ),
    )


class _Search:
    """One climb through the patterns of a mixture prior.

    Attributes:
        doubt: The estimated probability that some weight belongs to another component.
    """

    def __init__(self, problem: Problem, noise: Noise, prior: Choices, scaled: bool) -> None:
        self.problem, self.noise, self.prior, self.scaled = problem, noise, prior, scaled
        self.variance = noise_estimate(problem, noise, problem.norms[-1] ** 2, problem.dof)

    def climb(self, start: Indices) -> "_Search":
        """Change one weight's component at a time, until none is better."""
        prior, each, self.pattern = self.prior, np.arange(len(start)), start
        for _ in range(MOST_CYCLES):
            last = start.copy()
            for _ in range(_NOISE_STEPS):  # a σ² that lagged behind the pattern could make it cycle
                variance = self.variance
                self.tableau = self._refit(prior.means[each, start], prior.sds[each, start] ** 2)
                if abs(self.variance / variance - 1) < 1e-6:
                    break
            g, column = prior.sds**2 / (1.0 if self.scaled else variance), 0
            while True:  # on to the next weight that gains by a change
                gains = gain(self.tableau.alone(each[:, None]), prior.means, g, variance)
                gains += prior.log_shares
                better = np.flatnonzero((gains.max(axis=1) > gains[each, start] + SETTLED)[column:])
                if not better.size:
                    break
                j = column + int(better[0])
                start[j], column = gains[j].argmax(), j + 1
                self.tableau.change(j, prior.means[j, start[j]], g[j, start[j]])
            self.doubt = float(-np.expm1((gains[each, start] - log_sum_exp(gains)).sum()))
            if (start == last).all():
                break
        return self

    def polish(self, words: str) -> Fit:
        """Go on to the mode of the weights themselves by EM, with σ² plugged in."""
        prior, weights = self.prior, self.tableau.weights
        for _ in range(MOST_CYCLES):
            variances = prior.sds**2 * (self.variance if self.scaled else 1.0)
            logs = prior.log_shares - 0.5 * np.log(variances)
            logs = np.nan_to_num(
                logs - 0.5 * (weights[:, None] - prior.means) ** 2 / variances, nan=-np.inf
            )
            pulls = np.nan_to_num(special.softmax(logs, axis=-1) / variances)
            spread = 1 / pulls.sum(axis=1)
            means = spread * (pulls * prior.means).sum(axis=1)
            last, weights = weights, Tableau(self.problem, means, spread / self.variance).weights
            if (abs(weights - last) <= 1e-9 * np.sqrt(spread)).all():
                break
        spectrum = Spectrum.of(self.problem, np.sqrt(spread)[None], means)
        fit = gaussian.exact(spectrum, Noise(self.variance), words, scaled=False)
        return replace(fit, plugs_in_noise=self.noise.known is None)

    def _refit(self, means: Floats, variances: Floats) -> Tableau:
        """The tableau at the present σ², which then takes a step toward its best value."""
        problem = self.problem
        tableau = Tableau(problem, means, variances / (1.0 if self.scaled else self.variance))
        squares, dof = tableau.squares, problem.dof
        if not self.scaled:  # MacKay's update, from the residuals and the effective parameters
            used = tableau.g > 0
            squares = float(np.sum((problem.root @ np.append(tableau.weights, -1)) ** 2))
            dof -= float(np.sum(1 + tableau.cells.diagonal()[:-1][used] / tableau.g[used]))
        self.variance = noise_estimate(problem, self.noise, squares, max(dof, 1e-3))
        return tableau
