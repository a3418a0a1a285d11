"""Reduce files where they lie, with DuckDB as the engine."""

import csv
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

import duckdb

from posterity.errors import InputError, option
from posterity.tables.addresses import refuse_address
from posterity.tables.database import connected
from posterity.tables.engine import Source
from posterity.tables.formats import open_text
from posterity.tables.options import ReadOptions
from posterity.tables.parquet import ParquetFiles
from posterity.tables.paths import find_parts
from posterity.tables.request import Request
from posterity.tables.scratch import Scratch
from posterity.tables.seams import Outline
from posterity.tables.separated import TextFile
from posterity.tables.staged import Stage, StagedTable

_T = TypeVar("_T")
_MIXED_LINE_ENDS = "state machine reached an invalid state"


class Files:
    """The table that a path stands for. It can be read many times, and is converted only once.

    Attributes:
        is_text: Whether labels come back as text, whatever they look like.
    """

    def __init__(self, path: str | os.PathLike[str], options: ReadOptions) -> None:
        self._name = os.fspath(path)
        refuse_address(self._name)
        with self._explained():
            self._parts = find_parts(self._name)
            has_header = self._parts.format in ("CSV", "Excel")  # the others have nothing above one
            self._options = options if has_header else replace(options, skip=0)
            self._scratch = Scratch()
            self._encoding = options.encoding or ("utf-8" if self._title_has_quotes() else None)
        self._outline: Outline | None = None
        self._quotes_checked = False
        self.is_text = self._parts.format != "Parquet"

    def read(self, request: Request, work: Callable[[Source], _T]) -> _T:
        """Do `work` on the table. It may be called again if the reader starts over."""
        with self._explained(), connected(self._scratch.path) as engine:
            if self._parts.format == "Parquet":
                return work(ParquetFiles(engine, self._parts, request))
            if self._parts.format != "CSV":
                return work(StagedTable(engine, self._stage, request, self._options))
            file = TextFile(engine, self._utf8(), request, self._options, self._outline)
            self._outline = file.outline
            try:
                return self._read_text(file, work)
            except (duckdb.Error, OSError) as error:  # Arrow's streams raise the second
                if _MIXED_LINE_ENDS in str(error) and not self._encoding:
                    self._encoding, self._outline = "utf-8", None
                elif file.careful:
                    raise
                else:
                    self._outline = file.outline._replace(splits_cleanly=False)
        return self.read(request, work)

    def close(self) -> None:
        """Remove the temporary copies now, and not when this object is dropped."""
        self._scratch.close()

    def _read_text(self, file: TextFile, work: Callable[[Source], _T]) -> _T:
        if (file.careful or len(self._parts.paths) > 1) and not self._quotes_checked:
            file.check_quotes()
            self._quotes_checked = True
        try:
            result = work(file)
        except InputError:
            file.check_lines()  # a broken line comes first, since it shifts the lines after it
            raise
        file.check_lines()
        return result

    def _title_has_quotes(self) -> bool:
        """DuckDB skips rows, not lines, so a quotation mark in a title could swallow data."""
        for path in self._parts.paths if self._options.skip else ():
            with open_text(path) as file:
                if any('"' in line for line in islice(file, self._options.skip)):
                    return True
        return False

    @cached_property
    def _stage(self) -> Stage:
        if self._parts.format == "Excel":
            from posterity.tables.workbook import stage_sheet

            return stage_sheet(self._parts.paths[0], self._options, self._scratch.path)
        from posterity.tables.json_lines import stage_json

        return stage_json(self._utf8(), self._options, self._scratch.path)

    def _utf8(self) -> dict[Path, Path]:
        """For each file to read, the user's file that it stands for."""
        return self._copies if self._encoding else {path: path for path in self._parts.paths}

    @cached_property
    def _copies(self) -> dict[Path, Path]:
        """Copies in UTF-8 with one kind of line end and no quotation marks above the header."""
        copies = {self._scratch.path / f"{i}.txt": p for i, p in enumerate(self._parts.paths)}
        try:
            for copy, path in copies.items():
                with (
                    open_text(path, self._encoding or "utf-8", "strict") as original,
                    copy.open("w", encoding="utf-8") as target,
                ):
                    title = islice(original, self._options.skip)
                    target.writelines(line.replace('"', " ") for line in title)
                    shutil.copyfileobj(original, target)
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"Cannot read '{self._name}' with {option('encoding', self._encoding)}: {error}. "
                "Try another encoding, such as utf-8, cp1252 or utf-16."
            ) from None
        return copies

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.Error, OSError, EOFError, UnicodeError, zlib.error, csv.Error) as error:
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"Cannot read '{self._name}': {reason}. Check that it is a whole CSV, Parquet, "
                "JSON Lines or .xlsx file, and that every quotation mark in its text is closed."
            ) from None


def read_file(
    path: str | os.PathLike[str],
    request: Request,
    options: ReadOptions,
    work: Callable[[Source], _T],
) -> _T:
    """Open a path for one reading."""
    with closing(Files(path, options)) as files:
        return files.read(request, work)
