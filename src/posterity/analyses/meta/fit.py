"""Choosing the hierarchy that suits an effect measure."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.hyperpriors import by_name
from posterity.analyses.hierarchy.methods import pool
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.meta.effects import Measure, smallest_cell
from posterity.distributions.base import Distribution
from posterity.distributions.half import HalfNormal
from posterity.distributions.normal import Normal
from posterity.errors import option
from posterity.numerics.arrays import quiet
from posterity.render.words import plural
from posterity.statistics import Statistic, Trials
from posterity.statistics.arms import TwoArmTrials

WITHOUT_POPULATION = ("separate", "james-stein")
"""The methods that give no pooled effect."""

# On these scales a prior has no units to get wrong.
_DEFAULT_PRIORS: dict[str, dict[str, Distribution]] = {
    "exp": {"mu": Normal(0, 2.8), "tau": HalfNormal(0.5)},
    "expit": {"mu": Normal(0, 2), "tau": HalfNormal(1)},
}
_PRESETS = {"flat": {"mu": "flat", "tau": "flat"}}
_FEWEST_FOR_NORMAL = 5
_MOST_PRIOR_SDS = 2


@quiet
def pool_studies(
    studies: Statistic, measure: Measure, method: str, prior: object, design: Design | None
) -> Pooling:
    """Fit the hierarchy. Ratios are on the log scale, and proportions on their own."""
    if method in WITHOUT_POPULATION:
        return pool(observed(studies, measure, method), method, prior, design)
    priors = given_priors(prior)
    notes: tuple[str, ...] = ()
    if measure.back is not None and (measure.exact or method not in ("ml2", "reml")):
        defaults = _DEFAULT_PRIORS[measure.back]
        if "mu" not in priors and method != "ml2":
            mu, notes = _reaching(defaults["mu"], studies, measure)
            defaults = defaults | {"mu": mu}
        priors = {**defaults, **priors}
    if measure.exact:
        from posterity.analyses.meta.exact import pool_counts

        assert isinstance(studies, Trials | TwoArmTrials)
        pooling = pool_counts(studies, method, priors, design)
    else:
        prior = priors.get("mu") if method == "pooled" and design is None else priors or None
        pooling = pool(measure.estimates(studies), method, prior, design)
        notes += _small_cells(studies) if isinstance(studies, TwoArmTrials) else ()
    return replace(pooling, notes=pooling.notes + notes) if notes else pooling


def given_priors(prior: object) -> Mapping[str, object]:
    """What a user's `prior=` sets, by hyperparameter."""
    return by_name(prior, ("mu", "tau"), _PRESETS)


def observed(studies: Statistic, measure: Measure, method: str) -> Statistic:
    """What the likelihood is the probability of: every arm's counts, or else the estimates."""
    if isinstance(studies, TwoArmTrials) and measure.exact and method not in WITHOUT_POPULATION:
        arms = studies.treated, studies.control
        return Trials(*np.concatenate([[arm.successes, arm.trials] for arm in arms], axis=1))
    return studies if isinstance(studies, Trials) else measure.estimates(studies)


def _reaching(
    default: Distribution, studies: Statistic, measure: Measure
) -> tuple[Distribution, tuple[str, ...]]:
    """The default prior on mu, widened until the summed counts lie within two sds of its centre.

    Further out, the model would rather believe in an ordinary mu and a huge tau, which is a second
    mode that no study supports. Within two sds the prior favours it by a factor of at most e².
    """
    overall = float(measure.estimates(studies.total()).estimate)
    if abs(overall) <= _MOST_PRIOR_SDS * default.std():
        return default, ()
    wider = Normal(0, np.ceil(10 * abs(overall) / _MOST_PRIOR_SDS) / 10)
    return wider, (
        f"The summed counts put mu near {overall:.1f}, far out in its default prior {default!r}, "
        f"so that was widened to {wider!r}. {option('prior')} sets it.",
    )


def _small_cells(studies: TwoArmTrials) -> tuple[str, ...]:
    cells = smallest_cell(studies)
    small, empty = int((cells < _FEWEST_FOR_NORMAL).sum()), int((cells == 0).sum())
    if not small:
        return ()
    corrected = f" Half a count was added to each cell of {plural(empty, 'table')} with a zero."
    return (
        f"This measure uses a normal approximation, which is rough for {small:,} of the studies, "
        f"with a cell below {_FEWEST_FOR_NORMAL}.{corrected if empty else ''} "
        f"{option('measure', 'odds-ratio')} uses the exact likelihood.",
    )
