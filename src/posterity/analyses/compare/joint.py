"""Arms that are pulled toward a common pattern, given each node of their hyperparameters.

On a link scale, each arm's estimate is normal about its true level, and in row s::

    level of arm a = alpha[s] + mu[a] + noise[s, a],    noise ~ Normal(0, tau² / 2)

The row's own alpha has a flat prior, so only differences between arms are pulled. Each has the
standard deviation tau about its pattern, and no arm plays a special part. Arrays are shaped
(rows, nodes, arms).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats, Indices, Mask


class Levels(NamedTuple):
    """Each arm's estimate on a link scale, and its variance, shaped (rows, arms)."""

    centre: Floats
    variance: Floats
    usable: Mask

    @classmethod
    def of(cls, centre: Floats, variance: Floats, usable: Mask) -> "Levels":
        """With harmless numbers in the cells that are not usable."""
        return cls(np.where(usable, centre, 0.0), np.where(usable, variance, 1.0), usable)


class Weighing:
    """The estimates' weights at each node, once the noise of the levels is added to their own."""

    def __init__(self, levels: Levels, tau: Floats) -> None:
        self.levels = levels
        self.variance = levels.variance[:, None] + 0.5 * tau[:, None] ** 2
        self.weights = levels.usable[:, None] / self.variance
        self.total = self.weights.sum(axis=-1, keepdims=True)
        self.total[self.total == 0] = 1.0

    def about_row(self, values: Floats) -> Floats:
        """Values less their weighted mean over the row."""
        means: Floats = (self.weights * values).sum(axis=-1, keepdims=True) / self.total
        return values - means

    def residuals(self, mu: Floats) -> Floats:
        """What a pattern (nodes, arms) leaves of the estimates."""
        return self.about_row(self.levels.centre[:, None] - mu)

    def misfit(self, mu: Floats) -> Floats:
        """Each row's χ² at each node."""
        return np.asarray((self.weights * self.residuals(mu) ** 2).sum(axis=-1))

    def log_likelihood(self, mu: Floats) -> Floats:
        """Each row's at each node, with alpha integrated out, up to a constant."""
        widths = (np.log(self.variance) * self.levels.usable[:, None]).sum(axis=-1)
        return np.asarray(-0.5 * (self.misfit(mu) + widths + np.log(self.total[..., 0])))


@dataclass(frozen=True, eq=False)
class Joint:
    """The posterior of all levels: a mixture of multivariate normals.

    Attributes:
        mu: The pattern's posterior mean (nodes, arms).
        factors: Its independent sources of doubt (factors, nodes, arms).
        log_weights: Shaped (1, nodes) if the rows share their node, and otherwise (rows, nodes).
    """

    weighing: Weighing
    mu: Floats
    factors: Floats
    log_weights: Floats

    @cached_property
    def _pull(self) -> Floats:
        return self.weighing.levels.variance[:, None] / self.weighing.variance

    @cached_property
    def mean(self) -> Floats:
        """The levels' means."""
        return self.weighing.levels.centre[:, None] - self._pull * self.weighing.residuals(self.mu)

    @property
    def _own_variance(self) -> Floats:
        return self.weighing.levels.variance[:, None] * (1 - self._pull)

    def _loadings(self) -> Iterator[Floats]:
        """How the levels move with the row's alpha, and then with each factor of the pattern."""
        yield self._pull / np.sqrt(self.weighing.total)
        for factor in self.factors:
            yield self._pull * self.weighing.about_row(factor)

    def moments(self) -> tuple[Floats, Floats]:
        """Each level's mean and variance over all nodes, shaped (rows, arms)."""
        weights = np.exp(self.log_weights)[..., None]
        mean = (weights * self.mean).sum(axis=1)
        variance = self._own_variance + sum(loading**2 for loading in self._loadings())
        return mean, (weights * (variance + (self.mean - mean[:, None]) ** 2)).sum(axis=1)

    def variance_against(self, base: Indices) -> Floats:
        """The variance of each level less that of a base arm, which may differ between rows."""
        own = self._own_variance + pick(self._own_variance, base)
        return own + sum((loading - pick(loading, base)) ** 2 for loading in self._loadings())

    def quasi_variances(self, lower_is_better: bool) -> Floats:
        """Variances of independent arms that would differ from the leader as these do.

        The second and third differ rightly from each other as well, so three arms are exact.
        """
        levels = self.weighing.levels
        means = self.moments()[0]
        behind = np.where(levels.usable, means if lower_is_better else -means, np.inf)
        first, second, third = np.argsort(behind)[:, :3].T
        against = self.variance_against(first)
        between = pick(self.variance_against(second), third)
        leaders = 0.5 * (pick(against, second) + pick(against, third) - between)
        is_first = (np.arange(levels.usable.shape[1]) == first[:, None])[:, None]
        nearest = np.where(levels.usable[:, None] & ~is_first, against, np.inf).min(-1)[..., None]
        nearest = np.where(nearest < np.inf, nearest, 1.0)
        leaders = leaders.clip(1e-4 * nearest, (1 - 1e-4) * nearest)
        return np.where(is_first | ~levels.usable[:, None], leaders, against - leaders)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Joint draws of the levels, shaped (size, rows, arms)."""
        rows = np.arange(len(self.mean))
        chances = rng.random((size, len(self.log_weights)))
        nodes = np.zeros(chances.shape, dtype=np.intp)
        for reached in np.exp(self.log_weights).cumsum(axis=1).T[:-1]:
            nodes += chances > reached
        draws: Floats = self.mean[rows, nodes]
        draws += np.sqrt(self._own_variance[rows, nodes]) * rng.standard_normal(draws.shape)
        for index, loading in enumerate(self._loadings()):
            draws += loading[rows, nodes] * rng.standard_normal(
                (size, 1 if index else len(rows), 1)
            )
        return draws


def pick(values: Floats, arms: Indices) -> Floats:
    """One arm's values in each row, shaped (rows, nodes, 1)."""
    return np.take_along_axis(values, arms.reshape(-1, 1, 1), axis=-1)
