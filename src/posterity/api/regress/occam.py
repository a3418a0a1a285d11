"""Occam's razor in one call: the evidence by polynomial degree, and by ridge strength."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from posterity.analyses.regression.priors import Settings
from posterity.api.keywords import checked
from posterity.api.observations import Observations
from posterity.api.recipe import Recipe
from posterity.api.regress.analysis import OfFormula
from posterity.api.regress.path import Path
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.parser import HIGHEST_DEGREE
from posterity.numerics.arrays import Floats, as_flag, as_positive
from posterity.statistics.batches import Block
from posterity.tables import ReadOptions

_USUAL_DEGREE = 6
_STRENGTHS = 10.0 ** np.arange(-3, 4.5, 0.5)
_MOST_STRENGTHS = 1_000
_SETTINGS = {field.name for field in fields(Settings)}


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
    rows = _open(data, formula, options, evidence_by_degree)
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
    if degrees is None:
        degrees = max(min(len(rows.scan(_distinct, np.union1d)) - 1, _USUAL_DEGREE), 1)
    degrees = list(degrees) if isinstance(degrees, Iterable) else degrees
    curve = replace(variable, form="poly", degree=_degrees(degrees, rows.design)[-1])
    rows = rows.surveyed(replace(rows.design.formula, terms=((curve,), *others)))
    return _fitted(BY_DEGREE, rows, data, formula, {"degrees": degrees, "cv": cv, **options})


@checked
def evidence_by_strength(
    data: object, formula: object, strengths: Any = None, *, cv: bool = False, **options: Any
) -> Path:
    """Weigh ridge regressions of fixed strengths, by default from 0.001 to 10,000.

    The other arguments are those of `evidence_by_degree`.
    """
    rows = _open(data, formula, options, evidence_by_strength)
    return _fitted(BY_STRENGTH, rows, data, formula, {"strengths": strengths, "cv": cv, **options})


class _ByDegree(OfFormula):
    name = "evidence_by_degree"

    def fit(self, summary: Summary, options: Mapping[str, Any]) -> Path:
        wanted, settings = _degrees(options["degrees"], summary.design), _settings(options)
        fits = {degree: Regression(_lowered(summary, degree), settings) for degree in wanted}
        return Path("degree", fits, as_flag(options["cv"], "cv"))


class _ByStrength(OfFormula):
    name = "evidence_by_strength"

    def fit(self, summary: Summary, options: Mapping[str, Any]) -> Path:
        given, settings = options["strengths"], _settings(options)
        values = np.unique(as_positive(_STRENGTHS if given is None else given, "strengths"))
        if not 2 <= len(values) <= _MOST_STRENGTHS or settings.strength is not None:
            raise InputError(
                f"Give {option('strengths')} two or more values, up to {_MOST_STRENGTHS:,}, and "
                "fix no other."
            )
        fits = {s: Regression(summary, replace(settings, strength=s)) for s in values.tolist()}
        return Path("strength", fits, as_flag(options["cv"], "cv"))


BY_DEGREE, BY_STRENGTH = _ByDegree(), _ByStrength()


def _settings(options: Mapping[str, Any]) -> Settings:
    return Settings(**{name: options[name] for name in options.keys() & _SETTINGS})


def _open(
    data: object, formula: object, options: Mapping[str, Any], verb: Callable[..., Path]
) -> Observations:
    _settings(options)  # so that a mistake is named before the rows are read
    read = {name: given for name, given in options.items() if name not in _SETTINGS}
    weights, intercept = (
        read.pop("weights", None),
        as_flag(read.pop("intercept", True), "intercept"),
    )
    return Observations.of(data, formula, weights, ReadOptions.of(read, verb), intercept=intercept)


def _fitted(
    analysis: OfFormula, rows: Observations, data: object, formula: object, given: dict[str, Any]
) -> Path:
    fitting = _SETTINGS | {"degrees", "strengths", "cv", "intercept"}
    options = {name: value for name, value in given.items() if name in fitting}
    columns = {name: value for name, value in given.items() if name not in fitting}
    columns["formula"] = formula if isinstance(formula, str) else None
    path: Path = Recipe.of(analysis, Summary.of(rows), data, columns, options).fit()
    return path


def _degrees(given: Any, design: Design) -> list[int]:
    allowed, lowest = range(HIGHEST_DEGREE + 1), not (design.intercept or design.formula.terms[1:])
    if not isinstance(given, list):
        given = list(range(lowest, int(given) + 1)) if given in allowed else []
    if not all(degree in allowed for degree in given) or len(set(given)) < 2:
        raise InputError(f"{option('degrees')} needs two or more, from 0 to {HIGHEST_DEGREE}.")
    return sorted(set(map(int, given)))


def _distinct(blocks: Iterator[Block]) -> Floats:
    """The values that the first column takes, as far as the usual degree needs to know."""
    values: Floats = np.empty(0)
    for block in blocks:
        values = np.union1d(values, block.x[:, 0])[: _USUAL_DEGREE + 1]
    return values


def _lowered(whole: Summary, degree: int) -> Summary:
    """Orthogonal polynomials are nested, so a lower degree only drops columns."""
    design, ((curve,), *_) = whole.design, whole.design.formula.terms
    lower = replace(curve, degree=degree)
    polynomials = dict(design.polynomials)
    polynomial, terms = polynomials.pop(curve), design.formula.terms[1:]
    if degree:
        polynomials[lower] = replace(polynomial, matrix=polynomial.matrix[: degree + 1, :degree])
        terms = ((lower,), *terms)
    products = whole.products.select(np.r_[:degree, curve.degree : design.width + 1])
    design = Design(replace(design.formula, terms=terms), design.factors, polynomials)
    sources = tuple(replace(rows, required=(curve.column,)) for rows in whole.sources)
    return replace(whole, design=design, products=products, sources=sources)
