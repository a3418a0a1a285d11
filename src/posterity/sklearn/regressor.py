"""Linear regression as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from posterity.analyses.regression.combinations import Combinations
from posterity.analyses.regression.priors import Settings, fit
from posterity.analyses.regression.problem import Problem
from posterity.api.observations import Observations
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.api.regress.verb import recipe_for
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_flag, blas_for
from posterity.sklearn.common import new_rows, repeats


class BayesianRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Bayesian linear regression, by default with the ridge strength and the noise integrated out.

    The parameters are those of `posterity.regress`, whose `intercept` is `fit_intercept` here. Only
    a summary of the rows is kept, so `partial_fit` ends exactly where one `fit` would.

    Attributes:
        coef_: The weights' posterior means.
        intercept_: The intercept's, or zero without one.

    Example:
        >>> model = BayesianRegressor(prior="flat").fit([[1], [2], [3], [4], [5]], [2, 4, 5, 4, 5])
        >>> print(*model.predict([[3]], return_std=True))
        [4.] [1.69705627]
    """

    def __init__(
        self,
        prior: Any = "ridge",
        *,
        method: str = "full",
        strength: Any = None,
        g: float | None = None,
        scale: float | None = None,
        standardize: bool = True,
        noise_variance: Any = None,
        scaled: bool = False,
        fit_intercept: bool = True,
    ) -> None:
        self.prior, self.method, self.strength, self.g, self.scale = (
            prior,
            method,
            strength,
            g,
            scale,
        )
        self.standardize, self.noise_variance, self.scaled = standardize, noise_variance, scaled
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit these rows alone. A sample weight is the number of times that its row counts."""
        self._summary = self._summarise(X, y, sample_weight, reset=True)
        if self._summary.products.count <= 1 + 1e-9 and sample_weight is not None:
            raise InputError(
                "sample_weight adds up to one sample or less, but each is the number of times that "
                "its row counts. Scale them to add up to the number of rows."
            )
        return self._solve()

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those already fitted."""
        first = not hasattr(self, "_summary")
        more = self._summarise(X, y, sample_weight, reset=first)
        self._summary = more if first else self._summary + more
        return self._solve()

    def predict(self, X: Any, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The mean of a new observation at each row, and with `return_std` its sd."""
        x = new_rows(self, X)
        mean: Floats = x @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        if self._fit is None:
            return mean, np.full(len(x), np.inf)
        rows = self._summary.design.with_intercept(x)
        return mean, Combinations.of(self._fit, rows, 1.0).std()

    def result(self) -> Regression:
        """What `posterity.regress` returns for the rows so far: intervals, evidence and more."""
        check_is_fitted(self)
        result: Regression = recipe_for(self._summary, self._settings, {}).fit()
        return result

    def _summarise(self, X: Any, y: Any, sample_weight: Any, reset: bool) -> Summary:
        x, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, reset=reset, ensure_all_finite=False
        )
        weights = None if sample_weight is None else repeats(sample_weight, len(x))
        intercept = as_flag(self.fit_intercept, "fit_intercept")
        summary = Summary.of(Observations.of(x, y, weights, intercept=intercept))
        if summary.products.count < len(x):  # a NaN leaves its row out, where it must be an error
            assert_all_finite(x, input_name="X")
        products = summary.products.as_repeats()
        response = products.select([-1])
        return replace(summary, products=products, response=response, weighting=None, sources=())

    def _solve(self) -> Self:
        options = self.get_params(deep=False)
        del options["fit_intercept"]
        self._settings, summary, self._fit = Settings(**options), self._summary, None
        problem, intercept = Problem(summary.products, summary.design), summary.design.intercept
        if self._settings.noise.improper and (
            problem.dof <= 0 or problem.norms[-1] <= problem.rounding[-1]
        ):
            # A stream may well begin so. Until the response varies, nothing measures the noise.
            self.coef_ = np.zeros(problem.size)
            self.intercept_ = float(summary.products.mean[-1]) if intercept else 0.0
            return self
        with blas_for(problem.size):
            fitted = fit(summary.products, summary.design, self._settings)
        # The hyperparameters' distributions are closures, which cannot be pickled.
        self._fit = replace(fitted, hyper={}, quadrature=None)
        posterior = self._fit.posterior
        means = posterior.moments(summary.design.reported)[0] @ np.exp(posterior.log_weights)
        self.coef_, self.intercept_ = means[int(intercept) :], float(means[0]) if intercept else 0.0
        return self
