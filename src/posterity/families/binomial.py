"""A rate from successes out of trials."""

from types import MappingProxyType
from typing import Any

import numpy as np

from posterity.distributions.beta import Beta
from posterity.distributions.binomial import (
    BetaBinomial,
    Binomial,
    beta_binomial_logpmf,
    binomial_logpmf,
)
from posterity.families.base import EVIDENCE_CHUNK, Family
from posterity.numerics.arrays import Floats, elementwise
from posterity.statistics import Trials

_ONE_SIDED = "there are zero successes or zero failures"


class BinomialFamily(Family[Beta, Trials]):
    """y successes in n trials. Under the prior Beta(a, b)::

        posterior = Beta(a + y, b + n - y)
        evidence  = C(n, y) B(a + y, b + n - y) / B(a, b)

    Example:
        >>> BINOMIAL.posterior(BINOMIAL.prior("beta(2,3)"), Trials.checked(7, 20))
        Beta(9, 16)

    Source:
        Gelman et al. (2013), Bayesian Data Analysis, 3rd ed., section 2.4.
    """

    conjugate = Beta
    likelihood = "Binomial successes out of trials"
    parameter = "rate"
    bounds = (0.0, 1.0)
    flat = Beta._of(1, 1)
    named = MappingProxyType(
        {"uniform": flat, "jeffreys": Beta._of(0.5, 0.5), "haldane": Beta._of(0, 0, proper=False)}
    )
    remedy = "jeffreys"

    def conjugate_posterior(self, prior: Beta, statistics: Trials) -> Beta:
        a, b = prior.a + statistics.successes, prior.b + statistics.failures
        if not prior.proper:
            self.require_proper(prior, np.minimum(a, b) > 0, _ONE_SIDED)
        return Beta._of(a, b)

    def conjugate_evidence(self, prior: Beta, statistics: Trials) -> Floats:
        counts = statistics.successes, statistics.trials
        return elementwise(beta_binomial_logpmf, *counts, prior.a, prior.b, chunk=EVIDENCE_CHUNK)

    def log_likelihood(self, value: Floats, statistics: Trials) -> Floats:
        return binomial_logpmf(statistics.successes, statistics.trials, value)

    def mle(self, statistics: Trials) -> Floats:
        return statistics.successes / statistics.trials

    def design(self, trials: Any = 1) -> tuple[Floats, ...]:
        return (Trials.checked(0, trials).trials,)

    def conjugate_predictive(self, belief: Beta, *design: Floats) -> BetaBinomial:
        return BetaBinomial._of(design[0], belief.a, belief.b)

    def sampling(self, value: Floats, *design: Floats) -> Binomial:
        return Binomial._of(design[0], value)


BINOMIAL = BinomialFamily()
