"""Pictures of a comparison."""

from dataclasses import replace

import numpy as np

from posterity.analyses.compare import contrasts
from posterity.analyses.compare.tables import Tables
from posterity.distributions.figures import RegionKind, density_figure
from posterity.distributions.pairs import difference
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.figure import Area, Axis, Bars, Figure, Line, Mark, Points, Rule
from posterity.render.forest import interval_figure

_MOST_CURVES = 6
_MOST_BARS = 30


@quiet
def arms(tables: Tables, region: RegionKind) -> Figure:
    """Each arm's posterior: as curves if they are few, and otherwise as intervals."""
    layout, metric = tables.comparison.layout, tables.comparison.metric
    title = f"Each arm's {metric.noun}"
    if layout.rows is None and len(layout.arms) <= _MOST_CURVES:
        curves = {str(label): metric.posterior[0, arm] for arm, label in enumerate(layout.arms)}
        return density_figure(
            curves, tables.quantity, title=title, level=tables.level, region=region
        )
    _require_central(region)
    quantiles = metric.posterior._quantiles(tables.levels)
    return _intervals(tables, quantiles, metric.usable, tables.quantity, title)


@quiet
def effect(tables: Tables, name: str, region: RegionKind) -> Figure:
    """Each challenger's "lift" or "difference" against the control."""
    comparison, against = tables.comparison, tables.comparison.contrasts
    labels, control, is_lift = comparison.layout.arms, against.control, name == "lift"
    title = f"The {name} against {comparison.layout.name(control)}"
    axis = f"{name} in {tables.quantity}"
    cells = against.has_lift if is_lift else against.challengers
    if comparison.layout.rows is None and cells.sum() <= _MOST_CURVES:
        combine, arms = (contrasts.lift, against.arms) if is_lift else (difference, against.centred)
        curves = {
            str(labels[arm]): combine(arms[0, arm], arms[0, control])
            for arm in np.flatnonzero(cells)
        }
        figure = density_figure(
            curves, axis, title=title, level=tables.level, region=region, reference=0.0
        )
        if len(labels) <= _MOST_CURVES:  # each arm keeps its colour from the figure of all arms
            tones = dict(enumerate(np.flatnonzero(cells).tolist()))
            marks = (
                m if m.tone == "muted" else replace(m, tone=tones[m.tone]) for m in figure.marks
            )
            figure = replace(figure, marks=tuple(marks))
    else:
        _require_central(region)
        figure = _intervals(tables, tables.quantiles(name), cells, axis, title, reference=0.0)
    margin = None if is_lift else comparison.rule.margin
    edges = (
        (Rule("x", -margin, tone=5, label="margin"), Rule("x", margin, tone=5)) if margin else ()
    )
    return replace(figure, x=replace(figure.x, percent=is_lift), marks=(*figure.marks, *edges))


def _require_central(region: RegionKind) -> None:
    if region != "central":
        raise InputError(
            "With many arms or rows, this figure shows central intervals. Leave out region."
        )


def _intervals(
    tables: Tables,
    quantiles: Floats,
    cells: Mask,
    axis: str,
    title: str,
    reference: float | None = None,
) -> Figure:
    layout = tables.comparison.layout
    (median, low, high), (rows, arms) = quantiles[:, cells], np.nonzero(cells)
    names, label = layout.arms[arms].astype(str), tables.heading("by", "arm")
    if layout.rows is not None:
        alone = len(set(arms.tolist())) == 1
        names = (
            layout.rows[rows].astype(str) if alone else layout.rows[rows].astype(str) + ", " + names
        )
        label = tables.row_heading if alone else f"{tables.row_heading}, {label}"
    caption = f"Posterior medians and {100 * tables.level:g}% intervals."
    ranked = layout.rows is None or len(names) > 2 * _MOST_BARS
    return interval_figure(
        names, low, median, high, axis, title=title, reference=reference, ranked=ranked,
        caption=caption, by=f"{label}, ranked" if ranked else label,
    )  # fmt: skip


def best(tables: Tables) -> Figure:
    """Each arm's probability of being best; of many rows, that of each one's leader."""
    comparison = tables.comparison
    layout, chances = comparison.layout, np.nan_to_num(comparison.ranking.prob_best)
    x = Axis("probability of being best", percent=True, limits=(0.0, 1.0))
    title = (
        f"Which arm has the {'low' if comparison.lower_is_better else 'high'}est {tables.quantity}"
    )
    if layout.rows is None:
        shown = np.argsort(-chances[0], kind="stable")[:_MOST_BARS]
        y = Axis(tables.heading("by", "arm"), rows=layout.arms[shown].astype(str).tolist())
        some = f", for the likeliest {_MOST_BARS}" if len(layout.arms) > _MOST_BARS else ""
        bars = Bars(np.arange(len(shown), dtype=float), chances[0, shown])
        return Figure(title, x, y, (bars,), f"The probability that each arm is the best{some}.")
    is_coloured = len(layout.arms) <= _MOST_CURVES
    order = np.lexsort((-chances.max(axis=1), comparison.leader * is_coloured))
    leaders, highest, rows = (
        comparison.leader[order],
        chances.max(axis=1)[order],
        np.arange(len(order), dtype=float),
    )
    marks: list[Mark] = [Points(highest, rows)]
    if is_coloured:
        led = ((arm, layout.name(arm), leaders == arm) for arm in np.unique(leaders).tolist())
        marks = [
            Points(highest[at], rows[at], label=f"{name} leads", tone=arm) for arm, name, at in led
        ]
    y = Axis(tables.row_heading, rows=layout.rows[order].astype(str).tolist())
    caption = f"The probability that the leading arm of each {layout.kind} is its best, in order."
    return Figure(title, replace(x, limits=(0.0, 1.02)), y, tuple(marks), caption)


@quiet
def course(tables: Tables) -> Figure:
    """The leading challengers' lifts, or else their differences, at the end of each date."""
    comparison, against = tables.comparison, tables.comparison.contrasts
    labels, dates = comparison.layout.arms, comparison.layout.rows
    assert dates is not None
    name = "lift" if against.has_lift[-1].any() else "difference"
    median, low, high = tables.quantiles(name)
    try:
        days, axis = dates.astype(str).astype(float), tables.row_heading
    except ValueError:
        days = np.arange(1.0, len(dates) + 1)
        axis = f"{tables.row_heading}, from 1 ({dates[0]}) to {len(dates)} ({dates[-1]})"
    marks: list[Mark] = [Rule("y", 0.0)]
    leading = np.argsort(-np.nan_to_num(against.prob_better[-1], nan=-1))[:_MOST_CURVES]
    for tone, arm in enumerate(leading[against.challengers[-1, leading]]):
        marks.append(Area(days, low[:, arm], high[:, arm], tone=tone))
        marks.append(Line(days, median[:, arm], label=str(labels[arm]), tone=tone))
    return Figure(
        f"The {name} against {comparison.layout.name(against.control)} over time",
        Axis(axis),
        Axis(f"{name} in {tables.quantity}", percent=name == "lift"),
        tuple(marks),
        f"The median and {100 * tables.level:g}% interval from all data up to each date.",
    )
