"""One distribution as marks of a figure: a density with a region shaded, stems, or both."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.discrete import HasMasses
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.numerics.arrays import Floats
from posterity.render.figure import Area, Line, Mark, Points, Rule, Tone
from posterity.render.words import number, percent

Span = tuple[float, float]

LARGEST = 1e250  # an axis needs room for its margins and ticks
_SCORES = np.linspace(-3.2, 3.2, 17)  # normal scores of the quantiles that place the points
_BULK = [3, 8, 13]  # where among them the scores -2, 0 and 2 are
_POINTS_PER_GAP = 12
_EVEN_POINTS = 240
_MOST_STEMS = 120
# The ratio of an upper quantile to the median that calls for a log axis. It takes more where the
# density reaches down to zero, as a log axis would then stretch the lower tail instead.
_LOG_AXIS_SKEW = 6
_LOG_AXIS_SKEW_FROM_ZERO = 25


class Curve:
    """A single distribution, taken apart for drawing.

    Attributes:
        region: The intervals to shade.
        is_stems: Whether its heights are probabilities, and not densities.
    """

    def __init__(self, d: Distribution, region: list[Span]) -> None:
        self.region = region
        self._whole = d
        self._smooth, self._share, self._atoms = _without_atoms(d)
        self.is_stems = d._discrete or (self._smooth is None and len(self._atoms) > 1)
        self._quantiles = (self._smooth or d).ppf(special.ndtr(_SCORES)).clip(-LARGEST, LARGEST)

    @property
    def needs_log_axis(self) -> bool:
        """Whether a long upper tail would squeeze most of a positive quantity against zero."""
        low, median, high = self._quantiles[_BULK]
        is_positive = self._quantiles[0] > 0 and (self._atoms > 0).all()
        skew = np.clip(median / low, _LOG_AXIS_SKEW, _LOG_AXIS_SKEW_FROM_ZERO)
        is_long = high > skew * median or high == LARGEST
        return bool(not self._whole._discrete and is_positive and is_long)

    def extent(self, log: bool) -> Span:
        """The region and point masses, with as much of the tails as leaves them room to be seen."""
        z, inner = self._quantiles, np.concatenate([self._atoms, np.ravel(self.region)])
        z, inner = (np.log(z), np.log(inner)) if log else (z, inner)
        inner = np.concatenate([z[_BULK], inner[np.isfinite(inner)]])
        low, high = inner.min(), inner.max()
        reach = 0.4 * (high - low) or np.inf
        return min(low, max(z[0], low - reach)), max(high, min(z[-1], high + reach))

    def marks(self, span: Span, log: bool, label: str | None, tone: Tone) -> Iterator[Mark]:
        """What to draw on an axis with these ends."""
        x = self._grid(span, log)
        if self.is_stems and len(x) <= _MOST_STEMS:
            yield from self._stems(x, label, tone)
            return
        if self._smooth is not None:
            y = self._share * self._smooth.pdf(x) * (x if log and not self.is_stems else 1.0)
            x, y = x[np.isfinite(y)], y[np.isfinite(y)]
            for low, high in self.region:
                inside = (x >= low) & (x <= high)
                yield Area(x[inside], np.zeros(inside.sum()), y[inside], tone=tone)
            yield Line(x, y, dashed=tone == "muted", label=label, tone=tone)
        for value in self._atoms:
            mass = f"{percent(float(np.exp(self._log_masses(value))))} at exactly {number(value)}"
            yield Rule("x", value, label=f"{label}: {mass}" if label else mass, tone=tone)

    def _grid(self, span: Span, log: bool) -> Floats:
        """Where to evaluate: across the axis, and more closely where the probability is."""
        d, count = self._whole, len(_SCORES)
        if self._smooth is None:
            return self._atoms
        steps = np.linspace(0, count - 1, _POINTS_PER_GAP * (count - 1) + 1)
        close = np.interp(steps, np.arange(count), self._quantiles)
        even = (np.geomspace if log else np.linspace)(*span, _EVEN_POINTS)
        low, high = map(float, self._smooth.support())
        step = 1e-4 * (span[1] - span[0])  # a density's limit at an end can cost seconds
        x = np.unique(
            np.concatenate([even, close, np.ravel(self.region), [low + step, high - step]])
        )
        x = x[(x >= span[0]) & (x <= span[1])]
        if not d._discrete:
            return x[(x > low) & (x < high)]
        below = d.cdf(x)  # the values that it takes need not be whole after a transform
        return np.unique(d.ppf(below[below > 0].clip(max=1 - 1e-12)))

    def _stems(self, x: Floats, label: str | None, tone: Tone) -> Iterator[Mark]:
        mass, inside = np.exp(self._log_masses(x)), np.full(len(x), not self.region)
        for low, high in self.region:
            inside |= (x >= low) & (x <= high)
        yield from _stems(x[~inside], mass[~inside], None, "muted")
        yield from _stems(x[inside], mass[inside], label, tone)

    def _log_masses(self, x: Floats) -> Floats:
        assert isinstance(self._whole, HasMasses)
        return self._whole.logpmf(x)


def _stems(x: Floats, mass: Floats, label: str | None, tone: Tone) -> Iterator[Mark]:
    yield Line(np.repeat(x, 3), np.outer(mass, [0, 1, np.nan]).ravel(), tone=tone)
    yield Points(x, mass, label=label, tone=tone)


def _without_atoms(d: Distribution) -> tuple[Distribution | None, float, Floats]:
    """The part that has a density or counts, its probability, and where the point masses are."""
    if isinstance(d, Point):
        return None, 0.0, np.ravel(d.value)
    if d._discrete or not isinstance(d, Mixture) or not d._atoms()[0].size:
        return d, 1.0, np.empty(0)
    smooth, log_share = d._density()
    return smooth, float(np.exp(log_share)), np.unique(d._atoms()[0])
