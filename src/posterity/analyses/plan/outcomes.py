"""The kinds of outcome that can be planned for: how each is sampled, and how it is analysed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from posterity.analyses.compare.counts import SuccessRate
from posterity.analyses.compare.means import Mean
from posterity.analyses.plan.beliefs import MeanBelief, RateBelief, StudentBelief
from posterity.analyses.plan.look import Look
from posterity.analyses.plan.totals import Count, Fixed, Score, Total
from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Mask
from posterity.statistics import Moments, Trials

_T = TypeVar("_T", bound=Total)

Course = tuple[float, list[Look]]
"""A weight, and the looks of one way in which the analysis may go."""

_FEW_COUNTS = 20
_VARIANCE_ERROR = 0.1


@dataclass(frozen=True)
class Outcome(ABC):
    """A metric whose true value in the control is `baseline`.

    Sizes are shaped (2, looks): the control's, then the challenger's.
    """

    baseline: float
    lower_is_better: bool

    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    likelihood: ClassVar[str]

    @property
    @abstractmethod
    def sds(self) -> tuple[float, float]:
        """The standard deviation of one unit in each arm, if there is no effect."""

    @abstractmethod
    def courses(self, sizes: Floats, rough: bool) -> Iterator[Course]:
        """Courses whose weights sum to one. There may be fewer if `rough`."""

    @abstractmethod
    def prior_words(self) -> str:
        """The priors of the analysis."""

    def truths(self, differences: Floats) -> tuple[float, Floats]:
        """The true values that the totals follow."""
        return 0.0, differences

    def to_even(self, differences: Floats) -> Floats:
        """A scale on which one of the challenger's units has a standard deviation of 1."""
        return differences / self.sds[1]

    def from_even(self, even: Floats) -> Floats:
        """The inverse of `to_even`."""
        return even * self.sds[1]

    def model_error(self, sizes: Floats) -> float:
        """The error in a chance that finer quadrature would not remove."""
        return 0.0


@dataclass(frozen=True)
class Rates(Outcome):
    """Successes in trials. `checked` says whether `compare` would refuse too few of them."""

    priors: tuple[Continuous, Continuous]
    checked: bool

    bounds = (0.0, 1.0)
    likelihood = "Independent binomial arms"

    @property
    def sds(self) -> tuple[float, float]:
        sd = (self.baseline * (1 - self.baseline)) ** 0.5
        return sd, sd

    def courses(self, sizes: Floats, rough: bool) -> Iterator[Course]:
        looks = []
        for x, y in zip(_totals(Count, sizes[0]), _totals(Count, sizes[1]), strict=True):
            beliefs = RateBelief(self.priors[0], x.size), RateBelief(self.priors[1], y.size)
            doubted = partial(self._doubted, np.array([x.size, y.size])) if self.checked else None
            looks.append(Look((x, y), beliefs, self.lower_is_better, doubted))
        yield 1.0, looks

    def _doubted(self, trials: Floats, control: Floats, challenger: Floats, leads: Mask) -> Mask:
        successes = np.stack(np.broadcast_arrays(control, challenger), axis=-1)
        rare = np.minimum(successes, trials - successes) < _FEW_COUNTS
        doubted: Mask = rare[..., 0] | rare[..., 1]
        if doubted.any():
            counts = Trials(*np.broadcast_arrays(successes[doubted], trials))
            metric = SuccessRate(counts, np.ones(counts.batch_shape, dtype=bool))
            doubts = metric.doubts(leads[doubted][:, None] == [False, True], self.lower_is_better)
            doubted[doubted] = np.any([doubt.cells for doubt in doubts], axis=(0, 2))
        return doubted

    def prior_words(self) -> str:
        return _prior_words("rate", self.priors)

    def truths(self, differences: Floats) -> tuple[float, Floats]:
        return self.baseline, (self.baseline + differences).clip(0, 1)

    def to_even(self, differences: Floats) -> Floats:
        return 2 * np.arcsin(np.sqrt(self.truths(differences)[1]))

    def from_even(self, even: Floats) -> Floats:
        return np.sin(even.clip(0, np.pi) / 2) ** 2 - self.baseline


