"""Joining one metric's grid of statistics to the comparison that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from posterity.analyses.compare import checks
from posterity.analyses.compare.comparison import Comparison, require_usable
from posterity.analyses.compare.counts import EventRate, SuccessRate
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.means import AdjustedMean, Estimate, Mean, RatioOfSums
from posterity.analyses.compare.metric import Doubt, Metric
from posterity.analyses.decision import Rule
from posterity.api.compare.reading import Grid
from posterity.api.compare.settings import shares
from posterity.api.labels import position_of
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import Mask, quiet
from posterity.statistics import Estimates, Events, Moments, Trials
from posterity.statistics.shapes import Pairs, Shape

_METRICS: Mapping[type, type[Metric[Any]]] = {
    Trials: SuccessRate,
    Events: EventRate,
    Shape: Mean,
    Moments: Mean,
    Pairs: RatioOfSums,
    Estimates: Estimate,
}


@dataclass(frozen=True)
class Question:
    """What is asked of one metric.

    Attributes:
        control: The control's label, or None.
        decides: Whether a control is needed, so that the first arm serves if none is named.
        past: A prior on log(1 + lift), and words for it.
    """

    rule: Rule
    control: object = None
    decides: bool = False
    prior: object = None
    lower_is_better: bool = False
    split: object = None
    past: tuple[Distribution, str] | None = None


@quiet
def assemble(grid: Grid, question: Question) -> tuple[Comparison, list[str]]:
    """The comparison, and notes on what was assumed or left out."""
    layout = grid.layout
    kind = _METRICS[type(grid.statistics)]
    if "covariate" in grid.reduced.columns:
        kind = AdjustedMean
    metric = kind(grid.statistics, layout.observed, question.prior)
    notes = require_usable(metric, layout)
    metric.posterior  # noqa: B018  (so that a bad prior fails here)
    control = _control(layout, metric.usable, question, notes)
    doubts = _checks(grid, metric, question, notes)
    comparison = Comparison(
        metric, layout, control, question.rule, question.lower_is_better, checks=doubts
    )
    if control is None or (question.past is None and layout.kind != "segment"):
        return comparison, notes

    from posterity.analyses.compare import effects

    if question.past is None:
        return replace(comparison, shrunk=effects.pool_segments(metric, control)), notes
    shrunk = effects.apply_past(metric, layout, control, *question.past)
    return replace(comparison, shrunk=shrunk), notes


def _control(layout: Layout, usable: Mask, question: Question, notes: list[str]) -> int | None:
    if not question.decides:
        return None
    if question.control is None:
        control = 0
        notes.append(
            f"The first arm, {layout.arms[0]}, is the control; {option('control')} sets it."
        )
    else:
        control = position_of(question.control, layout.arms, "arm")
    if not (usable[:, control] & (usable.sum(axis=1) > 1)).any():
        raise InputError(
            f"No {layout.kind} has both the control, {layout.arms[control]}, and another arm. "
            f"Choose another with {option('control')}, or check the labels."
        )
    return control


def _checks(
    grid: Grid, metric: Metric[Any], question: Question, notes: list[str]
) -> tuple[Doubt, ...]:
    layout, doubts = grid.layout, []
    if isinstance(grid.spread, Pairs):
        doubts.append(checks.spread_doubt(grid.spread, bounded=isinstance(metric, SuccessRate)))
    if question.split is None and not question.decides:
        return tuple(doubts)
    units = grid.spread.count if isinstance(grid.spread, Pairs) else metric.units
    if question.split is not None:
        if units is None:
            raise InputError(
                f"{option('split')} needs a count of the units in each arm, which this outcome "
                "does not give. Leave it out."
            )
        doubts.append(checks.split_doubt(units, shares(question.split, layout), layout.observed))
    elif units is not None:
        cells, reason = checks.nearly_even_split(units, layout.observed)
        notes += [reason.replace("{}", layout.where(cells))] if cells.any() else []
    return tuple(doubts)
