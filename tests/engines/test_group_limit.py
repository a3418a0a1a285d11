"""Grouping by a column of ids is refused in little memory, and a million groups are not."""

import subprocess
import sys

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from posterity.tables import engine as reduction
from posterity.tables import reduce
from posterity.tables.backends import backend_of
from posterity.tables.frames import open_frame
from posterity.tables.limits import foreseen_groups
from posterity.tables.request import TooManyGroupsError

EVENTS, BY = {"events": "y"}, {"by": "id"}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
import duckdb, posterity as po
path = sys.argv[1]
duckdb.sql("SET threads = 2; SET enable_progress_bar = false")
for by in ("id", None):
    try:
        po.shrink({}, by=by, events="y")
    except po.InputError as error:
        print(error)
"""
FEW_THREADS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"}


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    """40 million ids, whose groups would take several gigabytes, in a file of a few kilobytes."""
    path, rows = tmp_path_factory.mktemp("ids") / "ids.parquet", 1_000_000
    schema = pa.schema({"id": pa.int64(), "y": pa.int32()})
    packed = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    with pq.ParquetWriter(path, schema, **packed) as file:
        for start in range(0, 40 * rows, rows):
            file.write(
                pa.table([np.arange(start, start + rows), np.ones(rows, np.int32)], schema=schema)
            )
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.xdist_group("capped")
@pytest.mark.parametrize(
    "data",
    [
        "path",
        "duckdb.sql('SELECT range::VARCHAR AS id, 1 AS y FROM range(10000000000)')",
        "__import__('polars').scan_parquet(path)",
        "__import__('dask.dataframe').dataframe.read_parquet(path, split_row_groups=1)",
    ],
    ids=["file", "duckdb", "polars", "dask"],
)
def test_ids_are_refused_within_a_gigabyte(ids, data, monkeypatch):
    if "dask" in data:
        pytest.importorskip("dask.dataframe", reason="needs the dask extra")
    for name, value in (FEW_THREADS | {"DASK_SCHEDULER": "sync"}).items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-c", CAPPED.format(data), ids]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert "Grouping by 'id' makes more than 5,000,000 groups" in run.stdout, run.stderr
    assert "each row is a group, and there are more than 5,000,000" in run.stdout, run.stderr


@pytest.mark.xdist_group("spark")
def test_spark_refuses_ids_within_its_small_heap(spark, returned):
    with pytest.raises(TooManyGroupsError):
        reduce(spark.range(10**10, numPartitions=1).selectExpr("id", "1 AS y"), EVENTS, BY)
    assert max(returned) == 1


@pytest.mark.xdist_group("postgres")
def test_postgres_refuses_ids_without_reading_them_all(postgres, returned):
    postgres.execute("CREATE VIEW ids AS SELECT generate_series(1, 10000000000) AS id, 1 AS y")
    with pytest.raises(TooManyGroupsError):
        reduce(postgres.ibis.table("ids"), EVENTS, BY, most=100_000)
    assert max(returned) == 1


def test_equal_rows_have_equal_hashes(lazy):
    frame, _ = open_frame(lazy({"a": ["x", "y", "x", None, "y"], "b": ["x", "y", "x", "x", "x"]}))
    backend = backend_of(frame)
    hashes = backend.fetch(backend.hashed(frame))["hash"]
    assert hashes[0] == hashes[2]
    assert len(set(hashes.tolist())) == 4


def test_a_lower_limit_is_exact(engine):
    data = engine({"id": [1, 2, 3, None], "y": [1, 1, 1, 1]})
    assert len(reduce(data, EVENTS, BY, most=3).labels["by"]) == 3
    with pytest.raises(TooManyGroupsError, match="more than 2 groups"):
        reduce(data, EVENTS, BY, most=2)


def test_ids_that_start_late_still_do_not_come_back(monkeypatch, returned):
    monkeypatch.setattr(reduction, "MOST_GROUPS", 1_000)
    data = duckdb.sql("SELECT greatest(range, 200000) AS id, 1 AS y FROM range(300000)")
    with pytest.raises(TooManyGroupsError):
        reduce(data, EVENTS, BY, most=1_000)
    assert max(returned) == 1_001


@pytest.mark.parametrize("label", ["range // 3", "hash(range) % 1000000"])
def test_a_million_groups_pass(label):
    data = duckdb.sql(f"SELECT {label} AS id, 1 AS y FROM range(3000000)")
    [(distinct,)] = data.aggregate("count(DISTINCT id)").fetchall()
    assert foreseen_groups(open_frame(data.select("id"))[0], 5_000_000) <= distinct
    reduced = reduce(data, EVENTS, BY)
    assert (len(reduced.labels["by"]), reduced.rows_used) == (distinct, 3_000_000)
