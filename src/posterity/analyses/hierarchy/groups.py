"""A pooling with the user's names for things, which its tables, figures and checks all read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
        by_row: Whether the labels are the positions of rows.
    """

    pooling: Pooling
    statistics: Statistic
    outcome: Outcome
    labels: NDArray[Any]
    columns: Mapping[str, str]
    level: float
    by_row: bool = field(default=False, kw_only=True)

    @property
    def heading(self) -> str:
        """What a group is called."""
        return "group" if self.columns["by"] == "by" else self.columns["by"]

    def name(self, position: int) -> str:
        """A group in a sentence. A bare number would read as one more figure."""
        label = str(self.labels[position])
        if self.by_row:
            return f"row {label}"
        return f"{self.heading} {label}" if label.lstrip("-").replace(".", "").isdigit() else label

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
