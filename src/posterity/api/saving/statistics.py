"""Statistics by the name of their kind and their fields, which must obey that kind's rules."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from posterity.api.saving.fields import Fields
from posterity.errors import InputError
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials
from posterity.statistics.arms import TwoArmMoments, TwoArmTrials
from posterity.statistics.arrays import position_in
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.statistics.rules import Rule, count_rules, measurement_rule
from posterity.statistics.shapes import Pairs, Shape
from posterity.statistics.vectors import CategoryCounts, Scatter, Tallies
from posterity.statistics.waits import Waits

AnyStatistic = Statistic | Tallies | Scatter

_KINDS: dict[str, Any] = {
    "trials": Trials,
    "trial_rows": TrialRows,
    "events": Events,
    "event_rows": EventRows,
    "waits": Waits,
    "estimates": Estimates,
    "moments": Moments,
    "third_moments": Shape,
    "paired_moments": Pairs,
    "two_arm_trials": TwoArmTrials,
    "two_arm_moments": TwoArmMoments,
    "category_counts": CategoryCounts,
    "tallies": Tallies,
    "scatter": Scatter,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def store_statistic(statistic: AnyStatistic, place: str) -> dict[str, Any]:
    """Its kind and fields."""
    if type(statistic) not in _NAMES:
        raise InputError(f"{place} is a {type(statistic).__name__}, which cannot be saved.")
    fields = {name: np.asarray(values) for name, values in vars(statistic).items()}
    stored: dict[str, Any] = {"kind": _NAMES[type(statistic)], **fields}
    restore_statistic(Fields(stored, place))  # never write what could not be read
    return stored


def restore_statistic(stored: Fields) -> AnyStatistic:
    """The inverse of `store_statistic`."""
    name = stored.get("kind", str)
    stored.require(name in _KINDS, "kind", f"be one of {', '.join(_KINDS)}")
    kind = _KINDS[name]
    stored.only("kind", *kind.__match_args__)
    if kind is Scatter:
        return _scatter(stored)
    shape = stored.array(kind.__match_args__[0]).shape
    fields = {key: stored.array(key, shape) for key in kind.__match_args__}
    for key, values in fields.items():
        # No estimate at all has an infinite error.
        finite = values.dtype == np.float64 and np.isfinite(values) | (key == "se") & (values > 0)
        stored.require(finite, key, "hold finite floats")
    if kind is Tallies:
        stored.require(len(shape) and shape[-1] > 1, "counts", "have two or more categories")
    _obey(stored, count_rules("counts") if kind is Tallies else kind.field_rules())
    statistic: AnyStatistic = kind(**fields)
    return statistic


def _obey(stored: Fields, rules: Iterable[Rule]) -> None:
    for rule in rules:
        broken = rule.broken_in(stored.values)
        if broken.any():
            place = position_in(broken.shape)(int(broken.argmax()))
            stored.fail(rule.keywords[0], f"keep this rule{place}: {rule.reason.rstrip('.')}")


def _scatter(stored: Fields) -> Scatter:
    count = stored.floats("count")
    _obey(stored, count_rules("count"))
    mean = stored.floats("mean", (*count.shape, None))
    stored.require(mean.shape[-1], "mean", "have a column")
    _obey(stored, [measurement_rule("mean")])
    products = stored.floats("products", mean.shape + mean.shape[-1:])
    squares = np.diagonal(products, 0, -2, -1)
    stored.require(squares >= 0, "products", "have no negative squares")
    scale = np.sqrt(np.where(squares > 0, squares, 1))
    with np.errstate(over="ignore"):
        correlations = products / scale[..., None] / scale[..., None, :]
    stored.require(
        (abs(correlations) < 2).all()
        and np.allclose(correlations, correlations.mT)
        and np.linalg.eigvalsh(correlations) > -1e-6,
        "products",
        "be symmetric and positive semidefinite",
    )
    return Scatter(count, mean, products)
