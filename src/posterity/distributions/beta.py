"""The Beta distribution, for a rate between 0 and 1."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution
from posterity.distributions.beta_tails import logit_cdf, ordinary_quantile
from posterity.distributions.continuous import ExponentialTails, log_gamma_offset
from posterity.distributions.large_batches import Standardised
from posterity.distributions.links import LOGIT
from posterity.distributions.region import Pieces, merge_pieces
from posterity.distributions.unimodal import LevelPairs, pair_share
from posterity.numerics.arrays import Floats, as_positive, elementwise, require
from posterity.numerics.special import (
    MAX_EXPONENT,
    digamma_minus_log,
    expit,
    log_gamma_peak,
)

_HPD_REACH = 0.75
_LARGEST = 1e20


def _as_shape(values: ArrayLike, name: str) -> Floats:
    shape = as_positive(values, name)
    require(shape <= _LARGEST, name, shape, f"at most {_LARGEST:g}, or a Point for a known rate")
    return shape


class Beta(Standardised, LevelPairs, ExponentialTails):
    """The density x^(a-1) (1-x)^(b-1) / B(a, b) on (0, 1).

    Example:
        >>> print("{:.4f} {:.4f}".format(*Beta(3, 9).interval(0.95)))
        0.0602 0.5178
    """

    a: Floats
    b: Floats
    _parameters = ("a", "b")
    _link = LOGIT
    _quantile_reach = 1.05

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._store(_as_shape(a, "a"), _as_shape(b, "b"))

    def _mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def _var(self) -> Floats:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    def _moment(self, power: int) -> Floats:
        steps = range(power) if power > 0 else range(power, 0)
        product = np.prod([(self.a + k) / (self.a + self.b + k) for k in steps], axis=0)
        return np.where(self.a + power > 0, product ** np.sign(power), np.inf)

    def _mode(self) -> Floats:
        a, b = self.a, self.b
        # Without a peak inside, the end with the smaller parameter has the higher density.
        end = np.where((a == 1) & (b == 1), 0.5, np.where(a <= b, 0.0, 1.0))
        return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), end)

    def _hpd(self, level: float) -> Pieces:
        low, high = self._interpolate(
            lambda d: d._pair_holding(level), lambda d: d._hpd_ends(level), _HPD_REACH
        )[..., None]
        dips = ((self.a < 1) & (self.b < 1))[..., None]
        if not np.count_nonzero(dips):
            return low, high
        lows = np.concatenate([np.where(dips, 0, low), np.where(dips, high, np.nan)], axis=-1)
        highs = np.concatenate([np.where(dips, low, high), np.where(dips, 1, np.nan)], axis=-1)
        lows, highs = merge_pieces(lows.reshape(-1, 2), highs.reshape(-1, 2))
        return lows.reshape(*self.batch_shape, -1), highs.reshape(*self.batch_shape, -1)

    def _hpd_ends(self, level: float) -> Floats:
        """The ends (2, rows) of a flat batch's region or, if it is U-shaped, of the gap in it."""
        a, b = self.a, self.b
        peaked = np.minimum(a, b) > 1
        if peaked.all():
            return expit(self._pair_holding(level))
        ends, dips = np.empty((2, self.size)), np.maximum(a, b) < 1
        for turning, mass in ((peaked, level), (dips, 1 - level)):
            ends[:, turning] = expit(self[turning]._pair_holding(mass))
        monotone = ~(peaked | dips)
        below = (1 - level) * self[monotone]._mode()
        p = np.stack([below, np.where(a[monotone] > b[monotone], 1.0, below + level)])
        ends[:, monotone] = self[monotone].ppf(p)
        return ends

    def _level_pair(self, width: Floats) -> tuple[Floats, Floats, Floats]:
        shares = self._sides_of_turn
        parts = shares * width
        growth, moves = np.expm1(-parts), shares * pair_share(parts)
        middle = np.log(growth[0] / growth[1])
        return middle - parts[1], middle + parts[0], shares[0] - moves[0] + moves[1]

    @cached_property
    def _sides_of_turn(self) -> Floats:
        """x and 1 - x where the density turns."""
        powers: Floats = np.array([self.a, self.b]) - 1
        return powers / (powers[:1] + powers[1:])

    def _pair_expansion(self) -> tuple[Floats, Floats, Floats]:
        product = self._sides_of_turn[0] * self._sides_of_turn[1]
        return 1 / (self.a - 1) + 1 / (self.b - 1), 1 - product, 3 - 39 * product

    def _standard_form(self) -> tuple[Floats, ...]:
        spread = np.sqrt(1 / self.a + 1 / self.b)
        return self._centre, spread, spread, self._mean()

    @classmethod
    def _at_coordinates(cls, *coordinates: Floats) -> Self:
        spread, mean = coordinates
        return cls._of(1 / (spread * spread * (1 - mean)), 1 / (spread * spread * mean))

    def _divergence(self, prior: Distribution) -> Floats:
        if not isinstance(prior, Beta):
            return super()._divergence(prior)
        more_a, more_b = self.a - prior.a, self.b - prior.b
        gain: Floats = (
            self._log_peak
            - prior._link_logpdf(self._centre)
            + more_a * digamma_minus_log(self.a)
            + more_b * digamma_minus_log(self.b)
            - (more_a + more_b) * digamma_minus_log(self.a + self.b)
        )
        return gain

    def _entropy(self) -> Floats:
        a, b, total = self.a, self.b, self.a + self.b
        entropy: Floats = (
            np.log(a / total)
            + np.log(b / total)
            - self._log_peak
            - (a - 1) * digamma_minus_log(a)
            - (b - 1) * digamma_minus_log(b)
            + (total - 2) * digamma_minus_log(total)
        )
        return entropy

    @cached_property
    def _centre(self) -> Floats:
        return np.log(self.a / self.b)

    @cached_property
    def _log_peak(self) -> Floats:
        a, b, total = log_gamma_peak(np.array([self.a, self.b, self.a + self.b]))
        peak: Floats = a + b - total
        return peak

    def _link_logpdf(self, z: Floats) -> Floats:
        logs, bend = self._features(self._centre, z)
        logs *= np.minimum(self.a, self.b)
        bend *= self.a + self.b
        logs -= bend
        logs += self._log_peak
        return logs

    def _coefficients(self, about: Floats) -> tuple[Floats, Floats]:
        return np.where(np.signbit(about), self.a, self.b), -(self.a + self.b)

    @staticmethod
    def _features(about: Floats, z: Floats) -> tuple[Floats, Floats]:
        # Measured from the rarer outcome's side, so that huge counts cancel no digits.
        toward_half = z - about
        toward_half *= np.copysign(1.0, -about)
        bounded = np.minimum(toward_half, MAX_EXPONENT)
        bend = np.log1p(np.expm1(bounded) * (1 / (1 + np.exp(abs(about)))))
        bend += toward_half - bounded
        return toward_half, bend

    def _link_slope(self, z: Floats) -> Floats:
        return self.a * expit(-z) - self.b * expit(z)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        near, far = np.where(x == 0, self.a, self.b), np.where(x == 0, self.b, self.a)
        limit = np.where(near == 1, np.log(far), np.where(near < 1, np.inf, -np.inf))
        return np.where((x == 0) | (x == 1), limit, -np.inf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        if upper:
            return elementwise(logit_cdf, self.b, self.a, -z)
        return elementwise(logit_cdf, self.a, self.b, z)

    def _mass_outside(self, low: Floats, high: Floats) -> Floats:
        shapes = np.array([self.a, self.b])
        below, above = logit_cdf(shapes, shapes[::-1], np.array([low, -high]))
        return np.asarray(below + above)

    def _landmarks(self, scores: Floats) -> Floats:
        # The logit is a difference of two log-gamma variables, whose spreads add in quadrature.
        scaled = np.array([scores / np.sqrt(self.a), scores / -np.sqrt(self.b)])
        from_a, from_b = log_gamma_offset(scaled)
        spread = np.sqrt(from_a * from_a + from_b * from_b)
        marks: Floats = self._centre + np.sign(scores) * spread
        return marks

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        a, b = self.a, self.b
        lower = 1 - p if upper else p
        x = np.asarray(elementwise(ordinary_quantile, a, b, lower))
        unsolved = np.isnan(x)
        if np.count_nonzero(unsolved):
            positions, p, _ = self._align(p)
            chosen = unsolved.reshape(-1)
            x[unsolved] = expit(self._take(positions[chosen])._link_quantile(p[chosen], upper))
        return x

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.beta(self.a, self.b, shape)

    def _frozen(self, stats: Any) -> Any:
        return stats.beta(self.a, self.b)
