"""The two ends of the ladder: every group on its own, and all groups as one."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.hierarchy.pooling import Pooling
from posterity.distributions.base import Distribution
from posterity.distributions.joint import Joint
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError, option
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.normal import NORMAL
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.families.poisson import POISSON
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions

# Under each default, the posterior's mode is the maximum-likelihood estimate.
_FAMILIES: dict[type[Statistic], tuple[Family[Any, Any], str]] = {
    Trials: (BINOMIAL, "uniform"),
    Events: (POISSON, "uniform"),
    Estimates: (NORMAL_MEAN, "flat"),
    Moments: (NORMAL, "reference"),
}


def separate(statistics: Statistic, prior: object = None) -> Pooling:
    """No pooling. Each mode is the group's maximum likelihood, or its MAP under a `prior`."""
    if isinstance(statistics, Moments) and prior is None:
        return _separate_means(statistics)
    family, belief = _family_and_prior(statistics, prior)
    posterior, log_evidence = family.update(belief, statistics)
    (groups,) = statistics.batch_shape
    return Pooling(
        posterior=_first_parameter(posterior),
        new_group=None,
        hyper={},
        shrinkage=partial(np.zeros, groups),
        log_evidence=float(log_evidence.sum()),
        improper=() if belief.proper else (f"each {family.parameter}",),
        likelihood=f"{family.likelihood}, separately in each group",
        prior=family.prior_words(belief),
        method="closed form",
        error=float,
        headline="mode",
        best_fit=partial(_maximum_likelihood, statistics, pool=False),
        update=(family, belief, statistics, posterior),
    )


def pooled(statistics: Statistic, prior: object = None) -> Pooling:
    """Complete pooling: one value, which every group shares."""
    family, belief = _family_and_prior(statistics, prior)
    total = statistics.total()
    posterior, log_evidence = family.update(belief, total)
    common, (groups,) = _first_parameter(posterior), statistics.batch_shape
    is_normal = isinstance(statistics, Estimates | Moments)
    name = "mu" if is_normal else "mean"
    improper: tuple[str, ...] = () if belief.proper else (f"the {family.parameter}",)
    if not belief.proper and (shared := family.shared_evidence(belief, total)):
        improper, log_evidence = ("mu", "sigma")[: family.parameters], shared[1]
    # How the total is split among the groups does not depend on the value, so any one will do.
    at = family.mle(total) if is_normal else common._mean()
    split = family.log_likelihood(at, statistics).sum() - family.log_likelihood(at, total)
    return Pooling(
        posterior=common._broadcast((groups,)),
        new_group=common,
        hyper={name: common},
        shrinkage=partial(np.ones, groups),
        log_evidence=float(log_evidence + split),
        improper=improper,
        likelihood=f"{family.likelihood}, the same in every group",
        prior=family.prior_words(belief),
        method="closed form",
        error=float,
        headline="mode",
        one_value=True,
        best_fit=partial(_maximum_likelihood, statistics, pool=True),
        update=(family, belief, total, posterior),
        prior_of={name: _first_parameter(belief) if belief.proper else None}.get,
        predictions=partial(_pooled_predictions, statistics, common),
    )


def _pooled_predictions(statistics: Statistic, common: Distribution) -> "Predictions":
    from posterity.analyses.hierarchy.predictions import predict_pooled

    if isinstance(statistics, Moments):
        if statistics.squares.any():
            statistics = with_pooled_sd(statistics)[0]
        else:
            statistics = Estimates(statistics.mean, statistics.total().sd / statistics.count**0.5)
    return predict_pooled(statistics, common)


def with_pooled_sd(moments: Moments) -> tuple[Estimates, float]:
    """Means with standard errors from the variance within groups, and its degrees of freedom."""
    degrees, squares = float((moments.count - 1).sum()), moments.squares.sum()
    if not squares:
        raise InputError(
            "No group's values vary, so the variance within groups cannot be estimated. Put "
            f"several values in each group with {option('by')}."
        )
    return Estimates(moments.mean, np.sqrt(squares / degrees / moments.count)), degrees


def _maximum_likelihood(statistics: Statistic, *, pool: bool) -> tuple[float, int]:
    """The greatest log likelihood at one end of the ladder, and its number of parameters."""
    family, (groups,) = _FAMILIES[type(statistics)][0], statistics.batch_shape
    best = np.nan_to_num(family.mle(statistics.total() if pool else statistics))
    if isinstance(statistics, Moments) and not pool:
        best[:, 1] = statistics.squares.sum() / statistics.count.sum()
    count = family.parameters + (0 if pool else groups - 1)
    return float(family.log_likelihood(best, statistics).sum()), count


def _separate_means(moments: Moments) -> Pooling:
    """Means are separate, but share their variance as in the hierarchy, so one value is enough."""
    estimates, degrees = with_pooled_sd(moments)
    return Pooling(
        posterior=StudentT(degrees, estimates.estimate, estimates.se),
        new_group=None,
        hyper={},
        shrinkage=partial(np.zeros, moments.batch_shape),
        log_evidence=np.nan,
        improper=("each mean",),
        likelihood="Normal values with a mean for each group, and one unknown sd within groups",
        prior="each mean flat; log sigma flat",
        method="closed form",
        error=float,
        headline="mode",
        shares_sd=True,
        best_fit=partial(_maximum_likelihood, moments, pool=False),
    )


def _family_and_prior(statistics: Statistic, prior: object) -> tuple[Family[Any, Any], Any]:
    family, default = _FAMILIES[type(statistics)]
    return family, family.prior(default if prior is None else prior)


def _first_parameter(posterior: Any) -> Distribution:
    value: Distribution = posterior.marginal("mean") if isinstance(posterior, Joint) else posterior
    return value
