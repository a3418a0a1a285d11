"""Huge counts, no events, many groups and odd hyperpriors."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import posterity as po
from posterity.analyses.hierarchy.multisets import MultisetSum
from posterity.distributions.binomial import beta_binomial_logpmf
from posterity.numerics.interpolation import Cloud, interpolate

FEW = {"successes": [1, 7, 4], "trials": [10, 20, 30]}


def test_a_cloud_sums_a_function_that_needs_several_boxes():
    rng = np.random.default_rng(0)
    points, weights = rng.uniform(-3, 3, (2, 20_000)), rng.random(20_000)

    def functions(p):
        return np.array([np.exp(p[0] - p[1] ** 2), 1 / (0.3 + p[0] ** 2)])

    found = Cloud(points, weights).total(functions, 1e-9)
    np.testing.assert_allclose(found, functions(points) @ weights, rtol=1e-10)


def test_many_huge_groups_that_are_alike_have_the_likelihood_of_their_sum():
    rng = np.random.default_rng(1)
    n = rng.integers(10**7, 10**9, 5000).astype(float)
    y = rng.binomial(n.astype(int), 0.2).astype(float)
    result = po.shrink(successes=y, trials=n, prior={"mean": 0.2, "concentration": 1e10})
    summed = beta_binomial_logpmf(y, n, np.array(2e9), np.array(8e9)).sum()
    assert result.log_evidence == pytest.approx(summed, abs=1e-6)
    model = po.shrink(successes=y, trials=n).posterior._nodes.model
    found = model.log_likelihood(special.logit([[0.2]]), np.log([[1e10]]))
    assert found[0, 0] == pytest.approx(summed, abs=1e-6)


def test_a_new_group_beside_one_huge_one_has_the_stated_quantiles():
    new = po.shrink(successes=[3e8], trials=[4e9]).new_group
    levels = np.array([0.1, 0.5, 0.6, 0.9])
    np.testing.assert_allclose(new.cdf(new._quantiles(levels)), levels, atol=1e-6)


def test_interpolated_quantiles_of_groups_with_no_successes_are_within_the_error():
    n = np.unique(np.geomspace(500, 1e7, 700).astype(int))
    result = po.shrink(successes=0 * n, trials=n, prior="uniform")
    high = result.posterior.ppf(0.975)
    assert 5e-7 <= result.error <= 1e-6
    for i in (0, 350, 699):
        assert result[i].cdf(high[i]) == pytest.approx(0.975, abs=result.error)


@pytest.mark.parametrize("groups", [3, 1500])
@pytest.mark.parametrize("mean", [0.002, 0.1])
def test_highest_density_regions_hold_their_level_and_end_at_one_height(groups, mean):
    rng = np.random.default_rng(2)
    exposure = rng.lognormal(4, 1, groups)
    events = rng.poisson(exposure * rng.gamma(1.2, mean, groups))
    posterior = po.shrink(events=events, exposure=exposure).posterior
    regions = posterior.hpd(0.9)
    for i in {events.argmin(), events.argmax(), exposure.argmin(), 1}:
        ends = np.array(list(regions[i]))
        assert np.diff(posterior[i].cdf(ends)).sum() == pytest.approx(0.9, abs=1e-6)
        heights = posterior[i].pdf(ends[ends > 0])
        np.testing.assert_allclose(heights, heights[-1], rtol=1e-4)


@pytest.mark.parametrize("data", [FEW, {"events": [0, 0, 0], "exposure": [1, 5, 2]}])
def test_comparing_groups_agrees_with_the_route_that_keeps_tiny_probabilities(data):
    result = po.shrink(**data)
    slow = np.exp(po.prob_greater(result[0], result[1], log=True))
    assert result.prob_greater(0, 1) == pytest.approx(slow, abs=2e-7)
    assert result.prob_greater(1, 1) == 0


def test_a_mixture_prior_keeps_both_of_its_distant_peaks():
    """With one trial the evidence is the prior's mean, so each peak is weighted by its own."""
    prior = po.Mixture([po.Beta(2000, 8000), po.Beta(8000, 2000)], [0.5, 0.5])
    result = po.shrink(successes=[1], trials=[1], prior={"mean": prior})
    assert result.hyper["mean"].cdf(0.5) == pytest.approx(0.2, abs=1e-6)
    assert result.log_evidence == pytest.approx(np.log(0.5), abs=1e-6)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ("concentration=exponential(10)+10*uniform(1,2)", "no jump"),
        ("concentration=gamma(0.001,0.001)", "For a vague one"),
        ("concentration=1e308", "beyond 1e100"),
        ("concentration=beta(1e12,2)", "too narrow"),
    ],
)
def test_a_hyperprior_that_cannot_be_integrated_is_refused(prior, message):
    with pytest.raises(po.InputError, match=message):
        po.shrink(**FEW, prior=prior)


