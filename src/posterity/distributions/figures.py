"""Pictures of distributions: densities, point masses and the regions that hold most of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_level, quiet
from posterity.render.figure import Area, Axis, Figure, Line, Mark, Points, Rule, Tone
from posterity.render.forest import interval_figure
from posterity.render.words import number, percent

RegionKind = Literal["central", "hpd"]
Span = tuple[float, float]

MOST_CURVES = 8
_REGIONS = {"central": "central interval", "hpd": "highest-density region"}
_SCORES = np.linspace(-3.2, 3.2, 17)  # normal scores of the quantiles that place the points
_POINTS_PER_GAP = 12
_MOST_STEMS = 120
_LOG_AXIS_SKEW = 25  # how many times longer than the lower arm an upper one needs a log axis


@quiet
def density_figure(
    curves: Mapping[str, Distribution],
    axis: str,
    *,
    title: str,
    level: float = 0.95,
    region: RegionKind = "central",
    prior: Distribution | None = None,
    reference: float | None = None,
    percent: bool = False,
) -> Figure:
    """Single distributions on one axis, each with a region shaded. Many are shown as intervals.

    Args:
        curves: By their names in the legend. A lone one called "" has no entry.
        axis: The name of the quantity.
        prior: Drawn in grey where the curves lie, unless it is improper.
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
    levels = special.ndtr(_SCORES)
    quantiles = [d.ppf(levels) for d in curves.values()]
    regions = [_region(d, level, region) for d in curves.values()]
    log = (reference is None or reference > 0) and all(map(_needs_log, curves.values(), quantiles))
    span = _span(quantiles, regions, reference, log)
    marks: list[Mark] = [] if reference is None else [Rule("x", reference)]
    for tone, (name, d) in enumerate(curves.items()):
        x = _grid(d, quantiles[tone], regions[tone], span, log)
        marks += _marks(d, x, regions[tone], log, name or None, tone)
    top = _top(marks)
    counts = all(d._discrete for d in curves.values())
    caption = f"The {shaded} is {'in colour' if counts else 'shaded'}."
    if prior is not None and prior.proper:
        x = _grid(prior, prior.ppf(levels), [], span, log)
        behind = list(_marks(prior, x, [], log, "prior", "muted"))
        marks, top = behind + marks, max(top, min(_top(behind), 3 * top))
    elif prior is not None:
        caption += " The prior is improper, so it has no curve."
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


def _needs_log(d: Distribution, quantiles: Floats) -> bool:
    """Whether a long upper tail would squeeze most of a positive quantity against zero."""
    low, median, high = quantiles[[3, 8, 13]]
    return bool(not d._discrete and quantiles[0] > 0 and high > _LOG_AXIS_SKEW * median > low)


def _span(
    quantiles: Sequence[Floats], regions: Sequence[list[Span]], reference: float | None, log: bool
) -> Span:
    """The axis: each region with its tails, as far as they leave the region room to be seen."""
    forward, back = (np.log, np.exp) if log else (np.asarray, np.asarray)
    ends = [] if reference is None else [forward(reference)]
    for values, region in zip(quantiles, regions, strict=True):
        z = forward(values)
        inner = np.concatenate([z[[3, -4]], forward(np.ravel(region))])
        inner = inner[np.isfinite(inner)]
        low, high = inner.min(initial=z[8]), inner.max(initial=z[8])
        reach = 0.4 * (high - low) or np.inf
        ends += [min(low, max(z[0], low - reach)), max(high, min(z[-1], high + reach))]
    low, high = np.clip([min(ends), max(ends)], *((-690, 690) if log else (-1e300, 1e300)))
    margin = 0.03 * (high - low) or 0.5 * abs(low) or 1.0
    return float(back(low - margin)), float(back(high + margin))


def _grid(d: Distribution, quantiles: Floats, region: list[Span], span: Span, log: bool) -> Floats:
    """Where to evaluate: across the axis, and more closely where the probability is."""
    even = (np.geomspace if log else np.linspace)(*span, 240)
    if d._discrete:
        return _values_taken(d, even)
    steps = np.linspace(0, len(quantiles) - 1, _POINTS_PER_GAP * (len(quantiles) - 1) + 1)
    close = np.interp(steps, np.arange(len(quantiles)), quantiles)
    low, high = d.support()
    x = np.unique(np.concatenate([even, close, np.ravel(region), [low, high]]))
    return x[(x >= max(span[0], low)) & (x <= min(span[1], high))]


def _values_taken(d: Distribution, near: Floats) -> Floats:
    """The possible values just below those given, which need not be whole after a transform."""
    below = d.cdf(near)
    return np.unique(d.ppf(below[below > 0].clip(max=1 - 1e-12)))


def _marks(
    d: Distribution, x: Floats, region: list[Span], log: bool, label: str | None, tone: Tone
) -> Iterator[Mark]:
    if d._discrete and len(x) <= _MOST_STEMS:
        yield from _stems(x, d.pdf(x), region, label, tone)
        return
    smooth, share, atoms = _without_atoms(d)
    if smooth is not None:
        y = share * smooth.pdf(x) * (x if log else 1.0)
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        for low, high in region:
            inside = (x >= low) & (x <= high)
            yield Area(x[inside], np.zeros(inside.sum()), y[inside], tone=tone)
        yield Line(x, y, dashed=tone == "muted", label=label, tone=tone)
    for value, mass in atoms:
        share_at = f"{percent(mass)} at exactly {number(value)}"
        yield Rule("x", value, label=f"{label}: {share_at}" if label else share_at, tone=tone)


def _stems(
    x: Floats, mass: Floats, region: list[Span], label: str | None, tone: Tone
) -> Iterator[Mark]:
    inside = np.full(len(x), not region)
    for low, high in region:
        inside |= (x >= low) & (x <= high)
    parts: list[tuple[np.ndarray, str | None, Tone]] = [
        (~inside, None, "muted"),
        (inside, label, tone),
    ]
    for chosen, name, colour in parts:
        heights = np.outer(mass[chosen], [0, 1, np.nan]).ravel()
        yield Line(np.repeat(x[chosen], 3), heights, tone=colour)
        yield Points(x[chosen], mass[chosen], label=name, tone=colour)


def _without_atoms(d: Distribution) -> tuple[Distribution | None, float, list[Span]]:
    """The part that has a density, its probability, and each point mass with its own."""
    if isinstance(d, Point):
        return None, 0.0, [(float(d.value), 1.0)]
    if d._discrete or not isinstance(d, Mixture):
        return d, 1.0, []
    values = np.unique(d._atoms()[0])
    if not len(values):
        return d, 1.0, []
    smooth, log_share = d._density()
    return smooth, float(np.exp(log_share)), list(zip(values, d.pmf(values), strict=True))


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
