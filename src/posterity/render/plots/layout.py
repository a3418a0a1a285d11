"""A figure's axes and names around its marks."""

import matplotlib.axis
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from posterity.numerics.arrays import Floats, quiet
from posterity.render.figure import Axis, Figure, Points
from posterity.render.grid import display_width
from posterity.render.plots import style
from posterity.render.plots.heading import add_heading
from posterity.render.plots.lettering import MOST_POINT_NAMES, MOST_ROW_NAMES, Lettering
from posterity.render.plots.marks import Pen, coordinates, draw_mark
from posterity.render.plots.ticks import PlainNumbers, locator

_LETTER = style.TEXT_SIZE * style.LETTER_WIDTH  # points
_LONGEST_NAME = 26


def size_of(figure: Figure) -> tuple[float, float]:
    """Width and height in inches. Each named row gets a line of its own."""
    names = _row_names(figure.y)
    width, line = (style.WIDTH, 0.2) if figure.y.beside is None else (style.WIDTH + 1, 0.26)
    return width, max(2.4, 1.5 + line * len(names)) if names else 4.0


@quiet
def draw(figure: Figure, ax: Axes, lettering: Lettering, *, final: bool) -> None:
    """Draw on `ax`, keeping in view whatever it holds. No one will add to a `final` drawing."""
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    longest = max((display_width(name) for name in _row_names(figure.y)), default=0)
    room = max(width / _LETTER - max(min(longest, _LONGEST_NAME) - 12, 0), 16)
    room = max(room - 0.5 * max(map(len, figure.y.beside or ()), default=0), 16)
    xs, ys = [], []
    for mark in figure.marks:
        x, y = coordinates(mark)
        xs += x
        ys += y
    _set_axis(ax, "x", figure.x, xs, room, lettering)
    _set_axis(ax, "y", figure.y, ys, max(height / _LETTER, 16), lettering)
    _decorate(ax, figure)

    for mark, pen in zip(figure.marks, _pens(ax, figure, room, lettering), strict=True):
        draw_mark(ax, mark, pen)
    _name_points(ax, figure, room, lettering)
    _write_beside(ax, figure.y, lettering)

    add_heading(ax, figure.title, room, lettering, final=final)


def _pens(ax: Axes, figure: Figure, room: float, lettering: Lettering) -> list[Pen]:
    """Each mark's colour and label. A second plot on the same axes gets fresh colours."""
    taken = [line.get_color() for line in ax.lines if isinstance(line.get_color(), str)]
    palette = sorted(style.PALETTE, key=taken.__contains__)
    labels = list(dict.fromkeys(mark.label for mark in figure.marks if mark.label is not None))
    width = int(room if len(labels) <= 4 else room / 2) - 4
    unused = dict(zip(labels, lettering.names(labels, width), strict=True))
    return [
        Pen(
            style.MUTED if mark.tone == "muted" else palette[mark.tone % len(palette)],
            None if mark.label is None else unused.pop(mark.label, None),
        )
        for mark in figure.marks
    ]


def _row_names(axis: Axis) -> list[str]:
    """The names of an axis' rows, unless there are too many to read."""
    if axis.rows is None or (len(axis.rows) > MOST_ROW_NAMES and axis.beside is None):
        return []
    return list(map(str, axis.rows))


