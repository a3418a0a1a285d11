"""A test's data as a flat batch of statistics, from arrays or from a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.api.bf.settings import Given
from posterity.api.bf.streams import Stream
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.statistics import Statistic
from posterity.tables import reduce
from posterity.tables.groups import rank_labels
from posterity.tables.output import Library
from posterity.tables.request import ONE_GROUP

_MOST_CELLS = 20_000_000

_S = TypeVar("_S")


@dataclass(frozen=True)
class Cells:
    """The statistics of each test, along their first axis, and where they came from.

    Attributes:
        statistics: Mergeable ones, or a dict of those that a paper reported, such as t and n.
        shape: The batch's shape as the caller sees it.
        labels: Columns that name each test.
        levels: The labels along the statistics' other axes.
        order: Which way round the effect is, in a few words, if labels decide it.
        paired: Whether the statistics are those of differences within pairs.
        unpaired: If subjects paired the rows, how many rows found no partner.
        parts: The rows themselves, if they are at hand: for each table or call in turn, the
            `Source`s that grew side by side.
    """

    statistics: Any
    shape: tuple[int, ...]
    rows_read: int
    rows_used: int
    labels: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    levels: tuple[NDArray[Any], ...] = ()
    notes: tuple[str, ...] = ()
    library: Library | None = None
    order: tuple[str, ...] = ()
    paired: bool = False
    unpaired: int | None = None
    parts: tuple[tuple[Any, ...], ...] = ()

    def place(self, bad: NDArray[np.bool_]) -> str:
        """Words for the first test of a batch that has a fault."""
        index = int(bad.argmax())
        named = ", ".join(repr(str(labels[index])) for labels in self.labels.values())
        return f" for {named}" if named else f" at position {index}" * bool(self.shape)


def typed(statistics: Any, shape: tuple[int, ...]) -> Cells:
    """Statistics that the caller typed, already flat."""
    if not (size := prod(shape)):
        raise InputError("The batch is empty. Give at least one test.")
    return Cells(statistics, shape, size, size)


def read(given: Given, kind: type[Statistic], outcome: Mapping[str, Any], **keys: Any) -> Cells:
    """One statistic for each test and each combination of the labels in `keys`, empty or not."""
    within = {} if given.within is None else {"within": given.within}
    groups = {**within, **keys} | ({} if "by" in keys else {"by": ONE_GROUP})
    table = reduce(given.data, outcome, groups, given.reading, (kind,))
    levels, cells = [], np.zeros(table.statistics.batch_shape, np.intp)
    for key in (*within, *keys):
        distinct, codes = rank_labels(table.labels[key])
        levels.append(distinct)
        cells = cells * len(distinct) + codes
    shape = limited(tuple(map(len, levels)) if within else (1, *map(len, levels)), [*within, *keys])
    flat = table.statistics.pooled(cells, prod(shape))
    return Cells(
        mapped(flat, lambda values: values.reshape(shape)),
        shape[:1] if within else (),
        table.rows_read,
        table.rows_used,
        {"within": levels[0]} if within else {},
        tuple(levels[len(within) :]),
        table.notes,
        table.library,
        parts=((Stream(given, kind, outcome, keys, table.rows_used),),),
    )


def limited(shape: tuple[int, ...], keywords: list[str]) -> tuple[int, ...]:
    """The numbers of tests and of labels, unless their combinations would exhaust memory."""
    if prod(shape) > _MOST_CELLS:
        raise InputError(
            f"The labels in {' and '.join(map(option, keywords))} have {prod(shape):,} "
            f"combinations, and the limit is {_MOST_CELLS:,}. Check that they name groups."
        )
    return shape


def mapped(statistics: _S, change: Callable[[Floats], Floats]) -> _S:
    """The same kind of statistics, with each field changed."""
    return type(statistics)(*map(change, vars(statistics).values()))


def noted(cells: Cells, note: str) -> Cells:
    """The same data, with one more note."""
    return replace(cells, notes=(*cells.notes, note))


def order_of(levels: NDArray[Any], relation: str = "minus") -> str:
    """Require that `by` gave two groups, and say which comes first."""
    labels = [repr(str(label)) for label in levels[:5]]
    if len(labels) != 2:
        raise InputError(
            f"{option('by')} must give two groups, but it gives {len(levels):,}, such as "
            f"{', '.join(labels):.200}. Keep two of them."
        )
    return f"{labels[0]} {relation} {labels[1]}"


def in_order(cells: Cells, relation: str = "minus") -> Cells:
    """The same data, with words for which of the two groups comes first."""
    return replace(cells, order=cells.order or (order_of(cells.levels[0], relation),))
