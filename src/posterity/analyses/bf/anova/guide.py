"""A distribution on the trapezoid grid that is close to the posterior, and easy to pick from.

Given the precision τ = 1/σ², the variances of a balanced design are independent. So a guide is a
mixture over τ of products of one table an axis, read off the lines through a point. For a balanced
design that is the posterior itself. For a tangled one, guides at several points are joined and
fitted to a weighted sample (Cappé et al. 2008, Statistics and Computing 18, 447–459).
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.analyses.bf.anova.model import Model
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.special import log_sum_exp

_PRECISION_SCORES = np.linspace(-5, 5, 17)
_SUBJECT_SCORES = np.arange(-6.0, 7)
_DROP = 13.0
_LEAST_SHARE = 1e-7
_MOST_COMPONENTS = 64
_ROUNDS = 6
_SMOOTHING_NODES = 2.5
_PRIOR_POINTS = 0.5
_BROAD_SHARE = 0.15
_BROADENING = 0.4
_INSET = 1.5
_LEAST_APART = 3.0
_STEEPNESS = 1.5
_EVENING = 0.7  # of the corners' log masses, which are rough


class Guide(NamedTuple):
    """A mixture of products: its shares, and for each axis a table (components, nodes)."""

    shares: Floats
    tables: list[Floats]

    def pick(self, uniform: Floats) -> Indices:
        """The nodes (axes, points) that points of the unit cube stand for."""
        count = len(self.shares)
        component = np.minimum(self.shares.cumsum().searchsorted(uniform[0]), count - 1)
        picked = []
        for table, u in zip(self.tables, uniform[1:], strict=True):
            ladder = (table.cumsum(axis=1) + np.arange(count)[:, None]).reshape(-1)
            nodes = ladder.searchsorted(component + u) - component * table.shape[1]
            picked.append(nodes.clip(0, table.shape[1] - 1))
        return np.array(picked)

    def probability(self, picked: Indices) -> Floats:
        """The chance of picking each."""
        return in_chunks(
            lambda c: self._products(picked[:, c]) @ self.shares, picked.shape[1], 2048
        )

    def _products(self, picked: Indices) -> Floats:
        """The same under each component, shaped (points, components)."""
        product = np.ones((picked.shape[1], len(self.shares)))
        for table, nodes in zip(self.tables, picked, strict=True):
            product *= table.T.copy().take(nodes, axis=0)
        return product

    def fitted(self, picked: Indices, weights: Floats) -> "Guide":
        """Its most useful components, moved by EM toward a sample whose weights average one."""
        products, shares = self._products(picked) + 1e-300, self.shares
        for _ in range(_ROUNDS):
            shares = shares * ((weights / (products @ shares)) @ products) / len(weights)
        kept = np.sort(np.argsort(-shares, kind="stable")[:_MOST_COMPONENTS])
        guide = Guide(shares[kept], [table[kept] for table in self.tables])
        for _ in range(_ROUNDS):
            owned = guide._products(picked) * guide.shares + 1e-300
            owned *= (weights / owned.sum(axis=1))[:, None]
            tables = [_moved(*pair, owned) for pair in zip(guide.tables, picked, strict=True)]
            guide = Guide(owned.mean(axis=0), tables)
        return guide._guarded()

    def _guarded(self) -> "Guide":
        """With a broad component, which bounds the weights of points that the rest miss."""
        broad = [(self.shares @ table) ** _BROADENING for table in self.tables]
        tables = [np.vstack([a, b / b.sum()]) for a, b in zip(self.tables, broad, strict=True)]
        return Guide(np.append((1 - _BROAD_SHARE) * self.shares, _BROAD_SHARE), tables)


def joined(guides: list[Guide], weights: Floats) -> Guide:
    """Their mixture."""
    shares = np.concatenate([w * guide.shares for guide, w in zip(guides, weights, strict=True)])
    return Guide(
        shares / shares.sum(), list(map(np.vstack, zip(*(g.tables for g in guides), strict=True)))
    )


def through(model: Model, axes: list[Floats], anchor: Floats) -> Guide:
    """The posterior, were the determinant's log and Q sums of their changes along each axis."""
    return _normalised(*_lines(model, axes, anchor, {}))


