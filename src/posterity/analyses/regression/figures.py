"""Pictures of a regression."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posterity.analyses.regression.profile import Profile
from posterity.analyses.regression.residuals import Residuals, Sample
from posterity.distributions.base import Distribution
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.render.description import Table
from posterity.render.figure import Area, Axis, Figure, Line, Mark, Points, Rule
from posterity.render.forest import interval_figure
from posterity.render.words import percent
from posterity.statistics.products import Products

MOST_ROWS = 30
_BINS = 12
_DEEPEST = 30.0


class Response(NamedTuple):
    """What a model predicts at rows of its design's columns.

    Attributes:
        observation: None where a new row's noise is unknown, or of no interest.
        adjusted: For a sample and the same rows as a profile holds them, and the rows' groups:
            each group's mean response, had the other predictors been as held.
        binned: Whether single rows say too little to be drawn.
    """

    name: str
    mean: Callable[[Floats], Distribution]
    observation: Callable[[Floats], Distribution] | None
    adjusted: Callable[[Sample, Floats, Indices], Floats]
    binned: bool = False


@quiet
def coefficient_figure(
    design: Design, products: Products, table: Table, unit: str, level: float, standardize: bool
) -> Figure:
    """The coefficients' intervals, or the largest if they are many. `table` ends with them."""
    own = {c.name: c.values[-len(design.names) :] for c in table.columns}
    sizes = _sizes(design, products) if standardize else 1.0
    low, high = own["low"] * sizes, own["high"] * sizes
    centre = np.where(np.isfinite(own["mean"]), own["mean"] * sizes, (low + high) / 2)
    shown = np.arange(len(low)) if len(low) <= MOST_ROWS else np.argsort(-abs(centre))[:MOST_ROWS]
    title = "Coefficients" if len(low) <= MOST_ROWS else f"The {MOST_ROWS} largest of {len(low):,}"
    step = "one sd more of a number" if standardize else "one unit more of a number"
    scaled = standardize and not all(variable.is_factor for variable in design.formula.variables)
    return interval_figure(
        own["term"][shown],
        low[shown],
        centre[shown],
        high[shown],
        f"change in {unit}{', for one sd of each number' * scaled}",
        title=title,
        reference=0.0,
        caption=f"Means and {percent(level)} intervals of the change for {step}"
        f"{', or for a level against the average level' * bool(design.factors)}.",
    )


def _sizes(design: Design, products: Products) -> Floats:
    """The sd of each coefficient's column. Levels count as one, and their slopes share an sd."""
    sds = np.sqrt(products.squares[:-1] / products.weight)
    for term, columns in zip(design.formula.terms, design.slices, strict=True):
        if all(variable.is_factor for variable in term):
            sds[columns] = 1.0
        elif any(variable.is_factor for variable in term):
            sds[columns] = np.linalg.norm(sds[columns])
    return np.asarray(sds[abs(design.expansion).argmax(axis=1)])


@quiet
def prediction_figure(
    profile: Profile, response: Response, sample: Sample | None, level: float, points: int
) -> Figure:
    """The response along one predictor, with the data if they are at hand."""
    moving = profile.moving
    held = len({variable.column for variable in profile.design.formula.variables}) > 1
    settings = "".join(f"{name} at {value}, " for name, value in profile.at.items())
    caption = f" Held: {settings}any other predictor at its average." * held
    if moving.is_factor:
        return _by_level(profile, response, level, caption)
    seen = None if sample is None else sample.variables[moving]
    low, high = profile.span() if seen is None else (float(seen.min()), float(seen.max()))
    x = np.linspace(low, high, points)
    defined = np.isfinite(rows := profile.rows(x)).all(axis=1)
    x, rows, marks = x[defined], rows[defined], list[Mark]()
    if response.observation is not None:
        band = response.observation(rows).interval(level)
        marks.append(Area(x, *band, label=f"a new row, {percent(level)}", tone="muted"))
    mean = response.mean(rows)
    marks += [Area(x, *mean.interval(level), label=f"the mean, {percent(level)}")]
    marks += [Line(x, mean.median())]
    if sample is not None and seen is not None:
        marks.append(_data(profile, response, sample, seen, held))
        caption += " The data are adjusted to those values." * held + _sampled(sample, profile)
    title = f"{response.name} along {moving.inner}"
    caption = f"The line is the posterior median of the mean response.{caption}"
    return Figure(title, Axis(moving.inner), Axis(response.name), tuple(marks), caption)


