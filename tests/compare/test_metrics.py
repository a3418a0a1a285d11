"""`compare` for counts, means, ratios and covariates."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import posterity as po
from posterity.statistics.shapes import Pairs


@pytest.fixture(scope="module")
def users():
    rng = np.random.default_rng(1)
    arm, before = rng.choice(["A", "B"], 2000), rng.gamma(4, 5, 2000)
    views = 1 + rng.poisson(6, 2000)
    return {
        "arm": arm,
        "before": before,
        "spend": 0.9 * before + rng.normal(0, 3, 2000) + 0.4 * (arm == "B"),
        "views": views,
        "clicks": rng.binomial(views, rng.beta(1, 3, 2000)),
    }


def prob_second_greater(first, second):
    return integrate.quad(lambda p: first.cdf(second.ppf(p)), 0, 1, epsabs=1e-10)[0]


def test_counts_match_the_beta_identity():
    result = po.compare(events=[30, 52], exposure=[1000.0, 1300.0])
    assert result.prob_best[1] == pytest.approx(special.betainc(30.5, 52.5, 1000 / 2300), abs=1e-9)
    assert_allclose(result.lift(1, 0).cdf(0.2), stats.betaprime(52.5, 30.5).cdf(1.2 * 1.3))


@pytest.mark.parametrize("n", [[2, 2], [3, 40], [500, 20]])
def test_each_mean_has_its_own_variance(n):
    result = po.compare(mean=[10, 11.5], sd=[1, 6], n=n)
    arms = [stats.t(k - 1, m, s / k**0.5) for m, s, k in zip([10, 11.5], [1, 6], n, strict=True)]
    assert result.prob_best[1] == pytest.approx(prob_second_greater(*arms), abs=1e-7)
    if n == [2, 2]:
        assert result.expected_loss.tolist() == [np.inf, np.inf]
    else:
        assert -np.diff(result.expected_loss)[0] == pytest.approx(1.5, abs=1e-6)


def test_estimates_have_the_normal_loss():
    result = po.compare(estimate=[1, 3], se=[3, 4])
    assert result.prob_best[1] == pytest.approx(special.ndtr(0.4), abs=1e-9)
    loss = 5 * stats.norm.pdf(0.4) - 2 * special.ndtr(-0.4)
    assert result.expected_loss[1] == pytest.approx(loss, rel=1e-8)


def test_raw_values_equal_their_summary(users):
    summary = pd.DataFrame(users).groupby("arm").spend.agg(["mean", "std", "size"]).reset_index()
    raw = po.compare(users, by="arm", value="spend")
    summarised = po.compare(summary, by="arm", mean="mean", sd="std", n="size")
    assert_allclose(raw.prob_best, summarised.prob_best, atol=1e-10)


@given(st.floats(-9, 9), st.sampled_from(["value", "per", "covariate", "events"]))
def test_units_change_no_probability(users, power, keyword):
    def prob_best(factor):
        outcome = {"value": factor * users["spend"]}
        if keyword == "events":
            outcome = {"events": users["clicks"], "exposure": factor * users["views"]}
        elif keyword != "value":
            outcome[keyword] = users["before"] / factor
        return po.compare(by=users["arm"], **outcome).prob_best

    assert_allclose(prob_best(10**power), prob_best(1.0), atol=1e-8)


def test_an_offset_changes_nothing(users):
    spend = np.round(users["spend"] * 64) / 64
    plain, moved = (po.compare(by=users["arm"], value=spend + k, control="A") for k in (0, 1e9))
    assert_allclose(moved.prob_best, plain.prob_best, atol=1e-6)
    assert_allclose(moved.difference("B").interval(), plain.difference("B").interval(), atol=1e-6)
    assert moved.lift("B").median() == pytest.approx(plain.difference("B").mean() / 1e9, rel=1e-4)


def test_covariate_matches_least_squares(users):
    result = po.compare(users, by="arm", value="spend", covariate="before")
    for i, arm in enumerate("AB"):
        mine = users["arm"] == arm
        line = stats.linregress(
            users["before"][mine] - users["before"].mean(), users["spend"][mine]
        )
        expected = stats.t(mine.sum() - 2, line.intercept, line.intercept_stderr).interval(0.95)
        assert_allclose(result.posterior[i].interval(), expected, rtol=1e-10)
    plain = po.compare(users, by="arm", value="spend")
    assert result.difference("B", "A").std() < 0.4 * plain.difference("B", "A").std()


def test_ratio_matches_the_jackknife(users):
    result = po.compare(users, by="arm", value="clicks", per="views")
    y, x = (users[name][users["arm"] == "A"] for name in ("clicks", "views"))
    left_out = (y.sum() - y) / (x.sum() - x)
    assert result.posterior[0].mean() == pytest.approx(y.sum() / x.sum())
    assert result.posterior[0].std() == pytest.approx(left_out.std() * (len(y) - 1) ** 0.5, 0.005)


@pytest.mark.parametrize("second", [{}, {"per": "before"}, {"covariate": "before"}])
@pytest.mark.parametrize("source", ["polars", "lazy", "csv", "parquet"])
def test_engines_agree(users, tmp_path, source, second):
    frame = pl.DataFrame(users).with_columns(pl.col("before") + 1e7)
    data = {"polars": frame, "lazy": frame.lazy()}.get(source, tmp_path / f"users.{source}")
    if source in ("csv", "parquet"):
        getattr(frame, f"write_{source}")(data)
    found, expected = (
        po.compare(table, by="arm", value="spend", **second)._comparison.metric.statistics
        for table in (data, {name: column.to_numpy() for name, column in frame.to_dict().items()})
    )
    for name, field in expected.fields.items():
        assert_allclose(found.fields[name], field, rtol=1e-7)


@given(st.integers(1, 49))
def test_moments_merge_exactly(cut):
    y, x = np.random.default_rng(cut).gamma(1, 1, (2, 50))
    parts = [
        Pairs.from_arguments(value=y[s], per=x[s]).total() for s in np.split(np.arange(50), [cut])
    ]
    merged, residual = parts[0] + parts[1], y - 0.7 * x
    assert merged.xyy == pytest.approx(((x - x.mean()) * (y - y.mean()) ** 2).sum())
    assert merged.residual(0.7).yyy == pytest.approx(((residual - residual.mean()) ** 3).sum())


def test_equal_means_of_different_shapes_rarely_give_a_winner():
    rng = np.random.default_rng(2)
    shape = (200, 2, 2000)
    spend = np.stack([rng.lognormal(-0.5, 1, shape[::2]), rng.gamma(0.7, 1 / 0.7, shape[::2])], 1)
    test, arm, _ = np.indices(shape).reshape(3, -1)
    revenue = (spend * (rng.random(shape) < 0.1)).reshape(-1)
    decisions = po.compare(experiment=test, by=arm, value=revenue, control=0).decision
    assert (decisions == "ship").mean() < 0.09
    assert (decisions == "keep").mean() < 0.09


def test_no_lift_over_a_control_that_may_be_zero():
    result = po.compare(mean=[0.1, 2], sd=[3, 3], n=[100, 100], control=0)
    with pytest.raises(po.InputError, match="may be zero"):
        result.lift(1, 0)
    described = result.to_dict()
    assert described["tables"]["contrasts"][0]["lift"] is None
    assert "The difference is 1.9" in described["finding"]
    assert "may be zero" in described["notes"][0]


def test_among_many_experiments_an_unusable_arm_is_left_out():
    result = po.compare(mean=[[1, 2, 3], [1, 2, 3]], sd=2, n=[[50, 50, 50], [50, 50, 1]])
    assert result.present.tolist() == [[True, True, True], [True, True, False]]
    assert "arm 2 in experiment 1" in result.to_dict()["notes"][0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"value": [1, 2, 3], "by": list("aab")}, "too few observations in arm b"),
        ({"value": [1, 2, 3, 3], "by": list("aabb")}, "no variance in arm b"),
        ({"value": [1, 2, 3, 6], "per": [1, 3, 0, 0], "by": list("aabb")}, "denominator is zero"),
        ({"value": [1, 2], "per": [1, -3]}, "cannot be negative"),
        ({"value": [1, 2, 4] * 2, "covariate": [1, 2, 4] * 2, "by": list("aaabbb")}, "no variance"),
        ({"value": [1, 2], "per": [1, 1], "covariate": [1, 2]}, "not an outcome"),
        ({"events": [0, 2], "exposure": [0, 1]}, "no exposure in arm 0"),
        ({"mean": [1, 2], "sd": 1, "n": 9, "prior": "beta(1,1)"}, "past="),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(**keywords)
