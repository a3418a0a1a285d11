"""Pictures of a meta-analysis."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from posterity.analyses.meta import forest
from posterity.analyses.meta.report import Summary
from posterity.analyses.meta.studies import Studies
from posterity.distributions.figures import RegionKind, density_figure
from posterity.distributions.point import Point
from posterity.numerics.arrays import quiet
from posterity.render.description import Table
from posterity.render.figure import Axis, Figure, Figures, Line, Mark, Points, Rule
from posterity.render.words import percent

_MOST_NAMED = 5


def figures_of(
    studies: Studies, table: Table, summary: Summary | None, left_out: Table | None = None
) -> Figures:
    """The figures that are a meta-analysis' own. Some methods give no `summary`."""
    offered: dict[str, Callable[..., Figure]] = {
        "forest": partial(forest.forest, studies, table, summary),
        "funnel": partial(funnel, studies, summary),
    }
    if summary is not None and left_out is not None:
        offered["leave_one_out"] = partial(forest.leave_one_out, studies, left_out, summary)
    if summary is not None and not isinstance(studies.pooling.hyper["mu"], Point):
        offered["mu"] = partial(mu, studies)
    return offered


@quiet
def funnel(studies: Studies, summary: Summary | None) -> Figure:
    """Estimates against their standard errors, with the ranges that the model expects."""
    measure, own = studies.measure, studies.measure.estimates(studies.data)
    is_ratio = measure.back == "exp"
    shown = measure.as_read if is_ratio else np.asarray
    marks: list[Mark] = [Points(shown(own.estimate), own.se)]
    se = np.linspace(0, 1.08 * own.se.max(), 100)
    caption = "Small studies lie low. If they lean to one side, others may be unpublished."
    if summary is not None:
        centre, spreads = summary.population["mu"][1], {"if all studies were alike": 0.0}
        if studies.pooling.population is not None and studies.pooling.regression is None:
            spreads["under the model"] = summary.population["tau"][1]
        score = special.ndtri((1 + studies.level) / 2)
        for i, (label, tau) in enumerate(spreads.items()):
            reach = score * np.hypot(se, tau)
            x = shown(centre + np.concatenate([-reach, [np.nan], reach]))
            y = np.concatenate([se, [np.nan], se])
            marks.append(Line(x, y, dashed=not i, label=label, tone=i or "muted"))
        far = abs(own.estimate - centre) > score * np.hypot(own.se, max(spreads.values()))
        if far.sum() <= _MOST_NAMED:
            marks.append(Points(shown(own.estimate[far]), own.se[far], studies.labels[far]))
        marks.append(Rule("x", float(shown(centre))))
        caption += f" A pair of curves should hold about {percent(studies.level)} of them."
    x_axis = Axis(studies.effect, "log") if is_ratio else Axis(_scale_of_mu(studies))
    y_axis = Axis(f"standard error{' of the log' * is_ratio}", limits=(se[-1], 0.0))
    return Figure("Each study's estimate and its precision", x_axis, y_axis, tuple(marks), caption)


def mu(studies: Studies, region: RegionKind = "central") -> Figure:
    """The average effect's posterior, against its prior."""
    pooling = studies.pooling
    return density_figure(
        {"posterior": pooling.hyper["mu"]},
        f"mu: the pooled {_scale_of_mu(studies)}",
        title="What the data say of mu",
        level=studies.level,
        region=region,
        prior=pooling.prior_of("mu"),
        reference=studies.measure.null,
    )


def _scale_of_mu(studies: Studies) -> str:
    return "logit of " * (studies.measure.back == "expit") + studies.quantity
