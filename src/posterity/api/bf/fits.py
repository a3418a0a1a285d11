"""Which checks of the likelihood a test's statistics call for, and the rows that they read."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from posterity.analyses.bf import residuals
from posterity.api.bf.cells import Cells
from posterity.api.bf.streams import Rows
from posterity.errors import option
from posterity.render.check import Check, all_skipped
from posterity.statistics import Moments
from posterity.statistics.vectors import Scatter

_T = TypeVar("_T")
_TRANSFORM = "Test a transformation of the values, such as their logs or ranks."


def without_rows(*names: str) -> list[Check]:
    """These checks, skipped."""
    reason = (
        "It needs the rows of one data set, which reported statistics and batches do not give. A "
        f"saved result takes them as {option('data')}."
    )
    return all_skipped(names, reason)


def fit_checks(cells: Cells, allows_unequal_variances: bool) -> Iterator[Check]:
    """Counts of categories have none, since their alternative fits any table."""
    statistics, has_rows = cells.statistics, cells.parts and not cells.shape
    if isinstance(statistics, Moments) and statistics.count.shape[1] == 2:
        if allows_unequal_variances:
            yield Check("unequal variance", "ok", "The model lets the groups' variances differ.")
        else:
            yield residuals.equal_variances(statistics, f"Leave out {option('equal_var', True)}.")
    if isinstance(statistics, Moments | Scatter | dict):
        yield from _normality(cells) if has_rows else without_rows("outliers", "shape")


def _over_rows(cells: Cells, consume: Callable[[Iterator[Rows]], _T]) -> list[_T]:
    return [stream.scan(cells.levels, consume) for part in cells.parts for stream in part]


def _normality(cells: Cells) -> Iterator[Check]:
    whole = cells.statistics[0]

    def of_batch(rows: Rows) -> residuals.Residuals:
        if isinstance(whole, Moments):
            return residuals.within_samples(rows.statistics.mean, whole[rows.groups], rows.place)
        pairs = np.column_stack([rows.statistics.x, rows.statistics.y])
        return residuals.within_scatter(pairs, whole, rows.place)

    def survey(batches: Iterator[Rows]) -> residuals.Survey:
        return residuals.surveyed(map(of_batch, batches), cells.rows_used)

    return residuals.normal_checks(_over_rows(cells, survey), _TRANSFORM)
