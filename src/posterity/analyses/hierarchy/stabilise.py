"""Variance-stabilising transforms, which let Gaussian shrinkage serve for other outcomes.

If a raw mean x of n units has variance V(θ) / n, then z = g(x) with g = ∫ V^(-1/2) has a variance
near 1 / n whatever θ is (Bartlett 1947).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.analyses.outcomes import outcome_of
from posterity.distributions.maps import Map
from posterity.distributions.stabilised import transformed_back
from posterity.distributions.variance_maps import derived_map
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials

_FEW_EVENTS = 5


def _sine(z: Floats) -> Floats:
    return np.asarray(np.sin(np.clip(z / 2 + np.pi / 4, 0, np.pi / 2)) ** 2)


def _arcsine(x: Floats) -> Floats:
    return np.asarray(2 * np.arcsin(np.sqrt(x)) - np.pi / 2)


def _log_sine_slope(z: Floats) -> Floats:
    return np.log(np.cos(np.clip(z, -np.pi / 2, np.pi / 2)) / 2)


def _square(z: Floats) -> Floats:
    return (np.maximum(z, 0) / 2) ** 2


def _root(x: Floats) -> Floats:
    return 2 * np.sqrt(x)


def _log_square_slope(z: Floats) -> Floats:
    return np.log(np.maximum(z, 0) / 2)


class _Named(NamedTuple):
    formula: str
    back: Map
    outcomes: tuple[type[Statistic], ...]


_NAMED = {
    "arcsine": _Named("arcsin(2x - 1)", Map("sine", _sine, _arcsine, _log_sine_slope), (Trials,)),
    "sqrt": _Named(
        "2 sqrt(x)", Map("square", _square, _root, _log_square_slope), (Events, Moments)
    ),
    "log": _Named("log(x)", Map("exp", np.exp, np.log, np.positive), (Moments,)),
}
NATURAL: dict[type[Statistic], str] = {Trials: "arcsine", Events: "sqrt"}
"""The transform that suits each kind of count."""


def stabilised(
    statistics: Statistic, transform: object, pool: Callable[[Statistic], Pooling]
) -> Pooling:
    """Transform the groups, `pool` them as normal estimates, and carry the result back.

    Args:
        statistics: Rates, counts or measurements. For measurements V need only be proportional to
            the variance, since its multiple is estimated within the groups.
        transform: "arcsine", "sqrt", "log", or the function V.
        pool: Any method for normal outcomes.
    """
    raw = outcome_of(statistics, {}).raw
    formula, back = _transform(statistics, transform, raw)
    z = back.inverse(raw)
    if not (finite := np.isfinite(z)).all():
        raise InputError(
            f"The transform {formula} has no value at {raw[finite.argmin()]:g}, the raw estimate "
            f"of the group at position {finite.argmin()}. Leave out {option('transform')}."
        )
    if isinstance(statistics, Moments):
        squares = statistics.squares * np.exp(-2 * back.log_slope(z))
        pooling = pool(Moments(statistics.count, z, np.where(statistics.squares > 0, squares, 0)))
    else:
        _, sizes = statistics.fields.values()
        pooling = pool(Estimates(z, sizes**-0.5))
    pooling = replace(pooling, notes=pooling.notes + _doubts(statistics))
    return _carried_back(pooling, formula, back)


def _transform(statistics: Statistic, transform: Any, raw: Floats) -> tuple[str, Map]:
    if isinstance(statistics, Estimates):
        raise InputError(
            "Estimates with standard errors have no variance to stabilise. "
            f"Leave out {option('transform')}."
        )
    if np.isnan(raw).any():
        raise InputError(
            f"The group at position {np.isnan(raw).argmax()} has no data, and so no raw estimate "
            f"to transform. Remove it, or leave out {option('transform')}."
        )
    if callable(transform):
        low = -np.inf if isinstance(statistics, Moments) else 0.0
        high = 1.0 if isinstance(statistics, Trials) else np.inf
        return "the integral of V(x)^(-1/2)", derived_map(transform, raw, low, high)
    suitable = [name for name, named in _NAMED.items() if type(statistics) in named.outcomes]
    if transform not in suitable:
        choices = " or ".join(option("transform", name) for name in suitable)
        raise InputError(
            f"{option('transform', transform)} is not a transform for this outcome. Use {choices}, "
            "or in Python the variance as a function of the mean."
        )
    return _NAMED[transform][:2]


def _doubts(statistics: Statistic) -> tuple[str, ...]:
    if isinstance(statistics, Trials):
        counts = np.minimum(statistics.successes, statistics.failures)
    elif isinstance(statistics, Events):
        counts = statistics.events
    else:
        return ()
    if not (few := np.count_nonzero(counts < _FEW_EVENTS)):
        return ()
    return (
        f"In {few:,} of the {len(counts):,} groups a count is below {_FEW_EVENTS}, where the "
        "transformed value is biased and far from normal. Full Bayes needs no transform.",
    )


def _carried_back(pooling: Pooling, formula: str, back: Map) -> Pooling:
    carry, hyper = partial(transformed_back, back=back), pooling.hyper
    makers = {"typical": partial(carry, hyper["mu"])} if "mu" in hyper else {}
    makers |= {name: partial(hyper.__getitem__, name) for name in hyper}
    return replace(
        pooling,
        posterior=carry(pooling.posterior),
        new_group=None if pooling.new_group is None else carry(pooling.new_group),
        hyper=Hyperparameters(makers),
        regression=pooling.regression and replace(pooling.regression, back=back),
        likelihood=f"{pooling.likelihood}, after each raw estimate x is replaced by {formula}",
        log_evidence=np.nan,
        improper=(),
        headline="median",
        best_fit=None,
        inner=pooling,
    )
