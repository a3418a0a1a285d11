"""A plan's chances are those of what `compare` decides."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import posterity as po
from plan_reference import (
    WORDS,
    binomial_looks,
    decide,
    enumerated,
    informed_prob_better,
    normal_looks,
    simulated,
)
from posterity.analyses.plan import totals

ROBUST = "0.8*beta(11,32)+0.2*beta(1,1)"


def chances(plan, row=1):
    return np.array([plan.chances[word][row] for word in WORDS])


def assert_near_simulation(predicted, shares, experiments, error=0.0):
    se = np.sqrt((predicted * (1 - predicted) + 1 / experiments) / experiments)
    assert (abs(predicted - shares) <= 3.5 * se + error).all(), (predicted, shares)


@pytest.mark.parametrize(
    "keywords",
    [
        {"baseline": 0.3, "difference": 0.2, "n": 24, "looks": 4},
        {"baseline": 0.02, "difference": 0.1, "n": 40, "looks": 3, "split": [1, 2]},
        {"baseline": 0.1, "difference": -0.08, "n": 30, "looks": 2, "lower_is_better": True},
        {"baseline": 0.97, "difference": -0.1, "n": 40, "threshold": 0.8, "split": [4, 1]},
        {"baseline": 0.2, "difference": 0.05, "n": 24, "looks": 2, "margin": 0.25},
        {"baseline": 0.4, "difference": 0.1, "n": 30, "looks": 3, "max_loss": 0.06},
        {"baseline": 0.4, "difference": -0.2, "n": 30, "max_loss": 0.004, "threshold": 0.9}
        | {"lower_is_better": True},
        {"baseline": 0.03, "difference": 0.05, "n": 30, "prior": "jeffreys", "margin": 0.1},
        {"baseline": 0.25, "difference": 0.3, "n": 12, "looks": 2, "control_prior": ROBUST},
        {"baseline": 0.3, "difference": 0.1, "n": 14, "prior": ROBUST, "margin": 0.2},
        {
            "baseline": 0.3,
            "difference": 0.15,
            "n": 5,
            "prior": "uniform(0.1,0.5)",
            "threshold": 0.7,
        },
        {"baseline": 0.2, "difference": 0.0001, "n": 8, "split": [1, 9], "threshold": 0.7},
        {"baseline": 0.5, "difference": 0.05, "n": 300, "looks": 2},
    ],
)
def test_rates_match_compare_on_every_pair_of_counts(keywords):
    plan = po.plan(**keywords)
    exact, size = enumerated(plan, keywords["baseline"] + np.array([0, keywords["difference"]]))
    assert abs(chances(plan) - exact).max() <= plan.error <= 1e-6
    assert plan.expected_n[1] == pytest.approx(size, rel=1e-6)


@pytest.mark.parametrize("rule", [{}, {"margin": 0.04, "control_prior": ROBUST}])
def test_spaced_nodes_give_the_sum_over_all_counts(rule, monkeypatch):
    keywords = {"baseline": 0.3, "lift": [0.1, -0.05], "n": 3000, "looks": [0.3, 0.7, 1], **rule}
    spaced = po.plan(**keywords)
    monkeypatch.setattr(totals, "_NODES_PER_SD", np.inf)
    whole = po.plan(**keywords)
    for word in WORDS:
        assert spaced.chances[word] == pytest.approx(whole.chances[word], abs=spaced.error)


def test_thirty_looks_at_a_large_experiment_match_simulation():
    plan = po.plan(baseline=0.1, n=100_000, looks=30)
    looks = binomial_looks(plan, np.full((3000, 2), 0.1), np.random.default_rng(1))
    assert_near_simulation(chances(plan, 0), simulated(plan, looks), 3000)
    assert plan.error <= 1e-6


def test_assurance_matches_simulation():
    plan = po.plan(baseline=0.2, lift="0.5*point(0)+0.5*normal(0.1,0.1)", n=3000, looks=3)
    rng = np.random.default_rng(2)
    lifts = rng.normal(0.1, 0.1, 8000) * (rng.random(8000) < 0.5)
    rates = 0.2 * np.column_stack([np.ones(8000), 1 + lifts])
    (row,) = plan.to_dict()["tables"]["assurance"]
    predicted = np.array([row[word.replace(" ", "_")] for word in WORDS])
    assert_near_simulation(predicted, simulated(plan, binomial_looks(plan, rates, rng)), 8000)


@pytest.mark.parametrize(
    "keywords",
    [
        {"difference": 1.0, "n": 12},
        {"difference": 0.6, "n": 60, "looks": 12, "split": [1, 2]},
        {"difference": -0.3, "n": 90, "looks": 3, "max_loss": 0.03, "lower_is_better": True},
        {"difference": 0.1, "n": 200, "looks": 2, "margin": 0.4},
    ],
)
def test_means_match_simulation(keywords):
    plan, experiments = po.plan(sd=[1, 1.5], **keywords), 1500 if "margin" in keywords else 6000
    means = np.tile([0, keywords["difference"]], (experiments, 1))
    looks = normal_looks(plan, means, np.array([1, 1.5]), np.random.default_rng(3))
    assert_near_simulation(chances(plan), simulated(plan, looks), experiments, plan.error)


def test_a_mean_with_a_prior_matches_simulation():
    prior = po.Mixture([po.Normal(0.1, 0.2), po.Normal(0, 3)], [0.8, 0.2])
    plan = po.plan(baseline=0, sd=1, difference=0.7, n=15, control_prior=prior)
    (data,) = normal_looks(plan, np.tile([0, 0.7], (20_000, 1)), 1, np.random.default_rng(4))
    ships = informed_prob_better(prior, **data) >= 0.95  # compare is too slow for so many
    few = {name: rows[:25] for name, rows in data.items()}
    assert (decide(plan, **few) == "ship").tolist() == ships[:25].tolist()
    assert_near_simulation(np.array(plan.power), ships.mean(), 20_000, plan.error)


@pytest.mark.parametrize(("looks", "critical"), [(2, 2.178), (5, 2.413), (10, 2.555)])
def test_pococks_boundaries_have_their_published_level(looks, critical):
    threshold = stats.norm.cdf(critical)
    plan = po.plan(sd=1, n=100, known_sd=True, looks=looks, threshold=threshold)
    assert plan.false_positive == pytest.approx(0.025, abs=4e-5)  # the table has three decimals


@pytest.mark.parametrize("effect", [po.Normal(0.2, 0.15), po.Point(0.2)])
def test_assurance_under_normal_priors_has_a_closed_form(effect):
    plan = po.plan(
        baseline=7, sd=2, known_sd=True, n=400, difference=effect, control_prior=po.Normal(7.1, 0.2)
    )
    # The control's mean is shrunk by a fifth of the way to 7.1.
    critical = stats.norm.ppf(0.95) * np.sqrt(0.01 + 0.008)
    spread = np.sqrt(0.01 + 0.8**2 * 0.01 + effect.var())
    assert plan.assurance == pytest.approx(stats.norm.sf(critical, 0.18, spread), abs=plan.error)
    assert plan.error <= 1e-6


def test_a_heavy_tailed_design_prior_matches_direct_integration():
    plan = po.plan(sd=1, n=200, known_sd=True, difference="t(1,0.1,0.05)")
    power = stats.norm(stats.norm.ppf(0.95) * 0.1, 0.1).cdf
    exact, _ = integrate.quad(lambda u: power(stats.cauchy.ppf(u, 0.1, 0.05)), 0, 1, epsabs=1e-10)
    assert plan.assurance == pytest.approx(exact, abs=plan.error)


@pytest.mark.parametrize("effect", [po.Normal(6e-5, 1.2e-4), po.Normal(-2e-4, 2e-5), po.Point(2)])
def test_a_design_prior_may_reach_past_the_possible_rates(effect):
    plan = po.plan(baseline=1e-5, difference=effect, n=35_000)
    grid = np.clip(effect.ppf((np.arange(100) + 0.5) / 100), -1e-5, 1e-3)
    each = po.plan(baseline=1e-5, difference=grid, n=35_000).chances["ship"][1:]
    assert plan.assurance == pytest.approx(each.mean(), abs=1e-3)  # the grid's own error
    assert plan.error <= 1e-6
    assert "outside 0 to 1" in plan.to_dict()["notes"][0]


def test_a_robust_prior_on_a_mean_matches_direct_integration():
    plan = po.plan(
        baseline=1,
        sd=2,
        known_sd=True,
        n=25,
        difference=1,
        control_prior="0.8*normal(0,0.3)+0.2*normal(0,3)",
    )
    x, y, spreads = np.linspace(-2, 4, 601)[:, None], np.linspace(-3, 7, 601), np.array([0.3, 3])
    weights = [0.8, 0.2] * stats.norm.pdf(x, 0, np.hypot(spreads, 0.4))
    weights /= weights.sum(axis=1, keepdims=True)
    kept = spreads**2 / (spreads**2 + 0.16)
    low, high = np.full_like(x, y[0]), np.full_like(x, y[-1])
    for _ in range(40):
        middle = (low + high) / 2
        better = weights * stats.norm.cdf(middle, kept * x, 0.4 * np.sqrt(1 + kept))
        ships = better.sum(axis=1, keepdims=True) >= 0.95
        low, high = np.where(ships, low, middle), np.where(ships, middle, high)
    exact = (stats.norm.pdf(x, 1, 0.4) * stats.norm.sf(high, 2, 0.4)).sum() * 0.01
    assert plan.power == pytest.approx(exact, abs=plan.error)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.01, 0.8), st.floats(0.01, 0.2), st.integers(5, 3000), st.integers(1, 4))
def test_counting_failures_changes_nothing(rate, lift, n, looks):
    common = {"n": n, "looks": looks, "margin": 0.05}
    wins = po.plan(baseline=rate, difference=rate * lift, **common)
    losses = po.plan(baseline=1 - rate, difference=-rate * lift, lower_is_better=True, **common)
    assert chances(wins) == pytest.approx(chances(losses), abs=wins.error + losses.error)
    assert chances(wins).sum() == pytest.approx(1, abs=1e-6)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.floats(-9, 9), st.booleans())
def test_units_change_nothing(power, with_prior):
    def planned(unit):
        prior = po.Normal(1000 * unit, unit) if with_prior else None
        sized = {"baseline": 1000, "sd": 5, "difference": 1, "max_loss": 0.05}
        return po.plan(n=200, looks=2, prior=prior, **{k: v * unit for k, v in sized.items()})

    assert chances(planned(10**power)) == pytest.approx(chances(planned(1)), abs=1e-6)


def test_other_effects_in_the_list_change_nothing():
    common = {"baseline": 0.1, "n": 20_000, "looks": 4}
    together = po.plan(lift=[0.05, -1, 3, 0.3, 9], **common)
    assert together.power == pytest.approx(po.plan(lift=0.05, **common).power, abs=1e-7)
    assert together.chances["ship"][2:] == pytest.approx([0, 1, 1, 1], abs=1e-7)
