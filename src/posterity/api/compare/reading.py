"""From any data to one metric's statistics on the grid of experiments and arms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.compare.checks import FEWEST_ROWS_FOR_SPREAD
from posterity.analyses.compare.layout import Layout, RowKind, check_size
from posterity.errors import InputError, option
from posterity.statistics import Events, Statistic, Trials
from posterity.statistics.arrays import as_array, broadcast
from posterity.statistics.shapes import Pairs, Shape
from posterity.tables import ReadOptions, Reduced, reduce
from posterity.tables.groups import rank_labels
from posterity.tables.request import OUTCOMES, Request

_KINDS: tuple[type[Statistic], ...] = (*OUTCOMES, Shape, Pairs)
_ROW_KINDS: dict[str, RowKind] = {"experiment": "experiment", "within": "segment", "date": "date"}
_MOST_DATES = 1_000
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ORDERED = re.compile(r"\d{4}-\d\d(-\d\d.*)?|\d{4}-W\d\d|-?[\d.]+")


@dataclass(frozen=True, eq=False)
class Grid:
    """Statistics shaped (rows, arms), which are empty where the layout has no data.

    Attributes:
        spread: For counts that came in many rows an arm, the moments of those rows.
    """

    statistics: Statistic
    layout: Layout
    reduced: Reduced
    spread: Statistic | None = None

    def so_far(self) -> "Grid":
        """Each date's totals up to that date."""
        observed = np.logical_or.accumulate(self.layout.observed)
        spread = self.spread and _running(self.spread)
        layout = replace(self.layout, observed=observed)
        return Grid(_running(self.statistics), layout, self.reduced, spread)

    def whole(self) -> "Grid":
        """The totals over all dates, as a single experiment."""
        layout = Layout(self.layout.arms, np.atleast_2d(self.layout.observed.any(axis=0)))
        spread = self.spread and self.spread.total(axis=0)[None]
        return Grid(self.statistics.total(axis=0)[None], layout, self.reduced, spread)


def read_grid(
    data: object,
    outcome: Mapping[str, object],
    keys: Mapping[str, object],
    options: ReadOptions,
) -> Grid:
    """Reduce the data. `keys` holds at most one of the keys of rows, and then "by"."""
    if outcome.keys() == {"successes", "covariate"}:
        read_grid(data, {"successes": outcome["successes"]}, keys, options)  # checks for 0 and 1
        outcome = {"value": outcome["successes"], "covariate": outcome["covariate"]}
    if data is None:
        outcome, keys = _as_rows(outcome, keys)
    key = next((key for key in keys if key != "by"), None)
    if key is not None and "by" not in keys:
        raise InputError(f"With {option(key)}, name the arms' labels with {option('by')}.")
    reduced = reduce(data, outcome, keys, options, _KINDS)
    if key is None:
        arms = reduced.labels["by"]
        check_size(1, len(arms))
        grid = Grid(reduced.statistics[None], Layout(arms, np.ones((1, len(arms)), bool)), reduced)
    else:
        grid = _by_rows(reduced, key)

    counts = reduced.statistics
    repeats = reduced.rows_used - counts.batch_shape[0]
    many_rows = repeats >= (FEWEST_ROWS_FOR_SPREAD - 1) * len(grid.layout.arms)
    if not (many_rows and isinstance(counts, Trials | Events)):
        return grid
    if isinstance(counts, Trials) and counts.trials.sum() <= reduced.rows_used:
        return grid  # rows of one trial each cannot vary more than the binomial
    counted, total = (outcome.get(name) for name in counts.fields)
    pairs = {"value": counted, "per": 1.0 if total is None else total}
    rows = read_grid(data, pairs, keys, replace(options, totals="keep"))
    same_cells = np.array_equal(rows.layout.observed, grid.layout.observed)
    return replace(grid, spread=rows.statistics) if same_cells else grid


def _as_rows(
    outcome: Mapping[str, object], keys: Mapping[str, object]
) -> tuple[Mapping[str, object], Mapping[str, object]]:
    """Arrays shaped (experiments, arms) as one value a row, with a label for each key."""
    arrays = {k: v if isinstance(v, str) else as_array(v, k) for k, v in outcome.items()}
    if not any(isinstance(array, np.ndarray) and array.ndim == 2 for array in arrays.values()):
        return arrays, keys
    columns = broadcast({keyword: as_array(v, keyword) for keyword, v in arrays.items()})
    shape = next(iter(columns.values())).shape
    if len(shape) > 2:
        raise InputError(f"The arrays have shape {shape}. Shape them (experiments, arms).")
    # A fault is named by its place in the caller's array, before that is flattened.
    filled = {k: v for k, v in columns.items() if v.dtype.kind in "iub" or np.all(v == v)}
    if len(filled) == len(columns):
        Request.of(columns, {}, _KINDS).kind.from_arguments(**columns)
    key = next((key for key in keys if key != "by"), "experiment")
    labels = {}
    for axis, keyword in enumerate((key, "by")):
        given = as_array(keys.get(keyword, np.arange(shape[axis])), keyword)
        if given.shape != (shape[axis],):
            raise InputError(
                f"The arrays have shape {shape}, so {option(keyword)} needs {shape[axis]} labels."
            )
        labels[keyword] = np.broadcast_to(given if axis else given[:, None], shape).reshape(-1)
    return {keyword: values.reshape(-1) for keyword, values in columns.items()}, labels


def _by_rows(reduced: Reduced, key: str) -> Grid:
    labels = _days(reduced.labels[key]) if key == "date" else reduced.labels[key]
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


def _days(dates: NDArray[Any]) -> NDArray[Any]:
    """Timestamps as their days, if there are too many to show."""
    if dates.dtype.kind in "iuf" or len(set(dates.tolist())) <= _MOST_DATES:
        return dates
    if dates.dtype.kind == "M":
        return dates.astype("datetime64[D]").astype(str).astype(object)
    texts = map(str, dates.tolist())
    return np.array([text[:10] if _DAY.match(text) else text for text in texts], dtype=object)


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
