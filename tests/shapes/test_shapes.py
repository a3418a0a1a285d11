"""Learned shapes, against ashr, optimality conditions, direct formulas and simulated truths."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po
from posterity.numerics.proportions import best_proportions
from support import invoke

REFERENCE = Path(__file__).with_name("ashr_reference.csv")
GROUPS = 3000


def estimates(truth, rng):
    se = rng.lognormal(0, 0.4, len(truth))
    return {"estimate": rng.normal(truth, se), "se": se}


def rates(truth, rng):
    trials = rng.integers(1, 200, len(truth))
    return {"successes": rng.binomial(trials, truth), "trials": trials}


def counts(truth, rng):
    exposure = rng.lognormal(2, 1, len(truth))
    return {"events": rng.poisson(truth * exposure), "exposure": exposure}


def either(rng, share, first, second):
    return np.where(rng.random(GROUPS) < share, first, second)


WORLDS = {
    "sparse": (lambda r: either(r, 0.8, 0, r.normal(0, 3, GROUPS)), estimates, "peak", 0),
    "heavy tails": (lambda r: 5 + r.standard_cauchy(GROUPS), estimates, "peak", None),
    "two clusters": (lambda r: r.normal(either(r, 0.3, 4, 0), 0.5), estimates, "free", None),
    "two rates": (lambda r: r.beta(*either(r, 0.4, [[20], [180]], 50)), rates, "free", None),
    "fair coins": (lambda r: either(r, 0.7, 0.5, r.beta(1, 1, GROUPS)), rates, "peak", 0.5),
    "no events": (lambda r: either(r, 0.5, 0, r.gamma(3, 1 / 3, GROUPS)), counts, "peak", 0),
    "two counts": (lambda r: r.gamma(30, either(r, 0.5, 0.01, 0.05)), counts, "free", None),
}


def test_agrees_with_ashr():
    y, se, *expected = np.loadtxt(REFERENCE, delimiter=",", skiprows=1).T
    r = po.shrink(estimate=y, se=se, null=0)
    ours = r.posterior.mean(), r.posterior.std(), r.prob_null, r.prob_wrong_sign, r.q_value
    assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("world", WORLDS)
def test_beats_one_conjugate_prior(world):
    rng = np.random.default_rng(4)
    draw, observe, shape, null = WORLDS[world]
    data = observe(truth := draw(rng), rng)
    learned, single = po.shrink(**data, shape=shape, null=null), po.shrink(**data, method="ml2")
    errors = [np.mean((fit.posterior.mean() - truth) ** 2) for fit in (learned, single)]
    assert errors[0] < errors[1]
    assert learned.log_evidence > single.log_evidence + 10
    if null is not None:
        assert np.mean(truth[learned.q_value <= 0.1] == null) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth_over_data_sets(world):
    """The groups of one data set share the error in its shape, so coverage varies between sets."""
    rng, covered = np.random.default_rng(4), []
    draw, observe, shape, null = WORLDS[world]
    for _ in range(4):
        truth = draw(rng)
        posterior = po.shrink(**observe(truth, rng), shape=shape, null=null).posterior
        covered.append((posterior.cdf(truth) > 0.05) & (posterior.cdf(truth - 1e-12) < 0.95))
    # An interval that ends on a point mass holds more than its level.
    assert 0.87 < np.mean(covered) < (0.94 if null is None else 0.97)


def test_rates_follow_bayes_rule_under_the_learned_mixture():
    rng = np.random.default_rng(0)
    data = rates(either(rng, 0.6, 0.3, rng.beta(2, 2, GROUPS))[:300], rng)
    r = po.shrink(**data, null=0.3, shape="free")
    y, n = data.values()
    (null_weight, *weights), (_, *betas) = r.new_group.weights, r.new_group.components
    at_null = null_weight * stats.binom.pmf(y, n, 0.3)
    parts = np.array([stats.betabinom.pmf(y, n, d.a, d.b) for d in betas]).T * weights
    below = np.array([stats.beta.cdf(0.3, d.a + y, d.b + n - y) for d in betas]).T
    total = at_null + parts.sum(axis=1)
    sides = np.vecdot(parts, np.array([below, 1 - below])) / total
    assert r.log_evidence == pytest.approx(np.log(total).sum())
    assert_allclose(r.prob_null, at_null / total, atol=1e-10)
    assert_allclose(r.prob_wrong_sign, 1 - sides.max(axis=0), atol=1e-10)


def test_weights_are_at_least_as_good_as_a_long_run_of_em():
    rng = np.random.default_rng(1)
    likelihoods = stats.norm.pdf(rng.standard_t(3, 400), 0, np.geomspace(0.5, 20, 12)[:, None])
    repeats, slow = rng.integers(1, 5, 400).astype(float), np.full(12, 1 / 12)
    for _ in range(5000):
        slow *= likelihoods @ (repeats / (slow @ likelihoods)) / repeats.sum()
    fast = best_proportions(likelihoods, repeats)
    assert 0 <= repeats @ np.log(fast @ likelihoods / (slow @ likelihoods)) + 1e-9 < 0.01


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.floats(-12, 12), st.sampled_from(["peak", "free"]))
def test_row_order_and_units_change_nothing(seed, log_unit, shape):
    rng, unit = np.random.default_rng(seed), np.exp(log_unit)
    order, truth = rng.permutation(150), rng.standard_t(2, 150)
    y, se = estimates(truth, rng).values()
    first = po.shrink(estimate=y, se=se, shape=shape)
    second = po.shrink(estimate=-y[order] * unit, se=se[order] * unit, shape=shape)
    assert_allclose(-second.posterior.mean() / unit, first.posterior.mean()[order], atol=2e-3)
    exposure = rng.integers(1, 4, 150)
    events = rng.poisson(abs(truth) * exposure)
    first = po.shrink(events=events, exposure=exposure, shape=shape)
    second = po.shrink(events=events[order], exposure=exposure[order] * unit, shape=shape)
    assert_allclose(second.posterior.mean() * unit, first.posterior.mean()[order], rtol=2e-3)


def test_a_fit_that_makes_every_group_null_says_so():
    r = po.shrink(estimate=np.linspace(-0.5, 0.5, 20), se=np.ones(20), null=0)
    assert (r.prob_null == 1).all()
    assert r.on_boundary
    assert any("every group null" in note for note in r.describe().notes)


def test_means_are_estimates_with_the_pooled_sd():
    means = np.random.default_rng(2).standard_t(2, 40)
    summary = po.shrink(mean=means, sd=np.full(40, 2.0), n=np.full(40, 16), null=0)
    assert_allclose(summary.prob_null, po.shrink(estimate=means, se=[0.5] * 40, null=0).prob_null)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"shape": "bumpy"}, "peak, free"),
        ({"null": 2}, "not a value that a rate can have"),
        ({"null": "zero"}, "must be a number"),
        ({"shape": "peak", "prior": "gelman"}, "prior="),
        ({"shape": "peak", "method": "pooled"}, "method="),
        ({"shape": "free", "successes": [0] * 12}, "no shape to learn"),
        ({"shape": "free", "successes": [1, 2], "trials": [5, 5]}, "at least 10 groups"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.shrink(**{"successes": np.arange(12), "trials": [20] * 12, **keywords})


def test_command_line():
    flags = ["shrink", str(REFERENCE), "--estimate", "estimate", "--se", "se", "--null", "0"]
    tables = json.loads(invoke([*flags, "--json"]).output)["tables"]
    lfdr = np.loadtxt(REFERENCE, delimiter=",", skiprows=1)[:, 4]
    assert_allclose([row["prob_null"] for row in tables["groups"]], lfdr, atol=1e-5)
    assert sum(row["weight"] for row in tables["shape"]) == pytest.approx(1)


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_groups_far_more_precise_than_their_spread_stay_where_they_are(seed):
    rng = np.random.default_rng(seed)
    y, se = rng.standard_t(2, 54), 1e-4 * rng.lognormal(0, 0.7, 54)
    result = po.shrink(estimate=y, se=se, shape="free")
    assert (abs(result.posterior.mean() - y) < se).all()
