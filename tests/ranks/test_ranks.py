"""Ranks, against brute force, pairwise probabilities and joint draws."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import posterity as po
from posterity.analyses.ranks import ranks
from posterity.analyses.ranks.scenarios import Contest
from support import EXAMPLES, invoke

SCHOOLS = {"estimate": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}


def estimates(rng, groups, tau=1.0):
    se = rng.lognormal(0, 0.5, groups)
    return {"estimate": rng.normal(0, np.hypot(tau, se)), "se": se}


def rates(rng, groups):
    trials = rng.integers(1, 60, groups)
    return {"successes": rng.binomial(trials, rng.beta(3, 20, groups)), "trials": trials}


def sparse(rng, groups):
    truth = rng.normal(0, 3, groups) * (rng.random(groups) < 0.3)
    return {"estimate": rng.normal(truth), "se": np.ones(groups), "null": 0}


def with_covariates(rng, data):
    size = len(next(iter(data.values())))
    return data | {"covariates": {"x": rng.normal(size=size), "z": rng.normal(size=size)}}


def drawn_ranks(fit, count):
    rng = np.random.default_rng(0)
    draws = fit.posterior.sample(count, rng)
    return 1 + (1e-12 * rng.random(draws.shape) - draws).argsort(axis=1).argsort(axis=1)


def test_independent_groups_match_a_sum_over_subsets():
    y, n = np.array([1, 5, 5, 30]), np.array([2, 12, 12, 90])
    x, weights = np.polynomial.legendre.leggauss(100)
    groups = stats.beta(1 + y[:, None], 1 + (n - y)[:, None])
    density, above = groups.pdf((x + 1) / 2), groups.sf((x + 1) / 2)
    expected = np.zeros((4, 4))
    for i, ahead in itertools.product(range(4), itertools.product([0, 1], repeat=3)):
        others = np.delete(above, i, axis=0)
        chance = np.where(np.array(ahead)[:, None], others, 1 - others).prod(axis=0)
        expected[i, sum(ahead)] += weights @ (density[i] * chance) / 2
    assert_allclose(
        po.rank(successes=y, trials=n, method="separate").probabilities, expected, atol=1e-7
    )


@pytest.mark.parametrize(
    "data",
    [
        SCHOOLS,
        {"estimate": [0, 9], "se": [0.1, 5]},
        {"successes": [2, 7, 7, 60], "trials": [15, 30, 30, 200]},
        {"successes": [3, 9, 20, 1], "trials": [30, 30, 50, 9], "transform": "arcsine"},
        {"events": [0, 4, 9, 30], "exposure": [1.5, 2, 7, 9]},
        {"mean": [1, 2, 4], "sd": [2, 2, 1], "n": [3, 9, 4]},
    ],
)
def test_a_hierarchy_s_expected_ranks_sum_its_pairwise_probabilities(data):
    fit = po.shrink(**data)
    r = po.rank(fit)
    beaten = [sum(fit.prob_greater(j, i) for j in fit.groups if j != i) for i in fit.groups]
    assert_allclose(r.expected_rank, 1 + np.array(beaten), atol=3e-6)
    assert_allclose(r.probabilities.sum(axis=0), 1, atol=1e-6)
    assert r.error < 1e-6


def test_separate_means_share_their_variance():
    rng, means = np.random.default_rng(0), np.array([0.0, 1, 2, 3])
    sd = np.sqrt(4 / rng.chisquare(4, (400_000, 1)) / 2)
    drawn = (-rng.normal(means, sd)).argsort(axis=1).argsort(axis=1)
    r = po.rank(mean=means, sd=[1] * 4, n=[2] * 4, method="separate")
    assert_allclose(r.probabilities, (drawn[..., None] == np.arange(4)).mean(axis=0), atol=0.003)


def test_dependent_groups_match_joint_draws():
    fit = po.shrink(**SCHOOLS)
    drawn = drawn_ranks(fit, 200_000)
    shares = (drawn[..., None] == np.arange(1, 9)).mean(axis=0)
    assert_allclose(po.rank(fit).probabilities, shares, atol=0.004)


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize(("make", "top"), [(estimates, 1), (rates, 7)])
def test_the_approximation_matches_the_exact_ranks(monkeypatch, make, top, lower_is_better):
    fit = po.shrink(**make(np.random.default_rng(1), 25))
    exact = po.rank(fit, top=top, lower_is_better=lower_is_better)
    assert exact.error < 1e-6
    monkeypatch.setattr(ranks, "MOST_EXACT_GROUPS", 0)
    rough = po.rank(fit, top=top, lower_is_better=lower_is_better)
    assert "approximate" in rough.describe().notes[-1]
    assert_allclose(rough.prob_top, exact.prob_top, atol=0.01)
    assert_allclose(rough.expected_rank, exact.expected_rank, atol=25 * 0.01)
    assert_allclose(rough.interval, exact.interval, atol=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: estimates(rng, 120, tau=0),
        lambda rng: estimates(rng, 120, tau=100),
        lambda rng: sparse(rng, 120),
        lambda rng: with_covariates(rng, estimates(rng, 30, tau=0.2)),
        lambda rng: with_covariates(rng, rates(rng, 30)),
    ],
    ids=["alike", "far apart", "tied at a null", "covariates", "rates with covariates"],
)
def test_the_approximation_matches_joint_draws(make):
    fit = po.shrink(**make(np.random.default_rng(2)))
    groups, r, drawn = len(fit.groups), po.rank(fit, top=25), drawn_ranks(fit, 30_000)
    error = r._ranks.error
    assert_allclose(r.prob_top, (drawn <= 25).mean(axis=0), atol=error + 0.005)
    assert_allclose(r.expected_rank, drawn.mean(axis=0), atol=groups * error)
    low, high = r.interval
    assert (drawn < low - 1).mean(axis=0).max() < 0.025 + error
    assert (drawn > high + 1).mean(axis=0).max() < 0.025 + error
    assert (drawn <= low + 1).mean(axis=0).min() > 0.025 - error


@pytest.mark.parametrize("tau", [0.1, 1.0])
def test_many_groups_get_as_many_scenarios_as_their_doubt_needs(monkeypatch, tau):
    fit = po.shrink(**estimates(np.random.default_rng(1), 4100, tau))
    found = po.rank(fit, top=400)._ranks
    monkeypatch.setattr(ranks, "_scenario_count", lambda _: 16)
    finer = po.rank(fit, top=400)._ranks
    assert_allclose(found[:3], finer[:3], atol=1 + 4100 * found.error, rtol=0)
    assert_allclose(found.prob_top, finer.prob_top, atol=found.error, rtol=0)


def test_intervals_and_lists_hold_their_levels_against_the_truth():
    rng = np.random.default_rng(3)
    truth, se = rng.normal(size=5000), rng.lognormal(-0.7, 0.5, 5000)
    r = po.rank(estimate=rng.normal(truth, se), se=se, top=500, above=0.5, fdr=0.1, level=0.9)
    (low, high), true_rank = r.interval, 1 + (-truth).argsort().argsort()
    assert np.mean((low <= true_rank) & (true_rank <= high)) == pytest.approx(0.9, abs=0.015)
    assert np.mean(truth[r.discoveries] <= 0.5) == pytest.approx(0.1, abs=0.03)
    assert r.prob_top.sum() == pytest.approx(500, abs=0.5)


def test_the_list_is_the_longest_that_holds_the_rate():
    r = po.rank(**rates(np.random.default_rng(4), 200), below=0.15, fdr=0.2)
    wrong, count = np.sort(r.fit.posterior.sf(0.15)), len(r.discoveries)
    assert wrong[:count].mean() <= 0.2 < wrong[wrong <= wrong[count]].mean()


def test_a_null_is_neither_above_nor_below_itself():
    fit = po.shrink(**sparse(np.random.default_rng(5), 100))
    sides = po.rank(fit, above=0).prob_beyond + po.rank(fit, below=0).prob_beyond
    assert_allclose(sides, 1 - fit.prob_null, atol=1e-12)
    assert_array_equal(po.rank(fit).q_value, fit.q_value)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([5, 110]), st.floats(-9, 9))
def test_row_order_and_units_change_nothing(seed, groups, log_unit):
    rng = np.random.default_rng(seed)
    data, order = estimates(rng, groups), rng.permutation(groups)
    first = po.rank(**data, top=2)
    second = po.rank(**{k: v[order] * np.exp(log_unit) for k, v in data.items()}, top=2)
    assert_allclose(second.prob_top, first.prob_top[order], atol=max(first.error / 10, 1e-6))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"top": 8}, "from 1 to 7"),
        ({"top": 1.5}, "whole number"),
        ({"fdr": 5}, "between 0 and 1"),
        ({"above": 1, "below": 2}, "not both"),
        ({"above": np.nan}, "above= is nan, but it must be finite"),
        ({"method": "pooled"}, "cannot rank"),
        ({"method": "ml2"}, "cannot rank"),
        ({"method": "separate", "prior": "point(0)"}, "cannot rank"),
        ({"estimate": [1], "se": [1], "method": "separate"}, "at least 2 groups"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.rank(**SCHOOLS | keywords).describe()


def test_command_line():
    flags = ["--by", "school", "--estimate", "effect", "--se", "se", "--top", "3", "--above", "0"]
    run = invoke(["rank", str(EXAMPLES / "eight_schools.csv"), *flags, "--json"])
    rows = json.loads(run.output)["tables"]["ranks"]
    assert [row["group"] for row in rows if row["listed"] == "yes"] == ["A", "G"]
    assert rows[0]["prob_top"] == pytest.approx(po.rank(**SCHOOLS, top=3).prob_top[0])


def test_exact_ranks_where_the_shared_mean_moves_only_some_groups():
    """Against a dense sum over tau, mu and the precise group's value."""
    y, se = np.array([-1.75, -2.53, -1.87]), np.array([1, 1, 0.032])
    scale, z = 1 / np.sqrt(np.mean(se**-2)), np.linspace(-7, 7, 57)
    tau = scale * np.exp(np.arange(-20, 14, 0.2))[:, None]
    w = 1 / (se**2 + tau**2)
    centre, total = (w @ y / w.sum(axis=1))[:, None], w.sum(axis=1, keepdims=True)
    logs = (np.log(w) - w * (y - centre) ** 2).sum(axis=1, keepdims=True) - np.log(total)
    mass = np.exp(logs / 2) * tau / (scale + tau) ** 2
    pull, mu = (w * se**2)[:, None], (centre + z / np.sqrt(total))[..., None]
    mean, sd = pull * mu + (1 - pull) * y, np.sqrt(pull) * tau[..., None]
    last = mean[..., 2:] + sd[..., 2:] * z
    wins = np.prod([stats.norm.cdf(last, mean[..., [i]], sd[..., [i]]) for i in (0, 1)], axis=0)
    normal = stats.norm.pdf(z) / stats.norm.pdf(z).sum()
    expected = (wins @ normal @ normal) @ mass[:, 0] / mass.sum()
    assert po.rank(estimate=y, se=se).prob_top[2] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_drawn_ranks_follow_the_values_and_share_ties_evenly(lower_is_better):
    values = np.tile([0.0, 2.0, 0.0, -1.0, 0.0], (30_000, 1))
    drawn = ranks.drawn_ranks(values, lower_is_better, np.random.default_rng(0))
    assert_array_equal(np.unique(drawn[:, [1, 3]], axis=0), [[5, 1] if lower_is_better else [1, 5]])
    orders, counts = np.unique(drawn[:, ::2], axis=0, return_counts=True)
    assert_array_equal(orders, list(itertools.permutations([2, 3, 4])))
    assert_allclose(counts / len(values), 1 / 6, atol=0.01)


