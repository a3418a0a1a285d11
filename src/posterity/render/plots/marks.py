"""Each kind of mark on Matplotlib's axes, at a cost that does not grow with their number."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from posterity.numerics.arrays import Floats
from posterity.render.figure import (
    MOST_INTERVALS,
    Area,
    Bars,
    Intervals,
    Line,
    Mark,
    Points,
    Rule,
    evenly,
)
from posterity.render.plots.style import SOFT_INK

_MOST_DOTS = 2000
_MOST_VERTICES = 2000
_CELLS = (150, 90)


@dataclass(frozen=True)
class Pen:
    """The colour of a mark, and its entry in the legend if it has one."""

    color: str
    label: str | None


def draw_mark(ax: Axes, mark: Mark, pen: Pen) -> None:
    """Draw on axes whose scales and limits are already set."""
    match mark:
        case Line():
            style = (0, (4, 2)) if mark.dashed else "-"
            ax.plot(mark.x, mark.y, linestyle=style, linewidth=1.8, **vars(pen))
        case Area():
            some = evenly(len(mark.x), _MOST_VERTICES)
            low, high = (_within(y[some], ax.get_ylim()) for y in (mark.low, mark.high))
            ax.fill_between(mark.x[some], low, high, alpha=0.2, linewidth=0, **vars(pen))
        case Points():
            _points(ax, mark, pen)
        case Intervals(diamond=True):
            for row, *x in zip(
                mark.row, mark.low, mark.centre, mark.high, mark.centre, strict=True
            ):
                corners = _within(np.array(x), ax.get_xlim()), row + np.array([0, 0.35, 0, -0.35])
                ax.fill(*corners, linewidth=0.8, zorder=1.8, **vars(pen))
        case Intervals():
            _intervals(ax, mark, pen)
        case Bars():
            _bars(ax, mark, pen)
        case Rule():
            rule = ax.axvline if mark.axis == "x" else ax.axhline
            width = 1.0 if mark.tone == "muted" else 1.8
            rule(mark.value, linewidth=width, zorder=1.5, color=pen.color, label=pen.label)


def coordinates(mark: Mark) -> tuple[list[Floats], list[Floats]]:
    """The values that a mark takes along x, and along y."""
    match mark:
        case Line() | Points():
            return [mark.x], [mark.y]
        case Area():
            return [mark.x], [mark.low, mark.high]
        case Intervals():
            return [mark.low, mark.centre, mark.high], [mark.row]
        case Bars():
            return [mark.length, np.zeros(1)], [mark.row - 0.4, mark.row + 0.4]
        case Rule(axis="x"):
            return [np.array([mark.value])], []
        case Rule():
            return [], [np.array([mark.value])]
    raise TypeError(f"{type(mark).__name__} cannot be drawn.")


def _within(values: Floats, limits: tuple[float, float]) -> Floats:
    """An infinite end runs to the edge of the axes."""
    return np.clip(values, min(limits), max(limits))


def _points(ax: Axes, mark: Points, pen: Pen) -> None:
    count = len(mark.x)
    if count > _MOST_DOTS:
        _cloud(ax, mark, pen)
        return
    size, alpha = (6.0, 1.0) if count <= 60 else (3.5, 0.7) if count <= 400 else (2.5, 0.5)
    rim = 0.6 if count <= 60 else 0  # sets a dot off from the bar or line under it
    ax.plot(mark.x, mark.y, "o", ms=size, mec="white", mew=rim, alpha=alpha, **vars(pen))


def _cloud(ax: Axes, mark: Points, pen: Pen) -> None:
    """Shade small cells by how many points they hold. A lone outlier still shows."""
    to_unit = ax.transScale + ax.transLimits
    unit = to_unit.transform(np.column_stack([mark.x, mark.y]))
    inside = (unit[:, 0] >= 0) & (unit[:, 0] <= 1) & (unit[:, 1] >= 0) & (unit[:, 1] <= 1)
    across, up = (
        np.minimum((unit[inside, i] * cells).astype(np.intp), cells - 1)
        for i, cells in enumerate(_CELLS)
    )
    counts = np.bincount(up * _CELLS[0] + across, minlength=np.prod(_CELLS))
    corners = np.stack(np.meshgrid(*(np.linspace(0, 1, cells + 1) for cells in _CELLS)), axis=-1)
    x, y = to_unit.inverted().transform(corners.reshape(-1, 2)).T.reshape(2, *corners.shape[:2])
    shades = LinearSegmentedColormap.from_list("", [to_rgba(pen.color, 0.3), to_rgba(pen.color)])
    depth = np.ma.log(counts.reshape(_CELLS[::-1]))
    ax.pcolormesh(x, y, depth, cmap=shades, vmin=0, rasterized=True, zorder=1.2)
    ax.plot([], [], "s", markersize=5, markeredgewidth=0, **vars(pen))


def _intervals(ax: Axes, mark: Intervals, pen: Pen) -> None:
    count = len(mark.row)
    some = evenly(count, MOST_INTERVALS)
    if count > MOST_INTERVALS:
        some = np.argsort(mark.row, kind="stable")[some]
        note = f"{MOST_INTERVALS} of {count:,} intervals, evenly spaced"
        ax.annotate(
            note, (1, 0), (-4, 4), "axes fraction", "offset points", ha="right", fontsize=8,
            color=SOFT_INK, bbox={"facecolor": "white", "linewidth": 0, "alpha": 0.8, "pad": 2},
        )  # fmt: skip
    are_named = count <= max(50, len(ax.get_yticks()))
    width, size, alpha = (1.8, 5.5, 1.0) if are_named else (max(0.7, 100 / count), 2.2, 0.45)
    low, high = (_within(x[some], ax.get_xlim()) for x in (mark.low, mark.high))
    ax.hlines(mark.row[some], low, high, color=pen.color, linewidth=width, alpha=alpha, zorder=1.8)
    centres = mark.centre[some], mark.row[some]
    ax.plot(*centres, "o", markersize=size, markeredgewidth=0, color=pen.color)
    ax.plot([], [], "o-", markersize=5.5, markeredgewidth=0, linewidth=1.8, **vars(pen))


def _bars(ax: Axes, mark: Bars, pen: Pen) -> None:
    if len(mark.row) <= MOST_INTERVALS:
        ax.barh(mark.row, _within(mark.length, ax.get_xlim()), height=0.68, **vars(pen))
        return
    # Neighbours share a line, which reaches as far as the longest of them.
    order = np.argsort(mark.row, kind="stable")
    starts, lengths = evenly(len(order), MOST_INTERVALS), mark.length[order]
    low = _within(np.fmin(np.fmin.reduceat(lengths, starts), 0), ax.get_xlim())
    high = _within(np.fmax(np.fmax.reduceat(lengths, starts), 0), ax.get_xlim())
    ax.hlines(mark.row[order[starts]], low, high, linewidth=0.9, **vars(pen))
