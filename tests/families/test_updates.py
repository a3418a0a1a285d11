"""Updates that come in long runs, with labels, or with the wrong arguments."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import posterity as po
from posterity.api import history


@pytest.mark.parametrize("most_held", [500, 1 << 20])
def test_a_long_run_has_the_evidence_and_identity_of_one_fit(monkeypatch, most_held):
    monkeypatch.setattr(history, "_MOST_HELD", most_held)
    successes = np.random.default_rng(0).binomial(9, 0.3, 1200)
    fit = first = po.binomial(successes[0], 9)
    for count in successes[1:]:
        fit = fit.update(count, 9)
    assert fit._history._held < most_held + 100
    whole, fit = po.binomial(successes, 9, axis=0), pickle.loads(pickle.dumps(fit))
    assert po.select([fit, whole]).probability[0] == pytest.approx(0.5, abs=1e-9)
    assert first.log_evidence == pytest.approx(-np.log(10))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_new_columns_are_matched_by_name(frame):
    x, y = np.random.default_rng(1).normal([[0], [50]], size=(2, 8))
    fit = po.mvnormal(frame({"x": x, "y": y}))
    assert fit.update(frame({"y": y, "x": x})).mle.mean == pytest.approx([x.mean(), y.mean()])
    with pytest.raises(po.InputError, match=r"\['x', 'z'\].*\['x', 'y'\]"):
        fit.update(frame({"x": x, "z": y}))


def test_counts_keep_their_labels():
    fit = po.multinomial({"a": 1, "b": 5}).update(pd.Series(list("bba")).value_counts())
    assert fit.categories == ("a", "b")
    assert fit.marginal("b") == po.Beta(8, 3)
    with pytest.raises(po.InputError, match="no category 'c'"):
        fit.marginal("c")


def test_declared_categories_count_though_unseen():
    seen, declared = list("aab"), list("cba")
    for labels in pd.Categorical(seen, declared), pl.Series(seen, dtype=pl.Enum(declared)):
        assert po.categorical(labels).posterior == po.Dirichlet([1, 2, 3])
    assert po.categorical(pl.Series(seen, dtype=pl.Categorical)).categories == ("a", "b")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: po.binomial(7, 20).update([1, 0]), "update takes successes=, trials="),
        (lambda: po.normal([1, 2]).update([4], sd=2), "update takes values="),
        (lambda: po.binomial(7, 20, po.binomial(1, 2)), "its .posterior"),
        (lambda: po.normal([1, 2], po.Normal(0, 1)), "prior="),
        (lambda: po.normal([1, 2], prior=po.Normal(0, 1)), "Give sd="),
        (lambda: po.Beta(1, 1).sample(2, rng="a"), "rng is 'a'"),
        (lambda: po.Mixture([po.Beta(1, 1), po.Dirichlet([1, 1])], [1, 1]), "its own kind"),
    ],
)
def test_mistakes_name_the_remedy(mistake, message):
    with pytest.raises(po.InputError, match=message):
        mistake()


def test_values_near_the_limit_are_taken():
    assert po.normal([-9e139, 9e139, 9e139]).mle[0] == pytest.approx(3e139)


def test_a_posterior_that_is_read_late_is_that_of_the_data_as_they_were():
    successes = np.array([1.0, 4.0])
    fit = po.binomial(successes, 5)
    successes[:] = 0
    assert fit.posterior == po.Beta([2, 5], [5, 2])


def test_a_group_without_exposure_has_a_log_evidence_of_zero():
    evidence = po.poisson([0, 0], [0, 3], "gamma(2,1)").log_evidence
    assert evidence.tolist() == [0, pytest.approx(2 * np.log(1 / 4))]
