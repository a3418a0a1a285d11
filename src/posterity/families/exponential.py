"""A hazard rate, from waiting times that may be censored."""

from types import MappingProxyType
from typing import Any

import numpy as np
from scipy import special

from posterity.distributions.exponential import Exponential, Lomax
from posterity.distributions.gamma import Gamma
from posterity.distributions.mixture import Mixture
from posterity.distributions.truncated import Truncated
from posterity.distributions.uniform import Uniform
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
        log_density = special.xlogy(statistics.events, value) - value * statistics.exposure
        return np.where(value == np.inf, np.inf, log_density)  # the MLE when all times are zero

    def predictive(self, belief: Any, *design: Floats) -> Any:
        predictive = super().predictive(belief, *design)
        if not isinstance(belief, Uniform | Truncated):
            return predictive
        # Rates near zero give a power tail, which can make a moment infinite. No finite set of
        # nodes has one, so a Lomax of negligible weight carries it.
        shape = getattr(belief.base, "shape", 1) if isinstance(belief, Truncated) else 1
        tail = Lomax._of(shape, 1 / belief.high)
        log_weights = np.stack(
            np.broadcast_arrays(0.0, np.where(belief.low > 0, -np.inf, -600)), -1
        )
        return Mixture._of([predictive[..., None], tail[..., None]], log_weights)

    def conjugate_predictive(self, belief: Gamma, *design: Floats) -> Lomax:
        return Lomax._of(belief.shape, belief.rate)

    def sampling(self, value: Floats, *design: Floats) -> Exponential:
        return Exponential(value)


EXPONENTIAL = ExponentialFamily()
