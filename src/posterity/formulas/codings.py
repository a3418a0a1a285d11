"""How one variable becomes columns: numbers, polynomials and factors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from posterity.errors import InputError
from posterity.formulas.lookalikes import lookalikes
from posterity.formulas.terms import FUNCTIONS, Variable
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.statistics.arrays import Place
from posterity.statistics.batches import Labels, Number
from posterity.statistics.rules import LARGEST_MEASUREMENT

MOST_LEVELS = 1_000


@quiet
def stepped(steps: Iterable[str | float], values: Floats) -> Floats:
    """Values after some functions and powers, and NaN where one is undefined or too large."""
    for step in steps:
        values = FUNCTIONS[step](values) if isinstance(step, str) else values**step
        values = np.where(abs(values) <= LARGEST_MEASUREMENT, values, np.nan)
    return values


def transformed(variable: Variable, column: Floats, place: Place) -> Floats:
    """A column after the variable's functions and powers."""
    values = stepped(variable.steps, column)
    if variable.steps and (unusable := np.isnan(values)).any():
        row = int(unusable.argmax())
        raise InputError(
            f"column {variable.column!r} is {column[row]:g}{place(row)}, so {variable.inner} "
            "is undefined or too large. Correct that row, or change the formula."
        )
    return values


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Polynomials without a constant, as combinations of Chebyshev's on the data's range.

    Attributes:
        matrix: Shaped (degree + 1, degree). Once fitted, the columns are orthonormal over the
            data and sum to zero, as those of R's `poly` do.
    """

    centre: float
    radius: float
    matrix: Floats

    @classmethod
    def chebyshev(cls, degree: int, low: float, high: float) -> "Polynomial":
        """Chebyshev's own, on this range, which one value widens by next to nothing."""
        radius = (high - low) / 2 or max(1e-9 * abs(low), 1e-100)
        return cls((low + high) / 2, radius, np.eye(degree + 1)[:, 1:])

    @property
    def span(self) -> tuple[float, float]:
        """The data's range."""
        return self.centre - self.radius, self.centre + self.radius

    def __call__(self, values: Floats) -> Floats:
        basis = chebvander((values - self.centre) / self.radius, len(self.matrix) - 1)
        return np.asarray(basis @ self.matrix)


@dataclass(frozen=True, eq=False)
class Factor:
    """The levels of a column of labels, in order."""

    column: str
    levels: tuple[str, ...]

    @cached_property
    def contrasts(self) -> Floats:
        """Helmert's contrasts (levels, levels − 1), which are orthonormal and sum to zero."""
        level, step = np.ogrid[: len(self.levels), 1 : len(self.levels)]
        return np.asarray((step * (level == step) - (level < step)) / np.sqrt(step * (step + 1)))

    @property
    def lookalikes(self) -> tuple[str, str] | None:
        """Two levels that differ only in case, spacing, a full stop or Unicode's form."""
        return lookalikes(self.levels)

    def codes(self, labels: Labels, place: Place) -> Indices:
        """The position of each row's level. A level that the fit never saw is an error."""
        codes = np.array([self._position(label) for label in labels.distinct])[labels.codes]
        if (codes < 0).any():
            row = int(codes.argmin())
            known = ", ".join(f"{level!r:.40}" for level in self.levels[:12])
            raise InputError(
                f"column {self.column!r} is {labels.distinct[labels.codes[row]]!r:.60}{place(row)}"
                f", a level that the fitted data did not have. Its levels are {known}"
                f"{', ...' * (len(self.levels) > 12)}. Correct it, or fit again with such rows."
            )
        return np.asarray(codes, np.intp)

    def widened(self, labels: Iterable[str]) -> "Factor":
        """With those of these labels that are not among its levels."""
        new = {str(label) for label in labels if self._position(label) < 0}
        if len(self.levels) + len(new) > MOST_LEVELS:
            raise InputError(
                f"column {self.column!r} has more than {MOST_LEVELS:,} different labels, the limit "
                f"for a factor. If it identifies rows, leave it out: 'y ~ . - `{self.column}`'."
            )
        return Factor(self.column, in_order({*self.levels, *new})) if new else self

    def spelled(self, label: str) -> str:
        """The level that a label stands for, or else the label."""
        return label if (position := self._position(label)) < 0 else self.levels[position]

    def respelled(self, label: str) -> str | None:
        """A level that is the same number as `label`, which is itself no level."""
        equal = [] if label in self._positions else self._by_value.get(_value(label), [])
        return self.levels[equal[0]] if equal else None

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level: index for index, level in enumerate(self.levels)}

    def _position(self, label: str) -> int:
        if label in self._positions:
            return self._positions[label]
        if not isinstance(label, Number):
            return -1
        equal = self._by_value.get(float(label), [])
        return equal[0] if len(equal) == 1 else -1

    @cached_property
    def _by_value(self) -> dict[float, list[int]]:
        found: dict[float, list[int]] = {}
        for index, level in enumerate(self.levels):
            if np.isfinite(value := _value(level)):
                found.setdefault(value, []).append(index)
        return found


def in_order(labels: set[str]) -> tuple[str, ...]:
    """Labels sorted as text, or by value if all are numbers."""
    ordered = sorted(labels)
    numeric = all(np.isfinite(_value(label)) for label in ordered)
    return tuple(sorted(ordered, key=float) if numeric else ordered)


def _value(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return np.nan
