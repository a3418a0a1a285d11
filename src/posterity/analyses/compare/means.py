"""Means of any distribution.

Each arm has its own variance, and the posterior of its mean is a Student t. That is exact for
normal values, and for any others it rests on the central limit theorem alone. No shape such as the
lognormal is assumed, since a wrong shape favours an arm however much data there is.
"""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.compare.metric import POOLED, Metric, Observed, S
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.normal import Normal
from posterity.distributions.pairs import prob_greater
from posterity.distributions.shifted import shifted
from posterity.distributions.student_t import StudentT
from posterity.errors import option
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.statistics import Estimates, Moments
from posterity.statistics.shapes import Shape

_REFERENCE = "the reference prior on each arm's {}: flat, and flat on the log of its variance"
_FEWEST = 10
_MOST_SKEW_BETWEEN = 0.2  # Cochran's rule, n > 25 skewness², for the difference
_MOST_SKEW_ALONE = 0.5
_MOST_REFITTED = 500  # arms, each of whose posteriors must be tabulated


class Fit(NamedTuple):
    """An estimate, its standard error and degrees of freedom, and the summary of its residuals."""

    estimate: Floats
    se: Floats
    df: Floats
    residuals: Shape


class Measured(Metric[S]):
    """A metric whose estimate has a Student t error."""

    noun = "mean"

    @property
    @abstractmethod
    def _fit(self) -> Fit: ...

    def _posterior_under(self, given: object) -> Continuous:
        estimate, se, df, _ = self._fit
        if not self.usable.all():
            estimate = np.where(self.usable, estimate, self._of_narrowest(estimate))
            se = np.where(self.usable, se, 1)
            df = df if np.isinf(df).all() else np.where(self.usable, df, 100)
        if (prior := _informative(given)) is not None:
            from posterity.analyses.compare.arm_priors import informed_mean

            return informed_mean(prior, estimate, se, df)
        return Normal._of(estimate, se) if np.isinf(df).all() else StudentT._of(df, estimate, se)

    def _of_narrowest(self, values: Floats) -> Floats:
        """In each row, the value of the arm that is known best."""
        narrowest = np.where(self.usable, self._fit.se, np.inf).argmin(axis=1)
        return np.where(self.usable, values, 0.0)[np.arange(len(narrowest)), narrowest, None]

    def _prior_words(self, unknown: str) -> str:
        if (prior := _informative(self.prior)) is None:
            return _REFERENCE.format(unknown)
        return f"each {self.noun} ~ {prior!r}; flat on the log of any unknown variance"

    @cached_property
    def posterior(self) -> Continuous:
        return self._under_priors(self._posterior_under)

    @cached_property
    def centred(self) -> Continuous:
        if not self.is_informed:
            return shifted(self.posterior, -self._of_narrowest(self._fit.estimate))
        from posterity.analyses.compare.arm_priors import common_origin

        origin = common_origin(self.posterior, self.usable, self._of_narrowest)
        return shifted(self.posterior, -origin)

    def other_priors(self) -> dict[str, object]:
        flat: dict[str, object] = {"the flat prior": None}
        if self.usable.size > _MOST_REFITTED:
            return flat
        estimate, se, df, _ = self._fit
        estimate, se = np.where(self.usable, estimate, 0.0), np.where(self.usable, se, np.inf)
        weights = (se.min(axis=1, keepdims=True) / se) ** 2
        pooled = (weights * estimate).sum(axis=1) / weights.sum(axis=1)
        # A known standard error says nothing of one value's spread, so it stands for a hundred.
        sd = np.where(self.usable, se * np.sqrt(np.where(df < np.inf, df + 1, 100)), 0.0).max(1)
        prior = Normal._of(np.nan_to_num(pooled)[:, None], np.where(sd > 0, sd, 1.0)[:, None])
        return flat | {POOLED: prior._broadcast(self.usable.shape)}

    def prior_tail(self, arms: Indices, given: object) -> Floats | None:
        if (prior := _informative(given)) is None:
            return None
        priors = prior._broadcast(self.usable.shape)
        above = prob_greater(priors[:, arms], self._posterior_under(None)[:, arms])
        return np.asarray(2 * np.minimum(above, 1 - above))

    @property
    def units(self) -> Floats | None:
        return self._fit.residuals.count

    def faults(self) -> list[Doubt]:
        too_few = self._fit.df < 1
        return [
            Doubt(too_few, "There are too few observations in {} to estimate its variance."),
            Doubt(
                ~too_few & ~(self._fit.se > 0), "There is no variance in {} to measure noise by."
            ),
        ]

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        few = self._fit.residuals.count < _FEWEST
        scarce = Doubt(few, f"There are fewer than {_FEWEST} observations in {{}}.")
        if isinstance(self.statistics, Moments | Estimates):
            return [scarce]
        skewed = Doubt(
            self._too_skewed(leading) & ~few,
            "The values in {} are too skewed for their number: a few of them carry the mean.",
            f"Collect more data, or cap the largest values given as {option('value')}.",
            "shape",
        )
        return [scarce, skewed]

    def _too_skewed(self, leading: Mask) -> Mask:
        """Arms whose mean, or whose difference from the leader's, is too skewed to be normal.

        Skewness cancels between arms of like size and shape. A skewness of s moves a one-sided
        5% tail by about s / 9.
        """
        shape, se = self._fit.residuals, self._fit.se
        skew = shape.yyy / shape.yy / np.sqrt(shape.yy)
        # Normal values give their mean a squared skewness of about 6 / n² by chance alone.
        skew = np.where((skew * shape.count) ** 2 > 40, skew, 0.0)
        # A small arm usually lacks the rare values that show its skewness. The largest has them.
        largest = np.arange(len(se)), shape.count.argmax(axis=1)
        times = shape.count[largest][:, None] / shape.count
        borrowed = skew[largest][:, None] * np.sqrt(times)
        skew = np.where((times > 2) & (abs(borrowed) > abs(skew)), borrowed, skew)
        width = se / se[leading][:, None]
        own, leaders = skew * width**3, skew[leading][:, None]
        lopsided = self.usable & (abs(own - leaders) > _MOST_SKEW_BETWEEN * (1 + width**2) ** 1.5)
        by_leader = lopsided & (abs(own) < abs(leaders))
        blamed = (lopsided & ~by_leader) | (leading & by_leader.any(axis=1, keepdims=True))
        too_skewed: Mask = blamed | (abs(skew) > _MOST_SKEW_ALONE)
        return too_skewed


