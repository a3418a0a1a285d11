"""Exact binomial likelihoods, against sums over dense grids that share no code with them."""

import numpy as np
import pytest
from numpy.polynomial import hermite_e, legendre
from numpy.testing import assert_allclose
from scipy import integrate, interpolate, special, stats

import posterity as po

RARE = {
    "successes": [0, 2, 0, 7],
    "trials": [40, 120, 15, 60],
    "control_successes": [4, 5, 0, 6],
    "control_trials": [38, 118, 15, 64],
}
SINGLE = {"successes": [0, 3, 9, 20], "trials": [12, 30, 25, 20]}
EFFECTS = np.linspace(-60, 60, 2401)


def single_curves(data):
    pairs = zip(data["successes"], data["trials"], strict=True)
    return [lambda x, y=y, n=n: stats.binom.pmf(y, n, special.expit(x)) for y, n in pairs]


def paired_curves(data):
    b = np.arange(-70, 70, 0.1)

    def curve(y, n, control_y, control_n):
        logs = stats.norm.logpdf(b, 0, 10) + np.log(0.1)
        for k, m, sign in ((y, n, 1), (control_y, control_n, -1)):
            x = b + sign * EFFECTS[::2, None] / 2
            logs = logs + np.log(special.comb(m, k)) + k * x - m * np.logaddexp(0, x)
        spline = interpolate.make_interp_spline(EFFECTS[::2], special.logsumexp(logs, axis=1), k=5)
        return lambda x: np.exp(spline(x.clip(-60, 60)))

    return [curve(*study) for study in zip(*data.values(), strict=True)]


class Grid:
    """The posterior on a grid of mu and tau, with each effect on a grid of normal scores."""

    def __init__(self, curves, mu_sd, tau_scale):
        x, w = legendre.leggauss(40)
        self.mu, self.tau = np.arange(-9, 9, 0.15)[:, None], 3.75 * tau_scale * (x + 1)
        z = np.arange(-7.5, 7.5, 0.06)
        self.effects = self.mu[..., None] + self.tau[:, None] * z
        self.normal = 0.06 * stats.norm.pdf(z)
        self.curves = [curve(self.effects) * self.normal for curve in curves]
        joint = (
            0.15 * stats.norm.pdf(self.mu, 0, mu_sd) * stats.halfnorm.pdf(self.tau, 0, tau_scale)
        )
        joint = (
            joint * 3.75 * tau_scale * w * np.prod([c.sum(axis=-1) for c in self.curves], axis=0)
        )
        self.log_evidence, self.weights = np.log(joint.sum()), joint / joint.sum()

    def expect(self, function, study=None):
        given = self.normal if study is None else self.curves[study]
        return (self.weights * (given * function(self.effects)).sum(-1) / given.sum(-1)).sum()

    def mu_cdf(self, x):
        below = 0.5 + special.sici(np.pi * (x - self.mu) / 0.15)[0] / np.pi
        return (self.weights * below).sum()


@pytest.mark.parametrize(
    ("data", "curves", "scales", "back"),
    [(SINGLE, single_curves, (2, 1), special.expit), (RARE, paired_curves, (2.8, 0.5), np.asarray)],
    ids=["proportions", "odds ratios"],
)
def test_against_a_dense_grid(data, curves, scales, back):
    r, grid = po.meta(**data), Grid(curves(data), *scales)
    assert r.error < 1e-6
    assert_allclose(r.log_evidence, grid.log_evidence, atol=1e-6)
    assert_allclose(r.tau.mean(), (grid.weights * grid.tau).sum(), atol=1e-6)
    assert_allclose([grid.mu_cdf(end) for end in r.mu.interval()], [0.025, 0.975], atol=1e-6)
    for study, found in (*enumerate(r.posterior), (None, r.new_group)):
        mean = grid.expect(back, study)
        variance = grid.expect(lambda x: back(x) ** 2, study) - mean**2
        assert_allclose([found.mean(), found.var()], [mean, variance], atol=1e-6)


def test_exchanging_the_arms_inverts_the_odds_ratio():
    a, n, c, m = RARE.values()
    r, other = (
        po.meta(**RARE),
        po.meta(successes=c, trials=m, control_successes=a, control_trials=n),
    )
    assert_allclose(np.multiply(r.pooled.interval(), other.pooled.interval()[::-1]), 1, rtol=1e-5)
    assert_allclose(
        np.multiply(r.prediction_interval, other.prediction_interval[::-1]), 1, rtol=1e-5
    )


