"""The kinds of outcome that can be planned for: how each is sampled, and how it is analysed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from posterity.analyses.plan.beliefs import MeanBelief, RateBelief
from posterity.analyses.plan.look import Look
from posterity.analyses.plan.totals import RARE, Count, Fixed, Score, Total
from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Mask

_T = TypeVar("_T", bound=Total)

Course = tuple[float, list[Look]]
"""A weight, and the looks of one way in which the analysis may go."""

# The error of the model of the variance, times the least size: bounds fitted to simulations.
_PLAIN_ERROR, _ERROR_WITH_LOOKS_OR_PRIORS = 0.1, 0.25
_SURE_VARIANCE = 2_000


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """A metric whose true value in the control is `baseline`.

    Pairs hold the control and then the challenger, and sizes are shaped (2, looks).

    Attributes:
        doubted: Given `compare`'s keywords for many experiments, those in which it names no winner.
    """

    baseline: float
    lower_is_better: bool
    priors: tuple[Continuous, Continuous]
    doubted: Callable[..., Mask]

    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    noun: ClassVar[str]

    @property
    @abstractmethod
    def likelihood(self) -> str:
        """The sampling model, in words."""

    @property
    @abstractmethod
    def sds(self) -> tuple[float, float]:
        """The standard deviation of one unit in each arm, if there is no effect."""

    @abstractmethod
    def courses(self, sizes: Floats, has_margin: bool, rough: bool) -> Iterator[Course]:
        """Courses whose weights sum to one. There may be fewer if `rough`."""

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


@dataclass(frozen=True, eq=False)
class Rates(Outcome):
    """Successes in trials. `asked` holds the answers of `doubted`, by sizes and counts."""

    asked: dict[tuple[float, ...], bool] = field(default_factory=dict)

    bounds = (0.0, 1.0)
    noun = "rate"
    likelihood = "Independent binomial arms"

    @property
    def sds(self) -> tuple[float, float]:
        sd = (self.baseline * (1 - self.baseline)) ** 0.5
        return sd, sd

    def courses(self, sizes: Floats, has_margin: bool, rough: bool) -> Iterator[Course]:
        looks = []
        for x, y in zip(_totals(Count, sizes[0]), _totals(Count, sizes[1]), strict=True):
            beliefs = RateBelief(self.priors[0], x.size), RateBelief(self.priors[1], y.size)
            doubted = partial(self._too_few, x.size, y.size)
            looks.append(Look((x, y), beliefs, self.lower_is_better, doubted))
        yield 1.0, looks

    def _too_few(self, m: float, n: float, x: Floats, y: Floats) -> Mask:
        rare: Mask = (np.minimum(x, m - x) < RARE) | (np.minimum(y, n - y) < RARE)
        if rare.any():
            counts = np.stack(np.broadcast_arrays(x, y), axis=-1)[rare]
            cells = [(m, n, *pair) for pair in counts.tolist()]
            if new := [cell for cell in cells if cell not in self.asked]:
                trials, successes = np.hsplit(np.array(new), 2)
                answers = self.doubted(successes=successes, trials=trials)
                self.asked.update(zip(new, answers.tolist(), strict=True))
            rare[rare] = [self.asked[cell] for cell in cells]
        return rare

    def truths(self, differences: Floats) -> tuple[float, Floats]:
        return self.baseline, (self.baseline + differences).clip(0, 1)

    def to_even(self, differences: Floats) -> Floats:
        return 2 * np.arcsin(np.sqrt(self.truths(differences)[1]))

    def from_even(self, even: Floats) -> Floats:
        rates: Floats = np.sin(even.clip(0, np.pi) / 2) ** 2
        return rates - self.baseline


@dataclass(frozen=True, eq=False)
class Means(Outcome):
    """Normal values, whose standard deviations the analysis estimates unless they are `known`.

    The estimated variance of the difference is taken as a scaled χ² (Satterthwaite 1946), which
    stays at one quantile through the looks.
    """

    spreads: tuple[float, float]
    known: bool

    noun = "mean"

    @property
    def likelihood(self) -> str:
        kind = "known" if self.known else "estimated"
        return f"Independent normal arms, each with its own {kind} variance"

    @property
    def sds(self) -> tuple[float, float]:
        return self.spreads

    @property
    def _has_prior(self) -> bool:
        return any(prior.proper for prior in self.priors)

    def courses(self, sizes: Floats, has_margin: bool, rough: bool) -> Iterator[Course]:
        variances = np.square(self.sds)[:, None] / sizes
        if self._has_prior:
            kind, precisions = Score, 1 / variances
        else:  # only the difference matters, so one arm can carry the noise of both
            kind, precisions = Fixed, np.tile(1 / variances.sum(axis=0), (2, 1))
        totals = list(zip(_totals(kind, precisions[0]), _totals(Score, precisions[1]), strict=True))
        dfs = np.full_like(sizes, np.inf) if self.known else np.maximum(sizes - 1, 1)
        doubts = [partial(_everywhere, doubted) for doubted in self._too_few(sizes)]
        count = self._count_quantiles(sizes, has_margin)
        for weight, estimates in _estimates(variances, dfs, count * 2 // 3 if rough else count):
            arms = np.stack([precisions, np.sqrt(estimates), dfs], axis=-1)
            x, y = (
                [MeanBelief(prior, self.baseline, *look) for look in arm]
                for prior, arm in zip(self.priors, arms, strict=True)
            )
            looks = zip(totals, zip(x, y, strict=True), doubts, strict=True)
            yield weight, [Look(t, b, self.lower_is_better, d) for t, b, d in looks]

    def _count_quantiles(self, sizes: Floats, has_margin: bool) -> int:
        """A margin needs more, since equivalence is impossible past some estimated variance."""
        if self.known or (sizes.min() >= _SURE_VARIANCE and not has_margin):
            return 1
        one_look, more = (30, 7) if has_margin else (8, 3)
        return one_look if sizes.shape[1] == 1 else more

    def _too_few(self, sizes: Floats) -> Mask:
        if self.known:
            return np.zeros(sizes.shape[1], dtype=bool)
        n = np.maximum(sizes.T, 2)
        return self.doubted(mean=self.baseline + 0 * n, sd=self.sds + 0 * n, n=n)

    def model_error(self, sizes: Floats) -> float:
        if self.known:
            return 0.0
        is_plain = sizes.shape[1] == 1 and not self._has_prior
        bound = _PLAIN_ERROR if is_plain else _ERROR_WITH_LOOKS_OR_PRIORS
        return float(bound / sizes[:, ~self._too_few(sizes)].min(initial=np.inf))


def _totals(kind: type[_T], sizes: Floats) -> list[_T]:
    padded = [0.0, *sizes, np.inf]
    return [kind(*padded[k : k + 3]) for k in range(len(sizes))]


def _estimates(variances: Floats, dfs: Floats, count: int) -> Iterator[tuple[float, Floats]]:
    """Gauss-Hermite weights, and the estimates of `variances` at those normal scores."""
    if count <= 1:
        yield 1.0, variances
        return
    shape = 0.5 / ((variances / variances.sum(axis=0)) ** 2 / dfs).sum(axis=0)
    scores, weights = hermegauss(count)
    kept = abs(scores) < 6
    for score, weight in zip(scores[kept], weights[kept] / weights[kept].sum(), strict=True):
        yield weight, variances * special.gammaincinv(shape, special.ndtr(score)) / shape


def _everywhere(doubted: bool, x: Floats, y: Floats) -> Mask:
    return np.full(np.broadcast_shapes(x.shape, y.shape), doubted)
