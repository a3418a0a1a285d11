"""A routine of daily updates, from files that are not all alike."""

from datetime import date

import pandas as pd
import polars as pl
import pytest

import posterity as po
from keeping import reloaded
from posterity.api.reproduction import reproduction

RATES = {"by": "g", "successes": "s", "trials": "n"}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding=encoding)
        return name

    return written


def trials(result):
    return dict(zip(result.groups.tolist(), result.statistics.trials.tolist(), strict=True))


def from_parquet(label, folder):
    pl.DataFrame({"g": [label], "s": [1], "n": [10]}).write_parquet(folder / "mon.parquet")
    return reloaded(po.estimate(folder / "mon.parquet", **RATES), folder)


@pytest.mark.parametrize(
    ("label", "text"),
    [(70, "70"), (70.0, "70"), (0.5, "0.5"), (True, "TRUE"), (date(2024, 1, 31), "2024-01-31")],
)
def test_typed_labels_meet_their_text(file, tmp_path, label, text):
    first, later = from_parquet(label, tmp_path), file("tue.csv", f"g,s,n\n{text},1,5\n")
    assert trials(first.update(later)) == {text: 15}
    assert trials(po.estimate(later, **RATES).merge(first)) == {text: 15}


@pytest.mark.parametrize(
    ("label", "text"),
    [(7, "07"), (1.1, "1.10"), (1e-5, "1e-05"), (True, "1"), (date(2024, 1, 2), "01/02/2024")],
)
def test_text_that_may_spell_them_otherwise_is_refused(file, tmp_path, label, text):
    with pytest.raises(po.InputError, match="cannot be matched safely"):
        from_parquet(label, tmp_path).update(file("tue.csv", f"g,s,n\n{text},1,5\n"))


def test_a_label_in_a_new_spelling_is_noted_once(file):
    fit = po.estimate(file("mon.csv", "g,s,n\n1,1,5\n"), **RATES)
    fit = fit.update(file("tue.csv", "g,s,n\n1.0,1,6\n")).update(file("wed.csv", "g,s,n\n1,1,7\n"))
    assert sum("'1' and '1.0'" in note for note in fit.describe().notes) == 1


def test_one_file_s_options_do_not_spoil_the_next(file):
    first = file("mon.csv", "Title\ng,s,n\nSüd,1,10\n", "cp1252")
    fit = po.estimate(first, **RATES, skip=1, encoding="cp1252", totals="keep")
    assert trials(fit.update(file("a.csv", "Title\ng,s,n\nSüd,1,5\n"))) == {"Süd": 15}
    assert trials(fit.update(file("b.jsonl", '{"g":"Süd","s":1,"n":5}\n' * 2))) == {"Süd": 20}
    with pytest.raises(po.InputError, match="looks like a total"):
        fit.update(file("c.csv", "Title\ng,s,n\na,1,5\nb,1,6\nTotal,2,11\n"))


def test_each_day_s_total_adds_to_one_note(file):
    days = [file(f"{n}.csv", f"g,s,n\na,1,5\nb,1,{n}\nTotal,2,{n + 5}\n") for n in (6, 7, 8)]
    fit = po.estimate(days[0], **RATES, totals="drop")
    for day in days[1:]:
        fit = fit.update(day, totals="drop")
    assert trials(fit) == {"a": 15, "b": 21}
    assert list(fit.describe().notes) == ["3 rows were left out as totals of the others."]


@pytest.mark.parametrize("name", ["./logs/1.csv", "logs", "logs/", "logs/*.csv"])
def test_a_file_is_known_under_another_name(file, name):
    fit = po.estimate(file("logs/1.csv", "g,s,n\na,1,5\n"), **RATES)
    file("logs/1.csv", "g,s,n\na,1,5\nb,2,7\n")
    with pytest.raises(po.InputError, match="count twice"):
        fit.update(name)


def test_each_sheet_is_a_table_of_its_own(tmp_path):
    def write(*sizes):
        with pd.ExcelWriter(tmp_path / "days.xlsx") as book:
            for day, size in zip(("Mon", "Tue"), sizes, strict=True):
                pd.DataFrame({"g": ["a"], "s": [1], "n": [size]}).to_excel(book, sheet_name=day)
        return tmp_path / "days.xlsx"

    path = write(5, 7)
    both = reloaded(po.estimate(path, **RATES, sheet="Mon").update(path, sheet="Tue"), tmp_path)
    assert trials(both) == {"a": 12}
    with pytest.raises(po.InputError, match="If that has grown"):
        both.update(write(5, 9), sheet="Tue")


def test_a_result_is_not_saved_over_a_table(file, tmp_path):
    name = file("mon.csv", "g,s,n\na,1,5\n")
    with pytest.raises(po.InputError, match="json"):
        po.estimate(name, **RATES).save(name)
    assert (tmp_path / name).read_text().startswith("g,s,n")


@pytest.mark.parametrize("verb", [po.estimate, po.rank])
def test_a_report_repeats_each_update_as_it_was_made(file, tmp_path, verb):
    fit = verb(file("mon.csv", "Title\ng,s,n\na,1,5\nb,2,9\n"), **RATES, skip=1)
    later = file("tue.csv", "g,s,n\na,1,5\nb,1,6\nTotal,2,11\n")
    fit = fit.update(later, skip=0, totals="drop").update(later, skip=0, totals="drop", again=True)
    names = {}
    exec(reproduction(reloaded(fit, tmp_path)._recipe).code, names)
    pd.testing.assert_frame_equal(names["result"].table(), fit.table())
