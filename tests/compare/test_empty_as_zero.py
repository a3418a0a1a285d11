"""`empty="zero"` gives what filling in the zeros by hand gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import posterity as po


@pytest.fixture
def users():
    rng = np.random.default_rng(3)
    spend = np.where(rng.random(400) < 0.3, rng.gamma(4, 10, 400).round(), np.nan)
    return pd.DataFrame({"arm": ["A", "B"] * 200, "spend": spend, "won": spend * 0 + 1})


def assert_same(result, expected):
    assert result.to_dict()["rows"] == expected.to_dict()["rows"]
    assert_allclose(result.posterior.interval(), expected.posterior.interval(), rtol=1e-10)


@pytest.mark.parametrize("name", ["frame", "a.csv", "a.parquet", "a.xlsx"])
@pytest.mark.parametrize("outcome", [{"value": "spend"}, {"successes": "won"}, {"events": "spend"}])
def test_empty_cells_are_zeros_but_a_blank_row_is_no_user(users, tmp_path, name, outcome):
    data = with_blank = users.reindex([*range(9), -1, *range(9, len(users))])
    if name != "frame":
        data = tmp_path / name
        kind = data.suffix[1:].replace("xlsx", "excel")
        getattr(with_blank, f"to_{kind}")(data, index=False)
    result = po.compare(data, by="arm", **outcome, empty="zero")
    assert_same(result, po.compare(users.fillna(0), by="arm", **outcome))


@pytest.mark.parametrize("verb", [po.estimate, po.shrink, po.rank, po.borrow])
def test_it_means_the_same_in_every_verb_of_groups(users, tmp_path, verb):
    users["arm"] = np.arange(400) % 5
    users[:200].to_csv(path := tmp_path / "first.csv")
    result = verb(path, by="arm", successes="won", empty="zero").update(users[200:])
    filled = verb(users.fillna(0), by="arm", successes="won")
    assert result.to_dict()["rows"] == {"read": 400, "used": 400}
    assert result.table().iloc[:, 1:].equals(filled.table().iloc[:, 1:])
    with pytest.raises(po.InputError, match="needs by="):
        verb(users, successes="won", empty="zero")


def test_it_holds_for_one_metric_and_through_updates(users, tmp_path):
    metrics = {"per user": "value=spend,empty=zero", "per order": "value=spend"}
    first = po.compare(users[:200], by="arm", successes="won", empty="zero", metrics=metrics)
    first.save(tmp_path / "a.json")
    result = po.load(tmp_path / "a.json").update(users[200:])
    assert_same(result, po.compare(users.fillna(0), by="arm", successes="won"))
    assert_same(result.metrics["per user"], po.compare(users.fillna(0), by="arm", value="spend"))
    assert_same(result.metrics["per order"], po.compare(users, by="arm", value="spend"))


def test_a_cell_that_cannot_be_read_is_no_zero(tmp_path):
    (path := tmp_path / "a.csv").write_text("arm,spend\nA,1\nA,\nB,2\nB,1O\n")
    with pytest.raises(po.InputError, match="'1O' on line 5"):
        po.compare(path, by="arm", value="spend", empty="zero")


def test_results_that_differ_in_it_are_not_merged(users):
    zeros, gaps = (po.compare(users, by="arm", value="spend", empty=e) for e in ("zero", None))
    with pytest.raises(po.InputError, match="empty"):
        zeros.merge(gaps)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"by": "arm", "value": "spend", "empty": 0}, "is not known"),
        ({"events": "spend", "empty": "zero"}, "needs by="),
        ({"by": "arm", "estimate": "spend", "se": "won", "empty": "zero"}, "needs by=, and value="),
    ],
)
def test_it_is_refused_where_it_has_no_meaning(users, keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.compare(users, **keywords)
