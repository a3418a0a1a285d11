"""Tables of results as frames and as files."""

import csv
import errno
from unittest import mock

import duckdb
import narwhals as nw
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from posterity.errors import InputError
from posterity.render.description import Column, Table
from posterity.tables import reduce, write

LABELS = ["=1+1", "-1", 'Süd, "alt"', "@home"]
TABLE = Table(
    "groups",
    "Groups",
    (
        Column("group", np.array(LABELS, dtype=object), "label"),
        Column("trials", np.ma.array([1.0, 2, 3, 1e15], mask=[0, 1, 0, 0]), "count"),
        Column("mean", np.ma.array([0.1, np.nan, -1 / 3, 9], mask=[0, 0, 0, 1])),
    ),
)
EXPECTED = {"group": LABELS, "trials": [1, None, 3, 10**15], "mean": [0.1, None, -1 / 3, None]}


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (dict, pd.DataFrame),
        (pd.DataFrame, pd.DataFrame),
        (pl.DataFrame, pl.DataFrame),
        (pl.LazyFrame, pl.DataFrame),
        (pa.table, pa.Table),
        (lambda columns: duckdb.from_arrow(pa.table(columns)), pa.Table),
    ],
)
def test_the_frame_is_of_the_callers_kind(make, kind):
    frame = reduce(make({"y": [1]}), {"successes": "y"}, {}).frame(TABLE)
    assert isinstance(frame, kind)
    arrow = nw.from_native(frame).to_arrow()
    assert arrow.to_pydict() == EXPECTED
    assert arrow.schema.field("trials").type == pa.int64()


def test_editing_a_frame_leaves_the_result_alone():
    values = np.array([0.5])
    frame = reduce(None, {"successes": [1]}, {}).frame(Table("t", "T", (Column("x", values),)))
    frame.loc[0, "x"] = 9
    assert values[0] == 0.5


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.TSV", "\t")])
def test_text_is_exact_and_holds_no_formulas(tmp_path, name, delimiter):
    write(TABLE, tmp_path / name)
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=delimiter)) == [
            ["group", "trials", "mean"],
            ["'=1+1", "1", "0.1"],
            ["-1", "", ""],
            ['Süd, "alt"', "3", repr(-1 / 3)],
            ["'@home", "1000000000000000", ""],
        ]


def test_parquet(tmp_path):
    write(TABLE, str(tmp_path / "out.parquet"))
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict() == EXPECTED


def test_a_workbook_holds_text_and_numbers_but_no_formulas(tmp_path):
    ends = Column("=end", np.array([np.inf, -np.inf, 1e-300, 2.0]))
    write(Table("t", "T", (*TABLE.columns, ends)), tmp_path / "out.xlsx")
    columns = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns)
    found = {head.value: [cell.value for cell in cells] for head, *cells in columns}
    assert found == EXPECTED | {"=end": ["inf", "-inf", 1e-300, 2]}
    assert {cell.data_type for cell in (*columns[0], columns[3][0])} == {"s"}


def test_no_label_is_markup_or_a_link_in_a_workbook(tmp_path):
    labels = ["<r><t>x</t></r>", "{=1+1}", "mailto:x", " 01", "a & b"]
    write(Table("t", "T", (Column("x", np.array(labels), "label"),)), tmp_path / "out.xlsx")
    [(_, *cells)] = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.hyperlink) for cell in cells] == [(label, None) for label in labels]


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.zeros(2**20), "holds 1,048,575"), (np.array(["x" * 2**15]), "32,767 characters")],
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        write(Table("t", "T", (Column("x", values),)), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("os.fsync", side_effect=full), pytest.raises(InputError, match="No space"):
        write(TABLE, path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xls", r"\.csv, \.tsv, \.parquet or \.xlsx"), ("a/out.csv", "no folder")],
)
def test_bad_destinations(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write(TABLE, tmp_path / name)
