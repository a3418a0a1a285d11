"""Leave-one-out predictions, and the checks that read them."""

import numpy as np
import pytest
from scipy import special, stats

import posterity as po

OUTCOMES = ("rates", "counts", "estimates", "means")
SUCCESSES = np.array([0, 3, 9, 4, 30, 12, 7, 1, 22, 5])
TRIALS = np.array([8, 25, 40, 31, 120, 45, 60, 12, 150, 14])


def simulate(outcome, scores, rng, spread=0.4, trend=0.0, size=400):
    """Groups whose true values lie at these normal scores of the model's own population."""
    n = np.ceil(size * rng.lognormal(0, 1, len(scores))).astype(int)
    shift, u = trend * np.log(n / size), special.ndtr(scores).clip(1e-12, 1 - 1e-12)
    if outcome == "rates":
        mean, total = special.expit(shift - 2), 10 / spread**2
        rates = special.betaincinv(mean * total, (1 - mean) * total, u)
        return {"successes": rng.binomial(n, rates), "trials": n}
    if outcome == "counts":
        rates = 0.1 * np.exp(shift) * special.gammaincinv(spread**-2, u) * spread**2
        return {"events": rng.poisson(n * rates), "exposure": n}
    raw = rng.normal(shift + spread * scores, 3 / np.sqrt(n))
    if outcome == "estimates":
        return {"estimate": raw, "se": 3 / np.sqrt(n)}
    return {"mean": raw, "sd": np.full(len(n), 3.0), "n": n}


def flags(result):
    return [check.name for check in result.check().flags]


@pytest.mark.parametrize(("count", "size"), [("successes", "trials"), ("events", "exposure")])
@pytest.mark.parametrize("method", ["full", "pooled"])
def test_predictions_of_counts_match_a_refit_without_the_group(count, size, method):
    found = po.shrink(**{count: SUCCESSES, size: TRIALS}, method=method)._pooling.predictions()
    for i in (0, 4, 9):
        rest = {count: np.delete(SUCCESSES, i), size: np.delete(TRIALS, i)}
        truths = po.shrink(**rest, method=method).new_group.sample(100_000, 1)
        data = (
            stats.binom(TRIALS[i], truths)
            if size == "trials"
            else stats.poisson(TRIALS[i] * truths)
        )
        assert found.below[i] == pytest.approx(data.cdf(SUCCESSES[i] - 1).mean(), abs=0.006)
        assert found.above[i] == pytest.approx(data.sf(SUCCESSES[i]).mean(), abs=0.006)


@pytest.mark.parametrize("outcome", ["rates", "counts", "estimates"])
def test_predictions_with_covariates_match_a_refit_without_the_group(outcome):
    rng = np.random.default_rng(1)
    data, x = simulate(outcome, rng.normal(size=25), rng), rng.normal(size=25)
    prior = "tau=half-normal(1)" if outcome == "estimates" else None
    found = po.shrink(**data, covariates={"x": x}, prior=prior)._pooling.predictions()
    i, (seen, size) = abs(x).argmax(), data.values()
    rest = {key: np.delete(values, i) for key, values in data.items()}
    refit = po.shrink(**rest, covariates={"x": np.delete(x, i)}, prior=prior)
    truths = refit.new_group_at(x=x[i]).sample(50_000, 1)
    sampling = {
        "rates": lambda: stats.binom(size[i], truths),
        "counts": lambda: stats.poisson(size[i] * truths),
        "estimates": lambda: stats.norm(truths, size[i]),
    }[outcome]()
    assert found.above[i] == pytest.approx(sampling.sf(seen[i]).mean(), abs=0.015)


