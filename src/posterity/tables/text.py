"""Tables whose every cell is read as text, so that nothing is guessed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import duckdb
import narwhals as nw

from posterity.errors import InputError, option
from posterity.statistics.arrays import TAKE_ANSWERS
from posterity.statistics.rules import subject
from posterity.tables import sql
from posterity.tables.cells import EMPTY_WORDS, as_number, check_cell, could_be_units, is_word
from posterity.tables.engine import Frame, Source
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request, UnknownColumnError, plain

LONGEST_TITLE = 50
SAMPLED = 200


class TextTable(Source, ABC):
    """A source that reads numbers from text, and knows a row by where it stands in its file.

    Attributes:
        rows: The cells, in columns that go by number, so that the header never enters a query.
        notes: What the queries so far had to assume.
        parts: The number of files, each of which may end in a total.
    """

    parts = 1

    def __init__(
        self,
        rows: duckdb.DuckDBPyRelation,
        header: list[str],
        names: dict[str, Any],
        request: Request,
        options: ReadOptions,
    ) -> None:
        self.rows, self.header, self.request, self.options = rows, header, request, options
        self.cells = sql.numbered(len(header))
        self.notes: dict[str, None] = {}
        super().__init__(nw.from_native(rows), names)

    @abstractmethod
    def record(self, row: int) -> tuple[str, Sequence[str]]:
        """Words for where a row is, counting none that are blank, and its cells."""

    @abstractmethod
    def first_rows(self) -> Sequence[Sequence[str]]:
        """The cells of up to `SAMPLED` rows that are not blank."""

    @abstractmethod
    def last_row(self) -> Sequence[str]:
        """The cells of the last row that is not blank, or none if they are not a whole row."""

    def value(self, keyword: str) -> str:
        """SQL for a keyword's cell: a number if it belongs to the outcome, and otherwise text."""
        cell = self.cells[self.header.index(self.names[keyword])]
        if keyword not in self.request.outcome:
            return cell
        return as_number(cell, self.options, **self._holds(keyword))

    def used(self, *, numbered: bool = False) -> Frame:
        columns = [f'{self.value(keyword)} AS "{keyword}"' for keyword in self.names]
        rows = self.rows.filter(f"NOT {sql.blank(self.cells)}") if numbered else self.rows
        return nw.from_native(rows.project(", ".join(columns)))

    def tidy(self, frame: Frame) -> Frame:
        keys = [key for key in self.request.keys if key in self.names]
        labels = {key: nw.col(key).str.strip_chars(sql.SPACES) for key in keys}
        if not labels:
            return frame
        return frame.with_columns(
            **{k: nw.when(text != "").then(text) for k, text in labels.items()}
        )

    def count_blank(self, *, numbered: bool = False) -> int:
        if numbered:
            return 0
        [(count,)] = self.rows.aggregate(f"count(*) FILTER ({sql.blank(self.cells)})").fetchall()
        return int(count)

    def place(self, row: int) -> str:
        where, cells = self.record(row)
        if len(cells) != len(self.header):
            return where
        numbers = {
            keyword: cells[self.header.index(self.names[keyword])].strip()
            for keyword in self.request.outcome
            if keyword in self.names
        }
        for keyword in numbers:
            self._refuse_words(keyword)
        try:
            for keyword, cell in numbers.items():
                found = f"{subject(keyword, self.names)} is {cell[:60]!r}{where}"
                check_cell(cell, found, self.options, **self._holds(keyword))
        except InputError as error:
            if row or self.options.units_row or not could_be_units(numbers.values()):
                raise
            flag = option("units_row", True)
            raise InputError(f"{error} If that row holds units, give {flag}.") from None
        return where

    def _refuse_words(self, keyword: str) -> None:
        """Where a column holds nothing but words, no one cell is at fault."""
        column = self.header.index(self.names[keyword])
        cells = [row[column].strip() for row in self.first_rows()]
        words = [cell for cell in cells if cell.lower() not in EMPTY_WORDS]
        if len(words) > 2 and all(is_word(cell, answers=keyword in TAKE_ANSWERS) for cell in words):
            shown = ", ".join(f"{word!r:.30}" for word in list(dict.fromkeys(words))[:3])
            raise InputError(
                f"{subject(keyword, self.names)} holds words ({shown}) where numbers belong. "
                "Recode them, such as to 0 and 1, or choose another column."
            )

    def _holds(self, keyword: str) -> dict[str, bool]:
        return {"count": keyword in self.request.kind.counts, "answers": keyword in TAKE_ANSWERS}


def names_under_title(
    request: Request, header: list[str], above: int, top: Iterable[Iterable[str]], unit: str
) -> dict[str, Any]:
    """Find the columns in a header with `above` rows over it, or else another header in `top`."""
    try:
        return request.names_in(header)
    except UnknownColumnError:
        wanted = {plain(v) for v in request.arguments.values() if isinstance(v, str)}
        for index, cells in islice(enumerate(top), above + LONGEST_TITLE):
            if index != above and wanted.issubset(map(plain, cells)):
                raise InputError(
                    f"The header seems to be {unit} {index + 1}, not {unit.split()[1]} "
                    f"{above + 1}. Skip the title above it: {option('skip', index)}."
                ) from None
        raise


def nothing_left(options: ReadOptions) -> InputError:
    """The error for a file in which no header was found."""
    if options.skip:
        skip = option("skip", options.skip)
        return InputError(f"Nothing is left of the file after {skip}. Skip fewer lines.")
    return InputError("The file is empty. It needs a header and at least one row.")
