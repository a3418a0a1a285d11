"""Events, measurements and estimates give the same statistics from every kind of table."""

from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from posterity import InputError
from posterity.statistics import Estimates, Events, Moments
from posterity.tables import reduce

KINDS = ["dict", "pandas", "polars", "lazy", "arrow", "duckdb", "csv", "parquet"]
ROWS = 6_000  # enough for a frame to be grouped by its own engine


@pytest.fixture(params=KINDS)
def as_table(request, tmp_path):
    def convert(columns):
        frame = pd.DataFrame(columns)
        arrow = pa.Table.from_pandas(frame)
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            frame.to_csv(path, index=False)
        elif request.param == "parquet":
            parquet.write_table(arrow, path)
        return {
            "dict": lambda: columns,
            "pandas": lambda: frame,
            "polars": lambda: pl.from_arrow(arrow),
            "lazy": lambda: pl.from_arrow(arrow).lazy(),
            "arrow": lambda: arrow,
            "duckdb": lambda: duckdb.from_arrow(arrow),
        }.get(request.param, lambda: path)()

    return convert


def exact_moments(values):
    exact = [Fraction(v) for v in values]
    mean = sum(exact) / len(exact)
    return len(exact), float(mean), float(sum((v - mean) ** 2 for v in exact))


@pytest.mark.parametrize("offsets", [(0, 1, 2), (1e9, 1e9, 1e9), (1e9, 0, -1e12)])
def test_measurements_keep_their_digits_at_any_offsets(as_table, offsets):
    rng = np.random.default_rng(1)
    codes = rng.integers(3, size=ROWS)
    values = np.take(offsets, codes) + rng.normal(size=ROWS)
    table = as_table({"g": np.array(["a", "b", "c"], object)[codes], "y": values})
    found = reduce(table, {"value": "y"}, {"by": "g"}).statistics
    count, mean, squares = zip(*(exact_moments(values[codes == k]) for k in range(3)), strict=True)
    np.testing.assert_array_equal(found.count, count)
    np.testing.assert_allclose(found.mean, mean, rtol=1e-15, atol=1e-13)
    np.testing.assert_allclose(found.squares, squares, rtol=1e-11)


def test_equal_values_have_no_spread_and_empty_cells_are_left_out(as_table):
    labels = np.array(["a", "b", None, "c"] * (ROWS // 4), object)
    values = np.array([7.0, 0.1, 3.0, np.nan] * (ROWS // 4))
    reduced = reduce(as_table({"g": labels, "y": values}), {"value": "y"}, {"by": "g"})
    assert reduced.statistics.mean.tolist() == [7, 0.1]
    assert reduced.statistics.squares.tolist() == [0, 0]
    assert (reduced.rows_read, reduced.rows_used) == (ROWS, ROWS // 2)


def test_summaries_of_parts_give_the_summary_of_the_whole(as_table):
    parts = 1e6 + np.random.default_rng(2).normal(size=(ROWS, 3))
    columns = {"g": np.array(["a"] * ROWS, object), "m": parts.mean(1), "s": parts.std(1, ddof=1)}
    table = as_table(columns | {"k": np.full(ROWS, 3)})
    found = reduce(table, {"mean": "m", "sd": "s", "n": "k"}, {"by": "g"}).statistics
    np.testing.assert_allclose([found.mean[0], found.sd[0]], [parts.mean(), parts.std(ddof=1)])


def test_estimates_pool_by_precision_and_events_add(as_table):
    columns = {"g": ["a", "a", "b"], "y": [1, 6, 5], "s": [1.0, 2.0, 0.125]}
    table = as_table({name: np.array(v * (ROWS // 3)) for name, v in columns.items()})
    found = reduce(table, {"estimate": "y", "se": "s"}, {"by": "g"}).statistics
    np.testing.assert_allclose(found.estimate, [2, 5])
    np.testing.assert_allclose(found.precision, [2500, 128000])
    found = reduce(table, {"events": "y", "exposure": "s"}, {"by": "g"}).statistics
    assert (found.events.tolist(), found.exposure.tolist()) == ([14000, 10000], [6000, 250])


@pytest.mark.parametrize(
    ("outcome", "bad", "message"),
    [
        ({"value": "x"}, np.inf, "column 'x'"),
        ({"estimate": "k", "se": "x"}, 0.0, "'x' is 0.*must be positive"),
        ({"events": "k", "exposure": "x"}, 0.0, "'x' is 0.*'k' is 3.*positive exposure"),
        ({"events": "x"}, 0.5, "whole number"),
        ({"mean": "k", "sd": "x", "n": "k"}, -1.0, "cannot be negative"),
    ],
)
def test_a_bad_row_is_named(as_table, outcome, bad, message):
    table = as_table({"g": ["a", "b"], "k": [3, 3], "x": [bad, 1.0]})
    with pytest.raises(InputError, match=message):
        reduce(table, outcome, {"by": "g"})


def test_a_row_with_half_the_events_is_a_total_only_if_it_has_half_the_exposure():
    def notes(exposure):
        table = {"y": [5, 2, 2, 1], "t": [exposure, 1.5, 1.0, 1.0]}
        return reduce(table, {"events": "y", "exposure": "t"}, {}).notes

    assert not notes(1.0)
    assert "looks like a total" in notes(3.5)[0]


@given(st.lists(st.integers(-999, 999), max_size=12), st.integers(0, 12), st.sampled_from([0, 1e9]))
def test_any_split_merges_to_the_whole(numbers, cut, offset):
    values = offset + np.array(numbers) / 8
    for make in (
        Moments.checked,
        lambda x: Estimates.checked(x, 2),
        lambda x: Events.checked(1, x * x + 1),
    ):
        whole, merged = (
            make(values).total(),
            make(values[:cut]).total() + make(values[cut:]).total(),
        )
        for name, field in whole.fields.items():
            np.testing.assert_allclose(merged.fields[name], field, rtol=1e-6, atol=1e-12)
