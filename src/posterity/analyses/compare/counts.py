"""Rates from counts: successes out of trials, and events over an exposure."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from posterity.analyses.compare.metric import Doubt, Metric, Observed, S
from posterity.distributions.continuous import Continuous
from posterity.distributions.expectation import is_smooth
from posterity.errors import InputError, option
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats, Mask
from posterity.statistics import Events, Trials

_FEWEST = 5
_MOSTLY_PRIOR = "so the answer would come from the prior. Collect more data"


class _Counted(Metric[S]):
    """A rate with a conjugate prior."""

    noun = "rate"
    family: ClassVar[Family[Any, Any]]

    @cached_property
    def _prior(self) -> Any:
        return self.family.prior(self.prior)

    @cached_property
    def posterior(self) -> Continuous:
        statistics = self.statistics
        if not self.usable.all():  # any usable cell can stand in for those that are not
            rows, arms = np.indices(self.usable.shape)
            row, arm = np.unravel_index(self.usable.argmax(), self.usable.shape)
            statistics = statistics[
                np.where(self.usable, rows, row), np.where(self.usable, arms, arm)
            ]
        posterior: Continuous = self.family.posterior(self._prior, statistics)
        if not is_smooth(posterior) or posterior.batch_shape != self.usable.shape:
            raise InputError(
                f"The prior {self._prior!r} cannot be used, since arms must not tie at a point "
                f"mass. Give {option('prior')} a density, or one for each arm, and use "
                f"{option('margin')} to ask whether the arms are equivalent."
            )
        return posterior

    def _too_few(self, counts: Floats, name: str, leading: Mask | bool) -> list[Doubt]:
        """The default prior is weak, but decides between arms that have seen almost nothing."""
        if self.prior is not None:
            return []
        few = counts.sum(axis=1, keepdims=True) < _FEWEST
        return [
            Doubt(
                few & self.observed,
                f"There are fewer than {_FEWEST} {name} in all, {_MOSTLY_PRIOR}.",
            ),
            Doubt(
                ~few & leading & (counts == 0), f"The leader, {{}}, has no {name}, {_MOSTLY_PRIOR}."
            ),
        ]


class SuccessRate(_Counted[Trials]):
    """The chance that a trial succeeds."""

    family = BINOMIAL

    def words(self) -> tuple[str, str]:
        return "Independent binomial arms", f"each rate ~ {self._prior!r}"

    def columns(self) -> list[Observed]:
        return [Observed(name, field, "count") for name, field in self.statistics.fields.items()]

    @property
    def units(self) -> Floats:
        return self.statistics.trials

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        return [
            *self._too_few(self.statistics.successes, "successes", leading & (not lower_is_better)),
            *self._too_few(self.statistics.failures, "failures", leading & lower_is_better),
        ]

    def levels(self) -> tuple[Floats, Floats]:
        if self.prior is not None:
            return super().levels()
        counts = self.statistics.successes, self.statistics.failures
        centre = np.log((counts[0] + 0.5) / (counts[1] + 0.5))
        first, second = (_log_variance(count, self.statistics.trials) for count in counts)
        return centre, first + second

    def rough(self) -> Mask:
        return np.minimum(self.statistics.successes, self.statistics.failures) < _FEWEST


class EventRate(_Counted[Events]):
    """Events per unit of exposure."""

    family = POISSON

    def words(self) -> tuple[str, str]:
        prior = "the Jeffreys prior" if self.prior is None else repr(self._prior)
        return "Independent Poisson arms", f"each rate ~ {prior}"

    def columns(self) -> list[Observed]:
        events, exposure = self.statistics.events, self.statistics.exposure
        return [Observed("events", events, "count"), Observed("exposure", exposure)]

    @property
    def units(self) -> Floats | None:
        exposure = self.statistics.exposure
        return exposure if (exposure == np.floor(exposure)).all() else None

    def faults(self) -> list[Doubt]:
        return [Doubt(self.statistics.exposure == 0, "There is no exposure in {}.")]

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        return self._too_few(self.statistics.events, "events", leading & (not lower_is_better))

    def levels(self) -> tuple[Floats, Floats]:
        if self.prior is not None:
            return super().levels()
        events, exposure = self.statistics.events, self.statistics.exposure
        return np.log((events + 0.5) / exposure), _log_variance(events, exposure)

    def rough(self) -> Mask:
        return self.statistics.events < _FEWEST


def _log_variance(counts: Floats, sizes: Floats) -> Floats:
    """The variance of log(count + ½), from the count expected of the cell's row and arm.

    A cell's own count would give lucky cells more weight, and so favour the smaller arm. It is
    used only to keep the expectation within three standard errors.
    """
    expected = sizes
    for axis in (1, 0, 1, 0):
        totals = (values.sum(axis=axis, keepdims=True) for values in (counts, expected))
        expected = expected * np.nan_to_num(np.divide(*totals))
    reach = 3 * np.sqrt(counts + 1)
    return 1 / (np.clip(expected, counts - reach, counts + reach) + 0.5)
