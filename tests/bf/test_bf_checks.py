"""Each check fires on data made to break the model, and stays quiet on data from it."""

import numpy as np
import pytest
from scipy import stats

import posterity as po

N = 60
CELLS = {"a": np.arange(N) % 2, "b": np.arange(N) // 2 % 3, "id": np.arange(N) // 6}
ARMS = np.arange(N) % 2


def anova(y, **keywords):
    return po.bf.anova(CELLS | {"y": y}, "y ~ b", **keywords)


def spoiled(rng):
    return rng.normal(size=N) + 8 * (np.arange(N) == 7)


def subjects(rng):
    return 5 * rng.normal(size=10)[CELLS["id"]]


SOUND = {
    "t": lambda rng: po.bf.ttest(rng.normal(0.707 * rng.standard_cauchy(), 1, N)),
    "t, null": lambda rng: po.bf.ttest(rng.normal(size=N), alternative="greater"),
    "t, pooled": lambda rng: po.bf.ttest(*rng.normal(size=(2, 12)), equal_var=True),
    "correlation": lambda rng: po.bf.correlation(*rng.normal(size=(2, N))),
    "proportion": lambda rng: po.bf.proportion(rng.binomial(N, rng.random()), N),
    "proportions": lambda rng: po.bf.proportions(rng.binomial(9, rng.random(), N), 9, by=ARMS),
    "rates": lambda rng: po.bf.rates(rng.poisson(0.3, N), by=ARMS),
    "multinomial": lambda rng: po.bf.multinomial(rng.multinomial(N, rng.dirichlet([1] * 5))),
    "anova": lambda rng: anova(rng.normal(size=N)),
    "repeated": lambda rng: anova(rng.normal(size=N) + subjects(rng), subject="id"),
}
BROKEN = [
    ("prior sensitivity", lambda rng: po.bf.ttest(t=2.85, n=300)),
    ("prior sensitivity", lambda rng: po.bf.ttest(t=rng.normal(2.85, 0.05, 99), n=300)),
    ("prior conflict", lambda rng: po.bf.ttest(rng.normal(-1, 1, N), prior="normal(0.4, 0.1)")),
    ("prior conflict", lambda rng: po.bf.ttest(rng.normal(-1, 1, N), alternative="greater")),
    ("prior conflict", lambda rng: po.bf.correlation(r=0.9, n=N, kappa=0.02)),
    ("prior conflict", lambda rng: po.bf.proportion(rng.binomial(N, 0.1), N, prior="beta(40,10)")),
    ("prior conflict", lambda rng: po.bf.multinomial([90, 5, 5], concentration=50)),
    ("prior conflict", lambda rng: anova(rng.normal(size=N) + 30 * CELLS["b"], scale=0.01)),
    ("outliers", lambda rng: po.bf.ttest(spoiled(rng))),
    ("outliers", lambda rng: po.bf.correlation(spoiled(rng), rng.normal(size=N))),
    ("outliers", lambda rng: anova(spoiled(rng))),
    ("outliers", lambda rng: anova(spoiled(rng) + subjects(rng), subject="id")),
    ("shape", lambda rng: po.bf.ttest(rng.lognormal(size=N))),
    ("shape", lambda rng: anova(rng.lognormal(size=N))),
    (
        "unequal variance",
        lambda rng: po.bf.ttest(*rng.normal(0, [1, 3], (30, 2)).T, equal_var=True),
    ),
    ("unequal variance", lambda rng: anova(rng.normal(size=N) * 2.0 ** CELLS["b"])),
    (
        "overdispersion",
        lambda rng: po.bf.rates(rng.negative_binomial(2, 0.2, N), by=ARMS, dispersion=1),
    ),
    (
        "overdispersion",
        lambda rng: po.bf.proportions(rng.integers(10, size=N), 9, by=ARMS, dispersion=1),
    ),
]


@pytest.mark.parametrize("name", SOUND)
def test_data_from_the_model_pass(name):
    rng = np.random.default_rng(1)
    assert sum(len(SOUND[name](rng).check().flags) for _ in range(10)) <= 1


@pytest.mark.parametrize(("name", "test"), BROKEN)
def test_each_check_fires_with_a_remedy(name, test):
    check = test(np.random.default_rng(2)).check()[name]
    assert (check.status, bool(check.remedy)) == ("flag", True)


def test_an_outlier_is_named_with_the_chance_that_a_refit_without_it_gives():
    y = np.random.default_rng(3).normal(size=N) + 5 * (np.arange(N) == 7)
    x = np.eye(3)[CELLS["b"]]
    others, own = np.arange(N) != 7, CELLS["b"] == CELLS["b"][7]
    squares = np.linalg.lstsq(x[others], y[others])[1][0]
    t = (y[7] - y[others & own].mean()) / np.sqrt(squares / (N - 4) * (1 + 1 / (own.sum() - 1)))
    finding = anova(y).check()["outliers"].finding
    assert "in row 7 " in finding
    stated = float(finding.partition("probability ")[2].partition("%")[0])
    assert stated == pytest.approx(100 * N * 2 * stats.t(N - 4).sf(abs(t)), rel=0.3)


def test_variances_are_flagged_where_bartlett_rejects():
    rng = np.random.default_rng(4)
    for ratio in np.linspace(1.5, 2.5, 12):
        x, y = rng.normal(size=20), ratio * rng.normal(size=25)
        flagged = po.bf.ttest(x, y, equal_var=True).check()["unequal variance"].status == "flag"
        assert flagged == (stats.bartlett(x, y).pvalue < 0.01)


def test_draws_follow_the_posterior():
    result = po.bf.ttest(t=[2.5, -1], n=30)
    draws = result.sample(2000, 0)["effect"]
    assert stats.kstest(result.posterior.cdf(draws).ravel(), "uniform").pvalue > 0.01
    effects = anova(spoiled(np.random.default_rng(0))).sample(50, 0)["effect"]
    assert effects.sum(axis=1) == pytest.approx(np.zeros(50))
    shares = po.bf.multinomial(by=list("bbb"), shares={"b": 1, "a": 1}).to_arviz(2000, 0).posterior
    assert shares["shares"].sel(category="b").mean() == pytest.approx(0.8, abs=0.02)


def test_figures_show_the_factors_of_separate_tests():
    x = np.random.default_rng(5).normal(0.5, 1, 20)
    figures = po.bf.ttest({"gain": x}, "gain").describe().figures
    assert list(figures) == ["posterior", "widths", "sequence"]
    assert figures["posterior"]().x.label == "δ of gain (in sds)"
    curve = figures["widths"]().marks[2]
    assert curve.y == pytest.approx([po.bf.ttest(x, scale=scale).bf for scale in curve.x])
    curve = figures["sequence"]().marks[2]
    assert curve.y == pytest.approx([po.bf.ttest(x[: int(k)]).bf for k in curve.x])
