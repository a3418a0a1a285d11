"""A hazard rate, from waiting times that may be censored."""

from types import MappingProxyType

import numpy as np
from scipy import special

from posterity.distributions.exponential import Exponential, Lomax
from posterity.distributions.gamma import Gamma
from posterity.families.poisson import RateFamily
from posterity.numerics.arrays import Floats
from posterity.numerics.special import log_rising_factorial
from posterity.statistics import Events


class ExponentialFamily(RateFamily):
    """Exponential times with total t, of which d ended in the event. Under Gamma(a, rate b)::

        posterior = Gamma(a + d, b + t)
        evidence  = Γ(a + d) / Γ(a) · b^a / (b + t)^(a + d)

    Source:
        Ibrahim, Chen and Sinha (2001), Bayesian Survival Analysis, section 2.2.
    """

    is_density_of_rows = True
    likelihood = "Exponential waiting times, which may be censored on the right"
    named = MappingProxyType(
        {"jeffreys": Gamma._of(0, 0, proper=False), "uniform": RateFamily.flat}
    )

    def conjugate_evidence(self, prior: Gamma, statistics: Events) -> Floats:
        events, time = statistics.events, statistics.exposure
        log_evidence: Floats = (
            log_rising_factorial(prior.shape, events)
            - prior.shape * np.log1p(time / prior.rate)
            - events * np.log(prior.rate + time)
        )
        return log_evidence

    def log_likelihood(self, value: Floats, statistics: Events) -> Floats:
        return special.xlogy(statistics.events, value) - value * statistics.exposure

    def conjugate_predictive(self, belief: Gamma, *design: Floats) -> Lomax:
        return Lomax._of(belief.shape, belief.rate)

    def sampling(self, value: Floats, *design: Floats) -> Exponential:
        return Exponential(value)


EXPONENTIAL = ExponentialFamily()
