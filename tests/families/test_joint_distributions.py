"""The multivariate distributions against SciPy, and against their own draws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po

COV = np.array([[2.0, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 3]])
VECTORS = [
    po.Dirichlet([0.7, 2, 5]),
    po.MvNormal([1, -2, 0], COV),
    po.MvStudentT(12, [1, -2, 0], COV),
    po.multinomial([1, 0, 4]).predictive(9),
    po.multinomial([1, 0, 4], po.Point([0.2, 0.3, 0.5])).predictive(9),
]
MIXTURES = [
    po.Mixture([po.Dirichlet([5, 1, 1]), po.Point([0.2, 0.3, 0.5]), VECTORS[0]], [1, 1, 2]),
    po.Mixture(po.MvNormal([[0, 0, 0], [3, 1, 0]], COV), [1, 3]),
]
DRAWS = 40_000


@pytest.mark.parametrize("d", [*VECTORS, po.InverseWishart(6.5, COV)], ids=repr)
def test_density_agrees_with_scipy(d):
    frozen = d.to_scipy()
    logpdf = getattr(frozen, "logpmf", None) or frozen.logpdf
    draws = d.sample(5, 1)
    assert_allclose(d.logpdf(draws), [logpdf(x) for x in draws])


@pytest.mark.parametrize("d", VECTORS + MIXTURES, ids=repr)
def test_moments_and_marginals_agree_with_draws(d):
    draws = d.sample(DRAWS, 1)
    assert np.all(abs(draws.mean(axis=0) - d.mean()) < 4 * d.std() / DRAWS**0.5)
    assert_allclose((np.cov(draws.T) - d.cov()) / np.outer(d.std(), d.std()), 0, atol=0.04)
    cut = d.marginal(1).ppf(0.3)
    assert_allclose((draws[:, 1] <= cut).mean(), d.marginal(1).cdf(cut), atol=0.01)


def test_normal_inverse_gamma():
    d = po.NormalInverseGamma(1, 2, 3, 4)
    draws = d.sample(4000, 1)
    assert_allclose(d.logpdf(draws), stats.normal_inverse_gamma(1, 2, 3, 4).logpdf(*draws))
    for name, values in draws._asdict().items():
        assert stats.kstest(values, d.marginal(name).cdf).pvalue > 0.001
    assert d.logpdf((0, -1)) == -np.inf


def test_normal_inverse_wishart():
    d = po.NormalInverseWishart([1, -2, 0], 2, 12, COV)
    means, covariances = d.sample(DRAWS, 1)
    given = stats.multivariate_normal.logpdf(means[0], d.loc, covariances[0] / 2)
    expected = stats.invwishart.logpdf(covariances[0], 12, COV) + given
    assert_allclose(d.logpdf((means[0], covariances[0])), expected)
    assert_allclose(covariances.mean(axis=0), d.mean().covariance, atol=0.005)
    assert_allclose(np.cov(means.T), d.marginal("mean").cov(), atol=0.005)
    assert (
        stats.kstest(covariances[:, 2, 2], d.marginal("covariance").marginal(2).cdf).pvalue > 0.001
    )


def test_a_dirichlet_at_extremes():
    assert_allclose(po.Dirichlet([1e-4] * 3).sample(100, 1).sum(axis=1), 1)
    assert_allclose(
        po.Dirichlet([2e14, 6e14]).logpdf([0.25, 0.75]), po.Beta(2e14, 6e14).logpdf(0.25)
    )
    assert po.Dirichlet([1e20, 1]).marginal(0) == po.Beta(1e20, 1)
    assert po.Dirichlet([1, 1]).logpdf([0.5, 0.6]) == -np.inf
    assert_allclose(po.Dirichlet([1, 1, 1]).pdf([0, 0.5, 0.5]), 2)
    assert po.Dirichlet([0.5, 0.7]).mode().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: po.Dirichlet(2), "must be a vector"),
        (lambda: po.Dirichlet([1, 0]), r"alpha\[1\] is 0"),
        (lambda: po.MvNormal([0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: po.MvNormal([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: po.MvNormal([0, 0], COV), "entry for each coordinate"),
        (lambda: po.NormalInverseWishart([0, 0, 0], 1, 2, COV), "df is 2.*above 2"),
        (lambda: po.NormalInverseGamma(0, 1, 1, 1).marginal("sd"), "'mean' or 'variance'"),
        (lambda: po.NormalInverseGamma(0, 1, 0.5, 1).mean(), "undefined"),
        (lambda: VECTORS[0].marginal(3), "from 0 to 2"),
        (lambda: VECTORS[0].logpdf([0.5, 0.5]), "must end in"),
        (lambda: po.Mixture([VECTORS[0], po.Dirichlet([1, 1])], [1, 1]), "shape"),
        (lambda: po.Mixture([VECTORS[0], po.Beta(1, 1)], [1, 1]), r"components\[1\]"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(po.InputError, match=message):
        make()
