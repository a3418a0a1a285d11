"""Reduce a file where it lies, with DuckDB as the engine."""

import csv
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import duckdb
import narwhals as nw

from posterity.errors import InputError, option
from posterity.tables import sql
from posterity.tables.engine import Source, reduce_source
from posterity.tables.groups import Groups
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request
from posterity.tables.text import TextFile, open_text

_T = TypeVar("_T")
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # This would lift slow parsing out of its rare CASE branch and run it on every cell.
    "disabled_optimizers": "common_subexpressions",
}
_MIXED_LINE_ENDS = "state machine reached an invalid state"
_PARQUET = (".parquet", ".pq")
_UNSUPPORTED = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".zip", ".feather")


def reduce_file(path: Path, request: Request, options: ReadOptions) -> Groups:
    """Reduce a CSV, TSV or Parquet file. Text files may be compressed with gzip."""
    return read_file(path, request, options, lambda source: reduce_source(source, request))


def read_file(
    path: Path, request: Request, options: ReadOptions, work: Callable[[Source], _T]
) -> _T:
    """Open a file and do `work` on it, which may be called again if the reader starts over."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises for "~$book.csv")
    try:
        _check_file(path)
        with duckdb.connect(config=_SETTINGS) as engine:
            engine.execute("SET enable_progress_bar = false")  # it would print among the results
            if not is_text(path):
                frame = nw.from_native(engine.sql(f"FROM read_parquet({sql.path_literal(path)})"))
                return work(Source(frame, request.names_in(frame.columns)))
            if options.encoding is None:
                try:
                    return _read_text(TextFile(engine, path, request, options), work)
                except duckdb.InvalidInputException as error:
                    if _MIXED_LINE_ENDS not in str(error):
                        raise
            with _rewritten(path, options.encoding or "utf-8") as copy:
                return _read_text(TextFile(engine, copy, request, options), work)
    except (duckdb.Error, OSError, EOFError, zlib.error, csv.Error) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"Cannot read '{path}': {reason}. Check that it is a whole CSV, TSV or Parquet file, "
            "and that every quotation mark in it is closed."
        ) from None


def is_text(path: Path) -> bool:
    """Whether the file's labels come back as text, whatever they look like."""
    return path.suffix.lower() not in _PARQUET


def _read_text(file: TextFile, work: Callable[[Source], _T]) -> _T:
    try:
        result = work(file)
    except InputError:
        file.check_lines()  # a broken line comes first, since it shifts the lines after it
        raise
    file.check_lines()
    return result


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"'{path}' is a folder. Give one CSV, TSV or Parquet file.")
    if not path.exists():
        raise InputError(f"There is no file '{path}'. Check its name and folder.")
    if not path.is_file():
        raise InputError(f"'{path}' is a pipe or a device. Save the data to a file first.")
    if not path.stat().st_size:
        raise InputError(f"The file '{path}' is empty. It needs a header and at least one row.")
    if path.suffix.lower() in _UNSUPPORTED:
        raise InputError(f"Cannot read the format of '{path}'. Save it as CSV, TSV or Parquet.")


@contextmanager
def _rewritten(path: Path, encoding: str) -> Iterator[Path]:
    """A temporary copy in UTF-8 with one kind of line end, which is what DuckDB reads unaided."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "utf8.csv")
        try:
            with (
                open_text(path, encoding, "strict") as original,
                copy.open("w", encoding="utf-8") as target,
            ):
                shutil.copyfileobj(original, target)
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"Cannot read '{path}' with {option('encoding', encoding)}: {error}. "
                "Try another encoding, such as utf-8, cp1252 or utf-16."
            ) from None
        yield copy
