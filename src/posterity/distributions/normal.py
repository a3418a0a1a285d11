"""The normal distribution."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.unimodal import Symmetric
from posterity.numerics.arrays import Floats, as_finite, as_positive, elementwise
from posterity.numerics.special import HALF_LOG_2PI


class Normal(Parametric, Symmetric, Continuous):
    """The normal distribution with a mean (kept as `loc`) and a standard deviation `sd`."""

    loc: Floats
    sd: Floats
    _parameters = ("loc", "sd")

    def __init__(self, mean: ArrayLike, sd: ArrayLike) -> None:
        self._store(as_finite(mean, "mean"), as_positive(sd, "sd"))

    def _mean(self) -> Floats:
        return self.loc

    def _var(self) -> Floats:
        return self.sd * self.sd

    def _mode(self) -> Floats:
        return self.loc

    def _entropy(self) -> Floats:
        return np.log(self.sd) + (HALF_LOG_2PI + 0.5)

    def _divergence(self, prior: Distribution) -> Floats:
        if not isinstance(prior, Normal):
            return super()._divergence(prior)
        ratio, shift = self.sd / prior.sd, (self.loc - prior.loc) / prior.sd
        return 0.5 * (ratio * ratio - 1 + shift * shift) - np.log(ratio)

    def _link_logpdf(self, z: Floats) -> Floats:
        score = (z - self.loc) / self.sd
        return -0.5 * score * score - (np.log(self.sd) + HALF_LOG_2PI)

    def _score(self, z: Floats, upper: bool) -> Floats:
        return (self.loc - z if upper else z - self.loc) / self.sd

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return elementwise(special.ndtr, self._score(z, upper), chunk=1 << 16)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        return elementwise(special.log_ndtr, self._score(z, upper), chunk=1 << 16)

    def _landmarks(self, scores: Floats) -> Floats:
        return self.loc + self.sd * scores

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return self._landmarks(-special.ndtri(p) if upper else special.ndtri(p))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.normal(self.loc, self.sd, shape)

    def _frozen(self, stats: Any) -> Any:
        return stats.norm(self.loc, self.sd)
