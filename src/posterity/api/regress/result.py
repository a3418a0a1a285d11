"""What `regress` returns."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.regression import description, scores
from posterity.analyses.regression.combinations import Combinations
from posterity.analyses.regression.fit import NOISE, Fit
from posterity.analyses.regression.joint import Coefficients
from posterity.analyses.regression.priors import Settings, fit
from posterity.api.labels import position_of
from posterity.api.model import FLAT_LOG_VARIANCE, FLAT_MEAN, Data, Model, aic, bic
from posterity.api.regress.base import Fitted, one_each
from posterity.api.regress.summary import Summary
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.formulas.design import INTERCEPT
from posterity.numerics.arrays import Floats, as_finite, quiet
from posterity.render.description import Description, Table

if TYPE_CHECKING:
    from posterity.analyses.regression.loo import LeaveOneOut
    from posterity.analyses.regression.residuals import Scorer
    from posterity.api.draws import Variable
    from posterity.render.check import Check
    from posterity.statistics.batches import Source

_ROUNDINGS = 10.0


class Regression(Fitted):
    """A fitted linear regression.

    Attributes:
        terms: The coefficients' names, "Intercept" first. A factor has one for each level.
        level: The probability in each reported interval.
        method: How the posterior was found.
        error: The estimated largest absolute error in a reported probability.
    """

    def __init__(self, summary: Summary, settings: Settings, level: float = 0.95) -> None:
        super().__init__(summary, level)
        self._settings = settings
        self._fit = self._solve()
        self.terms = [INTERCEPT] * summary.design.intercept + summary.design.names
        self.method, self.error = self._fit.method, self._fit.error

    def _solve(self) -> Fit:
        return fit(self._summary.products, self._design, self._settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._summary, self._settings, self.level), {"_recipe": self._recipe}

    @cached_property
    def coefficients(self) -> Combinations:
        """Each coefficient in the data's own units: a batch in the order of `terms`."""
        return Combinations.of(self._fit, self._design.reported)

    @property
    def posterior(self) -> Coefficients:
        """The coefficients' joint distribution."""
        return Coefficients(self.coefficients)

    def __getitem__(self, term: str) -> Distribution:
        """One coefficient, by name."""
        return self.coefficients[self._position(term)]

    def _position(self, term: str) -> int:
        return position_of(term, np.array(self.terms, dtype=object), "term")

    @property
    def prob_positive(self) -> Floats:
        """The probability that each coefficient is above zero."""
        return self.coefficients.sf(0.0)

    @property
    def inclusion(self) -> Floats:
        """The probability that each coefficient is not exactly zero, as a spike can make it."""
        return np.minimum(self.coefficients.sf(0.0) + self.coefficients.cdf(-1e-300), 1.0)

    @property
    def map(self) -> Floats:
        """The coefficients' mode, given the most probable hyperparameter and mixture components."""
        posterior = self._fit.posterior
        return posterior.affine(self._design.reported, int(posterior.log_weights.argmax()))[0]

    @cached_property
    @quiet
    def hyper(self) -> Mapping[str, Distribution]:
        """The distributions of "noise_variance", and of "strength" or "g" if that was learnt."""
        others = {name: make() for name, make in self._fit.hyper.items() if name != NOISE}
        return {NOISE: self._fit.noise_variance(), **others}

    @property
    def noise_variance(self) -> Distribution:
        """The distribution of σ²."""
        return self.hyper[NOISE]

    def contrast(self, multiples: Any) -> Distribution:
        """A weighted sum of coefficients: ``{"a": 1, "b": -1}``, a vector, or rows of a matrix."""
        if isinstance(multiples, Mapping):
            values, named = as_finite(list(multiples.values()), "multiples"), list(multiples)
            multiples = np.zeros(len(self.terms))
            multiples[[self._position(term) for term in named]] = values
        rows = as_finite(multiples, "multiples")
        if rows.ndim not in (1, 2) or rows.shape[-1] != len(self.terms):
            raise InputError(
                f"multiples has shape {rows.shape}. Give {len(self.terms)} numbers, one for each "
                "of the terms, or a dict such as {'a': 1, 'b': -1}."
            )
        sums = Combinations.of(self._fit, np.atleast_2d(rows) @ self._design.reported)
        return sums[0] if rows.ndim == 1 else sums

    def predict(self, new: object, *, weights: Any = None, **read: Any) -> Distribution:
        """A new observation at each row of a table or matrix, with noise variance σ²/weight."""
        if weights is None and self._summary.correlated:
            raise InputError(
                "The covariance says nothing of a new row's noise. Give the reciprocal of its "
                f"variance as {option('weights')}, or use predict_mean."
            )
        rows = self._columns_of(new, read)
        return self._observation_at(rows, 1.0 if weights is None else weights)

    def _linear(self, rows: Floats, noise: Floats | float = 0.0) -> Combinations:
        return Combinations.of(self._fit, self._design.with_intercept(rows), noise)

    def _mean_at(self, rows: Floats) -> Distribution:
        return self._linear(rows)

    def _observation_at(self, rows: Floats, size: Any) -> Distribution:
        return self._linear(rows, 1 / one_each(size, "weights", len(rows)))

    def loo(self, data: object = None) -> "LeaveOneOut":
        """Each row's leave-one-out score. This reads the rows again, or after `load`, `data`."""
        from posterity.analyses.regression.loo import LeaveOneOut

        parts, start = [], 0
        for source in self._rows(data).tables:
            part = self._left_out(source)
            parts.append(part._replace(rows=part.rows + start))
            start += source.table.length
        return LeaveOneOut(*map(np.concatenate, zip(*parts, strict=True)))

    def _left_out(self, source: "Source") -> "LeaveOneOut":
        from posterity.analyses.regression.loo import leave_one_out

        return leave_one_out(self._fit, source)

    @property
    def _scorer(self) -> "Scorer":
        from posterity.analyses.regression.loo import residuals_of

        return residuals_of(self._fit)

    def _checks(self, data: object = None) -> Iterator["Check"]:
        from posterity.analyses.regression import checks, conflict
        from posterity.api.regress.sensitivity import of_signs
        from posterity.render.check import all_skipped

        clash = conflict.conflict(conflict.tail_probabilities(self._fit, self._settings))
        if self._is_exact:
            reason = "The fit is exact, so this would judge only rounding error."
            yield from (*all_skipped(("prior sensitivity", *checks.NORMAL), reason), clash)
        else:
            yield from (of_signs(self, self._summary), clash)
            yield from self._row_checks(data, checks.NORMAL)

    @property
    def _is_exact(self) -> bool:
        """Whether the noise is only rounding error. A firm prior can keep it above that."""
        spectrum = self._fit.posterior.spectrum
        if not (self._settings.noise.improper and spectrum.fits_exactly):
            return False
        squares = self.noise_variance.median() * spectrum.problem.dof
        return bool(squares <= (_ROUNDINGS * spectrum.problem.rounding[-1]) ** 2)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        coefficients, others = self._fit.draw(self._design.reported, size, rng)
        if self._summary.correlated or self._summary.family != "normal":
            del others["noise_sd"]
        named = {"coefficients": Variable(coefficients, {"term": self.terms})}
        return named | {name: Variable(values) for name, values in others.items()}

    @property
    def log_evidence(self) -> float:
        """The log density of the response. It takes the flat intercept's prior density as 1, and
        the noise's as 1/σ², so it compares only between models that share those.
        """
        if self._fit.no_evidence:
            raise InputError(self._fit.no_evidence)
        return self._fit.posterior.log_evidence

    @property
    def log_bf(self) -> float:
        """The log Bayes factor against the model with every weight at zero."""
        return self.log_evidence - scores.null_evidence(self._fit, self._settings.noise)

    @cached_property
    def _maximum(self) -> scores.Maximum:
        return scores.maximum(self._summary.products, self._design, self._settings.noise)

    @property
    def r_squared(self) -> float:
        """The share of the response's variation that least squares explains."""
        return self._maximum.r_squared

    @property
    def log_likelihood(self) -> float:
        """The maximum of the log likelihood."""
        if self._maximum.log_likelihood is None:
            raise InputError(
                "The terms fit the response exactly, so the likelihood has no maximum. "
                "Use log_evidence or loo()."
            )
        return self._maximum.log_likelihood

    @property
    def bic(self) -> float:
        """log L - (k/2) log n, where k counts the noise too. Higher is better."""
        count = self._summary.products.count
        return float(bic(self.log_likelihood, self._maximum.parameters, count))

    @property
    def aic(self) -> float:
        """log L - k. Higher is better."""
        return float(aic(self.log_likelihood, self._maximum.parameters))

    def as_model(self) -> Model:
        """The fit as one candidate for `select`."""
        fitted, posterior = self._fit, self._fit.posterior
        improper = {
            FLAT_MEAN: posterior.spectrum.problem.centred,
            FLAT_LOG_VARIANCE: self._settings.noise.improper and not fitted.plugs_in_noise,
        }
        return Model(
            data=Data("values", self._summary.moments),
            words=f"{self._likelihood}; {description.prior(fitted, self._settings.noise)}",
            log_evidence=None if fitted.no_evidence else posterior.log_evidence,
            no_evidence=fitted.no_evidence or "",
            improper=frozenset(part for part, present in improper.items() if present),
            log_likelihood=self._maximum.log_likelihood,
            parameters=self._maximum.parameters,
            observations=self._summary.products.count,
            predictive=self.predict,
            method=self.method,
            error=self.error,
        )

    @property
    def _likelihood(self) -> str:
        weighted = self._summary.weighting == "weights"
        noise = ", with variance σ²/weight" if weighted else ""
        noise = ", with the covariance given" if self._summary.correlated else noise
        return description.likelihood(self._design, noise)

    def _main_table(self) -> Table:
        table = description.coefficient_table(self.terms, self.coefficients, self.level)
        spiked = self._fit.posterior.has_spikes
        return description.with_inclusion(table, self.inclusion) if spiked else table

    def describe(self) -> Description:
        summary, maximum = self._summary, self._maximum
        table, hyper = self._main_table(), description.hyper_table(self.hyper, self.level)
        noise_sd = None if summary.correlated else float(hyper.columns[1].values[0])
        # Rounding errors do not average out over the rows, as the intervals suppose.
        blur = _ROUNDINGS * summary.products.count**0.5 if self._is_exact else 0.0
        values: dict[str, Any] = dict.fromkeys(
            ("log_evidence", "log_bf", "log_likelihood", "bic", "aic")
        )
        if not self._fit.no_evidence:
            values["log_evidence"] = self.log_evidence
            values["log_bf"] = self.log_bf if self._fit.has_null else None
        if maximum.log_likelihood is not None:
            values |= {"log_likelihood": self.log_likelihood, "bic": self.bic, "aic": self.aic}
        return Description(
            analysis="regress",
            finding=description.finding(self._design, table, noise_sd, self.level, blur),
            tables=(table, hyper),
            likelihood=self._likelihood,
            prior=description.prior(self._fit, self._settings.noise),
            method=self.method,
            error=self.error,
            rows_read=summary.rows_read,
            rows_used=int(summary.products.count),
            notes=summary.notes + self._fit.notes + description.coding_notes(self._design),
            values={"level": self.level, "r_squared": maximum.r_squared, **values},
            figures=self._figures,
        )
