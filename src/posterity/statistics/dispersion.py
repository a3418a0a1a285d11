"""Counts, with the sums that show how much they vary from row to row.

With y a row's count and x its trials or exposure, `yy`, `xy` and `xx` are plain sums of products.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from posterity.numerics.arrays import Floats
from posterity.statistics.events import Events
from posterity.statistics.rules import Values
from posterity.statistics.trials import Trials

_DIAGNOSTIC = ("rows", "yy", "xy", "xx")


def _products(y: Values, x: Values) -> dict[str, Values]:
    return {"rows": y * 0 + 1, "yy": y * y, "xy": x * y, "xx": x * x}


@dataclass(frozen=True, eq=False)
class TrialRows(Trials):
    """Rows of successes out of trials."""

    rows: Floats
    yy: Floats
    xy: Floats
    xx: Floats

    spellings = (("successes", "trials"),)
    diagnostic = _DIAGNOSTIC

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        counts = Trials.of_rows(columns)
        return counts | _products(*counts.values())

    @classmethod
    def of_single_trials(cls, counts: Trials) -> Self:
        """Rows of one trial each, whose totals give all their sums."""
        y, n = counts.successes, counts.trials
        return cls(y, n, rows=n, yy=y, xy=y, xx=n)


@dataclass(frozen=True, eq=False)
class EventRows(Events):
    """Rows of events over an exposure."""

    rows: Floats
    yy: Floats
    xy: Floats
    xx: Floats

    diagnostic = _DIAGNOSTIC

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        counts = Events.of_rows(columns)
        return counts | _products(*counts.values())
