"""A pooling with the user's names for things, which its tables, figures and checks all read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.outcomes import Outcome, Volume, volume_of
from posterity.statistics import Statistic


@dataclass(frozen=True, eq=False)
class Groups:
    """The pooled groups.

    Attributes:
        statistics: What was pooled, of one of the four plain outcomes.
        columns: For each keyword, the user's name for its column.
        level: The probability in each reported interval.
    """

    pooling: Pooling
    statistics: Statistic
    outcome: Outcome
    labels: NDArray[Any]
    columns: Mapping[str, str]
    level: float

    @property
    def heading(self) -> str:
        """What a group is called."""
        return "group" if self.columns["by"] == "by" else self.columns["by"]

    @cached_property
    def volume(self) -> Volume:
        """How much data each group has."""
        return volume_of(self.statistics, self.columns)

    @property
    def quantity(self) -> str:
        """A true value's name on an axis, such as "deaths / at_risk"."""
        names = {key: name for key, name in self.columns.items() if name != key}
        for count, size in ("successes", "trials"), ("events", "exposure"):
            if count in names:
                return f"{names[count]} / {names[size]}" if size in names else names[count]
        known = (names[key] for key in ("estimate", "value", "mean") if key in names)
        return next(known, self.outcome.noun)
