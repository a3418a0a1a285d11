"""The joint posterior of the reported coefficients."""

import copy
from typing import Self

import numpy as np

from posterity.analyses.regression.combinations import Combinations
from posterity.distributions.joint import Joint
from posterity.distributions.mvnormal import MvNormal, MvStudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.special import log_sum_exp


class Coefficients(Joint):
    """A mixture of normal or t vectors, held by their roots so that no digits are lost.

    A factor's effects sum to zero, and the density is then that on the plane where they do.
    """

    _marginals: Combinations

    def __init__(self, marginals: Combinations) -> None:
        self._assign(batch_shape=(), event_shape=marginals.batch_shape, _marginals=marginals)

    def _take(self, positions: Indices) -> Self:
        repeated = copy.copy(self)
        repeated.__dict__.pop("_positions", None)
        repeated._assign(batch_shape=positions.shape)
        return repeated

    def __repr__(self) -> str:
        return f"<Joint distribution of {self.event_shape[0]} coefficients>"

    def _marginal(self, name: str | None) -> Combinations:
        return self._marginals._broadcast(self.batch_shape + self.event_shape)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self._marginals._sample(shape + self.event_shape, rng)

    def _cov(self) -> Floats:
        rows, mean = self._marginals._nodes, self._marginals._mean()
        posterior, cov = rows.posterior, np.zeros(self.event_shape * 2)
        if not np.isfinite(self._marginals._var()).all():
            return cov + np.nan
        inflation = 1 / (1 - 2 / posterior.df)
        for node, share in enumerate(np.exp(posterior.log_weights)):
            centre, root = posterior.affine(rows.rows, node)
            cov += share * (inflation * root @ root.T + np.outer(centre - mean, centre - mean))
        return np.broadcast_to(cov, self.batch_shape + cov.shape)

    def _mode(self) -> Floats:
        centres, _ = self._marginals._nodes.moments(self._marginals._members)
        if centres.shape[1] > 1:
            raise InputError(
                "Mixed over a hyperparameter, the joint density has no useful peak. Use mean(), "
                "or the result's map, which is the mode at the most probable hyperparameter."
            )
        return np.broadcast_to(centres[:, 0], self.batch_shape + self.event_shape)

    def _logpdf(self, x: Floats) -> Floats:
        if self._marginals._has_spikes:
            raise InputError("A posterior with spikes has no joint density. Ask its marginals.")
        rows = self._marginals._nodes
        posterior, plane = rows.posterior, rows.rows  # its columns are orthonormal
        points = x @ plane
        logs, zeros, identity = [], np.zeros(plane.shape[1]), np.eye(plane.shape[1])
        standard: Joint = MvNormal._of(zeros, identity)
        if posterior.df < np.inf:
            standard = MvStudentT._of(posterior.df, zeros, identity)
        for node in range(len(posterior.nodes)):
            centre, root = posterior.affine(identity, node)
            scores = np.linalg.solve(root, (points - centre)[..., None])[..., 0]
            logs.append(standard.logpdf(scores) - np.linalg.slogdet(root)[1])
        on_plane = (abs(points @ plane.T - x) <= 1e-9 * (abs(points) @ abs(plane.T))).all(axis=-1)
        mixed = log_sum_exp(np.stack(logs, axis=-1) + posterior.log_weights)
        return np.where(on_plane, mixed, -np.inf) + np.zeros(self.batch_shape)
