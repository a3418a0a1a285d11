"""Groups' covariates as the columns of a regression, free of units and of reference levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.formulas.codings import Factor, in_order
from posterity.numerics.arrays import Floats, Indices
from posterity.render.words import plural

MOST_COLUMNS = 100
_COLLINEAR = 1e-6
_ROUNDING = 1e-13


class _Number:
    """A numeric covariate, standardised. Its one coefficient is the change per unit."""

    def __init__(self, name: str, values: Floats) -> None:
        self.name, self.terms = name, [name]
        self.centre, span = values.mean(), np.ptp(values)
        self.scale = span and span * ((values - self.centre) / span).std()
        if self.scale <= _ROUNDING * abs(self.centre):
            raise _constant(name, f"{values[0]:g}")
        self.to_terms = np.array([[1 / self.scale]])
        self.origin = self.columns(np.zeros(1))[0]

    def columns(self, values: Floats) -> Floats:
        return np.asarray((values[:, None] - self.centre) / self.scale)


class _Factor:
    """A categorical covariate, in orthonormal sum-to-zero (Helmert) contrasts.

    Each level's coefficient is its distance from the unweighted average of the levels.
    """

    def __init__(self, name: str, values: NDArray[Any]) -> None:
        levels = in_order({_text(level) for level in set(values.tolist())})
        if len(levels) == 1:
            raise _constant(name, repr(levels[0]))
        if len(levels) > MOST_COLUMNS:
            raise InputError(
                f"The covariate {name!r} has {len(levels):,} levels, and the most is "
                f"{MOST_COLUMNS}. Merge its levels, or make them the groups with {option('by')}."
            )
        self.name, self.terms = name, [f"{name}[{level}]" for level in levels]
        self._position = {level: i for i, level in enumerate(levels)}
        self.to_terms = Factor(name, levels).contrasts
        self.origin = -self.to_terms[self._positions(values)].mean(axis=0)

    def _positions(self, values: NDArray[Any]) -> Indices:
        cells = values.tolist()
        positions = {cell: self._position.get(_text(cell), -1) for cell in dict.fromkeys(cells)}
        if unseen := [cell for cell, position in positions.items() if position < 0]:
            raise InputError(
                f"No group has {self.name} = {unseen[0]!r}, so its effect is unknown. "
                f"Choose from {', '.join(self._position)}."
            )
        return np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))

    def columns(self, values: NDArray[Any]) -> Floats:
        columns: Floats = self.to_terms[self._positions(values)] + self.origin
        return columns


class Design:
    """The regression of the groups' expectations on their covariates.

    A *row* holds the weights of the intercept and of the columns. Columns are centred, so the
    intercept is the expectation at the groups' average covariates.

    Args:
        covariates: Each group's values by name: floats if numeric, and objects if categorical.

    Attributes:
        columns: Shaped (groups, q), and not collinear.
        terms: The reported coefficients: "Intercept", each slope, and each level of each factor.
        term_rows: The row that gives each of them, in the data's own units.
    """

    def __init__(self, covariates: Mapping[str, NDArray[Any]]) -> None:
        self._parts = [
            (_Factor if values.dtype.kind == "O" else _Number)(name, values)
            for name, values in covariates.items()
        ]
        self.names = tuple(covariates)
        self.terms = ("Intercept", *(term for part in self._parts for term in part.terms))
        self._owners = [part.name for part in self._parts for _ in part.origin]
        self._check_size(len(covariates[self.names[0]]))
        self.columns = self.rows(covariates)[:, 1:]
        self._check_rank()
        self.term_rows = np.zeros((len(self.terms), 1 + len(self._owners)))
        self.term_rows[0] = np.concatenate([[1.0], *(part.origin for part in self._parts)])
        row = column = 1
        for part in self._parts:
            height, width = part.to_terms.shape
            self.term_rows[row : row + height, column : column + width] = part.to_terms
            row, column = row + height, column + width

    def rows(self, covariates: Mapping[str, NDArray[Any]]) -> Floats:
        """The rows of groups with these covariates."""
        blocks = [part.columns(covariates[part.name].reshape(-1)) for part in self._parts]
        return np.concatenate([np.ones((len(blocks[0]), 1)), *blocks], axis=1)

    def _check_size(self, groups: int) -> None:
        coefficients = 1 + len(self._owners)
        if coefficients > MOST_COLUMNS:
            raise InputError(
                f"The covariates need {coefficients} coefficients, and the most is {MOST_COLUMNS}. "
                "Leave some out."
            )
        if groups <= coefficients:
            raise InputError(
                f"With {plural(groups, 'group')}, the intercept and covariates ({coefficients} "
                "coefficients) would fit every group exactly, and leave nothing to estimate the "
                f"spread from. Give at least {coefficients + 1} groups, or fewer covariates."
            )

    def _check_rank(self) -> None:
        unit_columns = self.columns / np.linalg.norm(self.columns, axis=0)
        triangle = np.asarray(np.linalg.qr(unit_columns, mode="r"))
        for i in np.flatnonzero(abs(triangle.diagonal()) < _COLLINEAR)[:1]:
            weights = np.linalg.solve(triangle[:i, :i], triangle[:i, i])
            involved = (self._owners[j] for j in np.flatnonzero(abs(weights) > 100 * _COLLINEAR))
            others = [repr(name) for name in dict.fromkeys(involved) if name != self._owners[i]]
            raise InputError(
                f"The covariate {self._owners[i]!r} is collinear with {' and '.join(others)}, so "
                f"their effects cannot be told apart. Leave one out of {option('covariates')}."
            )


def _text(level: object) -> str:
    """A level as a file would spell it, so that 2.0, 2 and "2" are one."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _constant(name: str, value: str) -> InputError:
    return InputError(
        f"The covariate {name!r} is constant: it is {value} in every group, so its effect cannot "
        f"be told from the intercept. Leave it out of {option('covariates')}."
    )
