"""Marginals of one joint distribution are compared with their dependence, or not at all."""

import pickle

import numpy as np
import pytest

import posterity as po

COV = [[4.0, 1.5], [1.5, 1.0]]


@pytest.mark.parametrize("alpha", [[4, 6, 3], [3, 4], [1001, 1, 1], [0.5, 0.5, 0.5], [1, 1, 1e9]])
def test_shares_match_joint_draws(alpha):
    shares = po.Dirichlet(alpha)
    first, second = shares.marginal(0), shares.marginal(1)
    draws, levels = shares.sample(100_000, rng=1), np.array([0.025, 0.5, 0.975])
    for combine, operation in (po.difference, np.subtract), (po.ratio, np.divide):
        values = operation(draws[:, 0], draws[:, 1])[:, None]
        below = (values < combine(first, second).ppf(levels)).mean(axis=0)
        assert below == pytest.approx(levels, abs=0.005)
    gap, cov = po.difference(first, second), shares.cov()
    assert gap.var() == pytest.approx(cov[0, 0] + cov[1, 1] - 2 * cov[0, 1], rel=1e-9, abs=0)
    assert po.prob_greater(first, second) == pytest.approx(gap.sf(0), abs=1e-7)


def test_only_coordinates_of_one_member_are_dependent():
    batch = po.multinomial([[3, 5, 2], [3, 5, 2]]).posterior
    dependent = 130 / 512  # P(Binomial(9, ½) ≤ 3)
    assert po.prob_greater(batch.marginal(0), batch.marginal(1)) == pytest.approx([dependent] * 2)
    assert po.prob_greater(batch[1].marginal(0), batch[1].marginal(1)) == pytest.approx(dependent)
    apart = po.prob_greater(po.Beta(4, 9), po.Beta(6, 7))
    assert po.prob_greater(batch[0].marginal(0), batch[1].marginal(1)) == pytest.approx(apart)
    assert pickle.loads(pickle.dumps(batch[0].marginal(0))) == po.Beta(4, 9)


def test_two_means_give_the_paired_difference():
    rows = po.MvNormal([0, 1], COV).sample(12, rng=0)
    means = po.mvnormal(rows).marginal("mean")
    gap, paired = po.difference(means.marginal(0), means.marginal(1)), rows @ [1, -1]
    expected = po.StudentT(10, paired.mean(), np.sqrt(paired.var() / 10))
    assert gap.interval() == pytest.approx(expected.interval())
    normal = po.MvNormal([0, 1], COV)
    assert po.difference(normal.marginal(0), normal.marginal(1)).var() == pytest.approx(2)


def test_other_dependent_marginals_are_refused():
    normal, shares = po.MvNormal([0, 1], COV), po.Dirichlet([1, 2, 3])
    with pytest.raises(po.InputError, match=r"dependent.*sample"):
        po.ratio(normal.marginal(0), normal.marginal(1))
    with pytest.raises(po.InputError, match="same coordinate"):
        po.prob_greater(shares.marginal(), shares.marginal(0))


@pytest.mark.parametrize(
    "joint",
    [
        po.Dirichlet([0.7, 2, 5]),
        po.MvNormal([0, 1], COV),
        po.MvStudentT(3, [0, 1], COV),
        po.InverseWishart(5, COV),
        po.NormalInverseGamma(1, 2, 3, 4),
        po.NormalInverseWishart([0, 1], 2, 5, COV),
    ],
    ids=lambda joint: type(joint).__name__,
)
def test_entropy_is_the_mean_surprise_of_draws(joint):
    surprise = -joint.logpdf(joint.sample(40_000, rng=2))
    assert joint.entropy() == pytest.approx(surprise.mean(), abs=4 * surprise.std() / 200)


def test_entropy_reduces_to_one_dimension_even_at_huge_parameters():
    for size in 3.0, 1e14:
        pairs = (
            (po.Dirichlet([size, 2 * size]), po.Beta(size, 2 * size)),
            (po.MvStudentT(size, [0], [[4]]), po.StudentT(size, 0, 2)),
            (po.InverseWishart(2 * size, [[6]]), po.InverseGamma(size, 3)),
        )
        for joint, single in pairs:
            assert joint.entropy() == pytest.approx(single.entropy(), abs=1e-11)


def test_regression_coefficients_keep_their_own_dependence():
    x, noise, y = np.random.default_rng(3).normal(size=(3, 30))
    joint = po.regress({"a": x, "b": x + noise, "y": y + x}, "y ~ a + b").posterior
    contrast = np.array([0, 1, -1])
    gap = po.difference(joint.marginal(1), joint.marginal(2))
    assert gap.var() == pytest.approx(contrast @ joint.cov() @ contrast)
