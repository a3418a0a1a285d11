"""The probabilities of several categories, and counts drawn from them."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.beta import Beta
from posterity.distributions.gamma import Gamma
from posterity.distributions.joint import Average
from posterity.distributions.joint_parametric import JointParametric
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_positive
from posterity.numerics.matrices import outer, scaled
from posterity.numerics.special import log_gamma_peak, log_sum_exp


class Dirichlet(JointParametric):
    """The density ∝ Π xᵢ^(αᵢ - 1) of probabilities that sum to one. Its marginals are Betas.

    Example:
        >>> Dirichlet([2, 3, 5]).marginal(0)
        Beta(2, 8)
    """

    alpha: Floats
    _parameters = {"alpha": 1}  # noqa: RUF012

    def __init__(self, alpha: ArrayLike) -> None:
        self._store(as_positive(alpha, "alpha"))
        if self.event_shape[0] < 2:
            raise InputError("alpha has one entry, but it needs one for each of two or more.")

    @property
    def _total(self) -> Floats:
        total: Floats = self.alpha.sum(axis=-1)
        return total

    def _marginal(self, name: str | None) -> Beta:
        return Beta._of(self.alpha, sums_after(self.alpha) + sums_after(self.alpha, reverse=True))

    def _cov(self) -> Floats:
        return scaled(1 / (self._total + 1), categorical_cov(self._mean()))

    def _mode(self) -> Floats:
        alpha = self.alpha
        excess = np.maximum(alpha - 1, 0)
        # Without a peak inside, the density is highest at the corner with the largest parameter.
        corner = np.arange(alpha.shape[-1]) == alpha.argmax(axis=-1, keepdims=True)
        flat = (alpha == 1).all(axis=-1, keepdims=True)
        shares = np.where(excess.any(axis=-1, keepdims=True), excess, corner | flat)
        mode: Floats = shares / shares.sum(axis=-1, keepdims=True)
        return mode

    def _entropy(self) -> Floats:
        """Independent Gammas are their sum times these shares, which stretches d - 1 axes."""
        parts, total = Gamma._of(self.alpha, 1), Gamma._of(self._total, 1)
        stretch = (self.event_shape[0] - 1) * special.digamma(self._total)
        entropy: Floats = parts._entropy().sum(axis=-1) - total._entropy() - stretch
        return entropy

    def _blend(self, average: Average) -> Self:
        return self._of(average(lambda part: part.alpha, 1))

    def _sticks(self) -> Beta:
        """Each category's share of itself and the later ones. These are independent."""
        return Beta._of(self.alpha[..., :-1], sums_after(self.alpha)[..., :-1])

    def _divergence(self, prior: Self) -> Floats:
        gain: Floats = self._sticks().information_gain(prior._sticks()).sum(axis=-1)
        return gain

    def _logpdf(self, x: Floats) -> Floats:
        # Independent Gammas given their sum, in which huge parameters cancel no digits.
        parts = Gamma._of(self.alpha, self._total[..., None])._logpdf(x)
        possible = is_simplex(x) & (parts > -np.inf).all(axis=-1)
        return np.where(possible, parts.sum(axis=-1) - log_gamma_peak(self._total), -np.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        # In logs, since a Gamma draw with a tiny shape underflows.
        shape += self.event_shape
        logs = np.log(rng.standard_gamma(self.alpha + 1, shape))
        logs -= rng.standard_exponential(shape) / self.alpha
        return np.exp(logs - log_sum_exp(logs)[..., None])

    def _frozen(self, stats: Any) -> Any:
        return stats.dirichlet(self.alpha)


def is_simplex(x: Floats) -> Any:
    """Whether each vector holds probabilities that sum to one."""
    return (x >= 0).all(axis=-1) & (abs(x.sum(axis=-1) - 1) < 1e-9)


def categorical_cov(p: Floats) -> Floats:
    """The covariance of the indicators of one draw."""
    return p[..., None] * np.eye(p.shape[-1]) - outer(p)


def sums_after(x: Floats, *, reverse: bool = False) -> Floats:
    """The sum of the later (or earlier) entries. Taking each from the total would lose digits."""
    step = 1 if reverse else -1
    sums = np.zeros(x.shape)
    np.cumsum(x[..., ::step][..., :-1], axis=-1, out=sums[..., 1:])
    return sums[..., ::step]
