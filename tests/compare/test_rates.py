"""`compare` for rates, against reference values and plain quadrature."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po


def plain_ranking(arms, pdf=None, cdf=None):
    """P(best) and loss by Gauss-Legendre between the quantiles of SciPy's distributions."""
    edges = np.unique(arms.ppf(special.ndtr(np.linspace(-7.5, 7.5, 61))[:, None]))
    nodes, weights = np.polynomial.legendre.leggauss(12)
    half = np.diff(edges)[:, None] / 2
    x, dx = (edges[:-1, None] + half * (1 + nodes)).reshape(-1, 1), (half * weights).reshape(-1)
    below = (cdf or arms.cdf)(x)
    others = np.stack([np.delete(below, i, 1).prod(1) for i in range(below.shape[1])], axis=1)
    return dx @ ((pdf or arms.pdf)(x) * others), dx @ (below * (1 - others))


@st.composite
def experiments(draw):
    trials = draw(st.lists(st.floats(0, 6).map(lambda x: int(10**x)), min_size=2, max_size=5))
    rate = draw(st.floats(0, 1))
    wobbles = [draw(st.floats(-3, 3)) for _ in trials]
    successes = np.rint(rate * np.array(trials) + wobbles * np.sqrt(rate * np.array(trials)))
    return np.clip(successes, 0, trials), np.array(trials)


@given(experiments())
def test_matches_plain_quadrature(counts):
    y, n = counts
    arms = stats.beta(y + 1, n - y + 1)
    prob_best, loss = plain_ranking(arms)
    result = po.compare(successes=y, trials=n)
    assert_allclose(result.prob_best, prob_best, atol=result.to_dict()["error"] + 1e-10)
    assert_allclose(result.expected_loss, loss, atol=1e-7 * loss.max())
    flipped = po.compare(successes=n - y, trials=n, lower_is_better=True)
    assert_allclose(flipped.prob_best, prob_best, atol=1e-7)
    assert_allclose(flipped.expected_loss, loss, atol=1e-7 * loss.max())


@pytest.mark.parametrize(
    ("y", "n", "pair", "prob_best", "loss", "difference", "lift"),
    [
        (
            [20000, 20400],
            [1e6, 1e6],
            (1, 0),
            [0.02219065047, 0.9778093492],
            [0.0004016417211, 1.642521141e-06],
            [1.004896211e-05, 0.0007899663087],
            [0.0004975858934, 0.03988253522],
        ),
        (
            [90, 2],
            [100, 2],
            (0, 1),
            [4991 / 7004, 2013 / 7004],
            [0.01732819341, 0.1594850562],
            [-0.1162422837, 0.6028940421],
            [-0.1191240918, 2.054689986],
        ),
        (
            [120, 145, 138],
            [1000, 1000, 980],
            (1, 0),
            [0.01775773786, 0.5944268852, 0.3878153769],
            [0.02945539075, 0.004505290952, 0.008666012279],
            [-0.004751726124, 0.05471516867],
            [-0.03511073212, 0.5133773708],
        ),
    ],
)
def test_reference_values(y, n, pair, prob_best, loss, difference, lift):
    result = po.compare(successes=y, trials=n, control=pair[1])
    assert_allclose(result.prob_best, prob_best, rtol=0, atol=1e-8)
    assert_allclose(result.expected_loss, loss, rtol=0, atol=1e-8)
    assert_allclose(result.difference(*pair).interval(), difference, rtol=0, atol=1e-8)
    assert_allclose(result.lift(*pair).interval(), lift, rtol=0, atol=1e-8)
    row = result.to_dict()["tables"]["groups"][pair[0]]
    assert_allclose([row["lift_low"], row["difference_high"]], [lift[0], difference[1]], atol=1e-8)
    assert row["prob_beats_control"] == pytest.approx(result.difference(*pair).sf(0), abs=1e-8)


@pytest.mark.parametrize(
    ("y", "n", "prob_best", "loss"),
    [
        ([41012345, 41003210], [1e9, 1e9], [0.848503718921664], [6.97587126039651e-07]),
        ([125000310000, 100000650000], [1e12, 8e11], [0.155543664576899], [5.42822573964773e-07]),
        ([4, 3.1e9], [11, 1e10], [0.69682051242766], []),
        ([5230] * 3, [1e5] * 3, [1 / 3] * 3, [0.000596653562851352] * 3),
        (
            [0, 0, 0],
            [40, 2500, 3e6],
            [0.9838709563583, 0.0161290208837559, 2.27579440178622e-8],
            [],
        ),
        ([4e15, 4e15], [9e15, 9e15], [0.5, 0.5], []),
        ([1300, 210], [2000, 2000], [1, 0], [0, 1090 / 2002]),
    ],
    ids=["1e9", "1e12", "needle", "identical", "no events", "largest", "far apart"],
)
def test_hard_cases(y, n, prob_best, loss):
    result = po.compare(successes=y, trials=n)
    assert_allclose(result.prob_best[: len(prob_best)], prob_best, rtol=1e-8)
    assert_allclose(result.expected_loss[: len(loss)], loss, rtol=1e-7)


