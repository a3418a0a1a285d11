"""Saving, updating and merging whatever has a formula."""

import json
import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from keeping import assert_grows, assert_same, reloaded
from support import EXAMPLES, invoke


def table(seed=0, rows=80):
    """Each half has a level of g and a range of x that the other lacks."""
    rng = np.random.default_rng(seed)
    x, z, noise = np.sort(rng.uniform(1, 9, rows)), *rng.normal(size=(2, rows))
    g = np.append(np.resize(["b", "c", "d"], rows // 2), np.resize(["a", "c", "d"], rows // 2))
    columns = {"x": x, "z": z, "g": g, "h": np.resize([1, 2], rows), "w": rng.uniform(1, 2, rows)}
    return columns | {"y": np.sin(x) + z + (g == "c") + noise, "k": rng.poisson(np.exp(z / 2))}


def part(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ g + poly(log(x), 3)",
        "y ~ g * C(h) * z",
        "y ~ 0 + g + C(h)",
        "y ~ g * poly(x, 2)",
        "y ~ z + z:g + I(x^0.5)",
        "y ~ g:C(h) + poly(x, 2, raw=True):g",
    ],
)
def test_new_levels_and_ranges_equal_one_fit(formula, tmp_path):
    assert_grows(partial(po.regress, formula=formula, weights="w"), table(), 40, tmp_path, 1e-6)


@pytest.mark.parametrize(
    "verb",
    [
        partial(po.average, formula="y ~ g * z + poly(x, 2)", force="z"),
        partial(po.evidence_by_degree, formula="y ~ x + g", degrees=3),
        partial(po.evidence_by_strength, formula="y ~ x + g", strengths=[1, 10]),
    ],
)
def test_so_do_averages_and_paths(verb, tmp_path):
    assert_grows(verb, table(), 40, tmp_path, 1e-6)
    assert_same(pickle.loads(pickle.dumps(result := verb(table()))), result, 0)


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(72, 79))
def test_rows_may_come_one_at_a_time(seed, start):
    columns, formula = table(seed), "y ~ g + poly(x, 3)"
    columns["g"][-1] = "e"
    r = po.regress(part(columns, slice(start)), formula)
    for row in range(start, 80):
        r = r.update(part(columns, slice(row, row + 1)))
    assert_same(r, po.regress(columns, formula), 1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"prior": "point(0) + normal(0, 1)"},
        {"prior": po.MvNormal([0, 0], np.eye(2)), "noise_variance": po.InverseGamma(2, 1)},
        {"prior": "ard"},
        {"noise_variance": np.eye(80) + 0.5},
        {"weights": np.arange(80) % 3},
    ],
)
def test_every_prior_loads_and_pickles(options, tmp_path):
    r = po.regress(table(), "y ~ x + z", **options)
    assert_same(pickle.loads(pickle.dumps(r)), reloaded(r, tmp_path), 0)


@pytest.mark.parametrize("family", ["normal", "poisson"])
def test_a_loaded_fit_predicts_and_holds_no_row(family, tmp_path):
    columns = table()
    r = po.regress(columns, "k ~ z + g + poly(x, 2)", family=family)
    for copy in (reloaded(r, tmp_path), pickle.loads(pickle.dumps(r))):
        assert np.array_equal(copy.predict(columns).ppf(0.9), r.predict(columns).ppf(0.9))
        assert copy.check()["outliers"].status == "skipped"
        with pytest.raises(po.InputError, match="Give them again with data="):
            copy.loo()
        assert copy.loo(columns).total == pytest.approx(r.loo().total)
        assert copy.check(columns).to_dict() == r.check().to_dict()
        with pytest.raises(po.InputError, match="other rows"):
            copy.check(table(1))
    text, pickled = (tmp_path / "first.json").read_text(), pickle.dumps(r)
    assert not any(str(z) in text or z.tobytes() in pickled for z in columns["z"])


