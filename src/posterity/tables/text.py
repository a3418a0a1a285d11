"""A CSV or TSV file as a source. DuckDB reads every cell as text, so nothing is guessed."""

import csv
import gzip
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import duckdb
import narwhals as nw

from posterity.errors import InputError, option
from posterity.statistics.rules import subject
from posterity.tables import sql
from posterity.tables.engine import Frame, Source
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request, UnknownColumnError, plain

_DIALECT = "quote = '\"', escape = '\"', comment = '', encoding = 'utf-8'"
_LONGEST_TITLE = 50
_MOST_REJECTS = 100_000


def open_text(path: Path, encoding: str = "utf-8-sig", errors: str = "replace") -> TextIO:
    """Open a text file, which may be compressed."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding, errors=errors)
    return path.open(encoding=encoding, errors=errors)


def not_utf8(line: int) -> InputError:
    """The error for bytes that are not UTF-8."""
    return InputError(
        f"The text on line {line} is not UTF-8. Name the file's encoding, such as "
        f"{option('encoding', 'cp1252')} (Excel on Windows) or {option('encoding', 'utf-16')}."
    )


class TextFile(Source):
    """A UTF-8 file of separated values, whose rows are known by their lines."""

    def __init__(
        self, engine: duckdb.DuckDBPyConnection, path: Path, request: Request, options: ReadOptions
    ) -> None:
        self.engine, self.path, self.request, self.options = engine, path, request, options
        self.above = self._lines_above_header()
        file = sql.path_literal(path)
        compression = "gzip" if path.suffix.lower() == ".gz" else "none"
        settings = f"{_DIALECT}, header = true, skip = {self.above}, compression = '{compression}'"
        [(self.delimiter,)] = engine.sql(
            f"SELECT Delimiter FROM sniff_csv({file}, {settings}, all_varchar = true, "
            "ignore_errors = true, strict_mode = false, sample_size = 200)"
        ).fetchall()
        self.header = [name.strip() for name in next(self._records(), (0, [""]))[1]]
        names = self._find_columns()

        # Columns go by number, so that the header's text never enters a query.
        self.cells = [f"c{index}" for index in range(len(self.header))]
        types = ", ".join(f"{cell}: 'VARCHAR'" for cell in self.cells)
        self.rows = engine.sql(
            f"FROM read_csv({file}, {settings}, delim = {sql.literal(self.delimiter)}, "
            f"columns = {{{types}}}, auto_detect = false, hive_partitioning = false, "
            f"store_rejects = true, rejects_limit = {_MOST_REJECTS})"
        )
        super().__init__(nw.from_native(self.rows), names)

    def used(self, *, numbered: bool = False) -> Frame:
        columns = []
        for keyword, name in self.names.items():
            cell = self.cells[self.header.index(name)]
            if keyword in self.request.keys:
                value = sql.label(cell)
            else:
                value = sql.number(cell, self.options, count=keyword in self.request.kind.counts)
            columns.append(f'{value} AS "{keyword}"')
        rows = self.rows.filter(f"NOT {self._blank()}") if numbered else self.rows
        return nw.from_native(rows.project(", ".join(columns)))

    def count_blank(self, *, numbered: bool = False) -> int:
        if numbered:
            return 0
        [(count,)] = self.rows.aggregate(f"count(*) FILTER ({self._blank()})").fetchall()
        return int(count)

    def place(self, row: int) -> str:
        line, cells = next(islice(self._records(), row + 1, None), (0, []))
        for keyword in self.request.outcome:
            if keyword in self.names and len(cells) == len(self.header):
                self._check_cell(keyword, cells[self.header.index(self.names[keyword])], line)
        return f" on line {line}"

    def check_lines(self) -> None:
        """Raise for the first line that the queries so far set aside, unless it is blank."""
        try:
            rejects = self.engine.sql(
                "SELECT line, error_type::VARCHAR, csv_line FROM reject_errors ORDER BY 1, 2"
            ).fetchall()
        except duckdb.CatalogException:  # nothing has been read
            return
        for line, cause, text in rejects:
            # Past the limit DuckDB stops recording, so then even a blank line has to be an error.
            if not re.search(r'[^\s,;|"]', text) and len(rejects) < _MOST_REJECTS:
                continue
            if cause == "INVALID ENCODING":
                raise not_utf8(line)
            problem = {
                "TOO MANY COLUMNS": f"has more cells than the header's {len(self.header)}",
                "MISSING COLUMNS": f"has fewer cells than the header's {len(self.header)}",
                "UNQUOTED VALUE": "has a quotation mark that is not closed",
            }.get(cause, f"cannot be read ({cause.lower()})")
            raise InputError(
                f"The row on line {line} {problem}: {text.strip()[:80]!r}. Correct or remove that "
                f"line. A cell that holds {self.delimiter!r} needs double quotes around it."
            )

    def _blank(self) -> str:
        return f"(coalesce({', '.join(map(sql.label, self.cells))}) IS NULL)"

    def _lines_above_header(self) -> int:
        with open_text(self.path) as file:
            for index, line in islice(enumerate(file), self.options.skip, None):
                if "\0" in line or "\ufffd" in line:
                    raise not_utf8(index + 1)
                if re.search(r'[^\s,;|"]', line):
                    return index
        if self.options.skip:
            skip = option("skip", self.options.skip)
            raise InputError(f"Nothing is left of the file after {skip}. Skip fewer lines.")
        raise InputError("The file is empty. It needs a header and at least one row.")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The header, then each row that is not blank, with its line: DuckDB numbers no rows."""
        with open_text(self.path) as file:
            lines = islice(file, self.above, None)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
            line = 1
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield self.above + line, cells
                line = reader.line_num + 1

    def _find_columns(self) -> dict[str, str]:
        try:
            return self.request.names_in(self.header)
        except UnknownColumnError as error:
            wanted = [plain(v) for v in self.request.arguments.values() if isinstance(v, str)]
            with open_text(self.path) as file:
                for index, line in islice(enumerate(file), self.above + _LONGEST_TITLE):
                    cells = {plain(cell) for cell in re.split(r'[,;|\t"]', line)}
                    if index != self.above and cells.issuperset(wanted):
                        raise InputError(
                            f"The header seems to be on line {index + 1}, not line "
                            f"{self.above + 1}. Skip the title above it: {option('skip', index)}."
                        ) from None
            raise error

    def _check_cell(self, keyword: str, cell: str, line: int) -> None:
        """If a cell is no number under the options in force, say which option makes it one."""
        cell = cell.strip()
        found = f"{subject(keyword, self.names)} is {cell[:60]!r} on line {line}"
        unset = self.options.decimal is None and self.options.thousands is None
        if unset and re.fullmatch(sql.POINT_OR_THOUSANDS, cell):
            raise InputError(
                f"{found}, which can be read two ways. Give {option('thousands', '.')} if the "
                f"point separates thousands, or {option('decimal', '.')} if it is a decimal point."
            )
        if cell.lower() in (*sql.EMPTY_WORDS, "true", "false") or _reads(cell, self.options):
            return
        spaced = " ".join(cell.split()).replace("\u2019", "'")
        remedies = [
            option(name, mark)
            for name, marks in (("thousands", ",. '"), ("decimal", ",."))
            for mark in marks
            if mark in spaced and _reads(cell, ReadOptions(**{name: mark}))  # type: ignore[arg-type]
        ]
        if remedies:
            raise InputError(f"{found}. Say what its separator means with {' or '.join(remedies)}.")
        what = "a spreadsheet error, not a number" if cell.startswith("#") else "not a number"
        raise InputError(f"{found}, which is {what}. Correct it, or empty it to leave the row out.")


def _reads(cell: str, options: ReadOptions) -> bool:
    return re.fullmatch(sql.number_pattern(options), cell) is not None
