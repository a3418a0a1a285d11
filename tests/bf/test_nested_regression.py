"""`bf.regression` against published cases, `regress`, the t-test and direct integration."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import posterity as po
from support import EXAMPLES, invoke

HALD = EXAMPLES / "hald.csv"
SCALE = 2**0.5 / 4


def rows(count=20, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, count))
    return {"y": a + 0.4 * b + noise, "a": a, "b": b + a, "f": np.resize(list("uvw"), count)}


@pytest.mark.parametrize(
    ("terms", "expected"), [("X3", 0.4783864541), ("X1 + X2", 14.22418587), (".", 10.21340275)]
)
def test_hald(terms, expected):
    assert po.bf.regression(HALD, f"Y ~ {terms}").log_bf == pytest.approx(expected, abs=1e-7)


def test_nested_models_agree_with_regress():
    def alone(terms):
        return po.regress(rows(), f"y ~ {terms}", prior="zs", scale=SCALE).log_bf

    result, full = po.bf.regression(rows(), "y ~ a + f * b", "y ~ b"), alone("a + f * b")
    assert result.log_bf == pytest.approx(full - alone("b"), abs=1e-6)
    without = {"a": full - alone("f * b"), "f:b": full - alone("a + f + b")}
    assert result.log_bf_terms == pytest.approx(without, abs=1e-6)
    assert result.fit.log_bf == pytest.approx(full)
    assert result.posterior.batch_shape == (len(result.terms),)


def test_both_models_use_the_same_rows():
    table = rows()
    table["b"][0] = np.nan
    complete = {name: values[1:] for name, values in table.items()}
    result = po.bf.regression(table, "y ~ a + b", "a")
    assert result.log_bf == pytest.approx(po.bf.regression(complete, "y ~ a + b", "a").log_bf)
    assert result.to_dict()["rows"] == {"read": 20, "used": 19}


@pytest.mark.parametrize(
    "hypotheses", [{}, {"alternative": "greater"}, {"alternative": "less"}, {"null_interval": 0.1}]
)
@pytest.mark.parametrize(("size", "gap"), [(6, 0.5), (10_000, 1.2)])
def test_a_two_level_factor_makes_a_t_test(hypotheses, size, gap):
    x, y = np.random.default_rng(size).normal([[gap], [0]], 1, (2, size))
    table = {"y": np.append(x, y), "f": np.repeat(["first", "second"], size)}
    ours = theirs = hypotheses
    if "null_interval" in hypotheses:  # the column's sd is half the distance between the levels
        ours, theirs = {"null_interval": (-0.1, 0.05)}, {"null_interval": (-0.2, 0.1)}
    expected = po.bf.ttest(x, y, equal_var=True, **theirs).log_bf
    assert po.bf.regression(table, "y ~ f", **ours).log_bf == pytest.approx(expected, abs=1e-6)


def test_one_side_is_the_posterior_probability_of_the_sign():
    both, up, down = (
        po.bf.regression(rows(), "y ~ b + a", "a", alternative=side)
        for side in ("two-sided", "greater", "less")
    )
    positive = both.posterior[1].sf(0)
    assert up.bf == pytest.approx(2 * positive * both.bf, rel=1e-5)
    assert up.bf + down.bf == pytest.approx(2 * both.bf, rel=1e-6)


def test_an_interval_null_against_draws():
    table, rng = rows(), np.random.default_rng(1)
    x, y = np.column_stack([table["a"], table["b"]]), table["y"] - table["y"].mean()
    x -= x.mean(axis=0)
    covariance = np.linalg.inv(x.T @ x)
    estimate = covariance @ x.T @ y
    explained, grid = estimate @ x.T @ y, np.exp(np.arange(-5, 20, 0.02))
    logs = -np.log1p(grid) - 9.5 * np.log(y @ y - explained * grid / (1 + grid))
    logs += stats.invgamma(0.5, scale=10 * SCALE**2).logpdf(grid) + np.log(grid)
    kept = rng.choice(grid / (1 + grid), 400_000, p=special.softmax(logs))
    sigma = np.sqrt((y @ y - explained * kept) / rng.chisquare(19, len(kept)))
    weight = rng.normal(kept * estimate[1], sigma * np.sqrt(kept * covariance[1, 1]))
    inside = np.mean(abs(weight / sigma / np.sqrt(20 * covariance[1, 1])) < 0.2)
    before = 2 / np.pi * np.arctan(0.2 / SCALE)
    result = po.bf.regression(table, "y ~ a + b", "a", null_interval=(-0.2, 0.2))
    assert result.log_bf == pytest.approx(special.logit(before) - special.logit(inside), abs=0.015)


def test_almost_no_noise_and_the_wrong_side():
    table = {"y": [0, 1e-9, 1, 1 + 2e-9], "f": list("aabb")}
    for side in ("two-sided", "greater", "less"):
        expected = po.bf.ttest(table["y"][:2], table["y"][2:], equal_var=True, alternative=side)
        found = po.bf.regression(table, "y ~ f", alternative=side)
        assert found.log_bf == pytest.approx(expected.log_bf, abs=1e-5)


def test_widths_rows_and_bic():
    table = rows(500)
    result = po.bf.regression(table, "y ~ a + b", "a")
    assert result.by_width(1) == pytest.approx(
        po.bf.regression(table, "y ~ a + b", "a", scale=1).log_bf
    )
    counts, log_bf = result.by_rows()
    early = po.bf.regression({k: v[:100] for k, v in table.items()}, "y ~ a + b", "a").log_bf
    assert log_bf[np.isin(counts, [100, 500])] == pytest.approx([early, result.log_bf])
    full, null = (po.regress(table, formula).bic for formula in ("y ~ a + b", "y ~ a"))
    assert result.log_bf_bic == pytest.approx(full - null)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.floats(-50, 50))
def test_order_and_units_change_nothing(seed, log_unit):
    table = pd.DataFrame(rows(seed=seed))
    other = table.sample(frac=1, random_state=seed).assign(
        y=table.y + 1e6, b=table.b * np.exp(log_unit)
    )
    expected = po.bf.regression(table, "y ~ .", "f").log_bf
    assert po.bf.regression(other, "y ~ f + b + a", "f").log_bf == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "keywords", "words"),
    [
        (rows() | {"y": np.full(20, 0.1)}, {}, "'y' is constant"),
        (rows(1), {}, "only one row"),
        (rows(2), {}, "3 coefficients but only 2 rows"),
        (rows() | {"b": 2 * rows()["a"]}, {}, r"collinear with 'a'.*Leave one out\.$"),
        (rows() | {"y": 0.3 * rows()["a"] + 7}, {}, "fit 'y' exactly"),
        (rows(), {"scale": np.inf}, "improper"),
        (rows(), {"null": "f"}, "not nested"),
        (rows(), {"null": "b ~ a"}, "keep the formula's response"),
        (rows(), {"alternative": "less"}, "no single effect"),
    ],
)
def test_bad_input(table, keywords, words):
    with pytest.raises(po.InputError, match=words):
        po.bf.regression(table, "y ~ a + b", **keywords)


def test_command():
    arguments = ["bf", "regression", str(HALD), "Y ~ .", "--null", "X1 + X2", "--json"]
    printed = json.loads(invoke(arguments).output)
    assert printed["log_bf"] == pytest.approx(10.21340275 - 14.22418587, abs=1e-6)
    assert [row["term"] for row in printed["tables"]["terms"]] == ["X3", "X4"]
