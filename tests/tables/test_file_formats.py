"""Workbooks, JSON Lines, folders and patterns give what a plain CSV file gives."""

import datetime
import gzip
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import posterity as po
from posterity.errors import InputError, command_line_spelling
from posterity.tables import ReadOptions, json_lines, reduce, workbook

HEADER = ["town", "sales", "calls"]
ROWS = [["01", 3, 2500], ["1", 1, 7], ["1.10", 0, 40], ["NA", 5, 80]]


def read(path, **options):
    outcome = {"successes": "sales", "trials": "calls"}
    with command_line_spelling():
        reduced = reduce(path, outcome, {"by": "town"}, ReadOptions(**options))
    columns = (reduced.labels["by"], *reduced.statistics.fields.values())
    return [list(row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def save_book(path, **sheets):
    """Text that starts with # is stored as the error that it names."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name.lstrip("_"))
            for r, row in enumerate(rows):
                for c, value in enumerate(row, 1):
                    if str(value).startswith("#"):
                        sheet.write_formula(r, c, "=1/0", None, value)
                    else:
                        sheet.write(r, c, value)
    return path


def save_json(path, rows, header=HEADER):
    path.write_text("".join(json.dumps(dict(zip(header, r, strict=True))) + "\n" for r in rows))
    return path


def save_parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pa.table(columns), path)


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [[], [], [" Town", "SALES", "calls"], [], *ROWS[:2], [" "], *ROWS[2:]],
        [HEADER, *([town, str(sales), f" {calls} "] for town, sales, calls in ROWS)],
        [HEADER, ROWS[0], [1, 1, 7, "#DIV/0!"], *ROWS[2:]],
    ],
)
def test_the_form_of_a_sheet_changes_nothing(tmp_path, rows):
    assert read(save_book(tmp_path / "a.xlsx", Blank=[], Data=rows)) == ROWS


@pytest.mark.parametrize(
    ("rows", "message", "options"),
    [
        ([[], ["Sales\nby town"], [], HEADER, *ROWS], "row 4, not row 2.*--skip 3", {"skip": 3}),
        ([HEADER, ["", "-", "n"], *ROWS], "row 2 of sheet 'S'.*--units-row", {"units_row": True}),
        ([HEADER, *ROWS, ["All", 9, 2627]], "'All'.*--totals drop", {"totals": "drop"}),
        ([HEADER, ["01", 3, "2.500"], *ROWS[1:]], "row 2.*--thousands", {"thousands": "."}),
    ],
)
def test_an_ambiguous_sheet_names_its_option(tmp_path, rows, message, options):
    path = save_book(tmp_path / "a.xlsx", S=rows)
    with pytest.raises(InputError, match=message):
        read(path)
    assert read(path, **options) == ROWS


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["x", "#DIV/0!", 2], "'sales' is '#DIV/0!' in row 7 of sheet 'S'"),
        (["x", 1, "#N/A"], "'calls' is '#N/A' in row 7"),
        (["#REF!", 1, 2], "'town' is '#REF!' in row 7"),
        (["x", datetime.date(2024, 1, 2), 2], "'sales' is '2024-01-02' in row 7"),
        (["x", "few", 2], "'sales' is 'few' in row 7"),
    ],
)
def test_a_faulty_cell_is_named_by_its_row(tmp_path, row, message):
    path = save_book(tmp_path / "a.xlsx", S=[[], HEADER, *ROWS, row])
    with pytest.raises(InputError, match=message):
        read(path)
    with pytest.raises(InputError, match=message):
        po.regress(path, "sales ~ calls + factor(town)")


def test_a_total_beside_an_average_is_no_row_of_a_regression(tmp_path):
    path = save_book(tmp_path / "a.xlsx", S=[HEADER, *ROWS, ["Total", 2.25, 2627]])
    with pytest.raises(InputError, match=r"last row .Total, .* looks like a total"):
        po.regress(path, "sales ~ calls")
    found = po.regress(path, "sales ~ calls", totals="drop").table()["mean"][1]
    plain = po.regress(save_json(tmp_path / "a.jsonl", ROWS), "sales ~ calls").table()["mean"][1]
    assert found == pytest.approx(plain)


def test_choosing_a_sheet(tmp_path):
    path = save_book(tmp_path / "a.xlsx", Notes=[["Hello"]], _1=[HEADER, *ROWS], Blank=[])
    assert [read(path, sheet=sheet) for sheet in ("1", 2, "2")] == [ROWS] * 3
    for sheet, message in [
        (None, "2 sheets.*--sheet.*1 'Notes', 2 '1'"),
        (4, "no sheet 4"),
        ("blank", "'Blank' is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            read(path, sheet=sheet)


def test_dates_are_labels(tmp_path):
    days = [[datetime.date(2024, 1, day), 1, 2] for day in (2, 1)]
    path = save_book(tmp_path / "a.xlsx", S=[HEADER, *days])
    assert read(path) == [["2024-01-01", 1, 2], ["2024-01-02", 1, 2]]


def test_large_workbooks_are_refused_unread(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "town")
        sheet.write("XFD9999", "stray")
    with pytest.raises(InputError, match="reaches to cell XFD9999"):
        read(tmp_path / "a.xlsx")
    monkeypatch.setattr(workbook, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("options", [{}, {"thousands": "."}])
def test_stored_numbers_keep_their_digits_under_any_marks(tmp_path, options):
    values = [1.234567890123e-12, 1.125, 1e20, -2.5e-200]
    rows = [[value] for value in values]
    for path in (
        save_book(tmp_path / "a.xlsx", S=[["x"], *rows]),
        save_json(tmp_path / "a.jsonl", rows, ["x"]),
    ):
        reduced = reduce(path, {"value": "x"}, {}, ReadOptions(**options))
        assert reduced.statistics.fields["mean"].tolist() == values


LINES = """\ufeff{"calls": 2500, "sales": 3, "town": "01", "more": {"town": [1]}}\r

{"town": 1, "sales": true, "calls": "7"}
{"town": 1.10, "sales": 0, "calls": 4e1}
{"town": "NA", "sales": 5.0, "calls": 80}
{"town": "gap", "sales": null}
"""


def test_json_labels_stay_as_written(tmp_path):
    for name, content in [
        ("a.jsonl", LINES.encode()),
        ("a.json.gz", gzip.compress(LINES.encode())),
        ("export", LINES.encode()),
    ]:
        (tmp_path / name).write_bytes(content)
        assert read(tmp_path / name) == ROWS


def test_a_json_key_may_come_late(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "_CHARACTERS_AT_ONCE", 100)
    (tmp_path / "a.jsonl").write_text('{"other": 1}\n' * 30 + LINES[1:], encoding="utf-8")
    assert read(tmp_path / "a.jsonl") == ROWS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"town": "x", "sal', "line 7 is not a JSON object"),
        (b'{"town": "x"} {"town": "y"}', "line 7 is not a JSON object"),
        (b"[1, 2]", "line 7 is not a JSON object"),
        (b'{"town": "\xd6st"}', "line 7 is not UTF-8"),
        (b'{"town": "x", "sales": [1], "calls": 2}', "on line 7, which is not a number"),
        (b'{"town": "x", "sales": 3, "calls": 2}', "'sales' is 3 on line 7"),
    ],
)
def test_a_bad_json_line_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_bytes(LINES.encode() + line)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.jsonl")


def test_partitions_are_text_and_bookkeeping_is_ignored(tmp_path):
    root = tmp_path / "sales=9" / "table [1]"
    for town, sales, calls in [*ROWS, ["a%2Fb", 1, 2], ["__HIVE_DEFAULT_PARTITION__", 1, 2]]:
        save_parquet(root / f"town={town}" / "part-0", calls=[calls], sales=[sales])
    save_parquet(root / "_temporary" / "part-1.parquet", town=["x"], calls=[1], sales=[1])
    (root / "_SUCCESS").touch()
    (root / ".part-0.crc").write_text("x")
    assert read(root) == read(tmp_path / "sales=9" / "*" / "**") == [*ROWS, ["a/b", 1, 2]]
    (root / "_delta_log").mkdir()
    with pytest.raises(InputError, match="deleted rows"):
        read(root)


def test_parquet_columns_are_matched_by_name_and_never_coerced(tmp_path):
    save_parquet(tmp_path / "a.parquet", town=["x"], sales=pa.array([1], "int8"), calls=[2])
    save_parquet(tmp_path / "b.parquet", calls=[900.0], extra=[0], sales=[300], town=["x"])
    assert read(tmp_path) == [["x", 301, 902]]
    save_parquet(tmp_path / "c.parquet", town=["x", "y"], sales=[1, 2.5], calls=[9, 9])
    with pytest.raises(InputError, match=r"2\.5 in row 1 .* of '.*c\.parquet'"):
        read(tmp_path)
    save_parquet(tmp_path / "c.parquet", town=[1], sales=[1], calls=[9])
    with pytest.raises(InputError, match=r"'town' is string in .*a\.parquet', but int64"):
        read(tmp_path)
    (tmp_path / "d.csv").write_text("town\n")
    with pytest.raises(InputError, match="different formats"):
        read(tmp_path)


def test_an_open_quotation_mark_among_many_files(tmp_path):
    for index in range(2 * os.cpu_count() + 1):
        (tmp_path / f"{index}.csv").write_text('town,sales,calls\n"a ",1,2\n')
    (tmp_path / "1.csv").write_text('town,sales,calls\na,1,2\n"b,1,2\n"",1,2\n')
    with pytest.raises(InputError, match=r"line 3 of '.*1\.csv' has a quotation mark"):
        read(tmp_path)


def test_several_text_files(tmp_path):
    (tmp_path / "a.csv").write_text("town;sales;calls\n01;3;2500\n1;1;7\nTotal;4;2507\n")
    second = "Town;sales;calls\n1.10;0;40\nNA;5;80\nTotal;5;120\n"
    (tmp_path / "b.csv").write_text(second)
    assert read(tmp_path / "*.csv", totals="drop") == ROWS
    for content, message in [
        (second, "--totals drop"),
        (second + "x;1\n", r"line 5 of '.*b\.csv' has fewer"),
        (second + "x;?;1\n", r"'\?' on line 5 of '.*b\.csv'"),
        ("town;calls;sales\nx;2;2\n", "same header"),
    ]:
        (tmp_path / "b.csv").write_text(content)
        with pytest.raises(InputError, match=message):
            read(tmp_path / "*.csv")
    with pytest.raises(InputError, match="no file in, or matching"):
        read(tmp_path / "*.tsv")


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(1, 11))
def test_no_format_changes_a_regression(seed, cut):
    rng = np.random.default_rng(seed)
    y, x = rng.normal(size=(2, 12)).round(12).tolist()
    columns = {"y": y, "x": x, "g": list("abc") * 4}
    rows = list(zip(*columns.values(), strict=True))
    expected = po.regress(columns, "y ~ x + g").table()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, part in enumerate((slice(cut), slice(cut, None))):
            save_parquet(folder / "p" / f"{index}.pq", **{k: v[part] for k, v in columns.items()})
            save_json(folder / f"{index}.jsonl", rows[part], columns)
        save_book(folder / "a.xlsx", S=[list(columns), *rows])
        for data in ("p", "*.jsonl", "a.xlsx"):
            found = po.regress(folder / data, "y ~ x + g").table()
            np.testing.assert_allclose(found["mean"], expected["mean"], rtol=1e-9)
