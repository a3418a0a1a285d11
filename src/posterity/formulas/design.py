"""A formula fitted to a table: which columns of numbers each term becomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import accumulate, pairwise, product
from math import prod

import numpy as np

from posterity.errors import InputError
from posterity.formulas.codings import Factor, Polynomial, transformed
from posterity.formulas.parser import MOST_COLUMNS
from posterity.formulas.terms import Formula, Term, Variable, term_name
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.statistics.batches import Cells
from posterity.statistics.rules import LARGEST_MEASUREMENT

INTERCEPT = "Intercept"


@dataclass(frozen=True, eq=False)
class Design:
    """The map from a table's rows to a regression's columns. The intercept is not among them.

    A factor of k levels is fitted as k − 1 orthonormal contrasts that sum to zero, so that no
    level is a reference, and is reported as k effects: `names` and `expansion` describe those.

    Attributes:
        factors: By column. The response may be one, and then becomes its level's position.
        polynomials: By variable.
    """

    formula: Formula
    factors: Mapping[str, Factor] = field(default_factory=dict)
    polynomials: Mapping[Variable, Polynomial] = field(default_factory=dict)

    @property
    def intercept(self) -> bool:
        """Whether the model has an intercept."""
        return self.formula.intercept

    @cached_property
    def term_names(self) -> list[str]:
        """Each term, whole, as a formula writes it."""
        return [term_name(term) for term in self.formula.terms]

    @cached_property
    def slices(self) -> list[slice]:
        """Each term's columns."""
        widths = (
            prod(len(self._names(v)) - (v in contrasted) for v in term)
            for term, contrasted in zip(self.formula.terms, self._contrasted, strict=True)
        )
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.slices[-1].stop if self.slices else 0

    @cached_property
    def column_names(self) -> list[str]:
        """What to call each column in a message: a factor's all have their term's name."""
        names = []
        for term, columns in zip(self.formula.terms, self.slices, strict=True):
            whole = [term_name(term)] * (columns.stop - columns.start)
            names += whole if self._has_factor(term) else self._effects(term)
        return names

    @cached_property
    def scale_groups(self) -> Indices:
        """For each column, the first of those that must share its scale: a factor's do."""
        groups = np.arange(self.width)
        for term, columns in zip(self.formula.terms, self.slices, strict=True):
            if self._has_factor(term):
                groups[columns] = columns.start
        return groups

    @cached_property
    def names(self) -> list[str]:
        """The reported coefficients, without the intercept."""
        return [name for term in self.formula.terms for name in self._effects(term)]

    @cached_property
    def expansion(self) -> Floats:
        """The matrix (names, columns) that turns the columns' weights into the coefficients."""
        if len(self.names) == self.width:
            return np.eye(self.width)
        matrix, row = np.zeros((len(self.names), self.width)), 0
        for term, contrasted, columns in zip(
            self.formula.terms, self._contrasted, self.slices, strict=True
        ):
            block = reduce(_kronecker, (self._coding(v, v in contrasted) for v in term))
            matrix[row : row + len(block), columns] = block
            row += len(block)
        return matrix

    @cached_property
    def reported(self) -> Floats:
        """The same matrix, with a first row and column for the intercept if there is one."""
        if not self.intercept:
            return self.expansion
        matrix = np.zeros((1 + len(self.names), 1 + self.width))
        matrix[0, 0], matrix[1:, 1:] = 1.0, self.expansion
        return matrix

    def with_intercept(self, rows: Floats) -> Floats:
        """Rows of the columns as multiples of the intercept, if there is one, and the weights."""
        return np.column_stack([np.ones(len(rows)), rows]) if self.intercept else rows

    def columns_needed(self, *, response: bool = True) -> tuple[list[str], list[str]]:
        """The table's columns to read as numbers, and those to read as labels."""
        variables = self.formula.variables + [self.formula.response] * response
        numbers = dict.fromkeys(v.column for v in variables if not v.is_factor)
        return list(numbers), list(dict.fromkeys(v.column for v in variables if v.is_factor))

    def require_small(self) -> None:
        """Refuse a design past the limits, before anything of its size is made."""
        reported = sum(prod(len(self._names(v)) for v in term) for term in self.formula.terms)
        sizes = ("columns", self.width, MOST_COLUMNS), ("coefficients", reported, 2 * MOST_COLUMNS)
        for noun, count, most in sizes:
            if count > most:
                raise InputError(
                    f"The formula makes {count:,} {noun}, and the limit is {most:,}. "
                    "Use fewer terms, or factors with fewer levels."
                )

    def of_terms(self, terms: Iterable[Term]) -> "Design":
        """The same levels and polynomials, for other terms of these variables."""
        formula = replace(self.formula, terms=tuple(terms))
        polynomials = {v: self.polynomials[v] for v in formula.variables if v.form == "poly"}
        return Design(formula, self.factors, polynomials)

    @quiet
    def matrix(
        self, cells: Cells, *, response: bool = True, terms: Sequence[int] | None = None
    ) -> Floats:
        """The columns of all or some terms, then the response if asked.

        The cells are as `columns_needed` lists them.
        """
        if self.is_plain and terms is None:
            return cells.numbers[:, : self.width + response]
        terms = range(len(self.slices)) if terms is None else terms
        width = sum(self.slices[i].stop - self.slices[i].start for i in terms)
        values, start = np.empty((len(cells.positions), width + response), order="F"), 0
        for index in terms:
            term, contrasted = self.formula.terms[index], self._contrasted[index]
            block = reduce(_rowwise, (self._encode(v, v in contrasted, cells) for v in term))
            if not (usable := abs(block) <= LARGEST_MEASUREMENT).all():
                raise InputError(
                    f"The term {term_name(term)!r} exceeds {LARGEST_MEASUREMENT:g}"
                    f"{cells.place(int(usable.all(axis=1).argmin()))}. Use larger units."
                )
            values[:, start : (start := start + block.shape[1])] = block
        if response:
            values[:, -1] = self.values_of(self.formula.response, cells)
        return values

    def expanded(self, variable: Variable, values: Floats | Indices) -> Floats:
        """A variable's `values_of` as a column for each of its levels, or of its degrees."""
        if variable.is_factor:
            return np.equal.outer(values, range(len(self._names(variable)))).astype(np.float64)
        numbers = np.asarray(values, np.float64)
        if variable.form == "poly":
            return self.polynomials[variable](numbers)
        if variable.form == "powers":
            return numbers[:, None] ** np.arange(1, variable.degree + 1)
        return numbers[:, None]

    def term_columns(self, index: int, expanded: Mapping[Variable, Floats]) -> Floats:
        """One term's columns, from its variables' `expanded` columns or averages of them."""
        term, contrasted = self.formula.terms[index], self._contrasted[index]
        return reduce(_rowwise, (expanded[v] @ self._coding(v, v in contrasted) for v in term))

    def values_of(self, variable: Variable, cells: Cells) -> Floats | Indices:
        """A variable's transformed numbers, or the positions of its levels."""
        if variable.is_factor:
            return self.factors[variable.column].codes(cells.labels[variable.column], cells.place)
        return transformed(variable, cells.numbers[:, self._places[variable.column]], cells.place)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column: index for index, column in enumerate(self.columns_needed()[0])}

    @cached_property
    def is_plain(self) -> bool:
        """Whether the table's numbers are the design's columns as they stand."""
        terms = (*self.formula.terms, (self.formula.response,))
        return all(term == (Variable(term[0].column),) for term in terms)

    @cached_property
    def _contrasted(self) -> list[set[Variable]]:
        """The factors of each term whose sum over levels the model already has, as in R."""
        present = {frozenset(term) for term in self.formula.terms}
        constant, found = self.intercept, []
        for term in self.formula.terms:
            factors = [variable for variable in term if variable.is_factor]
            if len(term) == 1 and factors:
                found.append(set(factors) if constant else set())
                constant = True
            else:
                found.append({v for v in factors if frozenset(term) - {v} in present})
        return found

    def _has_factor(self, term: Term) -> bool:
        return any(variable.is_factor for variable in term)

    def _names(self, variable: Variable) -> list[str]:
        if variable.is_factor:
            return [f"{variable}[{level}]" for level in self.factors[variable.column].levels]
        degrees = range(1, variable.degree + 1)
        if variable.form == "powers":
            return [variable.inner + (f"^{degree}" if degree > 1 else "") for degree in degrees]
        return [f"{variable}[{d}]" for d in degrees] if variable.form == "poly" else [str(variable)]

    def _effects(self, term: Term) -> list[str]:
        return [":".join(parts) for parts in product(*map(self._names, term))]

    def _coding(self, variable: Variable, contrasted: bool) -> Floats:
        if contrasted:
            return self.factors[variable.column].contrasts
        return np.eye(len(self._names(variable)))

    def _encode(self, variable: Variable, contrasted: bool, cells: Cells) -> Floats:
        values = self.values_of(variable, cells)
        if variable.is_factor:
            return self._coding(variable, contrasted)[values.astype(np.intp, copy=False)]
        return self.expanded(variable, values)


def _kronecker(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.kron(left, right), np.float64)


def _rowwise(left: Floats, right: Floats) -> Floats:
    """Every column of one times every column of the other."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
