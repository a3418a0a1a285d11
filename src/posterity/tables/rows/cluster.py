"""Rows of files, summarised a block at a time on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats
from posterity.tables.cluster import ClusterFile, fold, total_in_the_way
from posterity.tables.options import ReadOptions
from posterity.tables.rows.base import Pass, Piece, T, Tally
from posterity.tables.rows.files import FileRows, column_sums
from posterity.tables.rows.partitions import Merge, PartitionedRows, Summarise, Summary
from posterity.tables.totals import is_total


class _Read(NamedTuple):
    """A block's summary and blank rows, and its columns' sums and last row to show a total."""

    summary: Summary
    blank: int
    sums: Floats
    last: Floats | None


class ClusterRows(PartitionedRows):
    """The header, and any job that needs each row's own answer, are read in this process."""

    distributed = True

    def __init__(self, file: ClusterFile, wanted: Sequence[str], options: ReadOptions) -> None:
        self._blocks, self._options = file.blocks(options), options
        self._here = FileRows(file.path, wanted, options)
        self.header, self._blank = self._here.header, 0

    def __getstate__(self) -> dict[str, Any]:
        """Work that goes to a block may refer to this table, but not take its open files."""
        return vars(self) | {"_here": None, "_blocks": None}

    def holds_text(self, column: str) -> bool:
        return self._here.holds_text(column)

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        return self._here._read(numbers, labels, work)

    def _fold(
        self, numbers: list[str], labels: list[str], work: Summarise, merge: Merge
    ) -> Summary:
        every_row = replace(self._options, totals="keep")

        def of_table(path: Path) -> _Read:
            return FileRows(path, [], every_row)._read(numbers, labels, lambda p: _read(p, work))

        def joined(a: _Read, b: _Read) -> _Read:
            last = a.last if b.last is None else b.last
            return _Read(merge(a.summary, b.summary), a.blank + b.blank, a.sums + b.sums, last)

        def read_here() -> None:
            self._read(numbers, labels, lambda read: work(read.pieces, read.place))

        self._read(numbers, labels, lambda _: None)  # which looks for a last row named "Total"
        if self._here._dropped:
            raise total_in_the_way()
        summary, self._blank, sums, last = fold(self._blocks, of_table, joined, read_here)
        watching = numbers and self._options.totals != "keep"
        if watching and last is not None and is_total(last, sums, summary[0].length):
            raise total_in_the_way()
        return summary

    def _settle(self, tally: Tally, names: list[str], count_blank: Callable[[], int]) -> None:
        super()._settle(tally, names, count_blank)
        self.notes += self._here.notes

    def _count_blank(self) -> int:
        return self._blank


def _read(read: Pass, work: Summarise) -> _Read:
    sums, last = np.zeros(()), None

    def watched() -> Iterator[Piece]:
        nonlocal sums, last
        for piece in read.pieces:
            sums = sums + column_sums(piece)
            last = piece.numbers[-1].copy()
            yield piece

    tally, _ = summary = work(watched(), read.place)
    return _Read(summary, read.count_blank() if tally.used < tally.length else 0, sums, last)
