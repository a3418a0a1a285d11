"""Pictures of a ranking."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.ranks.ranks import Ranks
from posterity.numerics.arrays import Floats, Indices, as_whole
from posterity.render.figure import Axis, Bars, Figure
from posterity.render.forest import interval_figure
from posterity.render.words import percent

_MOST_NAMED, _FIRST = 50, 30


@dataclass(frozen=True, eq=False)
class Standings:
    """Ranks, with the groups' labels and what a group is called."""

    ranks: Ranks
    labels: NDArray[Any]
    heading: str
    level: float

    def intervals(self, top: int | None = None) -> Figure:
        """The `top` ranks, best first. By default, all the groups if their names fit."""
        top = _FIRST if top is None and len(self.labels) > _MOST_NAMED else top
        ranks, rows = self.ranks, _least(self.ranks.expected, top)
        figure = interval_figure(
            self.labels[rows],
            ranks.low[rows],
            ranks.expected[rows],
            ranks.high[rows],
            f"rank among {len(self.labels):,}, where 1 is the best",
            title=f"Where each {self.heading} stands",
            caption=f"Dots are expected ranks. Each line spans a {percent(self.level)} interval.",
            by=self._rows_named(rows),
        )
        margin = 0.03 * (worst := ranks.high[rows].max())
        return replace(figure, x=replace(figure.x, limits=(1 - margin, worst + margin)))

    def chances(self, claim: str, probabilities: Floats, top: int = 20) -> Figure:
        """The groups of which a claim is most probable."""
        rows = _least(-probabilities, top)
        return Figure(
            f"The probability of being {claim}",
            Axis("probability", percent=True, limits=(0.0, min(1.1 * probabilities.max(), 1.0))),
            Axis(self._rows_named(rows), rows=self.labels[rows]),
            (Bars(np.arange(len(rows), dtype=float), probabilities[rows]),),
            f"Each bar is the probability that the true value is {claim}.",
        )

    def _rows_named(self, rows: Indices) -> str:
        count = len(self.labels)
        return self.heading + f", the first {len(rows):,} of {count:,}" * (len(rows) < count)


def _least(values: Floats, top: int | None) -> Indices:
    return np.argsort(values, kind="stable")[: None if top is None else as_whole(top, "top")]
