"""Saving a comparison, and adding rows to it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posterity as po
from keeping import assert_grows, assert_same, reloaded

PAST = {"lift": [0.03, -0.02, 0.0, 0.05], "se": [0.015] * 4}
VARIETIES = {
    "rows": {"successes": "ordered", "control": "A", "split": "equal"},
    "trials": {"successes": "clicks", "trials": "views", "control_prior": po.Beta(2, 8)},
    "events": {"events": "clicks", "exposure": "views", "date": "day"},
    "mean": {"value": "spend", "experiment": "country", "lower_is_better": True},
    "summaries": {"mean": "spend", "sd": "before", "n": "views"},
    "estimates": {"estimate": "spend", "se": "before"},
    "ratio": {"value": "clicks", "per": "views", "margin": 0.01},
    "cuped": {"value": "spend", "covariates": ["before"]},
    "cuped rate": {"successes": "ordered", "covariate": "before"},
    "segments": {"successes": "ordered", "within": "country"},
    "past": {"successes": "ordered", "past": PAST},
    "guardrails": {
        "successes": "ordered",
        "metrics": "value=clicks,per=views",
        "guardrails": {"cost": {"value": "spend", "lower_is_better": True, "margin": 3}},
    },
}


@pytest.fixture(scope="module")
def table():
    """Arm C, and one country, appear only in the later rows."""
    rng, size = np.random.default_rng(3), 900
    late = np.arange(size) >= 500
    views, before = rng.integers(2, 30, size), rng.uniform(1, 5, size)
    return {
        "arm": np.array(list("ABC"))[rng.integers(2 + late)],
        "country": np.array(["DE", "FR", "US"])[rng.integers(2 + late)],
        "day": np.arange(size) // 400,
        "ordered": rng.binomial(1, 0.4, size),
        "views": views,
        "clicks": rng.binomial(views, rng.beta(2, 8, size)),
        "before": before,
        "spend": rng.normal(10 + before),
    }


@pytest.mark.parametrize("keywords", VARIETIES.values(), ids=VARIETIES)
def test_new_rows_and_arms_equal_one_fit(table, keywords, tmp_path):
    assert_grows(lambda rows: po.compare(rows, by="arm", **keywords), table, 500, tmp_path, 1e-6)


def test_overdispersion_shows_once_updates_bring_enough_rows(table, tmp_path):
    first, later = ({k: v[rows] for k, v in table.items()} for rows in (slice(50), slice(50, None)))
    result = po.compare(first, by="arm", successes="clicks", trials="views")
    assert result.check()["overdispersion"].status == "skipped"
    assert reloaded(result, tmp_path).update(later).check()["overdispersion"].status == "flag"


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), min_size=2), st.data())
def test_rows_of_arrays_are_further_experiments(counts, data):
    cut = data.draw(st.integers(1, len(counts) - 1))
    first = po.compare(successes=counts[:cut], trials=50)
    assert_same(
        first.update(successes=counts[cut:], trials=50), po.compare(successes=counts, trials=50)
    )


def test_a_further_metric_of_arrays_keeps_no_rows_and_must_be_given_again(table, tmp_path):
    def arrays(rows):
        outcome = {"by": table["arm"][rows], "successes": table["ordered"][rows]}
        return outcome | {"metrics": {"spend": {"value": table["spend"][rows]}}}

    first, later = reloaded(po.compare(**arrays(slice(500))), tmp_path), arrays(slice(500, None))
    assert (tmp_path / "first.json").stat().st_size < 3000
    assert_same(first.update(**later), po.compare(**arrays(slice(None))), 1e-6)
    with pytest.raises(po.InputError, match="'spend' was given as values"):
        first.update(by=later["by"], successes=later["successes"])


def test_a_file_of_past_experiments_is_not_needed_again(tmp_path):
    (path := tmp_path / "past.csv").write_text("lift,se\n0.03,0.01\n-0.02,0.01\n0,0.01\n")
    first = po.compare(by=["A", "B"], successes=[100, 130], trials=1000, past=path)
    path.write_text("lift,se\n0.3,0.01\n-0.02,0.01\n0,0.01\n")
    reloaded(first, tmp_path)
    with pytest.raises(po.InputError, match="differ in past="):
        first.merge(po.compare(by=["A", "B"], successes=[100, 130], trials=1000, past=path))


def test_a_plan_is_saved_but_has_no_rows(tmp_path):
    plan = po.plan(baseline=0.2, lift=po.Normal(0.5, 0.1), n=200, control_prior="beta(2,8)")
    assert reloaded(plan, tmp_path).keywords == plan.keywords
    with pytest.raises(po.InputError, match="no rows"):
        plan.update({"a": [1]})


@pytest.mark.parametrize("cut", [700, 1200])
@pytest.mark.parametrize("kind", ["datetime64[s]", str])
def test_timestamps_are_kept_as_days(cut, kind, tmp_path):
    rng = np.random.default_rng(0)
    times = np.datetime64("2025-03-01T00:00:00") + 120 * np.arange(1400)
    rows = {"at": times.astype(kind), "arm": rng.integers(2, size=1400), "y": rng.normal(size=1400)}
    assert_grows(lambda t: po.compare(t, by="arm", value="y", date="at"), rows, cut, tmp_path, 1e-6)
    assert (tmp_path / "first.json").stat().st_size < 2000
