"""`bf.regression`: do these terms improve on a smaller model?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import accumulate
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.bf.describe import factor_columns
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.regression import each_term, regression_test, require_fit
from posterity.analyses.bf.report import Origin
from posterity.analyses.regression import priors
from posterity.api.bf.calling import public_test
from posterity.api.bf.nested import (
    Nested,
    as_scale,
    cut_at,
    formula_among,
    nesting_of,
    passes,
    stops_among,
)
from posterity.api.bf.procedure import Testing
from posterity.api.bf.settings import Settings
from posterity.api.observations import Observations
from posterity.api.regress.analysis import OfFormula
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.render.description import Column, Description, Table
from posterity.statistics.batches import Block
from posterity.statistics.products import Products

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check
    from posterity.render.figure import Figure

_MOST_STEPS = 200


@public_test()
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
    own = {"null": null, "scale": scale, "alternative": alternative}
    result: RegressionTest = REGRESSION.call({"formula": formula}, own, {"data": data, **options})
    return result


class RegressionTest(Nested):
    """The Bayes factor of a regression against a smaller one, on the rows that both can use."""

    def __init__(self, summary: Summary, settings: Settings, *, null: Any, scale: Any) -> None:
        if summary.weighting or summary.family != "normal":
            raise InputError("This test takes a normal response, and no weights.")
        self._data, self._library = summary, summary.library
        self._nesting, self._scale = nesting_of(summary.design, null), as_scale(scale, "scale")
        require_fit(summary.products, self._nesting)
        directed = not settings.hypotheses.is_plain
        self._build = partial(
            regression_test, nesting=self._nesting, scale=self._scale, directed=directed
        )
        super().__init__(self._build([summary.products]), settings, has_rows=bool(summary.sources))

    @cached_property
    def fit(self) -> Regression:
        """The full model, as `regress` gives it under the same prior."""
        return self._fitted(self._data)

    def _fitted(self, summary: Summary) -> Regression:
        from posterity.api.regress.verb import recipe_for

        own = self._kept("refitted")
        recipe = recipe_for(summary, priors.Settings("zs", scale=self._scale), own.columns)
        fitted: Regression = replace(recipe, sources=own.sources).fit(level=self.level)
        return fitted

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

    @quiet
    def describe(self) -> Description:
        """The test, its terms and coefficients, other priors and, if asked, its course."""
        data = self._data
        found = self._described(Origin(data.rows_read, int(data.products.count), data.notes), {})
        test, *rest = found.tables
        names, log_bf = map(np.array, zip(*self.log_bf_terms.items(), strict=True))
        columns = Column("term", names, "label"), *factor_columns(log_bf)
        terms = Table("terms", "The full model (H1) against it without each term (H0)", columns)
        figures = {"terms": self._terms_figure, "coefficients": self._coefficients_figure}
        tables = test, terms, self.fit._main_table(), *rest
        return replace(found, tables=tables, figures=figures | dict(found.figures))

    @quiet
    def _terms_figure(self) -> "Figure":
        from posterity.analyses.bf.figures import factors_figure

        names, log_bf = map(np.array, zip(*self.log_bf_terms.items(), strict=True))
        title = f"Evidence for each term, in {self._data.design.formula.response}"
        reading = "Each dot weighs the full model against itself without that term."
        return factors_figure(names, log_bf, "term", title=title, reading=reading)

    def _coefficients_figure(self) -> "Figure":
        return self.fit.describe().figures["coefficients"]()

    def _history(self, summary: Summary) -> tuple[Floats, Test]:
        from posterity.api.regress.rows import Rows

        stops, count = stops_among(int(summary.products.count), _MOST_STEPS), 0
        stretches: list[tuple[Products, bool]] = []
        for table in Rows.unchanged(summary).tables:
            stretches += table.scan(partial(_stretches, stops - count))
            count = sum(int(products.count) for products, _ in stretches)
        totals = zip(accumulate(products for products, _ in stretches), stretches, strict=True)
        kept = [p for p, (_, stop) in totals if stop and passes(require_fit, p, self._nesting)]
        return np.array([products.count for products in kept], float), self._build(kept)

    def _fit_checks(self, summary: Summary | None) -> Iterator["Check"]:
        from posterity.analyses.regression.checks import NORMAL

        yield from self._fitted(summary or self._data)._row_checks(None, NORMAL)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        return self.fit._draw(size, rng)


def _stretches(stops: Indices, blocks: Iterator[Block]) -> list[tuple[Products, bool]]:
    """The statistics of each stretch of rows, and whether it ends at a stop."""
    held: list[Products] = []
    found, count = [], 0
    for block in blocks:
        for rows, stop in cut_at(stops, count, len(block.values)):
            held = [reduce(add, held, Products.of_rows(block.values[rows]))]
            if stop:
                found.append((held.pop(), True))
        count += len(block.values)
    return found + [(rest, False) for rest in held]


class _Regressions(Testing[Summary], OfFormula):
    @quiet
    def read(
        self, data: object, columns: Mapping[str, Any], like: Summary | None = None
    ) -> Summary:
        formula, spare = formula_among(data, columns)
        reading = self.reading(spare)
        if like:
            return OfFormula.read(self, data, columns, like)
        return Summary.of(Observations.of(data, formula, None, reading))


REGRESSION = _Regressions("bf.regression", RegressionTest)
