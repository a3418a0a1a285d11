"""What `shrink` and `meta` say of awkward data, and of slips."""

import numpy as np
import pytest

import posterity as po

SCHOOLS = {"estimate": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
TABLE = SCHOOLS | {"size": [3, 1, 4, 1, 5, 9, 2, 6]}
NAMED = {"data": TABLE, "estimate": "estimate", "se": "se"}


@pytest.mark.parametrize("method", ["ml2", "reml", "james-stein"])
def test_estimates_that_differ_only_by_rounding_are_one(method):
    finding = po.shrink(**SCHOOLS, method=method).describe().finding
    assert finding.endswith("Every group's estimate is 7.69.")


def test_close_numbers_get_the_digits_that_tell_them_apart():
    finding = po.shrink(estimate=[9.8101, 9.8105, 9.8109], se=1e-5).describe().finding
    assert "from 9.8101 (row 0) to 9.8109 (row 2)" in finding


def test_complete_pooling_on_covariates_is_complete():
    assert (po.shrink(**NAMED, covariates="size", method="pooled").table().shrinkage == 1).all()


@pytest.mark.parametrize(("sd", "noted"), [([1, 1, 100], True), ([1, 1.2, 0.9], False)])
def test_unequal_spreads_earn_a_note(sd, noted):
    assert bool(po.shrink(mean=[1, 2, 3], sd=sd, n=50).describe().notes) == noted


@pytest.mark.parametrize("events", [0, 1], ids=["none", "all"])
def test_studies_without_contrast_show_no_risk_ratio(events):
    treated, control = np.array([1000, 2000, 500]), np.array([100, 200, 50])
    r = po.meta(
        successes=events * treated,
        trials=treated,
        control_successes=events * control,
        control_trials=control,
        measure="rr",
    )
    assert r.pooled.median() == pytest.approx(1)


def test_one_study_owns_up_to_its_prior():
    assert "from the prior" in po.meta(estimate=[0.5], se=[0.1]).describe().notes[0]


def test_separate_ratios_are_said_to_be_logs():
    r = po.meta(
        successes=[3, 9], trials=50, control_successes=6, control_trials=50, method="separate"
    )
    assert "log odds ratios" in r.describe().finding


@pytest.mark.parametrize("verb", [po.shrink, po.meta])
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariates": "sise"}, "for covariates=. Did you mean 'size'"),
        ({"covariate": "size"}, "Did you mean covariates="),
        ({"covariates": "estimate"}, "is the outcome"),
        ({"prior": {"tau": 0}}, "method='pooled'"),
    ],
)
def test_slips_are_named(verb, keywords, message):
    with pytest.raises(po.InputError, match=message):
        verb(**NAMED, **keywords)


def test_a_number_in_text_fixes_a_hyperparameter():
    assert po.shrink(**SCHOOLS, prior="mu=0; tau=2.5").hyper["tau"].mean() == pytest.approx(2.5)


def test_a_measure_for_estimates_points_to_logs():
    with pytest.raises(po.InputError, match="ratios as logs"):
        po.meta(**SCHOOLS, measure="or")
