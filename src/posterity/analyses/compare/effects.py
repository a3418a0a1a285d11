"""Pulling each challenger's effect toward a population: of segments, or of past experiments.

An effect is a difference from the control on a link scale, estimated with a normal error. Its
posterior is a mixture of normals, which is then shared out between the challenger and the control,
so that the arms are independent again and are compared like any others. That keeps each effect's
posterior, but not the dependence between several challengers, which are therefore not ranked.
"""

from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.compare.comparison import Shrunk
from posterity.analyses.compare.contrasts import is_positive
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.metric import Doubt, Metric, normal_levels
from posterity.analyses.hierarchy import fit
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, LOG, LOGIT, Link
from posterity.distributions.maps import NAMED
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.distributions.transformed import Transformed
from posterity.errors import InputError, option
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.statistics import Estimates

MOST_SEGMENTS = 300
FEWEST_PAST = 3
_FINEST_LIFT = 1e-8

_SCALES = {IDENTITY: "differences", LOG: "log ratios", LOGIT: "log odds ratios"}


class _Levels(NamedTuple):
    """Each arm's estimate on a link scale, and its variance."""

    centre: Floats
    variance: Floats
    usable: Mask
    control: int

    @classmethod
    def of(cls, centre: Floats, variance: Floats, usable: Mask, control: int) -> "_Levels":
        return cls(np.where(usable, centre, 0.0), np.where(usable, variance, 1.0), usable, control)

    def effects(self, arm: int) -> tuple[Mask, Estimates]:
        """The rows that have both this arm and the control, and the arm's effect in each."""
        rows = self.usable[:, arm] & self.usable[:, self.control]
        centre, variance = self.centre[rows], self.variance[rows]
        se = np.sqrt(variance[:, arm] + variance[:, self.control])
        return rows, Estimates(centre[:, arm] - centre[:, self.control], se)

    def error(self, link: Link) -> float:
        """A bound on the error in a probability, fitted to exact models of two arms."""
        skewed = 0.0 if link == IDENTITY else 0.25 * np.sqrt(self.variance[self.usable].max())
        return max(float(skewed), 0.02)

    @property
    def challengers(self) -> list[int]:
        shared = (self.usable & self.usable[:, self.control, None]).any(axis=0)
        return [int(arm) for arm in np.flatnonzero(shared) if arm != self.control]


@quiet
def pool_segments(metric: Metric[Any], control: int) -> Shrunk:
    """Fit the normal hierarchy of `shrink` to each challenger's effects across the segments."""
    if not 2 <= len(metric.usable) <= MOST_SEGMENTS:
        raise InputError(
            f"{option('within')} pools from 2 to {MOST_SEGMENTS} segments, not "
            f"{len(metric.usable):,}. Use {option('experiment')} for separate comparisons."
        )
    link = metric.posterior._link
    levels = _Levels.of(*metric.levels(), metric.usable, control)
    posteriors, words = {}, ""
    for arm in levels.challengers:
        estimates = levels.effects(arm)[1]
        if len(estimates.se) > 1:
            pooling = fit.integrate(fit.model_of(estimates))
            posteriors[arm], words = pooling.posterior, pooling.prior
        else:
            posteriors[arm] = Normal._of(estimates.estimate, estimates.se)
    first = np.arange(len(metric.usable)), metric.usable.argmax(axis=1)
    origin = metric.posterior[first].median() - metric.centred[first].median()
    prior = f"the segments' {_SCALES[link]} normal around mu with sd tau; {words}"
    centred = _arms(levels, posteriors, link)
    arms = _arms(levels, posteriors, link, origin) if link == IDENTITY else centred
    return Shrunk(arms, centred, prior, [_too_rough(metric)], levels.error(link))


@quiet
def fit_past(lifts: Estimates) -> tuple[Distribution, str]:
    """The next experiment's log(1 + lift), from the hierarchy of earlier ones, and words for it."""
    if len(lifts.se) < FEWEST_PAST or (lifts.estimate <= -1).any():
        raise InputError(
            f"{option('past')} needs {FEWEST_PAST} experiments or more, each with a lift above -1. "
            "Give lifts as fractions: 0.02 for 2%."
        )
    if np.median(abs(lifts.estimate)) > 1:
        raise InputError(
            f"Most lifts in {option('past')} are above 1, which is +100%. Give lifts and their "
            "standard errors as fractions: 0.02 for 2%."
        )
    effects = Estimates(np.log1p(lifts.estimate), lifts.se / (1 + lifts.estimate))
    following = fit.integrate(fit.model_of(effects)).new_group
    assert following is not None
    low, high = 100 * np.expm1(following.interval(0.95))
    return following, (
        f"the lift like those of {len(lifts.se):,} past experiments, "
        f"between {low:+.2g}% and {high:+.2g}% with probability 95%"
    )


