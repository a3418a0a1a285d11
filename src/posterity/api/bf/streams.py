"""A test's rows again, a batch at a time: for its evidence over time, and for checks of its fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.api.bf.settings import Given
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics import Statistic
from posterity.statistics.arrays import TAKE_ANSWERS, Place, as_outcome
from posterity.statistics.batches import Cells

_T = TypeVar("_T")
Levels = Sequence[NDArray[Any]]


class Rows(NamedTuple):
    """Each row's own statistic, and its group's position among all combinations of the levels."""

    statistics: Any
    groups: Indices
    place: Place


class Source(Protocol):
    """Rows that can be read any number of times."""

    @property
    def size(self) -> int:
        """How many there are."""

    def scan(self, levels: Levels, consume: Callable[[Iterator[Rows]], _T]) -> _T:
        """Make one pass. A reader may have to start over, so `consume` keeps no outside state."""


class Stream(NamedTuple):
    """The arguments that gave `size` complete rows. It holds the caller's data, and no copy.

    Attributes:
        sample: The rows' group, if they have no keys.
        convert: Turns their statistics into those of the test.
    """

    given: Given
    kind: type[Statistic]
    outcome: Mapping[str, Any]
    keys: Mapping[str, Any]
    size: int
    sample: int = 0
    convert: Callable[[Any], Any] | None = None

    def scan(self, levels: Levels, consume: Callable[[Iterator[Rows]], _T]) -> _T:
        """Make one pass over the table, or over the arrays as one."""
        from posterity.formulas.codings import Factor
        from posterity.tables.rows import open_rows

        data, names = self._table()
        table = open_rows(data, list(names.values()), self.given.reading)
        measured = [k for k in self.outcome if k in names]
        worded = [
            k for k in measured if k in TAKE_ANSWERS and table.holds_text(table.find(names[k]))
        ]
        numbers = [k for k in measured if k not in worded]
        factors = [Factor(names[k], _spelled(v)) for k, v in zip(self.keys, levels, strict=True)]

        def rows(cells: Cells) -> Rows:
            count = len(cells.positions)
            given = {k: v for k, v in self.outcome.items() if v is not None and k not in names}
            columns = {k: np.full(count, as_outcome(v, k, k)) for k, v in given.items()}
            columns |= dict(zip(numbers, cells.numbers.T, strict=True))
            for keyword in worded:
                words, codes = cells.labels[names[keyword]]
                columns[keyword] = as_outcome(np.array(words, object), keyword, keyword)[codes]
            groups = np.full(count, self.sample)
            for factor in factors:
                codes = factor.codes(cells.labels[factor.column], cells.place)
                groups = groups * len(factor.levels) + codes
            statistics = self.kind(**self.kind.of_rows(columns))
            return Rows(
                self.convert(statistics) if self.convert else statistics, groups, cells.place
            )

        return table.scan(
            [names[k] for k in numbers],
            [names[k] for k in (*worded, *self.keys)],
            lambda batches: consume(map(rows, batches)),
        )

    def _table(self) -> tuple[Any, dict[str, str]]:
        """A table with every argument that is not a constant, and each one's column."""
        arguments, data = {**self.outcome, **self.keys}, self.given.data
        names = {k: v for k, v in arguments.items() if isinstance(v, str)}
        arrays = {k: v for k, v in arguments.items() if np.ndim(v)}
        if data is not None and not arrays:
            return data, names
        columns = {k: data[name] for k, name in names.items()} | arrays
        columns = columns or {k: [v] for k, v in arguments.items() if v is not None}
        return columns, {keyword: keyword for keyword in columns}


def _spelled(levels: NDArray[Any]) -> tuple[str, ...]:
    """Labels as a reader of rows gives them."""
    if levels.dtype.kind == "f":
        return tuple(str(level).removesuffix(".0") for level in levels.tolist())
    return tuple(map(str, levels))


def running(
    parts: Sequence[Sequence[Source]], levels: Levels, shape: tuple[int, ...], most: int
) -> tuple[Floats, Any]:
    """Numbers of rows, evenly spaced, and each group's statistic after that many.

    The streams of one part are taken to grow together, in proportion to their sizes.
    """
    sizes = [sum(stream.size for stream in part) for part in parts]
    steps, size = min(sum(sizes), most), prod(shape)
    edges = np.cumsum([0, *sizes]) * steps / sum(sizes)
    found = [
        _by_step(stream, levels, (start, stop), (steps, size))
        for part, start, stop in zip(parts, edges, edges[1:], strict=False)
        for stream in part
    ]
    counts, sums = (sum(each[1:], each[0]) for each in zip(*found, strict=True))
    totals = list(accumulate(sums[k * size : (k + 1) * size] for k in np.flatnonzero(counts)))
    stacked = (
        np.reshape([vars(total)[name] for total in totals], (-1, *shape)) for name in vars(sums)
    )
    return counts[counts > 0].cumsum().astype(float), type(sums)(*stacked)


def _by_step(
    stream: Source, levels: Levels, span: tuple[float, float], shape: tuple[int, int]
) -> tuple[Indices, Any]:
    """The rows and the statistics of each step, for a stream that is spread over a span of them."""
    steps, size = shape

    def consume(batches: Iterator[Rows]) -> tuple[Indices, Any]:
        counts, total = np.zeros(steps, np.intp), None
        for statistics, groups, _ in batches:
            shares = (counts.sum() + np.arange(len(groups)) + 0.5) / stream.size
            step = np.minimum(np.interp(shares, (0, 1), span).astype(np.intp), steps - 1)
            part = statistics.pooled(step * size + groups, steps * size)
            counts, total = counts + np.bincount(step, None, steps), total + part if total else part
        return counts, total

    return stream.scan(levels, consume)
