"""Files as spreadsheets, pandas, R, Spark and databases write them."""

import gzip

import numpy as np
import pandas as pd
import pytest

import posterity as po
from posterity.tables import seams

RATES = {"by": "g", "successes": "s", "trials": "n"}
VALUES = {"g": [*"aabbcc", "Total"], "v": [1, 2, 3, 5, 4, 7, 22]}


@pytest.fixture
def file(tmp_path):
    def written(text, name="table.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return path

    return written


def rows(result):
    summary = result._recipe.summary
    return summary.rows_read, summary.rows_used


def notes(result):
    return " ".join(result.describe().notes)


@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.jsonl", "t.xlsx"])
def test_a_total_under_measurements_is_not_one_of_them(tmp_path, name, by):
    frame, path = pd.DataFrame(VALUES), tmp_path / name
    if name == "t.jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_excel if name == "t.xlsx" else frame.to_csv)(path)
    with pytest.raises(po.InputError, match=r"Total, 22\) looks like a total.*totals='drop'"):
        po.estimate(path, by=by, value="v")
    dropped = po.estimate(path, by=by, value="v", totals="drop")
    assert dropped.statistics.count @ dropped.statistics.mean == pytest.approx(22)
    assert rows(dropped) == (7, 6)
    assert "was left out as a total" in notes(dropped)
    assert rows(po.estimate(path, value="v", totals="keep"))[1] == 7


@pytest.mark.parametrize("label", ["Total", "r"])
def test_a_large_compressed_file_has_its_total_seen(file, label):
    values = np.random.default_rng(0).random(125_000)
    lines = "".join(f"r,{value}\n" for value in values.tolist())
    path = file(f"g,v\n{lines}{label},{values.sum()}\n", "t.csv.gz")
    assert path.stat().st_size > 1e6
    with pytest.raises(po.InputError, match="looks like a total"):
        po.estimate(path, by="g", value="v")
    dropped = po.estimate(path, by="g", value="v", totals="drop")
    assert dropped.statistics.mean == pytest.approx([values.mean()])


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
@pytest.mark.parametrize("beyond", [-20_000, -4, 0, 4, 8, 12, 400, 20_000])
def test_the_last_lines_are_found_wherever_a_share_ends(file, name, beyond):
    text = "a,b\n" * ((seams.SHARE + beyond) // 4 - 2) + "c,d\ne,f\n"
    outline = seams.outline_of(file(text, name), ",", 2)
    assert outline == (True, ["a,b"] * 4_093 + ["c,d", "e,f"])


@pytest.mark.parametrize(
    ("text", "keywords", "used"),
    [
        ("v\n1.5\n2\n4\n7.5\n\n", {"value": "v"}, 3),
        ("v\n" + "2\n4\n" * 5_000 + "30000\n", {"value": "v"}, 10_000),
        ("who;v\nx;1\ny;2\nz;6\nAverage;3\n", {"value": "v"}, 3),
        ("g,e,se\na,1,1\nb,2,1\nOverall,1.5,0.7\n", {"by": "g", "estimate": "e", "se": "se"}, 2),
        ("day,g,s,n\n1,a,1,10\n2,a,2,20\n3,a,3,35\nTotal,a,6,65\n", RATES, 3),
        ("g,s,n\na,1,10\nb,2,20\nAll,3,30\n", RATES, 2),
    ],
    ids=["bare", "long", "average", "pooled", "in a group", "margins"],
)
def test_a_last_row_that_sums_up(file, text, keywords, used):
    with pytest.raises(po.InputError, match="looks like a total"):
        po.estimate(file(text), **keywords)
    assert rows(po.estimate(file(text), **keywords, totals="drop"))[1] == used


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("v\n2\n-1\n1\n-1\n1\n", {"value": "v"}),
        ("v\n1\n0\n0\n0\n1\n", {"value": "v"}),
        ("g,v\nnone,1\nall,2\nnone,4\nall,3\n", {"by": "g", "value": "v"}),
        ("g,s,n\nShell,5,90\nBP,2,70\nTotal,3,40\n", RATES),
        ("g,s,n\nnone,5,100\nall,7,100\n", RATES),
    ],
)
def test_a_last_row_that_is_data(file, text, keywords):
    assert rows(po.estimate(file(text), **keywords))[1] == text.count("\n") - 1


