"""What checks and figures need of the rows, in flat memory: a sample, and the most surprising."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from posterity.formulas.design import Design
from posterity.formulas.terms import Variable
from posterity.numerics.arrays import Floats
from posterity.statistics.batches import Block, Cells, Source

# Enough to show any fault that matters. With more rows, every model would fail its tests.
_MOST_ROWS = 5_000
_FEWEST_ROWS = 1_000
_MOST_CELLS = 4_000_000
_LISTED = 10


class Residuals(NamedTuple):
    """Rows against their leave-one-out predictions.

    Attributes:
        fitted: The linear predictor.
        score: The response's place in its prediction, as a standard normal's would be.
        standardised: Its distance from the prediction, with mean 0 and variance 1.
        precision: How much the row says of its linear predictor, up to a common factor.
    """

    fitted: Floats
    score: Floats
    standardised: Floats
    precision: Floats


# From the design's columns with the response, and the rows' weights or sizes.
Scorer = Callable[[Floats, Floats], Residuals]


class Sample(NamedTuple):
    """A seeded sample of the rows, or all of them if they are few."""

    values: Floats
    weights: Floats
    variables: dict[Variable, Floats]

    @classmethod
    def of(cls, source: Source, design: Design) -> "Sample":
        """One pass, which keeps the rows that draw the smallest random keys."""
        variables = design.formula.variables
        size = int(np.clip(_MOST_CELLS // (design.width + 1), _FEWEST_ROWS, _MOST_ROWS))
        kept = source.scan_cells(partial(_keyed, design, size), partial(_smallest, size))
        columns = dict(zip(variables, kept.T[2:], strict=False))
        return cls(kept[:, 2 + len(variables) :], kept[:, 1], columns)


def _keyed(design: Design, size: int, batches: Iterator[Cells]) -> Floats:
    rng, variables = np.random.default_rng(0), design.formula.variables
    kept = np.empty((0, 3 + len(variables) + design.width))
    for batch in batches:
        keys = rng.random(len(batch.positions))
        rows = np.flatnonzero(keys < (kept[:, 0].max() if len(kept) == size else 1.0))
        if len(rows := np.sort(rows[keys[rows].argsort()[:size]])):
            cells = batch.take(rows)
            weights = np.ones(len(rows)) if cells.weights is None else cells.weights
            own = (design.values_of(variable, cells) for variable in variables)
            new = np.column_stack([keys[rows], weights, *own, design.matrix(cells)])
            kept = _smallest(size, kept, np.asarray(new, np.float64))
    return kept


def _smallest(size: int, first: Floats, second: Floats) -> Floats:
    both = np.vstack([first, second])
    return both[np.sort(both[:, 0].argsort()[:size])]


class Outliers(NamedTuple):
    """How many rows score beyond a limit, and the (score, response, place) of the furthest."""

    total: int
    furthest: list[tuple[float, float, str]]

    @classmethod
    def beyond(cls, limit: float, source: Source, scorer: Scorer) -> "Outliers":
        """One pass over all the rows."""

        def consume(blocks: Iterator[Block]) -> Outliers:
            found = cls(0, [])
            for block in blocks:
                weights = np.ones(len(block.y)) if block.weights is None else block.weights
                scores = scorer(block.values, weights).score
                rows = np.flatnonzero(abs(scores) > limit)
                worst = rows[np.argsort(-abs(scores[rows]))[:_LISTED]].tolist()
                listed = [(scores[row], block.y[row], block.place(row)) for row in worst]
                found = found.merged(cls(len(rows), listed))
            return found

        return source.scan(consume, cls.merged)

    def merged(self, other: "Outliers") -> "Outliers":
        """Those of both sets of rows."""
        furthest = sorted(self.furthest + other.furthest, key=lambda row: -abs(row[0]))
        return Outliers(self.total + other.total, furthest[:_LISTED])
