"""Every kind of table gives the same groups and the same errors."""

import datetime
import pickle
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from unittest import mock

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.errors import InputError
from posterity.tables import ReadOptions, frames, reduce

COUNTS = {"successes": "y", "trials": "n"}
BY = {"by": "g"}


def parquet(table, folder):
    pyarrow.parquet.write_table(table, folder / "table.parquet", row_group_size=2)
    return folder / "table.parquet"


NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
    pa.string(): pd.StringDtype(),
}
ENGINES = {
    "dict": lambda table, _: table.to_pydict(),
    "pandas": lambda table, _: table.to_pandas(integer_object_nulls=True).set_axis(
        [7] * len(table)
    ),
    "pandas-nullable": lambda table, _: table.to_pandas(types_mapper=NULLABLE.get),
    "pandas-arrow": lambda table, _: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda table, _: pl.DataFrame(table),
    "polars-lazy": lambda table, _: pl.DataFrame(table).lazy(),
    "pyarrow": lambda table, _: table,
    "duckdb": lambda table, _: duckdb.from_arrow(table),
    "parquet": parquet,
}
LARGE = [f"{name}/large" for name in ("pandas", "pandas-nullable", "polars", "pyarrow")]


@pytest.fixture(scope="module", params=[*ENGINES, *LARGE])
def run(request, tmp_path_factory):
    """Reduce Arrow columns in one engine. "large" takes the route of frames with many rows."""
    name, _, large = request.param.partition("/")
    folder = tmp_path_factory.mktemp("engine")

    def run(columns, outcome=COUNTS, keys=BY, **options):
        data = ENGINES[name](pa.table(columns), folder)
        with mock.patch.object(frames, "FEW_ROWS", 0 if large else frames.FEW_ROWS):
            return reduce(data, outcome, keys, ReadOptions(**options))

    return run


def rows(reduced):
    columns = (*reduced.labels.values(), *reduced.statistics.fields.values())
    return list(zip(*(column.tolist() for column in columns), strict=True))


ROW = st.tuples(
    st.sampled_from([2, 10, -1, None]),
    st.sampled_from(["a", "B", "01", "001", "NA", None]),
    st.sampled_from([0, 1, 7, None]),
    st.sampled_from([7, 10**12, None]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=12)
@given(st.lists(ROW, max_size=25), st.randoms(use_true_random=False))
def test_engine_order_and_partitions_change_nothing(run, drawn, random):
    data = [*drawn, (2, "a", 1, 7)]
    random.shuffle(data)
    schema = pa.schema({"s": pa.int64(), "g": pa.string(), "y": pa.int64(), "n": pa.float64()})
    table = pa.table(list(map(list, zip(*data, strict=True))), schema=schema)
    cut = random.randint(0, len(data))
    reduced = run(pa.concat_tables([table[:cut], table[cut:]]), keys={"within": "s", "by": "g"})

    complete = [row for row in data if None not in row]
    successes, trials = Counter(), Counter()
    for segment, group, y, n in complete:
        successes[segment, group] += y
        trials[segment, group] += n
    assert rows(reduced) == [(*key, successes[key], trials[key]) for key in sorted(trials)]
    assert reduced.labels["within"].dtype.kind == "i"
    assert reduced.rows_used == len(complete)
    assert reduced.rows_read == sum(row != (None,) * 4 for row in data)


def test_nan_is_an_empty_cell_and_blank_rows_do_not_count(run):
    reduced = run(
        {
            "g": ["a", "a", "b", None, None],
            "y": [1, np.nan, np.nan, np.nan, None],
            "n": [2, 3, 4, None, None],
            "other": [None, None, None, None, "x"],
        }
    )
    assert rows(reduced) == [("a", 1, 2)]
    assert (reduced.rows_read, reduced.rows_used) == (4, 1)
    assert reduced.notes == ("3 rows were left out for an empty cell in 'g', 'y' or 'n'.",)


def test_small_integers_do_not_wrap(run):
    large = pa.array([2**31 - 1] * 3, pa.int32())
    reduced = run({"g": ["a"] * 3, "y": pa.array([127] * 3, pa.int8()), "n": large})
    assert rows(reduced) == [("a", 381, 3 * (2**31 - 1))]


def test_booleans_are_single_trials(run):
    reduced = run({"g": list("abaa"), "y": [True, False, False, None]}, {"successes": "y"})
    assert rows(reduced) == [("a", 1, 2), ("b", 0, 1)]


def test_decimals_and_a_constant_number_of_trials(run):
    reduced = run({"g": ["a", "a"], "y": [Decimal(1), Decimal(2)]}, COUNTS | {"trials": 10})
    assert rows(reduced) == [("a", 3, 20)]


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (["10", "9", "1.10", "1.1"], ["1.1", "1.10", "9", "10"]),
        (["10", "9", "x", "nan"], ["10", "9", "nan", "x"]),
        ([10, 9, -(10**17) - 1, None], [-(10**17) - 1, 9, 10]),
        ([0.5, np.nan, -1.0, 0.5], [-1.0, 0.5]),
        ([True, False, None, True], [False, True]),
        (pa.array(["b", "a", None, "b"]).dictionary_encode(), ["a", "b"]),
    ],
)
def test_order_of_labels(run, labels, order):
    assert run({"g": labels, "y": [1] * 4, "n": [2] * 4}).labels["by"].tolist() == order


