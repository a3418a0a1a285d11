"""Means that take a second measurement of each unit: a covariate, or a denominator."""

from functools import cached_property

import numpy as np
from scipy import special

from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.compare.means import Fit, Measured, standard_error
from posterity.analyses.compare.metric import Observed
from posterity.errors import option
from posterity.numerics.arrays import Floats, Mask
from posterity.statistics.shapes import Pairs


class AdjustedMean(Measured[Pairs]):
    """Each arm's regression line on a covariate, read at the covariate's mean over all arms.

    Source:
        CUPED (Deng, Xu, Kohavi and Walker 2013), with a slope for each arm (Lin 2013).
    """

    @cached_property
    def _gap(self) -> Floats:
        """How far each arm's covariate lies above the mean of all."""
        x, count = self.statistics.x, self.statistics.count
        gaps = x - x[np.arange(len(x)), count.argmax(axis=1), None]
        overall: Floats = (count * gaps).sum(axis=1) / count.sum(axis=1)
        return np.subtract(gaps, overall[:, None])

    @cached_property
    def _fit(self) -> Fit:
        pairs = self.statistics
        varies = pairs.xx > 0
        slope = np.where(varies, pairs.xy / pairs.xx, 0.0)
        residuals, df = pairs.residual(slope), pairs.count - 1 - varies
        leverage = 1 / pairs.count + np.where(varies, self._gap**2 / pairs.xx, 0.0)
        return Fit(
            pairs.y - slope * self._gap, np.sqrt(residuals.yy / df * leverage), df, residuals
        )

    def words(self) -> tuple[str, str]:
        left = self._fit.residuals.yy[self.usable].sum() / self.statistics.yy[self.usable].sum()
        likelihood = (
            "Independent arms, each with its own variance and its own line on the covariate "
            f"(CUPED), which removed {max(1 - left, 0):.0%} of the variance"
        )
        return likelihood, self._prior_words("line")

    def columns(self) -> list[Observed]:
        pairs = self.statistics
        return [Observed("n", pairs.count, "count"), Observed("raw_mean", pairs.y)]

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        count, total = self.statistics.count, self.statistics.count.sum(axis=1, keepdims=True)
        variance = self.statistics.xx.sum(axis=1, keepdims=True) / total * (1 / count - 1 / total)
        chance = special.chdtrc(1, self._gap**2 / variance)
        unbalanced = Doubt(
            self._gap**2 > 16 * variance,
            "The covariate in {} differs from the rest by more than chance allows.",
            f"Give {option('covariate')} one that was measured before the experiment, and check "
            "how units were assigned.",
            "covariate balance",
            chance[self.usable],
        )
        return [*super().doubts(leading, lower_is_better), unbalanced]


class RatioOfSums(Measured[Pairs]):
    """Σy / Σx over independent units, whose error is that of the mean of y - ratio·x, over mean x.

    Source:
        The delta method, as in Deng, Knoblich and Lu (2018).
    """

    noun = "ratio"

    @cached_property
    def _fit(self) -> Fit:
        pairs = self.statistics
        ratio = pairs.y / pairs.x
        residuals = pairs.residual(ratio)
        return Fit(ratio, standard_error(residuals) / pairs.x, pairs.count - 1, residuals)

    def words(self) -> tuple[str, str]:
        likelihood = "Independent arms of independent rows; each ratio of sums by the delta method"
        return likelihood, self._prior_words("ratio")

    def columns(self) -> list[Observed]:
        count, y, x = self.statistics.count, self.statistics.y, self.statistics.x
        return [
            Observed("n", count, "count"),
            Observed("value", count * y),
            Observed("per", count * x),
        ]

    def faults(self) -> list[Doubt]:
        return [Doubt(self.statistics.x <= 0, "The denominator is zero in {}."), *super().faults()]

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        pairs = self.statistics
        unsteady = Doubt(
            pairs.xx > (0.2 * pairs.count * pairs.x) ** 2,
            "A few rows carry the denominator in {}.",
        )
        return [*super().doubts(leading, lower_is_better), unsteady]
