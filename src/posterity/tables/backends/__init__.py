"""What Narwhals leaves to each engine: running a query, hashing, and handing over batches."""

from posterity.tables.backends.base import Backend, Columns, Frame, to_numpy
from posterity.tables.backends.clusters import Dask, Spark
from posterity.tables.backends.queries import DuckDB, Ibis, Polars

__all__ = ["BACKENDS", "Backend", "Columns", "Frame", "backend_of", "to_numpy"]

BACKENDS: dict[str, Backend] = {
    "dask": Dask(),
    "duckdb": DuckDB(),
    "ibis": Ibis(),
    "polars": Polars(),
    "pyspark": Spark(),
    "pyspark[connect]": Spark(),
}
_EAGER = Backend()


def backend_of(frame: Frame) -> Backend:
    """The engine of a Narwhals frame."""
    return BACKENDS[frame.implementation.value] if hasattr(frame, "collect") else _EAGER
