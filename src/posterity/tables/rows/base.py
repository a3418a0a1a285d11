"""What every reader of rows shares: checking cells, and leaving out incomplete rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, blas_for, quiet
from posterity.statistics.arrays import Place
from posterity.statistics.batches import Cells, Labels, Number
from posterity.statistics.rules import LARGEST_MEASUREMENT
from posterity.tables.groups import rank_labels
from posterity.tables.memory import comparable, empty_cells
from posterity.tables.output import Library
from posterity.tables.reduction import count_left_out
from posterity.tables.request import find_column

T = TypeVar("T")
SAMPLE_ROWS = 1_000
_LIKE_A_NUMBER = re.compile(
    r"[+-]?[.,]?\d[\d\s.,'\u2019]*([eE][+-]?\d+)?|true|false", re.IGNORECASE
)


class Piece(NamedTuple):
    """Consecutive rows as they were read. NaN and None mark empty cells."""

    numbers: Floats
    labels: list[NDArray[Any]]


class Pass(NamedTuple):
    """One reading of a table.

    Attributes:
        count_blank: How many rows are empty in every column, asked after the last piece.
    """

    pieces: Iterable[Piece]
    place: Place
    count_blank: Callable[[], int]


@dataclass
class Tally:
    """What a pass has seen: its rows, the complete ones, and the columns that had a gap."""

    length: int = 0
    used: int = 0
    gapped: frozenset[str] = frozenset()

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.length + other.length, self.used + other.used, self.gapped | other.gapped)


class RowSource(ABC):
    """A table whose columns can be read again and again.

    Attributes:
        header: The columns' names.
        distributed: Whether its partitions live in other processes, where `scan` can work.
        length: After a pass, the number of rows.
        rows_read: Those that are not wholly empty.
        rows_used: Those of them that had every cell.
        notes: What that pass left out.
    """

    header: Sequence[str]
    library: Library | None = None
    distributed = False
    length = rows_read = rows_used = 0
    notes: tuple[str, ...] = ()
    _dropped: tuple[str, ...] = ()  # a note for each row that the reader itself held back

    @abstractmethod
    def holds_text(self, column: str) -> bool:
        """Whether a column holds labels, and not numbers."""

    @abstractmethod
    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T: ...

    def find(self, name: str, keyword: str = "formula") -> str:
        """The table's own name for a column."""
        return name if name in self._unique else str(find_column(keyword, name, self.header))

    @cached_property
    def _unique(self) -> set[str]:
        names = set(self.header)
        return names if len(names) == len(self.header) else set()

    def scan(
        self,
        numbers: Sequence[str],
        labels: Sequence[str],
        consume: Callable[[Iterator[Cells]], T],
        *,
        merge: Callable[[T, T], T] | None = None,
        complete: bool = False,
        gaps: bool = False,
    ) -> T:
        """Pass one or more batches to `consume`. With `complete`, an empty cell is an error.

        With `gaps`, an empty number is NaN, and leaves its row out only if all of them are empty.
        Given `merge`, a distributed table runs `consume` on each partition that has complete rows,
        where it lives, and merges the results that are not None. Positions then start anew in each.
        """

        def cells(read: Pass) -> Iterator[Cells]:
            tally = Tally()
            yield from complete_cells(
                read.pieces, read.place, numbers, labels, tally, complete, gaps
            )
            self._settle(tally, [*numbers, *labels], read.count_blank)

        own = [[self.find(name) for name in names] for names in (numbers, labels)]
        return self._read(own[0], own[1], lambda read: consume(cells(read)))

    def _settle(self, tally: Tally, names: list[str], count_blank: Callable[[], int]) -> None:
        self.length, self.rows_used = tally.length, tally.used
        self.rows_read = tally.length - (count_blank() if tally.used < tally.length else 0)
        columns = [name for name in names if name in tally.gapped] or names
        self.notes = (*count_left_out(self.rows_read, tally.used, columns), *self._dropped)
        self.rows_read += len(self._dropped)


def complete_cells(
    pieces: Iterable[Piece],
    place: Place,
    numbers: Sequence[str],
    labels: Sequence[str],
    tally: Tally,
    complete: bool,
    gaps: bool,
) -> Iterator[Cells]:
    """The rows that have every cell, counted in `tally`. See `RowSource.scan`."""
    names = [*numbers, *labels]
    for piece in pieces:
        values, texts = piece
        positions = np.arange(tally.length, tally.length + len(values))
        tally.length += len(values)
        empty = _empty(piece, numbers, _among(positions, place))
        if empty is not None:
            if complete:
                row, column = np.argwhere(empty)[0]
                raise InputError(
                    f"column {names[column]!r} is empty{place(int(positions[row]))}. "
                    "Fill it in, or remove that row."
                )
            if gaps:
                empty[:, : len(numbers)] = empty[:, : len(numbers)].all(axis=1, keepdims=True)
            tally.gapped |= {
                names[i] for i in np.flatnonzero(empty[~empty.all(axis=1)].any(axis=0))
            }
            kept = ~empty.any(axis=1)
            values, texts, positions = values[kept], [t[kept] for t in texts], positions[kept]
        if len(positions):
            tally.used += len(positions)
            coded = {name: _coded(t, name) for name, t in zip(labels, texts, strict=True)}
            yield Cells(values, coded, positions, _among(positions, place))


def piece_rows(columns: int) -> int:
    """How many rows to read at a time: enough to make merging their summaries cheap."""
    return min(max(2**20 // max(columns, 1), 4 * columns), 2**15)


def share_of_numbers(cells: Iterable[object]) -> float:
    """The share of some filled cells that look like numbers, under any marks."""
    found = [bool(_LIKE_A_NUMBER.fullmatch(str(cell).strip())) for cell in cells]
    return sum(found) / len(found) if found else 1.0


def _among(positions: Indices, place: Place) -> Place:
    return lambda row: place(int(positions[row]))


@quiet
def _empty(piece: Piece, names: Sequence[str], place: Place) -> NDArray[np.bool_] | None:
    """Which cells are empty, or None if none is. An infinite number is an error."""
    values, gaps = piece.numbers, [empty_cells(column) for column in piece.labels]
    flat = values.ravel(order="K")
    with blas_for(1, flat.size):
        squares = flat @ flat
    if squares <= LARGEST_MEASUREMENT**2 and not any(gap.any() for gap in gaps):
        return None
    for row, column in np.argwhere(abs(values) > LARGEST_MEASUREMENT)[:1]:
        raise InputError(
            f"column {names[column]!r} is {values[row, column]:g}{place(row)}. It must be finite, "
            f"and no larger than {LARGEST_MEASUREMENT:g}. Correct that row."
        )
    empty = np.column_stack([np.isnan(values), *gaps])
    return empty if empty.any() else None


def _coded(column: NDArray[Any], name: str) -> Labels:
    distinct, codes = rank_labels(comparable(column, f"column {name!r}"))
    if distinct.dtype.kind in "iuf":
        return Labels([Number(str(x).removesuffix(".0")) for x in distinct.tolist()], codes)
    return Labels(list(map(str, distinct)), codes)
