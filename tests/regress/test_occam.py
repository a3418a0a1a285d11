"""Weighing regressions against each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import posterity as po
from regress.dense import simulated


def noisy_quadratic(points, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, points)
    return x, 1 + x / 2 - x**2 + 2 * rng.normal(size=points)


@pytest.mark.parametrize("noise_variance", [4, None], ids=["known noise", "unknown noise"])
@pytest.mark.parametrize(("points", "favoured"), [(5, {0, 1}), (30, {2})])
def test_the_evidence_wants_data_before_it_accepts_a_curve(points, favoured, noise_variance):
    sets = (noisy_quadratic(points, seed) for seed in range(150))
    paths = [po.evidence_by_degree(x, y, 3, noise_variance=noise_variance) for x, y in sets]
    assert np.mean([path.best in favoured for path in paths]) > 0.5
    assert all((np.diff(path.log_likelihood) > 0).all() for path in paths)


def test_each_degree_is_its_own_regression():
    x, y = noisy_quadratic(20, 0)
    data = {"x": x, "g": ["a", "b"] * 10, "y": y}
    path = po.evidence_by_degree(data, "y ~ x + g", [0, 2, 4], cv=True)
    fits = [po.regress(data, f"y ~ {t}") for t in ("g", "poly(x, 2) + g", "poly(x, 4) + g")]
    assert_allclose(path.log_evidence, [fit.log_evidence for fit in fits], atol=1e-7)
    assert_allclose(path.loo, [fit.loo().total for fit in fits], atol=1e-6)
    means = [fit.predict(data).mean() for fit in fits]
    assert_allclose(
        path.predictive(data).mean(), list(path.probability.values()) @ np.array(means), atol=1e-6
    )


def test_degrees_stop_where_the_data_do():
    path = po.evidence_by_degree(*noisy_quadratic(5, 0))
    assert path.models == (0, 1, 2, 3, 4)
    assert path.to_dict()["tables"]["models"][-1]["log_likelihood"] is None


def test_the_best_strength_is_the_maximum_of_the_evidence():
    x, y = simulated(30, 5)
    best = po.regress(x, y, method="ml2").hyper["strength"].mean()
    assert po.evidence_by_strength(x, y, best * np.array([0.99, 1, 1.01])).best == best


def test_select_takes_regressions_and_a_normal_sample():
    x, y = simulated(30, 2)
    fits = {"mean": po.normal(y), "none": po.regress(x[:, :0], y), "both": po.regress(x, y)}
    weighed = po.select(fits)
    assert weighed.log_bf("mean", "none") == pytest.approx(0, abs=1e-10)
    assert weighed.log_bf("both", "none") == pytest.approx(fits["both"].log_bf)
    with pytest.raises(po.InputError, match="different data"):
        po.select([fits["both"], po.regress(x[1:], y[1:])])
    with pytest.raises(po.InputError, match="improper"):
        po.select([fits["both"], po.regress(x, y, intercept=False)])
