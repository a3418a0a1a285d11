"""A table's rows, reduced to the moments of each cell of a factorial design."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations
from operator import add
from typing import NamedTuple, Self

import numpy as np

from posterity.analyses.bf.anova.layout import Filled
from posterity.api.bf.nested import cut_at, require_terms
from posterity.errors import InputError, option
from posterity.formulas.codings import Factor, in_order, transformed
from posterity.formulas.design import Design
from posterity.formulas.identifiers import refuse_identifier
from posterity.formulas.parser import columns_in, parse
from posterity.formulas.terms import Formula, Variable, term_name
from posterity.numerics.arrays import Indices
from posterity.statistics import Moments
from posterity.statistics.batches import Cells
from posterity.tables import ReadOptions
from posterity.tables.rows import RowSource, open_rows

_MOST_FACTORS = 3
_MOST_CONTRASTS = {1: 500, 2: 500, 3: 200}
_MOST_SUBJECTS = 1_000_000


class Labelled(NamedTuple):
    """Filled cells, with the labels of their codes: any subjects', then the factors'."""

    labels: Mapping[str, list[str]]
    filled: Filled
    subject: tuple[str, ...] = ()

    def __add__(self, other: "Labelled") -> "Labelled":  # type: ignore[override]
        labels, codes = {}, other.filled.codes.copy()
        for key, (name, own) in enumerate(self.labels.items()):
            places = {label: place for place, label in enumerate(own)}
            numbers = [places.setdefault(label, len(places)) for label in other.labels[name]]
            labels[name], codes[:, key] = list(places), np.array(numbers)[codes[:, key]]
        both = self.filled.merged(Filled(codes, other.filled.moments))
        return Labelled(labels, both, self.subject).limited()

    def limited(self) -> Self:
        """The same, unless a column has too many labels."""
        for name, labels in self.labels.items():
            if len(labels) > (
                most := _MOST_SUBJECTS if name in self.subject else _MOST_CONTRASTS[1]
            ):
                raise InputError(
                    f"column {name!r} has more than {most:,} different labels, which is the limit. "
                    f"A measurement belongs in bf regression, and subjects in {option('subject')}."
                )
        return self

    def require_repeats(self) -> None:
        """Refuse a factor with a level for each row."""
        rows, remedy = self.filled.moments.count.sum(), "A measurement belongs in bf regression."
        for name, labels in self.labels.items():
            if name not in self.subject:
                refuse_identifier(name, len(labels), rows, remedy)

    def design(self, formula: Formula) -> Design:
        """With the levels that occur, in order."""
        names = (variable.column for variable in formula.variables)
        return Design(formula, {k: Factor(k, in_order(set(self.labels[k]))) for k in names})

    def coded(self, design: Design) -> Filled:
        """The cells, with each factor's codes as positions among the design's levels."""
        codes = self.filled.codes.copy()
        for key, (name, factor) in enumerate(design.factors.items(), len(self.subject)):
            places = {level: place for place, level in enumerate(factor.levels)}
            codes[:, key] = np.array([places[label] for label in self.labels[name]])[codes[:, key]]
        return Filled(codes, self.filled.moments)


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
        return cls(table, checked_formula(Formula(response, terms, parsed.intercept), own), own)

    @property
    def columns(self) -> tuple[list[str], list[str]]:
        """Those of numbers and those of labels."""
        factors = (variable.column for variable in self.formula.variables)
        return [self.formula.response.column], [*self.subject, *factors]

    def read(self) -> Labelled:
        """The cells of all the rows."""
        summarise = partial(_summarise, self.formula.response, self.subject)
        found: Labelled = self.table.scan(*self.columns, summarise, merge=add)
        return found

    def stretches(self, stops: Indices) -> list[tuple[Labelled, bool]]:
        """The cells of each stretch of rows, and whether it ends after so many."""

        def consume(batches: Iterator[Cells]) -> Iterator[tuple[Labelled, bool]]:
            count, held = 0, []
            for cells in batches:
                for rows, stop in cut_at(stops, count, len(cells.positions)):
                    held.append(_of_batch(self.formula.response, self.subject, cells.take(rows)))
                    held = [reduce(add, held)]
                    if stop:
                        yield held.pop(), True
                count += len(cells.positions)
            yield from ((rest, False) for rest in held)

        return self.table.scan(*self.columns, lambda batches: list(consume(batches)))


def _summarise(response: Variable, subject: tuple[str, ...], batches: Iterator[Cells]) -> Labelled:
    """Equal sizes merge first, so that many subjects are not sorted again with each batch."""
    stack: list[tuple[int, Labelled]] = []
    for cells in batches:
        height, top = 0, _of_batch(response, subject, cells)
        while stack and stack[-1][0] == height:
            height, top = height + 1, stack.pop()[1] + top
        stack.append((height, top))
    return reduce(add, (labelled for _, labelled in stack))


def _of_batch(response: Variable, subject: tuple[str, ...], cells: Cells) -> Labelled:
    values = transformed(response, cells.numbers[:, 0], cells.place)
    moments = Moments(np.ones(len(values)), values, np.zeros(len(values)))
    labels = {name: list(map(str, column.distinct)) for name, column in cells.labels.items()}
    rows = Filled(np.column_stack([column.codes for column in cells.labels.values()]), moments)
    return Labelled(labels, rows, subject).limited()._replace(filled=rows.merged())


def checked_formula(formula: Formula, subject: tuple[str, ...]) -> Formula:
    """The same formula, if an ANOVA can take it."""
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


def require_small(design: Design) -> Design:
    """The same design, if it is within the limit."""
    if design.width > (most := _MOST_CONTRASTS[len(design.factors)]):
        raise InputError(
            f"The terms have {design.width:,} contrasts, and the limit is {most:,}. Leave out an "
            f"interaction, or if a factor labels the subjects, name it in {option('subject')}."
        )
    return design
