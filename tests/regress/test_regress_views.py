"""What the figures and the draws hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po
from keeping import reloaded
from posterity.render.figure import Area, Bars, Intervals, Line, Points
from support import EXAMPLES, marks

TOOTH, HALD = EXAMPLES / "toothgrowth.csv", EXAMPLES / "hald.csv"


def test_the_band_is_the_prediction_also_after_load(tmp_path):
    r = po.regress(TOOTH, "len ~ supp * dose + log(dose)")
    for fit, points in ((r, 1), (reloaded(r, tmp_path), 0)):
        outer, inner = marks(fit, "prediction", Area, along="dose", at={"supp": "VC"})
        new = {"dose": outer.x, "supp": "VC"}
        assert_allclose([outer.low, outer.high], r.predict(new).interval())
        assert_allclose([inner.low, inner.high], r.predict_mean(new).interval())
        assert len(marks(fit, "prediction", Points)) == points


def test_the_data_are_adjusted_to_the_others_averages():
    r, rows = po.regress(HALD, "Y ~ X1 + X2"), np.genfromtxt(HALD, delimiter=",", names=True)
    (points,) = marks(r, "prediction", Points, along="X1")
    assert_allclose(points.y, rows["Y"] - r["X2"].mean() * (rows["X2"] - rows["X2"].mean()))
    (bars,) = marks(r, "coefficients", Intervals)
    assert bars.centre[0] == pytest.approx(r["X1"].mean() * rows["X1"].std())


def test_a_factor_has_an_interval_for_each_level():
    r = po.regress(TOOTH, "len ~ supp + dose")
    (levels,) = marks(r, "prediction", Intervals, along="supp", at={"dose": 2})
    assert_allclose(levels.low, r.predict_mean({"supp": ["OJ", "VC"], "dose": 2}).ppf(0.025))


def test_residuals_are_the_classical_studentised_ones():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    (points,) = marks(po.regress(x, y, prior="flat"), "residuals", Points)
    rest = po.regress(x[1:], y[1:], prior="flat").predict(x[:1])[0]
    assert points.x[0] == pytest.approx(rest.mean())
    assert points.y[0] == pytest.approx(stats.norm.ppf(rest.cdf(y[0])), abs=2e-3)


def test_inclusion_and_size():
    r = po.average(HALD, "Y ~ .")
    assert_allclose(marks(r, "inclusion", Bars)[0].length, np.sort(r.inclusion)[::-1])
    prior, sizes = marks(r, "size", Line)
    assert_allclose([prior.y.mean(), sizes.x @ sizes.y], [0.2, r.inclusion.sum()])


@pytest.mark.parametrize(
    "fit",
    [
        lambda: po.regress(TOOTH, "len ~ 1"),
        lambda: po.regress(TOOTH, "len ~ supp:dose", method="ml2"),
        lambda: po.regress([[1, 2], [2, 5]], [1, 3]),
        lambda: po.regress([1, 2, 3], [1, 3, 2], noise_variance=[1, 2, 1]),
        lambda: po.regress(np.arange(12), np.arange(12)),
        lambda: po.regress(np.arange(12), np.arange(12) > 5, family="logistic"),
        lambda: po.regress(HALD, "X1 ~ 0 + X3", family="logistic", trials="X2"),
        lambda: po.regress(HALD, "X1 ~ X3", family="poisson"),
        lambda: po.average(TOOTH, "len ~ supp * dose"),
        lambda: po.evidence_by_degree(HALD, "Y ~ X1", cv=True),
        lambda: po.evidence_by_strength(HALD, "Y ~ ."),
    ],
)
def test_awkward_fits_have_every_figure_check_and_draw(fit):
    r = fit()
    assert all(make().marks for make in r.describe().figures.values())
    assert "n/a" not in repr(r.check())
    assert all(np.isfinite(draws).all() for draws in r.sample(50, rng=0).values())


@pytest.mark.parametrize("keywords", [{"along": "len"}, {"at": {"dose": 1}}, {"at": {"supp": "?"}}])
def test_a_bad_choice_is_named(keywords):
    with pytest.raises(po.InputError, match=r"along=|at="):
        marks(po.regress(TOOTH, "len ~ supp + dose"), "prediction", Area, **keywords)


@pytest.mark.parametrize("prior", ["ridge", "zs", "normal(0, 2)", "point(0) + normal(0, 2)"])
def test_draws_have_the_marginals_and_their_dependence(prior):
    r = po.regress(HALD, "Y ~ X1 + X2 + X4", prior=prior)
    draws = r.sample(20_000, rng=0)
    found = {"noise_variance": draws["noise_sd"] ** 2} | draws
    for name, hyper in r.hyper.items():
        assert stats.kstest(found[name], hyper.cdf).statistic < 0.015
    total = r.contrast([1, 7, 48, 30])
    assert stats.kstest(draws["coefficients"] @ [1, 7, 48, 30], total.cdf).statistic < 0.015
    gaps = abs(draws["coefficients"][:, 1] - r["X1"].mean())
    assert np.corrcoef(gaps, draws["noise_sd"])[0, 1] > 0.1


def test_an_average_draws_models_and_coefficients_together():
    r = po.average(HALD, "Y ~ .")
    draws, row = r.sample(20_000, rng=0), np.array([7, 26, 6, 60])
    assert np.array_equal(draws["included"], draws["coefficients"] != 0)
    assert_allclose(draws["included"].mean(axis=0), r.inclusion, atol=0.015)
    means = draws["intercept"] + draws["coefficients"] @ row
    assert stats.kstest(means, r.predict_mean(row)[0].cdf).statistic < 0.015


def test_a_lower_degree_draws_zeros():
    draws = po.evidence_by_degree(HALD, "Y ~ X3 + X2", 3).sample(500, rng=0)
    assert np.array_equal((draws["coefficients"][:, 1:4] != 0).sum(axis=1), draws["degree"])
    assert draws["coefficients"][:, 4].all()
