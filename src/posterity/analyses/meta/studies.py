"""Pooled studies with the user's names for things, as figures and checks read them."""

from dataclasses import dataclass
from functools import cached_property

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.meta.effects import Measure
from posterity.analyses.outcomes import Volume, volume_of
from posterity.statistics import Statistic
from posterity.statistics.arms import TwoArms


@dataclass(frozen=True, eq=False)
class Studies(Groups):
    """Groups whose `statistics` are proportions or estimates, derived from the `data` given."""

    data: Statistic
    measure: Measure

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
        return self.outcome.noun if isinstance(self.data, TwoArms) else super().quantity

    @property
    def effect(self) -> str:
        """As `quantity`, but a ratio where that is its log."""
        return self.measure.noun if self.measure.back == "exp" else self.quantity
