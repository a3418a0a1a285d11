"""The probabilities of several categories, from their counts."""

from typing import Any

import numpy as np

from posterity.distributions.dirichlet import Dirichlet, is_simplex
from posterity.distributions.multinomial import DirichletMultinomial, Multinomial
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.numerics.arrays import Floats, Mask
from posterity.statistics.vectors import Tallies


class MultinomialFamily(Family[Dirichlet, Tallies]):
    """Counts y of `size` categories, n in all. Under the prior Dirichlet(α)::

        posterior = Dirichlet(α + y)
        evidence  = n! / Π yᵢ! · B(α + y) / B(α)

    Source:
        Gelman et al. (2013), Bayesian Data Analysis, 3rd ed., section 3.4.
    """

    conjugate = Dirichlet
    likelihood = "Multinomial counts of categories"
    parameter = "probabilities"
    remedy = "jeffreys"

    def __init__(self, size: int) -> None:
        self.parameters = size - 1
        self.named = {
            name: Dirichlet._of(np.full(size, beta.a), proper=beta.proper)
            for name, beta in BINOMIAL.named.items()
        }

    def conjugate_posterior(self, prior: Dirichlet, statistics: Tallies) -> Dirichlet:
        alpha = prior.alpha + statistics.counts
        if not prior.proper:
            self.require_proper(prior, alpha.min(axis=-1) > 0, "a category has a count of zero")
        return Dirichlet._of(alpha)

    def conjugate_evidence(self, prior: Dirichlet, statistics: Tallies) -> Floats:
        predictive = self.conjugate_predictive(prior, statistics.trials)
        return predictive._log_probability(statistics.counts)

    def log_likelihood(self, value: Floats, statistics: Tallies) -> Floats:
        return self.sampling(value, statistics.trials)._log_probability(statistics.counts)

    def is_possible(self, value: Floats) -> Mask:
        return np.asarray(is_simplex(value))

    def mle(self, statistics: Tallies) -> Floats:
        return statistics.counts / statistics.trials[..., None]

    def design(self, trials: Any = 1) -> tuple[Floats, ...]:
        return BINOMIAL.design(trials)

    def conjugate_predictive(self, belief: Dirichlet, *design: Floats) -> DirichletMultinomial:
        return DirichletMultinomial._of(design[0], belief.alpha)

    def sampling(self, value: Floats, *design: Floats) -> Multinomial:
        return Multinomial._of(design[0], value)