@quiet
def apply_past(
    metric: Metric[Any], layout: Layout, control: int, prior: Distribution, words: str
) -> Shrunk:
    """Update a prior on log(1 + lift) with each challenger's own estimate of it."""
    blocks = prior._blocks if isinstance(prior, Mixture) else (prior,)
    if prior.batch_shape or len(blocks) > 1 or not isinstance(blocks[0], Normal):
        raise InputError(f"{option('past')} takes a table, a Normal or a mixture of Normals.")
    near_zero = metric.usable & ~is_positive(metric.posterior)
    if near_zero.any():
        raise InputError(
            f"A prior on the lift needs arms above zero, but {layout.where(near_zero)} may not be. "
            f"Leave out {option('past')}."
        )
    if isinstance(prior, Mixture):
        prior = Mixture._of(blocks, prior.log_weights)
    levels = _Levels.of(*normal_levels(metric.posterior, LOG), metric.usable, control)
    if (exact := levels.variance < _FINEST_LIFT**2).any():
        raise InputError(
            f"The level of {layout.where(exact)} is known to {_FINEST_LIFT:g} of its size, "
            f"too fine for a prior on the lift. Leave out {option('past')}, or remove any offset."
        )
    posteriors = {
        arm: NORMAL_MEAN.posterior(prior, levels.effects(arm)[1]) for arm in levels.challengers
    }
    arms = _arms(levels, posteriors, LOG)
    return Shrunk(arms, arms, words, [_too_rough(metric)], levels.error(LOG))


def _too_rough(metric: Metric[Any]) -> Doubt:
    reason = "The counts in {} are too few for its effect to be near normal. Collect more data."
    return Doubt(metric.rough(), reason)


def _arms(
    levels: _Levels, posteriors: dict[int, Distribution], link: Link, origin: Floats | float = 0.0
) -> Continuous:
    """Independent arms whose differences from the control, on the link, have these posteriors."""
    loc, variance, log_weights, shrunk = _components(levels, posteriors)
    control, own = levels.control, levels.variance
    # The control takes its share of the narrowest component, and each challenger the rest.
    share = own[:, control, None] / (own + own[:, control, None]) * variance.min(axis=-1)
    common = np.minimum(np.where(shrunk, share, np.inf).min(axis=1), own[:, control])
    variance -= (shrunk * common[:, None])[..., None]
    variance[:, control] = common[:, None]
    # Each row keeps its overall level.
    gaps = levels.centre - (np.exp(log_weights) * loc).sum(axis=-1)
    precision = levels.usable / own
    level = (precision * gaps).sum(axis=1) / np.maximum(precision.sum(axis=1), 1e-300) + origin
    arms = Mixture._of([Normal._of(loc + level[:, None, None], np.sqrt(variance))], log_weights)
    if link == IDENTITY:
        return arms
    return Transformed(arms, NAMED["exp" if link == LOG else "expit"])


def _components(
    levels: _Levels, posteriors: dict[int, Distribution]
) -> tuple[Floats, Floats, Floats, Mask]:
    """Means, variances and log weights (rows, arms, components), and which cells were shrunk."""
    mixtures = {
        arm: p if isinstance(p, Mixture) else Mixture([p], [1.0]) for arm, p in posteriors.items()
    }
    count = max((mixture.log_weights.shape[-1] for mixture in mixtures.values()), default=1)
    raw = levels.centre - levels.centre[:, levels.control, None]
    loc, variance = (values[..., None].repeat(count, axis=-1) for values in (raw, levels.variance))
    log_weights, shrunk = np.full(loc.shape, -np.log(count)), np.zeros_like(levels.usable)
    for arm, mixture in mixtures.items():
        rows, (normals,) = levels.effects(arm)[0], mixture._blocks
        # A mixture with fewer components repeats its last, without weight.
        last = mixture.log_weights.shape[-1] - 1
        padded = np.minimum(np.arange(count), last)
        loc[rows, arm], variance[rows, arm] = normals._mean()[:, padded], normals._var()[:, padded]
        weights = mixture.log_weights[:, padded]
        log_weights[rows, arm] = np.where(np.arange(count) <= last, weights, -np.inf)
        shrunk[rows, arm] = True
    return loc, variance, log_weights, shrunk
