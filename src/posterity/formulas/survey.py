"""The passes that fix a design: each factor's levels, and each polynomial's constants."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import numpy as np

from posterity.errors import InputError
from posterity.formulas.codings import Factor, Polynomial
from posterity.formulas.design import Design
from posterity.formulas.terms import Formula, Variable
from posterity.numerics.arrays import Floats
from posterity.statistics.batches import Cells
from posterity.statistics.products import Products

# One pass, given what to make of some batches and how to merge two such results.
Scan = Callable[[Callable[[Iterator[Cells]], Any], Callable[[Any, Any], Any]], Any]
_ILL = 1e6  # a condition number at which a change of basis would cost too many digits


class _Seen(NamedTuple):
    """The levels, and enough of each curve's values to give its range and allow its degree."""

    factors: dict[str, Factor]
    extremes: dict[Variable, Floats]


def survey(formula: Formula, scan: Scan) -> Design:
    """Fit a formula to a table. One without factors or `poly` reads nothing."""
    factors, extremes = _look(Design(formula), scan)
    for variable in formula.variables:
        if variable.is_factor and len(only := factors[variable.column].levels) == 1:
            raise InputError(
                f"column {variable.column!r} is constant: its only level is {only[0]!r:.60}. "
                "Leave it out of the formula."
            )
    for variable, values in extremes.items():
        if len(values) <= variable.degree:
            raise InputError(
                f"{variable} needs {variable.degree + 1} different values, but column "
                f"{variable.column!r} has {len(values)}. Lower the degree."
            )
    design = _spanning(formula, factors, extremes)
    return orthonormalised(design, _own_curves(design, scan))


def survey_further(like: Design, scan: Scan) -> Design:
    """The same for rows that will join those of `like`, and so may be few and all alike.

    Only the spelling of labels and the response's coding come from `like`. So a table has the same
    summary whether it is read first or later, and is known when it comes twice.
    """
    factors, extremes = _look(like, scan)
    if (name := like.formula.response.column) in factors:
        factors[name] = like.factors[name].widened(factors[name].levels)
    design = _spanning(like.formula, factors, extremes)
    if any(len(values) <= variable.degree for variable, values in extremes.items()):
        return design
    curves = _own_curves(design, scan)
    are_sound = all(np.linalg.cond(own.root.astype(float)) < _ILL for own in curves.values())
    return orthonormalised(design, curves) if are_sound else design


def _own_curves(design: Design, scan: Scan) -> dict[Variable, Products]:
    """The summary of each polynomial's columns. Without any, nothing is read."""
    if not design.polynomials:
        return {}
    products = scan(partial(_curves, design), add)
    stops = accumulate(variable.degree for variable in design.polynomials)
    pairs = zip(design.polynomials, stops, strict=True)
    return {v: products.select(slice(stop - v.degree, stop)) for v, stop in pairs}


def joined(first: Design, second: Design) -> Design:
    """A design for the rows of both. Its polynomials are not yet orthonormal."""
    return _spanning(first.formula, *_merged(_seen_by(first), _seen_by(second)))


def orthonormalised(design: Design, curves: Mapping[Variable, Products]) -> Design:
    """With each polynomial orthonormal over the rows whose columns `curves` summarises."""
    fitted = {}
    for variable, own in curves.items():
        if not own.root.diagonal().all():
            raise InputError(
                f"{variable} cannot be fitted, since beside its largest values the others are all "
                "alike. Lower the degree, or take a log."
            )
        inverse = np.asarray(np.linalg.inv(own.root), np.float64)
        matrix = design.polynomials[variable].matrix @ inverse
        matrix[0] -= own.mean @ inverse
        fitted[variable] = replace(design.polynomials[variable], matrix=matrix)
    return replace(design, polynomials=fitted) if fitted else design


def _look(design: Design, scan: Scan) -> _Seen:
    curves = [variable for variable in design.formula.variables if variable.form == "poly"]
    columns = design.columns_needed()[1]

    def levels(name: str, cells: Cells) -> Iterator[str]:
        return map(design.factors.get(name, Factor(name, ())).spelled, cells.labels[name].distinct)

    def consume(batches: Iterator[Cells]) -> _Seen:
        factors = {name: Factor(name, ()) for name in columns}
        extremes = {variable: np.empty(0) for variable in curves}
        for cells in batches:
            factors = {n: own.widened(levels(n, cells)) for n, own in factors.items()}
            extremes = {v: _ends(v, own, design.values_of(v, cells)) for v, own in extremes.items()}
        return _Seen(factors, extremes)

    return scan(consume, _merged) if curves or columns else _Seen({}, {})


def _seen_by(design: Design) -> _Seen:
    spans = {variable: np.array(own.span) for variable, own in design.polynomials.items()}
    return _Seen(dict(design.factors), spans)


def _merged(first: _Seen, second: _Seen) -> _Seen:
    return _Seen(
        {name: own.widened(second.factors[name].levels) for name, own in first.factors.items()},
        {v: _ends(v, own, second.extremes[v]) for v, own in first.extremes.items()},
    )


def _ends(variable: Variable, kept: Floats, more: Any) -> Floats:
    values = np.union1d(kept, more)
    return np.append(values[:-1][: variable.degree], values[-1])


def _spanning(
    formula: Formula, factors: dict[str, Factor], extremes: dict[Variable, Floats]
) -> Design:
    curves = {v: Polynomial.chebyshev(v.degree, own[0], own[-1]) for v, own in extremes.items()}
    design = Design(formula, factors, curves)
    design.require_small()
    return design


def _curves(design: Design, batches: Iterator[Cells]) -> Products:
    def of_cells(cells: Cells) -> Products:
        columns = [design.expanded(v, design.values_of(v, cells)) for v in design.polynomials]
        return Products.of_rows(np.hstack(columns), cells.weights)

    return reduce(add, map(of_cells, batches))
