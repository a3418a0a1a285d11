"""Pictures of distributions: densities, point masses and the regions that hold most of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.curves import LARGEST, Curve, Span
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_level, quiet
from posterity.render.figure import Axis, Figure, Line, Mark, Points, Rule
from posterity.render.forest import interval_figure
from posterity.render.words import percent

RegionKind = Literal["central", "hpd"]

MOST_CURVES = 8
_REGIONS = {"central": "central interval", "hpd": "highest-density region"}


@quiet
def density_figure(
    curves: Mapping[str, Distribution],
    axis: str,
    *,
    title: str,
    level: float = 0.95,
    region: RegionKind = "central",
    prior: Distribution | None = None,
    prior_name: str = "prior",
    reference: float | None = None,
    percent: bool = False,
) -> Figure:
    """Single distributions on one axis, each with a region shaded. Many are shown as intervals.

    Args:
        curves: By their names in the legend. A lone one called "" has no entry.
        axis: The name of the quantity.
        prior: Drawn in grey where the curves lie, unless it is improper.
        prior_name: Its name in the legend.
        reference: Where to draw a vertical line, which the axis then includes.
        percent: Whether to show 0.25 as 25%.
    """
    level, shaded = as_level(level), region_name(level, region)
    if len(curves) > MOST_CURVES:
        ends = np.array([region_ends(d, level, region) for d in curves.values()])
        low, median, high = ends.T
        caption = f"Dots are medians, and each line spans the {shaded}."
        return interval_figure(
            list(curves), low, median, high, axis,
            title=title, reference=reference, caption=caption, percent=percent,
        )  # fmt: skip
    shapes = {name: Curve(d, _region(d, level, region)) for name, d in curves.items()}
    log = (reference is None or reference > 0) and all(c.needs_log_axis for c in shapes.values())
    span = _span(shapes.values(), reference, log)
    if not log:
        span = _out_to_the_ends(span, [d.support() for d in curves.values()])
    marks: list[Mark] = [] if reference is None else [Rule("x", reference)]
    for tone, (name, shape) in enumerate(shapes.items()):
        marks += shape.marks(span, log, name or None, tone)
    top = _top(marks)
    counts = all(shape.is_stems for shape in shapes.values())
    caption = f"The {shaded} is {'in colour' if counts else 'shaded'}."
    if prior is not None and prior.proper:
        behind = list(Curve(prior, []).marks(span, log, prior_name, "muted"))
        marks = behind + marks
        if top < _top(behind) < 3 * top:  # a taller one would only flatten the posterior
            top = _top(behind)
    elif prior is not None:
        caption += f" The {prior_name} is improper, so it has no curve."
    if log:
        caption += " The axis is logarithmic, and areas are still probabilities."
    x_axis = Axis(axis, "log" if log else "linear", percent=percent, limits=span)
    height = "probability" if counts else "density of the logarithm" if log else "density"
    y_axis = Axis(height, limits=(0, 1.06 * top))
    return Figure(title, x_axis, y_axis, tuple(marks), caption)


def region_name(level: float, region: RegionKind) -> str:
    """Such as "95% central interval"."""
    if region not in tuple(_REGIONS):
        raise InputError(f"region is {region!r}, but it must be 'central' or 'hpd'.")
    return f"{percent(as_level(level))} {_REGIONS[region]}"


def _region(d: Distribution, level: float, region: RegionKind) -> list[Span]:
    if region == "hpd":
        return list(d.hpd(level))
    low, high = d.interval(level)
    return [(float(low), float(high))]


def region_ends(d: Distribution, level: float, region: RegionKind) -> tuple[Floats, Floats, Floats]:
    """The least value of each member's region, its median, and the greatest."""
    if region == "hpd":
        pieces = d.hpd(level)
        return pieces.low, d.median(), pieces.high
    low, high = d.interval(level)
    return low, d.median(), high


def _span(curves: Iterable[Curve], reference: float | None, log: bool) -> Span:
    """The ends of the axis."""
    forward, back = (np.log, np.exp) if log else (np.asarray, np.asarray)
    ends = [end for curve in curves for end in curve.extent(log)]
    ends += [] if reference is None else [float(forward(reference))]
    low, high = np.clip([min(ends), max(ends)], -forward(LARGEST), forward(LARGEST))
    margin = 0.03 * (high - low) or 0.5 * abs(low) or 1.0
    return float(back(low - margin)), float(back(high + margin))


def _out_to_the_ends(span: Span, supports: Sequence[tuple[Floats, Floats]]) -> Span:
    """Show an end of the support that is near, as 0 and 1 often are for a rate."""
    (low, high), first, last = span, float(np.min(supports)), float(np.max(supports))
    near, margin = 0.3 * (high - low), 0.02 * (high - low)
    return (
        first - margin if 0 < low - first + margin < near else low,
        last + margin if 0 < last - high + margin < near else high,
    )


def _top(marks: Sequence[Mark]) -> float:
    """The greatest height worth showing. A density that is infinite at an end is cut off."""
    tops = []
    for mark in marks:
        if isinstance(mark, Points):
            tops.append(mark.y.max(initial=0.0))
        elif isinstance(mark, Line) and len(mark.y) > 1 and not np.isnan(mark.y).any():
            x, y = mark.x, mark.y
            margin = 0.005 * (x[-1] - x[0])
            at_an_end = y.argmax() in (0, len(y) - 1)
            inner = y[(x >= x[0] + margin) & (x <= x[-1] - margin)]
            tops.append(min(y.max(), 1.5 * inner.max(initial=0.0)) if at_an_end else y.max())
    return float(max(tops, default=0.0)) or 1.0
