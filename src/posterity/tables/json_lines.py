"""JSON Lines to cells of text. DuckDB's own reader would turn the label 1.10 into 1.1."""

import json
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from posterity.errors import InputError
from posterity.render.progress import progress_bar
from posterity.tables.formats import LONGEST_LINE, check_width, not_utf8, open_text, too_long
from posterity.tables.options import ReadOptions
from posterity.tables.staged import Stage, store

_CHARACTERS_AT_ONCE = 4_000_000
_CELLS_AT_ONCE = 2_000_000
Batch = dict[int, dict[str, Any]]


def stage_json(files: Mapping[Path, Path], options: ReadOptions, folder: Path) -> Stage:
    """Every key of any line is a column. `files` gives the user's own path for each file."""
    lines = _Lines(files, options)
    keys: dict[str, None] = {}
    stored: list[Path] = []
    with progress_bar("Reading") as advance:
        for batch in lines.batches(advance):
            keys |= dict.fromkeys(chain.from_iterable(batch.values()))
            check_width(len(keys))
            positions, rows = list(batch), list(batch.values())
            step = _CELLS_AT_ONCE // max(len(keys), 1)
            for start in range(0, len(rows), step):
                columns = [_cells(rows[start : start + step], key) for key in keys]
                path = folder / f"{len(stored)}.parquet"
                stored.append(store(path, positions[start : start + step], columns))
    if not keys:
        raise InputError("The table is empty: it has no rows of data. Give at least one.")
    return Stage(list(keys), stored, lines.where)


def _cells(rows: list[dict[str, Any]], key: str) -> list[str | None]:
    cells = [row.get(key) for row in rows]
    if set(map(type, cells)) <= {str, type(None)}:
        return cells
    return [c if c is None or isinstance(c, str) else json.dumps(c) for c in cells]


class _Lines:
    """The objects in some files. A line's position counts through all the files."""

    def __init__(self, files: Mapping[Path, Path], options: ReadOptions) -> None:
        self._files = files
        self._starts: list[int] = []
        # JSON's own numbers have a point, whatever mark the numbers in its strings have.
        with_mark = str if options.decimal_mark == "." else lambda text: text.replace(".", ",")
        decoder = json.JSONDecoder(parse_float=with_mark, parse_int=str, parse_constant=str)
        self._decode = decoder.raw_decode

    def where(self, position: int) -> str:
        """Words for a line."""
        file = bisect_right(self._starts, position) - 1
        name = f" of '{list(self._files.values())[file]}'" if len(self._files) > 1 else ""
        return f" on line {position - self._starts[file] + 1}{name}"

    def batches(self, advance: Callable[[float], None]) -> Iterator[Batch]:
        """A few megabytes of objects at a time, by position."""
        batch: Batch = {}
        position = size = 0
        for done, path in enumerate(self._files):
            self._starts.append(position)
            with open_text(path, errors="surrogateescape") as file:
                for line in iter(partial(file.readline, LONGEST_LINE + 1), ""):
                    if len(line) > LONGEST_LINE:
                        raise too_long(self.where(position))
                    if text := line.strip():
                        batch[position] = self._object(text, position)
                    position, size = position + 1, size + len(line)
                    if size > _CHARACTERS_AT_ONCE:
                        yield batch
                        batch, size = {}, 0
                        share = os.lseek(file.fileno(), 0, os.SEEK_CUR) / path.stat().st_size
                        advance((done + share) / len(self._files))
        yield batch

    def _object(self, text: str, position: int) -> dict[str, Any]:
        try:
            text.encode()
            row, end = self._decode(text)
            if isinstance(row, dict) and end == len(text):
                return row
        except UnicodeError:
            raise not_utf8(self.where(position)) from None
        except (ValueError, RecursionError):
            if "\0" in text:
                raise not_utf8(self.where(position)) from None
        if text.startswith('{"posterity_format"'):
            raise InputError(
                "That file is a saved result, not a table. Open it with show or load, or add rows "
                "to it with update."
            )
        raise InputError(
            f"The row{self.where(position)} is not a JSON object: {text[:80]!r}. Correct or remove "
            "that line. JSON Lines has one whole {...} on each line, with no comma after it."
        )
