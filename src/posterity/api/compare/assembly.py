"""Joining one metric's grid of statistics to the comparison that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from posterity.analyses.compare import doubts
from posterity.analyses.compare.comparison import Comparison, require_usable
from posterity.analyses.compare.counts import EventRate, SuccessRate
from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.means import Estimate, Mean
from posterity.analyses.compare.metric import Metric, OwnPrior
from posterity.analyses.compare.paired import AdjustedMean, RatioOfSums
from posterity.analyses.compare.readings import verdicts
from posterity.analyses.decision import Rule
from posterity.api.compare import hinges
from posterity.api.compare.grid import Grid
from posterity.api.compare.settings import likely_control, names_control, priors, shares, unwrapped
from posterity.api.labels import position_of
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import Indices, Mask, quiet
from posterity.render.words import percent
from posterity.statistics import Estimates, Moments, Statistic
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.statistics.shapes import Pairs, Shape

if TYPE_CHECKING:
    from posterity.analyses.compare.effects import Shrunk

_METRICS: Mapping[type, type[Metric[Any]]] = {
    TrialRows: SuccessRate,
    EventRows: EventRate,
    Shape: Mean,
    Moments: Mean,
    Pairs: RatioOfSums,
    Estimates: Estimate,
}
_MANY_LEFT_OUT = 0.2


@dataclass(frozen=True)
class Question:
    """What is asked of one metric.

    Attributes:
        control: The control's label, or None.
        decides: Whether a control is needed, so that the first arm serves if none is named.
        past: A prior on log(1 + lift), and words for it.
        empty: What the user said an empty cell means, if anything.
    """

    rule: Rule
    control: object = None
    decides: bool = False
    prior: object = None
    control_prior: object = None
    lower_is_better: bool = False
    split: object = None
    past: tuple[Distribution, str] | None = None
    guardrails: Mapping[str, Comparison] = field(default_factory=dict)
    empty: object = None
    is_guardrail: bool = False


@quiet
def assemble(grid: Grid, question: Question) -> tuple[Comparison, list[str]]:
    """The comparison, and notes on what was assumed or left out."""
    layout = grid.layout
    kind = _METRICS[type(grid.statistics)]
    if "covariate" in grid.reduced.columns:
        kind = AdjustedMean
    metric = kind(grid.statistics, layout.observed, *priors(question.prior, layout))
    notes = require_usable(metric, layout)
    _check_units(metric, question.rule)
    control = _control(layout, metric.usable, question, notes)
    if control is not None and question.control_prior is not None:
        others = (own for own in metric.own_priors if own.arm != control)
        borrowed = OwnPrior(control, layout.arms[control], unwrapped(question.control_prior))
        metric = replace(metric, own_priors=(*others, borrowed))
    metric.posterior  # noqa: B018  (so that a bad prior fails here)
    shrunk = None if control is None else _shrunk(metric, layout, control, question)
    rule, lower, guardrails = question.rule, question.lower_is_better, question.guardrails
    checks, cautions = _doubts(grid, metric, question)
    fit = Comparison(metric, layout, control, rule, lower, shrunk, checks, cautions, guardrails)
    return _with_hinges(fit, grid, question), notes


def _with_hinges(fit: Comparison, grid: Grid, question: Question) -> Comparison:
    """The comparison, with doubts about a verdict that another fair reading would not give."""

    def judge(statistics: Statistic | None) -> Indices:
        if statistics is None:
            return verdicts(fit, question.is_guardrail)
        metric, control = replace(fit.metric, statistics=statistics), fit.control
        shrunk = None if control is None else _shrunk(metric, fit.layout, control, question)
        return verdicts(replace(fit, metric=metric, shrunk=shrunk), question.is_guardrail)

    found: list[Doubt] = []
    cautions = _left_out(grid) if question.empty is None else ()
    for caution in cautions:
        for doubt in hinges.on_empty_cells(grid, fit, judge, question.split, caution):
            if doubt.cells.any():
                found, cautions = [*found, doubt], ()
    # Randomised arms share their swings, so these withhold nothing.
    cautions += tuple(doubt for doubt in hinges.on_swings(grid, fit, judge) if doubt.cells.any())
    if not found and not cautions:
        return fit
    return replace(fit, checks=(*fit.checks, *found), cautions=fit.cautions + cautions)


def _shrunk(
    metric: Metric[Any], layout: Layout, control: int, question: Question
) -> "Shrunk | None":
    if question.past is not None:
        from posterity.analyses.compare.past import apply_past

        return apply_past(metric, layout, control, *question.past)
    if layout.kind == "segment":
        from posterity.analyses.compare.segments import pool_segments

        return pool_segments(metric)
    return None


def _left_out(grid: Grid) -> tuple[Doubt, ...]:
    """Exports often leave a cell empty for a user who did nothing, which changes the question."""
    share = 1 - grid.reduced.rows_used / grid.reduced.rows_read
    if share < _MANY_LEFT_OUT or grid.reduced.rows_used <= grid.layout.observed.sum():
        return ()
    reason = f"Only {percent(1 - share)} of the rows are compared."
    remedy = (
        "If an empty cell means zero, as for a user who bought nothing, give "
        f"{option('empty', 'zero')} (in a further metric, empty=zero): the answer may change. "
        f"If such rows do not count, give {option('empty', 'omit')}."
    )
    return (Doubt(grid.layout.observed, reason, remedy, "empty cells"),)


def _check_units(metric: Metric[Any], rule: Rule) -> None:
    for name, size in (("margin", rule.margin), ("max_loss", rule.max_loss)):
        if isinstance(metric, SuccessRate) and size is not None and size >= 1:
            raise InputError(
                f"{option(name, size)} is a difference between rates, so it must be below 1. "
                "Write 0.01 for one percentage point."
            )


def _control(layout: Layout, usable: Mask, question: Question, notes: list[str]) -> int | None:
    if not question.decides:
        return None
    if question.control is None:
        control = likely_control(layout.arms)
        name = layout.name(control)
        which = name if names_control(layout.arms[control]) else f"the first arm, {layout.arms[0]}"
        notes.append(f"The control is taken to be {which}; {option('control')} names another.")
    else:
        control = position_of(question.control, layout.arms, "arm")
    if not (usable[:, control] & (usable.sum(axis=1) > 1)).any():
        raise InputError(
            f"No {layout.kind} has both the control, {layout.arms[control]}, and another arm. "
            f"Choose another with {option('control')}, or check the labels."
        )
    return control


def _doubts(
    grid: Grid, metric: Metric[Any], question: Question
) -> tuple[tuple[Doubt, ...], tuple[Doubt, ...]]:
    """Those that would stop a winner from being named, and those that would earn a note."""
    layout, rows = grid.layout, grid.unit_rows
    spread = () if rows is None else (doubts.spread_doubt(rows),)
    if question.split is None and not question.decides:
        return spread, ()
    units = metric.units if rows is None else rows.rows
    if question.split is None:
        return spread, () if units is None else (doubts.nearly_even_split(units, layout.observed),)
    if units is None:
        raise InputError(
            f"{option('split')} needs a count of the units in each arm, which this outcome "
            "does not give. Leave it out."
        )
    return (*spread, doubts.split_doubt(units, shares(question.split, layout), layout.observed)), ()
