"""A verdict is noted if it hinges on rows' swings, and withheld if on what empty cells mean."""

import numpy as np
import pytest

import posterity as po
from keeping import reloaded

RUNS = 200


def days(rng, swing, shared, lift, runs=1):
    shape = runs, 14, 2
    trials = rng.integers(3000, 5000, shape)
    rates = 0.05 * np.exp(rng.normal(0, swing, (runs, 14, 1 if shared else 2))) * [1, lift]
    run, day, arm = np.indices(shape).reshape(3, -1)
    counts = rng.binomial(trials, rates).ravel()
    return {"run": run, "day": day, "arm": arm, "k": counts, "n": trials.ravel()}


def rates(table, **keywords):
    return po.compare(table, by="arm", successes="k", trials="n", control=0, **keywords)


@pytest.mark.parametrize("outcome", [("successes", "trials"), ("events", "exposure")])
def test_false_winners_from_each_arms_own_swings_carry_a_note(outcome):
    rng, columns = np.random.default_rng(0), dict(zip(outcome, "kn", strict=True))
    tables = (days(rng, 0.4, False, 1) for _ in range(RUNS))
    results = (po.compare(table, by="arm", control=0, **columns) for table in tables)
    silent = [r.decision != "not yet known" and not swings_are_noted(r) for r in results]
    assert np.mean(silent) < 0.15  # 5% each way


def swings_are_noted(result):
    return any("swings" in note for note in result.describe().notes)


def test_binomial_days_decide_as_their_totals_do():
    table = days(np.random.default_rng(1), 0, False, 1.05, RUNS)
    k, n = (table[name].reshape(RUNS, 14, 2).sum(axis=1) for name in "kn")
    totals = po.compare(successes=k, trials=n, control=0)
    assert (rates(table, experiment="run").decision == totals.decision).all()


@pytest.mark.parametrize("keywords", [{}, {"date": "day"}])
def test_shared_swings_keep_their_verdict_and_the_days_agree(keywords):
    table = days(np.random.default_rng(2), 0.4, True, 1.15)
    result = rates(table, **keywords)
    assert result.decision == "ship"
    assert swings_are_noted(result)
    assert result.check()["overdispersion"].status == "flag"
    decisions = rates(table, within="day").decision
    assert "keep" not in decisions
    assert np.mean(decisions == "ship") > 0.5


def test_a_verdict_that_survives_the_swings_has_no_note():
    result = rates(days(np.random.default_rng(3), 0.4, False, 2.5))
    assert result.decision == "ship"
    assert not swings_are_noted(result)


def orders(bought, spend, users=(4000, 4000)):
    rng, arm = np.random.default_rng(4), np.repeat([0, 1], users)
    won = rng.random(len(arm)) < np.take(bought, arm)
    value = np.where(won, rng.gamma(9, 4, len(arm)) * np.take(spend, arm), np.nan)
    return {"arm": arm, "won": won, "spend": value, "visits": rng.integers(1, 4, len(arm))}


@pytest.mark.parametrize("extra", [{}, {"covariate": "visits"}, {"per": "visits"}])
@pytest.mark.parametrize("users", [(4000, 4000), (9000, 3000)])
def test_a_verdict_that_zeros_would_reverse_waits_for_empty(users, extra, tmp_path):
    table = orders((0.08, 0.13), (1, 0.85), users)
    keywords = {"by": "arm", "value": "spend", "control": 0, **extra}
    result = po.compare(table, **keywords)
    assert result.doubted
    assert result.winner is None
    assert po.compare(table, **keywords, empty="zero").decision == "ship"
    omitted = reloaded(po.compare(table, **keywords, empty="omit"), tmp_path)
    assert (
        omitted.decision == omitted.update({k: v[::9] for k, v in table.items()}).decision == "keep"
    )
    assert "empty cells" not in [check.name for check in omitted.check().flags]


def test_even_arms_are_judged_by_filling_them_with_zeros():
    keywords = {"by": "arm", "value": "spend", "control": 0}
    assert po.compare(orders((0.1, 0.1), (1, 1.1)), **keywords).doubted
    assert po.compare(orders((0.1, 0.1), (1, 1.6)), **keywords).decision == "ship"


@pytest.mark.parametrize(
    ("empty", "decision"), [("", "not yet known"), (",empty=omit", "keep"), (",empty=zero", "ship")]
)
def test_so_is_a_guardrail(empty, decision):
    table, guardrail = orders((0.08, 0.13), (1, 0.85)), f"value=spend{empty}"
    assert po.compare(table, by="arm", successes="won", guardrails=guardrail).decision == decision


@pytest.mark.parametrize("verb", [po.estimate, po.shrink, po.rank, po.borrow])
def test_omit_is_the_default_of_every_verb(verb):
    table = orders((0.5, 0.5), (1, 1), (100, 100)) | {"arm": np.arange(200) % 5}
    stated, default = (verb(table, by="arm", value="spend", empty=e) for e in ("omit", None))
    assert repr(stated) == repr(default)
