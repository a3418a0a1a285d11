"""What every result with a formula does alike: grow, predict, and look at its rows again."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from posterity.api.keeping import Keepable
from posterity.api.opening import predictors
from posterity.api.regress.analysis import attached
from posterity.api.regress.summary import Summary
from posterity.api.result import Result
from posterity.distributions.base import Distribution
from posterity.errors import InputError, fixed_by_first_fit, option
from posterity.numerics.arrays import Floats, Indices, as_counts, as_positive
from posterity.tables import ReadOptions

if TYPE_CHECKING:
    from posterity.analyses.regression.figures import Response
    from posterity.analyses.regression.residuals import Sample, Scorer
    from posterity.api.regress.predictions import Predictions
    from posterity.api.regress.rows import Rows
    from posterity.render.check import Check
    from posterity.render.figure import Figure, Figures


def one_each(given: Any, keyword: str, count: int) -> Floats:
    """New rows' weights, trials or exposures, from one for all or one for each."""
    sizes = (as_counts if keyword == "trials" else as_positive)(given, keyword)
    if sizes.shape not in ((), (count,)):
        raise InputError(f"{option(keyword)} needs {count:,} values, one for each row.")
    return sizes + np.zeros(count)


class Growing(Result):
    """A result whose further rows may be a matrix and its response."""

    def update(
        self, data: object = None, y: object = None, *, again: bool = False, **columns: Any
    ) -> Self:
        """The fit to the old rows and these together: a table, or the arrays x and y."""
        for name in columns.keys() & {"formula", "intercept"}:
            raise fixed_by_first_fit(name)
        return Keepable.update(self, columns.pop("x", data), again=again, y=y, **columns)


class Fitted(Growing):
    """A formula fitted to rows.

    Attributes:
        level: The probability in each reported interval.
    """

    level: float
    _curve_points = 61

    def __init__(self, summary: Summary, level: float) -> None:
        self._summary, self._design, self._library = summary, summary.design, summary.library
        self.level = level

    @abstractmethod
    def _mean_at(self, rows: Floats) -> Distribution:
        """The mean response at rows of the design's columns."""

    @abstractmethod
    def _observation_at(self, rows: Floats, size: Any) -> Distribution:
        """A new observation there, of this weight, number of trials or exposure."""

    @property
    @abstractmethod
    def _scorer(self) -> "Scorer":
        """What gives rows their leave-one-out residuals."""

    def _expected(self, rows: Floats) -> Floats:
        """The mean of the mean response, or NaN where it has none."""
        return self._mean_at(rows)._mean()

    def predict_mean(self, new: object, **read: Any) -> Distribution:
        """The mean response at each row of a table or matrix: a value, a probability or a rate."""
        return self._mean_at(self._columns_of(new, read))

    def predictions(self, new: object, **read: Any) -> "Predictions":
        """This result, with a main table of its predictions for the rows of `new`."""
        from posterity.api.regress.predictions import Predictions

        return Predictions(self, new, read)

    def _columns_of(self, new: object, read: dict[str, Any]) -> Floats:
        return predictors(self._design, new, ReadOptions.of(read, self.predict_mean))

    @property
    def _columns(self) -> Mapping[str, Any]:
        return self._recipe.columns if self._recipe else {}

    def _rows(self, data: object = None) -> "Rows":
        """Those that were fitted, from `data` or else from where they were read."""
        from posterity.api.regress.rows import Rows

        if data is None:
            return Rows.unchanged(self._summary)
        return Rows.of(attached(self._summary, data, self._columns))

    @cached_property
    def _sample(self) -> "Sample":
        from posterity.analyses.regression.residuals import Sample

        return Sample.of(self._rows(), self._design)

    def _row_checks(self, data: object, names: tuple[str, ...]) -> Iterable["Check"]:
        """The checks by leave-one-out predictions. Wrong `data` are an error, not a skip."""
        from posterity.analyses.regression import checks
        from posterity.render.check import all_skipped

        summary = self._summary
        try:
            rows = self._rows(data)
        except InputError as error:
            if data is not None and not summary.correlated:
                raise
            return all_skipped(names, str(error))
        return checks.of_rows(names, rows, self._design, summary.products.count, self._scorer)

    @property
    def _unit(self) -> str:
        """What the linear predictor measures."""
        return str(self._design.formula.response)

    @property
    def _figures(self) -> "Figures":
        from posterity.analyses.regression.profile import can_profile

        has_rows = self._summary.sources and not self._summary.correlated
        makers: dict[str, Any] = {
            "coefficients": self._design.width and self._coefficient_figure,
            "prediction": can_profile(self._design) and self._prediction_figure,
            "residuals": has_rows and self._residual_figure,
        }
        return {name: maker for name, maker in makers.items() if maker}

    def _coefficient_figure(self, standardize: bool = True) -> "Figure":
        from posterity.analyses.regression.figures import coefficient_figure

        table, products = self._main_table(), self._summary.products
        return coefficient_figure(
            self._design, products, table, self._unit, self.level, bool(standardize)
        )

    def _prediction_figure(
        self, along: str | None = None, at: Mapping[str, Any] | None = None
    ) -> "Figure":
        from posterity.analyses.regression.figures import prediction_figure
        from posterity.analyses.regression.profile import Profile

        profile, sample = Profile.of(self._design, self._summary.products, along, at), None
        with suppress(InputError):  # the band needs no rows
            sample = self._sample
        return prediction_figure(profile, self._response(), sample, self.level, self._curve_points)

    def _residual_figure(self) -> "Figure":
        from posterity.analyses.regression.figures import residual_figure

        residuals = self._scorer(self._sample.values, self._sample.weights)
        return residual_figure(residuals, self._unit, self._summary.products.count)

    def _response(self) -> "Response":
        """With normal noise, and for a new row of the average weight."""
        from posterity.analyses.regression.figures import Response

        products = self._summary.products

        def observation(rows: Floats) -> Distribution:
            return self._observation_at(rows, products.weight / products.count)

        def adjusted(sample: "Sample", held: Floats, _: Indices) -> Floats:
            shift = self._expected(held) - self._expected(sample.values[:, :-1])
            return np.asarray(sample.values[:, -1] + np.nan_to_num(shift))

        new_row = None if self._summary.correlated else observation
        return Response(self._unit, self._mean_at, new_row, adjusted)
