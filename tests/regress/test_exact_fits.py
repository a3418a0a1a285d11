"""Rounding error is neither an effect nor a pattern in the residuals."""

import numpy as np
import pytest

import posterity as po


def table(rows, seed):
    x = dict(zip("abcdef", np.random.default_rng(seed).normal(size=(6, rows)), strict=True))
    return x | {"y": 1 + 2 * x["a"] - 3 * x["b"] + 1e-9 * x["c"]}


@pytest.mark.parametrize("rows", [12, 60, 5000])
@pytest.mark.parametrize("seed", range(4))
def test_only_true_coefficients_count_however_small(rows, seed):
    result = po.regress(table(rows, seed), "y ~ .")
    assert "3 of 6" in result.describe().finding
    assert {check.status for check in result.check()} == {"skipped"}


def test_a_firm_prior_leaves_real_residuals():
    result = po.regress(table(60, 0), "y ~ .", strength=1.0)
    assert "2 of 6" in result.describe().finding
    assert result.check()["outliers"].status != "skipped"
