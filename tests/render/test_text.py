import numpy as np
import pytest

import posterity as po
from posterity.render.cells import format_columns
from posterity.render.description import Column
from posterity.render.grid import display_width
from posterity.render.text import to_text

WHOLE_PAGE = """\
The rates differ.

Groups
city  trials     mean  prob_best
----  ------  -------  ---------
01     1,083  0.00081      25.0%
b          2  0.00123      75.0%

Note: Few data.

Model:  Binomial counts
Prior:  Beta(1, 1)
Method: quadrature, estimated error in any probability 2e-09
Rows:   18 used, 2 left out"""


def labels(*texts):
    return Column("group", np.array(texts), "label")


def table_lines(text):
    return text.split("\n\n")[1].splitlines()[1:]


def test_whole_page(describe):
    description = describe(
        Column("group", np.array(["01", "b"]), "label", heading="city"),
        Column("trials", np.array([1083.0, 2.0]), "count"),
        Column("mean", np.array([0.000812, 0.001234])),
        Column("sd", np.array([1.0, 2.0]), brief=False),
        Column("prob_best", np.array([0.25, 0.75]), "probability"),
        notes=("Few data.",),
    )
    assert to_text(description) == WHOLE_PAGE


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([0.0, 0.0008, 0.00091234], ["0.000000", "0.000800", "0.000912"]),
        ([0.30000141, 0.30000152], ["0.30000141", "0.30000152"]),
        ([0.3, 0.1 + 0.2], ["0.300", "0.300"]),
        ([0.0012, 0.0015, 31234.5], ["0.00120", "0.00150", "31,234"]),
        ([0.5, -0.25, 3e-9], ["0.500", "-0.250", "3e-09"]),
        ([1.234e-12, 5e-12], ["1.23e-12", "5e-12"]),
        ([0.0, np.nan, np.inf], ["0", "n/a", "n/a"]),
    ],
)
def test_digits_suit_the_column(values, cells):
    assert format_columns([Column("x", np.array(values))], range(len(values))) == [cells]


def test_a_narrow_interval_does_not_print_as_a_point():
    columns = [Column("low", np.array([0.3000011])), Column("high", np.array([0.3000029]))]
    assert format_columns(columns, [0]) == [["0.3000011"], ["0.3000029"]]


def test_a_masked_value_is_not_shown():
    column = Column("p", np.ma.array([0.5, 0.25], mask=[True, False]), "probability")
    assert format_columns([column], [0, 1]) == [["n/a", "25.0%"]]


def test_a_long_table_shows_its_head_and_tail_and_touches_nothing_else(describe):
    class Hidden:
        def __str__(self):
            raise AssertionError("a hidden row was formatted")

    values = np.array(["a", "b", *[Hidden()] * 1000, "z"], dtype=object)
    text = to_text(describe(Column("group", values, "label")), max_rows=3)
    assert "first 2 and last 1 of 1,003 rows" in text
    assert table_lines(text)[2:] == ["a", "b", "...", "z"]


def test_wide_and_combining_characters_stay_aligned(describe):
    text = to_text(describe(labels("東京都", "e\u0301", "abc"), Column("n", np.arange(3), "count")))
    assert table_lines(text)[2:] == ["東京都  0", "e\u0301       1", "abc     2"]


def test_control_characters_never_reach_the_terminal(describe):
    text = to_text(describe(labels("\x1b[2J\n"), finding="\x1b[2J wins", notes=("\x07",)))
    assert r"\x1b[2J\n" in text
    assert text.replace("\n", "").isprintable()


def test_a_wide_table_continues_below_with_its_labels(describe):
    numbers = [Column(f"column_{i}", np.array([0.5])) for i in range(8)]
    text = to_text(describe(labels("東" * 60), *numbers, finding="word " * 40), width=60)
    assert max(map(display_width, text.splitlines())) <= 60
    assert text.count("0.500") == 8
    assert text.count("東...東") == 3


def test_labels_are_not_shortened_into_each_other(describe):
    first, second = ("x" * 40 + middle + "x" * 40 for middle in "12")
    assert table_lines(to_text(describe(labels(first, second)), width=40))[2:] == [first, second]


def test_changes_are_signed_percentages_and_a_posterior_is_never_certain():
    columns = [
        Column("lift", np.array([0.175, -0.0212]), "change"),
        Column("prob_positive", np.array([1.0, 0.0]), "probability"),
        Column("shrinkage", np.array([1.0, 0.0]), "probability"),
    ]
    assert format_columns(columns, [0, 1]) == [
        ["+17.5%", "-2.1%"],
        [">99.9999%", "<0.0001%"],
        ["100%", "0%"],
    ]


def test_a_derived_distribution_prints_its_interval():
    gap = po.difference(po.Beta(1, 1), po.Beta(1, 1))  # triangular: 1 - sqrt(0.05) = 0.7764
    assert repr(gap) == "<Distribution with 95% between -0.7764 and 0.7764>"
    assert repr(gap.transform("exp")) == "<Distribution with 95% between 0.4601 and 2.174>"
    assert repr(po.Beta(2, 3).transform("logit")) == "logit(Beta(2, 3))"


def test_parameters_do_not_share_their_digits():
    names = Column("parameter", np.array(["mean", "concentration"]), "label")
    cells = format_columns([names, Column("median", np.array([0.45012, 306.605]))], [0, 1])
    assert cells == [["mean", "concentration"], ["0.450", "307"]]
