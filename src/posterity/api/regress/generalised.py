"""What `regress` returns for logistic and Poisson regression."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from posterity.analyses.glm.families import FAMILIES
from posterity.analyses.glm.fit import Approximation
from posterity.analyses.glm.likelihood import Likelihood
from posterity.analyses.glm.prediction import expected, predictive
from posterity.analyses.regression import description
from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.priors import Settings
from posterity.analyses.regression.problem import Problem
from posterity.api.model import Data, Model, aic, bic
from posterity.api.regress.analysis import attached
from posterity.api.regress.base import one_each
from posterity.api.regress.result import Regression
from posterity.api.regress.rows import Rows
from posterity.api.regress.summary import Summary
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import number

if TYPE_CHECKING:
    from posterity.analyses.glm.loo import Predictor
    from posterity.analyses.regression.figures import Response
    from posterity.analyses.regression.loo import LeaveOneOut
    from posterity.analyses.regression.residuals import Scorer
    from posterity.api.recipe import Recipe
    from posterity.api.regress.settled import Settled
    from posterity.render.check import Check
    from posterity.statistics.batches import Source

_ROUGH = 0.1


class CountRegression(Regression):
    """A fitted logistic or Poisson regression. Coefficients are on the log odds or log rate scale.

    Attributes:
        family: "logistic" or "poisson".
        error: An estimate of how far Laplace's approximation moves a coefficient's probabilities.
    """

    _approximation: "Approximation | Settled"

    def __init__(self, summary: Summary, settings: Settings, level: float) -> None:
        self._family, self.family = FAMILIES[summary.family], summary.family
        super().__init__(summary, settings, level)

    def _solve(self) -> Fit:
        summary, settings = self._summary, self._settings
        if summary.settled is not None and summary.settled.holds_under(settings):
            self._approximation = summary.settled
        else:
            rows = Rows.of(summary), summary.sized, self._design, summary.products
            self._approximation = Approximation(Likelihood(*rows, self._family), settings)
        self._normals = self._approximation.normals
        fit = self._normals.as_fit(Problem(summary.products.as_repeats(), self._design))
        if settings.prior != "flat" or not self._design.width:
            return fit
        reason = "Under a flat prior on the weights the evidence does not exist."
        return replace(fit, no_evidence=f"{reason} Use {option('prior', 'ridge')}.")

    @cached_property
    def _settled(self) -> Summary:
        """The summary with the posterior, which a file or a pickle needs in place of the rows."""
        from posterity.api.regress.settled import Settled

        return replace(self._summary, settled=Settled.of(self._approximation, self._settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._settled, self._settings, self.level), {"_recipe": self._recipe}

    def _kept(self, done: str) -> "Recipe[Any]":
        from posterity.api.saving.digests import digests_of

        recipe = super()._kept(done)
        if done != "saved":
            return recipe
        return replace(recipe, summary=self._settled, digests=digests_of(recipe))

    @property
    def map(self) -> Floats:
        """The coefficients' mode, given the most probable strength."""
        return np.asarray(self._design.reported @ self._normals.mode)

    @cached_property
    @quiet
    def hyper(self) -> Mapping[str, Distribution]:
        """The distribution of the ridge prior's "strength"."""
        return {name: make() for name, make in self._fit.hyper.items()}

    def predict(self, new: object, *, weights: Any = None, **given: Any) -> Distribution:
        """A new count at each row, out of `trials` or over an `exposure` that is one by default."""
        family = self._family
        size = given.pop(family.size, 1.0)
        if weights is not None or given.keys() & {"trials", "exposure"}:
            raise InputError(f"For {family.name} regression, give only {option(family.size)}.")
        return self._observation_at(self._columns_of(new, given), size)

    def predict_link(self, new: object, **read: Any) -> Distribution:
        """The log odds, or the log rate, at each row."""
        return self._linear(self._columns_of(new, read))

    def _mean_at(self, rows: Floats) -> Distribution:
        return self._linear(rows).transform(self._family.inverse_link)

    def _expected(self, rows: Floats) -> Floats:
        return expected(self._family, self._fit.posterior, self._design.with_intercept(rows))

    def _observation_at(self, rows: Floats, size: Any) -> Distribution:
        family, rows = self._family, self._design.with_intercept(rows)
        return predictive(family, self._fit.posterior, rows, one_each(size, family.size, len(rows)))

    @property
    def _predictor(self) -> "Predictor":
        from posterity.analyses.glm.loo import Predictor

        return Predictor(self._family, self._normals, self._summary.sized)

    @property
    def _scorer(self) -> "Scorer":
        return self._predictor.residuals

    def _left_out(self, source: "Source") -> "LeaveOneOut":
        from posterity.analyses.regression.loo import LeaveOneOut

        rows, log_density, residual = source.scan(self._predictor.scores).T
        return LeaveOneOut(rows.astype(np.intp), log_density, residual)

    def _checks(self, data: object = None) -> Iterator["Check"]:
        from posterity.analyses.regression import checks, conflict
        from posterity.api.regress.sensitivity import of_signs
        from posterity.render.check import all_skipped

        summary, tail = self._summary, self._approximation.conflict
        try:
            self._rows(data)
        except InputError as error:
            if data is not None:
                raise
            yield from all_skipped(["prior sensitivity"], str(error))
        else:
            yield of_signs(
                self, summary if data is None else attached(summary, data, self._columns)
            )
        yield conflict.conflict({} if tail is None else {"coefficients": tail})
        yield from self._row_checks(data, checks.COUNTS)
        if self._is_binary:
            yield from all_skipped(["overdispersion"], "Outcomes of 0 or 1 cannot show it.")
        else:
            yield checks.overdispersion(self._approximation.dispersion, self._family.size)

    @property
    def _is_binary(self) -> bool:
        products = self._summary.products
        one_trial = not self._summary.sized or products.weight == products.count
        return self.family == "logistic" and one_trial

    @property
    def _unit(self) -> str:
        return f"{self._family.scale} of {self._outcome}"

    def _response(self) -> "Response":
        from posterity.analyses.glm.figures import response_of

        summary = self._summary
        observation = None if summary.sized or self._is_binary else self._observation_at
        return response_of(
            self._family, self._outcome, self._linear, observation, summary.sized, self._is_binary
        )

    @property
    def noise_variance(self) -> NoReturn:
        """Counts have none."""
        raise InputError(f"{self.family} regression has no noise variance: its mean sets it.")

    @property
    def r_squared(self) -> NoReturn:
        """Counts have none."""
        raise InputError(f"{self.family} regression has no R². Use log_evidence, bic or aic.")

    @property
    def _has_null(self) -> bool:
        return self._normals.flat_intercept or not self._design.intercept

    @property
    def log_bf(self) -> float:
        """The log Bayes factor against the model with every weight at zero."""
        if not self._has_null:
            raise InputError("The prior covers the intercept. Fit a null model, and use select.")
        return self.log_evidence - self._approximation.null_evidence

    @property
    def separated(self) -> bool:
        """Whether the likelihood keeps rising as some coefficients grow without bound."""
        return self._approximation.maximum.separated

    @property
    def log_likelihood(self) -> float:
        """The supremum of the log likelihood."""
        return self._approximation.maximum.log_likelihood

    @property
    def bic(self) -> float:
        """log L - (k/2) log n, where n counts trials if there are any. Higher is better."""
        return float(bic(self.log_likelihood, self._approximation.maximum.parameters, self._count))

    @property
    def aic(self) -> float:
        """log L - k. Higher is better."""
        return float(aic(self.log_likelihood, self._approximation.maximum.parameters))

    @property
    def _count(self) -> float:
        exposed = self._summary.weighting == "exposure"
        return self._summary.products.count if exposed else self._summary.products.weight

    def as_model(self) -> Model:
        """The fit as one candidate for `select`."""
        fitted, flat = self._fit, f"a flat prior on the {self._family.scale}"
        return Model(
            data=Data("counts", self._summary.moments),
            words=f"{self._likelihood}; {fitted.prior}",
            log_evidence=None if fitted.no_evidence else self.log_evidence,
            no_evidence=fitted.no_evidence or "",
            improper=frozenset([flat] * self._normals.flat_intercept),
            log_likelihood=self.log_likelihood,
            parameters=self._approximation.maximum.parameters,
            observations=self._count,
            predictive=self.predict,
            method=self.method,
            error=self.error,
        )

    @property
    def _outcome(self) -> str:
        """The response, with the label that counts as a success if it has labels."""
        response = self._design.formula.response
        if not response.is_factor:
            return str(response)
        return f"{response} = {self._design.factors[response.column].levels[-1]}"

    @property
    def _likelihood(self) -> str:
        outcome, terms = self._outcome, self._design.term_names
        listed = " + ".join(terms) if len(terms) <= 8 else f"{len(terms):,} terms"
        line = f"linear in {listed}" if terms else "constant"
        origin = "" if self._design.intercept else ", with no intercept"
        return f"{self.family} regression: the {self._family.scale} of {outcome} is {line}{origin}"

    @quiet
    def _main_table(self) -> Table:
        table = description.coefficient_table(self.terms, self.coefficients, self.level)
        name, medians = self._family.ratio, np.exp(self.coefficients.median())
        medians[: self._design.intercept] = np.nan
        ratios = Column(name.replace(" ", "_"), medians, heading=name)
        return replace(table, columns=(*table.columns, ratios))

    def _notes(self) -> tuple[str, ...]:
        from posterity.render.check import NOTABLE_RATIO

        dispersion = self._approximation.dispersion
        notes = {
            "The terms separate the outcomes, so only the prior keeps some coefficients finite: "
            "trust their signs more than their sizes.": self.separated,
            f"The counts' variance is {number(dispersion, 2)} times what the model allows, so the "
            "intervals are too narrow.": dispersion >= NOTABLE_RATIO,
            "The posterior is skewed, so its normal approximation is rough.": self.error > _ROUGH,
        }
        own = tuple(note for note, applies in notes.items() if applies)
        return self._summary.notes + own + description.coding_notes(self._design)

    def describe(self) -> Description:
        table, has_evidence = self._main_table(), not self._fit.no_evidence
        hyper = (description.hyper_table(self.hyper, self.level),) if self.hyper else ()
        scale = f"Coefficients are on the scale of the {self._family.scale} of {self._outcome}."
        return Description(
            analysis="regress",
            finding=f"{description.signs(self._design, table, self.level)} {scale}".strip(),
            tables=(table, *hyper),
            likelihood=self._likelihood,
            prior=self._fit.prior,
            method=self.method,
            error=self.error,
            rows_read=self._summary.rows_read,
            rows_used=int(self._summary.products.count),
            notes=self._notes(),
            values={
                "level": self.level,
                "family": self.family,
                "log_evidence": self.log_evidence if has_evidence else None,
                "log_bf": self.log_bf if has_evidence and self._has_null else None,
                "log_likelihood": self.log_likelihood,
                "bic": self.bic,
                "aic": self.aic,
            },
            figures=self._figures,
        )
