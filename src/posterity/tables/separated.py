"""CSV and TSV files as one source, whose rows are known by their lines."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import duckdb

from posterity.errors import InputError, option
from posterity.tables import sql
from posterity.tables.cells import check_cell, doubtful_point, has_decimal_comma
from posterity.tables.engine import Frame
from posterity.tables.formats import (
    LONGEST_LINE,
    check_width,
    is_gzip,
    not_utf8,
    open_text,
    too_long,
)
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request, plain
from posterity.tables.seams import BUFFER, Outline, may_end_quoted, outline_of, unclosed_quote
from posterity.tables.text import SAMPLED, TextTable, names_under_title, nothing_left

_QUOTES = """quote = '"', escape = '"' """
_FILLED = re.compile(r'[^\s,;|"]')
_SNIFFED = 2_048
_MOST_REJECTS = 100_000
# Told to set bad lines aside, DuckDB's threads no longer check that their shares of a file meet.
_ROW_BY_ROW = f"parallel = false, store_rejects = true, rejects_limit = {_MOST_REJECTS}"


class TextFile(TextTable):
    """UTF-8 files of separated values, all laid out as the first is.

    Attributes:
        path: The first file.
        above: The number of lines above its header.
        outline: That of all the files. It takes a pass, unless it is given.
        careful: Whether one thread reads, and keeps bad lines for `check_lines`, as it must if the
            files do not split cleanly. Otherwise a bad line stops the query.
    """

    def __init__(
        self,
        engine: duckdb.DuckDBPyConnection,
        files: Mapping[Path, Path],
        request: Request,
        options: ReadOptions,
        outline: Outline | None,
    ) -> None:
        """`files` gives the user's own path for each, since some are copies."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        self.engine, self._files, self.options = engine, files, options
        self.path, *others = files
        self.parts = len(files)
        self.above = self._lines_above_header()
        compression = f"compression = '{'gzip' if is_gzip(self.path) else 'none'}'"
        self.delimiter = self._find_delimiter(compression)
        header, skipped = self._top(self.path)
        lines = (re.split(r'[,;|\t"]', line) for line in self._lines(self.path))
        names = names_under_title(request, header, self.above, lines, "on line")
        for path in others:
            self._check_alike(path, header, skipped)
        if outline is None:
            each = [outline_of(path, self.delimiter, len(header)) for path in files]
            outline = each[-1]._replace(splits_cleanly=all(own.splits_cleanly for own in each))
        self.outline, self.careful = outline, not outline.splits_cleanly

        types = ", ".join(f"{cell}: 'VARCHAR'" for cell in sql.numbered(len(header)))
        rows = engine.sql(
            f"FROM read_csv({sql.paths_literal(files)}, {compression}, {_QUOTES}, comment = '', "
            f"header = true, skip = {skipped}, delim = {sql.literal(self.delimiter)}, "
            f"columns = {{{types}}}, auto_detect = false, hive_partitioning = false, "
            f"max_line_size = {LONGEST_LINE}, buffer_size = {BUFFER}, "
            f"{_ROW_BY_ROW if self.careful else 'strict_mode = true'})"
        )
        super().__init__(rows, header, names, request, options)
        if not is_gzip(self.path):
            self.most_groups = sum(path.stat().st_size for path in files) // max(len(header), 2)

    def used(self, *, numbered: bool = False) -> Frame:
        for keyword, name in self.names.items():
            is_number = keyword in self.request.outcome or keyword.startswith("covariates")
            if (
                is_number and keyword not in self.request.kind.counts
            ):  # those are checked one by one
                self._check_points(name)
        return super().used(numbered=numbered)

    def check_lines(self) -> None:
        """Raise for the first line that the queries so far set aside, unless it is blank."""
        if not self.careful:
            return
        try:
            rejects = self.engine.sql(
                "SELECT file_id, line, error_type::VARCHAR, csv_line "
                "FROM reject_errors ORDER BY 1, 2, 3"
            ).fetchall()
        except duckdb.CatalogException:  # nothing has been read
            return
        for file, line, cause, text in rejects:
            # Past the limit DuckDB stops recording, so then even a blank line has to be an error.
            if not _FILLED.search(text) and len(rejects) < _MOST_REJECTS:
                continue
            where = self._on_line(list(self._files)[file], line)
            if cause == "INVALID ENCODING":
                raise not_utf8(where)
            if cause == "LINE SIZE OVER MAXIMUM":
                raise too_long(where)
            problem = {
                "TOO MANY COLUMNS": f"has more cells than the header's {len(self.header)}",
                "MISSING COLUMNS": f"has fewer cells than the header's {len(self.header)}",
                "UNQUOTED VALUE": "has a quotation mark that is not closed",
            }.get(cause, f"cannot be read ({cause.lower()})")
            raise InputError(
                f"The row{where} {problem}: {text.strip()[:80]!r}. {self._remedy(text)}"
            )

    def _remedy(self, line: str) -> str:
        if len(self.header) == 1 and re.fullmatch(r"[+-]?[\d.]+,\d+", line.strip()):
            return f"If that is a decimal comma, give {option('decimal', ',')}."
        if '\\"' in line:
            return """Write a quotation mark in a cell twice, as Spark does with escape='"'."""
        return (
            f"Correct or remove that line. A cell that holds {self.delimiter!r} needs double "
            "quotes around it."
        )

    def check_quotes(self) -> None:
        """Raise for a quotation mark that is never closed."""
        for path in self._files:
            if not may_end_quoted(path, self.delimiter):
                continue
            if line := unclosed_quote(self._lines(path), self.delimiter):
                raise InputError(
                    f"The row{self._on_line(path, line)} has a quotation mark that is not "
                    "closed. Correct or remove that line."
                )

    def record(self, row: int) -> tuple[str, Sequence[str]]:
        records = (
            (path, line, cells)
            for path in self._files
            for _, line, cells in islice(
                self._records(path), 1 + bool(self.options.units_row), None
            )
        )
        path, line, cells = next(islice(records, row, None), (self.path, 0, []))
        return self._on_line(path, line), cells

    def first_rows(self) -> Sequence[Sequence[str]]:
        return [cells for _, cells in self._sample]

    def last_row(self) -> Sequence[str]:
        filled = [line for line in self.outline.last_lines if _FILLED.search(line)]
        rows = csv.reader(filled[-1:], delimiter=self.delimiter, skipinitialspace=True)
        return next((cells for cells in rows if len(cells) == len(self.header)), ())

    def _check_points(self, name: str) -> None:
        rows, column = self.first_rows(), self.header.index(name)
        if (row := doubtful_point(rows, column, self.options)) is None:
            return
        # Those who write points for thousands write decimal commas, and so separate otherwise.
        if self.delimiter != "," or len(self.header) == 1 or has_decimal_comma(rows):
            cell, where = rows[row][column].strip(), self._on_line(self.path, self._sample[row][0])
            check_cell(cell, f"column {name!r} is {cell!r}{where}", self.options, count=True)
        note = (
            f"Column {name!r} mixes whole numbers with ones of three decimals. If its points "
            f"separate thousands instead, give {option('thousands', '.')}."
        )
        self.notes[note] = None

    @cached_property
    def _sample(self) -> list[tuple[int, list[str]]]:
        first = islice(self._records(self.path), 1 + bool(self.options.units_row), SAMPLED)
        return [(line, cells) for _, line, cells in first if len(cells) == len(self.header)]

    def _on_line(self, path: Path, line: int) -> str:
        return f" on line {line}" + (f" of '{self._files[path]}'" if len(self._files) > 1 else "")

    def _lines(self, path: Path) -> Iterator[str]:
        with open_text(path) as file:
            for index, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), "")):
                if len(line) > LONGEST_LINE:
                    raise too_long(self._on_line(path, index + 1))
                yield line

    def _records(self, path: Path) -> Iterator[tuple[int, int, list[str]]]:
        """The header and each row that is not blank, with how many rows precede it and its line."""
        lines = islice(self._lines(path), self.above, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        line = 1
        for rows, cells in enumerate(reader, self.above):
            if any(cell.strip() for cell in cells):
                yield rows, self.above + line, cells
            line = reader.line_num + 1

    def _top(self, path: Path) -> tuple[list[str], int]:
        """The header, and how many rows precede the last one that holds no data."""
        top = list(islice(self._records(path), 1 + bool(self.options.units_row))) or [(0, 0, [""])]
        return [name.strip() for name in top[0][2]], top[-1][0]

    def _check_alike(self, path: Path, header: list[str], skipped: int) -> None:
        own, own_skipped = self._top(path)
        if list(map(plain, own)) != list(map(plain, header)) or own_skipped != skipped:
            problem = "do not start with the same header"
        elif is_gzip(path) != is_gzip(self.path):
            problem = "are not both compressed"
        else:
            return
        raise InputError(
            f"'{self._files[self.path]}' and '{self._files[path]}' {problem}. "
            "Make them alike, or leave one out with a pattern such as '*.csv'."
        )

    def _lines_above_header(self) -> int:
        for index, line in islice(enumerate(self._lines(self.path)), self.options.skip, None):
            if "\0" in line or "\ufffd" in line:
                raise not_utf8(self._on_line(self.path, index + 1))
            if _FILLED.search(line):
                check_width(1 + max(map(line.count, ",;|\t")))
                return index
        raise nothing_left(self.options)

    def _find_delimiter(self, compression: str) -> str:
        """The one thing that DuckDB is allowed to guess."""
        query = (
            f"SELECT Delimiter FROM sniff_csv({sql.path_literal(self.path)}, {compression}, "
            f"comment = '', header = true, skip = {self.above}, all_varchar = true, "
            "ignore_errors = true, strict_mode = false, sample_size = 200, "
        )
        try:
            [(delimiter,)] = self.engine.sql(f"{query}{_QUOTES})").fetchall()
        except duckdb.InvalidInputException:  # an open quotation mark; reading will name its line
            deque(islice(self._lines(self.path), self.above + _SNIFFED), 0)  # or a line too long
            [(delimiter,)] = self.engine.sql(f"{query}quote = '')").fetchall()
        if delimiter == self.options.decimal_mark:  # the commas may all be in the numbers
            header = next(islice(self._lines(self.path), self.above, None))
            return ";" if ";" in header or "," not in header else ","
        return str(delimiter)
