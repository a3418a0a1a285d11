"""Doubts that hold only where the verdict hinges on how the rows are read."""

from collections.abc import Callable, Iterator

import numpy as np

from posterity.analyses.compare import doubts, readings
from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.decision import Decision
from posterity.analyses.dispersion import Dispersion, discounted
from posterity.api.compare.grid import Grid
from posterity.api.compare.settings import shares
from posterity.errors import option
from posterity.numerics.arrays import Indices
from posterity.render.check import NOTABLE_RATIO
from posterity.statistics import Statistic
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.statistics.shapes import Shape

Judge = Callable[[Statistic | None], Indices]
"""The verdicts under other statistics, or under the data's own."""


def on_swings(grid: Grid, fit: Comparison, judge: Judge) -> Iterator[Doubt]:
    """A few rows that vary too much. Swings that the arms share cancel, but totals cannot tell."""
    counts, layout = grid.statistics, grid.layout
    if not isinstance(counts, TrialRows | EventRows) or grid.reduced.rows_used <= len(layout.arms):
        return
    if counts.rows.max() < 2 or (
        isinstance(counts, TrialRows) and (counts.xx == counts.rows).all()
    ):
        return
    seen = Dispersion.of(counts).pooled()
    if not (clear := (seen.ratio > NOTABLE_RATIO) & (seen.dof >= 1)).any():
        return
    if not (clear := clear & (seen.chance() < doubts.SURPRISE)).any():
        return
    fewer = discounted(counts, np.where(clear, seen.widened(fit.rule.certainty), 1.0))
    rows = clear & readings.overturned(judge(None), judge(fewer))
    remedy = f"give the counts as {option('value')}, and any totals as {option('per')}."
    paired = (
        "That is harmless if the arms share those swings, as randomised arms share their days, "
        f"which {option('within')} can show. If not, {remedy}"
    )
    yield Doubt(
        rows[:, None] & fit.metric.usable,
        "The counts in {} vary so much between rows that this alone could give the verdict.",
        remedy.capitalize() if layout.kind == "segment" else paired,
        "overdispersion",
    )


def on_empty_cells(
    grid: Grid, fit: Comparison, judge: Judge, split: object, caution: Doubt
) -> Iterator[Doubt]:
    """Values that were left out, and may be zeros.

    Only their total is known, so they fill each arm up to its share of the traffic. Uneven arms
    with no stated split leave that share unknown, and then no verdict is safe.
    """
    values, layout, reduced = grid.statistics, grid.layout, grid.reduced
    if not isinstance(values, Shape):
        return
    parts = shares("equal" if split is None else split, layout) * layout.observed
    units = values.count.sum(axis=1) * reduced.rows_read / reduced.rows_used
    filled = readings.with_zeros(values, parts * (units / parts.sum(axis=1))[:, None])
    uneven = doubts.split_doubt(values.count, parts, layout.observed).cells.any(1, keepdims=True)
    other = np.where(uneven & (split is None), Decision.NOT_YET_KNOWN, judge(filled))
    yield caution._replace(
        cells=readings.overturned(judge(None), other)[:, None] & fit.metric.usable,
        reason=f"{caution.reason[:-1]}, and the verdict may hinge on the rest.",
    )