def test_dates_are_labels(run):
    days = [datetime.date(2024, 10, 1), None, datetime.date(2024, 9, 1)]
    labels = run({"g": days, "y": [1] * 3, "n": [2] * 3}).labels["by"]
    assert [str(day)[:10] for day in labels] == ["2024-09-01", "2024-10-01"]


def test_without_by_each_row_is_a_group(run):
    columns = {"s": list("bbab"), "y": [3, None, 1, 2], "n": [5] * 4}
    assert rows(run(columns, keys={"by": None})) == [(0, 3, 5), (2, 1, 5), (3, 2, 5)]
    nested = run(columns, keys={"within": "s", "by": None})
    assert rows(nested) == [("a", 2, 1, 5), ("b", 0, 3, 5), ("b", 3, 2, 5)]


@pytest.mark.parametrize("keys", [BY, {}])
@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 1, 31, -1], r"column 'y' is 31 in row 2 \(counting from 0\), but column 'n' is 30"),
        ([1, -1, 1, 1], "column 'y' is -1 in row 1.*negative"),
        ([1, 1, 1, 2.6], r"column 'y' is 2\.6 in row 3.*whole"),
        ([np.inf, 1, 1, 1], "column 'y' is inf in row 0"),
        (["1", "1", "#REF!", "1"], "column 'y' .*not (a number|hold numbers)"),
        ([np.nan] * 4, "Every row has an empty cell"),
        ([None] * 4, "Every row has an empty cell|does not hold numbers"),
    ],
)
def test_bad_rows_are_named(run, keys, y, message):
    with pytest.raises(InputError, match=message):
        run({"g": list("aabb"), "y": y, "n": [30] * 4}, keys=keys)


def test_no_rows(run):
    with pytest.raises(InputError, match="no rows"):
        run(pa.table({"g": ["a"], "y": [1], "n": [1]})[:0])


def test_huge_totals_are_refused(run):
    with pytest.raises(InputError, match=r"2\*\*53"):
        run({"g": ["a", "a"], "y": [0, 0], "n": [2**53, 2**53]})


def test_column_names(run):
    columns = {" Shop": ["a"], "^y.*$": [1], "by": [2], 'a "b"': [3], "trials": [5]}
    reduced = run(columns, {"successes": "by", "trials": "trials"}, {"by": "shop"})
    assert rows(reduced) == [("a", 2, 5)]
    assert reduced.columns["by"] == "Shop"
    odd = run(columns, {"successes": "^y.*$", "trials": 'a "b"'}, {"by": "shop"})
    assert rows(odd) == [("a", 1, 3)]
    with pytest.raises(InputError, match=r"no column 'shops' for by=\. Did you mean ' Shop'"):
        run(columns, {"successes": "by"}, {"by": "shops"})


