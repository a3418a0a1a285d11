"""What a picture shows, as plain data. `render.plots` draws it and computes no statistics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from posterity.numerics.arrays import Floats

# A series' place in the palette, or grey for what is there to compare with, such as a prior.
Tone = int | Literal["muted"]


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
    names: Sequence[str] | None = None


@dataclass(frozen=True, eq=False)
class Intervals(Mark):
    """Horizontal intervals with a dot at each centre, of any number, at heights `row`."""

    row: Floats
    low: Floats
    centre: Floats
    high: Floats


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


@dataclass(frozen=True, eq=False)
class Axis:
    """One axis, named in the user's terms.

    Attributes:
        rows: Names for the positions 0, 1, 2 and so on, from the top down.
        percent: Whether to show 0.25 as 25%.
        limits: Its ends, which may be reversed. By default it spans the marks.
    """

    label: str
    scale: Literal["linear", "log"] = "linear"
    rows: Sequence[str] | None = None
    percent: bool = False
    limits: tuple[float, float] | None = None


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
