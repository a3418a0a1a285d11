"""Each group shrinking toward its own expectation."""

import tracemalloc

import duckdb
import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po
from posterity.analyses.hierarchy.least_squares import LeastSquares
from posterity.analyses.hierarchy.responses import _power_sums
from support import EXAMPLES

BCG = pd.read_csv(EXAMPLES / "bcg.csv")
LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])[:, None]
OUTCOMES = {
    "rates": {"successes": "y", "trials": "n"},
    "counts": {"events": "y", "exposure": "n"},
    "estimates": {"estimate": "y", "se": "s"},
    "means": {"mean": "y", "sd": "s", "n": "n"},
}


def simulate(groups, size, seed=0):
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(3, 1, groups), np.arange(groups) % 3
    mean = special.expit(-3 + 0.5 * x + 0.3 * kind)
    rate, n = rng.beta(30 * mean, 30 * (1 - mean)), rng.integers(size, 3 * size, groups)
    columns = {"x": x, "kind": np.array(list("abc"))[kind], "n": n, "s": rng.uniform(2, 5, groups)}
    return pd.DataFrame(
        {"g": np.arange(groups), "y": rng.binomial(n, rate), "rate": rate, **columns}
    )


DATA = simulate(12, 20)


def test_normal_covariates_match_generalised_least_squares_on_a_grid_of_tau():
    r = po.shrink(
        BCG, estimate="log_rr", se="se", covariates="latitude", prior="tau=half-normal(1)"
    )
    x, y, v = np.c_[np.ones(13), BCG.latitude], BCG.log_rr.to_numpy(), BCG.se.to_numpy() ** 2
    tau = (np.arange(4000) + 0.5) / 1000
    w = 1 / (v + tau[:, None] ** 2)
    covariance = np.linalg.inv((w[:, None] * x.T) @ x)
    beta = np.matvec(covariance, (w * y) @ x)
    logs = (np.log(w) - w * (y - beta @ x.T) ** 2).sum(1) + np.linalg.slogdet(covariance)[1]
    weights = special.softmax(0.5 * (logs - tau**2))

    def check(distribution, rows, spread=0):
        sd = np.sqrt(np.vecdot(rows @ covariance, rows) + spread * tau[:, None] ** 2)
        found = weights @ stats.norm.cdf(distribution.ppf(LEVELS)[:, None], beta @ rows.T, sd)
        assert_allclose(found - LEVELS, 0, atol=1e-6)

    assert r.terms == ("Intercept", "latitude")
    check(r.coefficients, np.eye(2))
    check(r.expectation_at(latitude=[10, 70]), np.array([[1.0, 10], [1, 70]]))
    check(r.new_group_at(latitude=[10, 70]), np.array([[1.0, 10], [1, 70]]), spread=1)
    assert_allclose(r.posterior.mean(), weights @ (y + v * w * (beta @ x.T - y)), atol=1e-6)


def importance_sample(outcome, data, draws=40_000):
    """Weighted draws from the exact posterior of (intercept, slope, log concentration, rates)."""
    rng, y, n = np.random.default_rng(0), data.y.to_numpy(), data.n.to_numpy()
    x = stats.zscore(data.x.to_numpy())
    centre, spread = np.array([-1.5, 0, 4]), np.diag([0.3, 0.3, 4])
    for size in (4000, 4000, draws):
        proposal = stats.multivariate_t(centre, spread, df=4, seed=rng)
        points = proposal.rvs(size)
        t, slope, s = points.T
        c, eta = np.exp(np.clip(s, -10, 20))[:, None], np.clip(t + slope * x[:, None], -25, 25).T
        if outcome == "rates":
            a, b = c * special.expit(eta), c * special.expit(-eta)
            logs = stats.betabinom.logpmf(y, n, a, b).sum(1) + stats.logistic.logpdf(t)
        else:
            logs = stats.nbinom.logpmf(y, c, c / (c + n * np.exp(eta))).sum(1)
            logs += stats.norm.logpdf(t, np.log((y.sum() + 0.5) / n.sum()), 2)
        logs += stats.norm.logpdf(slope, 0, 2) + s - 1.5 * np.logaddexp(0, s) - np.log(2)
        logs -= proposal.logpdf(points)
        weights = special.softmax(logs)
        centre, spread = weights @ points, np.cov(points.T, aweights=weights)
    rates = (
        rng.beta(y + a, n - y + b)
        if outcome == "rates"
        else rng.gamma(y + c) / (n + c / np.exp(eta))
    )
    slope = slope / data.x.std(ddof=0)
    coefficients = np.c_[t - slope * data.x.mean(), slope]
    return weights, coefficients, c, rates, special.logsumexp(logs) - np.log(draws)


