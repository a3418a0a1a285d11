"""Rows of files, which are read anew for each pass."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from posterity.numerics.arrays import Floats
from posterity.statistics import Moments
from posterity.tables.cells import EMPTY_WORDS
from posterity.tables.engine import Source
from posterity.tables.files import Files
from posterity.tables.last_row import named_total
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request, find_column
from posterity.tables.rows.base import SAMPLE_ROWS, Pass, Piece, RowSource, T, share_of_numbers
from posterity.tables.rows.frames import TEXT_TYPES, engine_pass, keywords_for
from posterity.tables.text import TextTable
from posterity.tables.totals import is_total, note_of_dropping

_UNNAMED = re.compile(r"|__index_level_\d+__")


class _Columns(Request):
    """A request for the columns of a formula, of which there may be any number."""

    def names_in(self, columns: Sequence[Any]) -> dict[str, Any]:
        return {key: find_column("formula", name, columns) for key, name in self.arguments.items()}


class FileRows(RowSource):
    """The table that a path stands for.

    A column of a text file holds labels unless most of its first cells look like numbers. Then any
    cell that is not a number is an error, so no slip of the keyboard turns numbers into a factor.
    """

    def __init__(
        self, path: str | os.PathLike[str], wanted: Sequence[str], options: ReadOptions
    ) -> None:
        self._files, self._options = Files(path, options), options
        request = _Columns(Moments, *keywords_for(list(wanted), []))
        header, self._text = self._files.read(request, _header_and_text)
        # pandas and R write the rows' numbers without a name, and "." must not take those.
        self.header = [name for name in header if not _UNNAMED.fullmatch(name)]

    def holds_text(self, column: str) -> bool:
        return column in self._text

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        def stream(source: Source) -> T:
            named = None
            if isinstance(source, TextTable) and (named := named_total(source)):
                self._dropped = (named.leave_out(source),) * named.rows
            read = engine_pass(source, len(numbers), len(labels))
            if numbers and not named and self._options.totals != "keep":
                read = read._replace(pieces=self._settle_total(read.pieces, source))
            result = work(read)
            if isinstance(source, TextTable):
                self.notes = (*dict.fromkeys([*self.notes, *source.notes]),)
            return result

        keywords = keywords_for(numbers, labels or list(self.header[: not numbers]))
        return self._files.read(_Columns(Moments, *keywords), stream)

    def _settle_total(self, pieces: Iterable[Piece], source: Source) -> Iterator[Piece]:
        """Notice a last row that totals those above it."""
        last, sums, count = None, np.zeros(()), 0
        for piece in pieces:
            if last is not None:
                yield last
            last, sums, count = piece, sums + column_sums(piece), count + len(piece.numbers)
        if last is None:
            return
        if is_total(last.numbers[-1], sums, count):
            choice = self._options.totals
            row = "The last row" if choice else f"The row{source.place(count - 1)}"
            self._dropped = (note_of_dropping(row, choice),)
            last = Piece(last.numbers[:-1], [column[:-1] for column in last.labels])
        yield last


def _header_and_text(source: Source) -> tuple[list[str], set[str]]:
    if not isinstance(source, TextTable):
        schema = source.frame.collect_schema()
        return schema.names(), {name for name, dtype in schema.items() if dtype in TEXT_TYPES}
    text = set()
    columns = zip(*source.rows.limit(SAMPLE_ROWS).fetchall(), strict=True)
    for name, cells in zip(source.header, columns, strict=False):
        filled = (cell for cell in cells if (cell or "").strip().lower() not in EMPTY_WORDS)
        if share_of_numbers(filled) < 0.5:
            text.add(name)
    return source.header, text


def column_sums(piece: Piece) -> Floats:
    """What a row of totals would hold, without the cells that are empty or could overflow."""
    sums: Floats = np.where(abs(piece.numbers) < 1e200, piece.numbers, 0.0).sum(axis=0)
    return sums
