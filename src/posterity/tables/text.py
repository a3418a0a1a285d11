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
from posterity.statistics.arrays import TAKE_ANSWERS
from posterity.statistics.rules import subject
from posterity.tables import sql
from posterity.tables.cells import as_number, check_cell
from posterity.tables.engine import Frame, Source
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request, UnknownColumnError, plain

_QUOTES = """quote = '"', escape = '"' """
_FILLED = re.compile(r'[^\s,;|"]')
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
        settings = (
            f"comment = '', header = true, skip = {self.above}, compression = '{compression}'"
        )
        try:
            self.delimiter = _delimiter(engine, f"{file}, {settings}, {_QUOTES}")
        except duckdb.InvalidInputException:  # an open quotation mark; reading will name its line
            self.delimiter = _delimiter(engine, f"{file}, {settings}, quote = ''")
        self.header = [name.strip() for name in next(self._records(), (0, [""]))[1]]
        names = self._find_columns()

        # Columns go by number, so that the header's text never enters a query.
        self.cells = [f"c{index}" for index in range(len(self.header))]
        types = ", ".join(f"{cell}: 'VARCHAR'" for cell in self.cells)
        self.rows = engine.sql(
            f"FROM read_csv({file}, {settings}, {_QUOTES}, delim = {sql.literal(self.delimiter)}, "
            f"columns = {{{types}}}, auto_detect = false, hive_partitioning = false, "
            f"store_rejects = true, rejects_limit = {_MOST_REJECTS})"
        )
        super().__init__(nw.from_native(self.rows), names)

    def used(self, *, numbered: bool = False) -> Frame:
        columns = []
        for keyword, name in self.names.items():
            value = self.cells[self.header.index(name)]
            if keyword in self.request.outcome:
                value = as_number(value, self.options, **self._holds(keyword))
            columns.append(f'{value} AS "{keyword}"')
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
        line, cells = next(islice(self._records(), row + 1, None), (0, []))
        for keyword in self.request.outcome:
            if keyword in self.names and len(cells) == len(self.header):
                cell = cells[self.header.index(self.names[keyword])].strip()
                found = f"{subject(keyword, self.names)} is {cell[:60]!r} on line {line}"
                check_cell(cell, found, self.options, **self._holds(keyword))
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
            if not _FILLED.search(text) and len(rejects) < _MOST_REJECTS:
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

    def _holds(self, keyword: str) -> dict[str, bool]:
        return {"count": keyword in self.request.kind.counts, "answers": keyword in TAKE_ANSWERS}

    def _lines_above_header(self) -> int:
        with open_text(self.path) as file:
            for index, line in islice(enumerate(file), self.options.skip, None):
                if "\0" in line or "\ufffd" in line:
                    raise not_utf8(index + 1)
                if _FILLED.search(line):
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
        except UnknownColumnError:
            wanted = [plain(v) for v in self.request.arguments.values() if isinstance(v, str)]
            with open_text(self.path) as file:
                for index, line in islice(enumerate(file), self.above + _LONGEST_TITLE):
                    cells = {plain(cell) for cell in re.split(r'[,;|\t"]', line)}
                    if index != self.above and cells.issuperset(wanted):
                        raise InputError(
                            f"The header seems to be on line {index + 1}, not line "
                            f"{self.above + 1}. Skip the title above it: {option('skip', index)}."
                        ) from None
            raise


def _delimiter(engine: duckdb.DuckDBPyConnection, arguments: str) -> str:
    """The one thing that DuckDB is allowed to guess."""
    [(delimiter,)] = engine.sql(
        f"SELECT Delimiter FROM sniff_csv({arguments}, all_varchar = true, "
        "ignore_errors = true, strict_mode = false, sample_size = 200)"
    ).fetchall()
    return str(delimiter)
