"""Each check fires on data made to break the model, and is quiet on data from it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import posterity as po


def linear(rng, fault=None, n=200, **options):
    x, noise = rng.normal(size=(n, 3)), rng.normal(size=n)
    faults = {
        "outliers": 7.0 * (np.arange(n) == 5),
        "curvature": 0.5 * x[:, 1] ** 2,
        "unequal variance": noise * np.expm1(0.6 * x[:, 2]),
        "shape": rng.exponential(2, n),
    }
    return options.pop("verb", po.regress)(x, x[:, 0] + noise + faults.get(fault, 0), **options)


def averaged(rng, fault=None, n=200):
    return linear(rng, fault, n, verb=po.average, prior="g")


def counts(rng, fault=None, n=300, family="poisson", **options):
    x = rng.normal(size=(n, 3))
    faults = {"curvature": -0.8 * x[:, 1] ** 2, "overdispersion": 0.6 * rng.normal(size=n)}
    eta = 1 + 0.5 * x[:, 0] + faults.get(fault, 0)
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.random(n) < special.expit(eta)
    y = y + 25 * (np.arange(n) == 5) * (fault == "outliers")
    return po.regress(x, y, family=family, **options)


def logistic(rng, fault=None, n=300):
    return counts(rng, fault, n, "logistic")


FAULTS = [
    *((linear, name) for name in ("outliers", "curvature", "unequal variance", "shape")),
    *((counts, name) for name in ("outliers", "curvature", "overdispersion")),
    (logistic, "curvature"),
    (averaged, "curvature"),
    (averaged, "outliers"),
]


@pytest.mark.parametrize(("model", "fault"), FAULTS)
def test_a_fault_is_flagged_with_its_remedy(model, fault):
    check = model(np.random.default_rng(0), fault).check()[fault]
    assert check.status == "flag"
    assert "=" in check.remedy
    assert {"outliers": "row 5", "curvature": "x1", "unequal variance": "x2"}.get(
        fault, ""
    ) in check.finding


@pytest.mark.parametrize("model", [linear, counts, logistic, averaged])
def test_data_from_the_model_seldom_raise_a_flag(model):
    rng = np.random.default_rng(1)
    assert sum(len(model(rng).check().flags) for _ in range(20)) <= 3


@pytest.mark.parametrize("model", [linear, counts])
def test_a_prior_that_the_data_contradict(model):
    wide, wrong = (
        model(np.random.default_rng(2), prior=prior).check()
        for prior in ("normal(0, 1)", "normal(-1, 0.02)")
    )
    assert wide["prior conflict"].status == wide["prior sensitivity"].status == "ok"
    assert wrong["prior conflict"].status == wrong["prior sensitivity"].status == "flag"


@pytest.mark.parametrize("noise", [0.5, po.InverseGamma(50, 10)])
def test_noise_that_the_data_contradict(noise):
    check = linear(np.random.default_rng(2), noise_variance=noise).check()["prior conflict"]
    assert "noise_variance=" in check.remedy


def test_one_level_with_more_noise():
    rng, g = np.random.default_rng(0), np.resize(list("abc"), 150)
    r = po.regress({"g": g, "y": rng.normal(size=150) * (1 + 2 * (g == "b"))}, "y ~ g")
    assert "changes with g" in r.check()["unequal variance"].finding


def test_an_outlier_is_found_beyond_the_sample():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    y[77_777] = 8
    assert "row 77777" in po.regress(x, y).check()["outliers"].finding


def test_a_term_that_only_one_prior_favours():
    x, y = np.split(np.random.default_rng(0).normal(size=(30, 16)), [15], axis=1)
    check = po.average(x, y[:, 0] + 0.6 * x[:, 0]).check()
    assert "x0 belongs" in check["prior sensitivity"].finding


@pytest.mark.parametrize("family", ["logistic", "poisson"])
def test_leave_one_out_for_counts_is_close_to_refitting(family):
    rng = np.random.default_rng(0)
    x, options = rng.normal(size=(60, 2)), {"family": family, "prior": "normal(0, 1)"}
    y = rng.poisson(np.exp(x[:, 0])).clip(0, 1 if family == "logistic" else None)
    refits = (po.regress(np.delete(x, i, 0), np.delete(y, i), **options) for i in range(60))
    predicted = [fit.predict(x[i])[0] for i, fit in enumerate(refits)]
    loo = po.regress(x, y, **options).loo()
    assert_allclose(
        loo.log_density, [p.logpmf(k) for p, k in zip(predicted, y, strict=True)], atol=0.05
    )
    assert_allclose(y - loo.residual, [p.mean() for p in predicted], rtol=0.05)
