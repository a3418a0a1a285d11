"""A factorial design's data, reduced to a few rows within subjects and a few between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from posterity.errors import InputError
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.triangular import triangular_root
from posterity.statistics import Moments
from posterity.statistics.batches import Cells, Labels
from posterity.statistics.products import Products

_LEAST_SINGULAR_VALUE = 1e-10
_ROUNDING = 4 * np.finfo(float).eps


class Filled(NamedTuple):
    """Cells that have rows: their numbers (cells, keys), any subject's first, and their moments."""

    codes: Indices
    moments: Moments

    def merged(self, *others: "Filled") -> "Filled":
        """The distinct cells of all, sorted."""
        codes = np.vstack([each.codes for each in (self, *others)])
        keys = np.ravel_multi_index(tuple(codes.T), codes.max(axis=0) + 1)
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        parts = zip(*(each.moments.fields.values() for each in (self, *others)), strict=True)
        return Filled(codes[first], Moments(*map(np.concatenate, parts)).pooled(cells, len(first)))

    def averaged(self) -> "Filled":
        """Each cell's mean as its only row."""
        mean = self.moments.mean
        return Filled(self.codes, Moments(np.ones(len(mean)), mean, np.zeros(len(mean))))

    def without_subjects(self, design: Design) -> "Filled":
        """One cell for each combination of levels."""
        return Filled(self.codes[:, -len(design.factors) :], self.moments).merged()

    def rows(self, design: Design, centre: float) -> Floats:
        """Each cell's contrasts, and then its mean from `centre`."""
        own = self.codes.T[-len(design.factors) :]
        labels = {
            name: Labels(list(factor.levels), levels)
            for (name, factor), levels in zip(design.factors.items(), own, strict=True)
        }
        count = len(self.codes)
        cells = Cells(np.empty((count, 0)), labels, np.arange(count), lambda _: "")
        return np.column_stack([design.matrix(cells, response=False), self.moments.mean - centre])

    def root(self, rows: Floats) -> Floats:
        """The root of the products of one row for each observation, given the cells' own."""
        inside = np.append(np.zeros(rows.shape[1] - 1), np.sqrt(self.moments.squares.sum()))
        return triangular_root(np.vstack([rows * np.sqrt(self.moments.count)[:, None], inside]))


def subject_means(design: Design, filled: Filled, centre: float) -> tuple[Floats, Floats]:
    """Each subject's number of rows, and the mean of its `Filled.rows`."""
    return _means(filled, filled.rows(design, centre))


def _means(filled: Filled, rows: Floats) -> tuple[Floats, Floats]:
    """The cells are sorted by subject."""
    count, starts = filled.moments.count, np.flatnonzero(np.diff(filled.codes[:, 0], prepend=-1))
    sizes = np.add.reduceat(count, starts)
    return sizes, np.add.reduceat(rows * count[:, None], starts) / sizes[:, None]


@dataclass(frozen=True, eq=False)
class Subjects:
    """The sufficient statistic of repeated measures, whose columns are the contrasts and y.

    Attributes:
        within: Of each row's distance from its subject's means.
        between: For each number of rows that subjects have, of the means of those subjects.
    """

    within: Products
    between: Mapping[int, Products]

    @classmethod
    def of(cls, design: Design, filled: Filled) -> Self:
        """From the cells of each subject."""
        centre = np.append(np.zeros(design.width), filled.moments.mean.mean())
        rows, count = filled.rows(design, centre[-1]), float(filled.moments.count.sum())
        sizes, means = _means(filled, rows)
        owners = np.cumsum(np.diff(filled.codes[:, 0], prepend=-1) > 0) - 1
        within = Products(
            count, count, 0.0, 0 * centre, 0 * centre, filled.root(rows - means[owners])
        )
        parts = {int(size): Products.of_rows(means[sizes == size]) for size in np.unique(sizes)}
        return cls(within, {k: replace(p, origin=centre, offset=p.mean) for k, p in parts.items()})

    def recoded(self, old: Design, new: Design) -> Self:
        """The same under a design with more levels."""
        from posterity.formulas.pooling import recoded

        within = recoded(old, self.within, new)
        within = replace(within, origin=0 * within.origin, offset=0 * within.offset)
        return type(self)(within, {k: recoded(old, p, new) for k, p in self.between.items()})

    def __add__(self, other: Self) -> Self:
        """Those of two sets of different subjects."""
        between = dict(self.between)
        for size, means in other.between.items():
            between[size] = between[size] + means if size in between else means
        return type(self)(self.within + other.within, dict(sorted(between.items())))


@dataclass(frozen=True, eq=False)
class Layout:
    """Roots R of products RᵀR of the columns: one, the design's contrasts, and the response.

    The response is taken from its `mean`, and divided by `unit` so that its squares add up to one.

    Attributes:
        rounding: How much of the response's length the rounding of the data could account for.
        within: The root about each subject's means, or about zero if there are no subjects.
        sizes: The distinct numbers of rows that subjects have.
        repeats: How many subjects have each.
        between: For each size, the root of those subjects' means, with a row for each of theirs.
    """

    design: Design
    count: float
    mean: float
    unit: float
    rounding: float
    within: Floats
    sizes: Floats
    repeats: Indices
    between: Floats

    @classmethod
    def of(cls, design: Design, cells: Filled, subjects: Subjects | None) -> Self:
        """From the cells over all subjects, and the subjects if there are any."""
        count, mean, squares = map(float, cells.moments.total().fields.values())
        unit, noise, width = squares**0.5, _ROUNDING * abs(mean) * count**0.5, design.width + 2
        if unit <= noise:
            raise InputError(
                f"The response {str(design.formula.response)!r} is constant, so the noise cannot "
                "be measured. Choose another column."
            )
        if subjects:
            within, parts = np.pad(subjects.within.root, ((0, 0), (1, 0))), subjects.between
        else:
            rows = np.column_stack([np.ones(len(cells.codes)), cells.rows(design, mean)])
            within, parts = cells.root(rows), {}
        between, centre = np.zeros((len(parts), width, width)), np.append(np.zeros(width - 2), mean)
        for root, (size, means) in zip(between, parts.items(), strict=True):
            root[0] = np.append(1, (means.origin - centre) + means.offset) * means.count**0.5
            root[1 : 1 + len(means.root), 1:] = means.root
            root[:] *= size**0.5
        within[:, -1] /= unit
        between[..., -1] /= unit
        sizes, repeats = np.array([*parts], float), np.array([p.count for p in parts.values()], int)
        return cls(design, count, mean, unit, noise / unit + 1e-12, within, sizes, repeats, between)

    @property
    def subjects(self) -> int:
        """How many there are, which is zero without a subject factor."""
        return int(self.repeats.sum())

    def least_squares(self) -> tuple[Floats, Floats, float, float]:
        """Within subjects: the weights, the inverse products' root, the residual and its dof."""
        weights, inverse, residual = solve(self.within, self.count)
        return weights, inverse, residual, self.count - self.subjects - inverse.shape[1]


def solve(root: Floats, count: float) -> tuple[Floats, Floats, float]:
    """The shortest least-squares solution for the last column.

    Returns:
        It, a root (columns, rank) of the inverse of the products, and the residual squares.
    """
    left, values, right = np.linalg.svd(root[:, :-1], full_matrices=False)
    seen = values > _LEAST_SINGULAR_VALUE * count**0.5
    inverse = right[seen].T / values[seen]
    estimate = inverse @ (root[:, -1] @ left[:, seen])
    return estimate, inverse, float(((root[:, -1] - root[:, :-1] @ estimate) ** 2).sum())
