"""Posteriors of users' own likelihoods, against closed forms and SciPy's quadrature."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import posterity as po

LEVELS = np.array([0.001, 0.025, 0.3, 0.5, 0.975])
DATA = np.array([4.1, 5.3, 3.8, 6.0, 4.9, 5.5])


def assert_same(found, exact, error=1e-6):
    assert found.cdf(exact.ppf(LEVELS)) == pytest.approx(LEVELS, abs=error)


def coin(heads, tails):
    return lambda p: special.xlogy(heads, p) + special.xlog1py(tails, -p)


def normal(mean, sd):
    return stats.norm.logpdf(DATA, mean, sd).sum(axis=-1)


@pytest.mark.parametrize(
    ("heads", "tails", "a"), [(7, 13, 1), (0, 10, 0.5), (10, 0, 0.5), (3, 1e9, 1), (3e7, 7e7, 2)]
)
def test_coin_is_beta(heads, tails, a):
    fit = po.custom(coin(heads, tails), po.Beta(a, a))
    exact = stats.beta(a + heads, a + tails)
    assert_same(fit.posterior, exact)
    evidence = float(mpmath.log(mpmath.beta(a + heads, a + tails))) - special.betaln(a, a)
    assert abs(fit.log_evidence - evidence) <= max(fit.error, 1e-12) <= 1e-6
    assert fit.posterior.mean() == pytest.approx(exact.mean(), rel=1e-6)
    assert fit.mle == pytest.approx(heads / (heads + tails), abs=1e-3 * exact.std())
    mode = np.clip((a + heads - 1) / (2 * a + heads + tails - 2), 0, 1)
    assert fit.map == pytest.approx(mode, abs=1e-3 * exact.std())


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(-300, 300), st.floats(-7, 2), st.floats(-9, 9))
def test_narrow_and_far_out_in_any_units(distance, log_se, log_unit):
    unit = 10**log_unit
    y, se = distance * unit, 10**log_se * unit
    fit = po.custom(lambda m: stats.norm.logpdf(y, m, se), po.Normal(0, unit))
    share = unit**2 / (unit**2 + se**2)
    assert_same(fit.posterior, stats.norm(share * y, se * share**0.5))
    assert fit.log_evidence == pytest.approx(
        stats.norm.logpdf(y, 0, math.hypot(unit, se)), abs=1e-6
    )


@pytest.mark.parametrize("size", [2, 3])
def test_nearly_collinear_regression(size):
    x = np.vander(2000 + np.arange(12.0), 2)
    x = np.c_[x, np.cos(np.arange(12))][:, :size]
    y = x @ [0.5, -990, 2][:size] + np.sin(np.arange(12.0) ** 2)

    def log_likelihood(*b):
        return -0.5 * ((y - np.stack(b, axis=-1) @ x.T) ** 2).sum(axis=-1)

    fit = po.custom(log_likelihood, [po.Normal(0, 1000)] * size)
    cov = np.linalg.inv(x.T @ x + np.eye(size) / 1e6)
    mean = cov @ x.T @ y
    evidence = (
        log_likelihood(*mean) - 0.5 * mean @ mean / 1e6 + 0.5 * np.linalg.slogdet(cov / 1e6)[1]
    )
    assert fit.log_evidence == pytest.approx(evidence, abs=1e-6)
    for j in range(size):
        assert_same(fit.marginal(j), stats.norm(mean[j], cov[j, j] ** 0.5))
    assert fit.posterior.cov() == pytest.approx(cov, rel=1e-5)
    assert fit.map == pytest.approx(mean, rel=1e-5)
    assert fit.mle == pytest.approx(np.linalg.lstsq(x, y, rcond=None)[0], rel=1e-5)
    assert fit.laplace.log_evidence == pytest.approx(evidence, abs=1e-5)
    assert fit.laplace.posterior.cov() == pytest.approx(cov, rel=1e-4)


def test_reference_prior_gives_student_and_no_evidence():
    fit = po.custom(normal, {"mean": "flat", "sd": "log-flat"})
    exact = stats.t(5, DATA.mean(), stats.sem(DATA))
    assert_same(fit.marginal("mean"), exact)
    assert_same(
        fit.marginal("sd").transform(np.square, np.sqrt), stats.invgamma(2.5, scale=3 * DATA.var())
    )
    assert fit.marginal("mean").var() == pytest.approx(exact.var(), rel=1e-6)
    assert fit.mle == pytest.approx({"mean": DATA.mean(), "sd": DATA.std()}, rel=1e-6)
    assert fit.as_model().log_evidence is None
    with pytest.raises(po.InputError, match="improper"):
        _ = fit.log_evidence


def test_three_skewed_and_bounded_parameters():
    fit = po.custom(
        lambda p, rate, u: coin(1, 30)(p) + np.log(rate) - 4 * rate - 3 * u,
        [po.Beta(0.5, 0.5), po.Gamma(1, 1), po.Uniform(2, 5)],
    )
    assert_same(fit.marginal(0), stats.beta(1.5, 30.5))
    assert_same(fit.marginal(1), stats.gamma(2, scale=0.2))
    assert_same(fit.marginal(2), stats.truncexpon(9, 2, 1 / 3))
    evidence = special.beta(1.5, 30.5) / np.pi / 25 * (np.exp(-6) - np.exp(-15)) / 9
    assert abs(fit.log_evidence - np.log(evidence)) < fit.error < 1e-6
    assert fit.map == pytest.approx([0.5 / 30, 0.2, 2], rel=1e-6)
    with pytest.raises(po.InputError, match="edge"):
        _ = fit.laplace


def test_curved_ridge():
    fit = po.custom(lambda a, b: stats.norm.logpdf(b, a**2, 0.5), [po.Normal(0.5, 1), "flat"])
    assert_same(fit.marginal(0), stats.norm(0.5, 1))
    below = integrate.quad(lambda a: stats.norm.pdf(a, 0.5) * special.ndtr((1 - a**2) / 0.5), -4, 4)
    assert fit.marginal(1).cdf(1) == pytest.approx(below[0], abs=1e-6)
    draws = fit.posterior.sample(20_000, rng=1)
    assert stats.kstest(draws[:, 1] - draws[:, 0] ** 2, stats.norm(0, 0.5).cdf).pvalue > 0.01


@pytest.mark.parametrize("size", [1, 2, 3])
def test_two_distant_peaks_of_different_widths(size):
    peaks = [(0.3, -6.0, 0.05 if size == 1 else 0.2), (0.7, 9.0, 0.5)]

    def log_likelihood(*x):
        parts = [
            np.log(w) + sum(-0.5 * ((v - m) / s) ** 2 - np.log(s) for v in x) for w, m, s in peaks
        ]
        return np.logaddexp(*parts) - 0.5 * size * np.log(2 * np.pi)

    fit = po.custom(log_likelihood, [po.Normal(0, 10)] * size)
    masses = [w * stats.norm.pdf(m, 0, math.hypot(10, s)) ** size for w, m, s in peaks]
    assert fit.log_evidence == pytest.approx(np.log(sum(masses)), abs=1e-6)
    assert fit.marginal(0).cdf(0) == pytest.approx(masses[0] / sum(masses), abs=1e-6)
    assert fit.map == pytest.approx([-6] * size, abs=0.01)


def test_mirror_peaks_far_narrower_than_the_prior():
    fit = po.custom(lambda a: -0.5 * ((a * a - 4) / 1e-4) ** 2, po.Normal(1, 30))
    odds = stats.norm.pdf(-2, 1, 30) / stats.norm.pdf(2, 1, 30)
    assert fit.posterior.cdf(0) == pytest.approx(odds / (1 + odds), abs=1e-6)
    assert len(fit.posterior.hpd()) == 2


def test_cliff_and_heavy_tail():
    fit = po.custom(lambda top: -2 * math.log(top) if top >= 7 else -math.inf, "log-flat")
    assert_same(fit.posterior, stats.pareto(2, scale=7))
    assert fit.mle == pytest.approx(7)
    assert fit.posterior.mean() == pytest.approx(14, rel=1e-6)
    assert fit.posterior.var() == np.inf


def test_undefined_mean_is_not_reported():
    fit = po.custom(lambda x: 0 * x, po.StudentT(1, 0, 1))
    assert_same(fit.posterior, stats.cauchy())
    assert fit.to_dict()["tables"]["parameters"][0]["mean"] is None
    with pytest.raises(po.InputError, match="no single highest point"):
        _ = fit.mle


def test_error_is_honest_across_a_jump():
    prior = [po.Beta(2, 3), po.Beta(2, 3)]
    fit = po.custom(lambda a, b: np.where(a < b, 0, -np.inf), prior, tolerance=0.02)
    assert abs(fit.log_evidence - np.log(0.5)) < fit.error < 0.02
    assert fit.marginal(0).cdf(0.3) == pytest.approx(1 - stats.beta(2, 3).sf(0.3) ** 2, abs=0.02)


def test_select_weighs_it_against_a_conjugate_fit():
    own = po.custom(lambda p: stats.binom.logpmf(7, 20, p), po.Beta(2, 2))
    models = po.select({"own": own, "exact": po.binomial(7, 20, prior=po.Beta(2, 2))})
    assert models.probability["own"] == pytest.approx(0.5, abs=1e-7)


@pytest.mark.parametrize("count", [5, 7])
def test_every_way_of_writing_a_likelihood_agrees(count):
    y = np.arange(count) ** 0.5
    ways = [
        lambda m: -0.5 * np.sum((y - m) ** 2),
        lambda m: -0.5 * ((y - m) ** 2).sum(axis=-1),
        lambda m: -0.5 * ((y - m[:, None]) ** 2).sum(axis=1),
        lambda m: -0.5 * math.fsum((value - float(m)) ** 2 for value in y),
    ]
    for way in ways:
        assert_same(po.custom(way, "flat").posterior, stats.norm(y.mean(), count**-0.5))


def test_laplace_and_criteria_of_a_coin():
    fit = po.custom(coin(7, 13), po.Beta(1, 1), observations=20)
    sd, highest = (0.35 * 0.65 / 20) ** 0.5, coin(7, 13)(0.35)
    assert fit.laplace.posterior.std() == pytest.approx(sd, rel=1e-6)
    assert fit.laplace.log_evidence == pytest.approx(highest + np.log(sd * (2 * np.pi) ** 0.5))
    assert (fit.aic, fit.bic) == pytest.approx((highest - 1, highest - 0.5 * np.log(20)))
    assert fit.as_model().log_evidence == fit.log_evidence
    assert "quadrature" in repr(fit).lower()


def test_separated_data_have_a_posterior_but_no_mle():
    x = np.array([1.0, 2.0, 3.0])
    fit = po.custom(lambda b: -np.logaddexp(0, -b * x).sum(axis=-1), po.Normal(0, 2))
    assert fit.posterior.mean() > 1
    with pytest.raises(po.InputError, match="no single highest point"):
        _ = fit.mle


@pytest.mark.parametrize(
    ("log_likelihood", "prior", "message"),
    [
        (lambda s: np.log(s) - s, po.Normal(0, 1), "is nan at parameter = -"),
        (lambda s: math.log(s) - s, po.Normal(0, 1), "ValueError"),
        (lambda s: np.nan, po.Normal(0, 1), "is nan"),
        (lambda s: -np.inf, po.Normal(0, 1), "impossible"),
        (lambda m: -((DATA - m) ** 2), po.Normal(0, 1), r"shape \(6,\)"),
        (lambda m: None, po.Normal(0, 1), "must return a number"),
        (lambda m: 0, [po.Normal(0, 1)] * 2, "one argument for each"),
        (lambda a, b: 0, {"a": po.Normal(0, 1), "c": po.Normal(0, 1)}, "lambda a, c"),
        (lambda *x: 0, [po.Normal(0, 1)] * 4, "1 to 3"),
        (lambda m: 0, po.Point(1), "with a density"),
        (lambda m: 0, po.Normal([0, 1], 1), "batch"),
        (lambda rate: -3 * rate, "log-flat", "improper"),
        (lambda m: m**2, po.Normal(0, 1), "improper"),
        (lambda a, b: -((a + b) ** 2), ["flat", "flat"], "improper"),
    ],
)
def test_bad_input_is_named(log_likelihood, prior, message):
    with pytest.raises(po.InputError, match=message):
        po.custom(log_likelihood, prior)


def test_the_climb_does_not_leap_from_one_peak_to_another():
    centres, sds = np.array([3.31387335, -1.86470392]), np.array([0.19085046, 0.33267052])
    fit = po.custom(
        lambda x: special.logsumexp(stats.norm.logpdf(x[..., None], centres, sds), axis=-1),
        po.Normal(0, 5),
    )
    evidence = stats.norm.pdf(centres, 0, np.hypot(sds, 5)).sum()
    assert fit.log_evidence == pytest.approx(np.log(evidence), abs=1e-6)
