"""One model's Bayes factor against the grand mean alone, given the variance g of each term.

A term's contrasts are N(0, gσ²), as are the subjects' effects; g ~ InverseGamma(½, r²/2) and
p(mean, σ²) ∝ 1/σ². With centred columns X, and G the diagonal matrix of their g::

    BF(g) = |I + G XᵀX|^(−½) · (Q / Σ(y − ȳ)²)^(−(n − 1)/2),  Q = min |y − ȳ − Xθ|² + θᵀG⁻¹θ

One Cholesky factor gives both parts. The subjects never enter it: integrating out their effects
only divides the products of the means of those with m rows by 1 + mg.

Source:
    Rouder, Morey, Speckman and Province (2012), J. Mathematical Psychology 56, 356–374.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posterity.analyses.bf.anova.layout import Layout, solve
from posterity.analyses.bf.nested import Range
from posterity.errors import InputError
from posterity.families.zellner import zellner_siow
from posterity.numerics.arrays import Floats, Indices, in_chunks

_CHUNK_CELLS = 1 << 18
_FAINT = 1e-4


class Scales(NamedTuple):
    """The r of the fixed effects, and that of the subjects."""

    fixed: float
    subject: float


class Model:
    """The grand mean, some of the design's terms, and the subjects if there are any.

    A point holds log g for each term, and then for the subjects. At a point, the model gives a
    pair: the log of the determinant's part, and Q.

    Args:
        layout: The data.
        terms: Positions among the design's terms.
        scales: Of the priors.
        within: Counts only these values of the last term, which is then one column.

    Attributes:
        rank: The number of effects that the data can tell apart, besides the mean.
        residual: The least Q.
        aliased: Whether the data cannot tell some of the contrasts apart.
        confounded: Whether they cannot do so within subjects.
    """

    def __init__(
        self, layout: Layout, terms: Sequence[int], scales: Scales, within: Range | None = None
    ) -> None:
        self.layout, self._range, self.dof = layout, within, layout.count - 1
        slices = [layout.design.slices[term] for term in terms]
        self._owners = np.repeat(np.arange(len(terms)), [s.stop - s.start for s in slices])
        self.terms, self.dimensions = len(terms), len(terms) + bool(layout.subjects)
        self._prior = zellner_siow(1, [scales.fixed] * self.terms + [scales.subject])
        self.log_units = np.log(self._prior.unit)[: self.dimensions]
        columns = [0, *(1 + c for s in slices for c in range(s.start, s.stop)), -1]
        roots = layout.within[:, columns], layout.between[:, :, columns]
        self._estimate = self._least_squares(*roots)
        # Products of the residuals keep the digits that those of the response would lose.
        for root in roots:
            root[..., -1] -= root[..., :-1] @ self._estimate
        self._within, self._between = (root.mT @ root for root in roots)
        self._jitter = 2 * np.finfo(float).eps * len(columns)

    def _least_squares(self, within: Floats, between: Floats) -> Floats:
        layout = self.layout
        estimate, inverse, self.residual = solve(within, layout.count)
        rank = inverse.shape[1]
        self.confounded = rank < len(estimate) - bool(layout.subjects)
        self.rank = rank + layout.subjects - 1
        if self.rank < self.dof and self.residual <= layout.rounding**2:
            raise InputError(
                f"The factors fit {str(layout.design.formula.response)!r} exactly, so the noise "
                "cannot be measured. Check for copied rows, or a response made from the factors."
            )
        if layout.subjects:
            stacked = np.vstack([within, *(_FAINT * between)])
            estimate, inverse, _ = solve(stacked, layout.count)
        self.aliased = inverse.shape[1] < len(estimate)
        return estimate

    def log_prior(self, axis: int, log_g: Floats) -> Floats:
        """The prior's log density of one log g."""
        return self._prior.log_density(log_g - self.log_units[axis])

    def log_likelihood(self, pair: Floats) -> Floats:
        """log BF(g), from what `at` or `along` gave."""
        return np.asarray(pair[0] - 0.5 * self.dof * np.log(pair[1]))

    def log_density(self, points: Floats) -> Floats:
        """The log of BF(g) times the prior."""
        prior = self._prior.log_density(points - self.log_units).sum(axis=1)
        return np.asarray(self.log_likelihood(self.at(points)) + prior)

    def rounding(self, point: Floats) -> float:
        """What rounding can do to the log likelihood near a point."""
        lost = np.exp(point[: self.terms].max()) if self.aliased else 0.0
        return float(self._jitter * self.dof * (1 + lost))

    def at(self, points: Floats) -> Floats:
        """The pair (2, points) at each point."""

        def of_chunk(rows: slice) -> Floats:
            root, occam = self._factor(points[rows])
            squares = root[:, -1, -1] ** 2
            if self._range:
                pivot = root[:, -2, -2]
                score = root[:, -1, -2] + pivot * self._estimate[-1]
                occam += self._range.log_share(score, 1 / pivot, squares, self.dof)
                # What the column explains with an excluded sign belongs in Q, where guides see it.
                excluded = np.where(score > 0, self._range.high <= 0, self._range.low >= 0)
                regained = excluded * score**2
                occam += 0.5 * self.dof * np.log1p(regained / squares)
                squares += regained
            return np.stack([occam, squares], axis=1)

        return in_chunks(of_chunk, len(points), _CHUNK_CELLS // self._within.size).T

    def along(self, points: Floats, axis: int, nodes: Floats) -> Floats:
        """The pair (2, points, nodes) on the line through each point along an axis."""
        if self._range or axis == self.terms:
            lines = points.repeat(len(nodes), axis=0)
            lines[:, axis] = np.tile(nodes, len(points))
            return self.at(lines).reshape(2, len(points), -1)
        own = 1 + np.flatnonzero(self._owners == axis)

        def of_chunk(rows: slice) -> Floats:
            # With the term last and unpenalised, its block's eigenvalues serve for every g.
            root, occam = self._factor(points[rows], own)
            block = root[:, -1 - len(own) : -1, -1 - len(own) : -1]
            values, vectors = np.linalg.eigh(block.mT @ block)
            scores = root[:, -1, -1 - len(own) : -1] + self._estimate[own] @ block
            inflation = 1 + np.maximum(values, 0)[:, :, None] * np.exp(nodes)
            left = ((scores[:, None] @ vectors) ** 2 @ (1 / inflation))[:, 0]
            occam = occam[:, None] - 0.5 * np.log(inflation).sum(axis=1)
            return np.stack([occam, root[:, -1, -1:] ** 2 + left], axis=1)

        cells = self._within.size + len(own) * len(nodes)
        return in_chunks(of_chunk, len(points), _CHUNK_CELLS // cells).swapaxes(0, 1)

    def affine(self, points: Floats, multiples: Floats) -> tuple[Floats, Floats]:
        """At each point, `multiples` @ contrasts is centre + root @ e for a standard t vector e."""
        root, _ = self._factor(points)
        loadings = np.linalg.solve(root[:, 1:-1, 1:-1], multiples.T)
        centre = (root[:, -1:, 1:-1] @ loadings)[:, 0] + multiples @ self._estimate[1:]
        spread = loadings.mT * root[:, -1:, -1:] / self.dof**0.5
        return self.layout.unit * centre, self.layout.unit * spread

    def _factor(self, points: Floats, free: Indices | None = None) -> tuple[Floats, Floats]:
        """Cholesky factors of the penalised products, and the determinant's part of log BF(g).

        The `free` columns come last, have no penalty, and are left out of the determinant.
        """
        layout, size = self.layout, len(self._within)
        inflation = 1 + np.exp(points[:, -1:]) * layout.sizes
        products = (1 / inflation) @ self._between.reshape(-1, size * size) + self._within.ravel()
        diagonal, matrices = products[:, :: size + 1], products.reshape(-1, size, size)
        penalty, kept = np.exp(-points[:, self._owners]), size - 1
        if free is not None:
            penalty[:, free - 1] = 0
        pull = penalty * self._estimate[1:]
        diagonal[:, 1:-1] += penalty
        diagonal[:, -1] += pull @ self._estimate[1:]
        diagonal += self._jitter * diagonal + 1e-60
        matrices[:, -1, 1:-1] -= pull
        log_g = points[:, self._owners]
        if free is not None:
            others = np.flatnonzero(self._owners != self._owners[free[0] - 1])
            order = np.concatenate([[0], 1 + others, free, [size - 1]])
            matrices, log_g, kept = (
                matrices[:, order[:, None], order],
                log_g[:, others],
                kept - len(free),
            )
        root = np.linalg.cholesky(matrices)
        pivots = np.log(root.diagonal(axis1=1, axis2=2)[:, :kept]).sum(axis=1)
        rest = log_g.sum(axis=1) + np.log(inflation) @ layout.repeats - np.log(layout.count)
        return np.asarray(root, float), -pivots - 0.5 * rest
