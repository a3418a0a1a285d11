"""Priors from text, and from what someone can say."""

import contextlib

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po
from posterity.families.priors import parse_distribution


@pytest.mark.parametrize(
    "d",
    [
        *(po.Beta(2, 0.5), po.Gamma(1e-3, 2e9), po.InverseGamma(2, 3), po.Normal(-1, 2)),
        *(po.StudentT(3, -1, 2), po.HalfNormal(0.5), po.HalfCauchy(1), po.Point(-2)),
        *(po.Uniform(-1, 1), po.Exponential(2), po.Lomax(2, 3), po.Binomial(5, 0.5)),
        *(po.BetaBinomial(5, 1, 2), po.Poisson(2), po.NegativeBinomial(2, 3)),
        *(po.Dirichlet([1, 2, 3]), po.MvNormal([0, 1], [[2, 1], [1, 2]])),
        *(po.MvStudentT(3, [0, 1], np.eye(2)), po.InverseWishart(3, np.eye(2))),
        *(po.NormalInverseGamma(0, 1, 2, 3), po.NormalInverseWishart([0, 1], 1, 3, np.eye(2))),
    ],
    ids=repr,
)
def test_a_repr_parses_back(d):
    assert parse_distribution(repr(d)) == d


def test_spellings():
    assert parse_distribution(" Half_Normal( scale = 1/2 ) ") == po.HalfNormal(0.5)
    assert parse_distribution("normal(-.5, sd=1e+2)") == po.Normal(-0.5, 100)
    text = "0.25*Point([0.5, 0.5]) + 0.75*Dirichlet([1, 2])"
    assert repr(parse_distribution(text)) == text
    assert po.binomial(1, 3, " Jeffreys").prior == po.Beta(0.5, 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("beta(2", r"expected '\)'"),
        ("beta(2)", r"Beta\(a, b\)"),
        ("beta(2,-1)", "b is -1"),
        ("beta(1/0,1)", "divides by zero"),
        ("jefreys", "not a distribution.*jeffreys"),
        ("-1*beta(1,1)", "negative"),
        ("beta(1+1,2)", r"found '\+'"),
        ("print(1)", "not a distribution"),
        ("beta(" + "[" * 5000, "expected a number"),
        ("", "found the end"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_is_explained(text, message):
    with pytest.raises(po.InputError, match=message):
        po.binomial(1, 2, text)


@given(
    st.lists(
        st.sampled_from([*"()[],*+-/=", "beta", "point", "a", "2", ".5", "1e999"]), max_size=12
    )
)
def test_any_text_parses_or_is_refused(tokens):
    with contextlib.suppress(po.InputError):
        assert parse_distribution("beta(" + " ".join(tokens)).proper


def test_a_mean_and_its_weight():
    assert po.elicit("beta", mean=0.25, n=8) == po.Beta(2, 6)
    assert po.elicit(po.Gamma, mean=3, n=2) == po.Gamma(6, 2)
    assert po.elicit("normal", mean=1, n=4, sd=3) == po.Normal(1, 1.5)
    assert po.elicit("dirichlet", mean=[0.25, 0.75], n=8) == po.Dirichlet([2, 6])
    prior = po.elicit("normal-inverse-gamma", mean=1, n=4, sd=3)
    assert po.normal([3.0] * 4, prior=prior).posterior.mean().mean == 2


@given(
    st.floats(-1.2, 7), st.floats(-0.5, 7), st.sampled_from([(0.05, 0.95), (0.5, 0.9), (0.01, 0.2)])
)
@example(-1.2, -0.5, (0.01, 0.2))
@example(7, 7, (0.5, 0.9))
@example(-1.2, 7, (0.05, 0.95))
def test_two_quantiles_recover_the_distribution(log_a, log_b, levels):
    a, b = 10**log_a, 10**log_b
    for expected, frozen in [
        (po.Beta(a, b), stats.beta(a, b)),
        (po.Gamma(a, b), stats.gamma(a, scale=1 / b)),
        (po.InverseGamma(a, b), stats.invgamma(a, scale=b)),
        (po.Normal(log_a, b), stats.norm(log_a, b)),
    ]:
        found = po.elicit(
            type(expected), quantiles=dict(zip(levels, frozen.ppf(levels), strict=True))
        )
        assert_allclose(found._values, expected._values, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("beta", {"mean": 1.2, "n": 3}, "between 0 and 1"),
        ("beta", {"mean": 0.2}, "mean= with n="),
        ("normal", {"mean": 0, "n": 3}, "sd="),
        ("cauchy", {"mean": 0, "n": 3}, "Choose from"),
        ("beta", {"quantiles": {0.1: 0.5, 0.9: 0.2}}, "larger value"),
        ("gamma", {"quantiles": {0.1: -1, 0.9: 2}}, "positive"),
        ("gamma", {"quantiles": [1, 2]}, "two probabilities"),
    ],
)
def test_elicitation_refuses(kind, given, message):
    with pytest.raises(po.InputError, match=message):
        po.elicit(kind, **given)
