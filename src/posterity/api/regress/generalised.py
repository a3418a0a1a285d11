"""What `regress` returns for logistic and Poisson regression."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from posterity.analyses.glm.families import FAMILIES, Family
from posterity.analyses.glm.fit import Approximation
from posterity.analyses.glm.likelihood import Likelihood
from posterity.analyses.glm.prediction import predictive
from posterity.analyses.regression import description
from posterity.analyses.regression.combinations import Combinations
from posterity.analyses.regression.priors import Settings
from posterity.api.model import Data, Model, aic, bic
from posterity.api.observations import Observations
from posterity.api.regress.result import Regression
from posterity.api.regress.sized import Sized, counted_rows
from posterity.api.regress.summary import Summary
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.formulas.design import INTERCEPT
from posterity.numerics.arrays import as_counts, as_positive, quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import number
from posterity.tables import ReadOptions

_OVERDISPERSED = 1.5


def regress_counts(
    read: Callable[..., Observations],
    name: object,
    sizes: dict[str, object],
    settings: Settings,
    level: float,
) -> "CountRegression":
    """`regress` for the family called `name`. `sizes` holds its weights, trials and exposure."""
    if not isinstance(name, str) or name not in FAMILIES:
        choices = ", ".join(["normal", *FAMILIES])
        raise InputError(f"{option('family', name):.80} is unknown. Choose from {choices}.")
    rows = counted_rows(partial(read, labelled_response=True), FAMILIES[name], sizes)
    return CountRegression(Summary.of(rows), settings, level, FAMILIES[name])


class CountRegression(Regression):
    """A fitted logistic or Poisson regression. Coefficients are on the log odds or log rate scale.

    Attributes:
        family: "logistic" or "poisson".
        error: An estimate of how far Laplace's approximation moves a coefficient's probabilities.
    """

    def __init__(self, summary: Summary, settings: Settings, level: float, family: Family) -> None:
        design = summary.design
        sources = [(replace(s, design=design), isinstance(s, Sized)) for s in summary.sources]
        likelihood = Likelihood(sources, design, summary.products, family)
        self._summary, self._settings, self._library = summary, settings, summary.library
        self._design, self._family, self.family = design, family, family.name
        self._approximation = Approximation(likelihood, settings)
        self._fit = self._approximation.fit
        self.terms = [INTERCEPT] * design.intercept + design.names
        self.level, self.method, self.error = level, self._fit.method, self._fit.error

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
        sizes = (as_counts if family.size == "trials" else as_positive)(size, family.size)
        rows = self._rows_of(new, given)
        if sizes.shape not in ((), (len(rows),)):
            raise InputError(f"{option(family.size)} needs {len(rows):,} values, one for each row.")
        return predictive(family, self._fit.posterior, rows, sizes + np.zeros(len(rows)))

    def predict_link(self, new: object, **read: Any) -> Distribution:
        """The log odds, or the log rate, at each row."""
        return Combinations.of(self._fit, self._rows_of(new, read))

    def predict_mean(self, new: object, **read: Any) -> Distribution:
        """The probability, or the rate for each unit of exposure, at each row."""
        return self.predict_link(new, **read).transform(self._family.inverse_link)

    def update(
        self, data: object, y: object = None, *, weights: object = None, **read: Any
    ) -> "CountRegression":
        """The fit to the old rows and these together. The old ones are read again."""
        given = {"weights": weights} | {key: read.pop(key, None) for key in ("trials", "exposure")}
        last = self._summary.sources[-1]
        if isinstance(last.weights, str) and all(value is None for value in given.values()):
            given[getattr(last, "keyword", "weights")] = last.weights
        options = ReadOptions.of(read, self.update)
        more = partial(Observations.more, self._design, data, y, options=options)
        summary = self._summary + Summary.of(counted_rows(more, self._family, given))
        return CountRegression(summary, self._settings, self.level, self._family)

    def _only_linear(self, what: str) -> NoReturn:
        raise InputError(f"{self.family} regression has no {what}. Use log_evidence, bic or aic.")

    @property
    def noise_variance(self) -> NoReturn:
        """Counts have none."""
        raise InputError(f"{self.family} regression has no noise variance: its mean sets it.")

    @property
    def r_squared(self) -> NoReturn:
        """Counts have none."""
        self._only_linear("R²")

    def loo(self) -> NoReturn:
        """Counts have no exact form for it."""
        self._only_linear("exact leave-one-out scores")

    @property
    def log_bf(self) -> float:
        """The log Bayes factor against the model with every weight at zero."""
        if not self._approximation.has_null:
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
        exposed = self.family == "poisson" and any(
            isinstance(s, Sized) for s in self._summary.sources
        )
        return self._summary.products.count if exposed else self._summary.products.weight

    def as_model(self) -> Model:
        """The fit as one candidate for `select`."""
        fitted, flat = self._fit, f"a flat prior on the {self._family.scale}"
        return Model(
            data=Data("counts", self._summary.moments),
            words=f"{self._likelihood}; {fitted.prior}",
            log_evidence=None if fitted.no_evidence else self.log_evidence,
            no_evidence=fitted.no_evidence or "",
            improper=frozenset([flat] * self._approximation.flat_intercept),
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
        dispersion = self._approximation.dispersion
        notes = {
            "The terms separate the outcomes, so only the prior keeps some coefficients finite: "
            "trust their signs more than their sizes.": self.separated,
            f"The counts' variance is {number(dispersion, 2)} times what the model allows, so the "
            "intervals are too narrow.": dispersion > _OVERDISPERSED,
        }
        own = tuple(note for note, applies in notes.items() if applies)
        return self._summary.notes + own + self._fit.notes + description.coding_notes(self._design)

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
                "log_bf": self.log_bf if has_evidence and self._approximation.has_null else None,
                "log_likelihood": self.log_likelihood,
                "bic": self.bic,
                "aic": self.aic,
            },
        )
