"""What users do with a result of `shrink`, and what must not change it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po

SHOPS = {"shop": ["c", "a", "b", "d"], "orders": [9, 2, 14, 2], "visits": [80, 30, 95, 30]}
COLUMNS = {"by": "shop", "successes": "orders", "trials": "visits"}


@pytest.fixture(scope="module")
def shops():
    return po.shrink(SHOPS, **COLUMNS)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_table_is_the_callers_kind_of_frame(frame, shops):
    table = po.shrink(frame(SHOPS), **COLUMNS, level=0.8).table()
    assert isinstance(table, frame)
    assert list(table["group"]) == ["a", "b", "c", "d"]
    assert_allclose(table["raw"], [2 / 30, 14 / 95, 9 / 80, 2 / 30])
    assert_allclose([table["low"], table["high"]], shops.posterior.interval(0.8))
    assert_allclose(table["median"], shops.posterior.median())
    assert_allclose(table["sd"], shops.posterior.std())


def test_raw_rows_equal_their_totals(shops):
    outcomes = [np.arange(n) < y for y, n in zip(SHOPS["orders"], SHOPS["visits"], strict=True)]
    raw = po.shrink(
        by=np.repeat(SHOPS["shop"], SHOPS["visits"]), successes=np.concatenate(outcomes)
    )
    assert_allclose(raw.posterior.interval(), shops.posterior.interval())
    assert raw.log_evidence == pytest.approx(shops.log_evidence)


def test_groups_with_equal_data_are_still_two_groups(shops):
    assert shops.prob_greater("a", "d") == pytest.approx(0.5, abs=1e-7)
    assert shops.prob_greater("a", "a") == 0


@pytest.mark.parametrize(
    "data",
    [
        {"successes": [9, 2, 14], "trials": [80, 30, 95]},
        {"estimate": [28, 8, -3, 7], "se": [15, 10, 16, 11]},
    ],
)
def test_groups_are_dependent_as_joint_draws_show(data):
    posterior = po.shrink(**data).posterior
    draws = posterior.sample(200_000, rng=1)
    joint = po.prob_greater(posterior[0], posterior[1])
    assert joint == pytest.approx(np.mean(draws[:, 0] > draws[:, 1]), abs=0.004)
    gap = po.difference(posterior[0], posterior[1])
    assert gap.std() == pytest.approx(np.std(draws[:, 0] - draws[:, 1]), rel=0.01)
    assert gap.var() < 0.9 * posterior[:2].var().sum()
    assert_allclose(np.mean(draws < posterior.ppf(0.3), axis=0), 0.3, atol=0.004)


def test_groups_stay_dependent_on_another_scale(shops):
    logits = shops.posterior.transform("logit")
    assert po.prob_greater(logits[1], logits[0]) == pytest.approx(shops.prob_greater("b", "a"))
    assert po.prob_greater(logits[1], logits[1]) == 0


def test_posterior_has_every_summary(shops):
    one = shops["b"]
    x = np.linspace(0, 1, 4001)[1:-1]
    density = one.pdf(x)
    assert one.mode() == pytest.approx(x[density.argmax()], abs=3e-4)
    assert one.entropy() == pytest.approx(-(density * np.log(density)).sum() / 4000, abs=1e-5)
    [(low, high)] = one.hpd(0.9)
    assert one.cdf(high) - one.cdf(low) == pytest.approx(0.9, abs=1e-6)
    assert one.pdf(low) == pytest.approx(one.pdf(high), rel=1e-5)
    assert one.cdf(one.ppf(1e-9)) == pytest.approx(1e-9)
    assert shops.posterior.cdf(x[:5, None]).shape == (5, 4)


def test_a_group_without_trials_is_a_new_group():
    r = po.shrink(successes=[3, 0, 8], trials=[20, 0, 30])
    assert_allclose(r.posterior[1].interval(), r.new_group.interval())
    assert r.to_dict()["tables"]["groups"][1]["raw"] is None


def test_results_pickle(shops):
    assert pickle.loads(pickle.dumps(shops)).to_dict() == shops.to_dict()


rows = st.lists(st.tuples(st.integers(1, 300), st.integers(1, 3000)), min_size=3, max_size=12)


@settings(max_examples=10)
@given(rows, st.randoms())
def test_row_order_and_which_outcome_is_counted_change_nothing(pairs, random):
    successes, failures = np.array(pairs).T
    order = random.sample(range(len(pairs)), len(pairs))
    r = po.shrink(successes=successes, trials=successes + failures)
    mirrored = po.shrink(successes=failures[order], trials=(successes + failures)[order])
    assert_allclose(r.posterior[order].sf(1 - mirrored.posterior.ppf(0.2)), 0.2, atol=1e-6)
    assert mirrored.log_evidence == pytest.approx(r.log_evidence, abs=1e-6)


@settings(max_examples=10)
@given(rows, st.sampled_from([1e-9, 7.0, 1e12]))
def test_units_change_nothing(pairs, unit):
    y, size = np.array(pairs, float).T
    for make, factor in [
        (lambda u: po.shrink(events=y, exposure=size * u), 1 / unit),
        (lambda u: po.shrink(estimate=y * u, se=np.sqrt(size) * u), unit),
        (lambda u: po.shrink(mean=y * u, sd=np.sqrt(size) * u, n=4), unit),
    ]:
        medians = make(unit).posterior.median() / factor
        assert_allclose(make(1.0).posterior.cdf(medians), 0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"successes": [0, 5], "trials": [4, 5], "prior": "gelman"}, "improper.*default prior"),
        ({"events": [0, 0], "prior": "flat"}, "improper.*default"),
        ({"events": [0, 0], "exposure": [0, 0]}, "Every exposure is 0"),
        ({"estimate": [1, 2], "se": 1, "prior": "flat"}, "tau improper.*half-normal"),
        ({"value": [1.0, 2.0, 4.0]}, "single value.*by="),
        ({"successes": [1], "trials": 4, "prior": "jeffreys"}, "'gelman'.*mean, concentration"),
        ({"successes": [1], "trials": 4, "prior": {"mean": po.Normal(0, 1)}}, "between 0 and 1"),
        ({"successes": [1], "trials": 4, "prior": "concentration=flat"}, "improper"),
        ({"successes": [1], "trials": 4, "level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(po.InputError, match=message):
        po.shrink(**arguments)


def test_improper_evidence_and_unknown_labels_are_errors(shops):
    with pytest.raises(po.InputError, match="improper"):
        _ = po.shrink(SHOPS, **COLUMNS, prior="gelman").log_evidence
    with pytest.raises(po.InputError, match=r"no group 'B'. Did you mean 'b'"):
        shops.prob_greater("a", "B")
