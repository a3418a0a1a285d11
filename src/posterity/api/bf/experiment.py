"""All that an ANOVA keeps of its data, and how further rows join it."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Self

from scipy import special

from posterity.analyses.bf.anova.layout import Filled, Layout, Subjects
from posterity.api.bf.factorial import Factorial, Labelled, require_small
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.render.check import FALSE_ALARMS, NOTABLE_RATIO
from posterity.tables.output import Library


@dataclass(frozen=True, eq=False)
class Experiment:
    """A design and the statistics of its rows.

    Attributes:
        cells: The moments of each combination of levels, over all subjects.
        subject: The name of the subjects' column, if there is one.
        names: The subjects' labels, which keep one from being counted as two.
        sources: The tables themselves, for the jobs that read rows. No file has them.
        averaged: If a subject has several rows in a cell, the same of each subject's mean in each.
        inside: The squares of the rows about those means.
    """

    design: Design
    cells: Filled
    rows_read: int
    notes: tuple[str, ...]
    subject: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    subjects: Subjects | None = None
    library: Library | None = None
    sources: tuple[Factorial, ...] = ()
    averaged: Self | None = None
    inside: float = 0.0

    @classmethod
    def of(cls, rows: Factorial, *, further: bool = False) -> Self:
        """Read the rows once. `further` ones will join others, so their labels need not repeat."""
        found, table = rows.read(), rows.table
        if not further:
            found.require_repeats()
        design = require_small(found.design(rows.formula))
        filled, names = found.coded(design), found.labels[rows.subject[0]] if rows.subject else []
        bare = cls(design, filled, table.rows_read, (), rows.subject, tuple(sorted(names)))
        data = replace(bare._of(filled), notes=table.notes, library=table.library, sources=(rows,))
        if not rows.subject or filled.moments.count.max() == 1:
            return data
        inside = float(filled.moments.squares.sum())
        return replace(data, averaged=bare._of(filled.averaged()), inside=inside)

    def _of(self, filled: Filled) -> Self:
        """With the statistics of these cells, in which any subjects are still apart."""
        subjects = Subjects.of(self.design, filled) if self.subject else None
        return replace(self, cells=filled.without_subjects(self.design), subjects=subjects)

    @property
    def labels(self) -> dict[str, list[str]]:
        """Each factor's levels."""
        return {name: list(factor.levels) for name, factor in self.design.factors.items()}

    @property
    def count(self) -> int:
        """How many rows were used."""
        return int(self.cells.moments.count.sum())

    @cached_property
    def subjects_differ(self) -> bool:
        """Whether the effects vary between subjects, by an F-test against the rows of one cell."""
        if not self.averaged:
            return False
        layout, repeats = self.layout(), self.count - self.averaged.count
        (squares, dof), inside = layout.least_squares()[2:], self.inside / layout.unit**2
        if dof <= repeats:
            return False
        ratio = (squares - inside) / (dof - repeats) / max(inside / repeats, 1e-30)
        chance = float(special.fdtrc(dof - repeats, repeats, ratio))
        return ratio > NOTABLE_RATIO and chance < FALSE_ALARMS

    @property
    def tested(self) -> Self:
        """The rows, or their means if a subject's rows share more than the model allows."""
        return self.averaged if self.averaged and self.subjects_differ else self

    def layout(self) -> Layout:
        """The statistics as the models take them."""
        return Layout.of(self.design, self.cells, self.subjects)

    def __add__(self, other: Self) -> Self:
        from posterity.api.saving.merging import merge_notes

        if self.design.formula != other.design.formula:
            raise InputError("The formulas name different columns. Spell both tables' alike.")
        for name in sorted(set(self.names) & set(other.names))[:1]:
            raise InputError(
                f"Subject {name!r:.60} is in both sets of rows, and statistics cannot join a "
                "subject's rows. Test all the rows at once, or give new subjects new labels."
            )
        both = Labelled(self.labels, self.cells) + Labelled(other.labels, other.cells)
        design, subjects = require_small(both.design(self.design.formula)), None
        if self.subjects and other.subjects:
            first, second = self.subjects, other.subjects
            subjects = first.recoded(self.design, design) + second.recoded(other.design, design)
        averaged = None
        if self.averaged or other.averaged:
            averaged = (self.averaged or self) + (other.averaged or other)
        return replace(
            self,
            design=design,
            cells=both.coded(design).merged(),
            rows_read=self.rows_read + other.rows_read,
            notes=merge_notes(self.notes + other.notes),
            names=tuple(sorted(self.names + other.names)),
            subjects=subjects,
            sources=self.sources + other.sources if self.sources and other.sources else (),
            averaged=averaged,
            inside=self.inside + other.inside,
        )

    def unchanged(self) -> Self:
        """The same, after a pass to see that its tables still have its statistics."""
        return self.with_rows(reduce(add, (self.of(rows, further=True) for rows in self.sources)))

    def with_rows(self, again: Self) -> Self:
        """The same, with the tables of `again`, which must have the very same statistics."""
        from posterity.api.bf.merging import are_close

        labelled = again.labels == self.labels and again.names == self.names
        if not (labelled and are_close(self.cells.moments, again.cells.moments)):
            raise InputError(
                "The data have changed since they were tested, or are other rows. Give all the "
                f"rows as {option('data')}, or run the test again."
            )
        return replace(self, sources=again.sources, averaged=again.averaged, inside=again.inside)
