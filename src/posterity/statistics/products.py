"""The sufficient statistic of linear regression: means, and a root of the centred products."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.triangular import householder, root_by_blocks, triangular_root

_SAMPLED = 512


@dataclass(frozen=True, eq=False)
class Products:
    """A mergeable summary of weighted rows, whose last column is the response.

    Attributes:
        count: The number of rows.
        weight: The sum of their weights.
        log_weights: The sum of the weights' logs, which the likelihood needs.
        origin: The mean, as nearly as one number holds it.
        offset: The rest of it. Held apart, it keeps its digits at any distance from zero.
        root: An upper triangular R with RᵀR = Σ w (row − mean)(row − mean)ᵀ. It has fewer rows
            than columns if the data do. Unlike RᵀR, it does not square the condition number.

    Example:
        >>> rows = np.array([[1.0, 2.0], [2.0, 5.0], [3.0, 5.0]])
        >>> merged = Products.of_rows(rows[:1]) + Products.of_rows(rows[1:])
        >>> print(merged.mean, merged.squares.round(9))
        [2. 4.] [2. 6.]
    """

    count: float
    weight: float
    log_weights: float
    origin: Floats
    offset: Floats
    root: Floats

    def __post_init__(self) -> None:
        """Any origin may be given. Knuth's two-sum moves it to the mean without rounding."""
        mean = self.origin + self.offset
        moved = mean - self.origin
        object.__setattr__(self, "offset", (self.origin - (mean - moved)) + (self.offset - moved))
        object.__setattr__(self, "origin", mean)

    @classmethod
    def of_rows(cls, rows: Floats, weights: Floats | None = None) -> Self:
        """Summarise one or more rows. A constant column has a root of exactly zero."""
        shares = np.ones(len(rows)) if weights is None else weights
        heaviest, some = shares.argmax(), slice(None, None, len(rows) // _SAMPLED + 1)
        toward_mean = shares[some] @ (rows[some] - rows[heaviest])
        origin = rows[heaviest] + toward_mean / (shares[some].sum() + shares[heaviest])

        def gaps(chosen: slice) -> Floats:
            block = np.empty_like(rows, shape=(chosen.stop - chosen.start, len(origin) + 1))
            block[:, 0] = 1.0
            np.subtract(rows[chosen], origin, out=block[:, 1:])
            if weights is not None:
                block *= np.sqrt(weights[chosen, None])
            return block

        # A leading column of ones takes out what `origin` left of the mean.
        root = root_by_blocks(gaps, len(rows), len(origin) + 1)
        log_weights = 0.0 if weights is None else float(np.log(weights).sum())
        offset, centred = root[0, 1:] / root[0, 0], np.zeros_like(root[: len(origin), 1:])
        centred[: len(root) - 1] = root[1:, 1:]
        return cls(len(rows), float(shares.sum()), log_weights, origin, offset, centred)

    @classmethod
    def of_groups(
        cls, shared: Floats, groups: Indices, own: Floats, weights: Floats | None = None
    ) -> Self:
        """Summarise the rows ``[shared[groups], own]`` without forming them.

        Only their own columns vary within a group, so many shared ones cost little.
        """
        shares = np.ones(len(own)) if weights is None else weights
        totals, gaps = np.bincount(groups, shares), np.subtract(own, own[0], order="F")
        means = np.array([np.bincount(groups, shares * column) / totals for column in gaps.T])
        gaps -= means.take(groups, axis=1).T
        gaps *= np.sqrt(shares)[:, None]
        within = np.pad(triangular_root(gaps), ((0, 0), (shared.shape[1], 0)))
        between = cls.of_rows(np.hstack([shared, means.T]), np.asarray(totals, np.float64))
        root = householder(np.vstack([between.root, within]))
        origin, log_weights = np.append(0 * shared[0], own[0]), float(np.log(shares).sum())
        return cls(len(own), between.weight, log_weights, origin, between.mean, root)

    @classmethod
    def of_correlated_rows(cls, rows: Floats, noise_root: Floats) -> Self:
        """Summarise rows whose noise has the covariance L Lᵀ, given the lower triangular L."""
        from scipy.linalg import solve_triangular

        ones = solve_triangular(noise_root, np.ones(len(rows)), lower=True)
        gaps = solve_triangular(noise_root, rows - rows[0], lower=True)
        weight, log_weights = float(ones @ ones), -2 * float(np.log(noise_root.diagonal()).sum())
        offset = ones @ gaps / weight
        root = triangular_root(gaps - np.outer(ones, offset))
        return cls(len(rows), weight, log_weights, rows[0], offset, root)

    def __add__(self, other: Self) -> Self:
        """The summary of both sets of rows together."""
        weight = self.weight + other.weight
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        share = other.weight / weight
        stacked = np.vstack([self.root, other.root, np.sqrt(self.weight * share) * gap])
        return type(self)(
            self.count + other.count,
            weight,
            self.log_weights + other.log_weights,
            self.origin,
            self.offset + share * gap,
            householder(stacked),
        )

    @property
    def mean(self) -> Floats:
        """Each column's weighted mean."""
        return self.origin

    @property
    def squares(self) -> Floats:
        """Each column's weighted sum of squares about its mean."""
        squares: Floats = np.einsum("ij,ij->j", self.root, self.root)
        return squares

    def root_about(self, *, mean: bool) -> Floats:
        """The root of the products about the mean, or else about zero."""
        if mean:
            return self.root
        return householder(np.vstack([np.sqrt(self.weight) * self.mean, self.root]))

    def as_repeats(self) -> Self:
        """The same summary, if each weight is the number of times that its row occurs."""
        return replace(self, count=self.weight, log_weights=0.0)

    def select(self, columns: Any) -> Self:
        """The summary of some of the columns, in the order given."""
        root = householder(self.root[:, columns])
        return replace(self, origin=self.origin[columns], offset=self.offset[columns], root=root)

    def mapped(self, matrix: Floats, shift: Floats) -> Self:
        """The summary of ``rows @ matrix + shift``."""
        origin, root = self.origin @ matrix + shift, householder(self.root @ matrix)
        return replace(self, origin=origin, offset=self.offset @ matrix, root=root)
