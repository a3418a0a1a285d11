"""What must hold for every univariate distribution."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po

WITH_SCIPY_TWIN = [
    (po.Beta(3, 9), stats.beta(3, 9)),
    (po.Beta(0.6, 0.7), stats.beta(0.6, 0.7)),
    (po.Beta(1, 1), stats.uniform()),
    (po.Beta(59, 1), stats.beta(59, 1)),
    (po.Beta(0.5, 37.5), stats.beta(0.5, 37.5)),
    (po.Beta(1.01, 4), stats.beta(1.01, 4)),
    (po.Beta(3e4, 5e4), stats.beta(3e4, 5e4)),
    (po.Gamma(0.4, 3), stats.gamma(0.4, scale=1 / 3)),
    (po.Gamma(16, 15174), stats.gamma(16, scale=1 / 15174)),
    (po.InverseGamma(4.5, 2), stats.invgamma(4.5, scale=2)),
    (po.InverseGamma(0.7, 2), stats.invgamma(0.7, scale=2)),
    (po.Normal(-3, 0.2), stats.norm(-3, 0.2)),
    (po.StudentT(5, 1, 2), stats.t(5, 1, 2)),
    (po.StudentT(1.5, 0, 1e-3), stats.t(1.5, 0, 1e-3)),
    (po.HalfNormal(0.5), stats.halfnorm(scale=0.5)),
    (po.HalfCauchy(2), stats.halfcauchy(scale=2)),
    (po.Uniform(-1, 3), stats.uniform(-1, 4)),
    (po.Exponential(3), stats.expon(scale=1 / 3)),
    (po.Lomax(3.5, 2), stats.lomax(3.5, scale=2)),
    (po.Normal(1, 0.7).transform("exp"), stats.lognorm(0.7, scale=np.e)),
    (po.Gamma(2.5, 1).transform("log"), stats.loggamma(2.5)),
    (po.Beta(1, 1).transform("logit"), stats.logistic()),
    (po.Uniform(0, 1).transform("logit"), stats.logistic()),
    (po.Uniform(0, 2).transform("exp"), stats.loguniform(1, np.e**2)),
    (po.Gamma(4, 2).transform(np.reciprocal, np.reciprocal), stats.invgamma(4, scale=2)),
    (po.Gamma(1.5, 0.5).transform(np.sqrt, np.square), stats.chi(3)),
    (po.Beta(2, 5).transform("log").transform("exp"), stats.beta(2, 5)),
    (po.Mixture([po.Beta(1, 2), po.Beta(2, 1)], [1, 1]), stats.uniform()),
    (po.Binomial(20, 0.3), stats.binom(20, 0.3)),
    (po.Binomial(5000, 0.999), stats.binom(5000, 0.999)),
    (po.BetaBinomial(30, 2, 5), stats.betabinom(30, 2, 5)),
    (po.BetaBinomial(700, 0.4, 0.6), stats.betabinom(700, 0.4, 0.6)),
    (po.Poisson(0.2), stats.poisson(0.2)),
    (po.Poisson(123.4), stats.poisson(123.4)),
    (po.NegativeBinomial(0.6, 0.1), stats.nbinom(0.6, 1 / 11)),
    (po.NegativeBinomial(40.5, 3), stats.nbinom(40.5, 0.75)),
]
COMPOSITE = [
    po.Mixture([po.Beta(10, 40), po.Beta(35, 15)], [0.4, 0.6]),
    po.Mixture([po.Beta(1, 1), po.Beta(300, 700)], [0.2, 0.8]),
    po.Mixture([po.Beta(0.5, 0.5), po.Beta(30, 70)], [0.5, 0.5]),
    po.Mixture([po.Gamma(2, 1), po.HalfNormal(0.1), po.InverseGamma(90, 900)], [5, 2, 3]),
    po.Mixture([po.Normal(0, 1), po.StudentT(4, 6, 0.5), po.Gamma(3, 1)], [1, 1, 1]),
    po.Mixture([po.Uniform(0, 1), po.Uniform(0.5, 4), po.Normal(9, 1)], [1, 1, 1]),
    po.Mixture([po.Normal(0, 1), po.Normal(4, 0.5)], [1, 1]).transform("exp"),
    po.Mixture([po.Poisson(2), po.NegativeBinomial(50, 2), po.Point(0)], [3, 5, 2]),
    po.Normal(0, 2).transform("expit"),
    po.Beta(4, 2).transform("log"),
]
EXTREME = [
    po.Beta(1e12, 1e12),
    po.Beta(3, 1e12),
    po.Beta(2e16, 6e16),
    po.Beta(0.02, 5),
    po.Gamma(1e8, 1e-20),
    po.Gamma(1e12, 1e12),
    po.Gamma(0.02, 1e-30),
    po.InverseGamma(1e9, 1e30),
    po.InverseGamma(0.05, 1),
    po.StudentT(0.2),
    po.StudentT(1e15, 1e6, 1),
    po.Lomax(1e12, 1e12),
    po.Lomax(0.05, 1e-9),
    po.HalfNormal(1e-200),
    po.HalfCauchy(1e200),
]
ORDINARY = [ours for ours, _ in WITH_SCIPY_TWIN] + COMPOSITE
LEVELS = np.array([1e-6, 0.013, 0.21, 0.503, 0.77, 0.991])


def is_count(d):
    return d._discrete


def each(distributions):
    return pytest.mark.parametrize("d", distributions, ids=repr)


CONTINUOUS = [d for d in ORDINARY if not is_count(d)]


@pytest.mark.parametrize(("d", "twin"), WITH_SCIPY_TWIN, ids=[repr(d) for d, _ in WITH_SCIPY_TWIN])
def test_agrees_with_scipy(d, twin):
    x = twin.ppf(LEVELS)
    density = twin.logpmf if is_count(d) else twin.logpdf
    assert_allclose(d.logpdf(x), density(x), rtol=1e-8, atol=1e-8)
    for name in ("cdf", "sf", "logcdf", "logsf"):
        assert_allclose(getattr(d, name)(x), getattr(twin, name)(x), rtol=1e-8, atol=1e-11)
    assert_allclose(d.ppf(LEVELS), x, rtol=1e-8)
    assert_allclose(d.isf(LEVELS), twin.isf(LEVELS), rtol=1e-8)
    assert_allclose(d.support(), twin.support())
    for name in ("mean", "var", "entropy"):
        assert_allclose(
            getattr(d, name)(), getattr(twin, name)(), rtol=1e-7, atol=1e-8, err_msg=name
        )


@each(ORDINARY + EXTREME)
def test_limits_beyond_the_support(d):
    low, high = d.support()
    outside = np.array([-np.inf, low - 1, high + 1, np.inf])
    assert d.pdf(outside).tolist() == [0, 0, 0, 0]
    assert_allclose(d.cdf(outside), [0, 0, 1, 1], rtol=1e-15)
    assert_allclose(np.exp(d.logsf(outside)), [1, 1, 0, 0], rtol=1e-15)
    assert d.ppf([0, 1]).tolist() == [low, high]


@each(CONTINUOUS + EXTREME)
def test_quantiles_invert_the_tails(d):
    p = LEVELS[1:-1]
    assert_allclose(d.cdf(d.ppf(p)), p, rtol=2e-7)
    assert_allclose(d.sf(d.isf(p)), p, rtol=2e-7)
    assert_allclose(d.interval(0.9), d.ppf([0.05, 0.95]), rtol=1e-12)


@each(COMPOSITE)
def test_moments_and_entropy_match_brute_force(d):
    if is_count(d):
        x = np.arange(200)
        weights = d.pmf(x)
    else:
        cuts = np.unique([*d.ppf(stats.norm.cdf(np.linspace(-7, 7, 57))), 0, 0.5, 1, 4])
        nodes, rule = np.polynomial.legendre.leggauss(60)
        x = (cuts[:-1, None] + np.diff(cuts)[:, None] * (nodes + 1) / 2).ravel()
        weights = (np.diff(cuts)[:, None] * rule / 2).ravel()
        inner = np.isfinite(d.logpdf(x))
        x, weights = x[inner], weights[inner] * d.pdf(x[inner])
    mean = weights @ x
    expected = [1, mean, weights @ (x - mean) ** 2, -weights @ d.logpdf(x)]
    assert_allclose([weights.sum(), d.mean(), d.var(), d.entropy()], expected, rtol=5e-6)


@each(ORDINARY + EXTREME)
def test_nothing_is_denser_than_the_mode(d):
    assert d.logpdf(d.mode()) >= d.logpdf(d.ppf(np.linspace(0.001, 0.999, 200))).max() - 1e-7


@pytest.mark.parametrize("level", [0.2, 0.95])
@each(CONTINUOUS + EXTREME)
def test_hpd_holds_its_level_and_the_highest_densities(d, level):
    region = d.hpd(level)
    assert_allclose(sum(d.cdf(high) - d.cdf(low) for low, high in region), level, rtol=2e-7)
    x = d.ppf(np.linspace(0.0013, 0.9991, 400))
    inside, heights = region.contains(x), d.logpdf(x)
    assert heights[inside].min() >= heights[~inside].max() - 1e-7


@pytest.mark.parametrize("level", [0.2, 0.95])
@each([d for d in ORDINARY if is_count(d)])
def test_hpd_of_counts_is_the_fewest_that_hold_the_level(d, level):
    counts = np.arange(5001)
    masses, inside = d.pmf(counts), d.hpd(level).contains(counts)
    assert masses[inside].sum() >= level > masses[inside].sum() - masses[inside].min()
    assert masses[inside].min() >= masses[~inside].max()


@each(ORDINARY)
def test_draws_follow_the_distribution(d):
    draws, x = d.sample(4000, rng=1), d.ppf(LEVELS)
    assert_allclose((draws[:, None] <= x).mean(axis=0), d.cdf(x), atol=0.03)


@each(ORDINARY)
def test_a_batch_answers_as_its_members_do(d):
    batch = d[None][np.zeros((2, 1), int)]
    for name in ("mean", "var", "median", "mode", "entropy"):
        assert_allclose(getattr(batch, name)(), np.full((2, 1), getattr(d, name)()), strict=True)
    assert_allclose(batch.cdf(d.ppf(LEVELS)), np.tile(d.cdf(d.ppf(LEVELS)), (2, 1)), strict=True)
    assert_allclose(list(batch.hpd()[1, 0]), list(d.hpd()))
    assert batch.sample(3, rng=0).shape == (3, 2, 1)


@each(ORDINARY)
def test_pickles_and_converts_to_scipy(d):
    x = d.ppf(LEVELS[1:])
    assert_allclose(pickle.loads(pickle.dumps(d)).logpdf(x), d.logpdf(x), rtol=0)
    frozen = d.to_scipy()
    assert_allclose(frozen.cdf(x), d.cdf(x), rtol=1e-9)
    assert_allclose((frozen.pmf if is_count(d) else frozen.pdf)(x), d.pdf(x), rtol=1e-9)
    assert_allclose(frozen.ppf(LEVELS[1:]), x, rtol=1e-9)
    assert frozen.rvs(size=3, random_state=0).shape == (3,)


@each(ORDINARY + EXTREME)
def test_nothing_is_learned_from_itself(d):
    assert d.information_gain(d) < 1e-7
