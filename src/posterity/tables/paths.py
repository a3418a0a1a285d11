"""The files that a name stands for: one file, a folder, a pattern, a pipe or standard input."""

import glob
import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from posterity.errors import InputError
from posterity.tables.formats import Format, format_of
from posterity.tables.pipes import copy_of_input, copy_of_pipe

_EMPTY_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = ("_delta_log", ".hoodie")


class Parts(NamedTuple):
    """The files of one table, in order, and the folder in which the search for them began."""

    paths: list[Path]
    format: Format
    root: Path

    def partitions(self, path: Path) -> dict[str, str | None]:
        """The columns that folders such as "year=2024" give to a file's rows."""
        pairs = (name.split("=", 1) for name in path.parent.relative_to(self.root).parts)
        named = (pair for pair in pairs if len(pair) == 2 and pair[0])
        return {unquote(k): None if v == _EMPTY_PARTITION else unquote(v) for k, v in named}


def find_parts(name: str) -> Parts:
    """Whatever exists under this very name is meant, and only otherwise is it a pattern."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's raises for "~$book.csv")
    if name == "-" or path.is_fifo():
        path = copy_of_input() if name == "-" else copy_of_pipe(path)
    if name and path.is_dir():
        root, paths = path, sorted(_files_in(path))
    elif name and path.exists():
        root, paths = path.parent, [path]
    elif glob.escape(name) != name:
        root, paths = _matches(path)
    else:
        raise InputError(f"There is no file '{name}'. Check its name and folder.")
    # Spark writes a part without a byte for a partition without a row.
    paths = [p for p in paths if not p.name.startswith("part-") or p.stat().st_size] or paths
    if not paths:
        raise InputError(f"There is no file in, or matching, '{name}'. Check its name and folder.")
    return Parts(paths, _one_format(paths, root), root)


def _matches(pattern: Path) -> tuple[Path, list[Path]]:
    fixed = list(takewhile(lambda part: glob.escape(part) == part, pattern.parts))
    root, rest = Path(*fixed), str(Path(*pattern.parts[len(fixed) :]))
    found: set[Path] = set()
    for match in map(Path, glob.glob(rest, root_dir=root, recursive=True)):  # noqa: PTH207
        _check_plain(root)
        if not any(map(_is_bookkeeping, match.parts)):
            found.update(_files_in(root / match) if (root / match).is_dir() else [root / match])
    return root, sorted(found)


def _files_in(folder: Path) -> Iterator[Path]:
    _check_plain(folder)
    for path in folder.iterdir():
        if not _is_bookkeeping(path.name):
            yield from _files_in(path) if path.is_dir() else [path]


def _is_bookkeeping(name: str) -> bool:
    """Such as _SUCCESS, _temporary and .part-0.crc."""
    return name.startswith((".", "_")) and "=" not in name


def _check_plain(folder: Path) -> None:
    if any((folder / log).is_dir() for log in _TABLE_LOGS):
        raise InputError(
            f"'{folder}' is a Delta or Hudi table, whose files also hold deleted rows. "
            "Open it with its own library and pass the frame, or export it as Parquet."
        )


def _one_format(paths: list[Path], root: Path) -> Format:
    examples: dict[Format, Path] = {}
    for path in paths:
        if not path.is_file():
            raise InputError(f"'{path}' is not a file. Save the data to one, or pipe them to '-'.")
        if not path.stat().st_size:
            raise InputError(f"The file '{path}' is empty. It needs a header and at least one row.")
        examples.setdefault(format_of(path), path)
    (found, first), *others = examples.items()
    if others:
        raise InputError(
            f"'{first}' and '{others[0][1]}' have different formats. Choose one with a pattern, "
            f"such as '{root / '**' / '*.parquet'}'."
        )
    if found == "Excel" and len(paths) > 1:
        raise InputError(f"'{first}' is one of {len(paths):,} workbooks. Give one at a time.")
    return found
