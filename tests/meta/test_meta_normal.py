"""Meta-analysis of estimates, against high-precision references and metafor."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from support import EXAMPLES

CASES = json.loads(Path(__file__).with_name("references.json").read_text(encoding="utf-8"))
HALF = {"tau": po.HalfNormal(0.5)}


def bcg(**options):
    return po.meta(EXAMPLES / "bcg.csv", estimate="log_rr", se="se", **options)


def schools(**options):
    return po.meta(EXAMPLES / "eight_schools.csv", estimate="effect", se="se", **options)


FITS = {
    "hier_normal_schools_flat": lambda: schools(prior={"tau": "flat"}),
    "hier_normal_schools_halfnormal": lambda: schools(prior={"tau": po.HalfNormal(10)}),
    "meta_bcg": lambda: bcg(prior=HALF),
    "meta_bcg_latitude": lambda: bcg(prior=HALF, covariates="latitude"),
}


@pytest.mark.parametrize("name", FITS)
def test_published_data(name):
    r = FITS[name]()
    parts = {"tau": r.tau, "mu": r.mu, "new": r.new_group}
    parts |= {f"group{i + 1}": study for i, study in enumerate(r.posterior)}
    if name.endswith("latitude"):
        parts["intercept"], parts["slope"] = r.coefficients
        parts["new"] = r.new_group_at(latitude=40)
    for key, expected in CASES[name]["expect"].items():
        part, summary = key.split("_")
        found = getattr(parts[part], summary.replace("95", "interval"))()
        assert_allclose(found, expected, rtol=0, atol=CASES[name]["atol"], err_msg=key)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("hn-")])
def test_hard_inputs(name):
    data = CASES[name]["input"]
    r = po.meta(estimate=data["y"], se=data["se"], prior={"tau": po.HalfNormal(data["tau_scale"])})
    found = {
        "tau_mean": r.tau.mean(),
        "mu_mean": r.mu.mean(),
        "mu_sd": r.mu.std(),
        "mu_eti95": r.mu.interval(),
        "theta_mean": r.posterior.mean(),
        "theta_sd": r.posterior.std(),
    }
    for key, expected in CASES[name]["expect"].items():
        assert_allclose(found[key], expected, rtol=CASES[name]["rtol"], err_msg=key)


def test_likelihood_with_two_maxima():
    case = CASES["eb-two-maxima"]
    r = po.meta(estimate=case["input"]["y"], se=case["input"]["se"], method="ml2")
    found = r.tau.mean(), r.mu.mean(), r.log_evidence
    assert_allclose(found, list(case["expect"].values()), rtol=1e-6)


def test_plug_ins_match_metafor():
    assert_allclose(bcg(method="ml2").tau.mean(), 0.5291768488, atol=1e-5)
    assert_allclose(bcg(method="ml2").mu.mean(), -0.7111991355, atol=1e-5)
    reml, adjusted = bcg(method="reml"), bcg(method="reml", covariates="latitude")
    assert_allclose([reml.tau.mean(), adjusted.tau.mean()], [0.5596813898, 0.2763113533], atol=1e-5)
    assert_allclose([reml.i_squared.mean(), adjusted.i_squared.mean()], [0.9222, 0.6839], atol=1e-4)
    fitted = bcg(method="ml2", covariates="latitude").coefficients.mean()
    assert_allclose(fitted, [0.2821071739, -0.02950933539], atol=1e-5)
    assert schools(method="ml2").on_boundary


def test_common_effect_is_the_weighted_mean():
    r = po.meta(estimate=[1, 6], se=[1, 2], method="pooled")
    assert_allclose([r.pooled.mean(), r.pooled.var(), r.i_squared.mean()], [2, 0.8, 0])


def test_i_squared_follows_tau():
    r = po.meta(estimate=[0.0, 1, 3, 4], se=2)
    tau = np.array(r.tau.interval())
    assert_allclose(r.i_squared.interval(), tau**2 / (tau**2 + 4), rtol=1e-5)
    row = r.to_dict()["tables"]["population"][2]
    assert_allclose([row["low"], row["high"]], tau**2 / (tau**2 + 4))


def test_leaving_one_out_is_a_new_fit():
    y, se, x = np.array([[0.1, 0.9, 0.4, 2.0, 1.1], [0.2, 0.3, 0.2, 0.5, 0.4], [1, 2, 2, 5, 3]])
    table = po.meta(estimate=y, se=se, covariates=x, leave_one_out=True).to_dict()["tables"]
    rest = po.meta(estimate=y[1:], se=se[1:], covariates=x[1:])
    row = table["leave_one_out"][0]
    assert_allclose([row["low"], row["high"], row["tau"]], [*rest.mu.interval(), rest.tau.median()])
    assert len(po.meta(estimate=y[:2], se=se[:2]).leave_one_out()) == 2


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(2, 12), st.floats(-9, 9), st.integers(0, 2**31))
def test_units_and_order_change_nothing(studies, log_unit, seed):
    rng, unit = np.random.default_rng(seed), 10**log_unit
    y, se, order = rng.normal(size=studies), rng.lognormal(-1, 1, studies), rng.permutation(studies)
    r, moved = po.meta(estimate=y, se=se), po.meta(estimate=unit * y[order], se=unit * se[order])
    assert_allclose(
        r.new_group.cdf(np.divide(moved.prediction_interval, unit)), [0.025, 0.975], atol=1e-6
    )
    assert_allclose(moved.i_squared.median(), r.i_squared.median(), atol=1e-5)


def test_intervals_cover_truths_drawn_from_the_prior():
    rng, trials, hits = np.random.default_rng(1), 400, np.zeros(4)
    for _ in range(trials):
        mu, tau, se = (
            rng.normal(),
            abs(rng.normal(0, 0.5)),
            rng.uniform(0.1, 0.6, rng.integers(2, 9)),
        )
        new, *effects = rng.normal(mu, tau, len(se) + 1)
        r = po.meta(estimate=rng.normal(effects, se), se=se, prior={"mu": po.Normal(0, 1), **HALF})
        low, high = np.array(
            [d.interval(0.9) for d in (r.mu, r.tau, r.new_group, r.posterior[0])]
        ).T
        hits += (low < [mu, tau, new, effects[0]]) & ([mu, tau, new, effects[0]] < high)
    assert_allclose(hits / trials, 0.9, atol=3 * np.sqrt(0.09 / trials))
