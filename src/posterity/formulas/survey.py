"""The passes that fix a design: each factor's levels, and each polynomial's constants."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from posterity.errors import InputError
from posterity.formulas.codings import Factor, Polynomial, in_order
from posterity.formulas.design import Design
from posterity.formulas.parser import MOST_COLUMNS
from posterity.formulas.terms import Formula, Variable
from posterity.numerics.arrays import Floats
from posterity.statistics.batches import Block, Cells
from posterity.statistics.products import Products

MOST_LEVELS = 1_000
Scan = Callable[[Callable[[Iterator[Cells]], Any]], Any]


def survey(formula: Formula, scan: Scan) -> Design:
    """Fit a formula to a table. One without factors or `poly` reads nothing."""
    design = Design(formula)
    curves = [variable for variable in formula.variables if variable.form == "poly"]
    if curves or design.columns_needed()[1]:
        design = scan(lambda batches: _levels_and_ranges(design, curves, batches))
    if design.width > MOST_COLUMNS:
        raise InputError(
            f"The formula makes {design.width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Use fewer terms, or factors with fewer levels."
        )
    if not curves:
        return design
    products = scan(lambda batches: Products.of_blocks(_curves(design, cells) for cells in batches))
    fitted, start = {}, 0
    for variable, polynomial in design.polynomials.items():
        own = products.select(slice(start, start := start + variable.degree))
        fitted[variable] = orthonormalised(polynomial, own)[0]
    return replace(design, polynomials=fitted)


def orthonormalised(polynomial: Polynomial, own: Products) -> tuple[Polynomial, Floats, Floats]:
    """The polynomial that is orthonormal over the rows whose columns `own` summarises.

    Also the matrix and the shift that take the old columns to the new.
    """
    inverse = np.asarray(np.linalg.inv(own.root), np.float64)
    shift = -own.mean @ inverse
    matrix = polynomial.matrix @ inverse
    matrix[0] += shift
    return replace(polynomial, matrix=matrix), inverse, shift


def _levels_and_ranges(design: Design, curves: list[Variable], batches: Iterator[Cells]) -> Design:
    levels: dict[str, set[str]] = {column: set() for column in design.columns_needed()[1]}
    # Enough of the least and the greatest values to show that a degree can be fitted.
    extremes = {variable: np.empty(0) for variable in curves}
    for cells in batches:
        for column, seen in levels.items():
            seen.update(map(str, cells.labels[column].distinct))
            if len(seen) > MOST_LEVELS:
                raise InputError(
                    f"column {column!r} has more than {MOST_LEVELS:,} different labels, the limit "
                    f"for a factor. If it identifies rows, leave it out: 'y ~ . - `{column}`'."
                )
        for variable, kept in extremes.items():
            values = np.union1d(kept, design.values_of(variable, cells))
            extremes[variable] = np.append(values[:-1][: variable.degree], values[-1])
    factors = {column: Factor(column, in_order(seen)) for column, seen in levels.items()}
    for variable in design.formula.variables:
        if variable.is_factor and len(only := factors[variable.column].levels) == 1:
            raise InputError(
                f"column {variable.column!r} is constant: its only level is {only[0]!r:.60}. "
                "Leave it out of the formula."
            )
    polynomials = {variable: _chebyshev(variable, kept) for variable, kept in extremes.items()}
    return Design(design.formula, factors, polynomials)


def _chebyshev(variable: Variable, values: Floats) -> Polynomial:
    if len(values) <= variable.degree:
        raise InputError(
            f"{variable} needs {variable.degree + 1} different values, but column "
            f"{variable.column!r} has {len(values)}. Lower the degree."
        )
    low, high = float(values[0]), float(values[-1])
    return Polynomial((low + high) / 2, (high - low) / 2, np.eye(variable.degree + 1)[:, 1:])


def _curves(design: Design, cells: Cells) -> Block:
    columns = [
        polynomial(np.asarray(design.values_of(variable, cells), np.float64))
        for variable, polynomial in design.polynomials.items()
    ]
    return Block(np.hstack(columns), None, cells.positions, cells.place)