@pytest.mark.parametrize("options", [{}, {"prior": "flat"}, {"prior": "normal(0, 1)"}])
def test_counts_grow_only_with_their_rows(options, tmp_path):
    fit = partial(po.regress, formula="k ~ z + g", family="poisson", exposure="w", **options)
    head, tail, whole = part(table(), slice(40)), part(table(), slice(40, None)), fit(table())
    loaded = reloaded(fit(head), tmp_path)
    for act in (lambda: loaded.update(tail), lambda: fit(tail).merge(loaded)):
        with pytest.raises(po.InputError, match="No statistics"):
            act()
    assert_same(reloaded(fit(head), tmp_path, head).update(tail), whole, 1e-6)
    assert_same(fit(head).merge(fit(tail)), whole, 1e-6)
    first = fit(head)
    head["k"][:] = head["k"][::-1]
    with pytest.raises(po.InputError, match="have changed"):
        first.update(tail)


def test_arrays_come_again_as_a_tuple(tmp_path):
    x, y, w = (table()[name] for name in "xyw")
    r = po.regress(x, y, weights=w)
    assert reloaded(r, tmp_path).loo((x, y, w)).total == r.loo().total


def test_a_path_scores_the_same_rows_at_every_degree(tmp_path):
    columns = table()
    columns["x"][3] = np.nan
    path = po.evidence_by_degree(columns, "y ~ x", 2, cv=True)
    complete = part(columns, np.arange(80) != 3)
    assert path.loo[0] == pytest.approx(po.regress(complete, "y ~ 1").loo().total)
    reloaded(path, tmp_path, columns)
    assert po.load(tmp_path / "first.json").loo is None
    assert path.fits[2].update(table(1)).to_dict()["rows"]["used"] == 159


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("y ~ x", "y ~ z", "formula"),
        ("y ~ z + poly(x, 2):z", "y ~ z + poly(x, 2):z", "no statistics"),
    ],
)
def test_what_no_statistics_give_is_refused(first, second, message):
    with pytest.raises(po.InputError, match=message):
        po.regress(table(), first).merge(po.regress(table(1), second))


def test_one_number_spelled_in_two_ways_is_not_two_levels():
    r = po.regress(table(), "y ~ C(h)")
    with pytest.raises(po.InputError, match=r"'1' in one table and '1\.0'"):
        r.update({"y": [1.0], "h": ["1.0"]})


def test_limits_are_met_at_once():
    ids = np.arange(200_000)
    with pytest.raises(po.InputError, match="more than 1,000 different labels"):
        po.regress({"y": ids % 7, "id": ids}, "y ~ C(id)")
    with pytest.raises(po.InputError, match="more than 1,000 different labels"):
        po.regress(table(), "y ~ C(h)").update({"y": ids, "h": ids})
    with pytest.raises(po.InputError, match="998,001 columns"):
        po.regress({"y": ids, "a": ids % 999, "b": ids % 999}, "y ~ C(a):C(b)")
    flags = {f"f{i}": np.resize(["a", "b"], 10) for i in range(9)}
    with pytest.raises(po.InputError, match="19,682 coefficients"):
        po.regress(flags | {"y": ids[:10]}, "y ~ .^9")


@pytest.mark.parametrize("verb", ["regress", "average"])
def test_the_command_predicts(verb, tmp_path):
    hald, saved = str(EXAMPLES / "hald.csv"), str(tmp_path / "fit.json")
    command = [verb, hald, "Y ~ X1 + X2", "--predict", hald, "--json", "--save", saved]
    rows = json.loads(invoke(command).stdout)["tables"]["predictions"]
    assert_allclose([row["high"] for row in rows], po.load(saved).predict(hald).ppf(0.975))


def test_predictions_take_the_new_rows_exposure():
    r = po.regress(table(), "k ~ z", family="poisson", exposure="w")
    rows = r.predictions({"z": [0, 0], "w": [1, 100]}).to_dict()["tables"]["predictions"]
    assert [row["high"] for row in rows] == list(r.predict([0, 0], exposure=[1, 100]).ppf(0.975))
