"""What a hierarchy's result says of its covariates."""

from typing import Any

from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.hierarchy.regression import Regression
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.tables import Reduced
from posterity.tables.covariates import Values


def design_of(reduced: Reduced) -> Design | None:
    """The checked regression on the covariates that `reduce` read, if any."""
    if reduced.covariates is None:
        return None
    for keyword in ("successes", "events", "estimate", "value", "mean"):
        for term in reduced.covariates.terms:
            if term.column == reduced.columns.get(keyword):
                raise InputError(
                    f"{term.column!r} is the outcome, so as a covariate it would explain its own "
                    f"noise. Leave it out of {option('covariates')}."
                )
    return Design(reduced.covariates.values)


class WithCovariates:
    """The part of a result that needs `covariates=`."""

    _reduced: Reduced
    _pooling: Pooling

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names: "Intercept", each slope, and each level of each factor."""
        return self._regression.terms

    @property
    def coefficients(self) -> Distribution:
        """A batch in the order of `terms`, in the data's own units.

        The intercept is at zero of each numeric covariate, and each level of a factor is measured
        from the average of its levels. Rates use log odds, and counts log rates.
        """
        return self._regression.coefficients

    def new_group_at(self, values: Any = None, /, **columns: object) -> Distribution:
        """The true value of a new group with these covariates, or a batch if they are arrays.

        Give each covariate's column by keyword, or in a dict or a frame, before any `log`.
        """
        return self._regression.new_group(self._covariates_at(values, columns))

    def expectation_at(self, values: Any = None, /, **columns: object) -> Distribution:
        """The regression line at these covariates, on the scale of the coefficients."""
        return self._regression.expectation(self._covariates_at(values, columns))

    @property
    def _regression(self) -> Regression:
        if self._pooling.regression is None:
            raise InputError(f"This fit has no covariates. Name some with {option('covariates')}.")
        return self._pooling.regression

    def _covariates_at(self, values: Any, columns: dict[str, object]) -> Values:
        assert self._reduced.covariates is not None
        names = getattr(values, "column_names", getattr(values, "columns", values))
        if names is not None and names is values and not hasattr(values, "keys"):
            raise InputError("Give the covariates by name, as keywords or in a dict or a frame.")
        given = {} if names is None else {str(name): values[name] for name in names}
        return self._reduced.covariates.at(given | columns)