@dataclass(frozen=True)
class Means(Outcome):
    """Normal values whose variances the analysis estimates, as `compare` does.

    Only the difference of the sample means matters, and its estimated variance, which is taken as
    a scaled χ² (Satterthwaite 1946) that stays at one quantile through the looks.
    """

    spreads: tuple[float, float]

    likelihood = "Independent normal arms, each with its own estimated variance"

    @property
    def sds(self) -> tuple[float, float]:
        return self.spreads

    def courses(self, sizes: Floats, rough: bool) -> Iterator[Course]:
        variances = np.square(self.sds)[:, None] / sizes
        dfs, precisions = np.maximum(sizes - 1, 1), 1 / variances.sum(axis=0)
        half_df = 0.5 / ((variances * precisions) ** 2 / dfs).sum(axis=0)
        totals = list(zip(_totals(Fixed, precisions), _totals(Score, precisions), strict=True))
        doubted = _too_few(sizes)
        scores, weights = hermegauss((4 if rough else 9) if len(totals) == 1 else 2 + (not rough))
        for score, weight in zip(scores, weights / weights.sum(), strict=True):
            ses = np.sqrt(variances * special.gammaincinv(half_df, special.ndtr(score)) / half_df)
            looks = []
            for k, precision in enumerate(precisions):
                x, y = (StudentBelief(dfs[arm, k], ses[arm, k], precision) for arm in (0, 1))
                doubt = _always if doubted[k] else None
                looks.append(Look(totals[k], (x, y), self.lower_is_better, doubt))
            yield weight, looks

    def prior_words(self) -> str:
        return "the reference prior on each arm's mean and variance"

    def model_error(self, sizes: Floats) -> float:
        """A bound fitted to simulations, from the first look that can decide."""
        return _VARIANCE_ERROR / sizes[:, ~_too_few(sizes)].min(initial=np.inf)


@dataclass(frozen=True)
class KnownMeans(Outcome):
    """Normal values with known standard deviations, and a prior on each arm's mean."""

    spreads: tuple[float, float]
    priors: tuple[Continuous, Continuous]

    likelihood = "Independent normal arms with known standard deviations"

    @property
    def sds(self) -> tuple[float, float]:
        return self.spreads

    def courses(self, sizes: Floats, rough: bool) -> Iterator[Course]:
        looks = []
        arms = (_totals(Score, row) for row in sizes / np.square(self.sds)[:, None])
        for x, y in zip(*arms, strict=True):
            control = MeanBelief(self.priors[0], x.size, self.baseline)
            challenger = MeanBelief(self.priors[1], y.size, self.baseline)
            looks.append(Look((x, y), (control, challenger), self.lower_is_better))
        yield 1.0, looks

    def prior_words(self) -> str:
        return _prior_words("mean", self.priors)


def _totals(kind: type[_T], sizes: Floats) -> list[_T]:
    padded = [0.0, *sizes, np.inf]
    return [kind(*padded[k : k + 3]) for k in range(len(sizes))]


def _too_few(sizes: Floats) -> Mask:
    """The looks at which `compare` finds too few values to name a winner."""
    counts = sizes.T
    metric = Mean(Moments(counts, 0 * counts, counts), np.ones(counts.shape, dtype=bool))
    doubts = metric.doubts(np.broadcast_to([True, False], counts.shape), False)
    return np.asarray(np.any([doubt.cells for doubt in doubts], axis=(0, 2)))


def _always(control: Floats, challenger: Floats, leads: Mask) -> Mask:
    return np.ones_like(leads)


def _prior_words(noun: str, priors: tuple[Continuous, Continuous]) -> str:
    control, challenger = (repr(prior) if prior.proper else "flat" for prior in priors)
    if control == challenger:
        return f"each {noun} ~ {control}"
    return f"the control's {noun} ~ {control}; the challenger's ~ {challenger}"
