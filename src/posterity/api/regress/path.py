"""What `evidence_by_degree` and `evidence_by_strength` return."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.api.regress.analysis import attached
from posterity.api.regress.base import Growing
from posterity.api.regress.result import Regression
from posterity.api.regress.verb import recipe_for
from posterity.api.select import select
from posterity.api.selection import Selection
from posterity.errors import option
from posterity.render.description import Column, Description
from posterity.render.words import number, percent

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.api.recipe import Recipe
    from posterity.render.check import Check
    from posterity.render.figure import Figure

_OTHER_PRIORS = {"the ridge prior": "ridge", "Zellner–Siow's prior": "zs", "Zellner's g": "g"}
_CLEARLY = 5.0  # how many times as probable a new favourite must be, to change the finding


class Path(Growing, Selection):
    """Regressions that differ in one setting, weighed as by `select`.

    Attributes:
        log_evidence: In the order of `models`.
        log_likelihood: Its maximum; infinite for a curve through every point.
        loo: Each one's leave-one-out log score, if it was asked for and the rows are at hand.
    """

    _recipe: "Recipe[Any]"

    def __init__(self, setting: str, fits: Mapping[Any, Regression], cv: bool) -> None:
        self.log_evidence = np.array([fit.log_evidence for fit in fits.values()])
        vars(self).update(vars(select(fits)))
        self._setting, self._last = setting, list(fits.values())[-1]
        peaks = [model.log_likelihood for model in self._candidates]
        self.log_likelihood = np.array([np.inf if peak is None else peak for peak in peaks])
        self.loo, self._loo_rmse, self._cv = None, None, cv
        if cv and self._last._summary.sources:
            scores = (fit.loo() for fit in fits.values())
            self.loo, self._loo_rmse = np.array([(own.total, own.rmse) for own in scores]).T
        self._library = self._last._library

    @cached_property
    def fits(self) -> dict[Any, Regression]:
        """Each regression, by its degree or strength."""
        columns = {k: given for k, given in self._recipe.columns.items() if k != "formula"}
        for fit in self._fits.values():
            fit._recipe = recipe_for(fit._summary, fit._settings, columns)
        return dict(self._fits)

    def _checks(self, data: object = None) -> Iterator["Check"]:
        """The prior's part in the choice, and the fit of the favourite."""
        from posterity.analyses.regression.checks import NORMAL
        from posterity.api.checks import prior_sensitivity

        recipe, noise = self._recipe, self._last._settings.noise_variance
        if self._setting == "degree":
            kept = {"degrees": recipe.options["degrees"], "cv": False, "noise_variance": noise}
            refits = {
                words: partial(replace(recipe, options=kept).fit, prior=prior)
                for words, prior in _OTHER_PRIORS.items()
                if prior != recipe.options.get("prior", "ridge")
            }
            yield prior_sensitivity(self, refits, _answer, _change)
        own = self
        if data is not None:
            summary = attached(recipe.summary, data, recipe.columns)
            own = replace(recipe, summary=summary).fit(cv=False)
        yield from own.fits[self.best]._row_checks(None, NORMAL)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        """A lower degree has zeros for the polynomials that it lacks."""
        from posterity.api.draws import Variable

        chosen = rng.choice(len(self.models), size, p=list(self.probability.values()))
        terms, first = self._last.terms, int(self._last._design.intercept)
        coefficients, noise = np.zeros((size, len(terms))), np.zeros(size)
        for place in np.unique(chosen):
            fit, rows = self._fits[self.models[place]], np.flatnonzero(chosen == place)
            end = first + int(self.models[place]) * (self._setting == "degree")
            columns = np.r_[:end, end + len(terms) - len(fit.terms) : len(terms)]
            values, others = fit._fit.draw(fit._design.reported, len(rows), rng)
            coefficients[rows[:, None], columns], noise[rows] = values, others["noise_sd"]
        return {
            self._setting: Variable(np.array(self.models)[chosen]),
            "coefficients": Variable(coefficients, {"term": terms}),
            "noise_sd": Variable(noise),
        }

    def _evidence_figure(self) -> "Figure":
        from posterity.analyses.regression.figures import evidence_figure

        scores = {"evidence": self.log_evidence, "leave-one-out": self.loo}
        scores |= {"maximum likelihood": self.log_likelihood} if self._setting == "degree" else {}
        name = self._last._design.formula.variables[0].inner if self._setting == "degree" else None
        return evidence_figure(np.array(self.models, float), scores, name)

    def describe(self) -> Description:
        weighed, last = super().describe(), self._last.describe()
        by_degree = self._setting == "degree"
        columns = [
            Column(self._setting, np.array(self.models), "count" if by_degree else "number"),
            Column("probability", np.array(list(self.probability.values())), "probability"),
            Column("log_evidence", self.log_evidence),
        ]
        if by_degree:
            columns += [Column("log_likelihood", self.log_likelihood)]
            columns += [Column(name, self._columns[name]) for name in ("bic", "aic")]
        finding = f"The evidence favours {self._setting} {number(self.best)}."
        notes = self._last._summary.notes + weighed.notes[not by_degree :]
        if self.loo is not None and self._loo_rmse is not None:
            columns += [Column("loo", self.loo), Column("loo_rmse", self._loo_rmse)]
            finding += f" Leave-one-out favours {number(self.models[self.loo.argmax()])}."
        elif self._cv:
            notes += (f"Leave-one-out reads the rows. Load this with them as {option('data')}.",)
        title = f"By {self._setting}; higher scores are better"
        return replace(
            weighed,
            finding=finding,
            tables=(replace(weighed.tables[0], title=title, columns=tuple(columns)),),
            likelihood=f"in the last row, {last.likelihood}",
            prior=f"each {self._setting} equally probable; in the last row, {last.prior}",
            rows_read=last.rows_read,
            notes=notes,
            figures={"evidence": self._evidence_figure},
        )


def _answer(path: Path) -> dict[str, float | str]:
    return {"degree": int(path.best), "prob_degree": float(path.probability[path.best])}


def _change(path: Path, other: Path) -> str | None:
    if other.log_bf(other.best, path.best) < np.log(_CLEARLY):
        return None
    share = percent(float(other.probability[other.best]))
    return f"the evidence favours degree {other.best} ({share})"
