"""Borrowed priors, against the distributions they stand for and what their size promises."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from support import EXAMPLES, invoke

RATS = {"successes": "tumours", "trials": "rats"}
HISTORIES = {
    "rates": lambda: po.shrink(EXAMPLES / "rats.csv", **RATS),
    "rare": lambda: po.shrink(EXAMPLES / "cancer.csv", successes="deaths", trials="at_risk"),
    "counts": lambda: po.shrink(events=[3, 0, 9, 4], exposure=[20, 11, 31, 40]),
    "no variance": lambda: po.shrink(estimate=[1e9, 1e9 + 2], se=[1, 1]),
    "means": lambda: po.shrink(EXAMPLES / "iris.csv", by="species", value="sepal_width"),
    "proportions": lambda: po.meta(successes=[20, 11, 18, 7], trials=[100, 40, 55, 42]),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_the_mixture_matches_history(name):
    fit = HISTORIES[name]()
    b, levels = po.borrow(fit), np.linspace(0.002, 0.998, 199)
    gap = abs(b.informative.cdf(fit.new_group.ppf(levels)) - levels).max()
    assert gap <= 0.0052
    assert b.distance == pytest.approx(gap, abs=3e-4)
    assert len(b.prior.components) <= 5
    assert b.prior.weights[-1] == pytest.approx(0.2, abs=1e-5)
    assert 0 <= b.ess <= po.borrow(fit, robust=0).ess


@pytest.mark.parametrize(
    "mixture",
    [
        po.Mixture(po.Beta([80, 10], [20, 90]), [0.7, 0.3]),
        po.Mixture(po.Gamma([40, 3], [10, 2]), [0.6, 0.4]),
        po.Mixture(po.Normal([0, -10, 30], [2, 1, 1]), [0.75, 0.15, 0.1]),
    ],
)
def test_a_conjugate_mixture_is_recovered(mixture):
    found = po.borrow(mixture, robust=0, components=len(mixture.weights)).prior
    assert_allclose(found.weights, mixture.weights, atol=1e-3)
    assert_allclose(
        [c.std() for c in found.components], [c.std() for c in mixture.components], 0.01
    )


def test_a_quantile_between_distant_peaks():
    mixture, levels = (
        po.Mixture(po.Normal([-10, 0, 30], [1, 2, 1]), [0.1, 0.8, 0.1]),
        np.arange(1, 5000) / 5000,
    )
    assert_allclose(mixture.cdf(mixture.ppf(levels)), levels, atol=1e-9)


def test_one_component_is_worth_its_pseudo_data():
    assert po.borrow(po.Beta(6, 24), robust=0).ess == pytest.approx(30, 1e-3)
    assert po.borrow(po.Gamma(6, 24), robust=0).ess == pytest.approx(24, 1e-3)
    assert po.borrow(po.Normal(6, 2), robust=0, unit_sd=10).ess == pytest.approx(25, 1e-3)


def test_new_trials_add_their_number_to_the_size_on_average():
    b, successes = po.borrow(po.Beta(6, 14), robust=0.3), np.arange(9)
    fits = po.binomial(successes, 8, prior=b.prior)
    sizes = [po.borrow(after, robust=0, components=2).ess for after in fits.posterior]
    assert np.exp(fits.log_evidence) @ sizes == pytest.approx(b.ess + 8, abs=0.05)


def test_the_size_of_a_normal_mixture_is_its_fisher_information():
    b, x = po.borrow(po.StudentT(3, 0, 1), unit_sd=4), np.linspace(-80, 80, 80_001)
    information = np.trapezoid(np.gradient(b.prior.logpdf(x), x) ** 2 * b.prior.pdf(x), x)
    assert b.ess == pytest.approx(16 * information, 1e-4)


def test_the_vague_component_takes_over_in_a_conflict():
    b = po.borrow(po.Beta(20, 80))
    assert po.binomial(32, 40, prior=b.informative).posterior.mean() < 0.4
    assert po.binomial(32, 40, prior=b).posterior.mean() == pytest.approx(33 / 42, abs=1e-4)


def test_borrowing_is_the_joint_fit_of_old_and_new():
    events, exposure = [3, 0, 9, 4, 12], [20, 11, 31, 40, 60]
    joint = po.shrink(events=[*events, 2], exposure=[*exposure, 15], prior="mean=gamma(1,5)")
    b = po.borrow(events=events, exposure=exposure, prior="mean=gamma(1,5)", robust=0, components=4)
    levels, stepwise = np.array([0.05, 0.5, 0.95]), po.poisson(2, 15, prior=b.prior).posterior
    assert_allclose(stepwise.cdf(joint.posterior[-1].ppf(levels)), levels, atol=0.003)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.floats(-20, 20), st.floats(-1e4, 1e4))
def test_units_and_origin_change_nothing(log_unit, origin):
    y, se, unit = np.array([1.0, 4, -2, 3]), np.array([1.0, 2, 2, 1]), np.exp(log_unit)
    first, second = (
        po.borrow(estimate=y, se=se),
        po.borrow(estimate=(y + origin) * unit, se=se * unit),
    )
    assert second.ess == pytest.approx(first.ess, 2e-3)
    assert second.prior.cdf(origin * unit) == pytest.approx(first.prior.cdf(0), abs=2e-4)


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        (po.Beta(2, 3), {"robust": 1}, "below 1"),
        (po.Beta(2, 3), {"components": 0}, "from 1 to 8"),
        (po.Beta(2, 3), {"unit_sd": 1}, "for means and estimates"),
        (po.Beta([2, 3], 3), {}, "one distribution"),
        (po.Point(0.5), {}, "point mass"),
        (None, {"events": [1, 2], "method": "separate"}, "nothing of a new group"),
    ],
)
def test_bad_input(source, keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.borrow(source, **keywords)


def test_the_printed_text_is_the_prior_of_another_command():
    def run(*arguments):
        return invoke(arguments).output

    history = run("borrow", EXAMPLES / "rats.csv", "--successes", "tumours", "--trials", "rats")
    flags = ["--by", "seller", "--successes", "positive", "--trials", "reviews", "--json"]
    text = history.split("'")[1]
    answer = json.loads(run("compare", EXAMPLES / "sellers.csv", *flags, "--prior", text))
    expected = po.binomial(90, 100, prior=po.borrow(EXAMPLES / "rats.csv", **RATS).prior)
    assert next(iter(answer["tables"].values()))[0]["mean"] == pytest.approx(
        expected.posterior.mean()
    )
