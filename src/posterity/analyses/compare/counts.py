"""Rates from counts: successes out of trials, and events over an exposure."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import special

from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.compare.metric import POOLED, Metric, Observed, S
from posterity.distributions.beta import Beta
from posterity.distributions.continuous import Continuous
from posterity.distributions.expectation import is_smooth
from posterity.distributions.gamma import Gamma
from posterity.errors import InputError, option
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.statistics import Events, Trials

_FEWEST = 5
_MOSTLY_PRIOR = "so the answer would come from the prior"


class _Counted(Metric[S]):
    """A rate with a conjugate prior, whose default `adds` this much to each count."""

    noun = "rate"
    adds: ClassVar[float]
    family: ClassVar[Family[Any, Any]]

    @cached_property
    def _prior(self) -> Any:
        return self.family.prior(self.prior)

    @cached_property
    def posterior(self) -> Continuous:
        return self._under_priors(self._posterior_under)

    def _posterior_under(self, given: object) -> Continuous:
        statistics, prior = self.statistics, self.family.prior(given)
        if not self.usable.all():  # any usable cell can stand in for those that are not
            rows, arms = np.indices(self.usable.shape)
            row, arm = np.unravel_index(self.usable.argmax(), self.usable.shape)
            statistics = statistics[
                np.where(self.usable, rows, row), np.where(self.usable, arms, arm)
            ]
        posterior: Continuous = self.family.posterior(prior, statistics)
        if not is_smooth(posterior) or posterior.batch_shape != self.usable.shape:
            raise InputError(
                f"The prior {prior!r} cannot be used, since arms must not tie at a point "
                f"mass. Give {option('prior')} a density, or one for each arm, and use "
                f"{option('margin')} to ask whether the arms are equivalent."
            )
        return posterior

    def _predictive_tail(self, arms: Indices, given: object, y: Floats, x: Floats) -> Floats | None:
        prior = self.family.prior(given)
        if not prior.proper or any(prior is named for named in self.family.named.values()):
            return None
        predictive = self.family.predictive(prior, np.where(self.usable, x, 1.0))[:, arms]
        tail: Floats = 2 * np.minimum(predictive.cdf(y[:, arms]), predictive.sf(y[:, arms] - 1))
        return tail

    def _scarce(self, counts: Floats, name: str) -> list[Doubt]:
        """The default prior is weak, but decides between arms that have seen almost nothing."""
        few = self.observed & (counts.sum(axis=1, keepdims=True) < _FEWEST)
        reason = f"There are fewer than {_FEWEST} {name} in all, {_MOSTLY_PRIOR}."
        return [] if self.is_informed else [Doubt(few, reason)]

    def _too_few(
        self, counts: Floats, sizes: Floats, name: str, leading: Mask, wanted: bool
    ) -> list[Doubt]:
        """Arms that the default prior's added count puts ahead, or behind if it is not `wanted`."""
        if self.prior is not None:
            return []
        default = ~np.isin(np.arange(counts.shape[1]), [own.arm for own in self.own_priors])
        total, size = (values.sum(axis=1, keepdims=True) for values in (counts, sizes))
        expected = sizes * (total - counts) / (size - sizes)
        # The probability of a rate above the other arms', with the added count and without it.
        with_it, without = (special.gammaincc(counts + added, expected) for added in (self.adds, 0))
        small = default & (counts < _FEWEST) & (2 * sizes < sizes.max(axis=1, keepdims=True))
        raised = small & (with_it > 0.9) & ~(without > 0.99)
        empty = default & leading & (counts == 0) & (total >= _FEWEST) & wanted
        # When counts are unwanted, one sound rival is enough to judge the leader by.
        unrivalled = (raised | leading | ~self.usable).all(axis=1, keepdims=True)
        decisive = leading & ~empty if wanted else ~leading & unrivalled
        return [
            Doubt(empty, f"The leader, {{}}, has no {name}, {_MOSTLY_PRIOR}."),
            Doubt(raised & decisive, f"There are too few {name} in {{}}, {_MOSTLY_PRIOR}."),
        ]


