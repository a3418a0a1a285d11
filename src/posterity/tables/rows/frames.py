"""Rows of data frames: views of an eager frame's columns, and record batches of a lazy one's."""

from collections.abc import Callable, Iterator
from typing import Any

import narwhals as nw
import numpy as np

from posterity.errors import InputError
from posterity.tables.engine import Frame, Source, to_numpy
from posterity.tables.frames import open_frame
from posterity.tables.rows.base import Pass, Piece, RowSource, T, piece_rows
from posterity.tables.rows.memory import ColumnRows

TEXT_TYPES = (nw.String, nw.Categorical, nw.Enum)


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


class _LazyRows(RowSource):
    def __init__(self, frame: Frame) -> None:
        self._frame, self._schema = frame, frame.collect_schema()
        self.header = self._schema.names()

    def holds_text(self, column: str) -> bool:
        return self._schema[column] in TEXT_TYPES

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        outcome, keys = keywords_for(numbers or list(self.header[: not labels]), labels)
        return work(engine_pass(Source(self._frame, outcome | keys), len(numbers), len(labels)))


def keywords_for(numbers: list[str], labels: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Names under which an engine holds the columns, so that users' text enters no query."""
    return {f"x{i}": n for i, n in enumerate(numbers)}, {f"l{i}": n for i, n in enumerate(labels)}


def engine_pass(source: Source, numbers: int, labels: int) -> Pass:
    """Stream the columns of a source that `keywords_for` named."""
    used = source.tidy(source.used(numbered=True))
    measured, schema = [f"x{index}" for index in range(numbers)], used.collect_schema()
    for keyword in measured:
        if not (schema[keyword].is_numeric() or schema[keyword] == nw.Boolean):
            name = source.names[keyword]
            raise InputError(
                f"column {name!r} does not hold numbers: its type is {schema[keyword]}. "
                f"Convert it, or if it holds labels, write factor({name})."
            )
    if uncast := [keyword for keyword in measured if schema[keyword] != nw.Float64]:
        used = used.with_columns(nw.col(*uncast).cast(nw.Float64))

    def pieces() -> Iterator[Piece]:
        for batch in _batches(used, piece_rows(numbers + labels)):
            values = np.empty((len(batch), numbers), order="F")
            for index, keyword in enumerate(measured):
                values[:, index] = to_numpy(batch.get_column(keyword))
            yield Piece(values, [to_numpy(batch.get_column(f"l{i}")) for i in range(labels)])

    return Pass(pieces(), source.place, lambda: source.count_blank(numbered=True))


def _batches(frame: Frame, rows: int) -> Iterator[Frame]:
    native = frame.to_native()
    if frame.implementation.is_polars():
        return map(nw.from_native, native.collect_batches(chunk_size=rows))
    import pyarrow as pa

    return (nw.from_native(pa.table(batch)) for batch in native.to_arrow_reader(rows))
