"""Whether the data lie far out in the prior predictive distribution (Box 1980)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from posterity.analyses.estimate.unknowns import Estimated, central
from posterity.distributions.base import Distribution
from posterity.distributions.pairs import prob_greater
from posterity.errors import InputError, option
from posterity.families.binomial import BINOMIAL
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.render.check import Check
from posterity.render.words import number
from posterity.statistics import Trials
from posterity.statistics.vectors import Tallies

NAME = "prior conflict"
IMPROPER = Check(
    NAME, "skipped", "An improper prior predicts no data, so none can conflict with it."
)

_RARE = 0.01
_MOST_EXAMINED = 50
_ONE_SD = 0.68


@quiet
def prior_conflict(fit: Estimated) -> Check:
    """The least tail probability over all the groups and unknowns."""
    if not fit.prior.proper:
        return IMPROPER
    try:
        alone = fit.family.posterior(fit.family.named["jeffreys"], fit.statistics)
    except InputError:
        return Check(NAME, "skipped", "There are too few data to set against the prior.")
    marginals = fit.marginals(fit.posterior)
    tail, noun, position = min(_least_tails(fit, alone._broadcast(fit.posterior.batch_shape)))
    tests = sum(marginal.size for marginal in marginals.values())
    return verdict(tail, tests, fit.subject(noun, marginals[noun], position))


def verdict(tail: float, tests: int, subject: str) -> Check:
    """The check, from the least of `tests` one-sided tail probabilities."""
    chance = min(1.0, 2 * tests * tail)
    shown = "below 1e-06" if chance < 1e-6 else number(chance, 2)
    words = f"data as extreme as those on {subject} have probability {shown}"
    words += f", allowing for {tests:,} comparisons." if tests > 1 else "."
    if chance >= _RARE:
        return Check(NAME, "ok", f"The data agree with the prior. Under it, {words}")
    remedy = f"Check the units, then widen {option('prior')} or mix it with a vague one."
    return Check(NAME, "flag", f"The data conflict with the prior. Under it, {words}", remedy)


def tail_against(prior: Distribution, alone: Distribution) -> Floats:
    """The smaller tail of the data, from what they say `alone`. It is exact for a pivot."""
    return np.minimum(prob_greater(prior, alone), prob_greater(alone, prior))


def _least_tails(fit: Estimated, alone: Any) -> Iterator[tuple[float, str, int]]:
    priors = fit.marginals(fit.prior)
    for noun, marginal in fit.marginals(alone).items():
        suspects = _suspects(priors[noun], marginal)
        prior = priors[noun]._broadcast(marginal.batch_shape)._take(suspects)
        if fit.family is POISSON or isinstance(fit.statistics, Trials | Tallies):
            tails = _count_tails(fit, prior, marginal.batch_shape, suspects)
        else:
            tails = tail_against(prior, marginal._take(suspects))
        yield float(tails.min()), noun, int(suspects[tails.argmin()])


def _suspects(prior: Distribution, alone: Distribution) -> Indices:
    """The members whose data are furthest from the prior, on the scale where both are even."""
    if alone.size <= _MOST_EXAMINED:
        return np.arange(alone.size)
    (low, centre, high), (own_low, own, own_high) = (
        alone._link.to_real(central(d, _ONE_SD).reshape(3, *(1,) * spare, *d.batch_shape))
        for d in (prior, alone)
        for spare in [len(alone.batch_shape) - len(d.batch_shape)]
    )
    distance = np.nan_to_num(abs(own - centre) / np.hypot(high - low, own_high - own_low))
    return np.argpartition(-distance.reshape(-1), _MOST_EXAMINED)[:_MOST_EXAMINED]


def _count_tails(fit: Estimated, prior: Any, shape: tuple[int, ...], members: Indices) -> Floats:
    """Each category of a multinomial is a binomial against the rest."""
    data = fit.statistics
    given = (data.counts, data.trials[..., None]) if isinstance(data, Tallies) else None
    counts, sizes = (np.broadcast_to(v, shape).flat[members] for v in given or data.fields.values())
    predictive = (POISSON if fit.family is POISSON else BINOMIAL).predictive(prior, sizes)
    return np.asarray(np.minimum(predictive.cdf(counts), predictive.sf(counts - 1)))