@pytest.mark.parametrize("last", ["Average,2.75,4.13", "Total,11,16.4"])
def test_a_regression_leaves_out_each_file_s_summary(file, last):
    rows = "g,x,y\na,1,2\nb,2,3.5\nc,3,4\nd,5,7\n"
    for name in ("1.csv", "2.csv"):
        file(rows, f"clean/{name}")
        folder = file(rows + last, f"summed/{name}").parent
    with pytest.raises(po.InputError, match="looks like a total"):
        po.regress(folder, "y ~ x")
    found = po.regress(folder, "y ~ x", totals="drop")
    pd.testing.assert_frame_equal(
        found.table(), po.regress(folder.parent / "clean", "y ~ x").table()
    )
    assert notes(found).count("2 rows were left out as totals") == 1


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_a_dot_leaves_out_the_unnamed_index(tmp_path, name):
    frame = pd.DataFrame({"x": [1, 2, 3, 5, 4], "y": [2, 3.1, 4, 6.5, 5]}, [0, 2, 3, 7, 9])
    write = {"t.csv": frame.to_csv, "t.xlsx": frame.to_excel, "t.parquet": frame.to_parquet}
    write[name](tmp_path / name)
    found, expected = (po.regress(data, "y ~ .").table() for data in (tmp_path / name, frame))
    pd.testing.assert_frame_equal(found, expected)


def test_a_separator_at_the_end_of_each_line_is_no_column(file):
    fit = po.regress(file("x,y,\n1,2,\n2,3.5,\n3,4,\n5,7,\n"), "y ~ .")
    assert fit.table()["term"].tolist() == ["Intercept", "x"]


def test_a_database_writes_t_f_and_backslash_n(file):
    fit = po.estimate(file("g\ts\na\tt\na\tf\na\t\\N\nb\tt\n"), by="g", successes="s")
    assert (fit.statistics.successes.tolist(), fit.statistics.trials.tolist()) == ([1, 1], [2, 1])


def test_spark_writes_empty_parts_and_backslashes(file):
    file("", "out/part-0.json")
    folder = file('{"g": "a", "s": 1, "n": 10}\n', "out/part-1.json").parent
    assert rows(po.estimate(folder, **RATES))[1] == 1
    with pytest.raises(po.InputError, match=r"line 2.*Spark"):
        po.estimate(file('g,s,n\n"12\\" pizza",1,10\nb,2,10\n"14\\" pizza",1,10\n'), **RATES)


def test_decimal_commas_are_not_taken_for_separators(file):
    with pytest.raises(po.InputError, match="decimal=','"):
        po.estimate(file("v\n1,5\n2,5\n"), value="v")
    for text, name in (("v\n1,5\n2,5\n", "v"), ("g;v, kg\na;1,5\na;2,5\n", "v, kg")):
        assert po.estimate(file(text), value=name, decimal=",").statistics.mean.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("v,w\n80,1\n1.250,2\n7,4\n", True),
        ("v;w\n80;0.5\n1.250;2\n7;4\n", False),
        ("v;w\n8000;1\n1.250;2\n7;4\n", False),
    ],
)
def test_a_point_is_a_decimal_point_where_the_file_shows_it(file, text, noted):
    first = float(text.replace(";", ",").split()[1].split(",")[0])
    fit = po.estimate(file(text), value="v")
    assert fit.statistics.mean == pytest.approx([(first + 1.25 + 7) / 3])
    for result in (fit, po.regress(file(text), "w ~ v")):
        assert ("thousands='.'" in notes(result)) == noted


def test_a_point_is_in_doubt_beside_decimal_commas_and_in_covariates(file):
    with pytest.raises(po.InputError, match="two ways"):
        po.estimate(file('v,w\n80,"0,5"\n1.250,2\n'), value="v")
    path = file("g;s;n;x\na;1;10;80\nb;2;10;1.250\nc;3;10;950\n")
    with pytest.raises(po.InputError, match=r"'x' is '1\.250' on line 3"):
        po.shrink(path, **RATES, covariates="x")


@pytest.mark.parametrize("pair", [("1", "1.0"), ("True", "true"), ("Su\u0308d", "Süd")])
def test_labels_that_look_alike_are_noted(file, pair):
    fit = po.estimate(file("g,s,n\n{},1,10\n{},2,10\n".format(*pair)), **RATES)
    assert len(fit.groups) == 2
    assert "{!r} and {!r}, which count as two".format(*pair) in notes(fit)


def test_a_column_of_words_is_not_blamed_on_one_cell(file):
    with pytest.raises(po.InputError, match=r"'s' holds words \('W', 'L'\)"):
        po.estimate(file("g,s\na,W\na,L\nb,\nb,W\n"), by="g", successes="s")
