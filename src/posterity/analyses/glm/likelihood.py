"""The log likelihood of a regression for counts, and its derivatives, a pass at a time.

The parameters θ are the intercept at the columns' means, and the weights of standardised columns.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple, TypeVar

import numpy as np

from posterity.analyses.glm.families import Family, Terms
from posterity.analyses.regression.problem import Problem
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import WIDEST_SHARED, Floats, map_on_cores, quiet, slices
from posterity.statistics.batches import Block, Source
from posterity.statistics.products import Products

_T = TypeVar("_T")
_HELD_CELLS = 1 << 24  # smaller tables are read only once
_PIECE_CELLS = 1 << 18  # with fewer, threads spend their time waiting for each other
_SHARED_FROM = 4  # pieces


class Expansion(NamedTuple):
    """The log likelihood to second order about θ. `hessian` is minus the second derivative."""

    theta: Floats
    value: float
    gradient: Floats
    hessian: Floats


class _Piece(NamedTuple):
    """A few rows: their standardised columns, counts, sizes, and how often each row counts."""

    z: Floats
    y: Floats
    size: Floats
    weight: Floats


class Likelihood:
    """Some rows under a family.

    Args:
        sized: Whether the blocks' weights are sizes. If not, they count their rows.
        products: The summary of all the rows, weighted by either.
        earlier: Weighted least squares that stands in for rows which are no longer at hand.

    Attributes:
        to_weights: The matrix from θ to the intercept and the weights in the data's own units.
        reach: The length of the longest standardised row.
        repeats: Whether some rows count for more or less than one.
        mean: The mean count for a size of one.
    """

    def __init__(
        self,
        source: Source,
        sized: bool,
        design: Design,
        products: Products,
        family: Family,
        earlier: Products | None = None,
    ) -> None:
        self.family, self.design, self.products = family, design, products
        self._source, self._sized = source, sized
        self.problem = Problem(products.as_repeats(), design)
        first = self.first = int(design.intercept)
        self._centre, self._scales = first * products.mean[:-1], self.problem.scales
        self.to_weights = np.diag(np.append(np.ones(first), 1 / self._scales))
        self.to_weights[:first, first:] = -self._centre / self._scales
        self.repeats = products.weight != products.count and not sized
        self._earlier = None if earlier is None else self._standardised(earlier)
        self._held: list[_Piece] | None = None
        fits = products.count * (design.width + 4) <= _HELD_CELLS
        if fits and not source.distributed:
            self._held = self._over(list, add)
        self.constant, events, sizes, longest = self._over(self._survey, _surveys_merged)
        self.reach = float(np.sqrt(longest))
        self.mean = float(events / sizes if earlier is None else products.mean[-1])

    def expand(self, theta: Floats) -> Expansion:
        """One pass."""

        def of_piece(piece: _Piece, _: Floats, terms: Terms) -> tuple[Any, ...]:
            scaled = piece.z * np.sqrt(piece.weight * terms.curvature)[:, None]
            slopes = np.dot(piece.weight * terms.slope, piece.z)
            return piece.weight @ terms.value, slopes, np.dot(scaled.T, scaled)

        value, gradient, hessian = self._sum(theta, of_piece)
        if self._earlier is not None:
            root, gaps = self._earlier[:, :-1], self._earlier @ np.append(-theta, 1.0)
            value, gradient = value - gaps @ gaps / 2, gradient + gaps @ root
            hessian = hessian + root.T @ root
        return Expansion(theta, float(value + self.constant), gradient, hessian)

    def departures(
        self, theta: Floats, root: Floats, directions: Floats
    ) -> tuple[Floats, Floats, float]:
        """How far from normal the posterior is, given the root of its covariance at its mode.

        Returns:
            The vector that the covariance turns into the mean less the mode; the skewness along
            each of some unit directions, in the root's coordinates; and at most the share by which
            a typical variance changes.
        """
        # Single precision is twice as fast, and these are small corrections.
        short, across = root.astype(np.float32), directions.T.astype(np.float32)

        def of_piece(piece: _Piece, eta: Floats, terms: Terms) -> tuple[Any, ...]:
            loadings, curvature = piece.z.astype(np.float32) @ short, piece.weight * terms.curvature
            variances, along = np.vecdot(loadings, loadings).astype(np.float64), loadings @ across
            third = curvature * self.family.skew(eta)
            skews = third.astype(np.float32) @ (along * along * along)
            return (third * variances) @ piece.z, skews, curvature @ variances**2

        pull, skews, fourth = self._sum(theta, of_piece)
        return -pull / 2, skews, float(fourth) / (2 * len(theta))

    def pearson(self, theta: Floats) -> float:
        """The sum of the squared residuals, each over its variance or, if that is less, one."""

        def of_piece(piece: _Piece, _: Floats, terms: Terms) -> tuple[Any, ...]:
            return (piece.weight @ (terms.slope**2 / np.maximum(terms.curvature, 1.0)),)

        return float(self._sum(theta, of_piece)[0])

    def _sum(self, theta: Floats, of_piece: Callable[..., tuple[Any, ...]]) -> Sequence[Any]:
        def of_one(piece: _Piece) -> Sequence[Any]:
            eta = piece.z @ theta
            return of_piece(piece, eta, self.family.terms(eta, piece.y, piece.size))

        held = self._held or []
        if not held or len(theta) > WIDEST_SHARED:
            return self._over(lambda pieces: reduce(_added, map(of_one, pieces)), _added)
        return reduce(_added, map_on_cores(of_one, held, fewest=_SHARED_FROM, ahead=len(held)))

    def _survey(self, pieces: Iterable[_Piece]) -> Floats:
        totals = np.zeros(4)
        for z, y, size, weight in pieces:
            totals[:3] += np.array([self.family.constant(y, size), y, size]) @ weight
            totals[3] = max(totals[3], np.vecdot(z, z).max())
        return totals

    def _over(self, consume: Callable[[Iterable[_Piece]], _T], merge: Callable[[_T, _T], _T]) -> _T:
        """What `consume` makes of all the rows."""
        if self._held is not None:
            return consume(self._held)
        return self._source.scan(quiet(lambda blocks: consume(self._pieces(blocks))), merge)

    def _pieces(self, blocks: Iterator[Block]) -> Iterator[_Piece]:
        scales = self.to_weights.diagonal().copy()
        length = max(_PIECE_CELLS // len(scales), 512)
        for block in blocks:
            ones = np.ones(len(block.y))
            given = ones if block.weights is None else block.weights
            size, weight = (given, ones) if self._sized else (ones, given)
            self._require_valid(block, size)
            for rows in slices(len(ones), length):
                x = block.x[rows]
                z = np.empty_like(x, shape=(len(x), len(scales)))  # in x's own memory order
                z[:, : self.first] = 1.0
                np.subtract(x, self._centre, out=z[:, self.first :])
                z *= scales
                yield _Piece(z, block.y[rows].copy(), size[rows], weight[rows])

    def _require_valid(self, block: Block, size: Floats) -> None:
        if not (valid := self.family.valid(block.y, size)).all():
            row, family = int(valid.argmin()), self.family
            beside = f", with {size[row]:g} for {family.size}" * self._sized
            raise InputError(
                f"The response {self.design.formula.response.inner!r} is {block.y[row]:g}"
                f"{block.place(row)}{beside}, but {family.name} regression needs "
                f"{family.requirement}. Correct that row, or see {option(family.size)} and "
                f"{option('family')}."
            )

    def _standardised(self, earlier: Products) -> Floats:
        """Rows (z, response) with the same products about zero."""
        level = np.append(1.0, earlier.mean - np.append(self._centre, 0.0))
        rows = np.vstack([np.sqrt(earlier.weight) * level, np.pad(earlier.root, ((0, 0), (1, 0)))])
        rows[:, 1:-1] /= self._scales
        return rows[:, 1 - self.first :]


def working_products(family: Family, x: Floats, y: Floats, weight: Floats, eta: Floats) -> Products:
    """The least-squares problem that matches these rows' likelihood to second order about η."""
    terms = family.terms(eta, y, np.ones(len(y)))
    curvature = np.maximum(terms.curvature, 1e-8)
    rows = np.column_stack([x, eta + terms.slope / curvature])
    return Products.of_rows(rows, weight * curvature)


def _added(first: Sequence[Any], second: Sequence[Any]) -> Sequence[Any]:
    return [a + b for a, b in zip(first, second, strict=True)]


def _surveys_merged(first: Floats, second: Floats) -> Floats:
    return np.append(first[:3] + second[:3], max(first[3], second[3]))
