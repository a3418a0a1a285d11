"""A rate of events, from their count over an exposure."""

from types import MappingProxyType
from typing import Any

import numpy as np

from posterity.distributions.gamma import Gamma
from posterity.distributions.poisson import (
    NegativeBinomial,
    Poisson,
    negative_binomial_logpmf,
    poisson_logpmf,
)
from posterity.families.base import EVIDENCE_CHUNK, Family
from posterity.numerics.arrays import Floats, as_positive, elementwise
from posterity.statistics import Events


class RateFamily(Family[Gamma, Events]):
    """Any likelihood ∝ λ^events exp(-λ exposure), whose posterior is a Gamma."""

    conjugate = Gamma
    parameter = "rate"
    bounds = (0.0, np.inf)
    flat = Gamma._of(1, 0, proper=False)
    remedy = "gamma(1,1)"

    def conjugate_posterior(self, prior: Gamma, statistics: Events) -> Gamma:
        shape, rate = prior.shape + statistics.events, prior.rate + statistics.exposure
        if not prior.proper:
            self.require_proper(prior, rate > 0, "the exposure is zero")
            self.require_proper(prior, shape > 0, "there are zero events")
        return Gamma._of(shape, rate)

    def mle(self, statistics: Events) -> Floats:
        return statistics.events / statistics.exposure


class PoissonFamily(RateFamily):
    """y events over an exposure t, with y ~ Poisson(λ t). Under the prior Gamma(a, rate b)::

        posterior = Gamma(a + y, b + t)
        evidence  = Γ(a + y) / (Γ(a) y!) · b^a t^y / (b + t)^(a + y)

    Example:
        >>> POISSON.posterior(POISSON.prior(), Events.checked(3, 10))
        Gamma(3.5, 10)

    Source:
        Gelman et al. (2013), Bayesian Data Analysis, 3rd ed., section 2.6.
    """

    likelihood = "Poisson events over an exposure"
    named = MappingProxyType(
        {
            "jeffreys": Gamma._of(0.5, 0, proper=False),
            "uniform": RateFamily.flat,
            "haldane": Gamma._of(0, 0, proper=False),
        }
    )

    def conjugate_evidence(self, prior: Gamma, statistics: Events) -> Floats:
        values = statistics.events, prior.shape, prior.rate, statistics.exposure
        return elementwise(negative_binomial_logpmf, *values, chunk=EVIDENCE_CHUNK)

    def log_likelihood(self, value: Floats, statistics: Events) -> Floats:
        return poisson_logpmf(statistics.events, value * statistics.exposure)

    def design(self, exposure: Any = 1) -> tuple[Floats, ...]:
        return (as_positive(exposure, "exposure"),)

    def conjugate_predictive(self, belief: Gamma, *design: Floats) -> NegativeBinomial:
        return NegativeBinomial._of(belief.shape, belief.rate / design[0])

    def sampling(self, value: Floats, *design: Floats) -> Poisson:
        return Poisson._of(value * design[0])


POISSON = PoissonFamily()
