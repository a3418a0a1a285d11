"""Ways in which users name their groups, and what the result says of thin data."""

import pandas as pd
import pytest

import posterity as po

SHOPS = pd.DataFrame({"shop": list("aab"), "day": [1, 2, 1], "sold": [1, 2, 9], "seen": 10})


def test_a_level_of_the_index_serves_as_a_column():
    summed = SHOPS.groupby(["shop", "day"]).sum()
    result = po.estimate(summed, by="shop", successes="sold", trials="seen")
    assert result["a"] == po.Beta(4, 18)
    assert result.describe().finding.endswith("0.172 (a) to 0.852 (b).")


def test_a_list_of_columns_is_not_taken_for_labels():
    with pytest.raises(po.InputError, match="takes the name of one"):
        po.estimate(SHOPS[:2], by=["shop", "day"], successes="sold", trials="seen")


def test_shrink_says_when_the_prior_does_the_work():
    assert "by=" in po.shrink(successes=[0, 1, 1]).describe().notes[0]
    assert "no successes" in po.shrink(successes=[0, 0], trials=5).describe().notes[0]
