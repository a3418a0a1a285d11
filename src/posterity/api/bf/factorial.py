"""A table's rows, reduced to the moments of each cell of a factorial design."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from posterity.api.bf.nested import cut_at, require_terms
from posterity.errors import InputError, option
from posterity.formulas.codings import Factor, in_order, transformed
from posterity.formulas.design import Design
from posterity.formulas.parser import columns_in, parse
from posterity.formulas.terms import Formula, Variable, term_name
from posterity.numerics.arrays import Indices
from posterity.statistics import Moments
from posterity.statistics.batches import Cells
from posterity.tables import ReadOptions
from posterity.tables.rows import RowSource, open_rows

_MOST_FACTORS = 3
_MOST_CONTRASTS = {1: 500, 2: 500, 3: 200}
_MOST_LABELS = 1_000_000


class Filled(NamedTuple):
    """The cells that have rows, sorted: the numbers (cells, keys) of their labels, and moments."""

    codes: Indices
    moments: Moments

    def merged(self, other: Self) -> "Filled":
        """With more cells, which need not be sorted or distinct."""
        codes = np.vstack([self.codes, other.codes])
        keys = np.ravel_multi_index(tuple(codes.T), codes.max(axis=0) + 1)
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        parts = zip(self.moments.fields.values(), other.moments.fields.values(), strict=True)
        return Filled(codes[first], Moments(*map(np.concatenate, parts)).pooled(cells, len(first)))


@dataclass(frozen=True)
class Factorial:
    """A table, and a formula whose every predictor is read as labels.

    Attributes:
        subject: The name of the subjects' column, if there is one.
    """

    table: RowSource
    formula: Formula
    subject: tuple[str, ...]

    @classmethod
    def of(cls, data: object, formula: str, subject: object, options: ReadOptions) -> Self:
        """Open the table, and check the formula. A subject among its terms is taken out."""
        if not isinstance(subject, str | None):
            raise InputError(f"{option('subject')} must be the name of one column.")
        named = [subject] if subject else []
        table = open_rows(data, columns_in(formula), options)
        own = tuple(table.find(name, "subject") for name in named)
        others = [name for name in table.header if name not in own]
        parsed = parse(formula, table.find, others, table.header)
        terms = tuple(t for t in parsed.terms if tuple(v.column for v in t) != own)
        response = Variable(parsed.response.column, parsed.response.steps)
        return cls(table, _checked(Formula(response, terms, parsed.intercept), own), own)

    def read(self, stops: Indices | None = None) -> tuple[Design, list[Filled]]:
        """The design, and the cells of all the rows, or of each of these numbers of first rows."""
        factors = [variable.column for variable in self.formula.variables]
        numbers, labels = [self.formula.response.column], [*self.subject, *factors]
        seen, states = self.table.scan(
            numbers, labels, lambda cells: self._fill(cells, labels, stops)
        )
        levels = {name: Factor(name, in_order(set(seen[name]))) for name in factors}
        design = _sized(Design(self.formula, levels))
        for key, name in enumerate(factors, len(self.subject)):
            places = np.argsort([seen[name][level] for level in levels[name].levels])
            for state in states:
                state.codes[:, key] = places[state.codes[:, key]]
        return design, states

    def _fill(
        self, batches: Iterator[Cells], labels: list[str], stops: Indices | None
    ) -> tuple[dict[str, dict[str, int]], list[Filled]]:
        seen: dict[str, dict[str, int]] = {name: {} for name in labels}
        filled = Filled(np.empty((0, len(labels)), np.intp), Moments(*np.empty((3, 0))))
        states, count = [], 0
        for cells in batches:
            codes = np.column_stack([self._numbered(cells, name, seen[name]) for name in labels])
            values = transformed(self.formula.response, cells.numbers[:, 0], cells.place)
            moments = Moments(np.ones(len(values)), values, np.zeros(len(values)))
            for rows, stop in cut_at(
                np.empty(0, np.intp) if stops is None else stops, count, len(values)
            ):
                filled = filled.merged(Filled(codes[rows], moments[rows]))
                states += [filled] * stop
            count += len(values)
        return seen, states or [filled]

    def _numbered(self, cells: Cells, name: str, seen: dict[str, int]) -> Indices:
        distinct, codes = cells.labels[name]
        numbers = np.array([seen.setdefault(str(label), len(seen)) for label in distinct], np.intp)
        if len(seen) > (most := _MOST_LABELS if name in self.subject else _MOST_CONTRASTS[1]):
            raise InputError(
                f"column {name!r} has more than {most:,} different labels, which is the limit. "
                f"A measurement belongs in bf regression, and subjects in {option('subject')}."
            )
        return numbers[codes]


def _checked(formula: Formula, subject: tuple[str, ...]) -> Formula:
    require_terms(formula)
    for variable in formula.variables:
        if not variable.is_factor:
            raise InputError(f"{variable} is not a factor. For measurements, use bf regression.")
    columns = [formula.response.column, *(variable.column for variable in formula.variables)]
    if subject and subject[0] in columns:
        raise InputError(
            f"column {subject[0]!r} is the {option('subject')}, which adds only a level of its own "
            "to each subject. It can be neither the response nor part of an interaction."
        )
    if len(set(columns)) < len(columns):
        raise InputError(f"The response {columns[0]!r} is also among the factors. Leave it out.")
    if len(formula.variables) > _MOST_FACTORS:
        raise InputError(
            f"The formula has {len(formula.variables)} factors, and the limit is {_MOST_FACTORS}. "
            f"If one of them labels the subjects, name it in {option('subject')}."
        )
    present = set(map(frozenset, formula.terms))
    for term in formula.terms:
        for part in combinations(term, len(term) - 1):
            if part and frozenset(part) not in present:
                raise InputError(
                    f"The formula has {term_name(term)!r} without its part {term_name(part)!r}. "
                    "Write '*' in place of ':'."
                )
    return formula


def _sized(design: Design) -> Design:
    for name, factor in design.factors.items():
        if len(factor.levels) == 1:
            raise InputError(
                f"column {name!r} has only the level {factor.levels[0]!r:.60}, so there is nothing "
                "to compare. Add rows, or leave it out of the formula."
            )
    if design.width > (most := _MOST_CONTRASTS[len(design.factors)]):
        raise InputError(
            f"The terms have {design.width:,} contrasts, and the limit is {most:,}. Leave out an "
            f"interaction, or if a factor labels the subjects, name it in {option('subject')}."
        )
    return design
