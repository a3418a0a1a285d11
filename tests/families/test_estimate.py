"""`estimate` on tables and on the command line gives what the fits give."""

import json
import shlex

import jsonschema
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import posterity as po
from posterity.render.json import schema
from support import EXAMPLES, invoke

SLEEP = EXAMPLES / "sleep.csv"
TABLE = {
    "g": ["b", "a", "b", "a", "a", "b"],
    "k": [1, 0, 1, 1, 0, 0],
    "t": [0.5, 2.0, 1.5, 0.25, 3.0, 1.0],
    "c": ["x", "y", "z", "x", "x", "y"],
}
OUTCOMES = [
    ({"successes": "k"}, lambda d: po.bernoulli(d.k)),
    ({"events": "k"}, lambda d: po.poisson(d.k, axis=0)),
    ({"value": "t"}, lambda d: po.normal(d.t)),
    ({"value": "t", "sd": 2}, lambda d: po.normal(d.t, 2)),
    ({"times": "t", "observed": "k"}, lambda d: po.exponential(d.t, d.k)),
    ({"category": "c"}, lambda d: po.categorical(d.c, categories="xyz")),
]


@pytest.fixture(params=["dict", "lazy", "csv"])
def table(request, tmp_path):
    pd.DataFrame(TABLE).to_csv(tmp_path / "table.csv", index=False)
    return {"dict": TABLE, "lazy": pl.LazyFrame(TABLE), "csv": tmp_path / "table.csv"}[
        request.param
    ]


def run(line):
    return invoke(["estimate", *shlex.split(line)])


@pytest.mark.parametrize(("outcome", "fit"), OUTCOMES)
def test_each_group_is_a_fit(table, outcome, fit):
    frame = pd.DataFrame(TABLE)
    grouped, whole = po.estimate(table, by="g", **outcome), po.estimate(table, **outcome)
    assert grouped.groups.tolist() == ["a", "b"]
    assert_allclose(grouped["b"].mode(), fit(frame[frame.g == "b"]).map)
    assert_allclose(whole.posterior[0].mode(), fit(frame).map)
    for result in (grouped, whole):
        jsonschema.validate(result.to_dict(), schema())


def test_summaries_are_a_group_a_row_and_evidence_adds_up():
    result = po.estimate(successes=[7, 1], trials=[20, 4])
    assert result.posterior == po.Beta([8, 2], [14, 4])
    assert_allclose(result.log_evidence, -np.log(21 * 5))
    assert_allclose(result.aic, po.binomial([7, 1], [20, 4]).aic.sum())
    one_rate = po.binomial([1, 7], [4, 20], axis=0)
    assert_allclose(
        po.select([result, one_rate]).log_bf(0, 1), -np.log(105) - one_rate.log_evidence
    )


def test_measurements_in_groups_and_together_are_the_same_data():
    prior = "normal-inverse-gamma(0,1,2,2)"
    apart = po.estimate(SLEEP, by="group", value="extra", prior=prior)
    together = po.normal(pd.read_csv(SLEEP)["extra"], prior=prior)
    expected = apart.log_evidence - together.log_evidence
    assert_allclose(po.select([apart, together]).log_bf(0, 1), expected)


def test_blank_lines_are_not_rows(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n,\n,3\n4,5\n")
    assert po.estimate(tmp_path / "t.csv", value="a").to_dict()["rows"] == {"read": 3, "used": 2}


def test_numbers_on_the_command_line(tmp_path):
    output = tmp_path / "out.csv"
    result = run(f"--successes 7 --trials 20 --prior 'beta(2,3)' --json --output {output}")
    answer = json.loads(result.output)
    (row,) = answer["tables"]["groups"]
    found = [row["mean"], row["mle"], row["map"], answer["log_evidence"]]
    assert_allclose(found, [9 / 25, 7 / 20, 8 / 23, -2.53765721517])
    assert pd.read_csv(output)["mean"].tolist() == [0.36]
    rows = json.loads(run("--counts 3,5 --category a,b --json").output)["tables"]["groups"]
    assert [(row["category"], row["mean"]) for row in rows] == [("a", 0.4), ("b", 0.6)]


def test_a_mean_that_does_not_exist_is_null():
    tables = json.loads(run("--value 1,2 --json").output)["tables"]
    assert (tables["groups"][0]["mean"], tables["variances"][0]["mean"]) == (None, None)
    assert tables["groups"][0]["median"] == 1.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--successes 7 --trials 5", "cannot exceed"),
        ("--successes wins --trials 5", "--successes wins is not a number"),
        ("--successes 7 --trials 20,000", "thousands"),
        ("--successes 0,1 --trials 5 --by a,b --prior haldane", "improper for group 'a'"),
        ("--successes 7 --trials 20 --prior 'exit(1)'", "not a distribution"),
        ("--category a,a", "two or more"),
        (f"{SLEEP} --value extra --sd ID", "--sd ID is not a number"),
        (f"{SLEEP} --counts ID", "--category"),
        ("", "No outcome"),
    ],
)
def test_bad_input_exits_with_a_message(line, message):
    result = run(line)
    assert result.exit_code == 2
    assert message in result.stderr
