"""Each prior against dense conditioning, brute force or scikit-learn."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import posterity as po
from regress.dense import Dense, conditioned, panels, ridge_nodes, simulated, zellner_nodes


def assert_matches(distributions, dense):
    low, high = distributions.interval()
    assert_allclose(dense.cdf(low), 0.025, atol=1e-6)
    assert_allclose(dense.cdf(high), 0.975, atol=1e-6)
    assert_allclose(distributions.sf(0.01), 1 - dense.cdf(0.01), atol=1e-6)
    assert_allclose(distributions.mean(), dense.mean(), atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "columns", "noise"),
    [(25, 3, 1), (5, 1, 1), (30, 6, 30), (40, 12, 0.05), (12, 30, 0.5)],
)
def test_the_default_ridge(rows, columns, noise):
    x, y = simulated(rows, columns, noise=noise)
    # With more columns than rows the tail in g is long, and only the dual form keeps its digits.
    nodes = ridge_nodes(x)
    r, dense = po.regress(x, y), Dense(x, y, nodes)
    slack = 1e-4 if columns > rows else 1e-6
    assert r.log_evidence == pytest.approx(dense.log_evidence, abs=slack)
    assert r.error < 1e-6
    if columns < rows:
        assert_matches(r.coefficients, dense)
        assert_allclose(dense.noise_cdf(r.noise_variance.ppf(0.1)), 0.1, atol=1e-6)
        new = np.column_stack([np.ones(2), 2 * x[:2]])
        assert_matches(r.predict(new[:, 1:]), Dense(x, y, nodes, new, new_noise=1))
        assert_matches(r.predict_mean(new[:, 1:]), Dense(x, y, nodes, new))


def test_the_default_ridge_with_more_columns_than_rows():
    x, y = simulated(40, 90, noise=0.5)
    r, contrasts = po.regress(x, y), np.linalg.svd(np.ones((40, 1)))[0][:, 1:]
    z, gaps = contrasts.T @ (x / x.std(axis=0)), contrasts.T @ y
    logs, log_weights = panels(-20, 22, 150)
    gs = np.exp(2 * logs) / 90
    totals = np.eye(39) + gs[:, None, None] * (z @ z.T)
    solved = np.linalg.solve(totals, gaps)
    squares = solved @ gaps
    log_weights += stats.halfcauchy.logpdf(np.exp(logs)) + logs
    shares = special.softmax(
        log_weights - np.linalg.slogdet(totals)[1] / 2 - 19.5 * np.log(squares)
    )
    assert_allclose(r.coefficients.mean()[1:] * x.std(axis=0), shares * gs @ solved @ z, atol=1e-7)
    for level in (0.01, 0.3, 0.5, 0.9):
        variance = r.noise_variance.ppf(level)
        assert shares @ stats.invgamma(19.5, scale=squares / 2).cdf(variance) == pytest.approx(
            level, abs=1e-6
        )


@pytest.mark.parametrize(
    ("prior", "log_density"),
    [
        ("zs", stats.invgamma(0.5, scale=10).logpdf),
        ("hyper-g", lambda g: -np.log(2 * (1 + g) ** 1.5)),
    ],
)
def test_mixtures_of_g_priors(prior, log_density):
    x, y = simulated(20, 3)
    r, dense = po.regress(x, y, prior=prior), Dense(x, y, zellner_nodes(x, log_density))
    assert_matches(r.coefficients, dense)
    assert r.log_evidence == pytest.approx(dense.log_evidence, abs=1e-6)
    assert r.hyper["g"].cdf(np.exp(3)) == pytest.approx(dense.shares[: 23 * 8].sum(), abs=1e-6)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_map_at_a_fixed_strength_is_weight_decay(standardize):
    from sklearn.linear_model import Ridge

    x, y = simulated(30, 5)
    scales = x.std(axis=0) if standardize else 1
    peer, r = Ridge(7).fit(x / scales, y), po.regress(x, y, strength=7, standardize=standardize)
    assert_allclose(r.map, [peer.intercept_, *(peer.coef_ / scales)], 1e-10)
    assert_allclose(r.posterior.mode(), r.map)


def test_a_known_covariance_and_a_flat_intercept():
    x, y = simulated(15, 2)
    noise = 0.7 ** abs(np.subtract.outer(np.arange(15), np.arange(15)))
    r = po.regress(x, y, prior=po.Normal(0.5, 2), noise_variance=noise)
    log_det, squares, centre, variance = conditioned(
        x, y, np.full(2, 0.5), 4 * np.eye(2), noise, np.eye(3)
    )
    assert_allclose([r.coefficients.mean(), r.coefficients.var()], [centre, variance], 1e-9)
    assert_allclose(r.log_evidence, -(log_det + squares + 14 * np.log(2 * np.pi)) / 2, 1e-11)


def test_a_full_normal_inverse_gamma_has_a_multivariate_t_evidence():
    x, y = simulated(10, 2)
    mean, cov = np.array([1, 0, 0.5]), np.array([[9, 1, 0], [1, 2, 0.5], [0, 0.5, 1]])
    r = po.regress(
        x, y, prior=po.MvNormal(mean, cov), scaled=True, noise_variance=po.InverseGamma(3, 2)
    )
    design = np.column_stack([np.ones(10), x])
    shape = (np.eye(10) + design @ cov @ design.T) * 2 / 3
    assert_allclose(r.log_evidence, stats.multivariate_t(design @ mean, shape, 6).logpdf(y), 1e-11)
    joint = stats.multivariate_t(r.posterior.mean(), r.posterior.cov() * 14 / 16, 16)
    assert_allclose(r.posterior.logpdf(mean), joint.logpdf(mean), 1e-10)


@pytest.mark.parametrize("noise", [None, 1.5])
def test_spike_and_slab_sums_over_every_pattern(noise):
    x, y = simulated(20, 3, seed=2)
    parts = [(0.6, 0.0, 0.0), (0.3, 0.0, 1.0), (0.1, 1.0, 0.3)]
    prior = po.Mixture([po.Point(0), po.Normal(0, 1), po.Normal(1, 0.3)], [0.6, 0.3, 0.1])
    logs, log_weights = panels(-3, 5, 8) if noise is None else (np.log([noise]), [0.0])
    nodes = [
        (np.log(shares).sum() + log_weight, means, np.diag(sds**2), np.exp(log))
        for shares, means, sds in (np.transpose(pattern) for pattern in product(parts, repeat=3))
        for log, log_weight in zip(logs, log_weights, strict=True)
    ]
    r, dense = po.regress(x, y, prior=prior, noise_variance=noise), Dense(x, y, nodes)
    assert r.log_evidence == pytest.approx(dense.log_evidence, abs=1e-6)
    assert_allclose(r.coefficients.mean(), dense.mean(), atol=1e-6)
    assert_allclose(r.inclusion, dense.shares @ (dense.variances > 0), atol=1e-6)
    for level in (0.025, 0.5, 0.975):
        quantiles = r.coefficients.ppf(level)
        assert (dense.cdf(quantiles - 1e-9) < level + 1e-6).all()
        assert (dense.cdf(quantiles + 1e-9) > level - 1e-6).all()
    draws = r.posterior.sample(20_000, 0)
    assert_allclose((draws != 0).mean(axis=0), r.inclusion, atol=0.015)
    assert po.prob_greater(r["x1"], r["x2"]) == pytest.approx(
        np.mean(draws[:, 2] > draws[:, 3]), abs=0.015
    )


def test_many_columns_give_a_labelled_map():
    x, y = simulated(200, 30, noise=0.05)
    r = po.regress(x, y, prior="0.5*point(0) + 0.5*normal(0, 1)")
    assert r.method == "search"
    assert "MAP" in r.describe().notes[0]
    assert not r.map[2::2].any()
    kept = np.flatnonzero(r.map[1:])
    alone = po.regress(x[:, kept], y, prior=po.Normal(0, 1))
    assert len(kept) >= 14
    assert_allclose(r.coefficients.mean()[1:][kept], alone.coefficients.mean()[1:], 1e-8)
    with pytest.raises(po.InputError, match="no evidence"):
        _ = r.log_evidence


def test_the_map_under_a_smooth_mixture_is_a_peak_of_the_posterior():
    x, y = simulated(60, 16)
    prior = po.Mixture([po.Normal(0, 0.1), po.Normal(0.5, 1)], [0.7, 0.3])
    r = po.regress(x, y, prior=prior, noise_variance=1)

    def cost(w):
        return np.sum((y - w[0] - x @ w[1:]) ** 2) / 2 - prior.logpdf(w[1:]).sum()

    assert abs(optimize.approx_fprime(r.map, cost, 1e-8)).max() < 1e-3


def test_relevance_determination_maximises_the_evidence():
    x, y = simulated(40, 6, noise=0.5)
    r = po.regress(x, y, prior="ard")
    g, variance = r.hyper["relevance"].mean() / x.var(axis=0), r.noise_variance.mean()

    def evidence(g, variance):
        return Dense(x, y, [(0, np.zeros(6), variance * np.diag(g), variance)]).log_evidence

    assert r.log_evidence == pytest.approx(evidence(g, variance), abs=1e-9)
    assert 0 < np.count_nonzero(g) < 6
    moved = [np.maximum(g + step * (g + 0.01), 0) for step in 0.02 * np.r_[np.eye(6), -np.eye(6)]]
    nearby = [evidence(other, variance) for other in moved] + [
        evidence(g, variance * f) for f in (0.99, 1.01)
    ]
    assert max(nearby) <= r.log_evidence + 1e-9
    assert_allclose(po.regress(x[:, ::-1], y, prior="ard").map[:0:-1], r.map[1:], atol=1e-6)


def test_one_strength_for_each_column():
    x, y = simulated(20, 3)
    strengths = np.array([1e-3, 2, 1e7])
    nodes = [(0, np.zeros(3), np.diag(1 / strengths / x.var(axis=0)), None)]
    assert_matches(
        po.regress(x, y, prior="ard", strength=strengths).coefficients, Dense(x, y, nodes)
    )


def test_weights_divide_the_noise_variance():
    x, y = simulated(20, 2)
    weights = np.random.default_rng(1).uniform(0.2, 5, 20)
    r = po.regress(x, y, weights=weights, strength=2, standardize=False)
    dense = Dense(x, y, [(0, np.zeros(2), np.eye(2) / 2, None)], weights=weights)
    assert_matches(r.coefficients, dense)
    assert_allclose(r.log_evidence, dense.log_evidence, 1e-11)
    same = [po.regress(x, y, weights=weights * unit) for unit in (1, 1e6)]
    assert_allclose(same[0].coefficients.interval(), same[1].coefficients.interval(), 1e-6)
    assert_allclose(same[0].log_evidence, same[1].log_evidence, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"standardize": False},
        {"standardize": False, "strength": 3},
        {"standardize": False, "noise_variance": 2},
        {"prior": "flat"},
        {"prior": po.Normal(0, 1)},
        {"prior": po.NormalInverseGamma([0, 0, 0], 0.1, 2, 2)},
        {"prior": "point(0) + normal(0, 1)"},
    ],
    ids=str,
)
def test_leave_one_out_equals_refitting(options):
    x, y = simulated(9, 2)
    y[3] += 300
    weights = np.linspace(0.5, 2, 9)
    scores = po.regress(x, y, weights=weights, **options).loo()
    for row in (0, 3, 8):
        rest = po.regress(x, y, weights=weights * (np.arange(9) != row), **options)
        new = rest.predict(x[row], weights=weights[row])[0]
        if rest.method == "quadrature":  # a far tail lies off the grid, but the evidence does not
            expected = po.regress(x, y, weights=weights, **options).log_evidence - rest.log_evidence
        else:
            expected = new.logpdf(y[row])
        assert scores.log_density[row] == pytest.approx(expected, abs=1e-6)
        assert scores.residual[row] == pytest.approx(y[row] - new.mean(), abs=1e-5)


def test_leave_one_out_with_more_columns_than_rows():
    x, y = simulated(8, 20)
    r, rest = (po.regress(x[start:], y[start:], standardize=False) for start in (0, 1))
    assert r.loo().log_density[0] == pytest.approx(rest.predict(x[0]).logpdf(y[0])[0], abs=1e-6)


def test_coefficients_keep_their_correlation():
    x, y = simulated(15, 2)
    x[:, 1] = x[:, 0] + x[:, 1] / 4
    r = po.regress(x, y)
    gap, draws = r.contrast({"x0": 1, "x1": -1}), r.posterior.sample(100_000, 0)
    assert po.prob_greater(r["x0"], r["x1"]) == pytest.approx(gap.sf(0), abs=1e-9)
    assert_allclose(po.difference(r["x0"], r["x1"]).interval(), gap.interval(), 1e-6)
    assert np.mean(draws[:, 1] > draws[:, 2]) == pytest.approx(gap.sf(0), abs=0.005)
    assert_allclose(np.cov(draws.T), r.posterior.cov(), atol=0.02 * r.posterior.var().max())
    assert_allclose(np.diag(r.posterior.cov()), r.coefficients.var(), 1e-10)


def test_a_variance_that_no_grid_can_show_is_infinite():
    x, y = simulated(15, 1)
    r = po.regress(np.hstack([x, x]), y)
    assert np.isinf(r.coefficients.var()[1:]).all()
    assert np.isfinite(r.contrast([0, 1, 1]).var())


def test_the_search_finds_one_column_among_more_than_there_are_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 150))
    y = 3 * x[:, 7] + rng.normal(size=60)
    r = po.regress(x, y, prior="0.99*point(0) + 0.01*normal(0, 2)", scaled=True)
    assert np.flatnonzero(r.map[1:]).tolist() == [7]


def test_one_row_under_a_prior_in_the_data_s_units():
    """The flat intercept takes the row, so the weight and the noise keep their priors."""
    r = po.regress([[2.0]], [5.0], prior="normal(1, 2)", noise_variance="invgamma(3, 2)")
    assert r.coefficients[1].cdf(3) == pytest.approx(po.Normal(1, 2).cdf(3))
    assert r.noise_variance.cdf(1) == pytest.approx(po.InverseGamma(3, 2).cdf(1))


def test_a_prior_far_from_the_data_gives_way_or_blames_the_noise():
    """A weight of w costs w²/2, against n/2 times the log of the ratio of the two variances."""
    x, noise = np.random.default_rng(0).normal(size=(2, 100_000))
    for weight, variance in ((1e3, noise.var()), (1e6, 1e28 * x.var())):
        r = po.regress(1e8 * x, 1e8 * weight * x + noise, prior="normal(0, 1)")
        assert r.noise_variance.median() == pytest.approx(variance, rel=0.01)


@pytest.mark.parametrize("prior", ["ridge", "zs", "normal(0, 3)", "point(0) + normal(0, 3)"])
def test_a_line_without_noise_gives_its_own_coefficients(prior):
    for rows in range(5, 25):
        x = np.arange(rows)
        interval = po.regress(x, 3 + 2 * x, prior=prior).coefficients.interval()
        np.testing.assert_allclose(interval, [[3, 2], [3, 2]], rtol=1e-10)
