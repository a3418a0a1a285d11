"""`prob_greater`, `difference` and `ratio`, against closed forms and exact sums."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import posterity as po
from posterity.distributions.poisson import Poisson


def arm(successes, trials):
    return po.Beta(successes + 1, trials - successes + 1)


def exact_log_greater(a, b, c, d):
    """log P(Beta(a, b) > Beta(c, d)) for a whole `a`, as a finite sum."""
    beta = mpmath.beta
    terms = (beta(c + i, b + d) / ((b + i) * beta(1 + i, b) * beta(c, d)) for i in range(a))
    return float(mpmath.log(mpmath.fsum(terms)))


@given(st.integers(1, 30), *[st.floats(-2, 4).map(lambda power: 10**power)] * 3)
def test_betas_match_the_finite_sum(a, b, c, d):
    with mpmath.workdps(40):
        expected = exact_log_greater(a, *map(mpmath.mpf, (b, c, d)))
    found = po.prob_greater(po.Beta(a, b), po.Beta(c, d), log=True)
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (arm(90, 100), arm(2, 2), 4991 / 7004),
        (arm(41012345, 1e9), arm(41003210, 1e9), 0.848503718921664),
        (arm(125000310000, 1e12), arm(100000650000, 8e11), 0.155543664576899),
        (arm(4, 11), arm(3.1e9, 1e10), 0.69682051242766),
        (po.Beta(3e-15, 100), po.Beta(1e-15, 50), 0.75),
        (po.Gamma(3, 2), po.Gamma(5, 4), special.betainc(5, 3, 4 / 6)),
        (po.StudentT(1, 2, 1), po.StudentT(1, 0, 3), stats.cauchy(2, 4).sf(0)),
        (po.Uniform(0, 1), po.Beta(2, 6), 0.75),
        (po.Beta(2, 1), 0.5, 0.75),
        (1, 1, 0),
        (po.Mixture([po.Point(1), po.Point(2)], [1, 3]), po.Point(1), 0.75),
        (Poisson(4.0), Poisson(3.0), stats.skellam(4, 3).sf(0)),
    ],
)
def test_known_probabilities(a, b, expected):
    assert po.prob_greater(a, b) == pytest.approx(expected, rel=1e-7)


def test_peaks_a_few_million_doubles_wide():
    needle = po.Beta(1e18, 99e18)
    assert po.prob_greater(needle, needle) == pytest.approx(0.5, abs=1e-6)


def test_logs_reach_beyond_the_smallest_double():
    worse, better = arm(210, 2000), arm(1300, 2000)
    assert po.prob_greater(worse, better, log=True) == pytest.approx(-688.566393240888, rel=1e-11)
    near_one = po.prob_greater(better, worse, log=True)
    assert np.log(-near_one) == pytest.approx(-688.566393240888, rel=1e-11)
    gaps, sds = np.array([[5], [60], [3000]]), np.array([1e-6, 1, 30])
    found = po.prob_greater(po.Normal(0, 1), po.Normal(gaps, sds), log=True)
    assert_allclose(found, special.log_ndtr(-gaps / np.hypot(1, sds)), rtol=1e-9)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (po.difference(po.Normal(5, 3), po.Normal(1, 4)), stats.norm(4, 5)),
        (po.difference(po.Gamma(1, 2), po.Gamma(1, 2)), stats.laplace(0, 0.5)),
        (po.difference(po.Beta(1, 1), po.Uniform(0, 1)), stats.triang(0.5, -1, 2)),
        (po.difference(po.StudentT(1, 2, 1), po.StudentT(1, 0, 3)), stats.cauchy(2, 4)),
        (po.difference(3, po.Normal(1, 2)), stats.norm(2, 2)),
        (po.ratio(po.Gamma(0.4, 1), po.Gamma(6, 3)), stats.betaprime(0.4, 6, scale=3)),
        (po.ratio(po.Normal(0, 2), po.Normal(0, 1)), stats.cauchy(0, 2)),
        (po.ratio(2, po.Gamma(5, 1)), stats.invgamma(5, scale=2)),
        (po.ratio(po.Normal(1, 2), -2), stats.norm(-0.5, 1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_results_are_full_distributions(found, expected):
    levels = np.array([1e-6, 0.025, 0.4, 0.975])
    x = expected.ppf(levels)
    assert_allclose(found.ppf(levels), x, rtol=1e-7)
    assert_allclose(found.cdf(x), levels, rtol=1e-7)
    assert_allclose(found.logsf(x), expected.logsf(x), rtol=1e-7)
    assert_allclose(found.pdf(x), expected.pdf(x), rtol=1e-7)
    assert_allclose(found.support(), expected.support())
    assert stats.kstest(found.sample(500, rng=1), expected.cdf).pvalue > 1e-3
    if np.isfinite(expected.mean()):
        assert_allclose([found.mean(), found.var()], expected.stats(), rtol=1e-8, atol=1e-12)


def test_mode_entropy_and_region_of_a_ratio():
    found, expected = po.ratio(po.Gamma(4, 1), po.Gamma(6, 1)), stats.betaprime(4, 6)
    assert found.mode() == pytest.approx(3 / 7, rel=1e-6)
    assert found.entropy() == pytest.approx(expected.entropy(), rel=1e-6)
    ((low, high),) = found.hpd(0.9)
    assert expected.cdf(high) - expected.cdf(low) == pytest.approx(0.9, abs=1e-6)
    assert expected.pdf(low) == pytest.approx(expected.pdf(high), rel=1e-5)


def test_density_where_both_ends_are_singular():
    shift, beta = 0.3, stats.beta(0.5, 0.5)
    smooth = lambda b: 1 / (np.pi**2 * np.sqrt((1 - b) * (b + shift)))  # noqa: E731
    expected, _ = integrate.quad(smooth, 0, 1 - shift, weight="alg", wvar=(-0.5, -0.5))
    found = po.difference(po.Beta(*beta.args), po.Beta(*beta.args))
    assert found.pdf(shift) == pytest.approx(expected, rel=1e-6)


def test_rates_near_one_keep_their_digits():
    found = po.difference(po.Beta(1e12, 1), po.Beta(1e12, 1))
    assert_allclose(found.interval(0.9), stats.laplace(0, 1e-12).interval(0.9), rtol=1e-7)


def test_moments_that_do_not_exist():
    times = po.ratio(arm(7, 200), arm(0, 180))
    assert times.mean() == times.var() == np.inf
    expected = [1.55646361490087, 9.9388557105072, 282.727512573398]
    assert_allclose(times.ppf([0.025, 0.5, 0.975]), expected, rtol=1e-8)
    assert po.ratio(1, po.HalfNormal(1)).mean() == np.inf
    with pytest.raises(po.InputError, match="undefined"):
        po.ratio(po.Normal(5, 1), po.Normal(5, 1)).mean()


def test_a_narrow_ratio_keeps_its_variance():
    found = po.ratio(po.Gamma(1e12, 1), po.Gamma(1e12, 1))
    assert found.var() == pytest.approx(2e-12, rel=1e-6)


def test_counts_differ_by_whole_numbers():
    found, expected = po.difference(Poisson(4.0), Poisson(3.0)), stats.skellam(4, 3)
    assert_allclose(found.cdf([-2, 0, 3]), expected.cdf([-2, 0, 3]), rtol=1e-9)
    assert_allclose(found.interval(0.9), expected.interval(0.9), atol=1e-9)


def test_batches_broadcast():
    a, b = po.Beta([[2], [30]], 5), po.Beta(4, [3, 9, 40])
    greater, (low, _) = po.prob_greater(a, b), po.difference(a, b).interval()
    assert greater.shape == low.shape == (2, 3)
    assert greater[1, 2] == pytest.approx(po.prob_greater(a[1, 0], b[2]))
    assert low[0, 1] == pytest.approx(po.difference(a[0, 0], b[1]).interval()[0])


def test_groups_of_one_hierarchy_stay_dependent():
    groups = po.shrink(estimate=[1.0, 1.4, 0.7, 1.1], se=[0.5, 0.4, 0.6, 0.5]).posterior
    first, second = groups[:2].sample(200_000, rng=1).T
    assert po.prob_greater(groups[0], groups[1]) == pytest.approx((first > second).mean(), abs=4e-3)
    assert po.difference(groups[0], groups[1]).std() == pytest.approx((first - second).std(), 0.01)
    assert po.ratio(groups[0], groups[1]).cdf(0.8) == pytest.approx(
        (first / second <= 0.8).mean(), abs=4e-3
    )
    assert po.prob_greater(groups[:2], groups[0])[0] == 0
    assert po.difference(groups[0], groups[0]).interval() == (0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: po.prob_greater("a", 1), "univariate distribution"),
        (lambda: po.difference(po.Beta([1, 2], 1), po.Beta([1, 2, 3], 1)), "shape"),
        (lambda: po.ratio(po.Beta(1, 1), 0), "exactly zero"),
        (lambda: po.ratio(1, Poisson(3.0)), "exactly zero"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(po.InputError, match=message):
        call()


def test_pairs_at_the_limits_of_rounding():
    sure, wide = po.Beta(1e12, 3), po.Uniform(-1, 1)
    assert po.prob_greater(wide, sure) == pytest.approx(1.5e-12, rel=1e-3)
    assert po.difference(sure, po.Beta(3, 1e12)).median() == pytest.approx(
        1 - stats.gamma.median(6) * 1e-12, abs=1e-14
    )
    spiked = po.Gamma(0.05, 1e-6)
    assert po.difference(sure, spiked).median() == pytest.approx(1 - spiked.median(), abs=1e-6)


def test_a_count_with_a_density_in_either_order():
    count, wide = po.poisson(10**6).predictive(), po.Uniform(-1, 1)
    assert po.ratio(wide, count).ppf([0.5, 0.75]) == pytest.approx([0, 5e-7], abs=1e-11)
    assert po.ratio(count, po.Beta(1, 1)).median() == pytest.approx(2 * count.mean(), rel=1e-6)
    few, spiked = po.binomial(1, 3).predictive(5), po.Beta(0.01, 0.02)
    assert po.prob_greater(few, spiked) == pytest.approx(few.sf(0))
    k, either = np.arange(1, 6), stats.norm(0.5, 1)
    for z in (-3.0, 2.0):
        beyond = few.pmf(k) @ abs(either.cdf(k / z) - either.cdf(0))
        times = po.ratio(few, po.Normal(0.5, 1))
        assert (times.sf(z) if z > 0 else times.cdf(z)) == pytest.approx(beyond)
