"""Fits against values worked out with mpmath, at ordinary and at extreme inputs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import posterity as po
from support import EXAMPLES


def close(actual, expected, rtol=1e-9, atol=0.0):
    assert_allclose(np.hstack(actual), expected, rtol=rtol, atol=atol)


def test_mixture_prior():
    fit = po.binomial(20, 30, po.Mixture([po.Beta(20, 20), po.Beta(30, 10)], [0.5, 0.5]))
    found = fit.posterior.weights, fit.posterior.mean(), *fit.posterior.interval(), fit.log_evidence
    weights, interval = [0.345759667692, 0.654240332308], [0.484691200032, 0.804711275306]
    close(found, [*weights, 0.664891476044, *interval, -2.76268572791], 0, 1e-10)


def test_mixture_weights_that_are_zero_or_underflow():
    prior = "0.9*beta(900,8100) + 0.1*beta(2,2) + 0*beta(5,1)"
    posterior = po.binomial(2400, 3000, prior).posterior
    expected = [-2625.3745387008, 0, -np.inf, 0.799600532623169]
    close([posterior.log_weights, posterior.mean()], expected, atol=1e-12)


def test_counts_have_a_coefficient_and_sequences_do_not():
    fits = po.bernoulli([1] * 7 + [0] * 13, "beta(2,3)"), po.binomial(7, 20, "beta(2,3)")
    close([fit.log_evidence for fit in fits], [-13.7959484617, -2.53765721517], 0, 1e-10)
    counts = [933, 585, 918, 792, 584, 714]
    labels = np.repeat(list("ABCDEF"), counts)
    fits = po.categorical(labels, "jeffreys"), po.multinomial(counts, "jeffreys")
    close([fit.log_evidence for fit in fits], [-8048.93359743, -39.4017034887], 0, 1e-7)


def test_one_poisson_rate_for_all_hospitals():
    table = pd.read_csv(EXAMPLES / "heart_transplants.csv")
    fit = po.poisson(table["deaths"], table["exposure"], po.Gamma(16, 15174), axis=0)
    found = fit.log_evidence, fit.posterior.mean(), *fit.posterior.interval()
    close(found, [-184.968106693, 0.000945603588775, 0.000840418196043, 0.00105690100316])


@pytest.mark.parametrize(
    ("values", "prior", "expected"),
    [
        (
            np.diff(pd.read_csv(EXAMPLES / "sleep.csv")["extra"].to_numpy().reshape(2, 10).T)[:, 0],
            (0, 1, 2, 2),
            [1.43636363636, 1.65712121212, 0.665652727191, 2.20707454554, -18.5006768912],
        ),
        (
            [4.7] * 6,
            (4, 0.5, 2, 1.5),
            [4.64615384615, 0.403269230769, 4.14975803268, 5.14254965963, -5.19783926866],
        ),
        ([3.2], (0, 1, 1, 2), [1.6, 9.12, -2.32358331359756, 5.52358331359756, -2.96913111584939]),
    ],
)
def test_normal_inverse_gamma(values, prior, expected):
    fit = po.normal(values, prior=po.NormalInverseGamma(*prior))
    interval = fit.posterior.marginal("mean").interval()
    close([*fit.posterior.mean(), *interval, fit.log_evidence], expected)


def test_normal_at_a_large_offset():
    gaps = np.array([0.5, -1.25, 0.75, 1.5, -0.375, -1.0, 0.125, 1.125, -0.875])
    posterior = po.normal(1e9 + gaps).posterior
    mean = posterior.marginal("mean")
    found = np.array([mean.mean(), *mean.interval()]) - 1e9, posterior.marginal("variance").mean()
    close(found, [0.0555555555556, -0.702699638274, 0.813810749385, 1.2974537037], 0, 1e-6)


def test_normal_inverse_wishart():
    setosa = pd.read_csv(EXAMPLES / "iris.csv").iloc[:50, :4]
    fit = po.mvnormal(setosa, po.NormalInverseWishart([5, 3, 2, 0.5], 0.5, 6, 0.5 * np.eye(4)))
    mean, covariance = fit.posterior.mean()
    close([fit.log_evidence], [4.14054922975])
    close(mean, [5.00594059406, 3.42376237624, 1.46732673267, 0.248514851485])
    close(covariance[0], [0.129180741604, 0.0953504173947, 0.0156823917686, 0.00991069695205])
    close(covariance[3], [0.00991069695205, 0.00787808192584, 0.0071578334304, 0.0211007571345])
    assert fit.categories == tuple(setosa.columns)


def test_huge_counts():
    y, n = 300_001_412_345, 10**12
    fits = {"any": po.binomial(y, n), "point": po.binomial(y, n, po.Point(0.3))}
    found = po.select(fits).log_bf("any", "point"), fits["any"].log_evidence
    close(found, [-8.9275692911593, -27.6310211159295], 0, 1e-7)
    close([po.multinomial([y, n - y]).log_evidence], [-27.6310211159295], 0, 1e-7)


def test_overwhelming_priors_act_as_points():
    close([po.binomial(37, 160, po.Beta(2e16, 6e16)).log_evidence], [-2.74792594388396])
    big, values = 1e15, [0.3, -1.2, 2.5]
    rows, covariance = [[0.3, 1], [-1, 2]], np.array([[2.0, 1], [1, 3]])
    for fit, strong, point in [
        (lambda p: po.exponential([1, 2], prior=p), po.Gamma(2 * big, big), 2),
        (lambda p: po.poisson(3, 2, p), po.Gamma(2 * big, big), 2),
        (lambda p: po.multinomial([3, 1], p), po.Dirichlet([big, 3 * big]), [0.25, 0.75]),
        (lambda p: po.normal(values, prior=p), po.NormalInverseGamma(1, big, big, 4 * big), [1, 4]),
        (
            lambda p: po.mvnormal(rows, p),
            po.NormalInverseWishart([0, 1], big, big, big * covariance),
            [[0, 1], *covariance],
        ),
    ]:
        close([fit(strong).log_evidence], [fit(po.Point(point)).log_evidence])


def test_summaries_at_the_boundary():
    tails = po.binomial([25, 310], [1160, 9000]).posterior.logsf(0.5)
    close(tails, [-686.559579858986, -4893.91130263848], 1e-10)
    fit = po.binomial(0, 37, "jeffreys")
    close([fit.map, fit.mle, *fit.posterior.hpd()[0]], [0, 0, 0, 0.0502538664118669])
    close(po.poisson(0, 412.5, "gamma(1,1)").posterior.hpd()[0], [0, 0.00724481807389115])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: po.binomial(0, 23, "haldane"), "posterior is improper.*zero successes.*jeffreys"),
        (lambda: po.binomial([1, 5], 5, "haldane"), "improper at position 1"),
        (lambda: po.binomial(-2, 10, po.Beta(5, 5)), "successes is -2.*negative"),
        (lambda: po.binomial(0.35, 200), "0.35.*whole number"),
        (lambda: po.binomial(1, None), "trials is None"),
        (lambda: po.binomial(1, 2, po.Normal(0, 1)), "not a conjugate prior"),
        (lambda: po.binomial(1, 2, po.Uniform(0, 2)), "cannot have"),
        (lambda: po.binomial(1, 2, po.Point(1)), "impossible under the prior"),
        (lambda: po.binomial([1, 1], 2, po.Beta([1, 2, 3], 1)), "shape"),
        (lambda: po.binomial(0, 0).mle, "without data"),
        (lambda: po.bernoulli([0, 2]), "outcomes is 2 at position 1"),
        (lambda: po.multinomial([1, 0], "haldane"), "count of zero"),
        (lambda: po.multinomial([1, 2, 3], po.Dirichlet([1, 1])), "entry for each category"),
        (lambda: po.multinomial([1, 2], po.Point([0.5, 0.6])), "cannot have"),
        (lambda: po.multinomial([1, 2]).update([1, 2, 3]), "each of 2 categories"),
        (lambda: po.categorical(["a", "b"]).update(["c"]), "'c' is not among.*categories="),
        (lambda: po.categorical(["a", None]), "missing at position 1"),
        (lambda: po.categorical(["a", "a"]), "two or more"),
        (lambda: po.poisson(3).log_evidence, "improper.*proper prior"),
        (lambda: po.poisson(3).prior_predictive(), "improper"),
        (lambda: po.poisson(3).predictive(trials=2), "takes exposure="),
        (lambda: po.exponential([0, 0], prior="gamma(1,1)").bic, "no maximum"),
        (lambda: po.poisson(0, 0), "exposure is zero"),
        (lambda: po.exponential([1, 2], [0, 0]), "zero events"),
        (lambda: po.exponential([1, -2]), "times is -2 at position 1"),
        (lambda: po.normal([0.1] * 7), "all values are equal"),
        (lambda: po.normal([3.2]), "at least 2 observations.*proper prior"),
        (lambda: po.normal([1.2, np.nan, 0.7]), "position 1.*missing"),
        (lambda: po.normal([np.inf, 1.2, -np.inf]), "inf at position 0.*finite"),
        (lambda: po.normal([1.1e140, 1.1e140]), "position 0.*no larger"),
        (lambda: po.normal([0, -1.1e140, *[0] * 999]), "position 1.*no larger"),
        (lambda: po.normal([[1, 2], [3, 1e300]]), r"position \(1, 1\).*no larger"),
        (lambda: po.normal([1, 2], sd=0), "sd is 0"),
        (lambda: po.normal([1, 2], sd=[1, 2]).predictive(), "different sd"),
        (lambda: po.normal([1, 2], prior=po.Normal(0, 1)), "NormalInverseGamma"),
        (lambda: po.normal([1, 1], prior="normal-inverse-gamma(0,1,1,1)").bic, "no maximum"),
        (lambda: po.mvnormal([[1, 2], [3, 5]]), "no more rows than columns"),
        (lambda: po.mvnormal([[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]]), "combination of others"),
    ],
)
def test_refusals_say_why(fit, message):
    with pytest.raises(po.InputError, match=message):
        fit()
