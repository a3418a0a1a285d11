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
from typing import NamedTuple

from posterity.render.progress import progress_bar
from posterity.tables.formats import LONGEST_LINE, is_gzip, open_bytes

SHARE = LONGEST_LINE
BUFFER = 2 * SHARE  # a few are held for each thread, so small ones keep memory flat
_END = "\x1a"
_LONGEST_SEEN = SHARE // 4
_TAIL = 16_384


class Outline(NamedTuple):
    """What is known of a UTF-8 file before DuckDB reads it.

    Attributes:
        splits_cleanly: Whether every share starts with whole rows of the header's width.
    """

    splits_cleanly: bool
    last_lines: list[str]


def outline_of(path: Path, delimiter: str, width: int) -> Outline:
    """Go through a file once, and never backward, since a compressed one would start over."""
    size, clean, tail = path.stat().st_size, True, b""
    skippable = 0 if is_gzip(path) else size - _TAIL  # nothing tells where the unpacked text ends
    with open_bytes(path) as file, progress_bar("Checking") as advance:
        for start in count(SHARE - 1, SHARE):
            place = file.seek(max(min(start, skippable), file.tell()))
            passed = file.read(start - place)[-_TAIL:]
            lines = [file.readline(_LONGEST_SEEN) for _ in range(3)]
            tail = b"".join([tail, passed, *lines])[-_TAIL:]
            if not lines[0]:
                break
            clean = clean and _are_whole_rows(lines, delimiter, width)
            advance(min(os.lseek(file.fileno(), 0, os.SEEK_CUR) / size, 1))
    return Outline(clean, [line.decode(errors="replace") for line in tail.splitlines()[1:]])


def _are_whole_rows(lines: list[bytes], delimiter: str, width: int) -> bool:
    """Whether those after the first are, which is only the end of one."""
    texts = (line.decode() for line in lines[1:] if line)
    rows = csv.reader(texts, delimiter=delimiter, strict=True)
    try:
        return max(map(len, lines)) < _LONGEST_SEEN and all(len(cells) == width for cells in rows)
    except (csv.Error, UnicodeError):
        return False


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
