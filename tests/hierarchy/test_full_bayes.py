"""Full-Bayes hierarchies of rates and counts against stored values and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import posterity as po
from hierarchy_reference import Reference
from support import EXAMPLES

CANCER = {"data": EXAMPLES / "cancer.csv", "successes": "deaths", "trials": "at_risk"}
RATS = {"data": EXAMPLES / "rats.csv", "successes": "tumours", "trials": "rats"}
HEART = {"data": EXAMPLES / "heart_transplants.csv", "events": "deaths", "exposure": "exposure"}

# Mean, low and high, from Gauss-Legendre panels, checked by nested adaptive integration in R.
PUBLISHED = {
    "cancer": (
        CANCER,
        {
            "mean": (0.0011134819, 0.000697745771, 0.0018626087),
            "new": (0.0011134819, 0.000149769973, 0.00294607437),
            0: (0.000858105388, 6.70965948e-05, 0.00174997061),
            9: (0.0016266538, 0.000664632078, 0.00463977077),
            14: (0.00101065195, 0.000772601801, 0.00128016776),
        },
        (9, 8, 0.672839226),
    ),
    "cancer-gelman": (
        {**CANCER, "prior": "gelman"},
        {
            "mean": (0.00111396935, 0.000697757113, 0.00186411609),
            "new": (0.00111396935, 0.000149429118, 0.00294851939),
            0: (0.000857947399, 6.68382128e-05, 0.00175009735),
            9: (0.00162743533, 0.000664652344, 0.00464391906),
            14: (0.00101065251, 0.000772596081, 0.00128017639),
        },
        (9, 8, 0.672910116),
    ),
    "rats": (
        RATS,
        {
            "mean": (0.144223995, 0.119215695, 0.171776004),
            "new": (0.144223995, 0.0197228538, 0.358086771),
            0: (0.0639104386, 0.00709111522, 0.164208387),
            66: (0.268417997, 0.169908848, 0.382115855),
            70: (0.210458694, 0.0865250103, 0.377463186),
        },
        (70, 14, 0.917651294),
    ),
    "heart": (
        {**HEART, "prior": "flat"},
        {
            "mean": (np.inf, 0.0008215205, 0.00109861254),
            "new": (np.inf, 0.00038357026, 0.00176174948),
            0: (0.000896397059, 0.000350914451, 0.00162207731),
            8: (0.00118842715, 0.000608305127, 0.00217124871),
            84: (0.000597740064, 0.000184040086, 0.00105687903),
        },
        (8, 3, 0.659095727),
    ),
}


@pytest.mark.parametrize("case", PUBLISHED)
def test_published_tables(case):
    arguments, summaries, (first, second, probability) = PUBLISHED[case]
    r = po.shrink(**arguments)
    named = {"mean": r.hyper["mean"], "new": r.new_group}
    for key, expected in summaries.items():
        d = named[key] if key in named else r.posterior[key]
        assert_allclose([d.mean(), *d.interval()], expected, rtol=1e-6, err_msg=str(key))
    assert r.prob_greater(first, second) == pytest.approx(probability, rel=1e-6)
    assert r.error <= 1e-6


# successes, trials, log evidence, E[a/(a+b)], E[(1+a+b)^(-1/2)], means, sds
HARD = {
    "no spread": (
        [12, 12, 13, 11, 12],
        [60] * 5,
        (-15.5337920679225, 0.205863463979737, 0.0755163753127954),
        {2: (0.206923447555053, 0.033014406156261), 3: (0.198865515905962, 0.0322175454615477)},
    ),
    "all zeros": (
        [0, 0, 0, 0],
        [15, 40, 40, 120],
        (-3.06404844988109, 0.084724236557177, 0.755103139786475),
        {0: (0.00267207176453085, 0.0123439420697018), 3: (0.000437018490110552, 0.00196913421792)},
    ),
    "one group": (
        [7],
        [31],
        (-3.86800683793814, 0.329080855538059, 0.376233774057129),
        {0: (0.239155914775389, 0.0738045754228875)},
    ),
    "outlier": (
        [3, 4, 3, 2, 4, 78],
        [80] * 6,
        (-24.9475642931581, 0.332844371306991, 0.703107908374858),
        {3: (0.0289050904312752, 0.0185773925898442), 5: (0.965859308354581, 0.0207433457769707)},
    ),
}


@pytest.mark.parametrize("case", HARD)
def test_hard_inputs(case):
    successes, trials, overall, groups = HARD[case]
    r = po.shrink(successes=successes, trials=trials)
    root_correlation = r.hyper["concentration"].transform(
        lambda k: (1 + k) ** -0.5, lambda u: u**-2.0 - 1
    )
    found = r.log_evidence, r.hyper["mean"].mean(), root_correlation.mean()
    assert_allclose(found, overall, rtol=1e-6)
    for group, expected in groups.items():
        assert_allclose([r.posterior[group].mean(), r.posterior[group].std()], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("counts", "sizes", "rates"),
    [
        ([100, 104, 97, 1010], [1000, 1000, 1000, 10000], True),
        ([0, 1, 0, 0], [40, 60, 40, 50], True),
        ([0, 0, 0], [4, 6, 5], True),
        ([5, 9, 0, 9], [5, 9, 7, 10], True),
        ([0, 0], [50, 3], False),
        ([31, 3, 0, 140], [2.5, 0.2, 0.1, 11.0], False),
    ],
)
def test_probabilities_are_within_the_stated_error(counts, sizes, rates):
    names = ("successes", "trials") if rates else ("events", "exposure")
    r, truth = po.shrink(**{names[0]: counts, names[1]: sizes}), Reference(counts, sizes, rates)
    found = [
        truth.cdf(1, r.posterior[1].ppf(0.3)) - 0.3,
        truth.cdf(None, r.new_group.median()) - 0.5,
        truth.hyper_mean_cdf(r.hyper["mean"].ppf(0.2)) - 0.2,
        truth.log_evidence - r.log_evidence,
    ]
    assert_allclose(found, 0, atol=r.error)
    assert r.error <= 1e-6


def simulated(kind, groups, seed=0):
    rng = np.random.default_rng(seed)
    trials = np.ceil(rng.lognormal(14 if kind == "huge" else 5, 1.2, groups)).astype(int)
    rates = np.full(groups, 0.1) if kind == "no spread" else rng.beta(2, 30, groups)
    if kind == "counts":
        return {"events": rng.poisson(rates * trials), "exposure": trials + 0.5}, rates
    if kind == "estimates":
        truths, se = rng.normal(3, 0.1, groups), trials**-0.5
        return {"estimate": rng.normal(truths, se), "se": se}, truths
    return {"successes": rng.binomial(trials, rates), "trials": trials}, rates


@pytest.mark.parametrize("kind", ["rates", "no spread", "huge", "counts", "estimates"])
def test_interpolated_quantiles_of_many_groups_match_their_distribution_functions(kind):
    r = po.shrink(**simulated(kind, 20_000)[0])
    low, high = r.posterior.interval(0.9)
    some = np.r_[0:20_000:199, low.argmin(), low.argmax(), (high - low).argmin()]
    assert_allclose(r.posterior[some].cdf(low[some]), 0.05, atol=r.error, rtol=0)
    assert_allclose(r.posterior[some].sf(high[some]), 0.05, atol=r.error, rtol=0)


@pytest.mark.parametrize("kind", ["rates", "no spread", "counts", "estimates"])
def test_thinned_nodes_match_the_whole_rule(kind, monkeypatch):
    data = simulated(kind, 300, seed=1)[0]
    thinned = po.shrink(**data)
    low = thinned.posterior.interval()[0]
    monkeypatch.setattr("posterity.analyses.hierarchy.nodes._WORTH_THINNING", np.inf)
    whole = po.shrink(**data).posterior[::7]
    assert whole.weights.shape[-1] > thinned.posterior.weights.shape[-1]
    assert_allclose(whole.cdf(low[::7]), 0.025, atol=thinned.error, rtol=0)


@pytest.mark.parametrize("kind", ["rates", "counts", "estimates"])
def test_a_million_groups_cover_their_truths(kind):
    data, truths = simulated(kind, 1_000_000)
    low, high = po.shrink(**data).posterior.interval()
    # Rates drawn from a Beta are not quite Gamma, which costs the counts a little coverage.
    slack = 0.004 if kind == "counts" else 0.001
    assert np.mean((low < truths) & (truths < high)) == pytest.approx(0.95, abs=slack)


def test_intervals_cover_truths_drawn_from_the_prior():
    rng = np.random.default_rng(3)
    ranks = []
    for _ in range(150):
        mean, concentration = rng.uniform(), rng.uniform() ** -2 - 1
        rates = rng.beta(mean * concentration, (1 - mean) * concentration, 12)
        successes = rng.binomial(40, rates)
        # Choosing by the data alone keeps the ranks uniform, and the rates off 0 and 1.
        if 0 < successes[0] < 40:
            ranks.append(po.shrink(successes=successes, trials=40).posterior[0].cdf(rates[0]))
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


def test_counts_of_a_trillion_without_spread():
    """There the model is a normal hierarchy, whose tau has a flat prior near zero."""
    trials, rate = 1e12, 0.3
    se = np.sqrt(rate * (1 - rate) / trials)
    successes = np.rint(trials * (rate + se * np.array([0.3, -1.1, 0.8, 0.1, -0.4, 1.5])))
    r = po.shrink(successes=successes, trials=trials)
    normal = po.shrink(estimate=successes / trials, se=se, prior="flat")
    assert_allclose(r.posterior.interval(), normal.posterior.interval(), atol=1e-4 * se, rtol=0)


def test_known_hyperparameters_give_the_conjugate_posterior():
    r = po.shrink(successes=[1, 7], trials=[10, 12], prior={"mean": 0.25, "concentration": 8})
    assert_allclose(r.posterior.interval(), stats.beta([3, 9], [15, 11]).interval(0.95), rtol=1e-9)
    assert r.log_evidence == pytest.approx(stats.betabinom([10, 12], 2, 6).logpmf([1, 7]).sum())
    assert_allclose(r.shrinkage, [8 / 18, 8 / 20])


def test_bounded_hyperpriors_against_a_plain_grid():
    successes, trials = np.array([2, 9, 4]), np.array([20, 25, 30])
    prior = {"mean": po.Uniform(0.1, 0.3), "concentration": "uniform(2, 50)"}
    r = po.shrink(successes=successes, trials=trials, prior=prior)
    x, w = special.roots_sh_legendre(60)
    mean, total = (0.1 + 0.2 * x)[:, None, None], (2 + 48 * x)[:, None]
    likelihood = stats.betabinom(trials, mean * total, (1 - mean) * total).pmf(successes).prod(-1)
    weights = likelihood * np.outer(w, w)
    means = (successes + mean * total) / (trials + total)
    assert r.log_evidence == pytest.approx(np.log(weights.sum()), abs=1e-6)
    assert_allclose(r.posterior.mean(), np.tensordot(weights, means) / weights.sum(), rtol=1e-6)
    expected = (weights * total.T).sum() / weights.sum()
    assert r.hyper["concentration"].mean() == pytest.approx(expected, rel=1e-6)
    assert r.hyper["mean"].mean() == pytest.approx(np.average(mean.ravel(), weights=weights.sum(1)))


def test_unknown_variance_against_a_plain_grid():
    mean, sd, n = np.array([4.0, 7.5, 5.2, 6.1]), np.array([1.1, 2.0, 1.4, 0.9]), np.r_[3, 8, 5, 2]
    r = po.shrink(mean=mean, sd=sd, n=n)
    sigma, tau = np.exp(np.linspace(-2, 3, 201))[:, None], np.exp(np.linspace(-20, 14, 681))
    variance = sigma[..., None] ** 2 / n + tau[:, None] ** 2
    precision = (1 / variance).sum(-1)
    mu = (mean / variance).sum(-1) / precision
    scale = sigma / np.sqrt(n.mean())
    logs = -0.5 * (np.log(variance) + (mean - mu[..., None]) ** 2 / variance).sum(-1)
    logs += -(n - 1).sum() * np.log(sigma) - ((n - 1) * sd**2).sum() / (2 * sigma**2)
    weights = np.exp(logs) / np.sqrt(precision) * scale * tau / (scale + tau) ** 2
    weights /= weights.sum()
    pull = sigma**2 / n[0] / variance[..., 0]
    first = stats.norm(
        mean[0] + pull * (mu - mean[0]), np.sqrt(pull * tau**2 + pull**2 / precision)
    )
    assert (weights * first.cdf(r.posterior[0].ppf(0.1))).sum() == pytest.approx(0.1, abs=r.error)
    assert r.hyper["sigma"].mean() == pytest.approx((weights * sigma).sum(), rel=1e-6)
    assert r.hyper["tau"].mean() == pytest.approx((weights * tau).sum(), rel=1e-6)
    assert r.hyper["mu"].mean() == pytest.approx((weights * mu).sum(), rel=1e-6)


def test_extended_precision_matches_the_sum_over_groups():
    rng = np.random.default_rng(2)
    trials = rng.integers(10**7, 10**8, 20_000)
    r = po.shrink(successes=rng.binomial(trials, rng.beta(2e4, 18e4, 20_000)), trials=trials)
    nodes = r.posterior._nodes
    t, s, _ = nodes.marginal
    tallied = nodes.model.log_likelihood(t[:, None], s[:, None])[:, 0]
    with np.errstate(all="ignore"):
        assert np.ptp(tallied - nodes.model._by_group(t, s)) < 3e-7
    assert r.hyper["concentration"].median() == pytest.approx(2e5, rel=0.04)


def test_one_huge_group_speaks_for_itself():
    r = po.shrink(successes=[1e10], trials=[4e11])
    alone = stats.norm(0.025, np.sqrt(0.025 * 0.975 / 4e11))
    assert_allclose(alone.cdf(r.posterior[0].interval()), [0.025, 0.975], atol=1e-5)


def test_far_apart_means_need_few_nodes():
    rng = np.random.default_rng(0)
    mean, n = rng.normal(0, 300, 40), rng.integers(1000, 9000, 40)
    r = po.shrink(mean=mean, sd=1.0, n=n)
    assert r.hyper["tau"].median() == pytest.approx(mean.std(ddof=1), rel=0.01)
    assert r.posterior._nodes.integral.rows.t.size < 2000


def test_billions_of_values_make_sigma_known():
    mean, n = [0.1, 0.5, 0.3, 0.9], np.array([3e9, 2e9, 5e9, 1e9])
    r, known = po.shrink(mean=mean, sd=0.3, n=n), po.shrink(estimate=mean, se=0.3 / np.sqrt(n))
    assert r.hyper["sigma"].std() == pytest.approx(0.3 / np.sqrt(2 * n.sum()), rel=1e-4)
    assert_allclose(r.hyper["tau"].interval(), known.hyper["tau"].interval(), rtol=1e-5)


@pytest.mark.parametrize("concentration", [0.02, 400.0])
def test_one_wild_group_among_many(concentration):
    rng = np.random.default_rng(4)
    trials = rng.integers(2000, 9000, 700)
    successes = rng.binomial(trials, rng.beta(0.02 * concentration, 0.98 * concentration, 700))
    successes[0] = trials[0] - 5
    r = po.shrink(successes=successes, trials=trials)
    some = np.flatnonzero((successes > 0) & (successes < trials))[:9]
    assert_allclose(r.posterior[some].cdf(r.posterior.median()[some]), 0.5, atol=r.error, rtol=0)


def test_heavy_tails_are_not_hidden_by_the_grid():
    assert po.shrink(**RATS).hyper["concentration"].mean() == np.inf
    two = po.shrink(estimate=[0.4, -0.1], se=[0.1, 0.2])
    assert np.isfinite(two.hyper["tau"].mean())
    assert two.hyper["tau"].var() == two.new_group.var() == np.inf
    with pytest.raises(po.InputError, match="undefined"):
        po.shrink(estimate=[0.4], se=[0.1]).hyper["mu"].mean()
