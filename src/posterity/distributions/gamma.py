"""The Gamma distribution, for a positive rate."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import ExponentialTails, log_gamma_offset
from posterity.distributions.large_batches import Standardised
from posterity.distributions.links import LOG
from posterity.distributions.region import Pieces
from posterity.distributions.unimodal import LevelPairs, pair_share
from posterity.numerics.arrays import Floats, as_positive, elementwise
from posterity.numerics.special import (
    MAX_EXPONENT,
    digamma_minus_log,
    log1p_minus,
    log_gamma_peak,
    saddle_point_score,
)

# Beyond this shape SciPy's lower tail fails from 4.5 standard deviations out: by 30% at 1e8.
_SADDLE_POINT_FROM = 2e5
_HPD_REACH = 0.75
_FURTHEST = 600.0  # leaves room below overflow for a coefficient


class Gamma(Standardised, LevelPairs, ExponentialTails):
    """The density rate^shape x^(shape-1) exp(-rate·x) / Γ(shape). Its mean is shape / rate."""

    shape: Floats
    rate: Floats
    _parameters = ("shape", "rate")
    _link = LOG
    _quantile_reach = 1.5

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

    def _hpd(self, level: float) -> Pieces:
        low, high = self._interpolate(
            lambda d: d._pair_holding(level), lambda d: d._hpd_ends(level), _HPD_REACH
        )[..., None]
        return low, high

    def _hpd_ends(self, level: float) -> Floats:
        peaked = self.shape > 1
        if peaked.all():
            return np.exp(self._pair_holding(level))
        ends = np.zeros((2, self.size))
        ends[:, peaked] = np.exp(self[peaked]._pair_holding(level))
        ends[1, ~peaked] = self[~peaked]._quantile(np.array(level), False)
        return ends

    def _level_pair(self, width: Floats) -> tuple[Floats, Floats, Floats]:
        high = np.log((self.shape - 1) / self.rate * width / -np.expm1(-width))
        return high - width, high, pair_share(width)

    def _pair_expansion(self) -> tuple[Floats, float, float]:
        return 1 / (self.shape - 1), 1, 3

    def _standard_form(self) -> tuple[Floats, ...]:
        spread = 1 / np.sqrt(self.shape)
        return self._centre, spread, spread

    @classmethod
    def _at_coordinates(cls, *coordinates: Floats) -> Self:
        shape = coordinates[0] ** -2
        return cls._of(shape, shape)

    def _divergence(self, prior: Distribution) -> Floats:
        if not isinstance(prior, Gamma):
            return super()._divergence(prior)
        gain = self._log_peak - prior._link_logpdf(self._centre)
        return gain + (self.shape - prior.shape) * digamma_minus_log(self.shape)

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

    def _coefficients(self, about: Floats) -> tuple[Floats, Floats]:
        return self.shape, -self.rate * np.exp(about)

    @staticmethod
    def _features(about: Floats, z: Floats) -> tuple[Floats, Floats]:
        offsets = z - about
        return offsets, np.expm1(np.minimum(offsets, _FURTHEST))

    def _link_slope(self, z: Floats) -> Floats:
        return -self.shape * np.expm1(z - self._centre)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        limit = np.where(self.shape < 1, np.inf, -np.inf)
        return np.where(x == 0, np.where(self.shape == 1, np.log(self.rate), limit), -np.inf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        log_scaled = z + np.log(self.rate)
        tail = elementwise(partial(_offset_tail, upper=upper), self.shape, z - self._centre)
        # Where x underflows, the tail is an exponential in z, which a tiny shape keeps large.
        beyond = log_scaled < -MAX_EXPONENT
        if not np.count_nonzero(beyond):
            return tail
        tiny = -np.euler_gamma * self.shape  # log Γ(1 + shape), where that sum rounds to one
        log_factorial = np.where(self.shape < 1e-8, tiny, special.gammaln(self.shape + 1))
        log_below = self.shape * log_scaled - log_factorial
        return np.where(beyond, -np.expm1(log_below) if upper else np.exp(log_below), tail)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._centre + log_gamma_offset(scores / np.sqrt(self.shape))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        inverse = special.gammainccinv if upper else special.gammaincinv
        scaled = elementwise(inverse, self.shape, p)
        x = np.asarray(scaled / self.rate)
        unsolved = (scaled < 1e-290) | (
            (self.shape >= _SADDLE_POINT_FROM) & (abs(p - 0.5) > 0.4999)
        )
        if np.count_nonzero(unsolved):
            positions, p, _ = self._align(p)
            chosen = unsolved.reshape(-1)
            x[unsolved] = np.exp(self._take(positions[chosen])._link_quantile(p[chosen], upper))
        return x

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.standard_gamma(self.shape, shape) / self.rate

    def _frozen(self, stats: Any) -> Any:
        return stats.gamma(self.shape, scale=1 / self.rate)


def _offset_tail(shape: Floats, offset: Floats, upper: bool) -> Floats:
    """A tail at x = mean × exp(offset)."""
    function = special.gammaincc if upper else special.gammainc
    huge = shape >= _SADDLE_POINT_FROM
    if not np.count_nonzero(huge):
        return function(shape, shape * np.exp(offset))
    growth, sd = np.expm1(np.clip(offset, -0.5, 0.5)), np.sqrt(shape)
    score = saddle_point_score(-shape * log1p_minus(growth), sd * growth, 2 / sd)
    expanded = special.ndtr(-score if upper else score)
    return np.where(huge, expanded, function(np.where(huge, 1.0, shape), shape * np.exp(offset)))
