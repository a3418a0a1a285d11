"""Ways of calling the tests, common mistakes, and the sentence for a paper."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import posterity as po
from support import EXAMPLES, invoke

TEETH = EXAMPLES / "toothgrowth.csv"
ADMISSIONS = EXAMPLES / "ucb_admissions.csv"
ARMS = {"arm": ["a", "b"], "won": [3, 9], "of": [20, 21]}


@pytest.mark.parametrize("load", [str, Path, pd.read_csv, pl.read_csv])
def test_a_table_can_come_first(load):
    table, expected = load(TEETH), po.bf.ttest("len", by="supp", data=TEETH).log_bf
    assert po.bf.ttest(table, "len", by="supp").log_bf == pytest.approx(expected)
    assert po.bf.ttest(table, x="len", by="supp").log_bf == pytest.approx(expected)
    assert po.bf.ttest(table, value="len", by="supp").log_bf == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "table", "keywords"),
    [
        ("correlation", TEETH, {"x": ["len", "dose"]}),
        ("proportion", ARMS, {"successes": "won", "trials": "of"}),
        ("proportions", ARMS, {"successes": "won", "trials": "of", "by": "arm"}),
        ("rates", ARMS, {"events": "won", "exposure": "of", "by": "arm"}),
        ("multinomial", ARMS, {"counts": "won", "by": "arm"}),
        ("contingency", ADMISSIONS, {"counts": "count", "rows": "dept", "columns": "admit"}),
    ],
)
def test_every_test_takes_its_table_first(name, table, keywords):
    test = getattr(po.bf, name)
    assert test(table, **keywords).log_bf == test(data=table, **keywords).log_bf


def test_a_frame_of_counts_is_still_the_counts():
    counts = [[10, 20], [30, 5]]
    expected = po.bf.contingency(counts, "rows").log_bf
    assert po.bf.contingency(pd.DataFrame(counts), "rows").log_bf == expected


def test_margins_are_not_counted_as_cells():
    counts, framed = [[10, 20], [30, 5]], [[10, 20, 30], [30, 5, 35], [40, 25, 65]]
    with pytest.raises(po.InputError, match="totals='drop'"):
        po.bf.contingency(framed)
    assert po.bf.contingency(framed, totals="drop").log_bf == po.bf.contingency(counts).log_bf
    assert po.bf.contingency(framed, totals="keep").statistics["n"] == 4 * 65


def test_doubtful_tables_get_a_note():
    assert (
        "counts=" in po.bf.contingency(ADMISSIONS, rows="dept", columns="admit").describe().notes[0]
    )
    assert "no counts" in po.bf.contingency([[10, 20], [0, 0]]).describe().notes[0]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ttest --x no", "'no' for --x."),
        ("ttest --x len --y no", "'no' for --y."),
        ("ttest --x len --y no --paired", "'no' for --y."),
        ("correlation --x no --y len", "'no' for --x."),
        ("correlation --x len --y no", "'no' for --y."),
        ("correlation --x len,no", "'no' for --x."),
    ],
)
def test_an_unknown_column_is_blamed_on_a_flag_that_was_given(command, message):
    result = invoke(["bf", *command.split(), str(TEETH)])
    assert result.exit_code == 2
    assert message in result.stderr


def test_habits_from_r_get_a_remedy():
    with pytest.raises(po.InputError, match="x='len' and by='supp'"):
        po.bf.ttest(TEETH, "len ~ supp")
    with pytest.raises(po.InputError, match="sample size as n="):
        po.bf.ttest(t=2, df=20)


def test_a_shifted_cauchy_by_name():
    expected = po.bf.ttest(t=2, n=20, prior=po.StudentT(1, 0.3, 0.1)).log_bf
    assert po.bf.ttest(t=2, n=20, prior="Cauchy(0.3, 0.1)").log_bf == expected


def test_a_correlation_of_tiny_values():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    tiny = po.bf.correlation(1e-100 * x, 1e-100 * y)
    assert tiny.log_bf == pytest.approx(po.bf.correlation(x, y).log_bf)


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (lambda: po.bf.ttest(TEETH, "len", by="supp"), "('OJ' minus 'VC', t = 1.92"),
        (lambda: po.bf.ttest([1, 2, 4], [3, 5, 9]), "averaged over equal and unequal variances"),
        (lambda: po.bf.ttest(t=2, n=9, n2=9), "df = 16, equal variances"),
        (lambda: po.bf.ttest([1, 2, 4], mu=3), "null value 3"),
        (lambda: po.bf.ttest(t=2, n=9, alternative="less"), "Under the two-sided prior"),
        (lambda: po.bf.ttest(t=2, n=9, null_interval=(-np.inf, 0)), "δ > 0 against δ < 0"),
        (lambda: po.bf.proportion(2, 2, prior_odds=3), "odds of 3 to 1, P(H1) is 80%"),
        (lambda: po.bf.proportion(1, 1), "no evidence either way"),
        (
            lambda: po.bf.proportion(500_001_000_000, 1e12),
            "is 0.500001 (95% interval 0.5 to 0.500002)",
        ),
        (lambda: po.bf.correlation(r=0.99999, n=250), "(r = 0.99999, n = 250"),
        (lambda: po.bf.correlation(r=1, n=30, alternative="less"), "for ρ = 0 against ρ < 0"),
        (lambda: po.bf.contingency([[6, 6], [6, 6]], "rows"), "the row totals fixed"),
        (lambda: po.bf.contingency([[6, 6], [6, 6]]), "odds ratio is 0 ("),
    ],
)
def test_the_sentence_says_what_was_done(test, words):
    assert words in test().sentence


@pytest.mark.parametrize("counts", [dict, pd.Series])
@pytest.mark.parametrize("shares", [dict, pd.Series])
def test_counts_meet_their_shares_by_label(counts, shares):
    found = po.bf.multinomial(counts({"a": 10, "b": 30}), shares({"b": 3, "a": 1}))
    assert found.log_bf == pytest.approx(po.bf.multinomial([10, 30], [1, 3]).log_bf)


def test_shares_without_labels_follow_the_order_of_the_counts():
    found = po.bf.multinomial(pd.Series({"b": 30, "a": 10}), [3, 1])
    assert found.log_bf == pytest.approx(po.bf.multinomial([30, 10], [3, 1]).log_bf)


def test_rates_say_when_their_rows_vary_too_much():
    spread = po.bf.rates(EXAMPLES / "warpbreaks.csv", events="breaks", by="wool")
    assert "vary more than the model allows" in spread.describe().notes[-1]
    assert not po.bf.rates(ARMS, events="won", by="arm").describe().notes


def test_an_anova_notes_levels_that_may_be_one():
    rows = {"y": [1, 2, 4, 3, 7, 5], "a": ["OJ", "OJ", "VC", "VC", "vc", "vc"]}
    assert "'VC' and 'vc'" in po.bf.anova(rows, "y ~ a").describe().notes[-1]


def test_a_t_test_describes_its_samples_and_its_direction():
    rows = pd.read_csv(TEETH)
    found = po.bf.ttest(rows, "len", by="supp").table("groups")
    expected = rows.groupby("supp")["len"].agg(["count", "mean", "std"])
    assert list(found["group"]) == list(expected.index)
    np.testing.assert_allclose(found[["n", "mean", "sd"]].astype(float), expected)
    batch = po.bf.ttest(rows, "len", "dose", paired=True, within="supp").describe()
    assert batch.notes == ("The effect is len minus dose.",)
    assert batch.tables[0].columns[0].heading == "supp"
    assert "paired=True" in po.bf.ttest(rows, "len", "dose").describe().notes[0]