def test_a_totals_row_can_be_dropped(run):
    columns = {"g": ["a", "b", "c", "all"], "y": [1, 2, 3, 6], "n": [5, 5, 5, 15]}
    assert len(rows(run(columns, totals="keep"))) == 4
    assert [row[0] for row in rows(run(columns, totals="drop"))] == ["a", "b", "c"]


def test_a_totals_row_in_a_frame_gets_a_note():
    reduced = reduce({"g": ["a", "b", "Total"], "y": [1, 2, 3], "n": [5, 5, 10]}, COUNTS, BY)
    assert "looks like a total" in reduced.notes[0]


def test_the_result_holds_no_data(run):
    reduced = run({"g": ["a"] * 6000, "y": [1] * 6000, "n": [2] * 6000})
    assert len(pickle.dumps(reduced)) < 1000
    assert rows(pickle.loads(pickle.dumps(reduced))) == [("a", 6000, 12000)]


@pytest.mark.parametrize("wrap", [list, tuple, np.array, pd.Series, pl.Series, pa.array])
def test_arrays(wrap):
    reduced = reduce(None, {"successes": wrap([1, 2, 3]), "trials": 5}, {"by": wrap(list("bab"))})
    assert rows(reduced) == [("a", 2, 5), ("b", 4, 10)]
    assert reduced.columns == {"by": "by", "successes": "successes", "trials": "trials"}


def test_arrays_with_empty_cells_and_mixed_labels():
    reduced = reduce(None, {"successes": [1, 0, None, 1]}, {"by": ["a", np.nan, None, 2]})
    assert rows(reduced) == [("2", 1, 1), ("a", 1, 1)]
    assert (reduced.rows_read, reduced.rows_used) == (4, 2)


@pytest.mark.parametrize(
    ("data", "outcome", "keys", "message"),
    [
        (None, dict.fromkeys(["successes", "trials"]), {}, "No outcome .* successes= with trials="),
        (None, {"trials": [1]}, {}, "trials= alone is not an outcome"),
        (None, {"successes": "y"}, {}, "names a column, but there is no table"),
        (None, {"successes": [0, 3]}, {}, "successes is 3 at position 1"),
        (None, {"successes": [[0, 1]]}, {}, r"shape \(1, 2\)"),
        (None, {"successes": [0, 1]}, {"by": [1, 2, 3]}, "lengths differ"),
        ({"y": [1]}, {"successes": 1}, {}, "No keyword names a column"),
        ([1, 2], {"successes": "y"}, {}, "are a list"),
        ({"Y": [1], "y ": [1]}, {"successes": "y"}, {}, "matches 2 columns"),
        (pd.DataFrame([[1, 1]], columns=["y", "y"]), {"successes": "y"}, {}, "different names"),
        (pl.LazyFrame({"y": [1]}), {"successes": "y"}, {"by": ["a"]}, "must name a column"),
        (pl.LazyFrame({"y": [1], "g": [[1]]}), {"successes": "y"}, BY, "one label a row"),
    ],
)
def test_bad_requests(data, outcome, keys, message):
    with pytest.raises(InputError, match=message):
        reduce(data, outcome, keys)


def test_only_what_is_needed_is_imported(tmp_path):
    (tmp_path / "table.csv").write_text("g,y\na,1\nb,\n")
    script = """
import sys
from posterity.tables import reduce
reduce(None, {"successes": [1, 0]}, {"by": ["a", "b"]})
assert not {"narwhals", "duckdb", "pandas", "polars", "pyarrow"} & set(sys.modules)
reduce("table.csv", {"successes": "y"}, {"by": "g"})
assert not {"pandas", "polars", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
