"""Linear combinations of the weights as distributions: coefficients, contrasts and predictions."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from posterity.analyses.regression.fit import QUANTILE_TOLERANCE, Fit
from posterity.distributions.base import Distribution
from posterity.distributions.degenerate import spread_or_point
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.mixture_quantiles import normal_quantiles
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, Mask, in_chunks, quiet
from posterity.numerics.special import log_sum_exp

_CACHED_CELLS = 4_000_000
_CHUNK = 2_048


class Rows(SharedNodes):
    """The quantities rows·(intercept, weights), each plus an error of variance `noise`·σ²."""

    link = IDENTITY

    def __init__(self, fit: Fit, rows: Floats, noise: Floats | float = 0.0) -> None:
        self.fit, self.posterior, self.rows = fit, fit.posterior, rows
        self.noise = np.broadcast_to(noise, len(rows))[:, None]
        self.member_of = np.arange(len(rows))

    @property
    def log_weights(self) -> Floats:
        return self.posterior.log_weights

    @cached_property
    def _all_moments(self) -> tuple[Floats, Floats]:
        return self.posterior.moments(self.rows, self.noise)

    @quiet
    def moments(self, members: Indices) -> tuple[Floats, Floats]:
        """The members' centres and scales at each node."""
        if len(self.rows) * self.posterior.log_joint.size > _CACHED_CELLS:
            return self.posterior.moments(self.rows[members], self.noise[members])
        centre, scale = self._all_moments
        return centre[members], scale[members]

    def _family(self, centre: Floats, scale: Floats) -> Normal | StudentT:
        df = self.posterior.df
        return Normal._of(centre, scale) if df == np.inf else StudentT._of(df, centre, scale)

    def components(self, members: Indices) -> Distribution:
        return self._family(*self.moments(members))

    def mixture(self, centre: Floats, scale: Floats) -> Mixture:
        """Mix the nodes. Those with a scale of zero are spikes, of which equal ones merge."""
        spike = scale == 0
        if not spike.any():
            return Mixture._of([self._family(centre, scale)], self.log_weights)
        values = np.unique(centre[spike])
        masses = [np.where(spike & (centre == v), self.log_weights, -np.inf) for v in values]
        logs = [np.where(spike, -np.inf, self.log_weights), log_sum_exp(np.array(masses)).T]
        widest = scale.max(axis=1, keepdims=True)
        stand_in = np.where(spike, np.where(widest > 0, widest, 1.0), scale)
        return Mixture._of([self._family(centre, stand_in), Point._of(values)], np.hstack(logs))

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        def of_chunk(chunk: Indices) -> Floats:
            centre, scale = self.moments(chunk)
            if centre.shape[1] == 1:
                standard = self._family(np.zeros(()), np.ones(()))._quantiles(levels)
                return np.asarray(centre + scale * standard)
            if not scale.all():
                return self.mixture(centre, scale)._quantiles(levels).T
            components, weights = self._family(centre, scale), np.exp(self.log_weights)
            return normal_quantiles(components, weights, levels, tolerance=QUANTILE_TOLERANCE)

        return self.over(members, of_chunk).T

    def pair(
        self, first: Indices, second: Indices, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        if not only_difference:
            raise InputError(
                "These quantities are correlated, and their ratio has no closed form. Divide "
                "joint draws from sample() instead."
            )
        noise = (self.noise[first] + self.noise[second]) * (first != second)[:, None]
        centre, scale = self.posterior.moments(self.rows[first] - self.rows[second], noise)
        return spread_or_point(self._family, centre, scale), Point._of(0 * centre), self.log_weights

    def draw(self, members: Indices, nodes: Indices, rng: np.random.Generator) -> Floats:
        draws, sd = self.posterior.draw(self.rows[members], nodes, rng)
        if self.noise.any():
            draws += np.outer(sd, np.sqrt(self.noise[members])) * rng.standard_normal(draws.shape)
        return draws

    def heavy(self, members: Indices, order: int) -> Mask:
        """Which members lack moments of this order, though every node has them."""
        spectrum, heavy = self.posterior.spectrum, np.zeros(len(members), dtype=bool)
        if order >= self.fit.tail_power:
            level = spectrum.problem.split(self.rows[members])[0]
            heavy |= (level != 0) | (self.noise[members, 0] > 0)
        if self.fit.unbounded is not None and order >= 2:
            level, rows = spectrum.problem.split(self.rows[members])
            loadings = abs(rows @ spectrum.basis[0])
            unseen = loadings[:, self.fit.unbounded].sum(axis=1)
            heavy |= unseen > 1e-8 * (loadings.sum(axis=1) + abs(level))
        return heavy


class Combinations(SharedMixture):
    """A batch of linear combinations. Their differences and draws keep their correlation."""

    _nodes: Rows

    @classmethod
    def of(cls, fit: Fit, rows: Floats, noise: Floats | float = 0.0) -> Self:
        """The distributions of rows·(intercept, weights), plus errors of variance `noise`·σ²."""
        return cls(Rows(fit, rows, noise), np.arange(len(rows)))

    def _dense(self, members: Indices) -> Mixture:
        return self._nodes.mixture(*self._nodes.moments(members))

    @cached_property
    def _whole(self) -> Mixture:
        with np.errstate(all="ignore"):
            return self._dense(self._members)._take(self._positions)

    @property
    def log_weights(self) -> Floats:  # type: ignore[override]
        """The components' log weights, along the last axis."""
        return self._whole.log_weights if self._has_spikes else super().log_weights

    @property
    def _blocks(self) -> Any:  # type: ignore[override]
        return self._whole._blocks

    @property
    def _has_spikes(self) -> bool:
        return self._nodes.posterior.has_spikes

    def _mean(self) -> Floats:
        nodes, members = self._nodes, self._members
        means = in_chunks(lambda i: nodes.posterior.mean(nodes.rows[members[i]]), self.size, _CHUNK)
        undefined = nodes.heavy(members, 1) | (nodes.posterior.df <= 1)
        return np.where(undefined, np.nan, means).reshape(self.batch_shape)

    def _if_finite(self, order: int, compute: Any) -> Floats:
        heavy = self._nodes.heavy(self._members, order).reshape(self.batch_shape)
        return np.where(heavy, np.nan if order % 2 else np.inf, self._of_members(compute))

    def __repr__(self) -> str:
        return self._in_numbers()
