"""The Gamma distribution, for a positive rate."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import ExponentialTails, log_gamma_offset
from posterity.distributions.links import LOG
from posterity.numerics.arrays import Floats, as_positive, elementwise
from posterity.numerics.special import MAX_EXPONENT, digamma_minus_log, log_gamma_peak


class Gamma(Parametric, ExponentialTails):
    """The density rate^shape x^(shape-1) exp(-rate·x) / Γ(shape). Its mean is shape / rate."""

    shape: Floats
    rate: Floats
    _parameters = ("shape", "rate")
    _link = LOG

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        self._store(as_positive(shape, "shape"), as_positive(rate, "rate"))

    def _mean(self) -> Floats:
        return self.shape / self.rate

    def _var(self) -> Floats:
        return self.shape / self.rate / self.rate

    def _moment(self, power: int) -> Floats:
        steps = range(power) if power > 0 else range(power, 0)
        product = np.prod([(self.shape + k) / self.rate for k in steps], axis=0)
        return np.where(self.shape + power > 0, product ** np.sign(power), np.inf)

    def _mode(self) -> Floats:
        return np.maximum(self.shape - 1, 0) / self.rate

    def _entropy(self) -> Floats:
        return self._centre - self._log_peak - (self.shape - 1) * digamma_minus_log(self.shape)

    @cached_property
    def _centre(self) -> Floats:
        return np.log(self.shape / self.rate)

    @cached_property
    def _log_peak(self) -> Floats:
        return log_gamma_peak(self.shape)

    def _link_logpdf(self, z: Floats) -> Floats:
        offset = z - self._centre
        return self._log_peak + self.shape * (offset - np.expm1(offset))

    def _log_density_factors(self, centre: Floats, offsets: Floats) -> tuple[Floats, Floats]:
        """As `Beta._log_density_factors`."""
        growth = np.expm1(np.minimum(offsets, 0.5 * MAX_EXPONENT))
        return (
            np.stack([self._link_logpdf(centre), self.shape, -self.rate * np.exp(centre)], axis=2),
            np.stack([np.ones_like(offsets), offsets, growth], axis=1),
        )

    def _link_slope(self, z: Floats) -> Floats:
        return -self.shape * np.expm1(z - self._centre)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        limit = np.where(self.shape < 1, np.inf, -np.inf)
        return np.where(x == 0, np.where(self.shape == 1, np.log(self.rate), limit), -np.inf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        log_scaled = z + np.log(self.rate)
        function = special.gammaincc if upper else special.gammainc
        tail = elementwise(function, self.shape, self.shape * np.exp(z - self._centre))
        # Where x underflows, the tail is an exponential in z, which a tiny shape keeps large.
        beyond = log_scaled < -MAX_EXPONENT
        if not beyond.any():
            return tail
        log_below = self.shape * log_scaled - special.gammaln(self.shape + 1)
        return np.where(beyond, -np.expm1(log_below) if upper else np.exp(log_below), tail)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._centre + log_gamma_offset(scores / np.sqrt(self.shape))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        inverse = special.gammainccinv if upper else special.gammaincinv
        return elementwise(inverse, self.shape, p) / self.rate

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.standard_gamma(self.shape, shape) / self.rate

    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats.gamma`."""
        from scipy import stats

        return stats.gamma(self.shape, scale=1 / self.rate)
