"""Quantiles beside a cut, and tables whose first panels are empty."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import posterity as po
from posterity.distributions.links import IDENTITY
from posterity.distributions.tabulated import Tabulated
from posterity.distributions.truncated import Truncated


@pytest.mark.parametrize("mass", [1e-14, 1e-8, 1e-5, 1e-4, 1e-2])
def test_quantiles_beside_a_cut_are_right_and_take_few_steps(mass, monkeypatch):
    steps, log_tail = [], Truncated._link_log_tail
    monkeypatch.setattr(Truncated, "_link_log_tail", lambda *a: steps.append(1) or log_tail(*a))
    with np.errstate(all="ignore"):
        cut = Truncated(po.Beta(46, 56), np.array(0.0), np.array(0.5))
        logit = float(cut._link_quantile(np.array(mass), True))
    with mpmath.workdps(40):
        start = 1 / (1 + mpmath.exp(-logit))
        beyond = mpmath.betainc(46, 56, start, 0.5) / mpmath.betainc(46, 56, 0, 0.5)
    assert float(beyond) == pytest.approx(mass, rel=1e-8, abs=0)
    assert len(steps) < 8


def test_a_batch_of_tables_may_repeat_edges():
    edges = np.array([[-9, -9, 0, 0, 9, 9], [-9, -3, -1, 1, 3, 9.0]])
    table = Tabulated.batch(lambda _, z: -z * z / 2, edges, IDENTITY)
    x = np.array([[-20], [-9], [0], [1.3], [9]]) * np.ones(2)
    assert_allclose(table.cdf(x), stats.norm.cdf(x), atol=1e-7)
    assert_allclose(table.interval()[1], stats.norm.ppf(0.975), atol=1e-6)
    assert_allclose(table.std(), 1, atol=1e-6)


@pytest.mark.parametrize("flat", [po.Uniform(0, 1), po.Beta(1, 1)], ids=repr)
@pytest.mark.parametrize(
    ("forward", "back", "mode", "at_ends"),
    [
        (np.sqrt, np.square, 1, [0, 2]),
        (lambda x: x**1.5, lambda y: y ** (2 / 3), 0, [np.inf, 2 / 3]),
        (lambda x: np.sqrt(1 - x), lambda y: 1 - y**2, 1, [0, 2]),
        (lambda x: x + np.sqrt(x) ** 4, lambda y: np.sqrt(y + 0.25) - 0.5, 0, [1, 1 / 3]),
    ],
)
def test_a_function_that_is_undefined_past_an_end(flat, forward, back, mode, at_ends):
    carried = flat.transform(forward, back)
    assert carried.mode() == mode
    np.testing.assert_allclose(carried.pdf(np.sort(forward(np.array([0.0, 1])))), at_ends, 1e-5)
