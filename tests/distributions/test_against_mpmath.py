"""Densities and log tails at parameters and distances where doubles and SciPy give out."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import posterity as po

lg = mp.loggamma


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(45):
        yield


def log_beta(a, b):
    return lg(a) + lg(b) - lg(a + b)


def log_choose(n, k):
    return lg(n + 1) - lg(k + 1) - lg(n - k + 1)


LOG_DENSITY = {
    po.Beta: lambda x, a, b: (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b),
    po.Gamma: lambda x, a, r: a * mp.log(r * x) - r * x - lg(a) - mp.log(x),
    po.InverseGamma: lambda x, a, s: a * mp.log(s / x) - s / x - lg(a) - mp.log(x),
    po.StudentT: lambda x, n: (
        -(n + 1) / 2 * mp.log1p(x * x / n) - log_beta(n / 2, 0.5) - mp.log(n) / 2
    ),
    po.HalfNormal: lambda x, s: mp.log(2 / mp.pi) / 2 - mp.log(s) - (x / s) ** 2 / 2,
    po.HalfCauchy: lambda x, s: mp.log(2 / mp.pi / s) - mp.log1p((x / s) ** 2),
    po.Exponential: lambda x, r: mp.log(r) - r * x,
    po.Lomax: lambda x, a, s: mp.log(a / s) - (a + 1) * mp.log1p(x / s),
    po.Binomial: lambda k, n, p: log_choose(n, k) + k * mp.log(p) + (n - k) * mp.log1p(-p),
    po.BetaBinomial: lambda k, n, a, b: (
        log_choose(n, k) + log_beta(a + k, b + n - k) - log_beta(a, b)
    ),
    po.Poisson: lambda k, m: k * mp.log(m) - m - lg(k + 1),
    po.NegativeBinomial: lambda k, a, r: (
        lg(a + k) - lg(a) - lg(k + 1) + a * mp.log(r) - (a + k) * mp.log1p(r)
    ),
}


def exact(kind, parameters):
    return lambda x: LOG_DENSITY[kind](mp.mpf(x), *map(mp.mpf, parameters))


def log_tail(log_density, x, upper):
    """Gauss–Legendre in log x, on panels that double from the density's local scale."""

    def height(u):
        return log_density(x * mp.exp(u)) + u

    step = mp.mpf(10) ** -20
    width = (1 if upper else -1) * step / abs(height(step) - height(0))
    top, total, start = height(0), 0, mp.mpf(0)
    width /= 4
    while height(start) > top - 36:
        nodes = zip(*np.polynomial.legendre.leggauss(12), strict=True)
        total += (
            abs(width)
            / 2
            * sum(w * mp.exp(height(start + width * (t + 1) / 2) - top) for t, w in nodes)
        )
        start, width = start + width, width * 1.6
    return top + mp.log(total * x)


