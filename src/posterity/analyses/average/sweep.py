"""Least squares for every subset of some terms, at a constant cost for each.

The subsets are the leaves of a binary tree that decides one term at each level. A node holds the
triangular root of the undecided columns and the response, after regression on the terms taken so
far. Taking the next term drops the root's first rows; leaving it out rotates them into the others.
Both are orthogonal steps, so nearly collinear columns keep their digits.

On the way back, each node learns the mean weights of its undecided columns over the leaves below
it. A taken term's weights are linear in the later ones, so back substitution works on those means,
and no model's own weights are ever formed.

Source:
    The tree is that of Smith and Bremner (1989), Comput. Stat. Data Anal. 7, 217–235.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from posterity.analyses.average.space import EXACT_FIT, Space
from posterity.numerics.arrays import Floats, Indices

_MOST_NODES = 1 << 14
_MOST_CELLS = 1 << 19
_NEGLIGIBLE = -600.0  # exp is slow where it underflows


class Nodes(NamedTuple):
    """A batch of nodes, along the last axis.

    Attributes:
        root: Shaped (m, m, batch). What lies below the diagonal is never read.
        code: Bit i is set if the term of level i was taken. Higher bits are the caller's.
        size: The number of free terms taken.
        columns: The number of columns taken, forced ones included.
    """

    root: Floats
    code: Indices
    size: Indices
    columns: Indices

    def part(self, which: slice | Indices) -> "Nodes":
        """Some of the nodes."""
        return Nodes(self.root[..., which], self.code[which], self.size[which], self.columns[which])


class Sums(NamedTuple):
    """For each node, the log of its leaves' total weight, and their mean shrunken weights.

    The last row of `means` belongs to the response, and is minus the mean shrinkage.
    """

    log_mass: Floats
    means: Floats


# (leaves, 1 − R²) -> (log weight, shrinkage)
Weigh = Callable[[Nodes, Floats], tuple[Floats, Floats]]


class Sweep:
    """A walk over the tree, breadth first within batches that fit in the cache.

    Args:
        space: Its limits on size and collinearity prune the tree.
        widths: The number of columns of each level's term.
        needs: For each level, the bits of the terms that must have been taken before it.
        weigh: Called with each batch of leaves.

    Attributes:
        log_masses: The log weight of the leaves without and with each term, shaped (2, levels).
    """

    def __init__(
        self, space: Space, widths: Sequence[int], needs: Sequence[int], weigh: Weigh
    ) -> None:
        self._space, self._widths, self._needs, self._weigh = space, widths, needs, weigh
        self.log_masses = np.full((2, len(widths)), -np.inf)

    def run(self, nodes: Nodes) -> Sums:
        """Sum over the leaves below each of the first level's nodes."""
        root, diagonal = nodes.root.copy(), np.arange(len(nodes.root))
        pivots = root[diagonal, diagonal]
        root[diagonal, diagonal] = np.where(abs(pivots) < 1e-100, 1e-100, pivots)  # never 0 / 0
        return self._visit(0, nodes._replace(root=root))

    def _visit(self, level: int, nodes: Nodes) -> Sums:
        count = len(nodes.code)
        if level == len(self._widths):
            unexplained = np.maximum(nodes.root[0, 0] ** 2, EXACT_FIT)
            log_weights, shrinkage = self._weigh(nodes, unexplained)
            return Sums(log_weights, -shrinkage[None])
        if count > _MOST_NODES or (count > 1 and nodes.root.size > _MOST_CELLS):
            halves = slice(count // 2), slice(count // 2, count)
            parts = [self._visit(level, nodes.part(half)) for half in halves]
            return Sums(*(np.concatenate(both, axis=-1) for both in zip(*parts, strict=True)))
        able = self._able(level, nodes)
        takers = nodes.part(able)
        below = self._visit(level + 1, _children(nodes, takers, level, self._widths[level]))
        for side, logs in enumerate((below.log_mass[:count], below.log_mass[count:])):
            self.log_masses[side, level] = np.logaddexp(self.log_masses[side, level], _total(logs))
        return _joined(below, count, able, takers.root)

    def _able(self, level: int, nodes: Nodes) -> slice | Indices:
        """The nodes that may take this level's term."""
        space, width, needs = self._space, self._widths[level], self._needs[level]
        able = (nodes.size < space.largest) & (nodes.columns < int(space.dof) - width)
        for i in range(width):
            able &= abs(nodes.root[i, i]) > space.tolerance
        if needs:
            able &= nodes.code & needs == needs
        return slice(None) if able.all() else np.flatnonzero(able)


def substitute(root: Floats, later: Floats) -> Floats:
    """The means of all a root's columns, from those of the last ones, when the first are taken."""
    first = len(root) - len(later)
    means = np.empty((len(root), later.shape[1]))
    means[first:] = later
    for i in reversed(range(first)):
        means[i] = -np.einsum("jn,jn->n", root[i, i + 1 :], means[i + 1 :]) / root[i, i]
    return means


def _children(nodes: Nodes, takers: Nodes, level: int, width: int) -> Nodes:
    """Every node without the term, and then the takers with it."""
    count, left = len(nodes.code), len(nodes.root) - width
    root = np.empty((left, left, count + len(takers.code)))
    root[..., count:] = takers.root[width:, width:]
    triangle, without = nodes.root[width:, width:], root[..., :count]
    for row in nodes.root[:width, width:]:
        _rotate(triangle, row, without)
        triangle = without
    return Nodes(
        root,
        np.concatenate([nodes.code, takers.code | (1 << level)]),
        np.concatenate([nodes.size, takers.size + 1]),
        np.concatenate([nodes.columns, takers.columns + width]),
    )


def _rotate(triangle: Floats, row: Floats, out: Floats) -> None:
    """Absorb one more row into a triangular root, by Givens rotations."""
    for i in range(len(triangle)):
        pivot, first, upper, lower = triangle[i, i], row[0], triangle[i, i + 1 :], row[1:]
        length = np.sqrt(pivot * pivot + first * first)
        if len(lower):
            cosine, sine = pivot / length, first / length
            row = cosine * lower - sine * upper
            np.add(cosine * upper, sine * lower, out=out[i, i + 1 :])
        out[i, i] = length


def _joined(below: Sums, count: int, able: slice | Indices, root: Floats) -> Sums:
    """The sums of `count` nodes from their children's. `root` is that of those that were `able`."""
    log_mass, taken = below.log_mass[:count], below.log_mass[count:]
    gap = taken - log_mass[able]
    lesser = np.exp(np.maximum(-abs(gap), _NEGLIGIBLE))
    total = 1 + lesser
    log_mass[able] = np.maximum(log_mass[able], taken) + np.log(total)
    share = np.maximum(lesser, gap > 0) / total
    width = len(root) - len(below.means)
    means = np.zeros((len(root), count))
    means[width:] = below.means[:, :count]
    change = substitute(root, below.means[:, count:])
    change[width:] -= means[width:, able]
    change *= share
    means[:, able] += change
    return Sums(log_mass, means)


def _total(logs: Floats) -> float:
    if not len(logs):
        return -np.inf
    top = logs.max()
    return float(top + np.log(np.exp(np.maximum(logs - top, _NEGLIGIBLE)).sum()))
