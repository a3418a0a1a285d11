"""Files cut into blocks, each of which a worker can read as a small file of its own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from posterity.errors import InputError
from posterity.tables.formats import LONGEST_LINE, is_gzip
from posterity.tables.options import ReadOptions
from posterity.tables.paths import Parts

BLOCK_BYTES = 2**26
_FILLED = re.compile(rb'[^\s,;|"\xef\xbb\xbf]')


class Block(NamedTuple):
    """Part of a file.

    Attributes:
        name: Its path below the table's folder, whose names may be columns.
        size: The whole file's bytes, by which a worker knows that it sees the same file.
        span: Row groups of Parquet, or bytes of text in which its lines start. None is all.
        top: The text that precedes the data, or None for Parquet.
    """

    path: Path
    name: Path
    size: int
    span: range | None = None
    top: bytes | None = None

    @contextmanager
    def alone(self) -> Iterator[Path]:
        """A temporary folder that holds this block as a table."""
        if not self.path.is_file() or self.path.stat().st_size != self.size:
            raise InputError(f"A worker does not see the same file at '{self.path}'.")
        with TemporaryDirectory() as folder:
            copy = Path(folder, self.name.parent, "block" + "".join(self.name.suffixes))
            copy.parent.mkdir(parents=True, exist_ok=True)
            if self.span is None:
                copy.symlink_to(self.path)
            elif self.top is None:
                import pyarrow.parquet as pq

                with pq.ParquetFile(self.path) as file:
                    pq.write_table(file.read_row_groups(self.span), copy, compression="none")
            else:
                copy.write_bytes(self.top + self._lines(self.span))
            yield Path(folder)

    def _lines(self, span: range) -> bytes:
        with self.path.open("rb") as file:
            file.seek(span.start - 1)
            file.readline()
            start = file.tell()
            text = file.read(span.stop - 1 - start) + file.readline() if start < span.stop else b""
        if text.count(b'"') % 2:
            raise InputError("A quoted cell seems to hold a line break, where the file was cut.")
        return text


def cut(parts: Parts, options: ReadOptions) -> Iterator[Block]:
    """The blocks of CSV or Parquet files, in order. A compressed file is one block."""
    for path in parts.paths:
        whole = Block(path.absolute(), path.relative_to(parts.root), path.stat().st_size)
        count = -(-whole.size // BLOCK_BYTES)
        if count == 1 or is_gzip(path):
            yield whole
        elif parts.format == "Parquet":
            from pyarrow.parquet import read_metadata

            spans = _spans(0, read_metadata(path).num_row_groups, count)
            yield from (whole._replace(span=span) for span in spans)
        else:
            with path.open("rb") as file:
                top = _top(file, options)
            if b"\r" in top.replace(b"\r\n", b""):  # lines that end so cannot be told apart here
                yield whole
            else:
                spans = _spans(len(top), whole.size, count)
                yield from (whole._replace(span=span, top=top) for span in spans)


def _spans(start: int, stop: int, count: int) -> list[range]:
    edges = sorted({start + (stop - start) * index // count for index in range(count + 1)})
    return [range(*pair) for pair in pairwise(edges)]


def _top(file: BinaryIO, options: ReadOptions) -> bytes:
    """A file's title, header and row of units."""
    lines = iter(lambda: file.readline(LONGEST_LINE), b"")
    top, row, wanted = b"".join(islice(lines, options.skip)), b"", 1 + bool(options.units_row)
    for line in lines:
        row += line
        if b"\r" in line.rstrip() or (_FILLED.search(row) and not row.count(b'"') % 2):
            top, row, wanted = top + row, b"", wanted - 1
        if not wanted:
            break
    return top
