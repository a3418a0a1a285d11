"""Separate, pooled and type-II fits, alone and side by side, and as candidates for `select`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import posterity as po
from support import EXAMPLES, invoke

CANCER = {"data": EXAMPLES / "cancer.csv", "successes": "deaths", "trials": "at_risk"}
RATS = {"data": EXAMPLES / "rats.csv", "successes": "tumours", "trials": "rats"}
BCG = {"data": EXAMPLES / "bcg.csv", "estimate": "log_rr", "se": "se"}
SCHOOLS = {"estimate": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
Y, N = np.array([0, 3, 9, 14]), np.array([5, 20, 30, 25])
VALUES = {"value": [1.0, 2.5, 2.0, 4.0, 5.5, 3.0, 7.0], "by": list("aaabbcd")}


def hyper(result, name):
    return float(result.hyper[name].median())


def peak_of(function, start):
    options = {"xatol": 1e-9, "fatol": 1e-13}
    return optimize.minimize(lambda x: -function(*x), start, method="Nelder-Mead", options=options)


def test_ml2_of_the_rats_matches_the_root_of_the_score():
    r = po.shrink(**RATS, method="ml2")
    mean, total = hyper(r, "mean"), hyper(r, "concentration")
    assert_allclose([mean * total, (1 - mean) * total], [2.34161440333, 14.1148042984], rtol=1e-5)
    assert r.log_evidence == pytest.approx(-156.568929883, rel=1e-9)
    assert not r.on_boundary


def test_ml2_of_the_cancer_data_is_on_the_boundary():
    r = po.shrink(**CANCER, method="ml2")
    assert r.on_boundary
    assert hyper(r, "concentration") == np.inf
    assert_allclose(r.posterior.mean(), 71 / 71478, rtol=1e-6)
    assert r.log_evidence == pytest.approx(-26.93410001, rel=1e-8)
    assert "boundary" in r.to_dict()["notes"][0]


def test_fixing_the_concentration_gives_the_profile_likelihood():
    profile = [
        po.shrink(**CANCER, method="ml2", prior={"concentration": 10.0**k}).log_evidence
        for k in range(3, 7)
    ]
    assert_allclose(profile, [-29.70241032, -27.82064219, -27.1407823, -26.95937404], rtol=1e-8)


def test_underdispersed_rates_are_pooled_and_flagged():
    successes, trials = [20, 21, 19, 30, 10, 20], [100, 100, 100, 150, 50, 100]
    r = po.shrink(successes=successes, trials=trials, method="ml2")
    assert r.on_boundary
    assert_allclose(r.posterior.mean(), 0.2, rtol=1e-6)
    assert r.log_evidence == pytest.approx(-13.7779313873601, rel=1e-9)


def test_the_higher_of_two_maxima_is_found():
    r = po.shrink(estimate=[0, 1.1, -0.9, 1.3, -1.2], se=[0.001, 0.3, 0.3, 0.35, 0.3], method="ml2")
    found = hyper(r, "tau"), hyper(r, "mu"), r.log_evidence
    assert_allclose(found, [0.950601008253587, 0.0510714817185129, -7.10525871657126], rtol=1e-6)


@pytest.mark.parametrize(
    ("data", "ml", "coefficients", "reml"),
    [
        (SCHOOLS, 0, [7.685616725], 0),
        (BCG, 0.5291768488, [-0.7111991355], 0.5596813898),
        (BCG | {"covariates": "latitude"}, 0.1853414214, [0.2821071739, -0.0295093354], 0.27631135),
    ],
)
def test_normal_plug_ins_match_metafor(data, ml, coefficients, reml):
    r, restricted = po.shrink(**data, method="ml2"), po.shrink(**data, method="reml")
    assert_allclose([hyper(r, "tau"), hyper(restricted, "tau")], [ml, reml], atol=1e-6)
    found = r.coefficients if "covariates" in data else r.hyper["mu"]
    assert_allclose(found.mean(), coefficients, atol=1e-6)
    assert r.on_boundary == restricted.on_boundary == (ml == 0)


@given(st.lists(st.tuples(st.floats(-30, 30), st.floats(-6, 3)), min_size=2, max_size=8))
def test_no_tau_beats_the_ml2_estimate(rows):
    y, se = np.array(rows)[:, 0], np.exp(np.array(rows)[:, 1])
    v = se**2 + np.append(0, np.exp(np.linspace(-20, 10, 3000)))[:, None]
    mu = np.average(np.broadcast_to(y, v.shape), axis=1, weights=1 / v)
    scanned = stats.norm.logpdf(y, mu[:, None], np.sqrt(v)).sum(axis=1).max()
    assert -1e-7 < po.shrink(estimate=y, se=se, method="ml2").log_evidence - scanned < 1e-3


def test_all_or_nothing_groups_reach_the_other_boundary():
    r = po.shrink(successes=[0, 28, 0], trials=[4, 28, 9], method="ml2")
    assert r.on_boundary
    assert r.log_evidence == pytest.approx(np.log(1 / 3 * (2 / 3) ** 2), abs=1e-8)


def test_one_busy_group_among_many_idle_ones_has_an_inner_maximum():
    events = np.append(np.zeros(2000), 500)

    def log_likelihood(s):
        return stats.nbinom.logpmf(events, np.exp(s), special.expit(s - np.log(500 / 2001))).sum()

    r = po.shrink(events=events, method="ml2")
    assert not r.on_boundary
    assert np.log(hyper(r, "concentration")) == pytest.approx(
        peak_of(log_likelihood, -8).x[0], 1e-5
    )


def test_map2_is_the_mode_in_logit_and_log_coordinates():
    def log_posterior(t, s):
        a, b = np.exp(s) * special.expit([t, -t])
        prior = stats.logistic.logpdf(t) + s - 1.5 * np.logaddexp(0, s)
        return stats.betabinom.logpmf(Y, N, a, b).sum() + prior

    r = po.shrink(successes=Y, trials=N, method="map2")
    found = special.logit(hyper(r, "mean")), np.log(hyper(r, "concentration"))
    assert_allclose(found, peak_of(log_posterior, [-1, 1]).x, atol=1e-5)


@pytest.mark.parametrize("bound", [3.0, 15.0])
def test_map2_respects_a_bounded_prior(bound):
    y, se = map(np.array, SCHOOLS.values())

    def log_posterior(mu, log_tau):
        return stats.norm.logpdf(y, mu, np.hypot(se, np.exp(log_tau))).sum() + log_tau

    free = np.exp(peak_of(log_posterior, [8, 1]).x[1])
    r = po.shrink(**SCHOOLS, method="map2", prior={"tau": po.Uniform(0, bound)})
    assert hyper(r, "tau") == pytest.approx(min(free, bound), rel=1e-5)


@pytest.mark.parametrize(
    "data", [{"successes": Y, "trials": N}, {"events": Y, "exposure": N}, SCHOOLS, VALUES]
)
def test_the_extremes_are_maximum_likelihood(data):
    apart, together = (po.shrink(**data, method=m).table() for m in ("separate", "pooled"))
    assert_allclose(apart["mode"], apart["raw"], atol=1e-14)
    weights = apart.iloc[:, 1] if data is VALUES else apart["se"] ** -2 if data is SCHOOLS else N
    assert_allclose(together["mode"], np.average(apart["raw"], weights=weights))
    assert set(apart["shrinkage"]) == {0}
    assert set(together["shrinkage"]) == {1}


def test_a_prior_makes_separate_estimates_map():
    r = po.shrink(successes=Y, trials=N, method="separate", prior="beta(2,5)")
    assert_allclose(r.table()["mode"], (Y + 1) / (N + 5))
    assert r.log_evidence == pytest.approx(stats.betabinom.logpmf(Y, N, 2, 5).sum())


def test_separate_means_share_their_variance():
    squares = np.var([1, 2.5, 2]) * 3 + np.var([4, 5.5]) * 2
    expected = stats.t(3, 7, np.sqrt(squares / 3)).interval(0.95)
    assert_allclose(po.shrink(**VALUES, method="separate")["d"].interval(), expected)


def test_pooled_evidence_is_that_of_every_group():
    r = po.shrink(successes=Y, trials=N, method="pooled")
    expected = np.log(special.comb(N, Y)).sum() + special.betaln(Y.sum() + 1, (N - Y).sum() + 1)
    assert r.log_evidence == pytest.approx(expected)
    assert r.prob_greater(0, 1) == 0


def test_the_ladder_holds_each_method_as_it_is_alone():
    r = po.shrink(**BCG, method="all", prior="tau=half-normal(1)")
    assert list(r.methods) == ["separate", "pooled", "james-stein", "ml2", "reml", "map2", "full"]
    for method in r.methods:
        prior = "tau=half-normal(1)" if method in ("map2", "full") else None
        alone = po.shrink(**BCG, method=method, prior=prior).table()
        column = method.replace("-", "_")
        assert_allclose(r.table()[[column, f"{column}_low"]], alone[["mean", "low"]])


def test_the_ladder_says_which_methods_it_left_out():
    r = po.shrink(events=[0, 3, 8], exposure=[0, 2, 3], method="all")
    assert list(r.methods) == ["pooled", "ml2", "map2", "full"]
    assert "separate is left out" in r.to_dict()["notes"][0]


@pytest.mark.parametrize(
    "keywords",
    [
        {"successes": "y", "trials": "n", "method": "all"},
        {"successes": "y", "trials": "n", "transform": "arcsine", "method": "james-stein"},
        {"events": "y", "exposure": "n", "covariates": "log(n)", "prior": "mean=gamma(1,2)"},
        {"estimate": "y", "se": "s", "prior": "mu=normal(0,9); tau=half-cauchy(1)"},
        {"value": "y", "by": "g", "method": "reml"},
        {"mean": "y", "sd": "s", "n": "n", "method": "separate"},
    ],
)
def test_flags_give_what_the_keywords_give(keywords, tmp_path):
    path = tmp_path / "data.csv"
    pd.DataFrame({"g": list("aabb"), "y": Y, "n": N, "s": [1, 2, 2, 3]}).to_csv(path)
    flags = [word for name, value in keywords.items() for word in (f"--{name}", value)]
    printed = invoke(["shrink", str(path), "--json", *flags])
    assert json.loads(printed.stdout) == po.shrink(path, **keywords).to_dict()


def test_select_weighs_the_ladder_by_evidence_or_by_bic():
    fits = {m: po.shrink(successes=Y, trials=N, method=m) for m in ("separate", "pooled", "full")}
    assert po.select(fits).log_bf("full", "separate") == pytest.approx(
        fits["full"].log_evidence + np.log(N + 1).sum()
    )
    gain = stats.binom.logpmf(Y, N, Y / N).sum() - stats.binom.logpmf(Y, N, 26 / 80).sum()
    assert po.select(fits, criterion="bic").log_bf("separate", "pooled") == pytest.approx(
        gain - 1.5 * np.log(4)
    )


@pytest.mark.parametrize("data", [SCHOOLS, VALUES])
def test_flat_priors_cancel_between_pooled_and_a_hierarchy_without_spread(data):
    fits = [po.shrink(**data, method="pooled"), po.shrink(**data, prior={"tau": 1e-6})]
    assert po.select(fits).log_bf(0, 1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (BCG | {"method": "ml2"}, "plug-in"),
        (BCG | {"covariates": "latitude"}, "effects of latitude"),
        (BCG | {"method": "separate"}, "improper"),
        (SCHOOLS, "different data"),
    ],
)
def test_select_refuses_evidence_that_does_not_compare(other, message):
    with pytest.raises(po.InputError, match=message):
        po.select([po.shrink(**BCG), po.shrink(**other)])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"estimate": [1, 2], "se": [1, 0]}, "se is 0 at position 1.*must be positive"),
        ({"estimate": [1, 2], "se": [-1, 1]}, "se is -1 at position 0.*must be positive"),
        ({"events": [1, 2], "exposure": [0, 1]}, "Events need positive exposure"),
        ({"estimate": [1, 2], "se": 1, "prior": "flat"}, "posterior of tau improper"),
        ({"successes": [0, 0], "trials": 5, "prior": "gelman"}, "improper"),
        ({"events": [0, 0], "prior": "flat"}, "improper"),
        ({"value": [1, 2, 3]}, "variance within groups"),
        ({"value": [1, 2, 3], "method": "separate"}, "variance within groups"),
        ({"successes": Y, "trials": N, "method": "separate", "prior": "haldane"}, "improper"),
        ({"successes": Y, "trials": N, "method": "reml"}, "for normal outcomes"),
        ({"successes": Y, "trials": N, "method": "best"}, "Choose from full"),
    ],
)
def test_bad_input_names_its_cause(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.shrink(**keywords)


@pytest.mark.parametrize("keywords", [{}, {"transform": "arcsine"}, {"covariates": [1, 2, 3, 5]}])
def test_every_method_survives_pickling(keywords):
    r = po.shrink(successes=Y, trials=N, method="all", **keywords)
    assert pickle.loads(pickle.dumps(r)).to_dict() == r.to_dict()
