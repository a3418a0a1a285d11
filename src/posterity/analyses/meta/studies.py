"""Pooled studies with the user's names for things, as figures and checks read them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from numpy.typing import NDArray

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.meta.effects import Measure
from posterity.analyses.outcomes import Outcome, Volume, volume_of
from posterity.statistics import Statistic, Trials
from posterity.statistics.arms import TwoArms


@dataclass(frozen=True, eq=False)
class Studies(Groups):
    """Groups whose `statistics` are proportions or estimates, derived from the `data` given."""

    data: Statistic
    measure: Measure

    @classmethod
    def of(
        cls,
        pooling: Pooling,
        data: Statistic,
        measure: Measure,
        outcome: Outcome,
        labels: NDArray[Any],
        columns: Mapping[str, str],
        level: float,
    ) -> Self:
        """From the data as they were given."""
        plain = data if isinstance(data, Trials) else measure.estimates(data)
        return cls(pooling, plain, outcome, labels, columns, level, data, measure)

    @property
    def heading(self) -> str:
        return "study" if self.columns["by"] == "by" else self.columns["by"]

    @cached_property
    def volume(self) -> Volume:
        """Sizes where there are any, since a derived standard error varies with its estimate."""
        if not isinstance(self.data, TwoArms):
            return volume_of(self.data, self.columns)
        treated, control = (
            volume_of(arm, {}).values for arm in (self.data.treated, self.data.control)
        )
        return Volume("study size", 4 / (1 / treated + 1 / control))

    @property
    def quantity(self) -> str:
        return super().quantity if self._is_named else self.outcome.noun

    @property
    def effect(self) -> str:
        """As `quantity`, but a ratio where that is its log."""
        return super().quantity if self._is_named else self.measure.noun

    @property
    def _is_named(self) -> bool:
        return not isinstance(self.data, TwoArms)