@pytest.mark.parametrize("outcome", ["rates", "counts"])
@pytest.mark.parametrize("size", [3, 40])
def test_the_laplace_step_is_within_its_stated_error(outcome, size):
    data = simulate(10, size)
    r = po.shrink(data, **OUTCOMES[outcome], covariates="x")
    weights, coefficients, c, rates, log_evidence = importance_sample(outcome, data)
    assert r.to_dict()["method"] == "laplace"
    assert r.error < 0.08
    pairs = (r.coefficients, coefficients), (r.hyper["concentration"], c), (r.posterior, rates)
    for distribution, draws in pairs:
        found = weights @ (draws <= distribution.ppf(LEVELS)[:, None])
        assert abs(found - LEVELS).max() < r.error
    assert r.prob_greater(0, 1) == pytest.approx(weights @ (rates[:, 0] > rates[:, 1]), abs=r.error)
    assert r.log_evidence == pytest.approx(log_evidence, abs=0.1)
    joint = r.posterior.sample(20_000, rng=1).sum(axis=1)
    assert joint.var() == pytest.approx(np.cov(rates.sum(axis=1), aweights=weights), rel=0.15)


def test_intervals_cover_simulated_rates():
    data = simulate(3000, 15)
    r = po.shrink(data, **OUTCOMES["rates"], covariates=["x", "kind"])
    low, high = r.posterior.interval(0.9)
    assert ((low < data.rate) & (data.rate < high)).mean() == pytest.approx(0.9, abs=0.02)
    assert (
        abs(r.coefficients.mean() - [-2.7, 0.5, -0.3, 0, 0.3]) < 3.5 * r.coefficients.std()
    ).all()
    assert r.hyper["concentration"].cdf(30) == pytest.approx(0.5, abs=0.499)


@pytest.mark.parametrize("outcome", ["rates", "counts"])
def test_ml2_is_where_the_likelihood_is_level(outcome):
    data = simulate(40, 40)
    r = po.shrink(data, **OUTCOMES[outcome], covariates="x", method="ml2")

    def log_likelihood(point):
        eta, c = point[0] + point[1] * data.x, np.exp(point[2])
        if outcome == "counts":
            return stats.nbinom.logpmf(data.y, c, c / (c + data.n * np.exp(eta))).sum()
        a, b = c * special.expit(eta), c * special.expit(-eta)
        return stats.betabinom.logpmf(data.y, data.n, a, b).sum()

    best = np.append(r.coefficients.mean(), np.log(r.hyper["concentration"].mean()))
    assert r.log_evidence == pytest.approx(log_likelihood(best))
    for step in 1e-5 * np.eye(3):
        assert abs(log_likelihood(best + step) - log_likelihood(best - step)) < 1e-8


def test_pooling_with_covariates_is_weighted_least_squares():
    r = po.shrink(BCG, estimate="log_rr", se="se", covariates="latitude", method="pooled")
    line = np.polyfit(BCG.latitude, BCG.log_rr, 1, w=1 / BCG.se)
    assert_allclose(r.posterior.mean(), np.polyval(line, BCG.latitude), atol=1e-9)


@pytest.mark.parametrize("a", [1e-9, 0.3, 7.0, 1e5, 1e15])
@pytest.mark.parametrize("count", [0, 1, 12, 10**9])
def test_power_sums_match_mpmath(a, count):
    with mpmath.workdps(50):
        near, far = mpmath.mpf(a), mpmath.mpf(a) + count
        first = near * (mpmath.psi(0, far) - mpmath.psi(0, near))
        second = near**2 * (mpmath.psi(1, near) - mpmath.psi(1, far))
    found = _power_sums(np.array([a]), np.array([float(count)]))
    assert_allclose(np.ravel(found), [float(first), float(second)], rtol=1e-7, atol=1e-15)


