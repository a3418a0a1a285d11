"""Every way of calling a test can be saved, and grows as one test of all the rows would."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posterity as po
from keeping import assert_grows, assert_same, reloaded

ROWS = 48


def table(seed=0):
    rng, row = np.random.default_rng(seed), np.arange(ROWS)
    x, z = rng.normal(size=(2, ROWS))
    y = 100 + 0.5 * x + 0.4 * (row % 2) + np.repeat(rng.normal(size=ROWS // 2), 2) + z / 2
    y[5] = z[40] = np.nan
    return {
        "x": x,
        "y": y,
        "z": z,
        "arm": np.array(["old", "new"])[row % 2],
        "id": row // 2,
        "site": np.array(["m", "z", "a"])[row // 2 % 2 + (row >= 32)],
        "won": (rng.random(ROWS) < 0.4) * 1,
        "hits": rng.binomial(20, 0.3, ROWS),
        "tries": np.full(ROWS, 20),
    }


RATES = {"successes": "hits", "trials": "tries"}
MATCHED = {"by": "arm", "paired": True, "subject": "id"}
ON_TABLES = {
    "one sample": lambda d: po.bf.ttest(d, "y", mu=100, sequential=False),
    "two columns": lambda d: po.bf.ttest(d, "x", "z", equal_var=True),
    "paired columns": lambda d: po.bf.ttest(d, "x", "z", paired=True, alternative="less"),
    "by": lambda d: po.bf.ttest(d, value="y", by="arm", prior_odds=2),
    "within": lambda d: po.bf.ttest(d, "y", by="arm", within="site", equal_var=True),
    "correlation": lambda d: po.bf.correlation(d, "x", "y", null_interval=(-0.1, 0.1)),
    "correlations within": lambda d: po.bf.correlation(d, "x", "y", within="site"),
    "every pair": lambda d: po.bf.correlation(d, ["x", "y", "z"]),
    "proportion": lambda d: po.bf.proportion(d, "won", p=0.3, prior=po.Beta(2, 3)),
    "proportions": lambda d: po.bf.proportions(d, by="arm", **RATES),
    "rates": lambda d: po.bf.rates(d, "hits", "tries", by="arm", within="site"),
    "multinomial": lambda d: po.bf.multinomial(d, by="site"),
    "shares": lambda d: po.bf.multinomial(d, "hits", {"z": 1, "a": 2, "m": 1}, by="site"),
    "contingency": lambda d: po.bf.contingency(d, rows="site", columns="won"),
    "anova": lambda d: po.bf.anova(d, "log(y) ~ site + arm", null="arm"),
    "repeated": lambda d: po.bf.anova(d, "y ~ site + arm", subject="id"),
    "regression": lambda d: po.bf.regression(d, "y ~ poly(x, 2) + site", "site"),
}
ON_ARRAYS = {
    "one": (po.bf.ttest, {"x": [1.0, 3, 2, 5]}, {"x": [7.0]}),
    "two": (po.bf.ttest, {"x": [1.0, 3, 2], "y": [2.0, 6]}, {"x": [7.0], "y": [1.0, 4]}),
    "batch": (po.bf.ttest, {"x": [[1.0, 3], [2, 5]]}, {"x": [[7.0, 0]]}),
    "pairs": (po.bf.correlation, {"x": [1, 3, 2], "y": [2, 6, 1]}, {"x": [7], "y": [4]}),
    "outcomes": (po.bf.proportion, {"successes": [1, 0, 1]}, {"successes": [1, 1]}),
}
TYPED = {
    "t": lambda: po.bf.ttest(t=[[2.0, -1]], n=20, paired=True),
    "two t": lambda: po.bf.ttest(t=2, n=20, n2=9, prior="normal(0.3, 0.2)"),
    "means": lambda: po.bf.ttest(mean=1, sd=2, n=20, mean2=0, sd2=1, n2=9),
    "r": lambda: po.bf.correlation(r=0.4, n=50, kappa=0.5),
    "proportions": lambda: po.bf.proportions([45, 30], [100, 100], scale=1),
    "labelled counts": lambda: po.bf.multinomial({"b": 3, "a": 9}, [1, 2]),
    "table": lambda: po.bf.contingency([[3, 9, 2], [8, 1, 4]], "rows"),
}


@pytest.mark.parametrize("name", ON_TABLES)
def test_more_rows_equal_one_test_even_with_new_labels(name, tmp_path):
    assert_grows(ON_TABLES[name], table(), 32, tmp_path, 1e-6)


@pytest.mark.parametrize("name", ON_ARRAYS)
def test_more_arrays_equal_one_test(name, tmp_path):
    test, first, second = ON_ARRAYS[name]
    whole = test(**{key: first[key] + second[key] for key in first})
    assert_same(reloaded(test(**first), tmp_path).update(**second), whole, 1e-6)
    assert_same(reloaded(test(**first), tmp_path), test(**first), 0)


@pytest.mark.parametrize("name", TYPED)
def test_typed_statistics_are_saved(name, tmp_path):
    reloaded(TYPED[name](), tmp_path)


def test_typed_counts_and_means_add_up():
    assert po.bf.proportion(3, 9).update(successes=4, trials=5).bf == po.bf.proportion(7, 14).bf
    counted = TYPED["labelled counts"]().update(counts={"a": 1, "b": 10})
    assert counted.bf == pytest.approx(po.bf.multinomial([13, 10], [1, 2]).bf)
    halves = [
        po.bf.ttest(mean=np.mean(x), sd=np.std(x, ddof=1), n=3) for x in ([1, 2, 4], [0, 7, 8])
    ]
    assert halves[0].merge(halves[1]).bf == pytest.approx(po.bf.ttest([1, 2, 4, 0, 7, 8]).bf)


def part(rows, seed=0):
    return {name: values[rows] for name, values in table(seed).items()}


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(4, 20), st.integers(1, 3))
def test_new_subjects_join_in_any_number_of_updates(seed, first, second):
    cuts = [
        slice(2 * first),
        slice(2 * first, 2 * (first + second)),
        slice(2 * (first + second), None),
    ]
    for test in (
        lambda d: po.bf.ttest(d, "y", **MATCHED),
        lambda d: po.bf.anova(d, "y ~ arm", subject="id"),
    ):
        grown = test(part(cuts[0], seed)).update(part(cuts[1], seed)).update(part(cuts[2], seed))
        whole = test(table(seed))
        assert grown.log_bf == pytest.approx(whole.log_bf, abs=1e-8)
        assert grown.describe().rows_used == whole.describe().rows_used


@pytest.mark.parametrize(
    ("grow", "message"),
    [
        (lambda: TYPED["r"]().update(r=0.1, n=9), "reported t or r"),
        (lambda: po.bf.ttest([1, 2, 4]).update(x=[1], y=[3]), "different numbers"),
        (lambda: TYPED["table"]().update(counts=[[1, 2], [3, 4]]), "different numbers"),
        (lambda: po.bf.ttest(part(slice(9)), "y", **MATCHED).update(part(slice(9, 20))), "pair"),
        (lambda: ON_TABLES["repeated"](table()).update(part(slice(9))), "Subject '0' is in both"),
        (lambda: ON_TABLES["anova"](table()).update(table(), formula="x ~ arm"), "keeps"),
        (lambda: ON_TABLES["by"](table()).update(table() | {"arm": ["c"] * ROWS}), "two groups"),
        (lambda: ON_TABLES["by"](table()).update(table(), skp=1), "skip="),
    ],
)
def test_what_no_statistics_give_is_refused(grow, message):
    with pytest.raises(po.InputError, match=message):
        grow()


@pytest.mark.parametrize("name", ["by", "correlation", "proportions", "anova", "regression"])
def test_evidence_over_time_follows_updates_and_needs_the_rows_after_load(name, tmp_path):
    whole, test = ON_TABLES[name](part(slice(20))), ON_TABLES[name]
    expected = np.array(whole.by_rows())
    grown = test(part(slice(12))).update(part(slice(12, 20)))
    np.testing.assert_allclose(grown.by_rows(), expected, atol=1e-6)
    loaded = reloaded(whole, tmp_path)
    assert "sequence" not in loaded.figures
    with pytest.raises(po.InputError, match="data="):
        loaded.by_rows()
    np.testing.assert_allclose(loaded.by_rows(part(slice(20))), expected, atol=1e-6)
    assert loaded.check(part(slice(20))).to_dict() == whole.check().to_dict()
    with pytest.raises(po.InputError, match="rows"):
        loaded.by_rows(part(slice(20), seed=1))


def test_rows_that_changed_since_the_test_are_noticed():
    data = table()
    results = [ON_TABLES[name](data) for name in ("by", "anova")]
    data["y"][0] += 1
    for result in results:
        with pytest.raises(po.InputError, match="changed"):
            result.by_rows()


@pytest.mark.parametrize(
    "test",
    [lambda d: po.bf.ttest(d, "y", **MATCHED), lambda d: po.bf.anova(d, "y ~ arm", subject="id")],
)
def test_a_file_holds_no_more_numbers_for_more_subjects(test, tmp_path):
    def numbers(rows):
        test(part(slice(6, rows))).save(path := tmp_path / "saved.json")
        found = []
        json.loads(path.read_text(), parse_float=found.append)
        return len(found)

    assert numbers(ROWS) <= numbers(16) + 2


@pytest.mark.parametrize("name", ON_TABLES)
def test_every_test_takes_the_options_for_reading(name, tmp_path, monkeypatch):
    rows = pd.DataFrame(table())
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        rows[:3].to_excel(book, sheet_name="other", index=False)
        rows.to_excel(book, sheet_name="rows", index=False, startrow=1)
        book.sheets["rows"].write(0, 0, "A title")
    expected = ON_TABLES[name](table())
    for test in po.bf.__all__:
        monkeypatch.setattr(po.bf, test, partial(getattr(po.bf, test), sheet="rows", skip=1))
    found = ON_TABLES[name](path)
    assert found.log_bf == pytest.approx(expected.log_bf)
    assert [check.status for check in found.check()] == [check.status for check in expected.check()]


def test_a_missing_keyword_gets_the_nearest_of_the_shared_ones():
    with pytest.raises(po.InputError, match="Did you mean prior_odds="):
        po.bf.anova(table(), "y ~ arm", prior_odd=2)
