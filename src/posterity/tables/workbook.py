"""One sheet of an Excel workbook to cells of text."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

import fastexcel

from posterity.errors import InputError, option
from posterity.tables.options import ReadOptions
from posterity.tables.request import plain
from posterity.tables.staged import Stage, store
from posterity.tables.text import LONGEST_TITLE, nothing_left

MOST_BYTES = 250_000_000
MOST_CELLS = 30_000_000
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_ERRORS = {
    "Div0": "#DIV/0!",
    "NA": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
}
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d 00:00:00")
Cells = list[str | None]


def stage_sheet(path: Path, options: ReadOptions, folder: Path) -> Stage:
    """The chosen sheet, or the only one with anything in it."""
    try:
        _check_size(path)
        book = fastexcel.read_excel(path.read_bytes())  # by name it would need an extension
        sheet = _choose(book, options.sheet)
        columns, errors = _read(book, sheet, options.decimal_mark)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise OSError(str(error)) from None

    rows = range(options.skip, sheet.height)
    filled = (row for row in rows if any((cells[row] or "").strip() for cells in columns))
    heads = list(islice(filled, 1 + bool(options.units_row)))
    if not heads:
        raise nothing_left(options)
    above, first, name = heads[0], heads[-1] + 1, sheet.name
    shown = range(min(above + LONGEST_TITLE, sheet.height))
    top = [[(cells[row] or "").strip() for cells in columns] for row in shown]
    kept = [cells[first:] for cells in columns]
    return Stage(
        header=top[above],
        files=[store(folder / "sheet.parquet", range(first, sheet.height), kept)],
        where=lambda row: f" in row {row + 1} of sheet {name!r}",
        top=top,
        above=above,
        errors={c: (r, columns[c][r] or "") for r, c in sorted(errors, reverse=True) if r >= first},
    )


def _check_size(path: Path) -> None:
    """The reader holds every cell up to a sheet's last, filled or not, and cannot be stopped."""
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if sum(part.file_size for part in parts) > MOST_BYTES:
            raise InputError(
                f"The workbook unpacks to more than {MOST_BYTES // 10**6} MB, which is the limit. "
                "Save the sheet as CSV."
            )
        for part in parts:
            with archive.open(part) as file:
                found = _LAST_CELL.search(file.read(4096))
            width = reduce(lambda n, letter: 26 * n + letter - 64, found[1], 0) if found else 0
            if found and width * int(found[2]) > MOST_CELLS:
                raise InputError(
                    f"A sheet reaches to cell {(found[1] + found[2]).decode()}, and so spans more "
                    f"than {MOST_CELLS:,} cells, which is the limit. Delete the rows and columns "
                    "beyond the table, or save it as CSV."
                )


def _load(book: fastexcel.ExcelReader, name: str, dtype: Any = "string") -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose(book: fastexcel.ExcelReader, wanted: str | int | None) -> fastexcel.ExcelSheet:
    names = book.sheet_names
    if wanted is None:
        sheets = (_load(book, name) for name in names)
        filled = [sheet for sheet in sheets if sheet.width and sheet.visible == "visible"]
        if len(filled) == 1:
            return filled[0]
        problem = f"The workbook has {len(filled) or 'no'} sheets that show data"
    else:
        for name in _meanings(wanted, names):
            if not (sheet := _load(book, name)).width:
                raise InputError(f"Sheet {name!r} is empty. Choose another with {option('sheet')}.")
            return sheet
        problem = f"There is no sheet {wanted!r}"
    listed = ", ".join(f"{number} {name!r}" for number, name in enumerate(names[:20], 1))
    raise InputError(f"{problem}. Choose one with {option('sheet')}, by name or number: {listed}.")


def _meanings(wanted: str | int, names: list[str]) -> Iterator[str]:
    """A name comes before a number, since sheets are often called "2024"."""
    by_name = (name for name in names if isinstance(wanted, str) and plain(name) == plain(wanted))
    by_number = (name for number, name in enumerate(names, 1) if str(number) == str(wanted))
    return chain([name for name in names if name == wanted], by_name, by_number)


def _read(
    book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet, mark: str
) -> tuple[list[Cells], list[tuple[int, int]]]:
    """Each column from the sheet's first row, and the rows and columns of its error cells."""
    texts, failures = sheet.to_arrow_with_errors()
    # As text, fastexcel rounds to nine decimals. Only numbers and booleans have a truth value.
    numbers, truths = (_load(book, sheet.name, kind).to_arrow() for kind in ("float", "boolean"))
    columns = [
        _dated(_exact(*(array.to_pylist() for array in arrays), mark=mark))
        for arrays in zip(texts.columns, numbers.columns, truths.columns, strict=True)
    ]
    errors = []
    for failure in failures.errors if failures else ():
        row, column = failure.offset_position
        kind = failure.detail.rpartition("(")[2].rstrip(")'")
        columns[column][row] = _ERRORS.get(kind, "#VALUE!")
        errors.append((row, column))
    return columns, errors


def _exact(*readings: list[Any], mark: str) -> Cells:
    """Text as it is, and numbers with every digit, under the decimal mark that text is read by."""
    return [
        text
        if truth is None or text in ("true", "false")
        else repr(number).removesuffix(".0").replace(".", mark)
        for text, number, truth in zip(*readings, strict=True)
    ]


def _dated(cells: Cells) -> Cells:
    """Dates without a time of day, unless some have one."""
    timed = {cell for cell in cells if cell and len(cell) >= 19 and cell[4] + cell[13] == "-:"}
    if not timed or not all(map(_MIDNIGHT.fullmatch, timed)):
        return cells
    return [cell[:10] if cell and cell in timed else cell for cell in cells]
