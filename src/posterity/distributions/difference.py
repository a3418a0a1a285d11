"""The difference of two independent quantities."""

import numpy as np

from posterity.distributions.combination import Combination, gap_landmarks
from posterity.distributions.links import IDENTITY, LOGIT, Link
from posterity.distributions.point import Point
from posterity.numerics.arrays import Floats
from posterity.numerics.special import expit


class Difference(Combination):
    """A - B, for independent A and B."""

    def _partner(self, own: Floats, link: Link, z: Floats, of_a: bool) -> tuple[Floats, Link]:
        shift = -z if of_a else z
        if not self._between_rates(link, of_a):
            return link.from_real(own) + shift, IDENTITY
        # Moving a rate and its complement separately keeps the digits of rates near 1.
        moved = np.log(np.maximum(expit(own) + shift, 0) / np.maximum(expit(-own) - shift, 0))
        return np.where(shift == 0, own, moved), LOGIT

    def _shift(self, z: Floats) -> float:
        return float(abs(z).max(initial=0.0))

    def _log_slopes(self, a: Floats, b: Floats) -> tuple[float, float]:
        return 0.0, 0.0

    def _support(self) -> tuple[Floats, Floats]:
        (a_low, a_high), (b_low, b_high) = self._range
        return a_low - b_high, a_high - b_low

    def _landmarks(self, scores: Floats) -> Floats:
        return gap_landmarks(self.a, self.b, scores, IDENTITY)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if isinstance(self.b, Point):
            return self.a._quantile(p, upper) - self.b.value
        return super()._quantile(p, upper)

    def _mean(self) -> Floats:
        return self.a._mean() - self.b._mean()

    def _var(self) -> Floats:
        return self.a._var() + self.b._var()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self.a._sample(shape, rng) - self.b._sample(shape, rng)