def _set_axis(
    ax: Axes, which: str, axis: Axis, values: list[Floats], room: float, lettering: Lettering
) -> None:
    drawn: matplotlib.axis.Axis = getattr(ax, f"{which}axis")
    log = axis.scale == "log"
    limits = _limits(axis, values, downward=which == "y")
    sharing = getattr(ax, f"get_shared_{which}_axes")().get_siblings(ax)
    if any(other.has_data() for other in sharing):
        both = [*limits, *drawn.get_view_interval()]
        low, high = min(end for end in both if end > 0 or not log), max(both)
        limits = (low, high) if limits[0] < limits[1] else (high, low)
    ax.set(**{f"{which}scale": axis.scale})
    ax.set(**{f"{which}lim": limits})
    drawn.set_label_text(
        lettering.lines(axis.label, int(room), 2),
        fontsize=style.TEXT_SIZE, color=style.INK, fontfamily=lettering.fonts,
    )  # fmt: skip
    drawn.set_minor_locator(ticker.NullLocator())
    if names := _row_names(axis):
        width = _LONGEST_NAME if which == "y" else max(int(room / len(names)), 7)
        drawn.set_ticks(
            range(len(names)), lettering.names(names, width), fontfamily=lettering.fonts
        )
    elif axis.rows is not None:
        drawn.set_ticks([])
        count = f"{len(axis.rows):,}"
        label = f"{axis.label} ({count})" if axis.label else f"{count} rows"
        drawn.set_label_text(lettering.lines(label, int(room), 2))
    else:
        whole = not axis.percent and all((v[:100] == np.round(v[:100])).all() for v in values)
        space = room if which == "x" else 2 * room  # stacked ticks need less of it
        drawn.set_major_locator(locator(*sorted(limits), log=log, whole=whole, room=space))
        drawn.set_major_formatter(PlainNumbers(percent=axis.percent, log=log))


def _limits(axis: Axis, values: list[Floats], downward: bool) -> tuple[float, float]:
    if axis.limits is not None and axis.limits[0] != axis.limits[1]:
        return axis.limits
    if axis.rows is not None:
        margin = 0.6 if _row_names(axis) else 0.015 * len(axis.rows)
        ends = -margin, len(axis.rows) - 1 + margin
        return ends[::-1] if downward else ends
    log = axis.scale == "log"
    shown = [v[np.isfinite(v) & (v > 0 if log else True)] for v in values]
    extremes = [end for v in shown if v.size for end in (v.min(), v.max())] or [1.0]
    low, high = np.clip([min(extremes), max(extremes)], 1e-200 if log else -1e300, 1e200)
    if log:
        factor = (high**0.04 / low**0.04) if high > low * (1 + 1e-12) else 2.0
        return low / factor, high * factor
    margin = 0.04 * (high - low) if high - low > 1e-12 * abs(high) else 0.5 * abs(high) or 1.0
    return low - margin, high + margin


def _decorate(ax: Axes, figure: Figure) -> None:
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(style.MUTED)
    ax.tick_params(color=style.MUTED, labelcolor=style.SOFT_INK, labelsize=style.TEXT_SIZE - 0.5)
    ax.tick_params(axis="y", length=0, pad=6)
    ax.set_axisbelow(True)
    ax.grid(axis="y" if figure.y.rows is None else "x", color=style.GRID, linewidth=0.8)


def _write_beside(ax: Axes, axis: Axis, lettering: Lettering) -> None:
    for row, text in enumerate(lettering.names(axis.beside or (), 2 * _LONGEST_NAME)):
        ax.annotate(
            text, (1, row), (8, 0), ax.get_yaxis_transform(), "offset points", va="center",
            fontsize=style.TEXT_SIZE - 1.5, color=style.SOFT_INK, fontfamily=lettering.fonts,
        )  # fmt: skip


def _name_points(ax: Axes, figure: Figure, room: float, lettering: Lettering) -> None:
    """Write names beside their points, leaving out any that would cover another."""
    to_unit = ax.transScale + ax.transLimits
    written: list[Bbox] = []
    for mark in figure.marks:
        if not isinstance(mark, Points) or mark.names is None or len(mark.x) > MOST_POINT_NAMES:
            continue
        for text, x, y in zip(lettering.names(mark.names, 18), mark.x, mark.y, strict=True):
            across, up = to_unit.transform((x, y))
            width = 0.8 * (display_width(text) + 1) / room
            side = 1 if across + width < 1 else -1
            box = Bbox.from_bounds(min(across, across + side * width), up, width, 0.045)
            if 0 <= across <= 1 and 0 <= up <= 1 and not box.count_overlaps(written):
                written.append(box)
                ax.annotate(
                    text, (x, y), (4 * side, 3), textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    fontsize=8, color=style.SOFT_INK, fontfamily=lettering.fonts,
                )  # fmt: skip
