"""Adding the statistics of two tables whose factors or polynomials were fitted apart.

Over one table's own rows, each column of the joint design is an affine function of its old
columns. That function is found from made-up rows that cover each term's possible values.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from posterity.errors import InputError
from posterity.formulas.design import Design
from posterity.formulas.survey import joined, orthonormalised
from posterity.formulas.terms import Term, Variable, term_name
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics.products import Products

_Summed = tuple[Design, Products]
_ROUNDING = 1e-14
_MISFIT = 1e-7


def pooled(first: _Summed, second: _Summed) -> _Summed:
    """The design and the products that one fit to both tables would have."""
    _require_same_formula(first[0], second[0])
    design = joined(first[0], second[0])
    products = recoded(*first, design) + recoded(*second, design)
    curves = {}
    for variable in design.polynomials:
        if (variable,) not in design.formula.terms:
            raise _no_statistics((variable,))
        columns = design.slices[design.formula.terms.index((variable,))]
        curves[variable] = products.select(columns)
    fitted = orthonormalised(design, curves)
    return fitted, recoded(design, products, fitted)


def _require_same_formula(first: Design, second: Design) -> None:
    if first.formula != second.formula:
        raise InputError(
            f"The formulas differ: {first.formula!s:.100} and {second.formula!s:.100}. Fit both "
            "tables with the same terms, in the same order and with the same columns as factors."
        )
    for name, factor in first.factors.items():
        for label in second.factors[name].levels:
            if level := factor.respelled(label):
                raise InputError(
                    f"column {name!r} has {level!r:.40} in one table and {label!r:.40} in the "
                    "other. Write the number in one way, or fit all the rows at once."
                )
    name = first.formula.response.column
    if name in first.factors and first.factors[name].levels != second.factors[name].levels:
        raise InputError(f"The response {name!r} has other labels in the further rows. Match them.")


def recoded(old: Design, products: Products, new: Design) -> Products:
    """The products of the same rows, under a design with other polynomials or more levels."""
    changed = {*old.polynomials} | {
        variable
        for variable in old.formula.variables
        if variable.is_factor
        and old.factors[variable.column].levels != new.factors[variable.column].levels
    }
    if not changed:
        return products
    matrix = np.zeros((old.width + 2, new.width + 1))  # its last row multiplies a constant
    matrix[-2, -1] = 1.0
    for index, term in enumerate(old.formula.terms):
        if changed.isdisjoint(term):
            np.fill_diagonal(matrix[old.slices[index], new.slices[index]], 1.0)
        else:
            columns, multiples = _term_recoded(old, new, index)
            matrix[columns, new.slices[index]] = multiples
    return products.mapped(matrix[:-1], matrix[-1])


def _term_recoded(old: Design, new: Design, index: int) -> tuple[Indices, Floats]:
    """Which old columns, and last the constant, make up a term's new ones, and by how much."""
    term = old.formula.terms[index]
    before, after = _probes(old, new, term)
    lower = [i for i, other in enumerate(old.formula.terms) if set(other) <= set(term)]
    wanted = new.term_columns(index, after)
    known = np.column_stack([*(old.term_columns(i, before) for i in lower), np.ones(len(wanted))])
    norms, sizes = np.linalg.norm(known, axis=0), np.linalg.norm(wanted, axis=0)
    multiples = np.linalg.lstsq(known / norms, wanted)[0]
    if (np.linalg.norm(known / norms @ multiples - wanted, axis=0) > _MISFIT * sizes).any():
        raise _no_statistics(term)
    multiples[abs(multiples) < _ROUNDING * sizes] = 0.0  # so that an empty cell stays empty
    columns = np.r_[*(old.slices[i] for i in lower), -1]
    return columns, multiples / norms[:, None]


def _probes(old: Design, new: Design, term: Term) -> list[dict[Variable, Floats]]:
    """Every combination of a few values of each variable, as either design expands them."""
    pairs = [_values(old, new, variable) for variable in term]
    grid = np.indices([len(values) for values, _ in pairs]).reshape(len(term), -1)
    return [
        {v: design.expanded(v, pairs[i][side])[grid[i]] for i, v in enumerate(term)}
        for side, design in enumerate((old, new))
    ]


def _values(old: Design, new: Design, variable: Variable) -> tuple[Floats | Indices, ...]:
    if variable.is_factor:
        levels = old.factors[variable.column].levels
        places = {level: i for i, level in enumerate(new.factors[variable.column].levels)}
        return np.arange(len(levels)), np.array([places[level] for level in levels])
    points = chebpts1(variable.degree + 1)
    if polynomial := old.polynomials.get(variable):
        points = polynomial.centre + polynomial.radius * points
    return points, points


def _no_statistics(term: Term) -> InputError:
    return InputError(
        f"New rows change the orthogonal polynomials in {term_name(term)}, and without the "
        "interaction's lower-order terms no statistics follow that. Fit all the rows at once, or "
        "write poly(..., raw=True)."
    )
