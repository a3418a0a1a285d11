"""One metric's statistics on the grid of experiments and arms."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.compare.doubts import FEWEST_ROWS_FOR_SPREAD
from posterity.analyses.compare.layout import Layout, RowKind, check_size
from posterity.errors import InputError
from posterity.statistics import Statistic
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.tables import Reduced
from posterity.tables.groups import gather, rank_labels

_ROW_KINDS: dict[str, RowKind] = {"experiment": "experiment", "within": "segment", "date": "date"}
_MOST_DATES = 1_000
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ORDERED = re.compile(r"\d{4}-\d\d(-\d\d.*)?|\d{4}-W\d\d|-?[\d.]+")


@dataclass(frozen=True, eq=False)
class Grid:
    """Statistics shaped (rows, arms), which are empty where the layout has no data."""

    statistics: Statistic
    layout: Layout
    reduced: Reduced

    @classmethod
    def of(cls, reduced: Reduced) -> "Grid":
        """Lay out groups whose keys are "by" and at most one of the keys of rows."""
        if (key := next((key for key in reduced.labels if key != "by"), None)) is not None:
            return _by_rows(reduced, key)
        arms = reduced.labels["by"]
        check_size(1, len(arms))
        return cls(reduced.statistics[None], Layout(arms, np.ones((1, len(arms)), bool)), reduced)

    @property
    def unit_rows(self) -> TrialRows | EventRows | None:
        """The counts, if they came in many rows an arm, each a unit with a total of its own."""
        counts, reduced = self.statistics, self.reduced
        repeats = reduced.rows_used - reduced.statistics.batch_shape[0]
        if repeats < (FEWEST_ROWS_FOR_SPREAD - 1) * len(self.layout.arms):
            return None
        if isinstance(counts, TrialRows):  # single trials cannot vary more than the binomial
            return counts if counts.trials.sum() > counts.rows.sum() else None
        return counts if isinstance(counts, EventRows) else None

    def so_far(self) -> "Grid":
        """Each date's totals up to that date."""
        layout = replace(self.layout, observed=np.logical_or.accumulate(self.layout.observed))
        return Grid(_running(self.statistics), layout, self.reduced)

    def whole(self) -> "Grid":
        """The totals over all dates, as a single experiment."""
        layout = Layout(self.layout.arms, np.atleast_2d(self.layout.observed.any(axis=0)))
        return Grid(self.statistics.total(axis=0)[None], layout, self.reduced)


def _by_rows(reduced: Reduced, key: str) -> Grid:
    labels = reduced.labels[key]
    (rows, row), (arms, arm) = rank_labels(labels), rank_labels(reduced.labels["by"])
    check_size(len(rows), len(arms))
    if key == "date":
        _check_dates(rows, reduced.columns[key])
    shape, cells = (len(rows), len(arms)), row * len(arms) + arm
    observed = np.zeros(shape, dtype=bool)
    observed[row, arm] = True
    statistics = reduced.statistics.pooled(cells, observed.size)._map(
        partial(np.reshape, shape=shape)
    )
    return Grid(statistics, Layout(arms, observed, rows, _ROW_KINDS[key]), reduced)


def has_too_many_times(reduced: Reduced) -> bool:
    """Whether the dates are timestamps, of which there are too many to show."""
    dates = reduced.labels.get("date", np.empty(0))
    return dates.dtype.kind not in "iuf" and len(set(dates.tolist())) > _MOST_DATES


def by_day(reduced: Reduced) -> Reduced:
    """The groups with their timestamps cut to days."""
    dates = reduced.labels["date"]
    texts = map(str, dates.astype("datetime64[D]") if dates.dtype.kind == "M" else dates.tolist())
    days = np.array([text[:10] if _DAY.match(text) else text for text in texts], dtype=object)
    statistics, labels, _ = gather(reduced.statistics, reduced.labels | {"date": days})
    return replace(reduced, statistics=statistics, labels=labels)


def _check_dates(dates: NDArray[Any], column: str) -> None:
    if len(dates) > _MOST_DATES:
        raise InputError(
            f"column {column!r} holds {len(dates):,} different dates, and at most {_MOST_DATES:,} "
            "can be shown. Round them to days or weeks."
        )
    for date in dates.tolist():
        if isinstance(date, str) and not _ORDERED.fullmatch(date):
            raise InputError(
                f"column {column!r} holds {date!r:.40}, whose order in time is not clear. "
                "Write dates as 2025-03-31, or number the days."
            )


def _running(statistics: Statistic) -> Statistic:
    totals = list(accumulate(statistics[row] for row in range(statistics.batch_shape[0])))
    fields = {
        name: np.stack([total.fields[name] for total in totals]) for name in statistics.fields
    }
    return type(statistics)(**fields)
