"""Checks fire on data that break the model and are quiet on data from it; figures; draws."""

import numpy as np
import pytest
from scipy import integrate, stats

import posterity as po
from posterity.render.figure import Area, Bars

NIG = po.NormalInverseGamma(0, 1, 5, 4)


def uneven(rng):
    return rng.integers(2, 200, 30)


def normal_rows(rng, shift):
    mean, variance = NIG.sample(rng=rng)
    return rng.normal(mean + shift, variance**0.5, 30)


# Each makes a fit to data that break the model, or to data from it.
CASES = {
    ("prior conflict", "rate"): lambda rng, broken: po.binomial(
        rng.binomial(200, 0.6 if broken else rng.beta(10, 40)), 200, "beta(10,40)"
    ),
    ("prior conflict", "many groups"): lambda rng, broken: po.poisson(
        rng.poisson(rng.gamma(4, 1 / 4, 100) * (2 if broken else 1) * 5), 5, "gamma(4,4)"
    ),
    ("prior conflict", "normal"): lambda rng, broken: po.normal(
        normal_rows(rng, 8 * broken), prior=NIG
    ),
    ("prior sensitivity", "rate"): lambda rng, broken: po.binomial(
        rng.binomial(30, rng.random() / 5), 30, "beta(50,50)" if broken else None
    ),
    ("overdispersion", "binomial"): lambda rng, broken: po.binomial(
        rng.binomial(n := uneven(rng), rng.beta(2, 18, 30) if broken else 0.1), n, axis=0
    ),
    ("overdispersion", "sparse poisson"): lambda rng, broken: po.poisson(
        rng.poisson((t := uneven(rng)) * (rng.gamma(0.3, 0.1, 30) if broken else 0.005)), t, axis=0
    ),
    ("overdispersion", "known sd"): lambda rng, broken: po.normal(
        rng.normal(1e9, 1 + broken, 30), sd=1
    ),
    ("shape", "exponential"): lambda rng, broken: po.exponential(rng.weibull(1 + broken, 40)),
}


def flagged(case, broken, trials):
    rng = np.random.default_rng(0)
    fits = (CASES[case](rng, broken) for _ in range(trials))
    return np.mean([fit.check()[case[0]].status == "flag" for fit in fits])


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_a_check_fires_only_on_broken_data(case):
    assert flagged(case, True, 10) >= 0.8
    assert flagged(case, False, 40) <= 0.05


def test_the_conflict_is_the_prior_predictive_tail():
    tail = 2 * stats.betabinom(40, 10, 40).sf(19)
    assert f"{tail:.2g}" in po.binomial(20, 40, "beta(10,40)").check()["prior conflict"].finding
    tail = 2 * stats.norm.sf(12 / 5)
    assert f"{tail:.2g}" in po.normal([12], 4, "normal(0,3)").check()["prior conflict"].finding


def test_one_odd_group_among_many_is_named():
    counts = np.random.default_rng(0).binomial(100, 0.2, 5000)
    counts[1234] = 90
    check = po.binomial(counts, 100, "beta(20,80)").check()["prior conflict"]
    assert check.status == "flag"
    assert "'1234'" in check.finding


def test_overdispersion_is_pearsons_however_the_rows_arrived():
    y, n = np.array([3, 30, 9, 0]), np.array([20, 50, 60, 5])
    ratio = stats.chi2_contingency([y, n - y]).statistic / 3
    fit = po.binomial(y[:2], n[:2], axis=0).update(y[2], n[2]).update(y[3], n[3])
    assert f"{ratio:.2g} times" in fit.check()["overdispersion"].finding


@pytest.mark.parametrize(("prior", "status"), [("beta(2,3)", "ok"), ("beta(90,10)", "flag")])
def test_a_custom_prior_is_checked(prior, status):
    fit = po.custom(lambda p: 7 * np.log(p) + 13 * np.log1p(-p), prior)
    assert [check.status for check in fit.check()] == [status, status]


def test_a_selection_that_rests_on_the_models_prior_is_flagged():
    fits = {"fair": po.binomial(9, 10, "point(0.5)"), "biased": po.binomial(9, 10)}
    assert po.select(fits).check()["prior sensitivity"].status == "ok"
    assert "'biased' leads" in po.select(fits, [99, 1]).check()["prior sensitivity"].finding


@pytest.mark.parametrize("region", ["central", "hpd"])
def test_the_shaded_region_holds_the_level(region):
    fit = po.estimate({"won": [2], "played": [20]}, successes="won", trials="played", level=0.8)
    figure = fit.describe().figures["posterior"](region=region)
    [area] = [mark for mark in figure.marks if isinstance(mark, Area)]
    assert integrate.trapezoid(area.high, area.x) == pytest.approx(0.8, abs=1e-3)
    assert figure.x.label == "rate of won"


def test_bars_are_the_models_probabilities():
    chosen = po.select({"fair": po.binomial(5, 5, "point(0.5)"), "biased": po.binomial(5, 5)})
    figure = chosen.describe().figures["probabilities"]()
    [bars] = [mark for mark in figure.marks if isinstance(mark, Bars)]
    assert dict(zip(figure.y.rows, bars.length, strict=True)) == pytest.approx(
        {"biased": 16 / 19, "fair": 3 / 19}
    )
    assert np.mean(chosen.sample(20_000, 0)["model"] == "fair") == pytest.approx(3 / 19, abs=0.01)


def test_draws_keep_their_dependence():
    shares = po.estimate(by=["a", "a", "b"], category=["u", "v", "v"]).sample(50, 0)["probability"]
    assert shares.sum(axis=-1) == pytest.approx(np.ones((50, 2)))
    draws = po.normal(np.arange(12.0)).sample(20_000, 0)
    scores = (draws["mean"] - 5.5) / np.sqrt(draws["variance"] / 12)
    assert stats.kstest(scores, "norm").pvalue > 0.01
    fit = po.custom(lambda a, b: -50 * (a - b) ** 2 - 1e9, {"a": "normal(0,1)", "b": "normal(0,1)"})
    draws = fit.sample(2000, 0)
    assert np.corrcoef(draws["a"], draws["b"])[0, 1] == pytest.approx(100 / 101, abs=0.003)
    assert fit.figures == ("a", "b", "joint")