def test_comparisons_and_draws_keep_the_dependence():
    r = po.meta(**RARE)
    draws = r.posterior.sample(20_000, rng=1)
    assert_allclose(r.prob_greater(0, 3), (draws[:, 0] > draws[:, 3]).mean(), atol=0.012)
    assert_allclose(r.posterior.cdf(np.median(draws, axis=0)), 0.5, atol=0.012)
    assert np.corrcoef(draws.T)[0, 2] > 0.2


def test_common_proportion_under_a_flat_logit_is_a_beta():
    r = po.meta(**SINGLE, method="pooled", prior={"mu": "flat"})
    assert_allclose(r.pooled.interval(), stats.beta.interval(0.95, 32, 55), atol=1e-7)


def test_large_counts_agree_with_the_normal_approximation():
    rng = np.random.default_rng(2)
    y = rng.binomial(10**7, special.expit(rng.normal(-1, 0.3, 40)))
    exact = po.meta(successes=y, trials=10**7)
    prior = {"mu": po.Normal(0, 2), "tau": po.HalfNormal(1)}
    normal = po.meta(estimate=special.logit(y / 1e7), se=(y * (1 - y / 1e7)) ** -0.5, prior=prior)
    for name in ("mu", "tau"):
        assert_allclose(exact.hyper[name].interval(), normal.hyper[name].interval(), atol=2e-6)


@pytest.mark.parametrize("data", [SINGLE, {"estimate": [1, 2, 9], "se": 1}])
def test_a_bounded_prior_bounds_tau(data):
    low, high = po.meta(**data, prior="tau=uniform(0,2)").tau.interval(0.99)
    assert 0 < low < high < 2


def test_one_vast_study_leaves_tau_to_its_prior():
    r = po.meta(successes=[5 * 10**8], trials=[10**9])
    tau = np.array([1e-4, 1e-2, 1.0])

    def mass(end):
        return integrate.quad(lambda x: stats.halfnorm.pdf(x) / np.hypot(2, x), 0, end)[0]

    assert_allclose(r.tau.cdf(tau), np.vectorize(mass)(tau) / mass(np.inf), atol=1e-6)


@pytest.mark.parametrize(
    ("y", "n", "method"), [(83342201, 88550996, "ml2"), (2189, 2189, "pooled"), (0, 2189, "pooled")]
)
def test_a_common_proportion_has_its_moments_at_the_extremes(y, n, method):
    row = po.meta(successes=[y], trials=[n], method=method).to_dict()["tables"]["groups"][0]
    assert_allclose([row["mean"], row["sd"]], [y / n, 0], atol=2e-3)


def test_regression_is_within_its_stated_error():
    x = np.array([1.0, 3.0, 2.0, 5.0])
    r, scaled = po.meta(**RARE, covariates=x), (x - x.mean()) / x.std()
    steps = np.arange(-9, 7, 0.2)
    mu, slope = np.meshgrid(steps, steps, indexing="ij")
    (z, w), (u, shares) = hermite_e.hermegauss(24), legendre.leggauss(12)
    joint = np.zeros(mu.shape)
    curves = paired_curves(RARE)
    for tau, share in zip(1.25 * (u + 1), shares, strict=True):
        terms = [
            c((mu + slope * v)[..., None] + tau * z) @ w
            for c, v in zip(curves, scaled, strict=True)
        ]
        joint += share * stats.halfnorm.pdf(tau, 0, 0.5) * np.prod(terms, axis=0)
    joint *= stats.norm.pdf(mu, 0, 2.8) * stats.norm.pdf(slope, 0, 2.8)
    evidence = joint.sum() * 0.2**2 * 1.25 / w.sum() ** 4
    assert_allclose(r.log_evidence, np.log(evidence), atol=0.03)
    assert r.describe().method == "laplace"
    assert r.error < 0.1
    for axis, found, unit in ((1, r.mu, 1), (0, r.coefficients[1], x.std())):
        cdf = joint.sum(axis=axis).cumsum() / joint.sum()
        assert_allclose(found.cdf((steps + 0.1) / unit), cdf, atol=r.error)
    assert_allclose(r.new_group_at(x=x.mean()).interval(), r.new_group.interval(), atol=1e-5)


