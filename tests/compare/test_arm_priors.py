"""Priors on means, and priors for single arms, against brute-force integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import posterity as po

ROBUST = po.Mixture([po.Normal(10, 0.3), po.Normal(10, 8)], [0.8, 0.2])
GRID = np.linspace(-70, 90, 160_001)


def density(prior, mean, sd, n):
    values = stats.t.pdf(GRID, n - 1, mean, sd / np.sqrt(n)) * (prior.pdf(GRID) if prior else 1)
    return values / integrate.trapezoid(values, GRID)


def distribution_function(values):
    return integrate.cumulative_simpson(values, x=GRID, initial=0)


@pytest.mark.parametrize("prior", [ROBUST, po.Normal(10, 0.3)], ids=["robust", "narrow"])
@pytest.mark.parametrize(("mean", "n"), [(10.4, 2), (11, 12), (16, 12), (30, 25), (13, 5000)])
def test_a_mean_under_a_prior_in_harmony_or_in_conflict(prior, mean, n):
    arm = po.compare(mean=[mean, 11], sd=2, n=[n, 40], prior=prior)[0]
    expected = distribution_function(density(prior, mean, 2, n))
    assert_allclose(arm.cdf(GRID[::50]), expected[::50], atol=1e-6)


@pytest.mark.parametrize("offset", [1e9, 1e12])
def test_an_offset_in_both_the_prior_and_the_data_changes_nothing(offset):
    near, far = (
        po.compare(mean=[x, x + 0.25], sd=1, n=30, prior=f"normal({x}, 1) + t(3, {x}, 2)")
        for x in (0, offset)
    )
    assert_allclose(far.prob_best, near.prob_best, atol=1e-6)
    assert_allclose(far.posterior.std(), near.posterior.std(), rtol=1e-6)
    assert far.to_dict()["error"] < 1e-6


def test_a_prior_far_from_the_data_wins_or_is_named():
    # So far out, a Student t likelihood is flat. A normal one still pulls.
    r = po.compare(mean=[0, 1], sd=1, n=30, prior="normal(1e9, 1)")
    assert_allclose([r.posterior.mean() - 1e9, r.posterior.std() - 1], 0, atol=1e-6)
    assert_allclose(r.to_dict()["tables"]["groups"][0]["prob_best"], 0.5, atol=1e-6)
    with pytest.raises(po.InputError, match=r"prior Normal\(1e\+09, 1\) .* data's units"):
        po.compare(estimate=[0, 1], se=1, prior="normal(1e9, 1)")


def test_a_control_borrows_while_the_challenger_stands_alone():
    r = po.compare(by=["A", "B"], mean=[10.6, 11], sd=2, n=[15, 40], prior={"A": ROBUST})
    below = distribution_function(density(ROBUST, 10.6, 2, 15))
    expected = integrate.trapezoid(below * density(None, 11, 2, 40), GRID)
    assert_allclose([r.prob_best[1], r.prob_greater("B", "A")], expected, atol=1e-6)
    same = po.compare(mean=[10.6, 11], sd=2, n=[15, 40], control_prior=ROBUST)
    assert_allclose(same.prob_beats_control[1], expected, atol=1e-6)
    assert "that of arm A ~ 0.8*Normal(10, 0.3)" in r.describe().prior


@pytest.mark.parametrize(
    ("data", "text", "arms"),
    [
        ({"successes": [4, 9], "trials": 30}, "beta(6,24)", (po.Beta(10, 50), po.Beta(10, 22))),
        ({"events": [4, 9], "exposure": 3}, "gamma(6,4)", (po.Gamma(10, 7), po.Gamma(9.5, 3))),
        ({"estimate": [25, 9], "se": 4}, "normal(0,3)", (po.Normal(9, 2.4), po.Normal(9, 4))),
    ],
)
def test_one_arm_takes_a_prior_as_text(data, text, arms):
    r = po.compare(by=["A", "B"], **data, prior=f"A={text}", control="A")
    assert_allclose(r.prob_beats_control[1], po.prob_greater(arms[1], arms[0]), atol=1e-6)
    assert_allclose(r.table()[["low", "high"]], [arm.interval() for arm in arms], rtol=1e-5)


def test_a_prior_from_borrow_follows_the_units():
    answers = []
    for unit, offset in ((1, 0), (100, 1e6)):
        history = po.shrink(mean=offset + unit * np.array([9, 10, 11, 10]), sd=2 * unit, n=30)
        r = po.compare(
            mean=offset + unit * np.array([10.5, 11]),
            sd=2 * unit,
            n=[12, 40],
            prior={0: po.borrow(history)},
        )
        answers.append(r.prob_best)
    assert_allclose(*answers, atol=2e-3)


@pytest.mark.parametrize("n", [3, 12, 10**9])
def test_a_hierarchy_of_means_serves_as_it_is(n):
    history = po.shrink(mean=[9, 10, 11, 10], sd=2, n=30).new_group
    r = po.compare(mean=[10.5, 11], sd=2, n=n, control_prior=history)
    low, high = r.table()[["difference_low", "difference_high"]].iloc[1]
    assert low < 0.5 < high
    assert r.prob_greater(1, 0) == pytest.approx(r.prob_best[1], abs=1e-6)
