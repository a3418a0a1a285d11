"""A mean vector and a covariance matrix, from rows of normal measurements."""

import numpy as np

from posterity.distributions.mvnormal import MvNormal, MvStudentT
from posterity.distributions.wishart import NormalInverseWishart, stacked
from posterity.families.base import Family
from posterity.numerics.arrays import Floats, Mask
from posterity.numerics.matrices import (
    cholesky,
    diagonal,
    is_positive_definite,
    log_determinant,
    outer,
    root_where_valid,
    scaled,
    whitened,
)
from posterity.numerics.special import HALF_LOG_2PI, log_rising_factorial
from posterity.statistics.vectors import Scatter


class MvNormalFamily(Family[NormalInverseWishart, Scatter]):
    """n rows with mean ȳ and centred products S. Under NormalInverseWishart(m, κ, ν, Ψ)::

        gain      = S + κ n (ȳ - m)(ȳ - m)ᵀ / (κ + n)
        posterior = NormalInverseWishart(m + n (ȳ - m) / (κ + n), κ + n, ν + n, Ψ + gain)
        evidence  = π^(-nd/2) (κ / (κ + n))^(d/2) · Γ_d((ν + n)/2) / Γ_d(ν/2)
                    · |Ψ|^(ν/2) / |Ψ + gain|^((ν + n)/2)

    The reference prior is |Σ|^(-(d + 1)/2).

    Source:
        Murphy (2007), "Conjugate Bayesian analysis of the Gaussian distribution", section 9.
    """

    conjugate = NormalInverseWishart
    is_density_of_rows = True
    likelihood = "Multivariate normal rows with an unknown mean and covariance"
    parameter = "mean and covariance"
    remedy = "normal-inverse-wishart([0,0],1,4,[[1,0],[0,1]])"

    def __init__(self, size: int) -> None:
        zeros = np.zeros((size, size))
        reference = NormalInverseWishart._of(zeros[0], 0, -1, zeros, proper=False)
        self.size = size
        self.parameters = size * (size + 3) // 2
        self.named = {"reference": reference, "jeffreys": reference}

    def conjugate_posterior(
        self, prior: NormalInverseWishart, statistics: Scatter
    ) -> NormalInverseWishart:
        count, kappa = statistics.count, prior.kappa + statistics.count
        if not prior.proper:
            self.require_proper(prior, count > self.size, "there are no more rows than columns")
            varied = is_positive_definite(statistics.products)
            self.require_proper(prior, varied, "a column is constant or a combination of others")
        loc = prior.loc + np.asarray(count / kappa)[..., None] * (statistics.mean - prior.loc)
        scatter = prior.scatter + _gain(prior, statistics)
        return NormalInverseWishart._of(loc, kappa, prior.df + count, scatter)

    def conjugate_evidence(self, prior: NormalInverseWishart, statistics: Scatter) -> Floats:
        count, root = np.asarray(statistics.count), cholesky(prior.scatter)
        halves = 0.5 * (prior.df[..., None] - np.arange(self.size))
        # log |Ψ + gain| - log |Ψ|, which keeps its digits under a strong prior.
        growth = _log_growth(whitened(root, _gain(prior, statistics)))
        log_evidence: Floats = (
            log_rising_factorial(halves, 0.5 * count[..., None]).sum(axis=-1)
            - 0.5 * (prior.df + count) * growth
            - 0.5 * count * (log_determinant(root) + self.size * np.log(np.pi))
            - 0.5 * self.size * np.log1p(count / prior.kappa)
        )
        return log_evidence

    def log_likelihood(self, value: Floats, statistics: Scatter) -> Floats:
        valid, root = root_where_valid(value[..., 1:, :])
        count, gap = statistics.count, statistics.mean - value[..., 0, :]
        squares = diagonal(whitened(root, statistics.products + scaled(count, outer(gap)))).sum(-1)
        log_peak = -0.5 * log_determinant(root) - self.size * HALF_LOG_2PI
        return np.where(valid, count * log_peak - 0.5 * squares, np.inf)

    def is_possible(self, value: Floats) -> Mask:
        return is_positive_definite(value[..., 1:, :])

    def mle(self, statistics: Scatter) -> Floats:
        return stacked(statistics.mean, scaled(1 / statistics.count, statistics.products))

    def conjugate_predictive(self, belief: NormalInverseWishart, *design: Floats) -> MvStudentT:
        return belief._mixed_over_covariance(1 + 1 / belief.kappa)

    def sampling(self, value: Floats, *design: Floats) -> MvNormal:
        return MvNormal._of(value[..., 0, :], value[..., 1:, :])


def _gain(prior: NormalInverseWishart, statistics: Scatter) -> Floats:
    weight = prior.kappa * statistics.count / (prior.kappa + statistics.count)
    return statistics.products + scaled(weight, outer(statistics.mean - prior.loc))


def _log_growth(gain: Floats) -> Floats:
    """log |I + gain|, from the part of each Cholesky pivot that exceeds one."""
    root = cholesky(np.eye(gain.shape[-1]) + gain)
    excess = diagonal(gain) - (np.tril(root, -1) ** 2).sum(axis=-1)
    growth: Floats = np.log1p(excess).sum(axis=-1)
    return growth
