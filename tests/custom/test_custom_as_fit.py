"""A user's own model offers what the conjugate fits do."""

import numpy as np
import pytest

import posterity as po


def coin(heads, tails):
    return lambda p: heads * np.log(p) + tails * np.log1p(-p)


def test_update_and_predictive_match_the_conjugate_fit():
    fit = po.custom(coin(2, 1), "beta(2,3)", observations=3).update(coin(0, 2), observations=2)
    exact = po.bernoulli([1, 1, 0, 0, 0], "beta(2,3)")
    assert (fit.log_evidence, fit.bic) == pytest.approx((exact.log_evidence, exact.bic))
    predicted = fit.predictive(lambda p: po.Binomial(4, p))
    assert predicted.pmf(range(5)) == pytest.approx(exact.predictive(4).pmf(range(5)))
    with pytest.raises(po.InputError, match="lambda p"):
        fit.predictive()


def test_no_rows_are_claimed_for_unseen_data():
    assert "Rows" not in repr(po.custom(coin(2, 1), po.Beta(1, 1)))


def test_a_joint_posterior_has_an_entropy_and_dependent_marginals():
    fit = po.custom(lambda a, b: -0.5 * (a - b) ** 2, [po.Normal(0, 1)] * 2)
    assert fit.posterior.entropy() == pytest.approx(np.log(2 * np.pi * np.e / 3**0.5))
    with pytest.raises(po.InputError, match="dependent"):
        po.difference(fit.marginal(0), fit.marginal(1))
