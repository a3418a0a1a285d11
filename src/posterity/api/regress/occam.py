"""Occam's razor in one call: the evidence by polynomial degree, and by ridge strength."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from posterity.analyses.regression.priors import Settings
from posterity.api.keywords import checked
from posterity.api.observations import Observations
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.api.select import Selection, select
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.parser import HIGHEST_DEGREE
from posterity.formulas.terms import Variable
from posterity.numerics.arrays import Floats, as_flag, as_positive
from posterity.render.description import Column, Description
from posterity.render.words import number
from posterity.statistics.batches import Block
from posterity.tables import ReadOptions

_USUAL_DEGREE = 6
_STRENGTHS = 10.0 ** np.arange(-3, 4.5, 0.5)


class Path(Selection):
    """Regressions that differ in one setting, weighed as by `select`.

    Attributes:
        fits: Each regression, by its degree or strength.
        log_evidence: In the order of `models`.
        log_likelihood: Its maximum; infinite for a curve through every point.
        loo: Each one's leave-one-out log score, if it was asked for.
    """

    def __init__(self, setting: str, fits: Mapping[Any, Regression], cv: bool) -> None:
        self.log_evidence = np.array([fit.log_evidence for fit in fits.values()])
        vars(self).update(vars(select(fits)))
        self.fits, self._setting = dict(fits), setting
        self._last = list(fits.values())[-1]
        peaks = [model.log_likelihood for model in self._candidates]
        self.log_likelihood = np.array([np.inf if peak is None else peak for peak in peaks])
        self._left_out = [fit.loo() for fit in fits.values()] if cv else []
        self.loo = np.array([scores.total for scores in self._left_out]) if cv else None
        self._library = self._last._library

    def describe(self) -> Description:
        weighed, last = super().describe(), self._last.describe()
        columns = [
            Column(self._setting, np.array(self.models)),
            Column("probability", np.array(list(self.probability.values())), "probability"),
            Column("log_evidence", self.log_evidence),
        ]
        if self._setting == "degree":
            columns[0] = replace(columns[0], kind="count")
            columns += [Column("log_likelihood", self.log_likelihood)]
            columns += [Column(name, self._columns[name]) for name in ("bic", "aic")]
        finding = f"The evidence favours {self._setting} {number(self.best)}."
        if self.loo is not None:
            rmse = np.array([scores.rmse for scores in self._left_out])
            columns += [Column("loo", self.loo), Column("loo_rmse", rmse)]
            finding += f" Leave-one-out favours {number(self.models[self.loo.argmax()])}."
        title = f"By {self._setting}; higher scores are better"
        return replace(
            weighed,
            finding=finding,
            tables=(replace(weighed.tables[0], title=title, columns=tuple(columns)),),
            likelihood=f"in the last row, {last.likelihood}",
            prior=f"each {self._setting} equally probable; in the last row, {last.prior}",
            rows_read=last.rows_read,
            notes=self._last._summary.notes + weighed.notes[self._setting != "degree" :],
        )


@checked
def evidence_by_degree(
    data: object, formula: object, degrees: Any = None, *, cv: bool = False, **options: Any
) -> Path:
    """Weigh polynomials in a formula's first term, keeping its other terms.

    Args:
        data: A table, or the values of x.
        formula: Such as ``"y ~ x"``, or the values of y.
        degrees: A sequence, or the highest. By default 0 to 6, as far as the data allow.
        cv: Whether to add exact leave-one-out scores.
        **options: The prior, the weights and how to read a file, as for `regress`.

    Example:
        >>> x = np.linspace(-3, 3, 20)
        >>> evidence_by_degree(x, x**2 + np.tile([1, -1], 10)).best
        2
    """
    rows, settings = _open(data, formula, options, evidence_by_degree)
    (variable, *partners), *others = rows.design.formula.terms or [(None,)]
    if (
        variable is None
        or partners
        or variable.form != "plain"
        or any(variable in t for t in others)
    ):
        raise InputError(
            "The formula's first term must be a column of numbers that is in no other term, as in "
            "'y ~ x + z'. It is the one that gets the polynomial."
        )
    lowest = 0 if others or rows.design.intercept else 1
    if degrees is None:
        degrees = max(min(len(rows.scan(_distinct, np.union1d)) - 1, _USUAL_DEGREE), 1)
    wanted = sorted(
        set(degrees if isinstance(degrees, Iterable) else range(lowest, int(degrees) + 1))
    )
    if len(wanted) < 2 or not set(wanted) <= set(range(HIGHEST_DEGREE + 1)):
        raise InputError(f"{option('degrees')} needs two or more, from 0 to {HIGHEST_DEGREE}.")
    curve = replace(variable, form="poly", degree=int(wanted[-1]))
    whole = Summary.of(rows.surveyed(replace(rows.design.formula, terms=((curve,), *others))))
    fits = {int(d): Regression(_lowered(whole, curve, int(d)), settings) for d in wanted}
    return Path("degree", fits, cv)


@checked
def evidence_by_strength(
    data: object, formula: object, strengths: Any = None, *, cv: bool = False, **options: Any
) -> Path:
    """Weigh ridge regressions of fixed strengths, by default from 0.001 to 10,000.

    The other arguments are those of `evidence_by_degree`.
    """
    values = np.unique(as_positive(_STRENGTHS if strengths is None else strengths, "strengths"))
    if len(values) < 2 or options.get("strength") is not None:
        raise InputError(f"Give {option('strengths')} two or more values, and fix no other.")
    rows, settings = _open(data, formula, options, evidence_by_strength)
    summary = Summary.of(rows)
    fits = {s: Regression(summary, replace(settings, strength=s)) for s in values.tolist()}
    return Path("strength", fits, cv)


def _open(
    data: object, formula: object, options: dict[str, Any], verb: Callable[..., Path]
) -> tuple[Observations, Settings]:
    names = options.keys() & {field.name for field in fields(Settings)}
    settings = Settings(**{name: options.pop(name) for name in names})
    weights, intercept = options.pop("weights", None), options.pop("intercept", True)
    reading = ReadOptions.of(options, verb)
    rows = Observations.of(
        data, formula, weights, reading, intercept=as_flag(intercept, "intercept")
    )
    return rows, settings


def _distinct(blocks: Iterator[Block]) -> Floats:
    """The values that the first column takes, as far as the usual degree needs to know."""
    values: Floats = np.empty(0)
    for block in blocks:
        values = np.union1d(values, block.x[:, 0])[: _USUAL_DEGREE + 1]
    return values


def _lowered(whole: Summary, curve: Variable, degree: int) -> Summary:
    """Orthogonal polynomials are nested, so a lower degree only drops columns."""
    design, lower = whole.design, replace(curve, degree=degree)
    polynomials = dict(design.polynomials)
    polynomial, terms = polynomials.pop(curve), design.formula.terms[1:]
    if degree:
        polynomials[lower] = replace(polynomial, matrix=polynomial.matrix[: degree + 1, :degree])
        terms = ((lower,), *terms)
    products = whole.products.select(np.r_[:degree, curve.degree : design.width + 1])
    design = Design(replace(design.formula, terms=terms), design.factors, polynomials)
    return replace(whole, design=design, products=products)
