"""A mean and a variance, from normal measurements."""

from types import MappingProxyType

import numpy as np
from scipy import special

from posterity.distributions.normal import Normal
from posterity.distributions.normal_inverse_gamma import NormalInverseGamma
from posterity.distributions.student_t import StudentT
from posterity.families.base import FLAT_LOG_VARIANCE, FLAT_MEAN, Family
from posterity.numerics.arrays import Floats, Mask
from posterity.numerics.special import HALF_LOG_2PI, log_rising_factorial
from posterity.statistics import Moments

_REFERENCE = NormalInverseGamma._of(0, 0, -0.5, 0, proper=False)  # 1/σ²
_UNIFORM = NormalInverseGamma._of(0, 0, -1.5, 0, proper=False)


class NormalFamily(Family[NormalInverseGamma, Moments]):
    """n values with mean ȳ and centred squares S. Under NormalInverseGamma(m, κ, a, b)::

        gain      = (S + κ n (ȳ - m)² / (κ + n)) / 2
        posterior = NormalInverseGamma(m + n (ȳ - m) / (κ + n), κ + n, a + n/2, b + gain)
        evidence  = (2π)^(-n/2) √(κ / (κ + n)) · Γ(a + n/2) / Γ(a) · b^a / (b + gain)^(a + n/2)

    The evidence is the density of the values themselves.

    Source:
        Murphy (2007), "Conjugate Bayesian analysis of the Gaussian distribution", section 6.
    """

    conjugate = NormalInverseGamma
    is_density_of_rows = True
    likelihood = "Normal measurements with an unknown mean and variance"
    parameter = "mean and variance"
    parameters = 2
    named = MappingProxyType({"reference": _REFERENCE, "jeffreys": _REFERENCE, "uniform": _UNIFORM})
    remedy = "normal-inverse-gamma(0,1,2,2)"

    def conjugate_posterior(
        self, prior: NormalInverseGamma, statistics: Moments
    ) -> NormalInverseGamma:
        count = statistics.count
        kappa, shape = prior.kappa + count, prior.shape + 0.5 * count
        if not prior.proper:
            too_few = f"it needs at least {1 - 2 * prior.shape:g} observations"
            self.require_proper(prior, shape > 0, too_few)
            varied = statistics.squares > 0
            self.require_proper(prior, varied, "all values are equal, so their variance is zero")
        loc = prior.loc + count / kappa * (statistics.mean - prior.loc)
        return NormalInverseGamma._of(loc, kappa, shape, prior.scale + _gain(prior, statistics))

    def conjugate_evidence(self, prior: NormalInverseGamma, statistics: Moments) -> Floats:
        count, gain = statistics.count, _gain(prior, statistics)
        log_evidence: Floats = (
            log_rising_factorial(prior.shape, 0.5 * count)
            - prior.shape * np.log1p(gain / prior.scale)
            - count * (0.5 * np.log(prior.scale + gain) + HALF_LOG_2PI)
            - 0.5 * np.log1p(count / prior.kappa)
        )
        return log_evidence

    def shared_evidence(
        self, prior: NormalInverseGamma, statistics: Moments
    ) -> tuple[frozenset[str], Floats] | None:
        if prior != _REFERENCE:
            return None
        half_df = 0.5 * (statistics.count - 1)
        log_integral = special.gammaln(half_df) - half_df * np.log(np.pi * statistics.squares)
        parts = frozenset({FLAT_MEAN, FLAT_LOG_VARIANCE})
        return parts, log_integral - 0.5 * np.log(statistics.count)

    def log_likelihood(self, value: Floats, statistics: Moments) -> Floats:
        mean, variance, count = value[..., 0], value[..., 1], statistics.count
        squares = statistics.squares + count * (statistics.mean - mean) ** 2
        log_density = -0.5 * squares / variance - count * (0.5 * np.log(variance) + HALF_LOG_2PI)
        return np.where(variance > 0, log_density, np.inf)

    def is_possible(self, value: Floats) -> Mask:
        return value[..., 1] > 0

    def mle(self, statistics: Moments) -> Floats:
        return np.stack([statistics.mean, statistics.squares / statistics.count], axis=-1)

    def conjugate_predictive(self, belief: NormalInverseGamma, *design: Floats) -> StudentT:
        return belief._mixed_over_variance(1 + 1 / belief.kappa)

    def sampling(self, value: Floats, *design: Floats) -> Normal:
        return Normal._of(value[..., 0], np.sqrt(value[..., 1]))


def _gain(prior: NormalInverseGamma, statistics: Moments) -> Floats:
    weight = statistics.count * (prior.kappa / (prior.kappa + statistics.count))
    return 0.5 * (statistics.squares + weight * (statistics.mean - prior.loc) ** 2)


NORMAL = NormalFamily()
