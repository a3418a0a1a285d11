"""Decisions, checks, guardrails and the course over time."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po
from support import invoke


@pytest.fixture(scope="module")
def users():
    rng = np.random.default_rng(3)
    arm = rng.choice(["A", "B"], 4000)
    return pd.DataFrame(
        {
            "arm": arm,
            "day": rng.integers(1, 12, 4000),
            "ordered": rng.binomial(1, np.where(arm == "B", 0.16, 0.1)),
            "delay": rng.normal(200, 20, 4000) + 4 * (arm == "B"),
        }
    )


@pytest.mark.parametrize(
    ("gain", "rule", "expected"),
    [
        (1.65, {}, "ship"),
        (1.64, {}, "not yet known"),
        (-1.65, {}, "keep"),
        (-1.65, {"lower_is_better": True}, "ship"),
        (2, {"threshold": 0.99}, "not yet known"),
        (2, {"margin": 3.7}, "equivalent"),
        (2, {"margin": 3.6}, "ship"),
        (1, {"max_loss": 0.084}, "ship"),  # the loss is φ(1) - Φ(-1) = 0.0833
        (1, {"max_loss": 0.083}, "not yet known"),
        (1, {"max_loss": 0.084, "threshold": 0.95}, "not yet known"),
        (0, {"max_loss": 0.4}, "equivalent"),
    ],
)
def test_the_rule_at_its_boundaries(gain, rule, expected):
    result = po.compare(estimate=[50, 50 + gain], se=[0.6, 0.8], control=0, **rule)
    assert result.decision == result.to_dict()["decision"] == expected
    assert result.describe().finding.lower().startswith(expected)
    assert result.winner == {"ship": 1, "keep": 0}.get(expected)


def test_prob_equivalent():
    result = po.compare(estimate=[0, 1], se=[0.6, 0.8], margin=2)
    assert result.prob_equivalent[1] == pytest.approx(np.diff(stats.norm(1).cdf([-2, 2]))[0])
    assert "first arm" in result.describe().notes[0]


def test_challengers_share_the_doubt():
    result = po.compare(estimate=[0, 1.8, 0], se=[0.6, 0.8, 0.8], control=0)
    assert result.prob_beats_control[1] == pytest.approx(stats.norm.cdf(1.8))
    assert result.decision == "not yet known"
    assert "97.5% with 2 challengers" in result.describe().finding
    assert po.compare(estimate=[0, 3, 3.1], se=[0.6, 0.8, 0.8], control=0).winner == 2


@pytest.mark.parametrize(
    ("split", "decision"),
    [
        ("equal", "not yet known"),
        ([50, 47], "ship"),
        ("B=47,A=50", "ship"),
        ("1,1", "not yet known"),
    ],
)
def test_split_of_traffic(split, decision):
    counts = {"by": ["A", "B"], "successes": [500, 600], "trials": [50_000, 47_000]}
    assert po.compare(**counts, control="A", split=split).decision == decision
    assert "even split" in po.compare(**counts, control="A").describe().notes[0]


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"successes": [0, 0], "trials": [3000, 40]}, "fewer than 5 successes"),
        ({"successes": [10, 0], "trials": [30000, 40]}, "has no successes"),
        ({"events": [0, 4], "exposure": [9, 9]}, "fewer than 5 events"),
        ({"mean": [0, 9], "sd": 1, "n": [30, 4]}, "fewer than 10 observations"),
        (
            {"value": [0] * 97 + [1, 2, 90] + [5, 6] * 50, "by": np.repeat([0, 1], 100)},
            "too skewed",
        ),
        ({"events": [0, 0, 0, 9] * 50 + [4] * 200, "by": np.repeat([0, 1], 200)}, "vary more"),
        (
            {
                "value": np.arange(200) % 7,
                "covariate": np.arange(200),
                "by": np.repeat([0, 1], 100),
            },
            "covariate",
        ),
    ],
)
def test_doubtful_data_name_no_winner(keywords, reason):
    result = po.compare(**keywords, control=0)
    assert result.decision == "not yet known"
    assert result.describe().finding.startswith("No winner")
    assert reason in result.describe().finding


@pytest.mark.parametrize(
    ("margin", "decision", "state"),
    [(None, "keep", "harmed"), (4, "not yet known", "not cleared"), (8, "ship", "cleared")],
)
def test_guardrails(users, margin, decision, state):
    delay = {"value": "delay", "lower_is_better": True, "margin": margin}
    result = po.compare(users, by="arm", successes="ordered", guardrails={"speed": delay})
    assert result.decision == decision
    assert result.table("metrics").state.tolist() == [state]
    assert ("speed" in result.describe().finding) == (decision != "ship")
    assert_allclose(
        result.metrics["speed"].prob_best, po.compare(users, by="arm", **delay).prob_best
    )


def test_further_metrics_do_not_decide(users):
    result = po.compare(users, by="arm", successes="ordered", metrics="value=delay,lower_is_better")
    assert result.decision == "ship"
    assert result.table("metrics").state.tolist() == ["worse"]


@pytest.mark.parametrize("outcome", [{"successes": "ordered"}, {"value": "delay"}])
def test_course_over_time_equals_each_days_analysis(users, outcome):
    result = po.compare(users, by="arm", date="day", control="A", **outcome)
    assert result.course.rows.tolist() == list(range(1, 12))
    early = po.compare(users[users.day <= 3], by="arm", **outcome)
    assert_allclose(result.course.prob_best[2], early.prob_best, atol=1e-8)
    assert_allclose(result.course.prob_best[-1], result.prob_best, atol=1e-8)
    assert len(result.table("course")) == 11


def test_command_line(users, tmp_path):
    users.to_csv(path := tmp_path / "users.csv", index=False)
    flags = "--by arm --successes ordered --control A --date day --split equal --max-loss 0.001"
    guardrail = "value=delay,lower_is_better,margin=8"
    arguments = ["compare", str(path), *flags.split(), "--guardrail", guardrail, "--json"]
    printed = json.loads(invoke(arguments).stdout)
    assert printed["decision"] == "ship"
    assert list(printed["tables"]) == ["groups", "contrasts", "metrics", "course"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"split": [1, 2, 3]}, "a share for each"),
        ({"split": "half"}, "must be a number"),
        ({"split": {"A": 1, "C": 1}}, "no arm 'C'"),
        ({"guardrails": "valu=delay"}, "not a metric"),
        ({"guardrails": 3}, "dict of metrics"),
        ({"metrics": "value=dely"}, "Did you mean 'delay'"),
        ({"date": "day", "within": "day"}, "together"),
        ({"date": "delay"}, "different dates"),
        ({"date": "arm"}, "order in time"),
    ],
)
def test_bad_input(users, keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(users, by="arm", successes="ordered", **keywords)
