"""Parquet files as one source. Their columns are matched by name."""

from typing import Any

import duckdb
import narwhals as nw

from posterity.errors import InputError
from posterity.tables import sql
from posterity.tables.engine import Source
from posterity.tables.paths import Parts
from posterity.tables.request import Request, plain


class ParquetFiles(Source):
    """One file or many, with a column of text for each level of Hive partitions."""

    def __init__(self, engine: duckdb.DuckDBPyConnection, parts: Parts, request: Request) -> None:
        self._paths = parts.paths
        listed, several = sql.paths_literal(parts.paths), len(parts.paths) > 1
        # DuckDB's own partitions would come from any folder above, and replace the files' columns.
        files = f"read_parquet({listed}, union_by_name = {several}, hive_partitioning = false)"
        rows = engine.sql(f"FROM {files}")
        if partitions := _partition_columns(parts, rows.columns):
            rows = engine.sql(f"SELECT *, {', '.join(partitions)} FROM {files}")
        super().__init__(nw.from_native(rows), request.names_in(rows.columns))
        lengths = engine.sql(f"SELECT num_rows FROM parquet_file_metadata({listed})").fetchall()
        self.most_groups = sum(length for (length,) in lengths)
        if several:
            self._check_types(request)

    def place(self, row: int) -> str:
        if len(self._paths) == 1:
            return super().place(row)
        from pyarrow.parquet import read_metadata

        for path in self._paths:
            if row < (length := read_metadata(path).num_rows):
                break
            row -= length
        return f"{super().place(row)} of '{path}'"

    def _check_types(self, request: Request) -> None:
        """Refuse a column that the files type differently: the label 1 is neither 1.0 nor "01"."""
        from pyarrow.parquet import read_schema

        merged = self.frame.collect_schema()
        examples: dict[str, dict[str, str]] = {keyword: {} for keyword in self.names}
        for path in self._paths:
            types = {field.name.lower(): field.type for field in read_schema(path)}
            for keyword, name in self.names.items():
                as_doubles = keyword in request.outcome and merged[name] == nw.Float64
                if kind := _kind(types.get(name.lower()), as_doubles):
                    examples[keyword].setdefault(kind, f"{types[name.lower()]} in '{path}'")
        for keyword, kinds in examples.items():
            if len(kinds) > 1:
                raise InputError(
                    f"column {self.names[keyword]!r} is {', but '.join(kinds.values())}. "
                    "Give it one type in all the files."
                )


def _partition_columns(parts: Parts, own: list[str]) -> list[str]:
    """SQL for each column that only the folders' names hold."""
    folders = [parts.partitions(path) for path in parts.paths]
    taken, columns = set(map(plain, own)), []
    for name in dict.fromkeys(name for folder in folders for name in folder):
        if plain(name) not in taken:
            labels = (folder.get(name) for folder in folders)
            listed = ", ".join(sql.literal(label) if label else "NULL" for label in labels)
            columns.append(f"([{listed}]::VARCHAR[])[file_index::INT + 1] AS {sql.name(name)}")
    return columns


def _kind(dtype: Any, as_doubles: bool) -> str | None:
    """One name for the Arrow types that merge without harm. An empty column has none."""
    from pyarrow import types

    if dtype is None or types.is_null(dtype):
        return None
    if types.is_dictionary(dtype):
        return _kind(dtype.value_type, as_doubles)
    if types.is_integer(dtype) or (as_doubles and types.is_floating(dtype)):
        return "number"
    if types.is_timestamp(dtype):
        return f"time in {dtype.tz}"
    return "string" if "string" in str(dtype) else str(dtype)