def by_subjects(model: Model, axes: list[Floats], anchor: Floats, sd: float) -> Guide:
    """The same at several values of the subjects' variance, blended by hat functions.

    A term that varies only between subjects depends on that variance as the others do on τ.
    """
    knots = np.unique(np.clip(anchor[-1] + sd * _SUBJECT_SCORES, axes[-1][0], axes[-1][-1]))
    hats = (np.interp(axes[-1], knots, row) for row in np.eye(len(knots)))
    parts = [
        _lines(model, axes, np.append(anchor[:-1], knot), {-1: hat})
        for knot, hat in zip(knots, hats, strict=True)
    ]
    log_shares, tables = zip(*parts, strict=True)
    return _normalised(np.concatenate(log_shares), list(map(np.vstack, zip(*tables, strict=True))))


def by_corners(model: Model, axes: list[Floats], largest: float) -> Guide:
    """One product for each choice of which variances are small, and which near the `largest`.

    With empty cells, many sets of terms can stand in for one another, and each set is a peak.
    """
    small = model.log_units + _INSET
    middles = (small + np.maximum(largest - _INSET, small + _LEAST_APART)) / 2
    above = [special.expit(_STEEPNESS * (nodes - middles[k])) for k, nodes in enumerate(axes)]
    corners = np.array(list(product([False, True], repeat=len(axes))))
    anchors = np.where(corners, 2 * middles - small, small)
    heights = model.log_density(anchors)
    masses, products = [], []
    for k in np.flatnonzero(heights > heights.max() - _DROP):
        windows = {axis: w if corners[k, axis] else 1 - w for axis, w in enumerate(above)}
        log_shares, tables = _lines(model, axes, anchors[k], windows)
        masses.append(log_sum_exp(log_shares))
        products.append([special.softmax(log_shares) @ table for table in tables])
    tables = list(map(np.vstack, zip(*products, strict=True)))
    return _normalised(_EVENING * np.array(masses), tables)


def _lines(
    model: Model, axes: list[Floats], anchor: Floats, windows: Mapping[int, Floats]
) -> tuple[Floats, list[Floats]]:
    """Each component's log mass, and the tables, some of which are seen through windows."""
    level, squares = model.at(anchor[None])[:, 0]
    lines = [model.along(anchor[None], axis, nodes)[:, 0] for axis, nodes in enumerate(axes)]
    fixed = [model.log_prior(k, axes[k]) + line[0] - level for k, line in enumerate(lines)]
    for axis, window in windows.items():
        fixed[axis] += np.log(window + 1e-300)

    def given(log_ratios: Floats) -> tuple[Floats, list[Floats]]:
        precisions, tables = model.dof / squares * np.exp(log_ratios), []
        masses = level + 0.5 * (model.dof * np.log(precisions) - precisions * squares)
        typical = np.full(len(precisions), squares)
        for start, change in zip(fixed, (line[1] - squares for line in lines), strict=True):
            logs = start - 0.5 * np.outer(precisions, change)
            totals = log_sum_exp(logs)
            tables.append(np.exp(logs - totals[:, None]))
            masses, typical = masses + totals, typical + tables[-1] @ change
        # Entangled terms each take credit for the same fall in Q, which cannot pass the residual.
        excess = 0.5 * precisions * np.maximum(model.residual - typical, 0)
        return masses - excess + np.log(log_ratios[1] - log_ratios[0]), tables

    # With few residual degrees of freedom, it is the priors that confine τ. Look again closer.
    log_ratios = np.sqrt(2 / max(model.dof - model.rank, 1)) * _PRECISION_SCORES
    masses, tables = given(log_ratios)
    inside = log_ratios[masses > masses.max() - _DROP]
    if len(inside) > 0.7 * len(log_ratios):
        return masses, tables
    margin = 0.5 * (log_ratios[1] - log_ratios[0])
    return given(np.linspace(inside[0] - margin, inside[-1] + margin, len(log_ratios)))


def _normalised(log_shares: Floats, tables: list[Floats]) -> Guide:
    shares = special.softmax(log_shares)
    kept = shares > _LEAST_SHARE
    return Guide(shares[kept] / shares[kept].sum(), [table[kept] for table in tables])


def _moved(table: Floats, nodes: Indices, owned: Floats) -> Floats:
    """Scale a table by the smoothed ratio of seen to expected counts, which keeps its tails."""
    size = table.shape[1]
    seen = np.array([np.bincount(nodes, column, size) for column in owned.T])
    expected = table * seen.sum(axis=1, keepdims=True)
    blur = np.exp(
        -0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / _SMOOTHING_NODES) ** 2
    )
    moved = table * (seen @ blur + _PRIOR_POINTS) / (expected @ blur + _PRIOR_POINTS)
    return np.asarray(moved / moved.sum(axis=1, keepdims=True))
