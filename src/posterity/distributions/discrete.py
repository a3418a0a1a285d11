"""Distributions of counts, and the searches and sums that mixtures of them share."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.base import Distribution, Function
from posterity.distributions.links import IDENTITY
from posterity.distributions.region import Pieces, gather_pieces, join_pieces
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, elementwise, in_chunks, quiet
from posterity.numerics.sums import sum_terms

if TYPE_CHECKING:
    from posterity.distributions.maps import Map

MAX_LISTED = 1 << 24

TIE = 1e-12  # probabilities this close, relatively, count as equal
_MARK_TAILS = special.ndtr(-np.array([8.3, 6.5, 5.0, 3.3, 1.6, 0.0]))


class HasMasses(Distribution):
    """A distribution that can give single values a probability."""

    @abstractmethod
    def _logpmf(self, x: Floats) -> Floats: ...

    def _transform(self, function: "Map") -> Distribution:
        from posterity.distributions.relabelled import Relabelled

        return Relabelled(self, function)

    @quiet
    def logpmf(self, x: ArrayLike) -> Floats:
        """log P(X = x)."""
        return np.asarray(self._logpmf(self._argument(x)))[()]

    @quiet
    def pmf(self, x: ArrayLike) -> Floats:
        """P(X = x)."""
        mass: Floats = np.exp(self.logpmf(x))
        return mass


class Discrete(HasMasses):
    """A distribution on the whole numbers from zero. `pdf` is another name for its `pmf`.

    A subclass gives the probability and log tails of counts that lie in its support.
    """

    @property
    def _discrete(self) -> bool:
        return True

    @abstractmethod
    def _count_logpmf(self, k: Floats) -> Floats: ...

    @abstractmethod
    def _count_log_tail(self, k: Floats, upper: bool) -> Floats:
        """`_log_tail`, for a count below the greatest."""

    def _logpmf(self, x: Floats) -> Floats:
        low, high = self._support()
        possible = (x >= low) & (x <= high) & (x == np.floor(x)) & (x < np.inf)
        return np.where(possible, self._count_logpmf(np.where(possible, x, low)), -np.inf)

    def _logpdf(self, x: Floats) -> Floats:
        return self._logpmf(x)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        low, high = self._support()
        inside = (x >= low) & (x < high)
        logs = np.where((x < low) == upper, 0.0, -np.inf) + np.zeros(inside.shape)
        if np.all(inside):
            return self._count_log_tail(np.floor(x), upper)
        positions, x, shape = self._align(x)
        logs, chosen = np.full(shape, logs), np.broadcast_to(inside, shape)
        members = self._take(positions[chosen.reshape(-1)])
        logs[chosen] = members._count_log_tail(np.floor(x[chosen.reshape(-1)]), upper)
        return logs

    def _tail(self, x: Floats, upper: bool) -> Floats:
        return np.exp(self._log_tail(x, upper))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return count_quantile(self, p, upper)

    def _marks(self) -> Floats:
        tails = _MARK_TAILS.reshape(-1, *(1,) * len(self.batch_shape))
        marks = np.concatenate([self._quantile(tails, False), self._quantile(tails[:-1], True)])
        return np.sort(np.moveaxis(marks, 0, -1))

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        edges = self._marks()
        if marks is not None:
            extra = np.clip(np.floor(marks), edges[:, :1], edges[:, -1:])
            edges = np.concatenate([edges, extra], axis=1)

        def term(rows: Indices, k: Floats) -> Floats:
            mass = np.exp(self._take(rows)._logpmf(k))
            return np.where(mass > 0, mass * function(rows, k, IDENTITY), 0.0)

        return sum_terms(term, np.sort(np.concatenate([edges, edges + 1], axis=1)))

    def _entropy(self) -> Floats:
        return count_entropy(self)

    def _hpd(self, level: float) -> Pieces:
        return count_hpd(self, level)


def count_entropy(counts: HasMasses) -> Floats:
    """-Σ P(k) log P(k)."""
    flat = counts._flat
    entropy = flat._expect(lambda rows, k, _: -flat._take(rows)._logpmf(k), flat._marks())
    return entropy.reshape(counts.batch_shape)


def count_quantile(counts: Distribution, p: Floats, upper: bool) -> Floats:
    """The least k with P(X ≤ k) ≥ p, or with P(X > k) ≤ p if `upper`."""
    positions, p, shape = counts._align(p)
    slack = TIE * np.minimum(p, 1 - p)

    def search(chunk: slice) -> Floats:
        members, target = counts._take(positions[chunk]), (p + slack if upper else p - slack)[chunk]
        low, high = members._support()
        short, enough = low - np.ones_like(target), high + np.zeros_like(target)
        score = special.ndtri(target) * (-1 if upper else 1)
        k = np.nan_to_num(np.rint(members._mean() + score * np.sqrt(members._var())))
        k, stride, rows = np.clip(k, low, high), 1.0, members._positions
        # Stride away from the normal approximation until there is a bracket, and then bisect.
        while rows.size:
            tail = members._take(rows)._tail(k, upper)
            reached = tail <= target[rows] if upper else tail >= target[rows]
            enough[rows[reached]], short[rows[~reached]] = k[reached], k[~reached]
            middle = np.floor(0.5 * short[rows] + 0.5 * enough[rows])
            step = np.maximum(stride, np.spacing(k))
            k = np.where(reached, np.maximum(k - step, middle), np.minimum(k + step, middle))
            unsettled = (k > short[rows]) & (k < enough[rows])
            rows, k, stride = rows[unsettled], k[unsettled], 4 * stride
        return enough

    return in_chunks(search, p.size, 8192).reshape(shape)


def count_hpd(counts: HasMasses, level: float) -> Pieces:
    """The fewest counts that hold at least `level`, as runs. Of equals, the lower come first.

    At a level of zero, this is the mode alone.
    """
    flat = counts._flat
    # No count beyond these quantiles can be as probable as one in the region.
    negligible = np.array(0.25 * (1 - level) / MAX_LISTED)
    first, last = flat._quantile(negligible, False), flat._quantile(negligible, True)
    if (last - first >= MAX_LISTED).any():
        raise InputError(
            f"This distribution spreads over more than {MAX_LISTED:,} counts, which is too many "
            "to rank by probability. Use interval() and median() instead."
        )
    sizes = np.ceil(np.log2(last - first + 1)).astype(int)
    parts = []
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        for rows in np.array_split(alike, min(len(alike), 1 + (len(alike) << size >> 18))):
            k = first[rows, None] + np.arange((last - first)[rows].max() + 1)
            parts.append((rows, _most_probable(flat, rows, k, level)))
    return join_pieces(parts, counts.batch_shape)


def _most_probable(flat: HasMasses, rows: Indices, k: Floats, level: float) -> Pieces:
    def logpmf(position: Floats, count: Floats) -> Floats:
        return flat._take(position.astype(np.intp))._logpmf(count)

    logs = elementwise(logpmf, rows[:, None].astype(np.float64), k)
    order = np.argsort(-np.rint(logs / TIE), axis=1, kind="stable")
    masses = np.exp(np.take_along_axis(logs, order, 1))
    chosen = np.zeros((len(k), k.shape[1] + 2), bool)
    np.put_along_axis(chosen, order + 1, masses.cumsum(axis=1) - masses <= level * (1 - TIE), 1)
    row, column = np.nonzero(chosen[:, 1:] != chosen[:, :-1])
    ends = k[row, 0] + column
    return gather_pieces(row[::2], ends[::2], ends[1::2] - 1, len(k))
