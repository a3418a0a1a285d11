"""Student's t distribution, for a mean whose variance is unknown."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.beta import Beta
from posterity.distributions.large_batches import Standardised
from posterity.distributions.unimodal import Symmetric
from posterity.numerics.arrays import Floats, as_finite, as_positive, elementwise
from posterity.numerics.special import (
    HALF_LOG_2PI,
    LOG_HALF,
    digamma_minus_log,
    softplus,
    stirling_remainder,
)

_MAX_PANELS_A_SIDE = 64


class StudentT(Symmetric, Standardised):
    """The density proportional to (1 + t²/df)^(-(df+1)/2), where t = (x - loc) / scale."""

    df: Floats
    loc: Floats
    scale: Floats
    _parameters = ("df", "loc", "scale")
    _quantile_reach = 0.5

    def __init__(self, df: ArrayLike, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0) -> None:
        self._store(as_positive(df, "df"), as_finite(loc, "loc"), as_positive(scale, "scale"))

    def _mean(self) -> Floats:
        return np.where(self.df > 1, self.loc, np.nan)

    def _var(self) -> Floats:
        return np.where(self.df > 2, self.scale * self.scale * self.df / (self.df - 2), np.inf)

    def _moment(self, power: int) -> Floats:
        if power == 1:
            return self._mean()
        if power == 2:
            return self._var() + self.loc * self.loc
        divergent = np.nan if power % 2 else np.inf
        if power < 0:
            return np.full(self.batch_shape, divergent)
        return np.where(self.df > power, super()._moment(power), divergent)

    def _mode(self) -> Floats:
        return self.loc

    def _standard_form(self) -> tuple[Floats, ...]:
        return self.loc, self.scale, 1 / self.df

    @classmethod
    def _at_coordinates(cls, *coordinates: Floats) -> Self:
        return cls._of(1 / coordinates[0], 0.0, 1.0)

    def _entropy(self) -> Floats:
        half = 0.5 * self.df
        gap = digamma_minus_log(half + 0.5) - digamma_minus_log(half) + np.log1p(1 / self.df)
        return (half + 0.5) * gap - self._log_peak

    @cached_property
    def _log_peak(self) -> Floats:
        half = 0.5 * self.df
        remainders = stirling_remainder(np.array([half + 0.5, half]))
        peak: Floats = half * np.log1p(1 / self.df) + (remainders[0] - remainders[1])
        return peak - (HALF_LOG_2PI + 0.5) - np.log(self.scale)

    def _log_odds(self, z: Floats) -> Floats:
        """log(t²/df), which is the logit of a Beta(½, df/2) variable."""
        log_odds: Floats = 2 * np.log(abs(z - self.loc) / self.scale) - np.log(self.df)
        return log_odds

    def _link_logpdf(self, z: Floats) -> Floats:
        return self._log_peak - 0.5 * (self.df + 1) * softplus(self._log_odds(z))

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        t = (self.loc - z if upper else z - self.loc) / self.scale
        tail = elementwise(special.stdtr, self.df, t)
        far = abs(t) > 1e150  # where SciPy's t² overflows
        return np.where(far, np.exp(self._link_log_tail(z, upper)), tail) if far.any() else tail

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        outer = LOG_HALF + Beta._of(0.5, 0.5 * self.df)._link_log_tail(self._log_odds(z), True)
        return np.where((z > self.loc) == upper, outer, np.log1p(-np.exp(outer)))

    def _spread(self, scores: Floats) -> Floats:
        """Roughly |t| at normal scores (Wallace 1959)."""
        growth = np.expm1(scores * scores / self.df)
        return np.minimum(np.sqrt(self.df * growth), 1e150)

    def _landmarks(self, scores: Floats) -> Floats:
        return self.loc + self.scale * np.sign(scores) * self._spread(scores)

    def _edges(self) -> Floats:
        # A power-law tail wants panels that widen geometrically.
        reach = np.arcsinh(self._spread(np.array(8.0)))[..., None]
        count = int(min(max(reach.max(initial=0) / 1.2, 4), _MAX_PANELS_A_SIDE))
        t = np.sinh(reach * (np.arange(-count, count + 1) / count))
        edges: Floats = self.loc[..., None] + self.scale[..., None] * t
        return edges

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        t = elementwise(special.stdtrit, self.df, p)
        far = ~(abs(t) < 1e10) | (p < 1e-100)
        if np.count_nonzero(far):
            log_odds = Beta._of(0.5, 0.5 * self.df)._link_quantile(2 * np.minimum(p, 1 - p), True)
            t = np.where(far, np.sign(p - 0.5) * np.sqrt(self.df) * np.exp(0.5 * log_odds), t)
        return self.loc + self.scale * (-t if upper else t)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self.loc + self.scale * rng.standard_t(self.df, shape)

    def _frozen(self, stats: Any) -> Any:
        return stats.t(self.df, self.loc, self.scale)
