"""Pulling an experiment's lifts toward those of past experiments."""

from typing import Any

import numpy as np
from scipy import special

from posterity.analyses.compare.contrasts import is_positive
from posterity.analyses.compare.effects import Shrunk
from posterity.analyses.compare.joint import Joint, Levels, Weighing
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.metric import Metric, normal_levels
from posterity.analyses.hierarchy import fit
from posterity.distributions.base import Distribution
from posterity.distributions.links import LOG
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import log_sum_exp
from posterity.statistics import Estimates

FEWEST_PAST = 3
_FINEST_LIFT = 1e-8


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
    """Update a prior on log(1 + lift). An experiment's challengers share one of its components."""
    mixture = prior if isinstance(prior, Mixture) else Mixture([prior], [1.0])
    normals, *others = mixture._blocks
    if prior.batch_shape or others or not isinstance(normals, Normal):
        raise InputError(f"{option('past')} takes a table, a Normal or a mixture of Normals.")
    levels = _log_levels(metric, layout)
    weighing = Weighing(levels, np.sqrt(normals._var()))
    mu = normals._mean()[:, None] * (np.arange(len(layout.arms)) != control)
    logs = weighing.log_likelihood(mu) + mixture.log_weights
    joint = Joint(weighing, mu, np.empty((0, *mu.shape)), logs - log_sum_exp(logs)[:, None])
    return Shrunk(joint, LOG, words, np.zeros((len(logs), 1)))


def _log_levels(metric: Metric[Any], layout: Layout) -> Levels:
    near_zero = metric.usable & ~is_positive(metric.posterior)
    if near_zero.any():
        raise InputError(
            f"A prior on the lift needs arms above zero, but {layout.where(near_zero)} may not be. "
            f"Leave out {option('past')}."
        )
    levels = Levels.of(*normal_levels(metric.posterior, LOG), metric.usable)
    if (exact := levels.variance < _FINEST_LIFT**2).any():
        raise InputError(
            f"The level of {layout.where(exact)} is known to {_FINEST_LIFT:g} of its size, "
            f"too fine for a prior on the lift. Leave out {option('past')}, or remove any offset."
        )
    return levels


def lift_tails(joint: Joint, control: int) -> Floats:
    """The prior's two-sided chance of an estimated lift as far out as each arm's."""
    weighing = joint.weighing
    gaps = weighing.levels.centre[:, None] - joint.mu
    sd = np.sqrt(weighing.variance + weighing.variance[..., control, None])
    logs = joint.log_weights - weighing.log_likelihood(joint.mu)  # back to the prior's weights
    weights = special.softmax(logs, axis=-1)[..., None]
    below = (weights * special.ndtr((gaps - gaps[..., control, None]) / sd)).sum(axis=1)
    tails: Floats = 2 * np.minimum(below, 1 - below)
    return tails
