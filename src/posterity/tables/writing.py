"""Write a table of results to a file, whole or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from posterity.errors import InputError
from posterity.render.atomic import replacing
from posterity.render.description import Column, Table
from posterity.tables.output import cells, to_frame
from posterity.tables.scratch import Scratch

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_SHEET_ROWS = 2**20 - 1
_MOST_SHEET_COLUMNS = 2**14
_LONGEST_CELL = 2**15 - 1
_ROWS_AT_ONCE = 50_000
_ROWS_MEASURED = 1_000
_NARROWEST, _WIDEST = 13, 100  # of a sheet's columns, in letters


def write(
    table: Table, path: str | os.PathLike[str], further: Callable[[], Iterable[Table]] = tuple
) -> None:
    """Write CSV, TSV, Parquet or Excel, by the extension. A failure leaves any old file whole.

    Only a workbook has room for the `further` tables, each on a sheet of its own.
    """
    path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises for "~$book.csv")
    extension = extension_of(path)
    with replacing(path) as draft:
        if extension == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(to_frame(table, "pyarrow"), draft)
        elif extension == ".xlsx":
            _write_workbook([table, *further()], draft)
        else:
            _write_text(table, draft, _DELIMITERS[extension])


def extension_of(path: Path) -> str:
    """A destination's extension, which must be one that `write` knows."""
    if (extension := path.suffix.lower()) not in (".parquet", ".xlsx", *_DELIMITERS):
        raise InputError(f"Cannot write '{path}': end its name with .csv, .tsv, .parquet or .xlsx.")
    return extension


def _write_text(table: Table, path: Path, delimiter: str) -> None:
    import csv

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(_inert(column.name) for column in table.columns)
        writer.writerows(_rows(table, _inert))


def _write_workbook(tables: list[Table], path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for table in tables:
        if table.length > _MOST_SHEET_ROWS or len(table.columns) > _MOST_SHEET_COLUMNS:
            raise InputError(
                f"The table has {table.length:,} rows and {len(table.columns):,} columns, but an "
                f"Excel sheet holds {_MOST_SHEET_ROWS:,} and {_MOST_SHEET_COLUMNS:,}. "
                "Write .csv or .parquet instead."
            )
    with closing(Scratch()) as scratch, ExitStack() as sheets:
        book = Workbook(path, {"constant_memory": True, "tmpdir": str(scratch.path)})
        bold = book.add_format({"bold": True})
        try:
            for table in tables:
                sheet = book.add_worksheet(table.name)
                sheets.callback(lambda done: done.row_data_fh.close(), sheet)
                sheet.set_row(0, None, bold)
                _fill(sheet, table)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _fill(sheet: Any, table: Table) -> None:
    sheet.freeze_panes(1, 0)
    for position, column in enumerate(table.columns):
        labels = column.plain(slice(_ROWS_MEASURED)) if column.kind == "label" else []
        letters = max(len(str(text)) for text in [column.name, *labels])
        sheet.set_column(position, position, min(max(letters + 2, _NARROWEST), _WIDEST))
        _write_cell(sheet, 0, position, column.name)
    for index, row in enumerate(_rows(table, str), start=1):
        for position, value in enumerate(row):
            _write_cell(sheet, index, position, value)


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    """Text is stored as text, so it is never a formula or a link. Excel has no infinity."""
    if isinstance(value, str) or value in (np.inf, -np.inf):
        text = str(value)
        if len(text) > _LONGEST_CELL:
            raise InputError(
                f"The text {text[:40]!r}... has more than the {_LONGEST_CELL:,} characters "
                "that an Excel cell holds. Write .csv or .parquet instead."
            )
        if text.startswith("<r>"):  # XlsxWriter would pass this on as the file's own markup
            sheet.write_rich_string(row, column, *text.partition("r"))
        else:
            sheet.write_string(row, column, text)
    elif value is not None:
        sheet.write(row, column, value)


def _rows(table: Table, as_text: Callable[[str], str]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(table.columns[0].values), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        chunk = [_listed(replace(c, values=c.values[rows]), as_text) for c in table.columns]
        yield from zip(*chunk, strict=True)


def _listed(column: Column, as_text: Callable[[str], str]) -> list[Any]:
    values, null = cells(column)
    if values.dtype.kind in "OUTMm":
        values = np.array([as_text(str(label)) for label in values], dtype=object)
    return list((values if null is None else np.where(null, np.array(None), values)).tolist())


def _inert(label: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    if not label.startswith(_FORMULA_STARTS):
        return label
    is_number = label[0] in "+-" and label[1:].replace(".", "", 1).isdecimal()
    return label if is_number else "'" + label
