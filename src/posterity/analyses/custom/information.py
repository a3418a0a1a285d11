"""Derivatives of a sampling model's log density with respect to its parameters."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from posterity.analyses.custom.space import Space
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, Link
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices

_OFFSETS = np.array([-2.0, -1.0, 1.0, 2.0])
_FIRST_STEP = 2.0**-9
_OTHER_STEPS = np.exp2([0, -6, 6, -12, 12, -18, 18, -24, 24, -32, 32, -40, 40, -48, 48])
_TYPICAL = np.array([0.02, 0.15, 0.35, 0.6, 0.8, 0.97])
_SMOOTH = 1e-4


class Sampling:
    """A function from parameters to the distribution of one observation, or of a batch of them."""

    def __init__(self, function: Callable[..., Any], space: Space) -> None:
        space.check_signature(function, "model")
        self._function, self.space = function, space

    def at(self, values: Any) -> Distribution:
        """The distribution, given a number or an array for each parameter."""
        distribution = self.space.call(self._function, values)
        if not isinstance(distribution, Distribution):
            raise InputError(
                f"model returned {distribution!r:.60}, but it must return a univariate posterity "
                "distribution, as in lambda p: po.Binomial(1, p)."
            )
        return distribution

    def _batch(self, x: Floats) -> Distribution:
        """The distributions at points x, flat, with each point's observations together."""
        if len(x) == 1:
            many = self.at(x[0])
        else:
            shape = self.at(x[0]).batch_shape
            many = self.at(x.T.reshape(*x.T.shape, *(1,) * len(shape)))._broadcast((len(x), *shape))
        return many._take(many._positions.reshape(-1))

    def _nearby(self, x: Floats, j: int, steps: Floats) -> list[Distribution]:
        return [self._batch(x + k * steps[:, None] * np.eye(self.space.size)[j]) for k in _OFFSETS]

    def steps(self, x: Floats) -> Floats:
        """For each point and parameter, a power of two over which the log density is straight."""
        low, high = np.transpose(self.space.ranges)
        room = np.minimum(x - low, high - x)
        first = np.exp2(np.floor(np.log2(np.where(room < np.inf, room, 1.0)))) * _FIRST_STEP
        best, least = first.copy(), np.full(x.shape, np.inf)
        for j in range(self.space.size):
            for factor in _OTHER_STEPS:
                steps = factor * first[:, j]
                fits = (8 * steps < room[:, j]) & (steps > 2e-16 * abs(x[:, j]))
                rows = np.flatnonzero(fits & ~(least[:, j] < _SMOOTH))
                if rows.size:
                    bend = self._bend(x[rows], j, steps[rows])
                    better = rows[bend < least[rows, j]]
                    least[rows, j] = np.fmin(bend, least[rows, j])
                    best[better, j] = steps[better]
        return best

    def _bend(self, x: Floats, j: int, steps: Floats) -> Floats:
        """How much slopes over one step and over two differ, and how much rounding blurs them."""
        try:
            here = self._batch(x)
            typical = here._quantiles(_TYPICAL)
            if here._discrete:  # a rare count beside the usual ones can carry all the information
                typical = np.concatenate([typical[:1] - 1, typical, typical[-1:] + 1])
            logs = np.array([near._logpdf(typical) for near in self._nearby(x, j, steps)])
        except InputError:  # the step left the values that the model accepts
            return np.full(len(x), np.inf)
        logs = np.where(np.isfinite(logs).all(axis=0), logs, 0.0)
        near, far = logs[2] - logs[1], 0.5 * (logs[3] - logs[0])
        doubt = abs(near - far) + 1e-8 * (1 + abs(logs[1]))
        sums = [v.sum(axis=0).reshape(len(x), -1).sum(axis=1) for v in (doubt, abs(near))]
        return np.asarray(sums[0] / sums[1])

    def score(self, data: Floats, x: Floats, steps: Floats) -> Floats:
        """The gradient of the data's log likelihood at one point."""

        def slope(move: Floats) -> float:
            return float(_difference([self.at(x + k * move).logpdf(data) for k in _OFFSETS]).sum())

        return np.array([slope(move) / move.sum() for move in np.diag(steps)])

    def fisher(self, x: Floats) -> Floats:
        """E[score·scoreᵀ] at each point, summed over the model's batch: (points, d, d)."""
        size, steps, here = self.space.size, self.steps(x), self._batch(x)
        nearby = [self._nearby(x, j, steps[:, j]) for j in range(size)]
        if not all(np.array_equal(near[0].support(), here.support()) for near in nearby):
            raise InputError(
                "The range of the data depends on a parameter, so this model has no Fisher "
                "information and no Jeffreys prior."
            )
        information = np.empty((len(x), size, size))
        for i, j in combinations_with_replacement(range(size), 2):

            def product(rows: Indices, z: Floats, link: Link, i: int = i, j: int = j) -> Floats:
                scores = {
                    k: _difference([_log_density(near._take(rows), z, link) for near in nearby[k]])
                    for k in {i, j}
                }
                return np.nan_to_num(scores[i] * scores[j], posinf=0, neginf=0)

            total = here._expect(product).reshape(len(x), -1).sum(axis=1)
            information[:, i, j] = information[:, j, i] = total / (steps[:, i] * steps[:, j])
        return information


def _difference(values: list[Floats]) -> Floats:
    """The change per step at the centre of the offsets, to fourth order."""
    return (8 * (values[2] - values[1]) - (values[3] - values[0])) / 12


def _log_density(distribution: Distribution, z: Floats, link: Link) -> Floats:
    if isinstance(distribution, Continuous) and distribution._link == link != IDENTITY:
        return distribution._link_logpdf(z)
    return distribution._logpdf(link.from_real(z))
