"""Experiments as they are exported, and the false winners that they invite."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po


@pytest.fixture(scope="module")
def users():
    rng, size = np.random.default_rng(3), 3000
    frame = pd.DataFrame({"variant": rng.choice(["Control", "Banner"], size)})
    frame["seen"] = pd.Timestamp("2025-03-01") + pd.to_timedelta(rng.random(size) * 5, unit="D")
    frame["before"] = rng.random(size)
    frame["ordered"] = rng.binomial(1, frame.before / 2)
    frame["spend"] = np.where(frame.ordered, rng.gamma(4, 5, size), np.nan)
    frame["visits"] = rng.negative_binomial(0.05, 0.01, size)
    return frame


def test_overdispersed_counts_name_no_winner_without_a_control(users):
    assert "vary more" in po.compare(users, by="variant", events="visits").describe().finding


@pytest.mark.parametrize("trials", [1, 2, 10, 30, 100])
@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_prior_does_not_raise_a_small_arm(trials, lower_is_better):
    counts = np.arange(trials + 1)
    r = po.compare(
        successes=np.column_stack([np.full_like(counts, 300), counts]),
        trials=[100_000, trials],
        control=0,
        lower_is_better=lower_is_better,
    )
    false = r.decision == ("keep" if lower_is_better else "ship")
    assert stats.binom.pmf(counts, trials, 0.003) @ false < 0.05
    assert false[-1] or trials == 1


def test_a_small_arm_does_not_hide_the_winner_among_large_ones():
    data = {"successes": [300, 200, 1], "trials": [10_000, 10_000, 5]}
    assert po.compare(**data, control=0, lower_is_better=True).winner == 1


@pytest.mark.parametrize(
    ("crashes", "margin", "decision"),
    [
        ([0, 0], None, "ship"),
        ([1, 0], 0.001, "ship"),
        ([1, 0], 1e-6, "not yet known"),
        ([0, 4], None, "not yet known"),
        ([0, 12], None, "keep"),
    ],
)
def test_a_guardrail_on_a_rare_event(crashes, margin, decision):
    crash = {"successes": crashes, "trials": 50_000, "lower_is_better": True, "margin": margin}
    r = po.compare(successes=[5000, 5400], trials=50_000, guardrails={"crash": crash})
    assert r.decision == decision


def test_timestamps_become_days(users, tmp_path):
    users.to_csv(path := tmp_path / "users.csv", index=False)
    asked = {"by": "variant", "successes": "ordered", "date": "seen"}
    expected = po.compare(users.assign(seen=users.seen.dt.date), **asked).course.prob_best
    for data in (users, pl.from_pandas(users), path):
        assert_allclose(po.compare(data, **asked).course.prob_best, expected)


def test_an_arm_called_control_is_the_default_one(users):
    r = po.compare(users, by="variant", successes="ordered", threshold=0.9, split="50/50")
    assert r.to_dict()["control"] == "Control"


def test_empty_revenue_earns_a_note(users):
    r = po.compare(users, by="variant", successes="ordered", metrics=["spend"])
    assert any("spend" in note and "means zero" in note for note in r.describe().notes)


def test_conversions_take_a_covariate_by_either_name(users):
    expected = po.compare(users, by="variant", value="ordered", covariate="before").prob_best
    r = po.compare(users, by="variant", successes="ordered", covariates=["before"])
    assert_allclose(r.prob_best, expected)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"successes": [10, 20], "trials": 100, "margin": 5}, "percentage point"),
        ({"events": [10, 20], "past": {"lift": [2, 3, 5], "se": [1, 1, 1]}}, "fractions"),
        ({"mean": [1e10, 1e10 + 3], "sd": 10, "n": 100, "past": "normal(0,0.02)"}, "offset"),
        ({"events": [10, 20], "prior": {"C": "gamma(1,1)"}}, "no arm 'C'"),
        ({"successes": [1, 2], "covariate": [3, 4]}, "0 or 1"),
        ({"events": [10, 20], "contrl": 0}, "Did you mean control="),
    ],
)
def test_slips_are_named(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(**keywords)


def test_unique_ids_are_refused_as_arms(tmp_path):
    (path := tmp_path / "ids.csv").write_text("id,y\n" + "".join(f"u{i},1\n" for i in range(3000)))
    for keys in ({"by": "id"}, {}):
        with pytest.raises(po.InputError, match="more than 2,000 arms"):
            po.compare(path, successes="y", **keys)
