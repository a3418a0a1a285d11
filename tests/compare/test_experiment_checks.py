"""Each check fires on data that break the model, and seldom on data from it."""

import numpy as np
import pytest

import posterity as po

ARMS = np.repeat([0, 1], 300)


def sensitivity(rng, broken):
    prior = "beta(1000,9000)" if broken else None
    y = rng.binomial(1000, [0.08, 0.14] if broken else rng.beta(100, 900, 2))
    return {"successes": y, "trials": 1000, "control": 0, "prior": prior}


def rate_conflict(rng, broken):
    y = rng.binomial(400, rng.beta(20, 80, 2) + np.array([0.3 * broken, 0]))
    return {"successes": y, "trials": 400, "control_prior": "beta(20,80)"}


def count_conflict(rng, broken):
    return {"events": rng.poisson(rng.gamma(20, 1, 3) * (1 + 2 * broken)), "prior": "gamma(20,1)"}


def mean_conflict(rng, broken):
    return {"estimate": rng.normal(9 * broken, 2**0.5, 2), "se": 1, "prior": "normal(0,1)"}


def past_conflict(rng, broken):
    events = rng.poisson(5000 * np.exp([0, rng.normal(0.2 * broken, 0.02)]))
    return {"events": events, "past": "normal(0,0.02)"}


def sample_ratio(rng, broken):
    trials = rng.multinomial(20_000, [0.5, 0.5], 300)
    trials[0, 0] -= 1000 * broken
    return {"successes": rng.binomial(trials, 0.1), "trials": trials, "split": "equal"}


def overdispersion(rng, broken):
    views = np.ceil(rng.lognormal(2, 1.5, len(ARMS))).astype(int)
    rate = rng.beta(2, 18, len(ARMS)) if broken else 0.1
    return {"successes": rng.binomial(views, rate), "trials": views, "by": ARMS}


def rare_overdispersion(rng, broken):
    return {"events": rng.poisson(0.03, len(ARMS)) * (1 + 4 * broken), "by": ARMS}


def shape(rng, broken):
    return {"value": rng.lognormal(0, 3 if broken else 0.01, len(ARMS)), "by": ARMS}


def outliers(rng, broken):
    effects = rng.normal(0.2, 0.05, 12) + 1.0 * broken * (np.arange(12) == 4)
    events = rng.poisson(500 * np.exp(effects[:, None] * [0, 1]))
    return {"events": events, "within": np.arange(12)}


CASES = [
    ("prior sensitivity", sensitivity),
    ("prior conflict", rate_conflict),
    ("prior conflict", count_conflict),
    ("prior conflict", mean_conflict),
    ("prior conflict", past_conflict),
    ("sample ratio", sample_ratio),
    ("overdispersion", overdispersion),
    ("overdispersion", rare_overdispersion),
    ("shape", shape),
    ("outliers", outliers),
]


def flag_rate(name, simulate, broken, trials):
    rng = np.random.default_rng(7)
    checks = (po.compare(**simulate(rng, broken)).check()[name] for _ in range(trials))
    return np.mean([check.status == "flag" for check in checks])


@pytest.mark.parametrize(("name", "simulate"), CASES)
def test_a_check_fires_only_on_broken_data(name, simulate):
    assert flag_rate(name, simulate, True, 8) >= 0.6
    assert flag_rate(name, simulate, False, 15) < 0.1


def test_a_flat_prior_is_in_no_conflict_with_a_rare_event():
    result = po.compare(successes=[50, 70], trials=10**9, prior="beta(1,1)")
    assert result.check()["prior conflict"].status == "ok"


def test_two_reviews_leave_the_leader_to_the_prior():
    checks = po.compare(by=["A", "B"], successes=[90, 2], trials=[100, 2]).check()
    jeffreys = po.prob_greater(po.Beta(90.5, 10.5), po.Beta(2.5, 0.5))
    assert checks["prior sensitivity"].status == "flag"
    assert checks.table("prior sensitivity")["prob_best"][1] == pytest.approx(jeffreys, abs=1e-6)


def test_a_guardrails_flag_names_it():
    counts = {"events": [0, 0, 0, 9] * 150}
    result = po.compare(by=ARMS, successes=[0, 1] * 300, guardrails={"errors": counts})
    check = result.check()["overdispersion"]
    assert check.finding.startswith("For errors")
    assert "value=" in check.remedy


def test_a_total_row_is_still_noticed(tmp_path):
    (path := tmp_path / "arms.csv").write_text("arm,y,n\nA,1,10\nB,2,20\nC,3,30\nAll,6,60\n")
    with pytest.raises(po.InputError, match=r"\(6 successes, 60 trials\) looks like a total"):
        po.compare(path, by="arm", successes="y", trials="n")


def test_a_plan_that_borrows_is_sensitive_to_drift():
    design = {"baseline": 0.25, "difference": 0.1, "n": 100, "split": "1,3"}
    assert po.plan(**design).check().ok
    checks = po.plan(**design, control_prior="beta(100,300)").check()
    drifted = po.plan(**design | {"baseline": 5 / 17}, control_prior="beta(100,300)")
    assert not checks.ok
    assert checks.table("assumptions")["false_positive"][2] == pytest.approx(
        drifted.false_positive, abs=1e-5
    )


def test_many_empty_cells_raise_a_flag_but_stop_no_decision():
    result = po.compare(by=ARMS, value=np.tile([1, 2, np.nan], 200) + ARMS, control=0)
    assert [check.name for check in result.check().flags] == ["empty cells"]
    assert result.decision == "ship"