class Mean(Measured[Shape | Moments]):
    """The mean of raw values, or of summaries, whose skewness is unknown."""

    @cached_property
    def _fit(self) -> Fit:
        shape = self.statistics
        if isinstance(shape, Moments):
            shape = Shape(shape.count, shape.mean, shape.squares, np.zeros(shape.batch_shape))
        return Fit(shape.y, standard_error(shape), shape.count - 1, shape)

    def words(self) -> tuple[str, str]:
        return "Independent arms, each with its own mean and variance", self._prior_words("mean")

    def columns(self) -> list[Observed]:
        shape = self._fit.residuals
        sd = self._fit.se * np.sqrt(shape.count)
        return [Observed("n", shape.count, "count"), Observed("raw_sd", sd)]


class Estimate(Measured[Estimates]):
    """Estimates made elsewhere, with standard errors that are taken as known."""

    @cached_property
    def _fit(self) -> Fit:
        estimate, se = self.statistics.estimate, self.statistics.se
        endless = np.full_like(se, np.inf)
        return Fit(estimate, se, endless, Shape(endless, estimate, endless, 0 * estimate))

    @property
    def units(self) -> None:
        return None

    def words(self) -> tuple[str, str]:
        prior = "flat on each mean" if self.prior is None else self._prior_words("mean")
        return "Independent normal estimates with known standard errors", prior

    def columns(self) -> list[Observed]:
        return [Observed(name, field) for name, field in self.statistics.fields.items()]


def _informative(given: object) -> Distribution | None:
    """The prior that the user gave, unless it is the flat default."""
    if isinstance(given, str) and given.strip().lower() not in NORMAL_MEAN.named:
        given = parse_distribution(given)
    if isinstance(given, Distribution):
        return given
    NORMAL_MEAN.prior(given)  # refuses anything but a name
    return None


def standard_error(shape: Shape) -> Floats:
    """That of the mean."""
    return np.sqrt(shape.yy / (shape.count * (shape.count - 1)))
