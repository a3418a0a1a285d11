"""A mean, from normal measurements whose standard deviation is known."""

from types import MappingProxyType
from typing import Any

import numpy as np

from posterity.distributions.normal import Normal
from posterity.errors import InputError
from posterity.families.base import FLAT_MEAN, Family
from posterity.numerics.arrays import Floats, as_positive, quiet
from posterity.statistics import Estimates


class NormalMeanFamily(Family[Normal, Estimates]):
    """An estimate y ~ Normal(μ, se). Under the prior Normal(m, s), with w = s² / (s² + se²)::

        posterior = Normal(m + w (y - m), √w se)
        evidence  = Normal(m, √(s² + se²)).pdf(y)

    Args:
        sd: That of a new measurement, if the predictive is to have a default.

    Example:
        >>> NORMAL_MEAN.posterior(Normal(0, 3), Estimates.checked(25, 4))
        Normal(9, 2.4)

    Source:
        Gelman et al. (2013), Bayesian Data Analysis, 3rd ed., section 2.5.
    """

    conjugate = Normal
    likelihood = "Normal measurements with a known standard deviation"
    parameter = "mean"
    flat = Normal._of(0, np.inf, proper=False)
    named = MappingProxyType(dict.fromkeys(("flat", "jeffreys", "uniform", "reference"), flat))
    remedy = "normal(0,10)"

    def __init__(self, sd: Floats | None = None) -> None:
        self.sd = sd

    @quiet
    def conjugate_posterior(self, prior: Normal, statistics: Estimates) -> Normal:
        estimate, se = statistics.estimate, statistics.se
        if not prior.proper:
            self.require_proper(prior, se < np.inf, "there are no observations")
        # Ratios, not precisions, so that either spread may be infinite or tiny.
        to_data, to_prior = np.hypot(1, se / prior.sd) ** -2, np.hypot(1, prior.sd / se) ** -2
        narrow, wide = np.minimum(se, prior.sd), np.maximum(se, prior.sd)
        mean = to_data * estimate + to_prior * prior.loc
        return Normal._of(mean, narrow / np.hypot(1, narrow / wide))

    def conjugate_evidence(self, prior: Normal, statistics: Estimates) -> Floats:
        widened = Estimates(statistics.estimate, np.hypot(statistics.se, prior.sd))
        return self.log_likelihood(prior.loc, widened)

    def shared_evidence(
        self, prior: Normal, statistics: Estimates
    ) -> tuple[frozenset[str], Floats]:
        return frozenset({FLAT_MEAN}), np.zeros(statistics.batch_shape)

    def log_likelihood(self, value: Floats, statistics: Estimates) -> Floats:
        log_density = Normal._of(value, statistics.se)._link_logpdf(statistics.estimate)
        return np.where(statistics.se < np.inf, log_density, 0.0)

    def mle(self, statistics: Estimates) -> Floats:
        return np.where(statistics.se < np.inf, statistics.estimate, np.nan)

    def design(self, sd: Any = None) -> tuple[Floats, ...]:
        sd = self.sd if sd is None else sd
        if sd is None:
            raise InputError("The measurements have different sd. Give the new one's with sd=.")
        return (as_positive(sd, "sd"),)

    def conjugate_predictive(self, belief: Normal, *design: Floats) -> Normal:
        return Normal._of(belief.loc, np.hypot(belief.sd, design[0]))

    def sampling(self, value: Floats, *design: Floats) -> Normal:
        return Normal._of(value, design[0])


NORMAL_MEAN = NormalMeanFamily()