@pytest.mark.parametrize("prior", [po.HalfNormal(1), po.Gamma(0.3, 0.1)])
def test_one_precise_estimate_leaves_tau_with_its_whole_prior(prior):
    tau = po.shrink(estimate=[0.1], se=[1e-4], prior={"tau": prior}).hyper["tau"]
    at = np.array([1e-6, 1e-4, 1e-3, 1.0])
    np.testing.assert_allclose(tau.cdf(at), prior.cdf(at), atol=1e-6)


def test_a_flat_prior_with_an_unusable_tail_is_refused_with_a_remedy():
    with pytest.raises(po.InputError, match="leave out prior="):
        po.shrink(events=[0, 1, 0], prior="flat")


def test_single_values_under_a_prior_on_sigma_give_their_total_variance():
    y = stats.norm(0, 1.2).ppf((np.arange(400) + 0.5) / 400)
    prior = {"tau": po.HalfNormal(0.5), "sigma": po.Gamma(4, 2)}
    draws = po.shrink(value=y, prior=prior).sample(500, 1)
    assert np.hypot(draws["tau"], draws["sigma"]).mean() == pytest.approx(1.2, abs=0.02)


def test_huge_groups_that_a_covariate_all_but_separates_are_fitted():
    x, n = np.linspace(-2, 2, 80), np.full(80, 10**9)
    y = np.where(x > 0.2, n, 0)
    y[[3, 40, 43]] = 2, 5 * 10**8, 10**9 - 7
    result = po.shrink(successes=y, trials=n, covariates=x)
    assert 1 < result.coefficients.median()[1] < 20
    assert result[40].mean() == pytest.approx(0.5, abs=1e-6)


def test_the_sample_that_finds_the_concentration_does_not_change_it(monkeypatch):
    rng = np.random.default_rng(3)
    x, n = rng.normal(size=8000), rng.integers(20, 300, 8000)
    y = rng.poisson(n * rng.gamma(4, 0.03 * np.exp(0.3 * x)))
    guided = po.shrink(events=y, exposure=n, covariates=x)
    monkeypatch.setattr("posterity.analyses.hierarchy.laplace._PILOT_GROUPS", 10**9)
    searched = po.shrink(events=y, exposure=n, covariates=x)
    assert guided.posterior._nodes.model.s_ladder is not None
    assert guided.log_evidence == pytest.approx(searched.log_evidence, abs=1e-5)
    np.testing.assert_allclose(guided[0].interval(), searched[0].interval(), rtol=1e-6)


def test_thinning_the_nodes_is_as_careful_in_large_units():
    rng = np.random.default_rng(0)
    y, se = np.append(45, rng.normal(0, 2, 2_000)), np.ones(2_001)
    small, large = (po.shrink(estimate=unit * y, se=unit * se)[0] for unit in (1, 1e8))
    assert large.cdf(1e8 * small.median()) == pytest.approx(0.5, abs=5e-7)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("successes", "trials"),
    [([2e9, 0], [4e9, 0]), ([2e9, 1], [4e9, 1]), ([3e9, 3, 5], [1e10, 10, 12])],
)
def test_small_groups_beside_a_huge_one_have_the_stated_quantiles(successes, trials, order):
    posterior = po.shrink(successes=successes[::order], trials=trials[::order]).posterior
    for level in (0.025, 0.3, 0.9):
        np.testing.assert_allclose(posterior.cdf(posterior.ppf(level)), level, atol=1e-6)


