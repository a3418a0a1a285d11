"""`average`: which terms belong in a regression, and estimates that allow for not knowing."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from posterity.analyses.average import report
from posterity.analyses.average.fit import Averaging, Settings
from posterity.analyses.average.posterior import Posterior
from posterity.analyses.average.space import Space
from posterity.analyses.regression.description import coefficient_table
from posterity.api.keywords import checked
from posterity.api.labels import position_of
from posterity.api.observations import Observations, predictors
from posterity.api.result import Result
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Mask, as_level, quiet
from posterity.numerics.special import expit
from posterity.render.description import Column, Description, Table
from posterity.render.progress import progress_bar
from posterity.render.words import percent
from posterity.tables import ReadOptions


@quiet
@checked
def average(
    data: object = None,
    formula: object = None,
    *,
    x: object = None,
    y: object = None,
    prior: str = "zs",
    model_prior: str = "beta-binomial",
    force: str | Iterable[str] = (),
    max_size: int | None = None,
    weights: object = None,
    method: str = "auto",
    top: int = 4096,
    sweeps: int = 200,
    seed: int = 0,
    progress: bool | None = None,
    level: float = 0.95,
    **read: Any,
) -> "ModelAverage":
    """Average linear regressions over all the subsets of a formula's terms.

    A factor enters whole, and an interaction only with its main effects.

    Args:
        data: A path, a data frame or a dict of columns.
        formula: The response and the candidates, such as ``"y ~ ."``.
        x: In place of `data`, a matrix with a column for each candidate.
        y: In place of `formula`, the response.
        prior: For each model's weights: "zs" (Zellner–Siow), "g" (g = n), "hyper-g" or "bic".
        model_prior: "beta-binomial" makes all sizes equally probable, and "uniform" all models.
        force: Terms that every model has, as a list or separated by commas.
        max_size: The most terms in a model, besides the forced ones.
        weights: A column or values. A row's noise has the variance σ² over its weight.
        method: "enumerate", "search", or "auto", which enumerates up to 30 terms.
        top: How many models the intervals mix.
        sweeps: How often each of a search's 32 chains reconsiders each term.
        seed: The search's seed.
        progress: Whether to draw a progress bar. By default, in a terminal and after a second.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> table = {"y": [1, 3, 4, 7, 9, 10], "a": [0, 1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 0, 1]}
        >>> r = average(table, "y ~ a + b")
        >>> r.top_model, r.inclusion.round(2)
        (['a'], array([0.99, 0.19]))
    """
    settings = Settings(prior, model_prior, max_size, method, top, sweeps, seed)
    level, options = as_level(level), ReadOptions.of(read, average)
    if (data is not None and x is not None) or (formula is not None and y is not None):
        raise InputError("Give a table and a formula, or the arrays x and y, but not both.")
    rows = Observations.of(data if x is None else x, formula if y is None else y, weights, options)
    if not rows.design.intercept or not rows.design.width:
        raise InputError(
            f"{option('formula')} needs an intercept, which every model has, and at least one "
            "candidate term, as in 'y ~ a + b'."
        )
    return ModelAverage(rows, settings, _positions(rows.design, force, "force"), level, progress)


def _positions(design: Design, given: object, keyword: str) -> list[int]:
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
        listed = ", ".join(design.term_names[:20]) + ", ..." * (len(design.term_names) > 20)
        raise InputError(f"{option(keyword, text):.80} is not a term. Choose from: {listed}.")

    known = {key(name): position for position, name in enumerate(design.term_names)}
    several = isinstance(given, Iterable) and not isinstance(given, str)
    texts: Any = given if several else [given] * (given is not None)
    return [position for text in texts for position in named(text)]


class ModelAverage(Result):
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

    def __init__(
        self,
        rows: Observations,
        settings: Settings,
        forced: list[int],
        level: float,
        progress: bool | None,
    ) -> None:
        design, products = rows.design, rows.products()
        space = Space.of(design, products, forced, settings.model_prior, settings.max_size)
        with progress_bar("Averaging models", progress) as advance:
            averaging = Averaging(space, settings, advance)
        self._design, self._products, self._averaging = design, products, averaging
        self._level, self._library = level, rows.table.library
        self._rows, self._notes = (rows.table.rows_read, rows.table.rows_used), rows.table.notes
        self._posterior = Posterior(averaging, float(products.mean[-1]), products.weight)

        log_odds = self._by_effect(averaging.findings.log_odds, np.inf)
        prior_log_odds = self._by_effect(averaging.prior_log_odds, np.inf)
        self.terms = list(design.names)
        self.method, self.error = report.method(averaging), averaging.error
        self.inclusion, self.prior_inclusion = expit(log_odds), expit(prior_log_odds)
        self.log_inclusion_bf = np.where(log_odds == prior_log_odds, 0.0, log_odds - prior_log_odds)
        self.coefficients = self._posterior.coefficients(design.expansion, log_odds)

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
        """The probability of the models beyond `top`, which intervals leave out."""
        return self._averaging.omitted

    @cached_property
    def intercept(self) -> Distribution:
        """The posterior of the intercept."""
        return self._posterior.responses(-self._products.mean[None, :-1], noise=False)[0]

    def predict(self, new: object, **read: Any) -> Distribution:
        """A new observation, of weight one, at each row of a table or matrix."""
        return self._posterior.responses(self._centred(new, read), noise=True)

    def predict_mean(self, new: object, **read: Any) -> Distribution:
        """The mean response at each row of a table or matrix, without the noise."""
        return self._posterior.responses(self._centred(new, read), noise=False)

    def _centred(self, new: object, read: dict[str, Any]) -> Floats:
        columns = predictors(self._design, new, ReadOptions.of(read, self.predict))
        return (columns - self._products.origin[:-1]) - self._products.offset[:-1]

    @quiet
    def log_bf(self, terms: str | Iterable[str] | None = None) -> float:
        """The log Bayes factor, against the intercept alone, of these terms or else of all."""
        design, space = self._design, self._averaging.space
        chosen = _positions(design, design.term_names if terms is None else terms, "terms")
        taken = np.zeros(design.width, bool)
        for position in chosen:
            taken[design.slices[position]] = True
        unexplained = np.array([space.unexplained(taken[space.order])])
        return float(self._averaging.evidence(unexplained, taken.sum(keepdims=True))[0][0])

    @quiet
    def _main_table(self) -> Table:
        name, *estimates = coefficient_table(self.terms, self.coefficients, self._level).columns
        forced = self._by_effect(np.zeros(len(self._averaging.space.free)), 1.0) > 0
        log_bf = np.where(forced, np.nan, self.log_inclusion_bf)
        columns = [
            name,
            Column("inclusion", self.inclusion, "probability", "P(in)"),
            Column("prior_inclusion", self.prior_inclusion, "probability", brief=False),
            Column("inclusion_bf", np.exp(log_bf), heading="BF", brief=False),
            Column("log_inclusion_bf", log_bf, heading="log BF"),
            *estimates,
        ]
        if (errors := self._averaging.findings.standard_errors) is not None:
            columns.insert(2, Column("inclusion_se", self._by_effect(errors, 0.0), brief=False))
        title = f"Terms, and their averaged coefficients with {percent(self._level)} intervals"
        return Table("terms", title, tuple(columns))

    @quiet
    def describe(self) -> Description:
        averaging, design = self._averaging, self._design
        candidates = [design.term_names[i] for i in averaging.space.free]
        models = [self._names(model) for model in report.listed_models(averaging)]
        return Description(
            analysis="average",
            finding=report.finding(averaging, candidates, expit(averaging.findings.log_odds)),
            tables=(self._main_table(), report.models_table(averaging, models)),
            likelihood=f"{design.formula.response} is normal about some subset of the terms",
            prior=report.prior(averaging, self._names(np.zeros(len(candidates), bool))),
            method=self.method,
            error=self.error,
            rows_read=self._rows[0],
            rows_used=self._rows[1],
            notes=(*self._notes, *report.notes(averaging)),
            values={
                "level": self._level,
                "model_count": averaging.findings.models,
                "top_model": " + ".join(self.top_model) or "1",
                "top_probability": self.top_probability,
                "median_model": " + ".join(self.median_model) or "1",
                "omitted": self.omitted,
                "intercept": float(self.intercept.mean()),
            },
        )
