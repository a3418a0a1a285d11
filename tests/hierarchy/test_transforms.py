"""Gaussian shrinkage on a variance-stabilised scale, and James-Stein."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import posterity as po
from support import EXAMPLES

BATTERS = pd.read_csv(EXAMPLES / "efron_morris.csv")
HITS = {"data": BATTERS, "successes": "hits", "trials": "at_bats"}
RATES = {"successes": [0, 3, 9, 14, 30], "trials": [5, 20, 30, 25, 30]}
COUNTS = {"events": [0, 7, 19, 40, 12], "exposure": [0.5, 2, 3, 4.5, 6]}
MEANS = {"mean": [2.0, 3.5, 9, 20, 6], "sd": [0.6, 1.3, 2.5, 7, 2], "n": [4, 6, 3, 5, 9]}


@pytest.mark.parametrize(
    ("method", "shrinkage", "first_and_last", "gain"),
    [
        ("ml2", 0.949230921482, [0.269320496218, 0.25683448938], 3.27258770921),
        ("james-stein", 0.791025767902, [0.290127227944, 0.238700135434], 3.50034532251),
    ],
)
def test_efron_and_morris_batters(method, shrinkage, first_and_last, gain):
    r = po.shrink(**HITS, transform="arcsine", method=method)
    estimates, truth = r.posterior.median(), BATTERS.rest_average
    assert_allclose(r.shrinkage, shrinkage, rtol=1e-8)
    assert_allclose(estimates[[0, -1]], first_and_last, rtol=1e-8)
    errors = [((x - truth) ** 2).mean() for x in (BATTERS.hits / 45, estimates)]
    assert errors[0] / errors[1] == pytest.approx(gain, rel=1e-8)


def test_james_stein_chooses_the_transform_for_counts():
    for data, transform in ((RATES, "arcsine"), (COUNTS, "sqrt")):
        named = po.shrink(**data, method="james-stein", transform=transform)
        assert po.shrink(**data, method="james-stein").to_dict() == named.to_dict()


def test_james_stein_beats_raw_estimates_with_unequal_errors_and_covers():
    rng, se = np.random.default_rng(0), np.geomspace(0.5, 3, 12)
    losses, covered = [], []
    for _ in range(300):
        truth = rng.normal(5, se)
        posterior = po.shrink(estimate=rng.normal(truth, se), se=se, method="james-stein").posterior
        losses.append((((posterior.mean() - truth) / se) ** 2).mean())
        covered.append(abs(posterior.cdf(truth) - 0.5) < 0.475)
    assert np.mean(losses) < 0.7
    assert 0.93 < np.mean(covered) < 0.98


@pytest.mark.parametrize(
    ("data", "name", "variance"),
    [
        (RATES, "arcsine", lambda p: p * (1 - p)),
        (COUNTS, "sqrt", lambda rate: rate),
        (MEANS, "log", lambda mean: 7 * mean**2),
        (MEANS, None, lambda mean: 3),
    ],
)
def test_a_variance_function_gives_the_known_transform(data, name, variance):
    named, derived = (po.shrink(**data, transform=t).table() for t in (name, variance))
    columns = ["mean", "median", "low", "high", "shrinkage"]
    assert_allclose(derived[columns], named[columns], rtol=1e-5, atol=1e-6)


def test_the_way_back_clips_what_passes_the_ends():
    r = po.shrink(**RATES, transform="arcsine", method="separate")
    z = stats.norm(-np.pi / 2, 5**-0.5)
    moments = [
        integrate.quad(lambda x, k=k: ((np.sin(x) + 1) / 2) ** k * z.pdf(x), -np.pi / 2, np.pi / 2)
        for k in (1, 2)
    ]
    assert r[0].mean() == pytest.approx(moments[0][0], rel=1e-8)
    assert r[0].var() == pytest.approx(moments[1][0] - moments[0][0] ** 2, rel=1e-7)
    assert r[0].interval()[0] == 0
    assert r[4].interval()[1] == 1
    assert "below 5" in r.to_dict()["notes"][0]


def test_transformed_groups_keep_their_dependence():
    r = po.shrink(**HITS, transform="arcsine")
    draws = r.posterior.sample(100_000, rng=0)
    assert r.prob_greater(0, 17) == pytest.approx((draws[:, 0] > draws[:, 17]).mean(), abs=0.005)
    assert po.prob_greater(r[0], r[17]) == pytest.approx(r.prob_greater(0, 17), abs=1e-4)
    assert_allclose(r.posterior.mean(), draws.mean(axis=0), atol=5e-4)
    assert_allclose(r.posterior.std(), draws.std(axis=0), rtol=0.02)


def test_covariates_act_on_the_transformed_scale():
    x, (events, exposure) = [1, 2, 4, 5, 2], map(np.array, COUNTS.values())
    r = po.shrink(**COUNTS, transform="sqrt", covariates=x)
    by_hand = po.shrink(estimate=2 * np.sqrt(events / exposure), se=exposure**-0.5, covariates=x)
    assert_allclose(r.coefficients.median(), by_hand.coefficients.median())
    assert r.new_group_at(x=3).median() == pytest.approx(
        by_hand.new_group_at(x=3).median() ** 2 / 4
    )


def test_a_boundary_fit_comes_back_as_points():
    r = po.shrink(events=[9, 9, 9], transform="sqrt", method="ml2")
    assert_allclose(r.table()[["mean", "low", "high"]], 9)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (COUNTS | {"transform": "arcsine"}, "Use transform='sqrt'"),
        (COUNTS | {"transform": lambda m: m**2}, "no value at 0"),
        (COUNTS | {"transform": lambda m: 5 - m}, "must be positive"),
        (MEANS | {"mean": [-1, 2, 3, 4, 5], "transform": "log"}, "no value at -1"),
        ({"successes": [0, 1], "trials": [0, 2], "transform": "arcsine"}, "has no data"),
        ({"estimate": [1, 2], "se": 1, "transform": "sqrt"}, "no variance to stabilise"),
        ({"estimate": [1, 2, 3], "se": 1, "method": "james-stein"}, "at least 4 groups"),
        (RATES | {"method": "james-stein", "prior": "flat"}, "has no prior"),
    ],
)
def test_bad_input_names_its_cause(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.shrink(**keywords)
