"""Joint draws, and their export."""

import sys
import warnings

import numpy as np
import pytest

import posterity as po


@pytest.fixture(scope="module")
def schools():
    return po.shrink(estimate=[28, 8, -3, 7], se=[15, 10, 16, 11], by=["a", "b", "c", "d"])


def groups_of(draws):
    return next(values for values in draws.values() if values.ndim == 2)


def test_draws_keep_the_dependence_between_groups(schools):
    effects = groups_of(schools.sample(40_000, rng=0))
    exact = schools.prob_greater("a", "b")
    assert np.mean(effects[:, 0] > effects[:, 1]) == pytest.approx(exact, abs=0.008)
    assert np.corrcoef(effects.T)[0, 1] > 0.2


def test_arviz_gets_the_same_draws_with_their_labels(schools):
    with warnings.catch_warnings(action="ignore"):  # ArviZ announces its next release on import
        arviz = pytest.importorskip("arviz")
    exported, draws = schools.to_arviz(50, rng=3), schools.sample(50, rng=3)
    assert all(np.array_equal(exported.posterior[name][0], draws[name]) for name in draws)
    assert exported.posterior["group"].values.tolist() == ["a", "b", "c", "d"]
    assert "mu" in arviz.summary(exported, kind="stats").index


def test_without_arviz_the_error_says_how_to_get_it(schools, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ImportError, match="pip install arviz"):
        schools.to_arviz(5)
