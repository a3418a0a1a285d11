"""Scores, information and Jeffreys priors, against their textbook forms."""

import numpy as np
import pytest
from scipy import special, stats

import posterity as po

LEVELS = np.array([0.001, 0.1, 0.5, 0.8, 0.999])
POSITIVE, REAL = (0, np.inf), (-np.inf, np.inf)
COIN = po.SamplingModel(lambda p: po.Binomial(1, p), (0, 1))
NORMAL = po.SamplingModel(po.Normal, {"mean": REAL, "sd": POSITIVE})


def test_coin():
    tosses = [1] * 3 + [0] * 7
    assert COIN.score(tosses, 0.2) == pytest.approx(3 / 0.2 - 7 / 0.8, rel=1e-8)
    assert COIN.observed_information(tosses, 0.2) == pytest.approx(3 / 0.04 + 7 / 0.64, rel=1e-7)
    assert COIN.fisher_information(1e-9) == pytest.approx(1e9, rel=1e-7)
    assert COIN.jeffreys().cdf(stats.beta(0.5, 0.5).ppf(LEVELS)) == pytest.approx(LEVELS, abs=1e-6)
    fit = COIN.fit(tosses)
    assert fit.posterior.cdf(stats.beta(3.5, 7.5).ppf(LEVELS)) == pytest.approx(LEVELS, abs=1e-6)
    assert fit.log_evidence == pytest.approx(special.betaln(3.5, 7.5) - np.log(np.pi), abs=1e-6)


@pytest.mark.parametrize(
    ("rate", "inverse", "support"),
    [
        (special.expit, special.logit, REAL),
        (special.ndtr, special.ndtri, REAL),
        (lambda odds: odds / (1 + odds), lambda p: p / (1 - p), POSITIVE),
        (lambda percent: percent / 100, lambda p: 100 * p, (0, 100)),
    ],
)
def test_jeffreys_is_invariant(rate, inverse, support):
    prior = po.SamplingModel(lambda x: po.Binomial(1, rate(x)), support).jeffreys()
    assert prior.cdf(inverse(stats.beta(0.5, 0.5).ppf(LEVELS))) == pytest.approx(LEVELS, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_normal_in_any_units(unit):
    at, y = {"sd": 2 * unit, "mean": 5 * unit}, np.array([4.0, 9.0]) * unit
    assert NORMAL.fisher_information(at) * unit**2 == pytest.approx(np.diag([0.25, 0.5]), abs=1e-7)
    assert NORMAL.score(y, at) * unit == pytest.approx([3 / 4, 17 / 8 - 1], rel=1e-7)
    observed = np.array([[0.5, 0.75], [0.75, 51 / 16 - 0.5]])
    assert NORMAL.observed_information(y, at) * unit**2 == pytest.approx(observed, rel=1e-6)


def test_gamma_cauchy_and_regression():
    gamma = po.SamplingModel(po.Gamma, [POSITIVE, POSITIVE])
    exact = np.array([[special.polygamma(1, 3), -0.5], [-0.5, 0.75]])
    assert gamma.fisher_information([3, 2]) == pytest.approx(exact, rel=1e-7)
    assert po.SamplingModel(lambda m: po.StudentT(1, m, 1)).fisher_information(3) == pytest.approx(
        0.5
    )
    x = np.array([1.0, 2.0, 5.0])
    line = po.SamplingModel(lambda a, b: po.Normal(a + b * x, 1), [REAL, REAL])
    assert line.fisher_information([0, 1]) == pytest.approx(np.array([[3, 8], [8, 30]]))


def test_improper_jeffreys_priors_give_the_known_posteriors():
    counts = po.SamplingModel(po.Poisson, POSITIVE)
    assert not counts.jeffreys().proper
    exact = stats.gamma(9.5, scale=1 / 3)
    assert counts.fit([2, 3, 4]).posterior.cdf(exact.ppf(LEVELS)) == pytest.approx(LEVELS, abs=1e-6)
    y = np.sin(np.arange(20.0))
    exact = stats.t(20, y.mean(), y.std() / 20**0.5)  # the prior is 1/sd²
    assert NORMAL.fit(y).marginal("mean").cdf(exact.ppf(LEVELS)) == pytest.approx(LEVELS, abs=1e-6)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: COIN.fisher_information(1), "strictly inside"),
        (lambda: COIN.score([2], 0.5), "data are possible"),
        (lambda: NORMAL.fisher_information(1), "mean, sd"),
        (lambda: po.SamplingModel(lambda p: p).fisher_information(1), "must return"),
        (lambda: po.SamplingModel(po.Poisson, (1, 0)), "low, high"),
        (lambda: po.SamplingModel(lambda t: po.Uniform(0, t), POSITIVE).jeffreys(), "range"),
        (
            lambda: po.SamplingModel(lambda a, b: po.Normal(a + b, 1), [REAL] * 2).jeffreys(),
            "singular",
        ),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(po.InputError, match=message):
        attempt()