@pytest.mark.parametrize("size", [1e3, 1e7, 1e9, 1e12])
@pytest.mark.parametrize("names", [("successes", "trials"), ("events", "exposure")])
def test_quantiles_hold_for_narrow_groups_that_lie_far_apart(size, names):
    sizes = size * np.arange(1, 41)
    counts = np.round(sizes * np.random.default_rng(3).beta(0.5, 2, 40))
    posterior = po.shrink(
        **dict(zip(names, (np.append(0, counts[1:]), sizes), strict=True))
    ).posterior
    np.testing.assert_allclose(posterior.cdf(posterior.ppf(0.3)), 0.3, atol=1e-6)


@pytest.mark.parametrize("largest", [0, 1, 30, 1024, 1025, 10**5, 10**12])
def test_sums_of_log_multisets_match_mpmath(largest):
    counts = np.unique(np.geomspace(1, largest + 1, 120).round()) - 1
    repeats, x = 1.0 + np.arange(len(counts)) % 7, np.geomspace(1e-12, 1e24, 13)
    sums = MultisetSum(counts, repeats)
    with mpmath.workdps(60):
        exact = [
            mpmath.fdot(repeats, [mpmath.log(mpmath.binomial(v + c - 1, c)) for c in counts])
            for v in map(mpmath.mpf, x)
        ]
    np.testing.assert_allclose(sums(x), np.array(exact, float), rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_no_tail_falls_outside_the_panels_when_sizes_differ_widely(seed):
    rng = np.random.default_rng(seed)
    sizes = np.round(10 ** rng.uniform(2, 11, 4))
    counts = rng.binomial(sizes.astype(int), rng.beta(0.3, 12, 4))
    fixed = {"prior": {"concentration": 1.0}, "events": counts, "exposure": sizes}
    for result in po.shrink(successes=counts, trials=sizes), po.shrink(**fixed):
        high = result.posterior.ppf(0.975)
        np.testing.assert_allclose(result.posterior.cdf(high), 0.975, atol=result.error)


def test_interpolation_sees_through_a_dip_in_the_series():
    def with_tolerance(points):
        x = points[0]
        return np.array([np.log(0.2 + (x - 0.35) ** 2), np.full(len(x), tolerance)])

    points = np.array([np.linspace(-1, 1, 300), np.zeros(300)])
    for tolerance in np.geomspace(1e-9, 1e-3, 40):
        found = interpolate(with_tolerance, points, lenient=True)
        assert abs(found[0] - with_tolerance(points)[0]).max() < 1.5 * tolerance


@pytest.mark.parametrize("events", [0, 1, 3])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_few_rare_events_leave_every_group_near_the_pooled_rate(events, mirrored):
    y, n = (np.arange(300) < events).astype(float), np.full(300, 20_000)
    rate = (events + 0.5) / n.sum()
    result = po.shrink(successes=n - y if mirrored else y, trials=n)
    for distribution in (result[299], result.hyper["mean"]):
        low, high = distribution.interval()
        assert low < (1 - rate if mirrored else rate) < high
    assert "r(a+b)" in result.to_dict()["model"]
    assert "r(a+b)" not in po.shrink(successes=y, trials=n, prior="uniform").to_dict()["model"]


def test_the_evidence_of_rare_events_matches_brute_force():
    y, n = np.array([0.0, 2, 0, 1]), np.array([900.0, 4000, 2500, 700])
    logit, logit_u = np.linspace(-22, 16, 500)[:, None], np.linspace(-24, 24, 400)
    mean, u = special.expit(logit), special.expit(logit_u)
    total = special.expit(-logit_u) * (1 + u) / u**2 / (3.5 / (n.sum() + 1))
    logs = sum(
        beta_binomial_logpmf(k, size, mean * total, (1 - mean) * total)
        for k, size in zip(y, n, strict=True)
    )
    areas = mean * (1 - mean) * u * (1 - u) * (38 / 499) * (48 / 399)
    expected = np.log((np.exp(logs) * areas).sum())
    assert po.shrink(successes=y, trials=n).log_evidence == pytest.approx(expected, abs=1e-6)