def test_regression_ignores_units_and_reference_levels():
    one = po.meta(**SINGLE, covariates={"g": list("aabb"), "x": [1, 2, 4, 3]})
    two = po.meta(**SINGLE, covariates={"g": list("zzbb"), "x": [1010, 1020, 1040, 1030]})
    assert_allclose(one.posterior.interval(), two.posterior.interval(), atol=1e-6)


def test_rare_events_are_covered():
    """Given the truth from the prior, its posterior probability is uniform."""
    rng, places = np.random.default_rng(3), []
    for _ in range(40):
        effects = rng.normal(rng.normal(-4, 0.5), abs(rng.normal(0, 1)), 4)
        y = rng.binomial(40, special.expit(effects[1:]))
        r = po.meta(successes=y, trials=40, prior={"mu": po.Normal(-4, 0.5)})
        places.append(
            [
                r.new_group.cdf(special.expit(effects[0])),
                r.posterior[0].cdf(special.expit(effects[1])),
            ]
        )
    assert stats.kstest(places, "uniform").pvalue.min() > 0.01


@pytest.mark.parametrize("prior", [None, "tau=half-normal(1)"])
def test_rare_proportions_are_not_pulled_toward_a_half(prior):
    counts = {"successes": [10, 15, 22], "trials": [1e6, 1.5e6, 2e6]}
    default, vague = (po.meta(**counts, prior=p).pooled for p in (prior, "mu=normal(0,10)"))
    assert default.interval() == pytest.approx(vague.interval(), rel=0.1)
    assert po.meta(**counts, prior="mu=normal(0,2)").pooled.interval()[1] > 0.005


def test_a_threshold_on_ratios_is_a_ratio():
    arms = {"successes": [4, 30, 9], "trials": 90, "control_successes": 12, "control_trials": 90}
    fit = po.meta(**arms, measure="rr")
    ranked = po.rank(fit, above=1)
    assert ranked.prob_beyond == pytest.approx(fit.posterior.sf(0))
    assert po.rank(fit, below=2).prob_beyond == pytest.approx(fit.posterior.cdf(np.log(2)))
    shown = {column.name for column in ranked.describe().tables[0].columns if column.brief}
    assert shown & {"ratio", "mean", "median"} == {"ratio"}
    with pytest.raises(po.InputError, match="not a ratio"):
        po.rank(po.meta(**arms), above=0)


def test_data_far_out_in_the_default_prior_are_noted():
    assert "far out" in po.meta(successes=[1, 3], trials=10**4).describe().notes[0]
    assert not po.meta(**SINGLE).describe().notes


def test_all_successes_under_a_wide_prior_match_importance_sampling():
    """The nodes for mu are then many, though their range is modest."""
    n, rng = np.array([2, 6, 1]), np.random.default_rng(0)
    result = po.meta(successes=n, trials=n, prior="mu=normal(0,10)")
    mu, tau = rng.normal(0, 10, (400_000, 1)), abs(rng.normal(size=(400_000, 1)))
    rates = special.expit(mu + tau * rng.normal(size=(len(mu), 3)))
    below = np.average(rates < result.posterior.interval()[0], 0, (rates**n).prod(axis=1))
    assert_allclose(below, 0.025, atol=1e-3)


def test_a_common_proportion_from_many_huge_studies_is_that_of_their_total():
    rng = np.random.default_rng(0)
    n = rng.integers(10**8, 10**9, 400)
    y = rng.binomial(n, 0.7)
    low, high = po.meta(successes=y, trials=n, method="pooled").posterior[0].interval()
    total = stats.beta(y.sum(), (n - y).sum())
    assert_allclose(total.cdf([low, high]), [0.025, 0.975], atol=1e-6)


def test_a_common_odds_ratio_from_huge_lopsided_arms_is_the_weighted_mean():
    y = [596073304, 199189486, 30621359, 511548586, 143606371, 103507]
    n = [596085953, 199639609, 30621365, 716708972, 145591216, 509239867]
    y0 = [672319486, 561943290, 71018275, 44535060, 146027972, 8694]
    n0 = [672419805, 570808911, 71018352, 169356914, 160140374, 292398627]
    cells = np.array([y, np.subtract(n, y), y0, np.subtract(n0, y0)], float)
    own, weights = np.log(cells).T @ [1, -1, -1, 1], 1 / (1 / cells).sum(axis=0)
    mu = po.meta(successes=y, trials=n, control_successes=y0, control_trials=n0, method="pooled").mu
    assert mu.median() == pytest.approx(np.average(own, weights=weights), abs=0.01 * mu.std())
