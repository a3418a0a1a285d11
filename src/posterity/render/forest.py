"""A figure of intervals, one to a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.render.figure import Axis, Figure, Intervals, Mark, Points, Rule


def interval_figure(
    names: Sequence[Any] | NDArray[Any],
    low: ArrayLike,
    centre: ArrayLike,
    high: ArrayLike,
    axis: str,
    *,
    title: str,
    raw: ArrayLike | None = None,
    reference: float | None = None,
    ranked: bool = False,
    caption: str = "",
    by: str = "",
    percent: bool = False,
) -> Figure:
    """Any number of intervals, from the top down.

    Args:
        axis: The name of the quantity.
        raw: Each row's estimate from its own data alone, drawn in grey.
        reference: Where to draw a vertical line.
        ranked: Whether to sort the rows by their centres, the highest first.
        by: What a row is, such as the name of the user's column of labels.
        percent: Whether to show 0.25 as 25%.
    """
    centres = np.asarray(centre, float)
    order = np.argsort(-centres) if ranked else slice(None)
    rows = np.arange(len(centres), dtype=float)
    lows, highs = np.asarray(low, float)[order], np.asarray(high, float)[order]
    marks: list[Mark] = [] if reference is None else [Rule("x", reference)]
    if raw is not None:
        marks.append(Points(np.asarray(raw, float)[order], rows, label="raw", tone="muted"))
    label = None if raw is None else "estimate and interval"
    marks.append(Intervals(rows, lows, centres[order], highs, label=label))
    y = Axis(by, rows=np.asarray(names)[order])
    return Figure(title, Axis(axis, percent=percent), y, tuple(marks), caption)
