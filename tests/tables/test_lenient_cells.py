"""Cells that are not numbers but have one meaning: yes and no, and the sd of a single value."""

import duckdb
import pandas as pd
import polars as pl
import pytest

import posterity as po
from posterity.statistics.arms import TwoArmMoments
from posterity.tables import reduce


@pytest.fixture(params=["dict", "pandas", "polars", "lazy", "duckdb", "csv"])
def as_table(request, tmp_path):
    def written(columns):
        pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
        return tmp_path / "table.csv"

    makers = {"dict": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame, "lazy": pl.LazyFrame}
    makers |= {"duckdb": lambda columns: duckdb.from_df(pd.DataFrame(columns)), "csv": written}
    return makers[request.param]


@pytest.mark.parametrize("keys", [{}, {"by": "g"}])
def test_one_value_needs_no_sd(as_table, keys):
    table = as_table({"g": list("abc"), "m": [1, 2, 3], "s": [None, 2.0, None], "n": [1, 5, 4]})
    arm = {"mean": "m", "sd": "s", "n": "n"}
    assert reduce(table, arm, keys).statistics.squares.tolist() == [0, 16]
    both = arm | {f"control_{keyword}": name for keyword, name in arm.items()}
    assert reduce(table, both, keys, kinds=(TwoArmMoments,)).rows_used == 2


def test_successes_may_be_yes_and_no(as_table):
    table = as_table({"g": list("aabbb"), "y": ["yes", "No", " YES", None, "yes"]})
    counts = reduce(table, {"successes": "y"}, {"by": "g"}).statistics
    assert (counts.successes.tolist(), counts.trials.tolist()) == ([1, 2], [2, 2])
    with pytest.raises(po.InputError, match="number"):
        reduce(table, {"value": "y"}, {"by": "g"})


def test_a_sequence_may_be_yes_and_no():
    assert po.bernoulli(["yes", "no", "yes"]).posterior == po.bernoulli([1, 0, 1]).posterior


def test_other_words_are_refused(as_table):
    with pytest.raises(po.InputError, match=r"'maybe'|does not hold numbers"):
        reduce(as_table({"g": ["a", "b"], "y": ["yes", "maybe"]}), {"successes": "y"}, {"by": "g"})
