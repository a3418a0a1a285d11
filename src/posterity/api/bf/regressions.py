"""`bf.regression`: do these terms improve on a smaller model?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from posterity.analyses.bf.describe import factor_columns
from posterity.analyses.bf.nested import Nesting
from posterity.analyses.bf.regression import each_term, regression_test, require_fit
from posterity.analyses.regression import priors
from posterity.api.bf.cells import Cells
from posterity.api.bf.nested import (
    Nested,
    as_scale,
    batch_of,
    cut_at,
    nesting_of,
    passing,
    settings_of,
    stops_among,
)
from posterity.api.bf.settings import Settings
from posterity.api.observations import Observations
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Column, Description, Table
from posterity.statistics.batches import Block
from posterity.statistics.products import Products

_MOST_STEPS = 200


@quiet
def regression(
    data: object = None,
    formula: str | None = None,
    null: str | None = None,
    *,
    scale: float = 2**0.5 / 4,
    alternative: str = "two-sided",
    **options: Any,
) -> "RegressionTest":
    """Test a linear regression against one with fewer terms, under the Zellner–Siow prior.

    Args:
        data: A path, a data frame or a dict of columns.
        formula: The full model, as for `regress`.
        null: The terms of the null model, such as "a + b". By default it has only the intercept.
        scale: Of the Cauchy prior on the standardised weights. The default is BayesFactor's.
        alternative: If one column is added, "greater" or "less" gives the sign of its weight.
        **options: `null_interval`, `prior_odds`, `level`, `sequential`, and how to read a file.

    Example:
        >>> table = {"x": [1, 2, 3, 4, 5, 6], "y": [1.2, 1.9, 3.4, 3.8, 5.3, 5.7]}
        >>> print(regression(table, "y ~ x").strength)
        strong
    """
    settings = settings_of(data, formula, alternative, options)
    rows = Observations.of(data, formula, None, settings.reading)
    nesting = nesting_of(rows.design, null, rows.table)
    return RegressionTest(Summary.of(rows), nesting, as_scale(scale, "scale"), settings)


class RegressionTest(Nested):
    """The Bayes factor of a regression against a smaller one, on the rows that both can use."""

    def __init__(
        self, summary: Summary, nesting: Nesting, scale: float, settings: Settings
    ) -> None:
        self._data, self._nesting, self._scale = summary, nesting, scale
        require_fit(summary.products, nesting)
        cells = Cells(
            batch_of([summary.products]),
            (),
            summary.rows_read,
            int(summary.products.count),
            notes=summary.notes,
            library=summary.library,
            history=self._history,
        )
        directed = not settings.hypotheses.is_plain
        build = partial(regression_test, nesting=nesting, scale=scale, directed=directed)
        super().__init__(build, cells, settings, passing(partial(require_fit, nesting=nesting)))

    @cached_property
    def fit(self) -> Regression:
        """The full model, as `regress` gives it under the same prior."""
        settings = priors.Settings("zs", scale=self._scale)
        return Regression(self._data, settings, self._level)

    @property
    def terms(self) -> list[str]:
        """The coefficients' names, "Intercept" first."""
        return self.fit.terms

    @cached_property
    def posterior(self) -> Any:
        """The full model's coefficients, in the data's units: a batch in the order of `terms`."""
        return self.fit.coefficients

    @cached_property
    @quiet
    def log_bf_terms(self) -> dict[str, float]:
        """For each tested term, the log Bayes factor of the full model against it left out."""
        terms, log_bf = each_term(self._data.products, self._nesting, self._scale)
        names = self._nesting.design.term_names
        return {names[term]: value for term, value in zip(terms, log_bf.tolist(), strict=True)}

    def _history(self) -> tuple[Floats, Any]:
        stops = stops_among(self._cells.rows_used, _MOST_STEPS)

        def totals(blocks: Iterator[Block]) -> Iterator[Products]:
            total = None
            for block in blocks:
                for rows, stop in cut_at(
                    stops, int(total.count) if total else 0, len(block.values)
                ):
                    part = Products.of_rows(block.values[rows])
                    total = total + part if total else part
                    if stop:
                        yield total

        return stops.astype(float), self._data.sources[0].scan(
            lambda blocks: batch_of(totals(blocks))
        )

    def _extended(self, description: Description) -> Description:
        test, *rest = description.tables
        names, log_bf = zip(*self.log_bf_terms.items(), strict=True)
        columns = Column("term", batch_of(names), "label"), *factor_columns(np.array(log_bf))
        terms = Table("terms", "The full model (H1) against it without each term (H0)", columns)
        return replace(description, tables=(test, terms, self.fit._main_table(), *rest))
