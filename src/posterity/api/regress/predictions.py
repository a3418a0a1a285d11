"""A regression's predictions as a table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.api.opening import column_if_present
from posterity.api.result import Result
from posterity.errors import InputError, option
from posterity.numerics.arrays import quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import percent
from posterity.tables import ReadOptions

if TYPE_CHECKING:
    from posterity.api.recipe import Recipe
    from posterity.api.regress.base import Fitted
    from posterity.render.check import Check


class Predictions(Result):
    """A fit, whose main table has a row for each new row.

    A new row's weight, trials or exposure is one, unless it has the column that the fit read.
    """

    @quiet
    def __init__(self, fit: "Fitted", new: object, read: dict[str, Any]) -> None:
        if fit._summary.correlated:
            raise InputError(
                "The covariance says nothing of a new row's noise. Use predict with "
                f"{option('weights')}, or predict_mean."
            )
        self._fit, self._library, self._recipe = fit, fit._library, fit._recipe
        rows, summary = fit._columns_of(new, read), fit._summary
        name = fit._columns.get(summary.weighting or "")
        counts_rows = summary.family != "normal" and not summary.sized
        size = None if counts_rows else column_if_present(new, name, ReadOptions(**read))
        mean, count = fit._mean_at(rows), fit._observation_at(rows, 1.0 if size is None else size)
        columns = (
            Column("row", np.arange(1, len(rows) + 1), "count"),
            Column("mean", fit._expected(rows)),
            *map(Column, ("mean_low", "mean_high"), mean.interval(fit.level)),
            *map(Column, ("low", "high"), count.interval(fit.level)),
        )
        title = f"Predictions: the mean response and a new row, with {percent(fit.level)} intervals"
        self._table = Table("predictions", title, columns)

    def _main_table(self) -> Table:
        return self._table

    def describe(self) -> Description:
        description = self._fit.describe()
        return replace(description, tables=(self._table, *description.tables))

    def _checks(self, data: object = None) -> Iterable["Check"]:
        return self._fit.check(data)

    def _kept(self, done: str) -> "Recipe[Any]":
        return self._fit._kept(done)
