"""Pieces of SQL for reading files. Users' text is always quoted."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path

SPACES = " \t\u00a0\u202f"


def literal(text: str) -> str:
    """Quote text for SQL."""
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """Quote a path so that DuckDB reads that one local file, not a pattern or an address."""
    return literal(glob.escape(str(path.absolute())))


def paths_literal(paths: Iterable[Path]) -> str:
    """Quote a list of paths."""
    return f"[{', '.join(map(path_literal, paths))}]"


def name(text: str) -> str:
    """Quote a column's name."""
    return '"' + text.replace('"', '""') + '"'


def numbered(columns: int) -> list[str]:
    """Names for columns that go by number."""
    return [f"c{index}" for index in range(columns)]


def trimmed(column: str) -> str:
    """A cell without the spaces around it, and null if nothing else is there."""
    return f"nullif(trim({column}, {literal(SPACES)}), '')"


def blank(columns: Sequence[str]) -> str:
    """Whether a row has nothing in it. The first visible character settles most rows."""
    visible = f"{columns[0]} BETWEEN '!' AND '~'"
    empty = f"coalesce({', '.join(map(trimmed, columns))}) IS NULL"
    return f"(CASE WHEN {visible} THEN false ELSE {empty} END)"
