"""The ways in which engines disagree, and the one answer that each must give."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import posterity as po
from posterity.errors import InputError
from posterity.tables import reduce

BY = {"by": "g"}
COUNTS = {"successes": "y", "trials": "n"}
NAN = float("nan")


def groups(data, outcome, keys=BY):
    """Each label's fields."""
    reduced = reduce(data, outcome, keys)
    fields = np.column_stack(list(reduced.statistics.fields.values())).tolist()
    return dict(zip(reduced.labels["by"].tolist(), fields, strict=True))


def test_a_large_offset_costs_no_digits_and_a_null_label_joins_nothing(engine):
    values = [1e9 + 1, 1e9 + 2, 1e9 + 3, -5e11 + 2, -5e11 + 4, 7.0, 0.5, 0.5]
    data = engine({"g": ["a", "a", "a", "b", "b", None, "c", "c"], "v": values})
    expected = {"a": [3, 1e9 + 2, 2], "b": [2, -5e11 + 3, 2], "c": [2, 0.5, 0]}
    assert groups(data, {"value": "v"}) == expected


def test_small_integers_do_not_wrap(engine):
    large, small = pa.array([2**31 - 1] * 3, pa.int32()), pa.array([100, 110, 120], pa.int8())
    data = engine({"g": ["a"] * 3, "n": large, "y": small})
    assert groups(data, COUNTS) == {"a": [330, 3 * (2**31 - 1)]}
    assert groups(data, {"value": "y"}) == {"a": [3, 110, 200]}


def test_booleans_are_counted_and_can_be_labels(engine):
    data = engine({"g": [True, True, False, False, True], "y": [True, None, False, True, True]})
    assert groups(data, {"successes": "y"}) == {False: [1, 2], True: [2, 2]}


def test_yes_and_no_are_answers(engine):
    data = engine({"g": ["a", "a", "a", "b"], "y": ["Yes", " no", None, "yes"]})
    assert groups(data, {"successes": "y"}) == {"a": [1, 2], "b": [1, 1]}


def test_nan_and_null_are_both_empty_and_a_blank_row_is_no_row(engine):
    data = engine(
        {
            "g": ["a", "a", "a", "b", "b", None, None, "c"],
            "y": [1.0, NAN, 2.0, None, 3.0, 1.0, NAN, NAN],
            "n": [5.0, 5.0, 5.0, 5.0, 5.0, 5.0, None, 1.0],
        }
    )
    reduced = reduce(data, COUNTS, BY)
    assert reduced.labels["by"].tolist() == ["a", "b"]
    assert reduced.statistics.successes.tolist() == [3, 3]
    assert reduced.statistics.trials.tolist() == [10, 5]
    assert (reduced.rows_read, reduced.rows_used) == (7, 3)


def test_labels_that_look_like_numbers_stay_apart(engine):
    labels = ["1.1", "1.10", "01", "001", "NA", "a", "A", "a "]
    data = engine({"g": labels, "y": list(range(8))})
    assert groups(data, {"events": "y"}) == {label: [y, 1] for y, label in enumerate(labels)}


def test_whole_numbers_as_labels_stay_whole(engine):
    data = engine({"g": [2**53 + 1, 2**53, 2**53 + 1], "y": [1, 2, 4]})
    assert groups(data, {"events": "y"}) == {2**53: [2, 1], 2**53 + 1: [5, 2]}


def test_decimals_and_categories(engine):
    amounts = pa.array([Decimal("1.25"), Decimal("2.75"), None, Decimal(9)], pa.decimal128(9, 2))
    labels = pa.DictionaryArray.from_arrays(
        pa.array([2, 2, 0, 0], pa.int32()), ["b", "unused", "a"]
    )
    data = engine({"g": labels, "v": amounts})
    assert groups(data, {"value": "v"}) == {"a": [2, 2, 1.125], "b": [1, 9, 0]}


