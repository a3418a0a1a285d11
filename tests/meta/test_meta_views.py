"""The figures, checks, draws and saved files of a meta-analysis."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po
from keeping import assert_grows, reloaded
from posterity.analyses.meta.predictions import _less_than
from posterity.render.figure import Intervals

ESTIMATES = {"estimate": "y", "se": "se"}
SINGLE = {"successes": "a", "trials": "n"}
COUNTS = SINGLE | {"control_successes": "c", "control_trials": "m"}
MEAN = {"mean": "y", "sd": "se", "n": "n"}
MEANS = MEAN | {"control_mean": "x", "control_sd": "se", "control_n": "m"}
VARIETIES = {
    "estimates": ESTIMATES | {"leave_one_out": True},
    "regression": ESTIMATES | {"covariates": "x", "prior": {"tau": po.HalfNormal(1)}},
    "reml": ESTIMATES | {"method": "reml"},
    "ml2": ESTIMATES | {"method": "ml2"},
    "james-stein": ESTIMATES | {"method": "james-stein"},
    "proportions": SINGLE,
    "separate proportions": SINGLE | {"method": "separate"},
    "common proportion": SINGLE | {"method": "pooled"},
    "odds ratios": COUNTS,
    "modal odds ratios": COUNTS | {"method": "map2"},
    "regression of counts": SINGLE | {"covariates": "x"},
    "common regression of counts": SINGLE | {"covariates": "x", "method": "pooled"},
    "risk ratios": COUNTS | {"measure": "rr"},
    "common risk ratio": COUNTS | {"measure": "rr", "method": "pooled"},
    "risk differences": COUNTS | {"measure": "rd"},
    "means": MEAN,
    "standardised differences": MEANS | {"measure": "smd"},
}


def table(rng, studies=8, tau=0.3):
    n, m = rng.integers(15, 300, (2, studies))
    effects, se = rng.normal(0.3, tau, studies), rng.lognormal(-1.3, 0.6, studies)
    return {
        "y": rng.normal(effects, se),
        "se": se,
        "x": rng.normal(size=studies),
        "a": rng.binomial(n, special.expit(effects - 2)),
        "n": n,
        "c": rng.binomial(m, special.expit(-2), studies),
        "m": m,
    }


def assert_drawn_from(draws, distribution):
    if distribution.var() == 0:
        assert_allclose(draws, distribution.mean())
    else:
        assert stats.kstest(draws, distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize("keywords", VARIETIES.values(), ids=VARIETIES)
def test_every_variety_grows_and_has_every_view(keywords, tmp_path):
    rows = table(np.random.default_rng(1))
    assert_grows(lambda rows: po.meta(rows, **keywords), rows, 4, tmp_path)
    r = po.meta(rows, **keywords)
    assert all(make().caption for make in r.describe().figures.values())
    assert {"prior sensitivity", "prior conflict", "outliers"} < {c.name for c in r.check()}
    assert pickle.loads(pickle.dumps(r)).to_dict() == r.to_dict()

    draws = r.sample(500, 0)
    known = {**r.hyper, **({"new_group": r.new_group} if "new_group" in draws else {})}
    assert_drawn_from(draws["groups"][:, 2], r.posterior[2])
    for name, marginal in known.items():
        assert_drawn_from(draws[name], marginal)
    if "covariates" in keywords:
        assert_drawn_from(draws["coefficients"][:, 1], r.coefficients[1])


@pytest.mark.parametrize("method", ["full", "pooled"])
def test_studies_are_compared_through_the_coefficients_that_they_share(method):
    rows = table(np.random.default_rng(9), tau=0.05) | {"x": np.append([1, 1.2], np.arange(6.0))}
    r = po.meta(rows, **SINGLE, covariates="x", method=method)
    drawn = r.sample(4000, 0)["groups"]
    for a, b in (0, 1), (2, 7):
        assert_allclose(r.prob_greater(a, b), (drawn[:, a] > drawn[:, b]).mean(), atol=0.03)


def test_rows_of_a_known_study_join_it(tmp_path):
    rows = table(np.random.default_rng(2)) | {"g": list("abcdabce")}
    assert_grows(lambda rows: po.meta(rows, by="g", **MEANS), rows, 4, tmp_path)
    assert len(reloaded(po.meta(rows, by="g", **COUNTS), tmp_path).groups) == 5


def test_the_forest_shows_ratios():
    r = po.meta(table(np.random.default_rng(3)), **COUNTS, measure="rr", level=0.9)
    figure = r.describe().figures["forest"]()
    own, shrunken, pooled, new = (m for m in figure.marks if isinstance(m, Intervals))
    rows = table(np.random.default_rng(3))
    first = stats.contingency.relative_risk(*(int(rows[key][0]) for key in "ancm"))
    assert_allclose([own.low[0], own.high[0]], first.confidence_interval(0.9))
    assert_allclose([shrunken.low, shrunken.high], np.exp(r.posterior.interval(0.9)), rtol=1e-5)
    assert_allclose([*pooled.low, *pooled.high], r.pooled.interval(0.9), rtol=1e-5)
    assert_allclose([*new.low, *new.high], r.prediction_interval, rtol=1e-5)
    ax = r.plot(ax=pytest.importorskip("matplotlib.figure").Figure().add_subplot())
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "risk ratio")
    assert ax.texts[-2].get_text().startswith(f"{r.pooled.median():.2f} [")


def test_estimates_of_logs_can_be_shown_as_ratios():
    r = po.meta(estimate=[0.4, -0.1, 0.2], se=[0.1, 0.2, 0.3])
    figure = r.describe().figures["forest"](ratios=True)
    assert (figure.x.scale, figure.marks[0].value) == ("log", 1)
    assert_allclose(figure.marks[-2].centre, np.exp(r.mu.median()), rtol=1e-6)


def test_a_forest_of_many_keeps_its_names_and_extremes():
    rows = table(np.random.default_rng(4), 1000)
    figure = po.meta(rows, **ESTIMATES).describe().figures["forest"]()
    assert figure.y.rows[0] == str(rows["y"].argmax())
    assert figure.y.rows[-4:] == [str(rows["y"].argmin()), "", "Pooled", "New study"]
    assert "30 of 1,000" in figure.caption


@pytest.mark.parametrize(("y", "n"), [(1, 5), (2, 400), (30, 60), (59, 60), (10**7, 10**9)])
def test_a_count_s_tail_matches_a_sum(y, n):
    loc, sd = special.logit(y / n) + np.array([-0.8, -0.1, 0, 0.5, 1.5]), np.full(5, 0.4)
    z = np.linspace(-8, 8, 200_001)
    exact = stats.binom.cdf(y - 1, n, special.expit(loc[:, None] + 0.4 * z)) @ stats.norm.pdf(z)
    found = _less_than(np.array([[y]], float), np.array([[n - y]], float), loc, sd)
    assert_allclose(found, exact * (z[1] - z[0]), rtol=0.06)


def test_a_table_s_tail_without_an_effect_is_fisher_s():
    found = _less_than(np.array([[9.0], [40]]), np.array([[21.0], [4]]), np.zeros(1), np.zeros(1))
    fisher = stats.fisher_exact([[9, 21], [4, 40]], alternative="greater").pvalue
    assert_allclose(1 - found, fisher, rtol=0.02)


def flags(result):
    return {check.name for check in result.check().flags}


@pytest.mark.parametrize("keywords", [ESTIMATES, SINGLE], ids=["estimates", "proportions"])
def test_an_outlying_study_is_named(keywords):
    rows = table(np.random.default_rng(5), 25, 0.1)
    assert not flags(po.meta(rows, **keywords))
    rows["y"][7], rows["a"][7] = 4, rows["n"][7] * 0.8
    assert po.meta(rows, **keywords).check().table("outliers")["group"].to_list() == [7]


def test_unpublished_small_studies_are_noticed():
    rng = np.random.default_rng(6)
    se = rng.lognormal(-1.3, 0.7, 400)
    y = rng.normal(0, np.hypot(se, 0.05))
    published = (y > 1.3 * se) | (se < 0.12)
    assert "funnel" in po.meta(estimate=y[published], se=se[published]).check()["volume"].remedy


def test_two_clusters_break_the_shape():
    y = np.random.default_rng(7).normal(np.repeat([-1, 1], 60), 0.15)
    assert "shape" in flags(po.meta(estimate=y, se=np.full(120, 0.1)))


def test_a_finding_that_rests_on_a_small_tau_is_flagged():
    r = po.meta(estimate=[0.5, 0.1], se=[0.1, 0.1], prior="tau=half-normal(0.05)")
    assert "prior sensitivity" in flags(r)


def test_the_default_prior_on_a_ratio_s_tau_can_conflict():
    arms = {"control_successes": [100] * 8, "control_trials": [10**5] * 8, "trials": [10**5] * 8}
    r = po.meta(successes=[20, 50_000, 5, 9000, 100, 30_000, 3, 2], measure="rr", **arms)
    assert "tau" in r.check()["prior conflict"].finding
    assert "prior conflict" in flags(r)


def test_data_from_the_model_seldom_raise_a_flag():
    rng = np.random.default_rng(8)
    raised = [flags(po.meta(table(rng, 25), **ESTIMATES)) for _ in range(100)]
    assert sum(map(len, raised)) <= 6
