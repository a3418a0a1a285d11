"""Effects pooled across segments, or pulled toward past experiments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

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


def dense_draws(y, se, size):
    """The segments' model as one normal regression for each tau on a grid, with no shortcuts."""
    rng, (segments, arms) = np.random.default_rng(0), y.shape
    design = np.hstack(
        [np.eye(segments).repeat(arms, 0), np.tile(np.eye(arms)[:, 1:], (segments, 1))]
    )
    noise, scale = np.tile(se**2, segments), np.sqrt(2 * np.mean(se**2))
    shares = (np.arange(200) + 0.5) / 200
    posteriors, logs = [], []
    for tau in scale * shares / (1 - shares):
        prior = 1e6 * design @ design.T + np.eye(y.size) * tau**2 / 2
        logs.append(stats.multivariate_normal.logpdf(y.ravel(), cov=prior + np.diag(noise)))
        cov = np.linalg.inv(np.linalg.inv(prior) + np.diag(1 / noise))
        posteriors.append((cov @ (y.ravel() / noise), (cov + cov.T) / 2))
    counts = rng.multinomial(size, special.softmax(logs))
    draws = [
        rng.multivariate_normal(*p, count) for p, count in zip(posteriors, counts, strict=True)
    ]
    return np.concatenate(draws).reshape(size, segments, arms)


def test_several_arms_in_segments_match_a_dense_model():
    means = np.column_stack([MEANS, MEANS[:, :1] + np.c_[[1, -1, 0, 2, 0.5], [0, 3, 1, -2, 1]]])
    se = np.array([0.6, 0.8, 2, 0.3])
    result, draws = (
        po.compare(estimate=means, se=se, within=SEGMENTS),
        dense_draws(means, se, 200_000),
    )
    regret = draws.max(axis=2, keepdims=True) - draws
    assert_allclose(
        result.prob_best, (regret == 0).mean(axis=0), atol=result.to_dict()["error"] / 2
    )
    assert_allclose(result.expected_loss, regret.mean(axis=0), atol=0.012)
    gaps = draws[..., 2] - draws[..., 1]
    assert_allclose(result.prob_greater(2, 1), (gaps > 0).mean(axis=0), atol=0.004)
    assert_allclose(result.difference(2, 1).std(), gaps.std(axis=0), rtol=0.01)
    ours = result.sample(50_000, 1)["groups"].reshape(50_000, -1)
    assert_allclose(np.cov(ours.T), np.cov(draws.reshape(len(draws), -1).T), atol=0.04)
    other = po.compare(estimate=means, se=se, within=SEGMENTS, control=2)
    assert_allclose(other.prob_best, result.prob_best, atol=1e-9)


def test_several_challengers_under_a_past_prior_match_importance_sampling():
    rng, y = np.random.default_rng(2), np.array([2000, 2080, 2110])
    result = po.compare(events=y, past="normal(0, 0.03)")
    rates = np.exp(
        rng.uniform(7.5, 7.76, (400_000, 1)) + rng.normal(0, 0.03 / 2**0.5, (400_000, 3))
    )
    weights = special.softmax((y * np.log(rates) - rates).sum(axis=1))
    assert_allclose(result.prob_best, np.bincount(rates.argmax(axis=1), weights), atol=0.008)
    assert_allclose(result.expected_loss, weights @ (rates.max(1)[:, None] - rates), rtol=0.03)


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
