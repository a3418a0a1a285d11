"""Pictures of pooled groups and of their population."""

from dataclasses import replace

import numpy as np
from scipy import special

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.shrink import estimates_of
from posterity.distributions.figures import RegionKind, density_figure
from posterity.families.pseudo_data import MEANS, RATES, pseudo_data_for
from posterity.numerics.arrays import Floats, as_whole, quiet
from posterity.render.description import Table
from posterity.render.figure import Axis, Figure, Line, Mark, Points, Rule
from posterity.render.forest import interval_figure
from posterity.render.words import percent
from posterity.statistics import Moments

_MOST_NAMED = 12
_SPREADS = {
    "concentration": "concentration: how alike the groups are",
    "tau": "tau: the sd between groups",
    "sigma": "sigma: the sd within groups",
}


def intervals(groups: Groups, table: Table, top: int | None = None) -> Figure:
    """Every group's interval in order, or only those of the `top` few."""
    values = table.arrays
    estimates = estimates_of(values, groups.pooling.headline)
    rows = slice(None) if top is None else np.argsort(-estimates)[: as_whole(top, "top")]
    average = _average(groups)
    figure = interval_figure(
        groups.labels[rows],
        values["low"][rows],
        estimates[rows],
        values["high"][rows],
        groups.quantity,
        title=f"Each {groups.heading}, from the highest estimate down",
        raw=values["raw"][rows] if len(estimates[rows]) <= 50 else None,
        reference=average,
        ranked=True,
        caption=f"Each line spans a {percent(groups.level)} interval.",
        by=groups.heading,
    )
    return _with_rule_named(figure, average, "average")


def shrinkage(groups: Groups, table: Table) -> Figure:
    """Each group's estimate against its raw value."""
    values = table.arrays
    raw, estimates = values["raw"], estimates_of(values, groups.pooling.headline)
    ends = np.array([np.fmin.reduce(raw, initial=np.inf), np.fmax.reduce(raw, initial=-np.inf)])
    marks: list[Mark] = [Line(ends, ends, dashed=True, label="no pooling", tone="muted")]
    if (average := _average(groups)) is not None:
        marks.append(Rule("y", average, label="average"))
    return Figure(
        "Raw and shrunken estimates",
        Axis(f"raw {groups.quantity}"),
        Axis(f"estimated {groups.quantity}"),
        (*marks, Points(raw, estimates, _few_names(groups))),
        "The less data a group has, the further it moves from the diagonal.",
    )


@quiet
def funnel(groups: Groups) -> Figure:
    """Raw values against volume, with the ranges that chance and the model lead one to expect."""
    pooling, (name, sizes), raw = groups.pooling, groups.volume, groups.outcome.raw
    seen = sizes[sizes > 0] if sizes.any() else np.ones(1)
    at = np.geomspace(seen.min() / 1.5, seen.max() * 1.5, 200)
    marks: list[Mark] = [Points(sizes, raw, _few_names(groups))]
    caption, shown = "Small groups scatter most, by chance alone.", raw[sizes > 0]
    if (average := _average(groups)) is not None:
        truths = {"if all groups were alike": np.full(2, average)}
        if pooling.population is not None and pooling.regression is None:
            truths["under the model"] = np.array(pooling.population.interval(groups.level))
        for i, (label, ends) in enumerate(truths.items()):
            low, high = _expected_range(groups, at, average, ends)
            x, y = np.concatenate([at, [np.nan], at]), np.concatenate([low, [np.nan], high])
            marks.append(Line(x, y, dashed=not i, label=label, tone=i or "muted"))
            shown = np.append(shown, [low[-1], high[-1]])
        marks.append(Rule("y", average))
        caption = f"About {percent(groups.level)} of groups should lie between a pair of curves."
    # The curves flare without bound toward small groups, so they do not set the axis.
    margin = 0.08 * np.ptp(shown) if len(shown) else 0.0
    limits = (shown.min() - margin, shown.max() + margin) if margin else None
    x_axis, y_axis = Axis(name, "log"), Axis(f"raw {groups.quantity}", limits=limits)
    return Figure("Raw values against volume", x_axis, y_axis, tuple(marks), caption)


def _expected_range(groups: Groups, sizes: Floats, centre: float, truths: Floats) -> Floats:
    """The true values' range, widened by noise on the scale where that does not depend on them."""
    statistics, kind = groups.statistics, pseudo_data_for(groups.statistics)
    sd: Floats | float = 1.0
    if isinstance(statistics, Moments):
        sd = statistics.sd_within if statistics.count.max() > 1 else statistics.total().sd
    middle = kind.stabilise(np.array(centre))
    noise = special.ndtri((1 + groups.level) / 2) * sd / np.sqrt(sizes)
    ends = middle + np.array([[-1], [1]]) * np.hypot(
        kind.stabilise(truths)[:, None] - middle, noise
    )
    if kind is not MEANS:
        ends = np.clip(ends, 0, np.pi if kind is RATES else np.inf)
    return kind.restore(ends)


def hyperparameter(groups: Groups, name: str, region: RegionKind = "central") -> Figure:
    """One hyperparameter's posterior, against its prior."""
    pooling = groups.pooling
    axis = _SPREADS.get(name, f"overall {groups.quantity}")
    if "typical" in pooling.hyper and name != "typical":
        axis = f"{_SPREADS.get(name, name)}, on the transformed scale"
    return density_figure(
        {"posterior": pooling.hyper[name]},
        axis,
        title=f"What the data say of {name}" if name in _SPREADS else "The groups' average",
        level=groups.level,
        region=region,
        prior=pooling.prior_of(name),
    )


def population(groups: Groups, region: RegionKind = "central") -> Figure:
    """The true value of a group not yet seen."""
    assert groups.pooling.population is not None
    where = "of groups" if groups.pooling.regression is None else "at average covariates"
    return density_figure(
        {"": groups.pooling.population},
        f"true {groups.quantity}",
        title=f"The population {where}",
        level=groups.level,
        region=region,
    )


def one_group(groups: Groups, position: int, region: RegionKind = "central") -> Figure:
    """A group's posterior, between its raw value and the population."""
    pooling, raw = groups.pooling, float(groups.outcome.raw[position])
    figure = density_figure(
        {"posterior": pooling.posterior[position]},
        f"true {groups.quantity}",
        title=f"The posterior of {groups.name(position)}",
        level=groups.level,
        region=region,
        prior=pooling.population if pooling.regression is None else None,
        prior_name="population",
        reference=None if np.isnan(raw) else raw,
    )
    return _with_rule_named(figure, raw, "raw")


def coefficients(groups: Groups, table: Table) -> Figure:
    """The covariates' effects, without the intercept."""
    term, low, median, high = (table.arrays[k][1:] for k in ("term", "low", "median", "high"))
    assert groups.pooling.regression is not None
    return interval_figure(
        term,
        low,
        median,
        high,
        f"effect on a group's expected {groups.pooling.regression.scale}",
        title="The covariates' effects",
        reference=0.0,
        caption=f"Each line spans a {percent(groups.level)} interval, in the covariate's units.",
    )


def _average(groups: Groups) -> float | None:
    average = groups.pooling.average
    return None if average is None else float(average.median())


def _with_rule_named(figure: Figure, value: float | None, label: str) -> Figure:
    first, *rest = figure.marks
    if isinstance(first, Rule) and first.value == value:
        return replace(figure, marks=(replace(first, label=label), *rest))
    return figure


def _few_names(groups: Groups) -> list[str] | None:
    return list(map(str, groups.labels)) if len(groups.labels) <= _MOST_NAMED else None
