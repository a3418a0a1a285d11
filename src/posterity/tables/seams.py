"""Two ways in which DuckDB loses lines of a text file without a word, and how to rule them out.

Its threads split a file into shares. They check that each share starts where the last one ended,
but a bad line at the start of the final share, or one that spans a whole buffer, goes unseen. On
one thread, as each of many files gets, it sees those, but ends the file at an unclosed quotation.
"""

import csv
import os
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from posterity.render.progress import progress_bar
from posterity.tables.formats import LONGEST_LINE, open_bytes

SHARE = LONGEST_LINE
BUFFER = 2 * SHARE  # a few are held for each thread, so small ones keep memory flat
_END = "\x1a"


def splits_cleanly(path: Path, delimiter: str, width: int) -> bool:
    """Whether every share of a file starts with whole rows of `width` cells."""
    size = path.stat().st_size
    with open_bytes(path) as file, progress_bar("Checking") as advance:
        for start in count(SHARE, SHARE):
            file.seek(start - 1)
            lines = [file.readline(SHARE // 4) for _ in range(3)]
            if not lines[0]:
                break
            if max(map(len, lines)) == SHARE // 4:
                return False
            try:
                texts = (line.decode() for line in lines[1:] if line)
                rows = csv.reader(texts, delimiter=delimiter, strict=True)
                if any(len(cells) != width for cells in rows):
                    return False
            except (csv.Error, UnicodeError):
                return False
            advance(min(os.lseek(file.fileno(), 0, os.SEEK_CUR) / size, 1))
    return True


def may_end_quoted(path: Path, delimiter: str) -> bool:
    """Whether a file's last quotation mark, doubled ones aside, could be opening a cell."""
    opening = False
    with open_bytes(path) as file:
        while block := file.read(SHARE) + file.readline(SHARE):
            if b'"' in block:
                before, mark, _ = block.replace(b'""', b"").rpartition(b'"')
                opening = before[-1:] in f"\r\n {delimiter}".encode() if mark else opening
    return opening


def unclosed_quote(lines: Iterable[str], delimiter: str) -> int | None:
    """The line of the row, if any, that would swallow one more line at the end."""
    rows = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    start = following = 1
    cells: list[str] = []
    try:
        for cells in rows:  # noqa: B007
            start, following = following, rows.line_num + 1
    except csv.Error:  # a cell has outgrown the limit
        return following
    return None if cells == [_END] else start
