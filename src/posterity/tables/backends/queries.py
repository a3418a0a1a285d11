"""Engines that answer queries, and hand rows over as a stream."""

from collections.abc import Iterator
from functools import reduce
from operator import xor

import narwhals as nw

from posterity.statistics.arrays import as_array
from posterity.tables.backends.base import Backend, Columns, Frame, from_arrow


class DuckDB(Backend):
    """A relation, which is also what every file becomes."""

    name = "DuckDB"
    quiet = True

    def fetch(self, frame: Frame) -> Columns:
        # Collecting through Narwhals would import PyArrow.
        return {name: as_array(a, name) for name, a in frame.to_native().fetchnumpy().items()}

    def numbered(self, frame: Frame) -> Frame:
        return nw.from_native(frame.to_native().project('*, row_number() OVER () - 1 AS "row"'))

    def hashed(self, frame: Frame) -> Frame:
        return nw.from_native(frame.to_native().project("hash(*COLUMNS(*)) AS hash"))

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        return map(from_arrow, frame.to_native().to_arrow_reader(rows))


class Polars(Backend):
    """A lazy frame."""

    name = "Polars"
    quiet = True

    def numbered(self, frame: Frame) -> Frame:
        return nw.from_native(frame.to_native().with_row_index("row"))

    def hashed(self, frame: Frame) -> Frame:
        polars = nw.get_native_namespace(frame)
        return nw.from_native(frame.to_native().select(hash=polars.struct(polars.all()).hash()))

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        return map(nw.from_native, frame.to_native().collect_batches(chunk_size=rows))


class Ibis(Backend):
    """A table in a database."""

    name = "The database"
    local = False
    least_centre = 2.0**-460

    def fetch(self, frame: Frame) -> Columns:
        from ibis.expr.operations import Cast

        # To PostgreSQL a constant is a decimal, and Ibis's own `cast` skips what it thinks a float.
        table = frame.to_native()
        floats = [name for name, dtype in table.schema().items() if dtype.is_float64()]
        table = table.mutate({name: Cast(table[name], "float64").to_expr() for name in floats})
        return super().fetch(nw.from_native(table.to_pyarrow(limit=None)))

    def hashed(self, frame: Frame) -> Frame:
        table = frame.to_native()
        # Each column is salted, or two equal ones would cancel.
        salted = (table[name].cast("string").fill_null("") + name for name in table.columns)
        return nw.from_native(table.select(hash=reduce(xor, (text.hash() for text in salted))))

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        return map(from_arrow, frame.to_native().to_pyarrow_batches(chunk_size=rows, limit=None))
