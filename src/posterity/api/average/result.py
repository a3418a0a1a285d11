"""What `average` returns."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.average import report
from posterity.analyses.average.fit import Averaging, Settings
from posterity.analyses.average.posterior import Posterior
from posterity.analyses.average.space import Space
from posterity.analyses.regression.description import coefficient_table
from posterity.api.labels import position_of
from posterity.api.regress.base import Fitted, one_each
from posterity.api.regress.summary import Summary
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.numerics.special import expit
from posterity.render.description import Column, Description, Table
from posterity.render.progress import progress_bar
from posterity.render.words import first_few, percent

if TYPE_CHECKING:
    from posterity.analyses.regression.residuals import Scorer
    from posterity.api.draws import Variable
    from posterity.render.check import Check
    from posterity.render.figure import Figures


def positions(design: Design, given: object, keyword: str) -> list[int]:
    """Which terms are named. Spaces, backticks and an interaction's order do not matter."""

    def key(name: object) -> frozenset[str]:
        return frozenset("".join(str(name).replace("`", "").split()).split(":"))

    def named(text: object) -> list[int]:
        if text in design.term_names:
            return [design.term_names.index(text)]
        if key(text) in known:
            return [known[key(text)]]
        pieces = str(text).split(",")
        for count in range(1, len(pieces)):  # a term may hold a comma itself, as poly(x, 2) does
            if key(first := ",".join(pieces[:count])) in known:
                return named(first) + named(",".join(pieces[count:]))
        listed = first_few(design.term_names, 20)
        raise InputError(f"{option(keyword, text):.80} is not a term. Choose from: {listed}.")

    known = {key(name): position for position, name in enumerate(design.term_names)}
    several = isinstance(given, Iterable) and not isinstance(given, str)
    texts: Any = given if several else [given] * (given is not None)
    return [position for text in texts for position in named(text)]