def _by_level(profile: Profile, response: Response, level: float, held: str) -> Figure:
    name = profile.moving.column
    levels = profile.design.factors[name].levels
    mean = response.mean(profile.rows(np.arange(float(len(levels)))))
    low, high = mean.interval(level)
    figure = interval_figure(
        levels,
        low,
        mean.median(),
        high,
        response.name,
        title=f"{response.name} by {name}",
        ranked=len(levels) > MOST_ROWS,
        by=name,
    )
    return replace(figure, caption=f"The mean response, with {percent(level)} intervals.{held}")


def _data(profile: Profile, response: Response, sample: Sample, x: Floats, held: bool) -> Points:
    groups = np.arange(len(x))
    if response.binned:
        groups = _bins(x)
    y = response.adjusted(sample, profile.rows(x), groups)
    label = f"data{', in bins' * response.binned}{', adjusted' * held}"
    return Points(np.bincount(groups, x) / np.bincount(groups), y, label=label, tone=1)


def _bins(x: Floats) -> Indices:
    """Of about equal counts. Equal values share a bin."""
    count = int(np.clip(len(x) // 8, 2, _BINS))
    edges = np.quantile(x, np.arange(1, count) / count)
    return np.unique(np.searchsorted(edges, x), return_inverse=True)[1]


def residual_figure(residuals: Residuals, unit: str, count: float) -> Figure:
    """Each row's leave-one-out residual against its fitted value."""
    fitted = residuals.fitted
    marks: list[Mark] = [Rule("y", 0.0), Points(fitted, residuals.score)]
    caption = "Each row's distance from what the other rows predict. Curves and funnels are faults."
    if len(fitted) >= 50 and np.ptp(fitted):
        groups = _bins(fitted)
        x, y = (np.bincount(groups, own) for own in (fitted, residuals.standardised))
        marks.append(Line(x / np.bincount(groups), y / np.bincount(groups), label="mean", tone=1))
    if len(fitted) < count:
        caption += f" These are {len(fitted):,} rows drawn at random."
    x_axis, y_axis = (
        Axis(f"{unit}, as the other rows predict it"),
        Axis("leave-one-out residual, in sds"),
    )
    return Figure("Residuals", x_axis, y_axis, tuple(marks), caption)


def evidence_figure(x: Floats, scores: Mapping[str, Floats | None], curved: str | None) -> Figure:
    """Scores by the degree of a polynomial in `curved`, or else by the ridge's strength."""
    marks, lowest = list[Mark](), 0.0
    for tone, (name, values) in enumerate(scores.items()):
        if values is not None and (finite := np.isfinite(values)).any():
            gaps = values[finite] - values[finite].max()
            marks += [Line(x[finite], gaps, dashed=tone > 0, label=name, tone=tone)]
            marks += [Points(x[finite], gaps, tone=tone)]
            lowest = min(lowest, gaps.min())
    return Figure(
        f"Evidence by {'degree' if curved else 'strength'}",
        Axis(f"degree in {curved}") if curved else Axis("ridge strength", "log"),
        Axis("log score, less its best", limits=(-_DEEPEST, 1) if lowest < -_DEEPEST else None),
        tuple(marks),
        "Higher is better. A gap of 2.3 in the evidence is a Bayes factor of 10.",
    )


def _sampled(sample: Sample, profile: Profile) -> str:
    count = len(sample.values)
    return f" The data are {count:,} rows drawn at random." * (count < profile.products.count)
