"""Effects pooled across segments, or pulled toward past experiments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po

SEGMENTS = ["a", "b", "c", "d", "e"]
MEANS = np.array([[10, 10.2], [20, 22.9], [30, 29.5], [40, 40.4], [50, 50.9]])


def test_segments_equal_shrink_on_the_differences():
    result = po.compare(estimate=MEANS, se=[0.6, 0.8], within=SEGMENTS, control=0)
    expected = po.shrink(estimate=np.diff(MEANS)[:, 0], se=np.ones(5)).posterior
    assert_allclose(result.prob_best[:, 1], expected.sf(0), atol=1e-6)
    assert_allclose(result.prob_beats_control[:, 1], expected.sf(0), atol=1e-6)
    assert_allclose(result.difference(1).interval(), expected.interval(), atol=1e-5)
    assert_allclose(result.lift(1).median(), expected.median() / MEANS[:, 0], rtol=0.06)
    assert_allclose(result.posterior.mean(), MEANS)


def test_each_of_several_challengers_keeps_its_own_posterior():
    means = np.column_stack([MEANS, MEANS[:, 0] + [1, -1, 0, 2, 0.5]])
    three = po.compare(estimate=means, se=[0.6, 0.8, 2], within=SEGMENTS)
    two = po.compare(estimate=means[:, ::2], se=[0.6, 2], within=SEGMENTS)
    assert_allclose(three.prob_beats_control[:, 2], two.prob_beats_control[:, 1], atol=1e-6)


@pytest.mark.parametrize("pooling", [{"within": SEGMENTS}, {"past": "normal(0, 0.5)"}])
def test_several_shrunk_challengers_are_not_ranked(pooling):
    means = MEANS[:, :1] + [0, 5, 7, 6]
    result = po.compare(estimate=means, se=0.5, **pooling)
    assert result.winner.tolist() == [2] * 5
    assert "P(best)  " not in repr(result)
    assert {row["prob_best"] for row in result.to_dict()["tables"]["groups"]} == {None}
    for ask in (lambda: result.prob_best, lambda: result.prob_greater(1, 2)):
        with pytest.raises(po.InputError, match="not with each other"):
            ask()


def test_a_lucky_segment_wins_alone_but_not_pooled():
    y = np.full((12, 2), 200)
    y[:, 1] += [-12, 8, -20, 3, 15, -6, 0, -9, 11, -17, 5, 42]
    labels = np.arange(12)
    alone = po.compare(successes=y, trials=2000, experiment=labels, control=0)
    pooled = po.compare(successes=y, trials=2000, within=labels, control=0)
    assert alone.decision[-1] == "ship"
    assert set(pooled.decision) == {"not yet known"}
    flipped = po.compare(successes=2000 - y, trials=2000, within=labels, lower_is_better=True)
    assert_allclose(flipped.prob_best, pooled.prob_best, atol=1e-7)


def test_many_small_segments_do_not_favour_the_smaller_arm():
    trials = np.tile([4000, 600], (40, 1))
    samples = np.random.default_rng(5).binomial(trials, 0.025, (16, 40, 2))
    results = (po.compare(successes=y, trials=trials, within=np.arange(40)) for y in samples)
    worse = [result.difference(1).cdf(0).mean() for result in results]
    assert np.mean(worse) == pytest.approx(0.5, abs=0.13)


def test_segments_may_lack_arms():
    result = po.compare(
        within=[1, 1, 2, 2, 2, 3, 3, 4], by=list("ABABCBCA"), events=[30, 45, 50, 61, 70, 20, 9, 8]
    )
    assert np.isfinite(result.prob_beats_control).sum(axis=1).tolist() == [1, 2, 0, 0]
    assert result.decision[2:].tolist() == ["not yet known"] * 2
    assert len(result.table("contrasts")) == 3


def test_a_normal_prior_on_the_lift_matches_the_exact_posterior():
    """The control's rate is flat on its logarithm, and both rates are integrated on a grid."""
    y, n = np.array([1000, 1110]), 20_000
    log_rate, effect = np.log(0.052) + np.linspace(-0.25, 0.25, 301)[:, None], np.arange(-400, 400)
    effect = (effect + 0.5) / 2000
    likelihood = stats.binom.pmf(y[0], n, np.exp(log_rate))
    likelihood = likelihood * stats.binom.pmf(y[1], n, np.exp(log_rate + effect))
    exact = likelihood.sum(axis=0) * stats.norm.pdf(effect, 0, 0.02)
    exact /= exact.sum()
    result = po.compare(successes=y, trials=n, past="normal(0, 0.02)")
    assert result.prob_best[1] == pytest.approx(exact[effect > 0].sum(), abs=1e-3)
    assert result.lift(1).mean() == pytest.approx(exact @ np.expm1(effect), rel=0.01)


def test_past_experiments_remove_the_winners_curse():
    rng = np.random.default_rng(4)
    past = {"lift": rng.normal(0, np.hypot(0.02, 0.01), 200), "se": np.full(200, 0.01)}
    truth = rng.normal(0, 0.02, 400)
    y = rng.binomial(20_000, 0.05 * np.exp(truth[:, None] * [0, 1]))
    won = po.compare(successes=y, trials=20_000, control=0).decision == "ship"
    plain, informed = (
        po.compare(successes=y[won], trials=20_000, past=given).lift(1, 0).mean().mean()
        for given in (None, past)
    )
    assert plain > 3 * truth[won].mean()
    assert informed == pytest.approx(truth[won].mean(), abs=0.008)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"past": {"gain": [0.1], "se": [0.1]}}, "columns 'lift' and 'se'"),
        ({"past": {"lift": [2, -3, 1], "se": [1, 1, 1]}}, "as fractions"),
        ({"past": "beta(1,1)"}, "a Normal"),
        ({"past": "normal(0,1)", "estimate": [0.1, 3]}, "above zero"),
        ({"within": [1, 1], "by": [0, 1]}, "from 2 to"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(**{"estimate": [9, 10], "se": 1} | keywords)