def test_a_lift_over_no_successes_has_no_mean():
    lift = po.compare(successes=[0, 7], trials=[180, 200]).lift(1, 0)
    assert lift.mean() == np.inf
    assert lift.median() == pytest.approx(8.9388557105072, rel=1e-8)


def test_mixture_prior():
    y, n = np.array([20, 9, 4]), np.array([30, 12, 10])
    a, b = np.array([[20, 20], [30, 10]]).T[:, :, None, None]
    weights = stats.betabinom(n, a, b).pmf(y)
    weights, parts = weights / weights.sum(0), stats.beta(a + y, b + n - y)
    expected = plain_ranking(
        stats.beta([5], [5]),
        lambda x: (weights * parts.pdf(x)).sum(0),
        lambda x: (weights * parts.cdf(x)).sum(0),
    )
    result = po.compare(successes=y, trials=n, prior="0.5*beta(20,20)+0.5*beta(30,10)")
    assert_allclose([result.prob_best, result.expected_loss], expected, atol=1e-8)


@pytest.mark.parametrize("prior", ["uniform(0.2,0.5)", "jeffreys", po.Beta(0.01, 0.01)])
def test_other_priors_agree_with_the_pairwise_integral(prior):
    result = po.compare(successes=[0, 3], trials=[6, 9], prior=prior)
    assert result.prob_best[0] == pytest.approx(po.prob_greater(*result.posterior), abs=1e-7)
    gap = result.difference(1, 0).mean()
    assert result.expected_loss[0] - result.expected_loss[1] == pytest.approx(gap, abs=1e-7)


def test_many_experiments_equal_one_at_a_time():
    rng = np.random.default_rng(1)
    n = rng.integers(1, 5000, (300, 3))
    y = rng.binomial(n, 0.1)
    together = po.compare(successes=y, trials=n)
    assert together.posterior.batch_shape == together.prob_best.shape == (300, 3)
    for i in (0, 150, 299):
        alone = po.compare(successes=y[i], trials=n[i])
        assert_allclose(together.prob_best[i], alone.prob_best, atol=1e-8)
        assert_allclose(together.expected_loss[i], alone.expected_loss, atol=1e-9)
    named = po.compare(successes=y, trials=n, by=["c", "b", "a"])
    assert_allclose(named.prob_best, together.prob_best[:, ::-1], atol=1e-8)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_experiments_may_lack_arms(frame):
    rows = [(2, "B", 30), (1, "A", 10), (1, "C", 20), (2, "A", 12), (2, "C", 9), (3, "B", 7)]
    data = frame(dict(zip(["test", "arm", "y"], map(list, zip(*rows, strict=True)), strict=True)))
    result = po.compare(data, experiment="test", by="arm", successes="y", trials=100, control="A")
    first = po.compare(successes=[10, 20], trials=100).prob_best
    assert_allclose(result.prob_best[[0, 2]], [[first[0], np.nan, first[1]], [np.nan, 1, np.nan]])
    assert result.decision.tolist() == ["ship", "ship", "not yet known"]
    assert result.winner.tolist() == ["C", "B", None]
    assert result.difference("C").batch_shape == (2,)
    assert len(result.table()) == len(result.posterior) == 6
    assert "no control" in result.to_dict()["notes"][0]


def test_raw_rows_equal_counts():
    raw = po.compare(by=list("abab" * 5), successes=[1, 0, 1, 1] * 5)
    counted = po.compare(by=["b", "a"], successes=[5, 10], trials=10)
    assert raw.to_dict()["tables"] == counted.to_dict()["tables"]


def test_text_never_claims_certainty():
    assert ">99.9999%" in repr(po.compare(successes=[1300, 210], trials=2000))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"successes": [4, 31], "trials": [20, 30]}, "31 at position 1, but trials is 30"),
        ({"successes": [[1, 2], [3, 31]], "trials": 30}, r"position \(1, 1\)"),
        ({"successes": [4], "trials": [20]}, "only one arm"),
        ({"successes": np.zeros(5000)}, "more than 2,000 arms"),
        ({"successes": np.zeros((0, 2)), "trials": 1}, "empty"),
        ({"successes": np.zeros((2, 2, 2)), "trials": 1}, "shape"),
        ({"control": "Z"}, "no arm 'Z'"),
        ({"margin": -1}, "margin"),
        ({"threshold": 95}, "between 0.5 and 1"),
        ({"level": 95}, "level"),
        ({"prior": "0.5*point(0.5)+0.5*beta(1,1)"}, "point mass"),
        ({"successes": [0, 2], "prior": "haldane"}, "improper"),
        ({"experiment": [1, 2]}, "by="),
        ({"experiment": [1, 2], "by": ["A", "B"], "control": "A"}, "both the control"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(**{"successes": [1, 2], "trials": 9} | keywords)
