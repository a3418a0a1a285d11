"""Formulas, and the columns that they define."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from posterity.api.observations import Observations
from posterity.api.opening import predictors
from posterity.formulas.parser import parse
from posterity.formulas.terms import term_name
from posterity.tables import ReadOptions


@pytest.mark.parametrize(
    ("text", "terms", "intercept"),
    [
        ("y ~ a*b", "a b a:b", True),
        ("y ~ a:b + b:a + a - 1", "a a:b", False),
        ("y ~ 0 + (a + b + c)^2 - a:b", "a b c a:c b:c", False),
        ("y ~ . - b", "a M.F", True),
        ("y ~ .^2 - M.F:(a + b)", "a b M.F a:b", True),
        ("y~1", "", True),
        ("log(y) ~ sqrt(abs(a)) + I(b**2) + größe + `x``1`", "sqrt(abs(a)) b^2 größe x`1", True),
    ],
)
def test_terms(text, terms, intercept):
    formula = parse(text, columns=["a", "y", "b", "M.F"])
    assert (" ".join(map(term_name, formula.terms)), formula.intercept) == (terms, intercept)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y", "expected '~'"),
        ("y ~", "expected a column"),
        ("y ~ a b", "backticks"),
        ("y ~ a^2", r"I\(a\^2\)"),
        ("y ~ y", "also among the predictors"),
        ("y ~ np.log(a)", "the functions are"),
        ("y ~ poly(a, 99)", "from 1 to 30"),
        ("y ~ " + "(" * 99 + "a", "levels of brackets"),
        ("y ~ " + "*".join("abcdefghijklmnop"), "more than 5,000 terms"),
    ],
)
def test_what_cannot_be_read_says_why(text, message):
    with pytest.raises(po.InputError, match=message):
        parse(text)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab.01+-*:^(),`=2 ", "log", "poly", "I", "factor"]), max_size=9))
def test_any_text_parses_or_is_refused(tokens):
    try:
        formula = parse("y ~ " + "".join(tokens), columns=["a", "b"])
    except po.InputError:
        return
    assert len(set(map(frozenset, formula.terms))) == len(formula.terms)


def test_poly_matches_r():
    design = Observations.of({"x": [1, 2, 3, 4, 5], "y": [0] * 5}, "y ~ poly(x, 2)").design
    expected = [np.array([-2, -1, 0, 1, 2]) / 10**0.5, np.array([2, -1, -2, -1, 2]) / 14**0.5]
    assert_allclose(
        predictors(design, {"x": [1, 2, 3, 4, 5]}, ReadOptions()).T, expected, atol=1e-14
    )


@pytest.mark.parametrize(
    "terms", ["g*h*x", "0 + g*h*x", "g + g:h + x + x:g + x:g:h", "0 + g:h + g:h:x"]
)
def test_every_coding_of_a_full_model_fits_a_line_in_each_cell(terms):
    rng = np.random.default_rng(0)
    data = {"g": np.repeat(list("abc"), 10), "h": np.tile(list("uv"), 15)}
    data |= {"x": rng.normal(size=30), "y": rng.normal(size=30)}
    fitted = po.regress(data, f"y ~ {terms}", prior="flat").predict_mean(data).mean()
    cell = (data["g"] == "b") & (data["h"] == "v")
    line = np.polyfit(data["x"][cell], data["y"][cell], 1)
    assert_allclose(fitted[cell], np.polyval(line, data["x"][cell]), 1e-10)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("log(x)", r"column 'x' is 0 in row 1"),
        ("poly(x, 3)", "needs 4 different values"),
        ("one", "'one' is constant"),
        ("X_", "Did you mean 'x'"),
        ("typo", "'typo' is the text 'l2' in row 3"),
    ],
)
def test_faults_name_the_column(terms, message):
    data = {"x": [1, 0, 2, 2], "one": ["a"] * 4, "typo": ["1", "2", "3", "l2"], "y": [1, 2, 4, 3]}
    with pytest.raises(po.InputError, match=message):
        po.regress(data, f"y ~ {terms}")


def test_a_column_of_ids_is_refused():
    with pytest.raises(po.InputError, match="'id' has more than 1,000 different labels"):
        po.regress({"id": [f"r{i}" for i in range(2000)], "y": np.arange(2000)}, "y ~ .")


def test_levels_that_look_alike_are_pointed_out():
    r = po.regress({"g": ["VC", "vc", "OJ", "VC", "OJ"], "y": [1, 2, 4, 3, 5]}, "y ~ g")
    assert "'g' has both 'VC' and 'vc'" in r.describe().notes[0]