@pytest.mark.parametrize("covariates", [None, {"kind": ["a", "b", "c"] * 700}])
def test_precise_groups_near_the_cut_feel_the_doubt_that_all_share(monkeypatch, covariates):
    rng = np.random.default_rng(3)
    se = rng.lognormal(-2, 1.5, 2100)
    fit = po.shrink(estimate=rng.normal(0, np.hypot(0.1, se)), se=se, covariates=covariates)
    assert ranks._scenario_count(Contest(fit._pooling)) == 1
    found = po.rank(fit, top=700).prob_top
    assert found.sum() == pytest.approx(700)
    monkeypatch.setattr(ranks, "_scenario_count", lambda _: 32)
    assert_allclose(found, po.rank(fit, top=700).prob_top, atol=0.004)


def test_many_separate_means_allow_for_their_shared_variance():
    mean = np.random.default_rng(0).normal(size=2100)
    fit = po.shrink(mean=mean, sd=np.ones(2100), n=np.full(2100, 2), method="separate")
    expected = (drawn_ranks(fit, 2_000) <= 100).mean(axis=0)
    assert_allclose(po.rank(fit, top=100).prob_top, expected, atol=0.04)


@pytest.mark.parametrize(("side", "other"), [("above", "below"), ("below", "above")])
def test_a_threshold_s_column_is_an_attribute(side, other):
    r = po.rank(**SCHOOLS, **{side: 5})
    table = r.table()
    by_group = np.asarray(table[f"prob_{side}"])[np.argsort(table["group"])]
    assert_array_equal(getattr(r, f"prob_{side}"), by_group)
    with pytest.raises(po.InputError, match=f"Give {other}="):
        getattr(r, f"prob_{other}")


def test_groups_measured_almost_exactly_have_the_larger_stated_error():
    rng = np.random.default_rng(0)
    errors = []
    for least in (0.2, 1e-4):
        se = np.where(np.arange(300) % 5, 0.2, least)
        r = po.rank(estimate=rng.normal(0, np.hypot(0.1, se)), se=se, top=100)
        errors.append(r.to_dict()["error"])
    assert errors == pytest.approx([0.01, 0.03], abs=1e-6)
