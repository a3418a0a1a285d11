"""Common mistakes in calling the regression verbs, and findings that must not mislead."""

import numpy as np
import pytest

import posterity as po
from support import EXAMPLES

HALD = EXAMPLES / "hald.csv"


@pytest.mark.parametrize(
    "call",
    [
        lambda: po.regress(HALD, "Y ~ X1", alpha=1),
        lambda: po.regress(HALD, "Y ~ X1").predict(HALD, alpha=1),
        lambda: po.regress(HALD, "Y ~ X1").update(HALD, alpha=1),
        lambda: po.regress(HALD, "X2 ~ X1", family="poisson").update(HALD, alpha=1),
        lambda: po.evidence_by_degree(HALD, "Y ~ X1", 2, alpha=1),
        lambda: po.evidence_by_strength(HALD, "Y ~ X1", alpha=1),
        lambda: po.average(HALD, "Y ~ .", alpha=1),
        lambda: po.average(HALD, "Y ~ .").predict(HALD, alpha=1),
    ],
)
def test_an_unknown_keyword_is_named(call):
    with pytest.raises(po.InputError, match="has no keyword alpha="):
        call()


def test_an_identifier_does_not_take_the_place_of_the_noise():
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    table = {"id": [f"s{i}" for i in range(30)], "x": x, "y": 3 * x + noise}
    with pytest.raises(po.InputError, match="'id' has a different label in every row"):
        po.regress(table, "y ~ .")
    assert po.regress(table, "y ~ . - id").terms == ["Intercept", "x"]
    assert len(po.regress(table, "y ~ .", noise_variance=1).terms) == 32


def test_a_narrow_interval_shows_two_different_ends():
    table = {"x": [1, 2, 3, 4, 5], "y": [1.00001, 1.99999, 3.00001, 4, 5]}
    assert "(0.999989 to 1.00001)" in po.regress(table, "y ~ x", prior="flat").describe().finding


def test_a_logistic_finding_names_the_success():
    fit = po.regress(EXAMPLES / "toothgrowth.csv", "supp ~ len", family="logistic")
    assert "log odds of supp = VC" in fit.describe().finding


def test_an_averaged_coefficient_by_name():
    result = po.average(HALD, "Y ~ .")
    assert result["X2"].mean() == pytest.approx(result.coefficients.mean()[1])


def test_anova_notes_a_measurement_taken_for_a_factor():
    result = po.bf.anova(EXAMPLES / "iris.csv", "sepal_length ~ petal_length")
    assert "43 values of 'petal_length'" in result.describe().notes[0]
