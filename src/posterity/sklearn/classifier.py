"""Logistic regression as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from posterity.analyses.glm.families import Logistic
from posterity.analyses.glm.fit import Approximation
from posterity.analyses.glm.likelihood import Likelihood, working_products
from posterity.analyses.glm.prediction import probabilities
from posterity.analyses.regression.posterior import Posterior
from posterity.analyses.regression.priors import Settings
from posterity.api.observations import Observations
from posterity.distributions.beta import Beta
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Mask, as_flag, quiet
from posterity.sklearn.common import new_rows, repeats
from posterity.statistics.products import Products


class BayesianClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Bayesian logistic regression by Laplace's approximation, each class against the rest.

    Probabilities are averaged over the posterior, so they are less extreme far from the data.

    Args:
        prior: As in ``posterity.regress(family="logistic")``, like `strength` and `standardize`.
        fit_intercept: Whether there is an intercept.
        window: How many of the latest rows are kept for `partial_fit` to fit exactly. Older ones
            are replaced by a quadratic approximation of their likelihood.

    Attributes:
        classes_: The labels, in order.
        coef_: The weights' posterior means: one row for two classes, and otherwise one for each.
        intercept_: The intercepts'.

    Example:
        >>> model = BayesianClassifier().fit([[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"])
        >>> print(model.predict([[3]]))
        ['yes']
    """

    def __init__(
        self,
        prior: Any = "ridge",
        *,
        strength: float | None = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        window: int = 10_000,
    ) -> None:
        self.prior, self.strength, self.standardize = prior, strength, standardize
        self.fit_intercept, self.window = fit_intercept, window

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit these rows alone. A sample weight is the number of times that its row counts."""
        x, y = self._checked(X, y, reset=True)
        self._begin(y, x.shape[1])
        return self._learn(x, y, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to those already fitted. The first call must list all the `classes`."""
        first = not hasattr(self, "classes_")
        if first and classes is None:
            raise InputError("The first call to partial_fit must list every label in classes=.")
        x, y = self._checked(X, y, reset=first)
        if first:
            self._begin(classes, x.shape[1])
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes= differs from the first call's, {self.classes_.tolist()}.")
        return self._learn(x, y, sample_weight)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability at each row."""
        return self._probabilities(X)[0]

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The most probable class, and with `return_std` the posterior sd of its probability."""
        means, sds = self._probabilities(X)
        best = means.argmax(axis=1)
        return (
            (self.classes_[best], sds[np.arange(len(best)), best])
            if return_std
            else self.classes_[best]
        )

    def _probabilities(self, X: Any) -> tuple[Floats, Floats]:
        x = new_rows(self, X)
        means, sds = np.stack([model.probabilities(x) for model in self._models], axis=-1)
        if len(self._models) == 1:
            return np.hstack([1 - means, means]), sds.repeat(2, axis=1)
        means = np.maximum(means, np.finfo(float).tiny)
        return means / means.sum(axis=1, keepdims=True), sds

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Floats, Any]:
        if not isinstance(self.window, int | np.integer) or self.window < 0:
            raise InputError(f"window={self.window!r} must be a whole number of rows.")
        x, y = validate_data(self, X, y, dtype=np.float64, reset=reset)
        check_classification_targets(y)
        return x, y

    def _begin(self, labels: Any, width: int) -> None:
        if len(classes := np.unique(labels)) < 2:
            raise InputError("The labels hold only one class. A classifier needs at least two.")
        targets = classes[1:] if len(classes) == 2 else classes
        self.classes_, self._models = (
            classes,
            [_Binary(label, as_flag(self.fit_intercept, "fit_intercept")) for label in targets],
        )
        self._kept = np.empty((0, width)), classes[:0], np.empty(0)

    def _learn(self, x: Floats, y: Any, sample_weight: Any) -> Self:
        if not (known := np.isin(y, self.classes_)).all():
            raise InputError(f"y holds {y[known.argmin()]!r}, which classes= did not list.")
        settings = Settings(self.prior, strength=self.strength, standardize=self.standardize)
        weights = repeats(1.0 if sample_weight is None else sample_weight, len(x))
        if len(self._kept[0]):
            x, y, weights = map(np.concatenate, zip(self._kept, (x, y, weights), strict=True))
        for model in self._models:
            model.fit(x, y == model.label, weights, settings)
        # Rows can be summarised only about a fit, which needs both outcomes.
        ready = all(model.posterior is not None for model in self._models)
        old = max(len(x) - self.window, 0) if ready else 0
        if weights[:old].any():
            for model in self._models:
                model.absorb(x[:old], y[:old] == model.label, weights[:old])
        self._kept = x[old:].copy(), y[old:].copy(), weights[old:].copy()
        self.coef_ = np.array([model.means[1:] for model in self._models])
        self.intercept_ = np.array([model.means[0] for model in self._models])
        return self


class _Binary:
    """One class against the rest, and what it remembers of the rows that are no longer kept."""

    def __init__(self, label: Any, intercept: bool) -> None:
        self.label, self._intercept = label, intercept
        self.posterior: Posterior | None = None
        self._old_rows: Products | None = None
        self._old_likelihood: Products | None = None

    def fit(self, x: Floats, hits: Mask, weights: Floats, settings: Settings) -> None:
        rows = Observations.of(x, hits, weights, intercept=self._intercept)
        products = _merged(self._old_rows, rows.products())
        if products.squares[-1] == 0:  # until both outcomes are seen, Laplace's rule of succession
            self._counts = 1 + products.weight * np.array(
                [products.mean[-1], 1 - products.mean[-1]]
            )
            self.means = np.append(np.log(self._counts[0] / self._counts[1]), np.zeros(x.shape[1]))
            return
        likelihood = Likelihood(
            rows, False, rows.design, products, Logistic(), self._old_likelihood
        )
        self.posterior = (
            Approximation(likelihood, settings).normals.as_fit(likelihood.problem).posterior
        )
        self._design = rows.design
        means = self.posterior.shares[:, 0] @ self.posterior.spectrum.shift
        self.means = means if self._intercept else np.append(0.0, means)

    @quiet
    def absorb(self, x: Floats, hits: Mask, weights: Floats) -> None:
        """Summarise rows by their likelihood's expansion about the present fit."""
        if not weights.all():
            x, hits, weights = x[weights > 0], hits[weights > 0], weights[weights > 0]
        y, eta = hits.astype(np.float64), self.means[0] + x @ self.means[1:]
        self._old_rows = _merged(self._old_rows, Products.of_rows(np.column_stack([x, y]), weights))
        self._old_likelihood = _merged(
            self._old_likelihood, working_products(Logistic(), x, y, weights, eta)
        )

    def probabilities(self, x: Floats) -> Floats:
        """The mean and the sd of the class's probability, shaped (2, rows)."""
        if self.posterior is None:
            rate = Beta(*self._counts)
            return np.array([[rate.mean()], [rate.std()]]).repeat(len(x), axis=1)
        return probabilities(self.posterior, self._design.with_intercept(x))


def _merged(earlier: Products | None, more: Products) -> Products:
    return more if earlier is None else earlier + more
