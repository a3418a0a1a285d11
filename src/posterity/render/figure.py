"""What a picture shows, as plain data. `render.plots` draws it and computes no statistics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from inspect import signature
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices

# A series' place in the palette, or grey for what is there to compare with, such as a prior.
Tone = int | Literal["muted"]
Names = Sequence[str] | NDArray[Any]

MOST_INTERVALS = 300  # more than this run together, so an even selection is drawn


@dataclass(frozen=True, eq=False)
class Mark:
    """Something drawn. One with a `label` is in the legend."""

    _: KW_ONLY
    label: str | None = None
    tone: Tone = 0


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A curve through points, broken at NaN."""

    x: Floats
    y: Floats
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Area(Mark):
    """The shaded region between two curves."""

    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """Dots, of any number. `names` label them where they are few."""

    x: Floats
    y: Floats
    names: Names | None = None


@dataclass(frozen=True, eq=False)
class Intervals(Mark):
    """Horizontal intervals with a dot at each centre, of any number, at heights `row`.

    A `diamond` stands for a pooled estimate, and is widest at the centre.
    """

    row: Floats
    low: Floats
    centre: Floats
    high: Floats
    diamond: bool = False


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Horizontal bars from zero, at heights `row`."""

    row: Floats
    length: Floats


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A reference line across the figure, at a value of one axis."""

    axis: Literal["x", "y"]
    value: float
    tone: Tone = field(default="muted", kw_only=True)


@dataclass(frozen=True, eq=False)
class Axis:
    """One axis, named in the user's terms.

    Attributes:
        rows: Names for the positions 0, 1, 2 and so on, from the top down.
        percent: Whether to show 0.25 as 25%.
        limits: Its ends, which may be reversed. By default it spans the marks.
        beside: Text for each of the `rows`, at the right of the figure. Then all are named.
    """

    label: str
    scale: Literal["linear", "log"] = "linear"
    rows: Names | None = None
    percent: bool = False
    limits: tuple[float, float] | None = None
    beside: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Figure:
    """One pair of axes. All text is shown as it is, and `caption` says how to read the picture."""

    title: str
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    caption: str = ""


# By name, the default first. Each is made on demand, and may take keywords that all have defaults.
Figures = Mapping[str, Callable[..., Figure]]


def evenly(count: int, most: int) -> Indices:
    """At most `most` of the positions below `count`, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def make_figure(figures: Figures, name: str | None, keywords: Mapping[str, Any]) -> Figure:
    """The figure that a user asked for, or the default one."""
    if not figures:
        raise InputError("This result has no figure. Its table holds all that it says.")
    name = next(iter(figures)) if name is None else name
    if name not in list(figures):
        raise InputError(f"There is no figure {name!r}. Choose from: {', '.join(figures)}.")
    accepted = signature(figures[name])
    try:
        accepted.bind(**keywords)
    except TypeError:
        raise InputError(
            f"The figure {name!r} does not take {', '.join(keywords)}. "
            f"Its options are: {', '.join(accepted.parameters) or 'none'}. "
            "Change titles and colours on the axes that plot returns."
        ) from None
    return figures[name](**keywords)