@pytest.mark.parametrize(("mean", "concentration"), [(0.3, 50), (0.01, 20), (0.5, 0.6), (0.1, 1e7)])
def test_the_beta_binomials_tails_are_near_their_sums(mean, concentration):
    y, n = np.arange(41), np.full(41, 40)
    prior = {"mean": mean, "concentration": concentration}
    found = po.shrink(successes=y, trials=n, prior=prior)._pooling.predictions()
    mass = stats.betabinom(40, mean * concentration, (1 - mean) * concentration).pmf(y)
    above = mass[::-1].cumsum()[::-1] - mass
    np.testing.assert_allclose(found.above, above, atol=0.01)
    assert (found.above > 0.9 * above - 1e-12).all()


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_data_from_the_model_raise_no_flag(outcome):
    rng = np.random.default_rng(2)
    for groups, size in (1, 50), (2, 50), (30, 5), (300, 400), (20_000, 20):
        assert not flags(po.shrink(**simulate(outcome, rng.normal(size=groups), rng, size=size)))
    alike = simulate(outcome, np.zeros(100), rng, spread=1e-3)
    assert not flags(po.shrink(**alike, method="pooled"))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_each_flag_fires_and_its_remedy_clears_it(outcome):
    rng = np.random.default_rng(3)
    scores = rng.normal(size=300)

    differing = simulate(outcome, scores, rng, spread=0.15)
    check = po.shrink(**differing, method="pooled").check()["overdispersion"]
    assert check.status == "flag"
    assert "method='full'" in check.remedy

    rising = simulate(outcome, scores, rng, trend=0.2)
    check = po.shrink(**rising).check()["volume"]
    assert (check.status, "covariates=" in check.remedy) == ("flag", True)
    assert "rises" in check.finding
    volume = np.log(list(rising.values())[-1])
    assert po.shrink(**rising, covariates=volume).check()["volume"].status == "ok"

    clusters = simulate(outcome, 0.3 * scores + rng.choice([-1.2, 1.2], 300), rng, size=2000)
    check = po.shrink(**clusters).check()["shape"]
    assert (check.status, "shape='free'" in check.remedy) == ("flag", True)
    assert po.shrink(**clusters, shape="free").check()["shape"].status == "ok"

    one_far = simulate(outcome, np.append(0.5 * scores[:40], 6.0), rng, size=2000)
    checks = po.shrink(**one_far, method="ml2").check()
    assert list(checks.table("outliers")["group"]) == [40]


def test_the_remedy_for_volume_is_the_users_own_column():
    rng = np.random.default_rng(4)
    hits, at_bats = simulate("rates", rng.normal(size=200), rng, trend=0.3).values()
    table, columns = {"hits": hits, "at_bats": at_bats}, {"successes": "hits", "trials": "at_bats"}
    assert "covariates='log(at_bats)'" in po.shrink(table, **columns).check()["volume"].remedy
    assert not flags(po.shrink(table, **columns, covariates="log(at_bats)"))


@pytest.mark.parametrize(
    ("outcome", "options", "expected"),
    [
        ("rates", {"prior": "mean=beta(2,12)"}, "ok"),
        ("rates", {"prior": "mean=beta(600,400)"}, "flag"),
        ("rates", {"prior": "concentration=1e6", "method": "map2"}, "flag"),
        ("rates", {"prior": "beta(600,400)", "method": "pooled"}, "flag"),
        ("rates", {"prior": "tau=half-normal(0.001)", "transform": "arcsine"}, "flag"),
        ("counts", {"prior": "concentration=gamma(3,0.5)"}, "ok"),
        ("counts", {"prior": "mean=gamma(400,400)"}, "flag"),
        ("estimates", {"prior": "mu=normal(0,1); tau=half-normal(1)"}, "ok"),
        ("estimates", {"prior": "mu=normal(3,0.1)"}, "flag"),
        ("means", {"prior": "sigma=30"}, "flag"),
    ],
)
def test_a_prior_at_odds_with_the_data_conflicts_and_changes_the_finding(
    outcome, options, expected
):
    rng = np.random.default_rng(5)
    checks = po.shrink(**simulate(outcome, rng.normal(size=30), rng), **options).check()
    assert checks["prior conflict"].status == checks["prior sensitivity"].status == expected


def test_the_conflict_of_a_normal_mean_is_its_prior_predictive_tail():
    prior = {"mu": po.Normal(0, 1), "tau": 1}
    check = po.shrink(estimate=[2.0, 3.0, 4.0], se=[1, 1, 1], prior=prior).check()["prior conflict"]
    tail = 2 * stats.norm.sf(3 / np.sqrt(1 + 2 / 3))
    assert f"probability {2 * tail:.2g}." in check.finding


def test_separate_groups_and_learned_shapes_say_what_they_skip():
    data = {"successes": SUCCESSES, "trials": TRIALS}
    assert po.shrink(**data, method="separate").check()["outliers"].status == "skipped"
    assert po.shrink(**data, shape="peak").check()["prior sensitivity"].status == "skipped"
    assert po.shrink(successes=[0, 0, 0], trials=[0, 0, 0]).check()["outliers"].status == "skipped"


def test_a_tail_that_underflows_does_not_read_as_impossible():
    fit = po.shrink(estimate=[0, 1, -1, 500], se=[1, 1, 1, 1], method="pooled")
    assert "probability <0.0001%" in fit.check()["overdispersion"].finding
