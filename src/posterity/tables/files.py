"""Reduce a file, read by DuckDB."""

import duckdb
import narwhals as nw

from posterity.tables.engine import Source, reduce_source
from posterity.tables.groups import Groups
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request


def reduce_file(path: str, request: Request, options: ReadOptions) -> Groups:
    """Reduce a CSV, TSV or Parquet file."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        read = connection.read_parquet if path.endswith(".parquet") else connection.read_csv
        frame = nw.from_native(read(path))
        return reduce_source(Source(frame, request.names_in(frame.columns)), request)