@settings(max_examples=12)
@given(
    st.sampled_from(list(OUTCOMES.values())),
    st.sampled_from([-1e-6, 1e7]),
    st.permutations("abc"),
    st.permutations(range(12)),
)
def test_units_level_names_and_row_order_change_nothing(outcome, unit, names, order):
    renamed = DATA.kind.map(dict(zip("abc", names, strict=True)))
    changed = DATA.assign(x=(DATA.x + 1000) * unit, kind=renamed).iloc[order]
    a, b = (po.shrink(d, by="g", **outcome, covariates=["x", "kind"]) for d in (DATA, changed))
    assert_allclose(a.posterior.interval(), b.posterior.interval(), rtol=1e-5)
    before, after = (dict(zip(r.terms, r.coefficients.mean(), strict=True)) for r in (a, b))
    assert before["x"] == pytest.approx(after["x"] * unit, rel=1e-6)
    assert before["kind[a]"] == pytest.approx(after[f"kind[{names[0]}]"], rel=1e-6)
    assert a.error == pytest.approx(b.error, rel=1e-3, abs=1e-6)


def test_every_source_gives_the_same_fit(tmp_path):
    rows = DATA.loc[DATA.index.repeat(500)].reset_index(drop=True)
    rows["y"] += np.random.default_rng(0).normal(0, 30, len(rows))
    rows.loc[3, "x"] = np.nan
    rows.to_csv(tmp_path / "a.csv", na_rep="NA")
    rows.to_csv(tmp_path / "b.csv", sep=";", decimal=",")
    rows.to_parquet(tmp_path / "c.parquet")
    arrays = {"log(x)": np.log(rows.x), "kind": rows.kind}
    expected = po.shrink(by=rows.g, value=rows.y, covariates=arrays).coefficients.mean()
    frames = [rows, pl.from_pandas(rows), pl.from_pandas(rows).lazy(), pa.table(rows)]
    for source in [*frames, duckdb.from_df(rows), *sorted(tmp_path.iterdir())]:
        read = {"decimal": ","} if getattr(source, "name", None) == "b.csv" else {}
        r = po.shrink(source, by="g", value="y", covariates=["log(x)", "kind"], **read)
        assert_allclose(r.coefficients.mean(), expected, rtol=1e-7)
        assert r.to_dict()["rows"] == {"read": 6000, "used": 5999}
        assert r.terms == ("Intercept", "log(x)", "kind[a]", "kind[b]", "kind[c]")


def test_without_labels_groups_stay_in_row_order():
    r = po.shrink(estimate=DATA.y, se=DATA.s, covariates=DATA[["x", "s"]].to_numpy())
    assert r.terms == ("Intercept", "x0", "x1")
    assert_allclose(r.table()["raw"], DATA.y)


def test_numbers_can_be_categories():
    data = DATA.assign(year=2000 + DATA.g % 2)
    marked = po.shrink(data, **OUTCOMES["estimates"], covariates="C(year)")
    typed = po.shrink(data.astype({"year": "category"}), **OUTCOMES["estimates"], covariates="year")
    assert marked.terms == typed.terms == ("Intercept", "year[2000]", "year[2001]")
    assert marked.new_group_at(year=2001).mean() == typed.new_group_at({"year": "2001"}).mean()


def test_a_new_group_at_the_average_is_the_plain_new_group():
    r = po.shrink(DATA, **OUTCOMES["rates"], covariates="x")
    assert_allclose(r.new_group_at(x=DATA.x.mean()).interval(), r.new_group.interval(), rtol=1e-5)


