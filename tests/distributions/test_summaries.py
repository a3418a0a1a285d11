"""Reference values for regions, modes, transforms and information, and the refusals."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po

log_uniform = st.floats(-1, 6).map(lambda power: 10**power)


def alone(d):
    """The same distribution without its closed forms."""
    return po.Mixture([d], [1])


class TestReferenceValues:
    """Each was solved in mpmath at 30 digits."""

    def test_skewed_beta(self):
        d = po.Beta(3, 9)
        assert_allclose(d.interval(), [0.0602177341729, 0.51775585236], atol=1e-11)
        assert_allclose(d.hpd(), [[0.0405551664084, 0.483723659323]], atol=1e-11)
        assert_allclose(d.median(), 0.235785526636, atol=1e-11)

    def test_two_peaks(self):
        d = po.Mixture([po.Beta(10, 40), po.Beta(35, 15)], [0.4, 0.6])
        expected = [[0.0987060231324, 0.305623614203], [0.568790662287, 0.825470382831]]
        assert_allclose(d.hpd(), expected, atol=1e-10)
        assert_allclose(d.pdf(d.hpd()), 0.507810788544, atol=1e-9)
        assert_allclose(d.interval(), [0.119789272468, 0.805546436625], atol=1e-10)

    def test_needles_far_apart(self):
        d = po.Mixture(po.Normal([-300, 2.5, 8000], [0.5, 1e-4, 0.02]), [0.55, 0.05, 0.4])
        region = [
            [-300.674090360901, -299.325909639099],
            [2.4996250841815, 2.5003749158185],
            [7999.9447969731, 8000.0552030269],
        ]
        quantiles = [-300.845310814792, 2.49991583787664, 8000.03068241089]
        assert_allclose(d.mode(), 2.5, rtol=0, atol=1e-8)
        assert_allclose(d.hpd(0.9), region, rtol=0, atol=1e-8)
        assert_allclose(d.ppf([0.025, 0.56, 0.975]), quantiles, rtol=0, atol=1e-8)

    @pytest.mark.parametrize("form", [lambda d: d, alone])
    def test_regions_that_touch_the_boundary(self, form):
        u_shaped, jeffreys = form(po.Beta(0.4, 0.7)), form(po.Beta(0.5, 37.5))
        rising, falling = form(po.Beta(59, 1)), form(po.Gamma(1, 413.5))
        assert_allclose(u_shaped.hpd(0.8), [[0, 0.485033149164245], [0.819687754590985, 1]])
        assert_allclose(jeffreys.hpd(), [[0, 0.0502538664118669]], rtol=1e-10)
        assert_allclose(jeffreys.interval(), [1.3181751978966e-05, 0.0652074564454339], rtol=1e-10)
        assert_allclose(rising.hpd(), [[0.950492390111773, 1]], rtol=1e-10)
        assert_allclose(falling.hpd(), [[0, 0.00724481807389115]], rtol=1e-10)
        assert [d.mode() for d in (u_shaped, jeffreys, rising, falling)] == [0, 0, 1, 0]
        assert jeffreys.pdf(0) == np.inf

    def test_far_tails(self):
        logs = po.Beta([26, 311], [1136, 8691]).logsf(0.5)
        assert_allclose(logs, [-686.559579858986, -4893.91130263848], rtol=1e-12)
        d = po.Beta(44, 27000000 - 42)
        assert_allclose([d.ppf(1e-13), d.isf(1e-13)], [4.14809622798008e-7, 4.13452589564936e-6])

    def test_the_mode_moves_under_a_transform_and_the_median_does_not(self):
        named = po.Normal(1, 1).transform("expit")
        own = po.Normal(6, 1).transform(
            lambda x: special.expit(x - 5), lambda y: special.logit(y) + 5
        )
        for d in (named, own):
            expected = [0.843946999414, 0.73105857863, 0.696734670144]
            assert_allclose([d.mode(), d.median(), d.mean()], expected, rtol=0, atol=1e-8)


def test_summaries_of_a_difference_cover_its_whole_range():
    triangle = po.difference(po.Beta(1, 1), po.Beta(1, 1))
    assert_allclose([triangle.entropy(), triangle.mode()], [0.5, 0], atol=1e-6)
    assert_allclose(triangle.hpd(0.99), [(-0.9, 0.9)])


class TestRegions:
    @given(log_uniform, log_uniform, st.floats(0.05, 0.999))
    def test_closed_forms_agree_with_the_level_set_search(self, a, b, level):
        for d in (po.Beta(a + 0.2, b + 0.2), po.Gamma(a, b), po.InverseGamma(a, b)):
            assert_allclose(d.cdf(alone(d).hpd(level)), d.cdf(d.hpd(level)), atol=1e-6)

    @given(st.floats(-12, 12), st.floats(0.1, 0.9))
    def test_units_change_nothing(self, power, weight):
        def region(unit):
            parts = [po.Normal(0, unit), po.StudentT(3, 9 * unit, unit)]
            return np.array(po.Mixture(parts, [weight, 1 - weight]).hpd(0.8)) / unit

        assert_allclose(region(10**power), region(1), atol=1e-7)

    @pytest.mark.parametrize("kind", [po.Beta, po.Gamma, po.InverseGamma, po.StudentT])
    @pytest.mark.parametrize("level", [0.5, 0.95, 1 - 1e-9])
    def test_large_batches_agree_with_small_ones(self, kind, level):
        d = kind(*10 ** np.random.default_rng(0).uniform(-0.5, 7, (2, 90, 100)))
        few, region = d[::9, ::3], d.hpd(level)[::9, ::3]
        width = np.diff(few.interval(level), axis=0)[0]
        assert (
            abs(np.array(d.interval(level))[:, ::9, ::3] - few.interval(level)) < 2e-9 * width
        ).all()
        assert (abs(region.low - few.hpd(level).low) < 2e-9 * width).all()
        assert (abs(region.high - few.hpd(level).high) < 2e-9 * width).all()

    def test_a_batch_may_differ_in_its_number_of_pieces(self):
        region = po.Beta([3, 0.5, 1], [9, 0.5, 1]).hpd(0.5)
        assert region.pieces.tolist() == [1, 2, 1]
        assert (region.low[1], region.high[1]) == (0, 1)
        assert region[2] == [(0.25, 0.75)]
        assert region.contains(0.5).tolist() == [False, False, True]

    def test_point_masses_come_first(self):
        slab = po.Normal(5, 1)
        d = po.Mixture([po.Point(0), slab], [0.5, 0.5])
        assert d.hpd(0.4) == [(0, 0)]
        assert_allclose(d.hpd(0.9), [(0, 0), slab.interval(0.8)])
        assert (d.mode(), d.entropy(), d.pmf(0), d.pmf(5)) == (0, -np.inf, 0.5, 0)
        assert_allclose(po.Mixture([po.Point(5), slab], [1, 1]).hpd(0.9), [slab.interval(0.8)])
        assert d.to_scipy().cdf(0) == d.cdf(0)

    def test_point_masses_add_up_across_repeats_and_nesting(self):
        inner = po.Mixture([po.Point(0.5), po.Beta(2, 8)], [1, 1])
        d = po.Mixture([po.Point(0.9), inner, po.Point(0.5)], [0.35, 0.5, 0.15])
        assert (d.mode(), d.hpd(0.3), d.hpd(0.7)) == (0.5, [(0.5, 0.5)], [(0.5, 0.5), (0.9, 0.9)])
        assert d.transform("logit").median() == 0

    def test_a_point_without_weight_is_ignored(self):
        d = po.Mixture([po.Point(0.9), po.Beta(3, 9)], [[0, 1], [1, 0]])
        assert_allclose(d.mode(), [0.2, 0.9])
        assert_allclose(d.hpd().high, [po.Beta(3, 9).hpd().high, 0.9])
        assert_allclose(d.entropy(), [po.Beta(3, 9).entropy(), -np.inf])

    def test_a_level_stretch_is_taken_next_to_the_peak(self):
        d = po.Mixture([po.Uniform(0, 10), po.Uniform(4, 6)], [1, 1])
        assert_allclose(d.hpd(0.8), [(2, 8)])

    def test_ties_among_counts(self):
        assert po.BetaBinomial(9, 1, 1).median() == 4
        assert po.Binomial([0, 4, 4], [0.5, 0, 1]).hpd().low.tolist() == [0, 0, 4]
        assert po.Poisson(0).interval() == (0, 0)


class TestTransforms:
    @pytest.mark.parametrize(
        ("d", "mean", "var"),
        [
            (po.StudentT(1000, 0, 0.01).transform("exp"), np.inf, np.inf),
            (po.Gamma(2, 1).transform("exp"), np.inf, np.inf),
            (po.Gamma(0.5, 1).transform("exp"), np.inf, np.inf),
            (po.Gamma(2, 1.5).transform("exp"), 9, np.inf),
            (po.Normal(0, 10).transform("exp"), np.exp(50), np.exp(200)),
            (po.Gamma(1, 1).transform(np.reciprocal, np.reciprocal), np.inf, np.inf),
            (po.Gamma(1.01, 1).transform(np.reciprocal, np.reciprocal), 100, np.inf),
            (po.Uniform(0, 1).transform(np.reciprocal, np.reciprocal), np.inf, np.inf),
            (po.Beta(2, 1).transform(lambda p: p / (1 - p), lambda o: o / (1 + o)), np.inf, np.inf),
            (po.Beta(2, 2).transform(lambda p: p / (1 - p), lambda o: o / (1 + o)), 2, np.inf),
            (po.HalfCauchy(1).transform(np.negative, np.negative), -np.inf, np.inf),
            (po.HalfCauchy(1).transform(np.sqrt, np.square), np.sqrt(2), np.inf),
            (po.HalfCauchy(1).transform("log"), 0, np.pi**2 / 4),
            (po.StudentT(1.2, 3).transform(np.negative, np.negative), -3, np.inf),
            (po.StudentT(2.5).transform(np.negative, np.negative), 0, 5),
            (po.Beta(1e-3, 1e-3).transform("logit"), 0, 2 * special.polygamma(1, 1e-3)),
        ],
        ids=repr,
    )
    def test_moments_under_heavy_tails(self, d, mean, var):
        assert_allclose([d.mean(), d.var()], [mean, var], rtol=1e-6, atol=1e-7)

    def test_a_mean_that_diverges_both_ways_is_undefined(self):
        with pytest.raises(po.InputError, match="undefined"):
            po.StudentT(1).transform(np.negative, np.negative).mean()

    def test_a_mode_where_there_is_no_probability(self):
        assert_allclose(po.Normal(0, 10).transform("exp").mode(), np.exp(-100), rtol=1e-6)

    def test_functions_of_one_number_and_functions_without_a_limit(self):
        assert_allclose(po.Gamma(3, 2).transform(math.log, math.exp).mode(), np.log(1.5))
        share = po.Gamma(3, 2).transform(lambda x: x / (1 + x), lambda y: y / (1 - y))
        assert_allclose(share.support(), [0, 1])
        assert_allclose(share.cdf([-1, 0.5, 2]), [0, po.Gamma(3, 2).cdf(1), 1])

    @pytest.mark.parametrize("sign", [1, -1])
    def test_counts_keep_their_probabilities(self, sign):
        counts = po.BetaBinomial(9, 1, 1)
        d = counts.transform(lambda k: sign * k / 7, lambda y: sign * 7 * y)
        values = np.sort(sign * np.arange(10) / 7)
        assert_allclose(d.pmf(values), 0.1)
        assert_allclose(d.cdf(values), np.arange(1, 11) / 10)
        assert_allclose(d.sf(values - 0.01), np.arange(10, 0, -1) / 10)
        assert_allclose(d.ppf([0.1, 0.15, 0.5]), values[[0, 1, 4]])
        assert_allclose(d.isf([0.1, 0.15]), values[[8, 8]])
        assert_allclose([d.mean(), d.var()], [values.mean(), values.var()])
        assert_allclose(d.transform("exp").mean(), np.exp(values).mean())
        assert_allclose(d.to_scipy().cdf(values), d.cdf(values))
        assert d.hpd(0.99) == [(values[0], values[-1])]

    def test_moments_of_functions_of_counts(self):
        assert_allclose(po.Poisson(30).transform("exp").mean(), np.exp(30 * (np.e - 1)))
        means = po.NegativeBinomial(2, [1, 4]).transform("exp").mean()
        assert_allclose(means, [np.inf, (4 / (5 - np.e)) ** 2])

    def test_the_density_at_an_end_is_its_limit(self):
        heights = po.Gamma([0.4, 0.5, 0.6], 0.5).transform(np.sqrt, np.square).pdf(0)
        assert_allclose(heights, [np.inf, po.HalfNormal(1).pdf(0), 0])

    def test_a_function_that_saturates_in_the_tails(self):
        wide = po.Normal(0, 6)
        own = wide.transform(special.expit, special.logit)
        assert_allclose(own.hpd(0.9), wide.transform("expit").hpd(0.9), atol=1e-8)

    def test_log_tails_survive(self):
        assert_allclose(po.Beta(2, 1).transform("logit").logcdf(-5000), -10000)


class TestInformationGain:
    @given(log_uniform, log_uniform, log_uniform, log_uniform)
    def test_closed_forms_agree_with_quadrature(self, a, b, c, d):
        for kind in (po.Beta, po.Gamma, po.InverseGamma):
            posterior, prior = kind(a + c, b + d), kind(a, b)
            expected = alone(posterior).information_gain(alone(prior))
            assert_allclose(posterior.information_gain(prior), expected, rtol=1e-6, atol=1e-7)

    def test_from_a_uniform_prior_it_is_minus_the_entropy(self):
        d = po.Beta([8, 3e11], [14, 7e11])
        assert_allclose(d.information_gain(po.Beta(1, 1)), -d.entropy(), rtol=1e-12)
        assert_allclose(d.information_gain(po.Uniform(0, 1)), -d.entropy())

    def test_normal(self):
        assert_allclose(po.Normal(1, 1).information_gain(po.Normal(0, 2)), np.log(2) - 0.25)
        assert_allclose(po.StudentT(1e14, 1).information_gain(po.Normal(0, 2)), np.log(2) - 0.25)

    def test_point_masses_and_counts(self):
        prior = po.Mixture([po.Point(0.5), po.Beta(1, 1)], [0.5, 0.5])
        posterior = po.Mixture([po.Point(0.5), po.Beta(8, 3)], [0.2, 0.8])
        expected = stats.entropy([0.2, 0.8], [0.5, 0.5]) - 0.8 * stats.beta(8, 3).entropy()
        assert_allclose(posterior.information_gain(prior), expected)
        assert_allclose(po.Point(0.5).information_gain(prior), np.log(2))
        assert_allclose(po.Poisson(3).information_gain(po.Poisson(5)), 3 * np.log(0.6) + 2)

    @pytest.mark.parametrize(
        ("posterior", "prior"),
        [
            (po.Normal(9, 1e-3), po.Gamma(1, 1)),
            (po.StudentT(2), po.Normal(0, 1)),
            (po.Point(0.5), po.Beta(1, 1)),
            (po.Beta(1, 1), po.Point(0.5)),
            (po.Poisson(1), po.Binomial(90, 0.1)),
            (po.Normal(0, 1), po.Poisson(1)),
            (po.Uniform(0, 3), po.Mixture(po.Uniform([0, 2], [1, 3]), [1, 1])),
        ],
        ids=repr,
    )
    def test_infinite(self, posterior, prior):
        assert posterior.information_gain(prior) == np.inf


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: po.Beta([1, -1], 1), r"a\[1\] is -1"),
        (lambda: po.Uniform(2, 1), "above low"),
        (lambda: po.Binomial(2.5, 0.5), "whole number"),
        (lambda: po.Binomial(2, 1.5), "between 0 and 1"),
        (lambda: po.Poisson(-1), "zero or more"),
        (lambda: po.Beta(1, 1).hpd(95), "such as 0.95"),
        (lambda: po.StudentT(1).mean(), "undefined"),
        (lambda: po.Normal(9, 1).transform("log"), "needs values from 0"),
        (lambda: po.Normal(0, 1).transform("probit"), "no transform called"),
        (lambda: po.Normal(0, 1).transform(np.exp), "its inverse"),
        (lambda: po.Normal(0, 1).transform(np.square, np.sqrt), "only rise or only fall"),
        (lambda: po.Normal(0, 1).transform(np.exp, np.log10), "does not undo"),
        (lambda: po.Poisson(1).transform("log"), "finite"),
        (lambda: po.Normal(0, 1).transform(np.exp, np.log, derivative=3), "must be a function"),
        (lambda: po.Point(0).transform("log"), "finite"),
        (lambda: po.Mixture([po.Poisson(1), po.Normal(0, 1)], [1, 1]), "counts"),
        (lambda: po.Poisson(1e15).hpd(), "too many"),
        (lambda: po.Beta(1, 1).information_gain("uniform"), "must be a univariate"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(po.InputError, match=message):
        attempt()


def test_a_batch_s_modes_are_points_where_those_have_mass_and_peaks_elsewhere():
    a = np.array([[3.0, 40, 9], [500, 3, 2]])
    weights = np.array([[[1, 1, 0], [1, 1, 1], [2, 1, 0]], [[1, 3, 0], [0, 1, 0], [1, 0, 2]]])
    modes = po.Mixture([po.Beta(a, 20), po.Beta(30, a), po.Point(0.25)], weights).mode()
    x = np.linspace(0, 1, 100_001)[:, None, None]
    density = weights[..., 0] * stats.beta.pdf(x, a, 20) + weights[..., 1] * stats.beta.pdf(
        x, 30, a
    )
    expected = np.where(weights[..., 2], 0.25, x.ravel()[density.argmax(axis=0)])
    assert_allclose(modes, expected, atol=1e-5)