def test_odd_names_stay_names(engine):
    label, count, size = 'a.b`c"; DROP TABLE t; --', "^y.*$ %s {0}", "é '\\ ?"
    columns = {"by": [0, 0, 0, 0], label: ["a", "a", "b", None], count: [1, 2, 4, 1]}
    data = engine(columns | {size: [3, 5, 6, 9]})
    outcome = {"successes": count, "trials": size}
    assert groups(data, outcome, {"by": label}) == {"a": [3, 8], "b": [4, 6]}
    formula = f"`{count}` ~ `{size}`"
    expected = po.regress(columns | {size: [3, 5, 6, 9]}, formula).log_evidence
    assert po.regress(data, formula).log_evidence == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("outcome", "value", "message"),
    [
        ({"events": "x"}, 2.6, "column 'x' is 2.6 in .* whole number"),
        ({"events": "x"}, float("inf"), "column 'x' is inf in .* cannot be held exactly"),
        ({"value": "x"}, 1e200, r"column 'x' is 1e\+200 in .* no larger than"),
        ({"estimate": "one", "se": "x"}, 0.0, "column 'x' is 0 in .* must be positive"),
        ({"estimate": "one", "se": "x"}, 1e-200, "column 'x' is 1e-200 in .* too small"),
    ],
    ids=["late fraction", "infinite", "overflow", "division by zero", "underflow"],
)
def test_a_faulty_row_is_named_and_trips_no_engine(engine, returned, outcome, value, message):
    data = engine({"g": ["a"] * 49 + ["b"], "x": [1.0] * 49 + [value], "one": [1.0] * 50})
    with pytest.raises(InputError, match=message) as caught:
        reduce(data, outcome, BY)
    assert ("where 'g' is 'b'" if engine.server else "row 49") in str(caught.value)
    assert max(returned, default=0) <= 2


def test_squares_that_underflow_are_zero(engine):
    data = engine({"g": ["a", "a", "a", "b", "b"], "p": [0.0, 1e-200, 0.75, 0.0, 0.0]})
    assert groups(data, {"value": "p"}) == {"a": [3, 0.25, 0.375], "b": [2, 0, 0]}


def test_revenue_that_starts_with_zeros_has_no_cube_that_underflows(engine):
    data = engine({"g": ["a"] * 4 + ["b"] * 3, "spend": [0.0, 0.0, 0.0, 4.0, 0.0, 1.0, 2.0]})
    arms = po.compare(data, by="g", value="spend").posterior
    assert arms.median() == pytest.approx([1, 1])


def test_text_is_not_read_as_numbers(engine):
    data = engine({"g": ["a", "b"], "v": ["45.000", "oops"]})
    with pytest.raises(InputError, match="column 'v'"):
        reduce(data, {"value": "v"}, BY)


def test_a_table_without_rows(engine):
    data = engine(pa.table({"g": ["a"], "v": [1.0], "x": [1.0]}).slice(0, 0))
    with pytest.raises(InputError, match="no rows"):
        po.shrink(data, by="g", value="v")
    with pytest.raises(InputError, match="no rows"):
        po.regress(data, "v ~ x")


def test_regression_leaves_out_the_same_rows(engine):
    columns = {
        "y": [NAN, None, 1.0, 2.0, 4.0, 3.0, 7.0, 6.0, 9.0, None, 5.0],
        "x": pa.array([1, 2, 3, 4, 5, None, 7, 8, 9, None, 1], pa.decimal128(5, 1)),
        "b": [True, True, False, True, False, True, None, False, True, None, True],
        "w": [1, 1, 0, 0, 1, 2, 3, 1, 2, None, 1],
    }
    fit = po.regress(engine(columns, [2, 4]), "y ~ x + b", weights="w")
    expected = po.regress(pa.table(columns).to_pydict(), "y ~ x + b", weights="w")
    assert fit.log_evidence == pytest.approx(expected.log_evidence, rel=1e-9)
    assert fit.describe().notes == expected.describe().notes


def test_regression_names_a_faulty_row(engine):
    data = engine({"y": [1.0, 2.0, 3.0, 5.0, 4.0, 6.0], "x": [1.0, 2.0, 3.0, 4.0, -1.0, 2.0]})
    place = "row 2 of partition" if engine.name in ("dask", "spark") else "row 4"
    with pytest.raises(InputError, match=f"column 'x' is -1 in {place}"):
        po.regress(data, "y ~ log(x)")
