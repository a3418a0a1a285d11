"""Choosing between fits."""

import jsonschema
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import posterity as po
from posterity.analyses.select import strength
from posterity.render.json import schema

Y = np.array([0.4, 1.1, -0.3, 0.8, 0.9])


def coins(heads):
    return {"fair": po.binomial(heads, 5, po.Point(0.5)), "biased": po.binomial(heads, 5)}


def mirrored(*half):
    return [*half, *half[::-1]]


def test_five_tosses_of_a_coin():
    tosses = np.arange(5)[:, None] < np.arange(6)
    fits = {"fair": po.bernoulli(tosses, po.Point(0.5)), "biased": po.bernoulli(tosses)}
    exact, by_bic = po.select(fits), po.select(fits, criterion="bic")
    for found, expected in [
        (fits["biased"].log_evidence, mirrored(-1.79175946923, -3.40119738166, -4.09434456222)),
        (exact.log_bf("biased", "fair"), mirrored(1.67397643357, 0.0645385211376, -0.628608659422)),
        (exact.probability["fair"], mirrored(0.157894736842, 0.483870967742, 0.652173913043)),
        (fits["biased"].bic, mirrored(-0.804718956217, -3.30673107391, -4.16977729126)),
        (by_bic.log_bf("biased", "fair"), mirrored(2.66101694658, 0.159004828892, -0.704041388464)),
    ]:
        assert_allclose(found, expected, rtol=0, atol=1e-10)
    assert exact.best.tolist() == mirrored("biased", "biased", "fair")
    assert_allclose(fits["biased"].aic_cost, 2 - 2 * fits["biased"].log_likelihood)
    jsonschema.validate(by_bic.to_dict(), schema())


def test_selection_is_a_mixture_prior():
    selection = po.select(coins(4), prior={"biased": 1, "fair": 3})
    mixed = po.binomial(4, 5, "3*point(0.5) + beta(1,1)")
    assert_allclose(list(selection.probability.values()), mixed.posterior.weights)
    assert_allclose(selection.predictive(3).pmf(range(4)), mixed.predictive(trials=3).pmf(range(4)))


def test_the_average_of_vector_predictives():
    fits = [po.multinomial([5, 1, 0], prior) for prior in (po.Point([1 / 3] * 3), "uniform")]
    selection = po.select(fits)
    expected = sum(selection.probability[i] * fits[i].predictive(2).mean() for i in (0, 1))
    assert_allclose(selection.predictive(2).mean(), expected)


def test_words():
    factors = np.array([1, 2.9, 3.1, 1 / 9.9, 10.1, 99, 101])
    expected = ["weak", "weak", "moderate", "moderate", "strong", "strong", "decisive"]
    assert strength(np.log(factors)).tolist() == expected
    text = " ".join(repr(po.select(coins(5), [0.99, 0.01])).split())
    assert "'fair' is the most probable" in text
    assert "favour 'biased' over 'fair' by a factor of 5.33, which is moderate" in text


def test_families_may_differ():
    times, counts = Y**2, [2, 0, 3]
    pairs = [
        (po.exponential(times, prior="gamma(1,1)"), po.normal(times[::-1], 1, "normal(0,1)")),
        (po.poisson(counts, prior="gamma(1,1)", axis=0), po.binomial(counts, 4, axis=0)),
        (po.bernoulli([1, 0, 1], "jeffreys"), po.categorical([0, 1, 1])),
        (po.binomial(7, 20, "jeffreys"), po.multinomial([7, 13])),
    ]
    for first, second in pairs:
        expected = first.log_evidence - second.log_evidence
        assert_allclose(po.select([first, second]).log_bf(0, 1), expected)


def test_an_improper_part_that_all_share_cancels():
    def integral(sd):
        return integrate.quad(lambda mean: stats.norm.pdf(Y, mean, sd).prod(), -20, 20)[0]

    selection = po.select({1: po.normal(Y, sd=1), 2: po.normal(Y, sd=2)})
    assert_allclose(selection.log_bf(1, 2), np.log(integral(1) / integral(2)))
    assert "only differences" in repr(selection)


def test_the_integral_under_the_reference_prior():
    def over_mean(log_variance):
        sd = np.exp(log_variance / 2)
        return stats.norm.pdf(Y, Y.mean(), sd).prod() * sd * np.sqrt(2 * np.pi / len(Y))

    expected = np.log(integrate.quad(over_mean, -10, 20)[0])
    assert_allclose(po.normal(Y).as_model().log_evidence, expected)


def test_criteria_need_no_proper_prior():
    fits = {"zero": po.normal(Y, 1, po.Point(0)), "any": po.normal(Y, 1)}
    selection = po.select(fits, criterion="aic")
    assert_allclose(selection.log_bf("any", "zero"), len(Y) * Y.mean() ** 2 / 2 - 1)
    assert selection.to_dict()["tables"]["models"][1]["log_evidence"] is None


@pytest.mark.parametrize(
    "fits",
    [
        (po.binomial(7, 20), po.binomial(8, 20)),
        (po.binomial(7, 20), po.binomial(7, 21)),
        (po.binomial(2, 3), po.bernoulli([1, 1, 0])),
        (po.binomial([1, 5, 6], 9, axis=0), po.binomial([2, 3, 7], 9, axis=0)),
        (po.poisson([1, 2], prior="gamma(1,1)", axis=0), po.normal([1, 2], 1, "normal(0,1)")),
        (po.normal(1e9 + Y, 1), po.normal(1e9 + Y + 0.01, 1)),
        (po.exponential([1, 2], [1, 0], "gamma(1,1)"), po.exponential([1, 2], prior="gamma(1,1)")),
        (po.categorical(["a", "b", "b"]), po.categorical(["a", "a", "b"])),
    ],
)
def test_different_data_are_refused(fits):
    with pytest.raises(po.InputError, match="different data"):
        po.select(fits)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: po.select([po.normal(Y, 1, po.Point(0)), po.normal(Y, 1)]), "improper.*undefined"),
        (lambda: po.select([po.normal(Y), po.normal(Y, 1)]), "improper.*do not share"),
        (lambda: po.select([po.poisson(3), po.poisson(3, prior="gamma(1,1)")]), "improper"),
        (lambda: po.select([po.binomial(1, 2)]), "two or more"),
        (lambda: po.select([po.binomial(1, 2), po.Beta(1, 1)]), "is a Beta"),
        (lambda: po.select(coins(1), {"fair": 1}), "needs"),
        (lambda: po.select(coins(1), [1, -1]), "zero or more"),
        (lambda: po.select(coins(1), criterion="dic"), "evidence, bic, aic"),
        (lambda: po.select(coins(1)).log_bf("fair", "bias"), "Did you mean 'biased'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(po.InputError, match=message):
        call()
