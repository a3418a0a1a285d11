"""Forest plots: a row for each study, and the pooled effect below them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from posterity.analyses.meta.report import Summary
from posterity.analyses.meta.studies import Studies
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, central_levels, quiet
from posterity.render.description import Table
from posterity.render.figure import Axis, Figure, Intervals, Mark, Rule, evenly
from posterity.render.words import number, percent
from posterity.statistics import Estimates, Trials

_MOST_STUDIES = 100
_SELECTED = 30
_APART = 0.17  # of a row, for each of a study's two intervals
_ENDS = ("low", "median", "high")


@quiet
def forest(studies: Studies, table: Table, summary: Summary | None, ratios: bool = False) -> Figure:
    """Each study's own interval and its shrunken one, the pooled effect, and a new study's.

    With `ratios`, the estimates that were given are logs, and are shown as ratios.
    """
    if ratios and studies.measure.back != "exp":
        if not isinstance(studies.data, Estimates):
            raise InputError("ratios= is for estimates that are logs of ratios. Leave it out.")
        studies = replace(studies, measure=studies.measure._replace(name="ratio", back="exp"))
        summary = summary and replace(summary, measure=studies.measure)
    values = table.arrays
    own, shrunken = _own_intervals(studies), np.array([values[end] for end in _ENDS])
    if studies.measure.back == "exp":
        own, shrunken = np.exp(own), np.exp(shrunken)
    shown, selection = _chosen(own[1])
    own, shrunken, rows = own[:, shown], shrunken[:, shown], np.arange(len(shown), dtype=float)
    apart = 0.0 if studies.pooling.one_value else _APART
    marks: list[Mark] = [Intervals(rows - apart, *own, label="study alone", tone="muted")]
    if apart:
        marks.append(Intervals(rows + apart, *shrunken, label="given the others"))
    overall = {} if summary is None else {"Pooled": summary.pooled}
    if summary is not None and "tau" in summary.population:
        overall["New study"] = summary.prediction
    caption = (
        f"Lines span {percent(studies.level)} intervals, and the numbers beside a study are from "
        f"its own data alone.{selection}"
    )
    title = f"The {studies.effect} in each study{', and pooled' * bool(overall)}"
    return _figure(studies, title, studies.labels[shown], own, marks, overall, caption)


@quiet
def leave_one_out(studies: Studies, table: Table, summary: Summary) -> Figure:
    """The pooled effect without each study."""
    values = table.arrays
    shown, selection = _chosen(values["median"])
    without = np.array([values[end][shown] for end in _ENDS])
    marks = [Intervals(np.arange(len(shown), dtype=float), *without)]
    caption = f"Each line is the {percent(studies.level)} interval without that study.{selection}"
    overall = {"None left out": summary.pooled}
    return _figure(studies, table.title, studies.labels[shown], without, marks, overall, caption)


def _own_intervals(studies: Studies) -> Floats:
    """Confidence intervals (3, studies): Clopper and Pearson's for proportions, or else normal."""
    data, levels = studies.statistics, central_levels(studies.level)
    if isinstance(data, Trials):
        low = np.nan_to_num(special.betaincinv(data.successes, data.failures + 1, levels[0]))
        high = special.betaincinv(data.successes + 1, data.failures, levels[2])
        return np.array([low, studies.outcome.raw, np.nan_to_num(high, nan=1.0)])
    assert isinstance(data, Estimates)
    return np.asarray(data.estimate + special.ndtri(levels)[:, None] * data.se)


def _chosen(centres: Floats) -> tuple[Indices, str]:
    """All the studies, or an even selection of very many, with words for it."""
    if len(centres) <= _MOST_STUDIES:
        return np.arange(len(centres)), ""
    shown = np.argsort(-centres, kind="stable")[evenly(len(centres), _SELECTED)]
    return shown, f" These are {len(shown)} of {len(centres):,}, evenly spaced from high to low."


def _figure(
    studies: Studies,
    title: str,
    labels: NDArray[Any],
    intervals: Floats,
    marks: Sequence[Mark],
    overall: dict[str, Floats],
    caption: str,
) -> Figure:
    """The studies' marks, and after a gap the `overall` intervals, the first as a diamond."""
    measure, gap = studies.measure, [""] * bool(overall)
    below = (
        Intervals(np.array([len(labels) + 1.0 + i]), low, centre, high, diamond=not i, tone=1)
        for i, (low, centre, high) in enumerate(ends[:, None] for ends in overall.values())
    )
    null = [] if measure.null is None else [Rule("x", float(measure.as_read(np.zeros(()))))]
    numbers = _written(np.array([*intervals.T, *overall.values()]))
    numbers[len(labels) : len(labels)] = gap
    count = len(studies.labels)
    heading = studies.heading + f" ({len(labels)} of {count:,})" * (len(labels) < count)
    x = Axis(studies.effect, "log" if measure.back == "exp" else "linear")
    y = Axis(heading, rows=[*map(str, labels), *gap, *overall], beside=numbers)
    return Figure(title, x, y, (*null, *marks, *below), caption)


def _written(intervals: Floats) -> list[str]:
    """Rows of (low, centre, high), to the same decimals wherever those show anything."""
    width = np.median(intervals[:, 2] - intervals[:, 0])
    decimals = int(np.clip(1 - np.floor(np.log10(width / 4)), 0, 15)) if 0 < width < np.inf else 3

    def text(x: float) -> str:
        is_plain = abs(x) < 1e9 and decimals < 9 and (x == 0 or round(x, decimals))
        return (f"{x:,.{decimals}f}" if is_plain else number(x, 2)).replace("-", "−")

    return [
        f"{text(centre)} [{text(low)}, {text(high)}]" if low < high else text(centre)
        for low, centre, high in intervals
    ]