def test_a_level_without_successes_has_a_posterior_but_no_maximum():
    data = DATA.assign(y=DATA.y * (DATA.kind != "a"))
    r = po.shrink(data, **OUTCOMES["rates"], covariates="kind")
    assert r.posterior.mean()[::3].max() < 0.03
    assert "Laplace step is rough" in r.to_dict()["notes"][0]
    with pytest.raises(po.InputError, match="no maximum"):
        po.shrink(data, **OUTCOMES["rates"], covariates="kind", method="ml2")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariates": "one"}, "'one' is constant"),
        ({"covariates": "C(one)"}, "'one' is constant"),
        ({"covariates": "x,s,twice"}, "'twice' is collinear with 'x', so"),
        ({"covariates": "kind,is_a"}, "'is_a' is collinear with 'kind'"),
        ({"covariates": "C(g)"}, "With 12 groups.*at least 13"),
        ({"covariates": "x", "by": "kind"}, "'x' is both .* in group 'a'"),
        ({"covariates": "log(g)"}, "not a finite number where 'g' is 0"),
        ({"covariates": "log(kind)"}, "not a number"),
        ({"covariates": "x,x"}, "twice"),
        ({"covariates": "__import__('os')"}, "no column"),
        ({"covariates": "typo"}, "'3o'.*not a number.*C\\(typo\\)"),
        ({"covariates": "x", "method": "separate"}, "cannot use covariates"),
        ({"covariates": "x", "prior": "mean=uniform(0,0.5)"}, "point or a range"),
    ],
)
def test_bad_covariates_name_their_cause(keywords, message, tmp_path):
    typo = ["3o", *map(str, range(11))]
    data = DATA.assign(one=0.1, twice=2 * DATA.x + 1, is_a=1 * (DATA.kind == "a"), typo=typo)
    data.to_csv(tmp_path / "data.csv")
    with pytest.raises(po.InputError, match=message):
        po.shrink(tmp_path / "data.csv", **OUTCOMES["rates"], **keywords)


@pytest.mark.parametrize(
    ("covariates", "values", "message"),
    [
        ("x,kind", {"x": 1}, "'kind' has none"),
        ("x,kind", {"x": 1, "kind": "z"}, "No group has kind = 'z'"),
        ("x,kind", {"x": [1, 2], "kind": ["a"] * 3}, "lengths"),
        ("x", {"x": np.nan}, "none missing"),
        (None, {"x": 1}, "no covariates"),
    ],
)
def test_a_new_group_needs_known_covariates(covariates, values, message):
    r = po.shrink(DATA, **OUTCOMES["estimates"], covariates=covariates)
    with pytest.raises(po.InputError, match=message):
        r.new_group_at(**values)


@pytest.mark.parametrize("outcome", ["rates", "counts"])
def test_a_new_group_can_be_far_from_the_data_but_not_absurdly(outcome):
    r = po.shrink(DATA, **OUTCOMES[outcome], covariates="x")
    assert np.isfinite(r.new_group_at(x=[-60, -10, 15, 60]).interval()).all()
    with pytest.raises(po.InputError, match="far outside the data"):
        r.new_group_at(x=1e6)


def test_levels_that_look_alike_are_noted():
    r = po.shrink(DATA.replace({"kind": {"c": "A."}}), **OUTCOMES["estimates"], covariates="kind")
    assert "'A.' and 'a'" in r.to_dict()["notes"][0]


def test_many_columns_match_least_squares_in_memory_that_grows_with_the_design():
    rng = np.random.default_rng(0)
    x, y, v = rng.normal(size=(10_000, 40)), rng.normal(size=10_000), rng.lognormal(0, 2, 10_000)
    tracemalloc.start()
    summary = LeastSquares(x, y, v, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * x.nbytes
    fit, weighted = summary.at(np.zeros(1), np.zeros(1), integrated=True), x.T / (v + 1)
    covariance = np.linalg.inv(weighted @ x)
    assert_allclose(fit.covariance[0], covariance, atol=1e-14)
    assert_allclose(summary.first_fit + fit.mean[0], covariance @ weighted @ y, atol=1e-11)


def test_quantiles_invert_the_distribution_beside_one_rare_level():
    rng = np.random.default_rng(0)
    kind = np.array(["rare", *["a", "b"] * 400])
    y = rng.binomial(200, rng.beta(20, 60, len(kind)))
    groups = po.shrink(successes=y, trials=200, covariates={"kind": kind}).posterior
    assert_allclose(groups.cdf(np.array(groups.interval(0.9))) - [[0.05], [0.95]], 0, atol=1e-6)
