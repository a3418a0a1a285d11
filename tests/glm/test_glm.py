"""Logistic and Poisson regression against exact integrals, scikit-learn and R."""

import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import posterity as po
from posterity.analyses.glm import likelihood
from posterity.render.json import schema
from support import EXAMPLES, invoke

FAMILIES = pytest.mark.parametrize("family", ["logistic", "poisson"])
SEPARATED = {"x": [-3.0, -2, -1, 1, 2, 3], "y": [0, 0, 0, 1, 1, 1]}


def sample(family, n=80, p=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    eta = 0.8 * x[:, 0] - 0.3
    y = rng.binomial(1, special.expit(eta)) if family == "logistic" else rng.poisson(np.exp(eta))
    return x * np.arange(1, p + 1) + 2, y


def log_likelihood(family, eta, y):
    if family == "logistic":
        return (y * eta - np.logaddexp(0, eta)).sum(axis=-1)
    return (y * eta - np.exp(eta) - special.gammaln(y + 1)).sum(axis=-1)


@FAMILIES
def test_a_fixed_strength_is_weight_decay(family):
    x, y = sample(family)
    r = po.regress(x, y, family=family, strength=4, standardize=False)
    options = {"solver": "newton-cholesky", "tol": 1e-12}
    has_alpha = "alpha" in LogisticRegression().get_params()  # it replaces C from version 1.10
    peer = LogisticRegression(**({"alpha": 4} if has_alpha else {"C": 1 / 4}), **options)
    peer = (peer if family == "logistic" else PoissonRegressor(alpha=4 / 80, **options)).fit(x, y)
    assert_allclose(r.map, np.append(peer.intercept_, peer.coef_), atol=1e-8)
    assert r.method == "laplace"


def test_a_flat_prior_gives_the_classical_fit():
    """Dobson's (1990) trial, the example of R's glm."""
    table = {
        "y": [18, 17, 15, 20, 10, 20, 25, 13, 12],
        "o": list("abc") * 3,
        "t": sorted("uvw" * 3),
    }
    r = po.regress(table, "y ~ o + t", family="poisson", prior="flat")
    gap = r.contrast({"o[b]": 1, "o[a]": -1})
    # The rates are ratios of the margins 63 and 40.
    assert_allclose([gap.mean(), gap.std()], [np.log(40 / 63), np.sqrt(1 / 40 + 1 / 63)], rtol=1e-6)
    assert -2 * r.aic == pytest.approx(56.761, abs=5e-4)
    assert not r.separated
    with pytest.raises(po.InputError, match="does not exist"):
        _ = r.log_evidence


@FAMILIES
def test_the_evidence_is_laplace_s_under_a_prior_in_the_data_s_units(family):
    (x, y), prior = sample(family), stats.multivariate_normal([0.5, 0, -0.2, 0], np.eye(4) + 0.5)
    r = po.regress(x, y, family=family, prior=po.MvNormal(prior.mean, prior.cov))
    columns = np.c_[np.ones(len(y)), x]
    peak = optimize.minimize(
        lambda w: -log_likelihood(family, columns @ w, y) - prior.logpdf(w), np.zeros(4), tol=1e-9
    )
    eta = columns @ peak.x
    curvature = np.exp(eta) if family == "poisson" else special.expit(eta) * special.expit(-eta)
    cov = np.linalg.inv(columns.T * curvature @ columns + np.linalg.inv(prior.cov))
    assert_allclose(r.map, peak.x, atol=1e-5)
    assert_allclose(r.posterior.cov(), cov, atol=1e-6)
    expected = 0.5 * np.linalg.slogdet(2 * np.pi * cov)[1] - peak.fun
    assert r.log_evidence == pytest.approx(expected, abs=1e-5)


def errors_of(r, x, y):
    """In probabilities and the evidence. By the default prior the slope is a product of normals."""
    step, reach = (0.02, 2) if len(y) > 10 else (0.1, 15)
    level, slope = np.arange(-reach, reach, step), np.arange(-2 * reach, 2 * reach, 0.01) + 0.005
    z = (x - x.mean()) / x.std()
    logs = np.array([log_likelihood(r.family, a + slope[:, None] * z, y) for a in level])
    mass = np.exp(logs) * special.k0(abs(slope) / 2.5) / (2.5 * np.pi) * step * 0.01
    levels = r.predict_link([x.mean()]).cdf(level + step / 2)
    slopes = r.coefficients[1].cdf((slope + 0.005) / x.std())
    gaps = [cdf - mass.sum(axis).cumsum() / mass.sum() for axis, cdf in enumerate([slopes, levels])]
    return abs(np.concatenate(gaps)).max(), r.log_evidence - np.log(mass.sum())


@FAMILIES
@pytest.mark.parametrize("n", [40, 200])
def test_the_stated_error_covers_the_exact_posterior(family, n):
    x, y = sample(family, n, 1, seed=n)
    r = po.regress(x, y, family=family)
    in_probability, in_evidence = errors_of(r, x[:, 0], y)
    assert r.error / 10 < in_probability < r.error < 4 / n**0.5
    assert abs(in_evidence) < 2 / n


def test_complete_separation_stays_finite_and_is_noted():
    r = po.regress(SEPARATED, "y ~ x", family="logistic")
    in_probability, in_evidence = errors_of(r, *map(np.array, SEPARATED.values()))
    assert in_probability < r.error
    assert abs(in_evidence) < 0.3
    assert np.isfinite([*r.coefficients.mean(), *r.coefficients.std()]).all()
    assert r.separated
    assert r.log_likelihood == pytest.approx(0, abs=1e-6)
    assert "separate" in repr(r)
    with pytest.raises(po.InputError, match="separate the outcomes"):
        po.regress(SEPARATED, "y ~ x", family="logistic", prior="flat")


@pytest.mark.parametrize(("n", "p"), [(2000, 2), (30, 60)])
def test_separation_with_many_rows_or_more_columns_than_rows(n, p):
    x = np.random.default_rng(1).normal(size=(n, p))
    r = po.regress(x, x[:, 0] > 0, family="logistic")
    assert r.separated
    assert r.map[1] == abs(r.map).max() < 100


def test_a_level_without_events_is_separation_and_collinearity_is_not():
    table = {"y": [0, 0, 0, 3, 1, 4], "g": list("aaabbb"), "x": [1, 2, 3, 1, 2, 3]}
    assert po.regress(table, "y ~ g", family="poisson").separated
    r = po.regress(table | {"twice": [2, 4, 6] * 2}, "y ~ x + twice", family="poisson")
    assert not r.separated
    assert r.aic == pytest.approx(po.regress(table, "y ~ x", family="poisson").aic)


def test_trials_weights_and_single_rows_agree():
    x, k, n = np.array([0.0, 1, 2, 4]), np.array([1, 4, 6, 9]), np.array([8, 10, 9, 10])
    both, times = {"x": np.tile(x, 2), "y": np.repeat([1, 0], 4)}, np.append(k, n - k)
    single = {name: values.repeat(times) for name, values in both.items()}
    grouped = po.regress({"x": x, "y": k, "n": n}, "y ~ .", family="logistic", trials="n")
    constant = np.log(special.comb(n, k)).sum()
    for table, weights in ((both, times), (single, None)):
        r = po.regress(table, "y ~ x", family="logistic", weights=weights)
        assert_allclose(r.coefficients.interval(), grouped.coefficients.interval(), atol=1e-6)
        assert r.log_evidence + constant == pytest.approx(grouped.log_evidence)
        assert r.bic + constant == pytest.approx(grouped.bic)


def test_the_unit_of_exposure_moves_only_the_intercept():
    (x, y), hours = sample("poisson"), np.linspace(1, 3, 80)
    r, s = (po.regress(x, y, family="poisson", exposure=hours * unit) for unit in (1, 3600))
    assert_allclose(r.map - s.map, [np.log(3600), 0, 0, 0], atol=1e-7)
    assert r.log_bf == pytest.approx(s.log_bf)
    null = po.regress({"y": y}, "y ~ 1", family="poisson", exposure=hours)
    assert null.map[0] == pytest.approx(np.log(y.sum() / hours.sum()))
    assert po.select({"all": r, "none": null}).log_bf("all", "none") == pytest.approx(r.log_bf)


@FAMILIES
@settings(max_examples=5)
@given(seed=st.integers(0, 999))
def test_order_units_and_updates_change_nothing(family, seed):
    x, y = sample(family, seed=seed)
    rows, units = np.random.default_rng(seed).permutation(80), np.array([1e9, 1e-9, 1.0])
    moved = x[rows] * units + [0, 0, 1e8]
    r = po.regress(x, y, family=family)
    s = po.regress(moved[:50], y[rows[:50]], family=family).update(moved[50:], y[rows[50:]])
    assert_allclose(s.coefficients[1:].ppf(0.9) * units, r.coefficients[1:].ppf(0.9), atol=1e-5)
    assert_allclose(s.predict(moved[:3]).mean(), r.predict(x[rows[:3]]).mean(), rtol=1e-5)


@FAMILIES
def test_rows_shared_among_threads_give_the_same(family, monkeypatch):
    x, y = sample(family, 3000)
    whole = po.regress(x, y, family=family)
    monkeypatch.setattr(likelihood, "_PIECE_CELLS", 1)
    shared = po.regress(x, y, family=family)
    assert_allclose(shared.coefficients.interval(), whole.coefficients.interval(), atol=1e-8)
    assert shared.log_evidence == pytest.approx(whole.log_evidence, abs=1e-6)


def test_a_file_that_is_read_at_every_step_gives_the_same(monkeypatch):
    def fit():
        path = EXAMPLES / "uscrime.csv"
        return po.regress(path, "So ~ Ed + NW", family="logistic", strength=1)

    held = fit()
    monkeypatch.setattr(likelihood, "_HELD_CELLS", 0)
    assert_allclose(fit().map, held.map, rtol=1e-12)


@pytest.mark.parametrize(
    ("family", "size"),
    [("logistic", {}), ("logistic", {"trials": 50}), ("poisson", {"exposure": 9})],
)
def test_predictions_average_over_the_posterior(family, size):
    x, y = sample(family, n=25)
    r, new, n = po.regress(x, y, family=family), [[2, 2, 2], [6, -5, 12]], max([1, *size.values()])
    for row, count in enumerate([0, n]):
        eta = r.predict_link(new)[row]
        grid = np.linspace(*eta.interval(1 - 1e-12), 2001)
        given = stats.binom(n, special.expit(grid))
        given = given if family == "logistic" else stats.poisson(n * np.exp(grid))
        expected = integrate.trapezoid(given.pmf(count) * eta.pdf(grid), grid)
        assert r.predict(new, **size)[row].pmf(count) == pytest.approx(expected, abs=1e-6)
    assert_allclose(r.predict(new, **size).mean(), n * r.predict_mean(new).mean(), rtol=1e-4)
    listed = r.predictions(new).to_dict()["tables"]["predictions"]
    assert_allclose([row["mean"] for row in listed], r.predict_mean(new).mean(), rtol=1e-4)


def test_overdispersion_is_noted():
    x, y = sample("poisson", n=200)
    assert "too narrow" not in repr(po.regress(x, y, family="poisson"))
    assert "too narrow" in repr(po.regress(x, 5 * y, family="poisson"))


def test_the_command_takes_labels_and_trials():
    def run(name, *arguments):
        command = ["regress", str(EXAMPLES / name), *arguments, "--family", "logistic", "--json"]
        printed = json.loads(invoke(command).stdout, parse_constant=pytest.fail)
        jsonschema.validate(printed, schema())
        return printed

    assert "supp = VC" in run("toothgrowth.csv", "supp ~ len")["model"]
    printed = run("cancer.csv", "deaths ~ 1", "--trials", "at_risk")
    exact = special.digamma(71) - special.digamma(71478 - 71)  # the mean logit of a Beta
    assert printed["tables"]["coefficients"][0]["mean"] == pytest.approx(exact, abs=2e-5)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, 2], {}, "'y' is 2.* needs 0 or 1"),
        ([0, 1, 0.5], {"family": "poisson"}, "'y' is 0.5.* whole number"),
        ([0, 1, -1], {"family": "poisson"}, "'y' is -1"),
        ([0, 1, 4], {"trials": [3, 3, 3]}, "'y' is 4.* with 3 for trials"),
        ([0, 1, 4], {"family": "poisson", "exposure": [0, 1, 0]}, "exposure= is 0.* 'y' is 4"),
        ([0, 1, 1], {"trials": [3, 3]}, "trials= has 2 values"),
        ([0, 1, 1], {"trials": "n"}, "trials"),
        ([0, 1, 1], {"exposure": "x"}, "exposure= does not apply"),
        ([0, 1, 1], {"family": "normal", "trials": "x"}, "needs family='logistic'"),
        ([1, 1, 1], {}, "same outcome in every row"),
        (["a", "b", "c"], {}, "3 different labels"),
        ([0, 1, 1], {"family": "probit"}, "Choose from normal, logistic, poisson"),
        ([0, 1, 1], {"family": "binomial"}, "Use family='logistic'"),
        ([0, 1, 1], {"prior": "zs"}, "must be ridge, flat"),
        ([0, 1, 1], {"noise_variance": 1}, "noise_variance= does not apply"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(po.InputError, match=message):
        po.regress({"x": [1, 2, 4], "y": y}, "y ~ x", **{"family": "logistic"} | options)


@FAMILIES
@pytest.mark.parametrize("rows", [5, 30])
def test_counts_from_one_to_a_trillion_that_fit_badly(family, rows):
    rng = np.random.default_rng(rows)
    x, size = rng.normal(size=(rows, 6)), np.logspace(0, 12, rows).round()
    y = rng.binomial(size.astype(int), rng.beta(0.3, 0.3, rows))
    r = po.regress(x, y, family=family, **{"trials" if family == "logistic" else "exposure": size})
    assert r.coefficients.weights.sum(axis=-1) == pytest.approx(1, abs=1e-12)
    assert all(row["low"] < row["high"] for row in r.to_dict()["tables"]["coefficients"])
    assert r.loo().rmse > 0
