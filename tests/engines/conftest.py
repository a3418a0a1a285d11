"""Each engine as a function from an Arrow table to its own kind, started once for all tests."""

from itertools import pairwise

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import servers
from posterity.tables.backends import BACKENDS

EAGER = ["pandas", "polars", "pyarrow"]
SERVED = ["dask", "spark", "postgres"]
LAZY = [
    "polars-lazy",
    "duckdb",
    *(pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in SERVED),
]


@pytest.fixture(scope="session")
def dask_client():
    with servers.dask_client() as client:
        yield client


@pytest.fixture(scope="session")
def spark():
    with servers.spark_session() as session:
        yield session


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres_server() as server:
        yield server


class Engine:
    """Call it with a table, and where to cut that into partitions: by default, one is empty."""

    def __init__(self, name, request):
        self.name = name
        fixture = {"dask": "dask_client"}.get(name, name)
        self.server = request.getfixturevalue(fixture) if name in SERVED else None

    def __call__(self, columns, cuts=None):
        table = pa.table(columns)
        third = len(table) // 3
        edges = [0, *([third, third] if cuts is None else cuts), len(table)]
        parts = [table.slice(a, b - a) for a, b in pairwise(edges)]
        return getattr(self, "_" + self.name.replace("-", "_"))(pa.concat_tables(parts), parts)

    def _pandas(self, table, parts):
        return table.to_pandas()

    def _polars(self, table, parts):
        return pl.from_arrow(table, rechunk=False)

    def _pyarrow(self, table, parts):
        return table

    def _polars_lazy(self, table, parts):
        return pl.DataFrame(table).lazy()

    def _duckdb(self, table, parts):
        return duckdb.from_arrow(table)

    def _dask(self, table, parts):
        import dask.dataframe as dd
        import pandas as pd

        def kept(kind):  # as objects, Dask would turn these into text
            return pd.ArrowDtype(kind) if pa.types.is_decimal(kind) or kind == pa.bool_() else None

        whole = table.to_pandas(types_mapper=kept)
        ends = np.cumsum([len(part) for part in parts])
        frames = [whole.iloc[end - len(part) : end] for part, end in zip(parts, ends, strict=True)]
        return dd.from_map(lambda index: frames[index], range(len(frames)), meta=whole.iloc[:0])

    def _spark(self, table, parts):
        def plain(part):
            columns = [
                column.cast(column.type.value_type)
                if pa.types.is_dictionary(column.type)
                else column
                for column in part.columns
            ]
            numbered = pa.table(columns, [f"c{index}" for index in range(len(columns))])
            return self.server.createDataFrame(numbered).coalesce(1)

        frame, *others = map(plain, parts)
        for other in others:
            frame = frame.union(other)
        return frame.toDF(*table.column_names)

    def _postgres(self, table, parts):
        columns = [
            column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
            for column in table.columns
        ]
        return self.server.table(pa.table(columns, table.column_names))


@pytest.fixture(params=EAGER + LAZY)
def engine(request):
    return Engine(request.param, request)


@pytest.fixture(params=LAZY)
def lazy(request):
    return Engine(request.param, request)


@pytest.fixture
def returned(monkeypatch):
    """The number of rows in each answer that a lazy engine has sent to this process."""
    sizes = []

    def watch(backend):
        fetch, batches = backend.fetch, backend.batches

        def fetched(frame):
            columns = fetch(frame)
            sizes.append(len(next(iter(columns.values()))))
            return columns

        def streamed(frame, rows):
            for batch in batches(frame, rows):
                sizes.streamed += len(batch)
                yield batch

        monkeypatch.setitem(vars(backend), "fetch", fetched)
        monkeypatch.setitem(vars(backend), "batches", streamed)

    sizes = type("Sizes", (list,), {"streamed": 0})()
    for backend in BACKENDS.values():
        watch(backend)
    return sizes
