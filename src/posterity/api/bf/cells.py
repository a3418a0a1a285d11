"""A test's data as a flat batch of statistics, from arrays or from a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.api.bf.settings import Settings
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics import Statistic
from posterity.tables import Reduced, reduce
from posterity.tables.groups import rank_labels
from posterity.tables.output import Library
from posterity.tables.request import ONE_GROUP

_MOST_STEPS = 200
_MOST_CELLS = 20_000_000

_S = TypeVar("_S", bound=Statistic)
History = Callable[[], tuple[Floats, Any]]


@dataclass(frozen=True)
class Cells:
    """The statistics of each test, along their first axis, and where they came from.

    Attributes:
        shape: The batch's shape as the caller sees it.
        labels: Columns that name each test.
        levels: The labels along the statistics' other axes.
        order: Which way round the effect is, in a few words, if labels decide it.
        history: Gives row counts, and one test's statistics after that many rows.
    """

    statistics: Any
    shape: tuple[int, ...]
    rows_read: int
    rows_used: int
    labels: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    levels: tuple[NDArray[Any], ...] = ()
    notes: tuple[str, ...] = ()
    library: Library | None = None
    history: History | None = None
    order: tuple[str, ...] = ()

    def place(self, bad: NDArray[np.bool_]) -> str:
        """Words for the first test of a batch that has a fault."""
        index = int(bad.argmax())
        named = ", ".join(repr(str(labels[index])) for labels in self.labels.values())
        return f" for {named}" if named else f" at position {index}" * bool(self.shape)


def given(statistics: Any, shape: tuple[int, ...]) -> Cells:
    """Statistics that the caller typed, already flat."""
    size = int(np.prod(shape)) if shape else 1
    if not size:
        raise InputError("The batch is empty. Give at least one test.")
    return Cells(statistics, shape, size, size)


def read(
    settings: Settings, kind: type[Statistic], outcome: Mapping[str, Any], **keys: Any
) -> Cells:
    """One statistic for each test and each combination of the labels in `keys`, empty or not."""
    within = {} if settings.within is None else {"within": settings.within}

    def reduced(outer: Mapping[str, Any]) -> Reduced:
        return reduce(settings.data, outcome, outer, settings.reading, (kind,))

    table = reduced({**within, **keys} | ({} if "by" in keys else {"by": ONE_GROUP}))
    levels, cells = _cells(table, [*within, *keys])
    shape = tuple(map(len, levels)) if within else (1, *map(len, levels))
    if np.prod(shape, dtype=float) > _MOST_CELLS:
        raise InputError(f"{' and '.join(map(option, [*within, *keys]))} have too many labels.")
    flat = table.statistics.pooled(cells, int(np.prod(shape)))

    def history() -> tuple[Floats, Statistic]:
        # Without a key called "by", each row is a group and that label is its position.
        rows = reduced({f"{name} label": key for name, key in keys.items()})
        order = rows.labels["by"].argsort()
        _, cells = _cells(rows, [f"{name} label" for name in keys])
        return running(rows.statistics[order], cells[order], shape[1:])

    return Cells(
        flat._map(lambda values: values.reshape(shape)),
        shape[:1] if within else (),
        table.rows_read,
        table.rows_used,
        {"within": levels[0]} if within else {},
        tuple(levels[len(within) :]),
        table.notes,
        table.library,
        history,
    )


def _cells(table: Reduced, keys: list[str]) -> tuple[list[NDArray[Any]], Indices]:
    """Each key's distinct labels, and each group's position among all their combinations."""
    levels, cells = [], np.zeros(table.statistics.batch_shape, np.intp)
    for key in keys:
        distinct, codes = rank_labels(table.labels[key])
        levels.append(distinct)
        cells = cells * len(distinct) + codes
    return levels, cells


def running(rows: _S, cells: Indices, shape: tuple[int, ...]) -> tuple[Floats, _S]:
    """The statistics of each cell after every row, or after evenly spaced numbers of rows."""
    count, size = len(cells), int(np.prod(shape))
    stops = np.unique(np.ceil(np.linspace(0, count, _MOST_STEPS + 1)[1:]))
    steps = np.searchsorted(stops, np.arange(count), side="right")
    parts = rows.pooled(steps * size + cells, len(stops) * size)
    totals = list(accumulate(parts[step * size : (step + 1) * size] for step in range(len(stops))))
    stacked = {name: [getattr(total, name) for total in totals] for name in rows.fields}
    return stops, type(rows)(**{k: np.reshape(v, (-1, *shape)) for k, v in stacked.items()})


def mapped(cells: Cells, convert: Callable[[Any], Any]) -> Cells:
    """The same data, with their statistics in another form."""

    def history(source: History) -> tuple[Floats, Any]:
        rows, statistics = source()
        return rows, convert(statistics)

    converted = partial(history, cells.history) if cells.history else None
    return replace(cells, statistics=convert(cells.statistics), history=converted)


def noted(cells: Cells, note: str) -> Cells:
    """The same data, with one more note."""
    return replace(cells, notes=(*cells.notes, note))


def in_order(cells: Cells, relation: str = "minus") -> Cells:
    """Require that `by` gave two groups, and note which comes first."""
    labels = [repr(str(label)) for label in cells.levels[0][:5]]
    if len(labels) != 2:
        raise InputError(
            f"{option('by')} must give two groups, but it gives {len(cells.levels[0]):,}, such as "
            f"{', '.join(labels):.200}. Keep two of them."
        )
    order = f"{labels[0]} {relation} {labels[1]}"
    return noted(replace(cells, order=(order,)), f"The effect is {order}.")