@pytest.mark.parametrize(
    ("kind", "parameters", "below", "above"),
    [
        (po.Beta, (311, 8691), 1e-9, 0.5),
        (po.Beta, (1e-3, 2e3), None, 0.7),
        (po.Beta, (2, 1e12), 1e-200, 1e-8),
        (po.Beta, (1e12, 1e12), 0.5 - 4e-7, 0.5 + 3e-5),
        (po.Beta, (1.1e7, 3e9), 0.003648, 0.003655),
        (po.Beta, (9e6, 9e6), 0.4994, 0.504),
        (po.Gamma, (1e8, 1), 1e8 - 5e4, 1e8 + 1e4),
        (po.Gamma, (2.1e5, 1), 2.07e5, 2.105e5),
        (po.Gamma, (1.9e5, 1), 1.87e5, 2.5e5),
        (po.Gamma, (1e12, 1e12), 1 - 8e-6, 1 + 1e-4),
        (po.Gamma, (1e-6, 1e-9), None, 1e13),
        (po.Gamma, (3, 2), 1e-250, 1e5),
        (po.InverseGamma, (3, 2), 1e-4, 1e250),
        (po.InverseGamma, (1e8, 1e8), 0.9999, 1.0006),
        (po.StudentT, (3,), None, 1e200),
        (po.StudentT, (0.1,), None, 1e280),
        (po.StudentT, (1e3,), None, 90),
        (po.StudentT, (1e14,), None, 50),
        (po.HalfNormal, (1e10,), 1e-305, 1e12),
        (po.HalfCauchy, (1e-100,), 1e-300, 1e300),
        (po.Exponential, (1e-100,), 1e-300, 1e105),
        (po.Lomax, (1e9, 1e9), 1e-305, 2000),
        (po.Lomax, (2.5, 1), 1e-9, 1e300),
    ],
)
def test_densities_and_log_tails(kind, parameters, below, above):
    d, log_density = kind(*parameters), exact(kind, parameters)
    for x, upper in ((below, False), (above, True)):
        if x is not None:
            small, large = (d.logsf, d.logcdf) if upper else (d.logcdf, d.logsf)
            expected = log_tail(log_density, mp.mpf(x), upper)
            assert_allclose(d.logpdf(x), float(log_density(x)), rtol=1e-9, atol=1e-14)
            assert_allclose(small(x), float(expected), rtol=1e-9)
            assert_allclose(large(x), float(mp.log1p(-mp.exp(expected))), rtol=1e-7)
            if expected > -690:
                assert_allclose((d.isf if upper else d.ppf)(float(mp.exp(expected))), x, rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "parameters", "counts"),
    [
        (po.Binomial, (1e12, 0.3), [0, 1, 300001412345, 1e12]),
        (po.Binomial, (1e15, 1e-15), [0, 1, 40]),
        (po.BetaBinomial, (1e12, 1, 1), [0, 300001412345, 1e12]),
        (po.BetaBinomial, (160, 2e16, 6e16), [0, 37, 160]),
        (po.BetaBinomial, (1e12, 3e15, 7e15), [300001412345]),
        (po.BetaBinomial, (50, 1e-9, 1e-12), [0, 7, 50]),
        (po.Poisson, (1e12,), [0, 1e12 + 3e6]),
        (po.Poisson, (1e-200,), [1, 5]),
        (po.NegativeBinomial, (1e16, 1e15), [0, 12]),
        (po.NegativeBinomial, (2, 1e-12), [0, 1e12, 1e15]),
        (po.NegativeBinomial, (1e-8, 3), [1, 9]),
    ],
)
def test_log_probabilities_of_counts(kind, parameters, counts):
    expected = [float(exact(kind, parameters)(k)) for k in counts]
    assert_allclose(kind(*parameters).logpmf(counts), expected, rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize(
    ("kind", "parameters", "count", "upper"),
    [
        (po.Binomial, (1e5, 0.1), 20000, True),
        (po.Binomial, (1e12, 1e-9), 20, False),
        (po.Poisson, (3,), 400, True),
        (po.Poisson, (1e5,), 50, False),
        (po.NegativeBinomial, (3, 2), 900, True),
        (po.NegativeBinomial, (1e16, 1e12), 30, False),
        (po.BetaBinomial, (1e6, 300, 1e5), 90, False),
        (po.BetaBinomial, (1e6, 30, 1e8), 300, True),
    ],
)
def test_far_log_tails_of_counts(kind, parameters, count, upper):
    d, log_pmf = kind(*parameters), exact(kind, parameters)
    counts = range(count + 1, count + 60) if upper else range(count + 1)
    expected = float(mp.log(sum(mp.exp(log_pmf(k)) for k in counts)))
    assert_allclose((d.logsf if upper else d.logcdf)(count), expected, rtol=1e-10)


@pytest.mark.parametrize("shape", [1e-100, 1e-9, 1e-3])
def test_tiny_shapes_at_the_smallest_doubles(shape):
    x = mp.mpf(1e-310)
    assert_allclose(po.Beta(shape, 1).sf(1e-310), float(-mp.expm1(shape * mp.log(x))), rtol=1e-11)
    with mp.workdps(130):
        expected = -mp.expm1(shape * mp.log(x) - lg(1 + mp.mpf(shape)))
    assert_allclose(po.Gamma(shape, 1).sf(1e-310), float(expected), rtol=1e-11)


def test_beta_binomial_sums_over_a_trillion_trials():
    n = 1e12
    assert_allclose(po.BetaBinomial(n, 1, 1).entropy(), np.log(n + 1), rtol=1e-10)
    assert_allclose(po.BetaBinomial(n, 2, 1).cdf(3e11), (3e11 + 1) * (3e11 + 2) / (n + 1) / (n + 2))
    assert_allclose(
        po.BetaBinomial(n, 0.5, 3).interval(), n * np.array(po.Beta(0.5, 3).interval()), rtol=1e-7
    )


def test_entropy_of_a_huge_poisson_is_the_normal_one():
    assert_allclose(po.Poisson(1e12).entropy(), po.Normal(0, 1e6).entropy(), rtol=1e-10)
