"""Whether the data lie far out in the prior predictive distribution (Box 1980)."""

import numpy as np
from scipy import special

from posterity.analyses.estimate.unknowns import Estimated, central
from posterity.distributions.base import Distribution
from posterity.distributions.pairs import prob_greater
from posterity.errors import InputError, option
from posterity.families.binomial import BINOMIAL
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.render.check import FALSE_ALARMS, Check
from posterity.render.words import number
from posterity.statistics import Trials
from posterity.statistics.vectors import Tallies

NAME = "prior conflict"
TOO_FEW = Check(NAME, "skipped", "There are too few data to set against the prior.")

_MOST_EXAMINED = 50
_ONE_SD = 0.68


@quiet
def prior_conflict(fit: Estimated) -> Check:
    """The least tail probability over all the groups and unknowns."""
    if not fit.prior.proper:
        return Check(
            NAME, "skipped", "An improper prior predicts no data, so none conflict with it."
        )
    try:
        alone = fit.family.posterior(fit.family.named["jeffreys"], fit.statistics)
    except InputError:
        return TOO_FEW
    alone, priors = alone._broadcast(fit.posterior.batch_shape), fit.marginals(fit.prior)
    marginals = fit.marginals(alone)
    tests, found = sum(marginal.size for marginal in marginals.values()), []
    for noun, marginal in marginals.items():
        suspects = _suspects(priors[noun], marginal)
        tails = _tails(fit, priors[noun], marginal, suspects).min(axis=0)
        subject = fit.subject(noun, marginal, int(suspects[tails.argmin()]))
        found.append((tails.min() * tests, subject))
        if alone.size > 1 and marginal.size == alone.size:
            together = _together(fit, priors[noun], marginal)
            found.append((together * len(marginals), f"the {noun}s of the groups together"))
    tail, subject = min(found)
    return verdict(tail * len(found) / len(marginals), subject)


def verdict(tail: float, subject: str) -> Check:
    """The check, from the least one-sided tail probability times the number of those compared."""
    chance = min(1.0, 2 * tail)
    shown = "below 1e-06" if chance < 1e-6 else number(chance, 2)
    words = f"Under it, data this extreme have probability {shown}."
    if chance >= FALSE_ALARMS:
        typical = "The data are typical of what the prior predicts."
        return Check(
            NAME, "ok", typical if chance > 0.1 else f"The data agree with the prior. {words}"
        )
    remedy = f"Check the units, then change {option('prior')}, or mix it with a vague one."
    return Check(NAME, "flag", f"The data on {subject} conflict with the prior. {words}", remedy)


def tails_against(prior: Distribution, alone: Distribution) -> Floats:
    """Both tails of the data, from what they say `alone`. They are exact for a pivot."""
    return np.array([prob_greater(prior, alone), prob_greater(alone, prior)])


def _together(fit: Estimated, prior: Distribution, alone: Distribution) -> float:
    """Whether the groups lean one way, by Fisher's combination of some of their tails."""
    members = np.linspace(0, alone.size - 1, min(alone.size, _MOST_EXAMINED)).astype(np.intp)
    logs = np.log(_tails(fit, prior, alone, members)).sum(axis=1)
    return float(special.gammaincc(len(members), max(-logs.min(), 0)))


def _suspects(prior: Distribution, alone: Distribution) -> Indices:
    """The members whose data are furthest from the prior, on the scale where both are even."""
    if alone.size <= _MOST_EXAMINED:
        return np.arange(alone.size)
    low, centre, high = alone._link.to_real(central(prior, _ONE_SD).reshape(3, *prior.batch_shape))
    own_low, own, own_high = alone._link.to_real(
        central(alone, _ONE_SD).reshape(3, *alone.batch_shape)
    )
    distance = np.nan_to_num(abs(own - centre) / np.hypot(high - low, own_high - own_low))
    return np.argpartition(-distance.reshape(-1), _MOST_EXAMINED)[:_MOST_EXAMINED]


def _tails(fit: Estimated, prior: Distribution, alone: Distribution, members: Indices) -> Floats:
    """The lower and upper tails. Each category of a multinomial is a binomial against the rest."""
    data, shape = fit.statistics, alone.batch_shape
    prior = prior._broadcast(shape)._take(members)
    if fit.family is not POISSON and not isinstance(data, Trials | Tallies):
        return tails_against(prior, alone._take(members))
    given = (data.counts, data.trials[..., None]) if isinstance(data, Tallies) else None
    counts, sizes = (np.broadcast_to(v, shape).flat[members] for v in given or data.fields.values())
    predictive = (POISSON if fit.family is POISSON else BINOMIAL).predictive(prior, sizes)
    return np.array([predictive.cdf(counts), predictive.sf(counts - 1)])
