"""What a pooling owes to its prior, judged by refitting it under others."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from posterity.analyses.estimate.conflict import prior_conflict, tails_against, verdict
from posterity.analyses.estimate.unknowns import Estimated
from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.hyperpriors import as_distribution, by_name, is_flat
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.shrink import with_interval
from posterity.errors import AccuracyError, InputError
from posterity.numerics.arrays import Floats, central_levels, quiet
from posterity.render.check import Check
from posterity.statistics import Estimates, Events, Moments, Trials

Refit = Callable[[object], Pooling]
"""Fits the same data under another `prior=`."""

_MOST_WATCHED = 100
_NAMES = ("mean", "concentration", "mu", "sigma", "tau")
_VAGUE = Check(
    "prior conflict", "skipped", "The priors are defaults or flat, too vague to conflict with data."
)


@quiet
def other_priors(groups: Groups) -> list[str | None]:
    """Usual priors: the default, and some that expect more spread or less."""
    pooling, statistics = groups.pooling, groups.statistics
    if pooling.method == "closed form":
        is_counted = isinstance(statistics, Trials | Events) and "typical" not in pooling.hyper
        return [None, "jeffreys"] if is_counted else [None]
    if "tau" in pooling.hyper:
        scale = float(pooling.hyper["tau"]._quantiles(np.array([0.975]))[0])
        if isinstance(statistics, Estimates | Moments) and "typical" not in pooling.hyper:
            scale = float(np.hypot(groups.outcome.raw.std(), _typical_error(statistics)))
        return [None, "flat", f"tau=half-normal({scale:.2g})", f"tau=half-cauchy({scale / 2:.2g})"]
    if "mu" in pooling.hyper:
        return [None]
    has_spread = "concentration" in pooling.hyper
    if isinstance(statistics, Events):
        return [None, "flat", *["concentration=half-cauchy(10)"] * has_spread]
    return [None, "mean=beta(0.5,0.5)", *["gelman", "concentration=half-cauchy(100)"] * has_spread]


def _typical_error(statistics: Estimates | Moments) -> float:
    if isinstance(statistics, Estimates):
        return float(np.median(statistics.se))
    return float(statistics.total().sd / np.sqrt(np.median(statistics.count)))


class Watch:
    """The finding of a pooling: its groups' intervals, and that of their average.

    Of many groups, it follows those at the extremes of the raw values, estimates and volumes.
    """

    @quiet
    def __init__(self, groups: Groups) -> None:
        self._groups, self._watched = groups, np.arange(len(groups.labels))
        if len(self._watched) > _MOST_WATCHED:
            raw = np.where(groups.volume.values > 0, groups.outcome.raw, groups.outcome.raw[0])
            traits = raw, groups.pooling.posterior._mean(), groups.volume.values
            self._watched = np.unique([[x.argmin(), x.argmax()] for x in traits])

    @quiet
    def quantiles(self, pooling: Pooling) -> Floats:
        """Low, median and high for each watched group, and then for any average."""
        levels = central_levels(self._groups.level)
        quantiles = pooling.posterior._take(self._watched)._quantiles(levels)
        if pooling.average is None:
            return quantiles
        return np.column_stack([quantiles, pooling.average._quantiles(levels)])

    def answer(self, quantiles: Floats) -> dict[str, float]:
        """The average with its interval, and the range of the groups' medians."""
        medians, average = quantiles[1, : len(self._watched)], quantiles[:, len(self._watched) :]
        named = dict(zip(("average", "low", "high"), average[[1, 0, 2]].flat, strict=False))
        return named | {"lowest_median": medians.min(), "highest_median": medians.max()}

    @quiet
    def change(self, first: Floats, second: Floats) -> str | None:
        """Says so if an estimate under either prior lies outside its interval under the other."""
        beyond = np.maximum(_outside(first, second[1]), _outside(second, first[1]))
        widths = np.maximum(first[2] - first[0], second[2] - second[0])
        # Neither a plugged-in number nor a rate that is all but zero under both has changed.
        shares = np.where(widths > 0, beyond / widths, 0.0)
        if shares[worst := shares.argmax()] < 0.01:
            return None
        then, now = (
            with_interval(median, low, high, self._groups.level)
            for low, median, high in (first[:, worst], second[:, worst])
        )
        if worst == len(self._watched):
            return f"the average goes from {then} to {now}"
        return f"{self._groups.name(int(self._watched[worst]))} goes from {then} to {now}"


def _outside(quantiles: Floats, x: Floats) -> Floats:
    return np.asarray(np.maximum(quantiles[0] - x, x - quantiles[2]))


def conflict_of_update(groups: Groups, prior: object) -> Check:
    """The check of a prior on the groups' values themselves, as for any conjugate fit."""
    if prior is None or groups.pooling.update is None:
        return _VAGUE
    labels = None if groups.pooling.one_value else groups.labels
    return prior_conflict(Estimated(*groups.pooling.update, None, labels))


@quiet
def conflict(pooling: Pooling, refit: Refit, prior: object, level: float) -> Check:
    """Flag any hyperprior that the user set, under which such data are very unlikely."""
    given = by_name(prior, _NAMES, {"flat": {}, "gelman": {}, "uniform": {}})
    tails: dict[str, tuple[float, Pooling]] = {}
    for name, own in given.items():
        if own is not None and name in pooling.hyper and not is_flat(own):
            with suppress(InputError, AccuracyError):
                plain = refit({key: value for key, value in given.items() if key != name} or None)
                tails[name] = _tail(pooling, plain, name, own), plain
    if not tails:
        return _VAGUE
    name = min(tails, key=lambda name: tails[name][0])
    tail, plain = tails[name]
    check = verdict(tail * len(tails), f"the hyperparameter {name}")
    low, median, high = plain.hyper[name]._quantiles(central_levels(level))
    without = f"Without that prior, {name} is {with_interval(median, low, high, level)}."
    return replace(check, finding=f"{check.finding} {without}")


def _tail(pooling: Pooling, plain: Pooling, name: str, prior: object) -> float:
    """The data's one-sided tail under the prior, from a `plain` fit that is without it.

    If that fit's own prior is proper, the Bayes factor against it bounds the tail, by Markov's
    inequality.
    """
    pooling, plain = pooling.inner or pooling, plain.inner or plain
    if name in plain.improper:
        return float(tails_against(as_distribution(name, prior), plain.hyper[name]).min())
    return float(np.exp(min(pooling.log_evidence - plain.log_evidence, 0.0))) / 2