class SuccessRate(_Counted[Trials]):
    """The chance that a trial succeeds."""

    family, adds = BINOMIAL, 1.0

    def words(self) -> tuple[str, str]:
        return "Independent binomial arms", f"each rate ~ {self._prior!r}"

    def columns(self) -> list[Observed]:
        y, n = self.statistics.successes, self.statistics.trials
        return [Observed("successes", y, "count"), Observed("trials", n, "count")]

    def other_priors(self) -> dict[str, object]:
        y, n = (
            x.sum(1, keepdims=True) for x in (self.statistics.successes, self.statistics.trials)
        )
        shares = np.stack([y + 1, n - y + 1])
        pooled = Beta._of(*(shares / shares.min(axis=0)))
        return {"the uniform prior": "uniform", "the Jeffreys prior": "jeffreys", POOLED: pooled}

    def prior_tail(self, arms: Indices, given: object) -> Floats | None:
        y, n = self.statistics.successes, self.statistics.trials
        tail = self._predictive_tail(arms, given, y, n)
        if tail is None:
            return None
        # A count in the tail of a flat prior is no less likely than any other.
        evidence = self.family.update(self.family.prior(given), self.statistics).log_evidence
        return np.where((evidence + np.log1p(n))[:, arms] < -1, tail, 1.0)

    @property
    def units(self) -> Floats:
        return self.statistics.trials

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        counts, trials = self.statistics, self.statistics.trials
        return [
            Doubt(leading & (trials == 1), "The leader, {}, has one trial."),
            *self._too_few(counts.successes, trials, "successes", leading, not lower_is_better),
            *self._too_few(counts.failures, trials, "failures", leading, lower_is_better),
        ]

    def scarcity(self) -> list[Doubt]:
        counts = self.statistics
        return self._scarce(counts.successes, "successes") + self._scarce(
            counts.failures, "failures"
        )

    def levels(self) -> tuple[Floats, Floats]:
        if self.is_informed:
            return super().levels()
        return self.statistics.empirical_logit()

    def levels_near(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats] | None:
        if self.is_informed:
            return None
        logit = mean - 0.5 * np.minimum(variance, 1) * np.tanh(mean / 2)  # of the expected rate
        p, q, counts = special.expit(logit), special.expit(-logit), self.statistics
        information = counts.trials * p * q
        return mean + (counts.successes * q - counts.failures * p) / information, 1 / information

    def rough(self) -> Mask:
        return np.minimum(self.statistics.successes, self.statistics.failures) < _FEWEST


class EventRate(_Counted[Events]):
    """Events per unit of exposure."""

    family, adds = POISSON, 0.5

    def words(self) -> tuple[str, str]:
        prior = "the Jeffreys prior" if self.prior is None else repr(self._prior)
        return "Independent Poisson arms", f"each rate ~ {prior}"

    def columns(self) -> list[Observed]:
        events, exposure = self.statistics.events, self.statistics.exposure
        return [Observed("events", events, "count"), Observed("exposure", exposure)]

    def other_priors(self) -> dict[str, object]:
        y, t = (x.sum(1, keepdims=True) for x in (self.statistics.events, self.statistics.exposure))
        pooled = Gamma._of(np.ones_like(t), np.maximum(t, 1e-300) / (y + 0.5))
        return {"the Jeffreys prior": "jeffreys", "the uniform prior": "uniform", POOLED: pooled}

    def prior_tail(self, arms: Indices, given: object) -> Floats | None:
        return self._predictive_tail(arms, given, self.statistics.events, self.statistics.exposure)

    @property
    def units(self) -> Floats | None:
        exposure = self.statistics.exposure
        return exposure if (exposure == np.floor(exposure)).all() else None

    def faults(self) -> list[Doubt]:
        return [Doubt(self.statistics.exposure == 0, "There is no exposure in {}.")]

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        events, exposure = self.statistics.events, self.statistics.exposure
        return self._too_few(events, exposure, "events", leading, not lower_is_better)

    def scarcity(self) -> list[Doubt]:
        return self._scarce(self.statistics.events, "events")

    def levels(self) -> tuple[Floats, Floats]:
        if self.is_informed:
            return super().levels()
        events, exposure = self.statistics.events, self.statistics.exposure
        return np.log((events + 0.5) / exposure), 1 / (events + 0.5)

    def levels_near(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats] | None:
        if self.is_informed:
            return None
        expected = self.statistics.exposure * np.exp(mean + 0.5 * np.minimum(variance, 1))
        return mean + self.statistics.events / expected - 1, 1 / expected

    def rough(self) -> Mask:
        return self.statistics.events < _FEWEST
