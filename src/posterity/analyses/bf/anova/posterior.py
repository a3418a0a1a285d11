"""The posterior of each level's effect: t distributions, mixed over the lattice's points."""

from functools import cached_property, partial

import numpy as np

from posterity.analyses.bf.anova.lattice import samples
from posterity.analyses.bf.anova.model import Model
from posterity.distributions.base import Distribution
from posterity.distributions.degenerate import spread_or_point
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.special import log_sum_exp

_LEAST_POINTS = 2048
_MOST_POINTS = 16_384
_TOLERANCE = 5e-3
_CHUNK_CELLS = 1 << 18


class Effects(SharedNodes):
    """The design's reported effects, in the response's units, under a model with every term."""

    link = IDENTITY

    def __init__(self, model: Model) -> None:
        self._model, self._multiples = model, model.layout.design.expansion
        self.member_of = np.arange(len(self._multiples))
        for sample in samples(model):
            if len(sample.points) >= (_LEAST_POINTS if sample.error < _TOLERANCE else _MOST_POINTS):
                break
        self._points, places = np.unique(sample.points, axis=0, return_inverse=True)
        weights = np.exp(sample.log_weights - sample.log_weights.max())
        self._logs = np.log(np.bincount(places.reshape(-1), weights) + 1e-300)

    @cached_property
    def log_weights(self) -> Floats:
        return np.asarray(self._logs - log_sum_exp(self._logs))

    def _moments(self, multiples: Floats) -> Floats:
        """Centres and scales, shaped (2, rows, nodes)."""

        def of_chunk(nodes: slice) -> Floats:
            centre, root = self._model.affine(self._points[nodes], multiples)
            return np.stack([centre, np.linalg.norm(root, axis=2)], axis=1)

        chunk = _CHUNK_CELLS // max(multiples.size, self._multiples.size)
        return np.moveaxis(in_chunks(of_chunk, len(self._points), chunk), 0, -1)

    @cached_property
    def _all_moments(self) -> Floats:
        return self._moments(self._multiples)

    def components(self, members: Indices) -> Distribution:
        return StudentT._of(self._model.dof, *self._all_moments[:, members])

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        def of_chunk(chunk: Indices) -> Floats:
            return Mixture._of([self.components(chunk)], self.log_weights)._quantiles(levels).T

        return self.over(members, of_chunk).T

    def pair(
        self, first: Indices, second: Indices, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        if not only_difference or (first == second).any():
            raise InputError(
                "Only the difference of two distinct effects has a closed form. For anything "
                "else, use joint draws from sample()."
            )
        centre, scale = self._moments(self._multiples[first] - self._multiples[second])
        # An interaction of two-level factors repeats its effects, so a scale may be zero.
        gap = spread_or_point(partial(StudentT._of, self._model.dof), centre, scale)
        return gap, Point._of(0 * centre), self.log_weights

    def draw(self, members: Indices, nodes: Indices, rng: np.random.Generator) -> Floats:
        draws, dof = np.empty((len(nodes), len(members))), self._model.dof
        for node in np.unique(nodes):
            chosen = np.flatnonzero(nodes == node)
            (centre,), (root,) = self._model.affine(self._points[[node]], self._multiples[members])
            gaps = rng.standard_normal((len(chosen), root.shape[1])) @ root.T
            draws[chosen] = centre + gaps * np.sqrt(dof / rng.chisquare(dof, (len(chosen), 1)))
        return draws


def effects_of(model: Model) -> SharedMixture:
    """A batch in the order of the design's names. Aliased effects keep their prior's tails."""
    nodes = Effects(model)
    return SharedMixture(nodes, nodes.member_of, 1.0 if model.aliased else model.dof)
