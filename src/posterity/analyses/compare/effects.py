"""Shrunk levels as arms in the metric's own units, which are compared like any others."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from posterity.analyses.compare.arm_priors import as_mixture
from posterity.analyses.compare.joint import Joint
from posterity.distributions.best import Ranking, rank
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, LOG, Link
from posterity.distributions.maps import NAMED
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.distributions.transformed import Transformed
from posterity.numerics.arrays import Floats, quiet

_NEGLIGIBLE_NODE = 1e-7
_FINEST = 1e-13  # a narrower component would fall between doubles
_SCORES, _WEIGHTS = hermegauss(24)


class _FromLink(Transformed):
    """Normal levels, or a mixture of them, as rates. A fixed rule gives their means."""

    def _mean(self) -> Floats:
        mixture = as_mixture(self.source)
        (normals,) = mixture._blocks
        centre, sd = normals._mean(), np.sqrt(normals._var())
        rule = zip(_SCORES, _WEIGHTS / _WEIGHTS.sum(), strict=True)
        means = sum(weight * self._link.from_real(centre + score * sd) for score, weight in rule)
        return np.asarray((np.exp(mixture.log_weights) * means).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class Shrunk:
    """Arms whose differences have been pulled toward a population of effects.

    Attributes:
        link: The scale of the levels.
        prior: The population, in words.
        origin: What was taken off each row's levels (rows, 1), so that an offset costs no digits.
    """

    joint: Joint
    link: Link
    prior: str
    origin: Floats

    @property
    def error(self) -> float:
        """A bound on the error in a probability, fitted to exact models."""
        levels = self.joint.weighing.levels
        widest = 0.0 if self.link == IDENTITY else np.sqrt(levels.variance[levels.usable].max())
        return max(0.25 * float(widest), 0.02)

    @quiet
    def against(self, base: int, centred: bool) -> Continuous:
        """Independent arms whose differences from `base`, on the link, have their true posterior.

        Only their differences and ratios with `base` mean anything.
        """
        joint, (centre, own, usable) = self.joint, self.joint.weighing.levels
        effects = (joint.mean - joint.mean[..., base, None]).swapaxes(1, 2)
        variance = joint.variance_against(np.array([base])).swapaxes(1, 2)
        # The base takes its share of the narrowest component, and each other arm the rest.
        shares = np.minimum(own[:, base, None] / (own + own[:, base, None]), 0.5) * variance.min(-1)
        shares[:, base] = own[:, base]
        common = np.where(usable, shares, own[:, base, None]).min(axis=1, keepdims=True)
        variance = np.where(usable[..., None], variance - common[..., None], 1.0)
        variance[:, base] = common
        # Each row keeps its overall level.
        log_weights = np.broadcast_to(joint.log_weights[:, None], effects.shape)
        gaps, precision = centre - (np.exp(log_weights) * effects).sum(axis=-1), usable / own
        level = (precision * gaps).sum(axis=1) / np.maximum(precision.sum(axis=1), 1e-300)
        loc = effects + (level[:, None] + (0.0 if centred else self.origin))[..., None]
        sd = np.maximum(np.sqrt(variance), _FINEST * abs(loc))
        return self._in_units(Mixture._of([Normal._of(loc, sd)], log_weights))

    @quiet
    def ranking(self, lower_is_better: bool) -> Ranking:
        """Three arms or more are ranked at each node, where they are as if independent."""
        usable = self.joint.weighing.levels.usable
        if usable.shape[1] == 2:
            return rank(self.against(0, centred=True), usable, lower_is_better)
        weights = np.broadcast_to(np.exp(self.joint.log_weights), self.joint.mean.shape[:2])
        rows, nodes = np.nonzero(weights > _NEGLIGIBLE_NODE)
        sd = np.sqrt(self.joint.quasi_variances(lower_is_better)[rows, nodes])
        arms = self._in_units(Normal._of(self.joint.mean[rows, nodes], sd))
        at_nodes = rank(arms, usable[rows], lower_is_better)
        starts, kept = np.searchsorted(rows, np.arange(len(usable))), weights[rows, nodes, None]
        prob_best, loss = (
            np.add.reduceat(kept * values, starts) / np.add.reduceat(kept, starts)
            for values in at_nodes[:2]
        )
        return Ranking(prob_best, loss, self.error)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Joint draws of the arms, shaped (size, rows, arms)."""
        return self.link.from_real(self.joint.draw(size, rng)) + self.origin

    def _in_units(self, levels: Continuous) -> Continuous:
        if self.link == IDENTITY:
            return levels
        return _FromLink(levels, NAMED["exp" if self.link == LOG else "expit"])
