"""A figure's title and legend."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from posterity.render.grid import display_width
from posterity.render.plots import style
from posterity.render.plots.lettering import Lettering

_MOST_ENTRIES = 12
_LINE_HEIGHT = 16  # points
_ABOVE = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0, "frameon": False}
_INSIDE = {"loc": "best", "borderpad": 0.4, "edgecolor": "none", "framealpha": 0.75}


def add_heading(ax: Axes, title: str, room: float, lettering: Lettering, *, final: bool) -> None:
    """Head axes that are `room` letters wide.

    A final drawing has its legend above the axes, where it hides nothing. Otherwise both go where
    Matplotlib puts them, so that the user's own `set_title` and `legend` replace them cleanly.
    """
    handles, labels = ax.get_legend_handles_labels()
    del handles[_MOST_ENTRIES:], labels[_MOST_ENTRIES:]
    columns = _columns(labels, room) if final and labels else 1
    if labels:
        place: dict[str, Any] = {"borderpad": 0.1, **(_ABOVE if final else _INSIDE)}
        if final:
            gap = ScaledTranslation(0, 4 / 72, ax.figure.dpi_scale_trans)
            place["bbox_transform"] = ax.transAxes + gap
        ax.legend(
            handles,
            labels,
            ncols=columns,
            handlelength=1.6,
            handletextpad=0.5,
            columnspacing=1.4,
            labelcolor=style.SOFT_INK,
            prop={"family": lettering.fonts, "size": style.TEXT_SIZE - 0.5},
            **place,
        )
    ax.set_title(
        lettering.lines(title, int(room * style.TEXT_SIZE / style.TITLE_SIZE) + 4, 3),
        loc="left" if final else "center",
        pad=10 + (_LINE_HEIGHT * math.ceil(len(labels) / columns) if final else 0),
        fontsize=style.TITLE_SIZE,
        color=style.INK,
        fontfamily=lettering.fonts,
    )


def _columns(labels: list[str], room: float) -> int:
    widths = [0.9 * display_width(label) + 6 for label in labels]
    return len(labels) if sum(widths) <= room + 6 else max(int((room + 6) // max(widths)), 1)
