"""Workbooks and JSON Lines, whose cells are copied as text to where DuckDB can read them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from posterity.errors import InputError
from posterity.tables import sql
from posterity.tables.engine import Frame
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request
from posterity.tables.text import SAMPLED, TextTable, names_under_title


class Stage(NamedTuple):
    """A table's cells, in Parquet files that `store` wrote.

    Attributes:
        where: Words for the row that has this position.
        top: The first rows of a sheet, among which a title may stand.
        above: How many of those are above the header.
        errors: By column, the position and the text of its first cell that holds an error.
    """

    header: list[str]
    files: list[Path]
    where: Callable[[int], str]
    top: Sequence[Sequence[str]] = ()
    above: int = 0
    errors: Mapping[int, tuple[int, str]] = {}


def store(path: Path, positions: Sequence[int], columns: Sequence[Sequence[str | None]]) -> Path:
    """Write some rows. Another file of the table may have more columns."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    arrays = [pa.array(positions, pa.int64()), *(pa.array(c, pa.string()) for c in columns)]
    write_table(pa.table(arrays, ["position", *sql.numbered(len(columns))]), path)
    return path


class StagedTable(TextTable):
    """The source for a `Stage`."""

    def __init__(
        self,
        engine: duckdb.DuckDBPyConnection,
        stage: Stage,
        request: Request,
        options: ReadOptions,
    ) -> None:
        self._stage = stage
        self._placed = engine.sql(
            f"FROM read_parquet({sql.paths_literal(stage.files)}, "
            "union_by_name = true, hive_partitioning = false)"
        )
        names = names_under_title(request, stage.header, stage.above, stage.top, "in row")
        rows = self._placed.project("* EXCLUDE (position)")
        super().__init__(rows, stage.header, names, request, options)

    def used(self, *, numbered: bool = False) -> Frame:
        for name in self.names.values():
            if error := self._stage.errors.get(self.header.index(name)):
                raise InputError(
                    f"column {name!r} is {error[1]!r}{self._stage.where(error[0])}, which is a "
                    "spreadsheet error. Correct it, or empty it to leave the row out."
                )
        return super().used(numbered=numbered)

    def record(self, row: int) -> tuple[str, Sequence[str]]:
        [(position, cells)] = _fetched(self._filled.limit(1, row))
        return self._stage.where(position), cells

    def first_rows(self) -> Sequence[Sequence[str]]:
        return [cells for _, cells in _fetched(self._filled.limit(SAMPLED))]

    def last_row(self) -> Sequence[str]:
        last = _fetched(self._filled.order("position DESC").limit(1))
        return last[0][1] if last else ()

    @property
    def _filled(self) -> duckdb.DuckDBPyRelation:
        return self._placed.filter(f"NOT {sql.blank(self.cells)}")


def _fetched(rows: duckdb.DuckDBPyRelation) -> list[tuple[int, list[str]]]:
    return [(position, [cell or "" for cell in cells]) for position, *cells in rows.fetchall()]
