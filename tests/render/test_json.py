import json

import jsonschema
import numpy as np
import pytest

from posterity.render.description import Column, Table
from posterity.render.json import json_pieces, schema, to_dict


@pytest.fixture
def awkward(describe):
    groups = (
        Column("group", np.array(["01", '東"\n', "%s"]), "label"),
        Column("day", np.array(["2020-01-01"] * 3, dtype="datetime64[D]"), "label"),
        Column("trials", np.array([1e12, 2, 2]), "count"),
        Column("mean", np.array([np.nan, np.inf, 0.1 + 0.2]), brief=False),
        Column("95%", np.ma.array([1.0, 2.0, 3.0], mask=[True, False, False])),
    )
    empty = Table("empty", "Empty", (Column("mean", np.array([])),))
    return describe(
        tables=(Table("groups", "Groups", groups), empty),
        values={"level": np.float64(0.95), "log_evidence": -np.inf},
        rows_read=np.int64(20),
    )


def test_text_and_dict_agree_and_follow_the_schema(awkward):
    parsed = json.loads("".join(json_pieces(awkward)), parse_constant=pytest.fail)
    assert json.dumps(parsed) == json.dumps(to_dict(awkward))
    jsonschema.validate(parsed, schema())


def test_values_are_exact_or_null(awkward):
    result = to_dict(awkward)
    first, second, third = result["tables"]["groups"]
    assert first == {"group": "01", "day": "2020-01-01", "trials": 1e12, "mean": None, "95%": None}
    assert isinstance(first["trials"], int)
    assert (second["mean"], third["mean"], result["log_evidence"]) == (None, 0.1 + 0.2, None)
    assert result["model"] == "Binomial counts. Prior: Beta(1, 1)."
    assert result["rows"] == {"read": 20, "used": 18}


def test_a_table_written_in_several_pieces_is_whole(describe):
    values = np.arange(100_003) % 7 / 8
    rows = json.loads("".join(json_pieces(describe(Column("mean", values)))))["tables"]["groups"]
    assert [row["mean"] for row in rows] == values.tolist()


@pytest.mark.parametrize(
    "change", [{"method": "guess"}, {"rows": {}}, {"tables": {"groups": [{"prob_best": 2}]}}]
)
def test_the_schema_rejects_a_wrong_result(awkward, change):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(to_dict(awkward) | change, schema())
