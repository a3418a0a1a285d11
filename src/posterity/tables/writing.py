"""Write a table of results to a file, whole or not at all."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from posterity.errors import InputError
from posterity.render.atomic import replacing
from posterity.render.description import Column, Table
from posterity.tables.output import cells, to_frame

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 50_000


def write(table: Table, path: str | os.PathLike[str]) -> None:
    """Write CSV, TSV or Parquet, as the extension says. A failure leaves any old file whole."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises for "~$book.csv")
    extension = path.suffix.lower()
    if extension != ".parquet" and extension not in _DELIMITERS:
        raise InputError(f"Cannot write '{path}': end its name with .csv, .tsv or .parquet.")
    with replacing(path) as draft:
        if extension == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(to_frame(table, "pyarrow"), draft)
        else:
            _write_text(table, draft, _DELIMITERS[extension])


def _write_text(table: Table, path: Path, delimiter: str) -> None:
    import csv

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(_inert(column.name) for column in table.columns)
        for start in range(0, len(table.columns[0].values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            chunk = [_listed(replace(c, values=c.values[rows])) for c in table.columns]
            writer.writerows(zip(*chunk, strict=True))


def _listed(column: Column) -> list[Any]:
    values, null = cells(column)
    if values.dtype.kind in "OUTMm":
        values = np.array([_inert(str(label)) for label in values], dtype=object)
    return list((values if null is None else np.where(null, np.array(None), values)).tolist())


def _inert(label: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    if not label.startswith(_FORMULA_STARTS):
        return label
    is_number = label[0] in "+-" and label[1:].replace(".", "", 1).isdecimal()
    return label if is_number else "'" + label
