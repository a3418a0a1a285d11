"""Tables whose partitions are summarised where they live, so that only summaries travel."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, cast

from posterity.statistics.arrays import Place
from posterity.statistics.batches import Cells
from posterity.tables.rows.base import Piece, RowSource, T, Tally, complete_cells

Summary = tuple[Tally, Any]
"""A partition's tally, and its result or None."""
Summarise = Callable[[Iterable[Piece], Place], Summary]
Merge = Callable[[Summary, Summary], Summary]


class PartitionedRows(RowSource):
    """A table that has partitions if it is `distributed`."""

    @abstractmethod
    def _fold(
        self, numbers: list[str], labels: list[str], work: Summarise, merge: Merge
    ) -> Summary:
        """Run `work` on each partition's pieces, and merge the summaries in order."""

    @abstractmethod
    def _count_blank(self) -> int:
        """How many of the rows that a fold saw are empty in every column."""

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
        if merge is None or not self.distributed:
            return super().scan(numbers, labels, consume, complete=complete, gaps=gaps)

        def summarise(pieces: Iterable[Piece], place: Place) -> Summary:
            tally = Tally()
            cells = complete_cells(pieces, place, numbers, labels, tally, complete, gaps)
            first = next(cells, None)
            result = None if first is None else consume(chain([first], cells))
            deque(cells, 0)  # rows that `consume` had no need of still count
            return tally, result

        def combine(left: Summary, right: Summary) -> Summary:
            found = [result for _, result in (left, right) if result is not None]
            return left[0] + right[0], merge(*found) if found[1:] else next(iter(found), None)

        own = [[self.find(name) for name in names] for names in (numbers, labels)]
        summary = self._fold(own[0], own[1], summarise, combine)
        self._settle(summary[0], [*numbers, *labels], self._count_blank)
        return cast(T, summary[1])
