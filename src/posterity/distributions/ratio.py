"""The ratio of two independent quantities."""

import numpy as np

from posterity.distributions.combination import Combination, gap_landmarks, rough_quantiles
from posterity.distributions.expectation import log_tail_at
from posterity.distributions.links import IDENTITY, LOG, LOGIT, Link
from posterity.numerics.arrays import Floats
from posterity.numerics.special import softplus


class Ratio(Combination):
    """A / B, for independent A and B of any sign."""

    def _partner(self, own: Floats, link: Link, z: Floats, of_a: bool) -> tuple[Floats, Link]:
        x = link.from_real(own)
        return (x / z if of_a else x * z), IDENTITY

    def _log_slopes(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return np.log(abs(b)), 2 * np.log(abs(b)) - np.log(abs(a))

    def _log_tail_given(
        self, own: Floats, link: Link, z: Floats, of_a: bool, upper: bool
    ) -> Floats:
        partner = self._partner(own, link, z, of_a)[0]
        if not of_a:
            logs, falls = log_tail_at(self.a, partner, IDENTITY, upper), link.from_real(own) < 0
            return (
                np.where(falls, log_tail_at(self.a, partner, IDENTITY, not upper), logs)
                if falls.any()
                else logs
            )
        # X lies beyond z, as seen from zero, when B lies between zero and the partner.
        partner, zero = np.where(np.isnan(partner), 0.0, partner), np.zeros(self.batch_shape)
        below = self.b._tail(partner, False), self.b._tail(zero, False)
        above = self.b._tail(partner, True), self.b._tail(zero, True)
        between = np.where(np.maximum(*below) < 0.5, np.subtract(*below), np.subtract(*above))
        outside = np.minimum(*below) + np.minimum(*above)
        return np.log(np.where(np.signbit(z) != upper, abs(between), outside))

    def _width_from(self, of_a: bool) -> Floats:
        low, high = rough_quantiles(self.a if of_a else self.b, np.array([[-1.0], [1.0]]), IDENTITY)
        return np.asarray((high - low) / abs(high + low))

    def _marks_of(self, z: Floats, link: Link, of_a: bool) -> Floats:
        marks = super()._marks_of(z, link, of_a)
        # The integrands jump where B changes sign.
        return np.concatenate([marks, link.to_real(np.zeros_like(marks[:, :1]))], axis=1)

    def _support(self) -> tuple[Floats, Floats]:
        (a_low, a_high), (b_low, b_high) = self._range
        b_high = np.where(b_high == 0, -0.0, b_high)
        corners = np.array([a / b for a in (a_low, a_high) for b in (b_low, b_high)])
        crosses = (b_low < 0) & (b_high > 0)
        return (
            np.where(crosses, -np.inf, np.fmin.reduce(corners)),
            np.where(crosses, np.inf, np.fmax.reduce(corners)),
        )

    def _landmarks(self, scores: Floats) -> Floats:
        """The delta method, which only has to start a search."""
        a, a_beside, b, b_beside = (
            rough_quantiles(part, np.full_like(scores, score), IDENTITY)
            for part in (self.a, self.b)
            for score in (0.0, 1.0)
        )
        size = np.hypot(b, b_beside - b)
        centre = a * (b / size) / size
        marks: Floats = centre + scores * np.hypot(a_beside - a, centre * (b_beside - b)) / size
        return marks

    def _inverse_moment(self, order: int) -> Floats:
        """E[B^-order], which diverges if B has any density at zero."""
        low, high = self._range[1]
        sign = np.where(low >= 0, 1.0, np.where(high <= 0, -1.0, np.nan))
        divergent = np.inf * sign if order % 2 else np.full(self.batch_shape, np.inf)
        reaches_zero = np.asarray(self.b._logpdf(np.zeros(self.batch_shape)) > -np.inf)
        moment = np.array(divergent)
        if not reaches_zero.all():
            moment[~reaches_zero] = self.b[~reaches_zero]._moment(-order)
        return moment

    def _mean(self) -> Floats:
        return self.a._mean() * self._inverse_moment(1)

    def _var(self) -> Floats:
        first, second = self._inverse_moment(1), self._inverse_moment(2)
        spread = np.array(second - first * first)
        # For a narrow B that difference has no digits left, so its integral is taken directly.
        narrow = np.asarray(spread < 1e-6 * second) & np.isfinite(second)
        if narrow.any():
            mean = first[narrow]
            spread[narrow] = self.b[narrow]._expect(
                lambda rows, z, link: (1 / link.from_real(z) - mean[rows]) ** 2,
            )
        variance = self.a._var() * second + self.a._mean() ** 2 * spread
        return np.where(np.isinf(second) | np.isinf(self.a._var()), np.inf, variance)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self.a._sample(shape, rng) / self.b._sample(shape, rng)


class PositiveRatio(Ratio):
    """A / B for positive A and B, whose logarithm is a difference of logarithms."""

    _link = LOG

    def _partner(self, own: Floats, link: Link, z: Floats, of_a: bool) -> tuple[Floats, Link]:
        step = -z if of_a else z
        if link == LOG:
            return own + step, LOG
        if not self._between_rates(link, of_a):
            return LOG.to_real(link.from_real(own)) + step, LOG
        # In logs, rates near 0 and rates near 1 both keep their digits.
        log_rate = step - softplus(-own)
        return log_rate - np.log(np.maximum(-np.expm1(log_rate), 0)), LOGIT

    def _log_slopes(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return np.log(a), np.log(b)

    _log_tail_given = Combination._log_tail_given
    _width_from = Combination._width_from

    def _landmarks(self, scores: Floats) -> Floats:
        return gap_landmarks(self.a, self.b, scores, LOG)
