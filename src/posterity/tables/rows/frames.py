"""Rows of data frames: views of an eager frame's columns, and record batches of a lazy one's."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals as nw
import numpy as np

from posterity.errors import InputError
from posterity.tables.backends import Frame, backend_of, to_numpy
from posterity.tables.backends.workers import faults_first, for_workers
from posterity.tables.casts import TEXT_TYPES, as_float, holds_numbers
from posterity.tables.engine import Source
from posterity.tables.frames import open_frame
from posterity.tables.rows.base import Pass, Piece, RowSource, T, piece_rows
from posterity.tables.rows.memory import ColumnRows
from posterity.tables.rows.partitions import Merge, PartitionedRows, Summarise, Summary

__all__ = ["TEXT_TYPES", "engine_pass", "frame_rows", "keywords_for"]


def frame_rows(data: Any) -> RowSource:
    """Any frame that `open_frame` takes."""
    frame, library = open_frame(data)
    source: RowSource
    if isinstance(frame, nw.DataFrame):
        columns = {series.name: series for series in frame.iter_columns()}
        categories = {str(n) for n, s in columns.items() if s.dtype in (nw.Categorical, nw.Enum)}
        source = ColumnRows(columns, to_numpy, categories)
    else:
        source = _LazyRows(frame)
    source.library = library
    return source


class _LazyRows(PartitionedRows):
    def __init__(self, frame: Frame) -> None:
        self._frame, self._backend = frame, backend_of(frame)
        with self._backend.explained():
            schema = frame.collect_schema()
        self.header, self.distributed = schema.names(), self._backend.distributed
        self._text = {name for name, dtype in schema.items() if dtype in TEXT_TYPES}

    def __getstate__(self) -> dict[str, Any]:
        """Work that goes to a partition may refer to this table, but not take its frame."""
        return vars(self) | {"_frame": None} if self.distributed else vars(self)

    def holds_text(self, column: str) -> bool:
        return column in self._text

    def _source(self, numbers: list[str], labels: list[str]) -> Source:
        if self._frame is None:
            raise InputError("A copy of a fit does not hold its table. Use the fit itself.")
        outcome, keys = keywords_for(numbers or list(self.header[: not labels]), labels)
        return Source(self._frame, outcome | keys)

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        def pieces() -> Iterator[Piece]:
            with self._backend.explained():
                yield from read.pieces

        with self._backend.explained():
            read = engine_pass(self._source(numbers, labels), len(numbers), len(labels))
        return work(Pass(pieces(), read.place, self._count_blank))

    def _fold(
        self, numbers: list[str], labels: list[str], work: Summarise, merge: Merge
    ) -> Summary:
        def on_partition(index: int, batches: Iterator[Frame]) -> Summary:
            place = f" in row {{}} of partition {index} (counting from 0)".format
            return work(_pieces(batches, len(numbers), len(labels)), place)

        with self._backend.explained():
            used = _as_floats(self._source(numbers, labels), len(numbers))
            summary = self._backend.fold(used, for_workers(on_partition), faults_first(merge))
        if isinstance(summary, InputError):
            raise summary
        return summary

    def _count_blank(self) -> int:
        with self._backend.explained():
            return Source(self._frame, {}).count_blank()


def keywords_for(numbers: list[str], labels: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Names under which an engine holds the columns, so that users' text enters no query."""
    return {f"x{i}": n for i, n in enumerate(numbers)}, {f"l{i}": n for i, n in enumerate(labels)}


def engine_pass(source: Source, numbers: int, labels: int) -> Pass:
    """Stream the columns of a source that `keywords_for` named."""
    used = _as_floats(source, numbers)

    def pieces() -> Iterator[Piece]:
        batches = backend_of(used).batches(used, piece_rows(numbers + labels))
        yield from _pieces(batches, numbers, labels)

    return Pass(pieces(), source.place, lambda: source.count_blank(numbered=True))


def _as_floats(source: Source, numbers: int) -> Frame:
    used = source.tidy(source.used(numbered=True))
    schema, casts = used.collect_schema(), {}
    for keyword in (f"x{index}" for index in range(numbers)):
        if not holds_numbers(dtype := schema[keyword]):
            name = source.names[keyword]
            raise InputError(
                f"column {name!r} does not hold numbers: its type is {dtype}. "
                f"Convert it, or if it holds labels, write factor({name})."
            )
        if dtype != nw.Float64:
            casts[keyword] = as_float(nw.col(keyword), dtype)
    return used.with_columns(**casts) if casts else used


def _pieces(batches: Iterable[Frame], numbers: int, labels: int) -> Iterator[Piece]:
    step = piece_rows(numbers + labels)
    for whole in batches:
        for start in range(0, len(whole), step):
            batch = whole if len(whole) <= step else whole[start : start + step]
            values = np.empty((len(batch), numbers), order="F")
            for index in range(numbers):
                values[:, index] = batch.get_column(f"x{index}").to_numpy()
            yield Piece(values, [to_numpy(batch.get_column(f"l{i}")) for i in range(labels)])
