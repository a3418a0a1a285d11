"""Rows in passing, for the jobs that read a table a batch at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats
from posterity.statistics.arrays import Place

_T = TypeVar("_T")


class Number(str):
    """The label of a cell that held a number, which any spelling of that number matches."""

    __slots__ = ()


class Labels(NamedTuple):
    """A column of text: its distinct labels, and the index among them of each row's."""

    distinct: list[str]
    codes: NDArray[np.intp]


class Cells(NamedTuple):
    """Complete rows of a table's columns.

    Attributes:
        numbers: Finite, and shaped (rows, numeric columns).
        positions: Where each row stands among the table's rows, from 0.
        place: Words for where one of these rows is.
        weights: Positive, if the rows have any.
    """

    numbers: Floats
    labels: dict[str, Labels]
    positions: NDArray[np.intp]
    place: Place
    weights: Floats | None = None

    def take(self, rows: slice | NDArray[np.intp]) -> "Cells":
        """Some of the rows."""
        labels = {name: Labels(own.distinct, own.codes[rows]) for name, own in self.labels.items()}
        places, weights = np.arange(len(self.positions))[rows], self.weights
        return Cells(
            self.numbers[rows],
            labels,
            self.positions[rows],
            lambda row: self.place(int(places[row])),
            None if weights is None else weights[rows],
        )

    def in_pieces(self, length: int) -> Iterator["Cells"]:
        """The rows, at most so many at a time."""
        if len(self.positions) <= length:
            return iter([self])
        return (self.take(slice(i, i + length)) for i in range(0, len(self.positions), length))


class Block(NamedTuple):
    """Rows of a regression: the design's columns (no intercept), then the response."""

    values: Floats
    weights: Floats | None
    positions: NDArray[np.intp]
    place: Place

    @property
    def x(self) -> Floats:
        """The design's columns."""
        return self.values[:, :-1]

    @property
    def y(self) -> Floats:
        """The response."""
        return self.values[:, -1]


class Source(Protocol):
    """A regression's rows, which can be read any number of times in flat memory."""

    @property
    def distributed(self) -> bool:
        """Whether the rows live in partitions on other machines."""

    def scan(
        self, consume: Callable[[Iterator[Block]], _T], merge: Callable[[_T, _T], _T] | None = None
    ) -> _T:
        """Make one pass. A reader may have to start over, so `consume` keeps no outside state.

        With `merge`, each partition is consumed where it lives, and only the results travel.
        """

    def scan_cells(
        self, consume: Callable[[Iterator[Cells]], _T], merge: Callable[[_T, _T], _T] | None = None
    ) -> _T:
        """The same pass, before the cells become the design's columns."""
