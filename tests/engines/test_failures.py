"""An engine's own failure becomes one clear error."""

import duckdb
import polars as pl
import pytest

import posterity as po


def assert_explained(data, message):
    with pytest.raises(po.InputError, match=message):
        po.estimate(data, by="g", value="y")
    with pytest.raises(po.InputError, match=message):
        po.regress(data, "y ~ g")


def test_duckdb():
    rows = duckdb.sql("SELECT range AS g, ('x' || range)::DOUBLE AS y FROM range(5)")
    assert_explained(rows, "DuckDB could not read the table: .*Could not convert")


def test_a_closed_connection():
    with duckdb.connect() as connection:
        rows = connection.sql("SELECT 1 AS g, 2 AS y")
    assert_explained(rows, "DuckDB could not read the table: .*closed")


def test_polars(tmp_path):
    assert_explained(pl.scan_parquet(tmp_path / "gone.parquet"), "Polars could not read the table")


@pytest.mark.xdist_group("dask")
def test_dask(dask_client):
    import dask.dataframe as dd

    rows = dd.from_map(lambda i: 1 / i, [0], meta={"g": "int64", "y": "float64"})
    assert_explained(rows, "Dask could not read the table: division by zero")


@pytest.mark.xdist_group("spark")
def test_spark(spark):
    rows = spark.range(5).selectExpr("id AS g", "1 / (id - 2) AS y")
    assert_explained(rows, "Spark could not read the table: .*Division by zero")