class ModelAverage(Fitted):
    """The result of `average`. Its arrays follow `terms`, where a factor has one entry a level.

    Attributes:
        terms: The coefficients' names, without the intercept.
        inclusion: The posterior probability that each is in the model.
        prior_inclusion: The prior probability.
        log_inclusion_bf: The log of the ratio of posterior to prior odds. Zero for a forced term.
        coefficients: Their posteriors: a point mass at zero, and a mixture of t distributions.
        method: How the probabilities were found.
        error: The estimated largest absolute error in an inclusion probability.
    """

    _curve_points = 21  # each costs a mixture of thousands of models

    @quiet
    def __init__(
        self,
        summary: Summary,
        settings: Settings,
        forced: list[int],
        level: float,
        progress: bool | None,
    ) -> None:
        super().__init__(summary, level)
        design, products = summary.design, summary.products
        space = Space.of(design, products, forced, settings.model_prior, settings.max_size)
        with progress_bar("Averaging models", progress) as advance:
            averaging = Averaging(space, settings, advance)
        self._averaging, self._forced = averaging, forced
        self._candidates = [design.term_names[i] for i in space.free]
        self._posterior = Posterior(averaging, float(products.mean[-1]), products.weight)

        log_odds = self._by_effect(averaging.findings.log_odds, np.inf)
        prior_log_odds = self._by_effect(averaging.prior_log_odds, np.inf)
        self.terms = list(design.names)
        self.method, self.error = report.method(averaging), averaging.error
        self.inclusion, self.prior_inclusion = expit(log_odds), expit(prior_log_odds)
        self.log_inclusion_bf = np.where(log_odds == prior_log_odds, 0.0, log_odds - prior_log_odds)
        self.coefficients = self._posterior.coefficients(design.expansion, log_odds)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self._summary, self._averaging.settings, self._forced, self.level, None
        return type(self), arguments, {"_recipe": self._recipe}

    def __getitem__(self, term: str) -> Distribution:
        """One coefficient, by name."""
        return self.coefficients[position_of(term, np.array(self.terms, dtype=object), "term")]

    def _by_effect(self, values: Floats, forced: float) -> Floats:
        """From a value for each free term, one for each of `terms`."""
        design = self._design
        by_term = np.full(len(design.slices), forced)
        by_term[self._averaging.space.free] = values
        by_column = by_term.repeat([columns.stop - columns.start for columns in design.slices])
        return np.asarray(by_column[abs(design.expansion).argmax(axis=1)])

    def _names(self, model: Mask) -> list[str]:
        out = set(self._averaging.space.free[~model].tolist())
        return [name for i, name in enumerate(self._design.term_names) if i not in out]

    @property
    def top_model(self) -> list[str]:
        """The whole terms of the most probable model."""
        return self._names(self._averaging.findings.best[0])

    @property
    def top_probability(self) -> float | None:
        """Its probability. None if a search met no model often enough to tell."""
        top = float(self._averaging.probabilities[0])
        return None if np.isnan(top) else top

    @property
    def median_model(self) -> list[str]:
        """The whole terms that are more likely in than out (Barbieri and Berger 2004)."""
        return self._names(self._averaging.findings.log_odds > 0)

    @property
    def omitted(self) -> float:
        """The probability of the models for which a sample stands in intervals and draws."""
        return self._averaging.omitted

    @cached_property
    def intercept(self) -> Distribution:
        """The posterior of the intercept."""
        return self._mean_at(np.zeros((1, self._design.width)))[0]

    def predict(self, new: object, *, weights: Any = 1.0, **read: Any) -> Distribution:
        """A new observation at each row of a table or matrix, with noise variance σ²/weight."""
        return self._observation_at(self._columns_of(new, read), weights)

    def _mean_at(self, rows: Floats) -> Distribution:
        return self._posterior.responses(self._centred(rows), np.zeros(len(rows)))

    def _observation_at(self, rows: Floats, size: Any) -> Distribution:
        noise = 1 / one_each(size, "weights", len(rows))
        return self._posterior.responses(self._centred(rows), noise)

    def _centred(self, rows: Floats) -> Floats:
        products = self._summary.products
        return (rows - products.origin[:-1]) - products.offset[:-1]

    @property
    def log_bf(self) -> float:
        """The log Bayes factor of the model with every term, against the intercept alone."""
        return self.log_bf_of(self._design.term_names)

    @quiet
    def log_bf_of(self, terms: str | Iterable[str]) -> float:
        """The log Bayes factor of the model with these terms, against the intercept alone."""
        design, space = self._design, self._averaging.space
        chosen = positions(design, terms, "terms")
        taken = np.zeros(design.width, bool)
        for position in chosen:
            taken[design.slices[position]] = True
        unexplained = np.array([space.unexplained(taken[space.order])])
        return float(self._averaging.evidence(unexplained, taken.sum(keepdims=True))[0][0])

    @property
    def _scorer(self) -> "Scorer":
        """Under the most probable model."""
        from posterity.analyses.regression import loo, priors

        space, design = self._averaging.space, self._design
        taken = np.sort(space.order[space.columns_of(self._averaging.findings.best[:1])[0]])
        terms = zip(design.formula.terms, design.slices, strict=True)
        best = design.of_terms(term for term, columns in terms if columns.start in taken)
        products = self._summary.products.select(columns := np.append(taken, -1))
        scorer = loo.residuals_of(priors.fit(products, best, priors.Settings("flat")))
        return lambda values, weights: scorer(values[:, columns], weights)

    def _checks(self, data: object = None) -> Iterator["Check"]:
        from posterity.analyses.regression.checks import NORMAL
        from posterity.api.average.sensitivity import of_terms

        yield of_terms(self)
        yield from self._row_checks(data, NORMAL)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        rows = self._design.reported.copy()
        rows[0, 1:] = -self._summary.products.mean[:-1]
        models, sd, values = self._posterior.draw(rows, size, rng)
        return {
            "included": Variable(models, {"candidate": self._candidates}),
            "coefficients": Variable(values[:, 1:], {"term": self.terms}),
            "intercept": Variable(values[:, 0]),
            "noise_sd": Variable(sd),
        }

    @property
    def _figures(self) -> "Figures":
        from posterity.analyses.average.figures import inclusion_figure, size_figure

        inclusion = partial(inclusion_figure, self._averaging, self._candidates)
        size = partial(size_figure, self._averaging)
        return {"inclusion": inclusion, "size": size, **super()._figures}

    def _main_table(self) -> Table:
        return self._terms_table

    @cached_property
    @quiet
    def _terms_table(self) -> Table:
        name, *estimates = coefficient_table(self.terms, self.coefficients, self.level).columns
        forced = self._by_effect(np.zeros(len(self._averaging.space.free)), 1.0) > 0
        log_bf = np.where(forced, np.nan, self.log_inclusion_bf)
        columns = [
            name,
            Column(
                "inclusion",
                np.where(forced, 1.0, report.short_of_one(self.inclusion)),
                "probability",
                "P(in)",
            ),
            Column("prior_inclusion", self.prior_inclusion, "probability", brief=False),
            Column("inclusion_bf", np.exp(log_bf), heading="BF", brief=False),
            Column("log_inclusion_bf", log_bf, heading="log BF"),
            *estimates,
        ]
        if (errors := self._averaging.findings.standard_errors) is not None:
            columns.insert(2, Column("inclusion_se", self._by_effect(errors, 0.0), brief=False))
        title = f"Terms, and their averaged coefficients with {percent(self.level)} intervals"
        return Table("terms", title, tuple(columns))

    @quiet
    def describe(self) -> Description:
        averaging, design, candidates = self._averaging, self._design, self._candidates
        models = [self._names(model) for model in averaging.findings.best]
        return Description(
            analysis="average",
            finding=report.finding(averaging, candidates, expit(averaging.findings.log_odds)),
            tables=(self._main_table(), report.models_table(averaging, models)),
            likelihood=f"{design.formula.response} is normal about some subset of the terms",
            prior=report.prior(averaging, self._names(np.zeros(len(candidates), bool))),
            method=self.method,
            error=self.error,
            rows_read=self._summary.rows_read,
            rows_used=int(self._summary.products.count),
            notes=(*self._summary.notes, *report.notes(averaging)),
            values={
                "level": self.level,
                "model_count": averaging.findings.models,
                "top_model": " + ".join(self.top_model) or "1",
                "top_probability": self.top_probability,
                "median_model": " + ".join(self.median_model) or "1",
                "omitted": self.omitted,
                "intercept": float(self.intercept.mean()),
            },
            figures=self._figures,
        )
