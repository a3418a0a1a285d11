"""Effect measures, engines, the command, and input that is refused."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import posterity as po
from support import invoke

COUNTS = {
    "successes": [4, 0],
    "trials": [123, 50],
    "control_successes": [11, 3],
    "control_trials": [139, 34],
}
MEANS = {
    "mean": [55.0, 27.0],
    "sd": [47.0, 7.0],
    "n": [155, 31],
    "control_mean": [75.0, 29.0],
    "control_sd": [64.0, 4.0],
    "control_n": [156, 32],
}


def own_estimates(result):
    return [[row[key] for row in result.to_dict()["tables"]["groups"]] for key in ("raw", "se")]


# From metafor's escalc, except the risk difference with a zero cell, which it also corrects.
@pytest.mark.parametrize(
    ("data", "measure", "estimates", "errors"),
    [
        (COUNTS, "or", [-0.9386941409, -2.41789594], [0.5975993242, 1.528810746]),
        (COUNTS, "rr", [-0.8893113339, -2.32238772], [0.5706003549, 1.495839234]),
        (COUNTS, "rd", [-0.04661636544, -3 / 34], [0.02792970936, 0.05255261823]),
        (MEANS, "md", [-20, -2], [6.364591358, 1.442444162]),
        (MEANS, "smd", [-0.3551696409, -0.3479400227], [0.1143008116, 0.2539072195]),
    ],
)
def test_measures_match_metafor(data, measure, estimates, errors):
    assert_allclose(own_estimates(po.meta(**data, measure=measure)), [estimates, errors], rtol=1e-7)


def test_risk_ratios_have_the_priors_for_logs_and_own_up_to_small_cells():
    r = po.meta(**COUNTS, measure="risk ratio")
    y, se = own_estimates(r)
    same = po.meta(estimate=y, se=se, prior="mu=normal(0,2.8); tau=half-normal(0.5)")
    assert_allclose(r.pooled.interval(), np.exp(same.pooled.interval()), rtol=1e-5)
    assert "Half a count" in r.describe().notes[0]


@pytest.mark.parametrize("data", [COUNTS, MEANS], ids=["counts", "means"])
def test_every_engine_merges_rows_alike(data, tmp_path):
    frame = pd.DataFrame(data).iloc[[0, 1, 0]].assign(study=["a", "b", "a"])
    frame.iloc[2, 0] += 2
    frame.to_csv(path := tmp_path / "studies.csv", index=False)
    columns = {keyword: keyword for keyword in data}
    first, *others = (
        po.meta(table, by="study", **columns)
        for table in (frame.to_dict("list"), frame, pl.scan_csv(path), path)
    )
    assert "3 rows became 2" in first.describe().notes[0]
    for other in others:
        assert_allclose(own_estimates(other), own_estimates(first))


def test_select_compares_only_fits_to_the_same_data():
    random, common = po.meta(**COUNTS), po.meta(**COUNTS, method="pooled")
    chosen = po.select({"random": random, "common": common})
    assert_allclose(chosen.log_bf("random", "common"), random.log_evidence - common.log_evidence)
    with pytest.raises(po.InputError, match="data"):
        po.select({"odds": random, "risk": po.meta(**COUNTS, measure="rr")})


def test_command_gives_the_same_answer(tmp_path):
    pd.DataFrame(COUNTS).to_csv(path := tmp_path / "studies.csv", index=False)
    flags = [f"--{keyword.replace('_', '-')}={keyword}" for keyword in COUNTS]
    result = invoke(["meta", str(path), *flags, "--leave-one-out", "--json"])
    printed = json.loads(result.stdout)
    assert (printed["analysis"], printed["measure"]) == ("meta", "odds-ratio")
    assert_allclose(printed["tables"]["pooled"][0]["median"], po.meta(**COUNTS).pooled.median())
    assert len(printed["tables"]["leave_one_out"]) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimate": [1, 2], "se": [1, 0]}, "must be positive"),
        (COUNTS | {"control_successes": [11, 35]}, "control_successes is 35"),
        (COUNTS | {"trials": [123, 0]}, "Study '1' has an arm with no trials"),
        (COUNTS | {"measure": "smd"}, "odds-ratio, risk-ratio"),
        (COUNTS | {"method": "reml"}, "not available for exact counts"),
        (MEANS | {"control_n": [1, 32]}, "Study '0' has no standard error"),
        ({"successes": [0, 0], "trials": 9, "prior": "flat"}, "improper"),
        ({"successes": [0, 0], "trials": 9, "method": "ml2"}, "no maximum"),
        ({"successes": [2, 1, 5, 7], "trials": 12, "prior": "flat"}, "too far to integrate"),
        ({"successes": [0, 1], "trials": 2e9}, "at most"),
        ({"estimate": [1, 2, 3], "se": 1, "covariates": [4, 4, 4]}, "constant"),
        ({"estimate": [1], "se": 1, "leave_one_out": True}, "from 2 to"),
        (
            {"estimate": [1, 2, 3], "se": 1, "covariates": [4, 5, 7], "leave_one_out": True},
            "'0' cannot",
        ),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(po.InputError, match=message):
        po.meta(**arguments)
