"""`bf.anova` against published cases, slow references and the t-test."""

import json
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import anova_reference as reference
import posterity as po
from keeping import assert_grows
from posterity.analyses.bf.anova import grid, lattice
from posterity.analyses.bf.anova.model import Model, Scales
from posterity.api.bf.anovas import ANOVA
from support import EXAMPLES, invoke

TEETH, SLEEP = EXAMPLES / "toothgrowth.csv", EXAMPLES / "sleep.csv"
THREE = ["a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]


def design(levels, repeats, effect=0.7, seed=0, dropped=0):
    """Each of `repeats` subjects in every cell, less some rows."""
    rng = np.random.default_rng(seed)
    cells = np.array(list(product(*map(range, levels))))
    rows = rng.permutation(len(cells) * repeats)[dropped:]
    cell, subject = rows % len(cells), rows // len(cells)
    y = effect * rng.normal(size=len(cells))[cell] + rng.normal(size=len(rows))
    return {"y": y, "s": subject, **dict(zip("abc", cells[cell].T, strict=False))}


def only(table, rows):
    return {name: values[rows] for name, values in table.items()}


def test_warp_breaks():
    result = po.bf.anova(EXAMPLES / "warpbreaks.csv", "breaks ~ tension")
    assert result.log_bf == pytest.approx(3.0657714, abs=1e-6)


def test_tooth_growth():
    result = po.bf.anova(TEETH, "len ~ supp * dose")
    expected = [0, 0.181285005, 29.2371809, 33.2921423, 34.2950992]
    assert list(result.log_bf_models.values()) == pytest.approx(expected, abs=1e-6)
    assert result.log_bf == result.log_bf_models["supp + dose + supp:dose"]
    assert 0 < result.error < 1e-6


def test_inclusion_follows_from_the_models():
    result = po.bf.anova(pd.read_csv(TEETH), "len ~ supp * dose")
    null, supp, dose, both, full = np.exp(list(result.log_bf_models.values()))
    across = [
        (supp + both + full) / 3 / ((null + dose) / 2),
        (dose + both + full) / 3 / ((null + supp) / 2),
        full / ((null + supp + dose + both) / 4),
    ]
    matched = [(supp + both) / (null + dose), (dose + both) / (null + supp), full / both]
    assert list(result.log_inclusion_bf.values()) == pytest.approx(np.log(across))
    assert list(result.table("inclusion")["log_bf_matched"]) == pytest.approx(np.log(matched))
    interaction = po.bf.anova(TEETH, "len ~ supp * dose", "dose + supp")
    assert interaction.log_bf == pytest.approx(np.log(full / both))


@pytest.mark.parametrize("empty", [False, True])
def test_unbalanced(empty):
    table = design((2, 3), 3, dropped=4)
    table = only(table, ~(empty & (table["a"] == 0) & (table["b"] == 1)))
    result = po.bf.anova(table, "y ~ a * b", scale=0.7)
    expected = reference.log_bf(table, ["a", "b", "a:b"], scale=0.7, order=28)
    assert result.log_bf == pytest.approx(expected, abs=1e-6)
    assert any("cell is empty" in note for note in result.describe().notes) == empty


@pytest.mark.parametrize("between", [False, True])
def test_repeated_measures_with_missing_rows(between):
    table = design((2, 3), 2, dropped=2, seed=3)
    table["s"] = table["s"] + between * 2 * table["a"]
    table["y"] = table["y"] + table["s"] % 3
    expected = reference.log_bf(table, ["a", "b"], "s", order=28) - reference.log_bf(table, [], "s")
    for formula in ("y ~ a + b", "y ~ s + a + b"):
        assert po.bf.anova(table, formula, subject="s").log_bf == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(("repeats", "effect"), [(1, 1), (2, 0), (3, 1), (2, 1e3), (30, 0.3)])
def test_three_factors_with_and_without_subjects(repeats, effect):
    table = design((2, 3, 2), repeats, effect)
    result = po.bf.anova(table, "y ~ a * b * c")
    assert abs(result.log_bf - reference.balanced_log_bf(table, THREE)) < result.error <= 1e-3
    if repeats > 1:
        result = po.bf.anova(table, "y ~ a * b * c", subject="s")
        full, null = (reference.balanced_log_bf(table, terms, "s") for terms in (THREE, []))
        assert abs(result.log_bf - (full - null)) < result.error <= 1e-3


def trials(seed, spread):
    """Twelve subjects with 20 rows in each cell. The effect varies between them about zero."""
    rng, (s, a) = np.random.default_rng(seed), np.divmod(np.arange(480) // 20, 2)
    return {"y": spread * rng.normal(size=(12, 2))[s, a] + rng.normal(size=480), "s": s, "a": a}


def test_rows_are_averaged_if_the_effect_differs_between_subjects(tmp_path):
    def test(table):
        return po.bf.anova(table, "y ~ a", subject="s")

    table = trials(0, 1)
    means = {name: column.reshape(-1, 20).mean(axis=1) for name, column in table.items()}
    result = test(table)
    expected = np.subtract(*(reference.log_bf(means, t, "s", order=60) for t in (["a"], [])))
    assert result.log_bf == pytest.approx(expected, abs=1e-5)
    assert result.to_dict()["rows"]["used"] == 480
    assert "each subject's mean in each cell" in result.describe().notes[0]
    assert [axis[-1] for axis in result.by_rows()] == pytest.approx([480, expected], abs=1e-5)
    assert_grows(test, table, 200, tmp_path, 1e-7)
    assert not test(trials(0, 0)).describe().notes


def test_many_rows_a_subject_make_no_false_effects():
    factors = [po.bf.anova(trials(seed, 1), "y ~ a", subject="s").bf for seed in range(30)]
    assert sum(factor > 10 for factor in factors) <= 1


def tangled(seed):
    """The full model of three factors with strong effects, and up to 40% of their cells empty."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(2, 5, 3)
    cells = np.indices(levels).reshape(3, -1).T
    cells = cells[rng.random(len(cells)) > rng.uniform(0.15, 0.4)]
    rows = tuple(cells.repeat(rng.integers(1, 8, len(cells)), axis=0).T)
    size, means = 10 ** rng.uniform(0, 2), np.zeros(levels)
    for term in range(1, 8):
        if rng.random() < 0.6:
            means += size * rng.normal(size=np.where(term >> np.arange(3) & 1, levels, 1))
    table = dict(zip("yabc", (means[rows] + rng.normal(size=len(rows[0])), *rows), strict=True))
    return Model(ANOVA.read(table, {"formula": "y ~ a * b * c"}).layout(), range(7), Scales(0.5, 1))


def sampled_log_bf(model, rng, size=150_000):
    """By draws that make each variance small or large, at the odds of either of two patterns."""
    shares = np.array([[0.6, 0.6, 0.1, 1, 0.9, 1, 0.5], [0.95, 0.1, 0.9, 0.9, 0.2, 0.2, 1]])
    small, large = stats.logistic(-0.9, 0.8), stats.logistic([5.4, 5, 5.5, 6.7, 5.6, 6.2, 6.4], 0.8)
    is_large = rng.random((size, 7)) < shares[np.arange(size) % 2]
    points = np.where(is_large, large.rvs((size, 7), rng), small.rvs((size, 7), rng))
    chances = shares[:, None] * large.pdf(points) + (1 - shares[:, None]) * small.pdf(points)
    logs = model.log_density(points) - np.log(chances.prod(axis=2).mean(axis=0))
    return special.logsumexp(logs) - np.log(size)


def test_every_set_of_terms_that_explains_the_filled_cells_is_found():
    """One set, which lies far from the others, holds 8% of the integral."""
    model = tangled(52)
    log_bf, error = lattice.sum_lattice(model, 8)
    assert log_bf == pytest.approx(sampled_log_bf(model, np.random.default_rng(0)), abs=0.03)
    assert error < 0.01


def test_a_tangled_design_reaches_the_promised_accuracy():
    assert lattice.sum_lattice(tangled(65))[1] <= 1e-3


def test_three_factors_have_nineteen_models():
    models = po.bf.anova(design((2, 2, 2), 3), "y ~ a * b * c").log_bf_models
    assert len(models) == 19
    assert "a + b + c + a:c + b:c" in models


def test_unbalanced_three_factors_against_draws_from_the_prior():
    table = design((2, 2, 2), 2, effect=0.2, dropped=4, seed=2)
    g = 0.25 / stats.chi2.ppf(stats.qmc.Sobol(7, rng=0).random(1 << 16), 1)
    logs = reference.log_likelihood(table, [reference.columns(table, t) for t in THREE], g)
    expected = special.logsumexp(logs) - np.log(len(g))
    assert po.bf.anova(table, "y ~ a * b * c").log_bf == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("effect", [0, 1, 30])
def test_the_lattice_agrees_with_the_whole_grid(effect):
    model = po.bf.anova(design((3, 3), 4, effect, dropped=9), "y ~ a * b")._full
    log_bf, error = lattice.sum_lattice(model)
    assert abs(log_bf - grid.sum_grid(model)[0]) < error <= 5e-4


def test_a_huge_effect_between_subjects_is_not_left_to_them():
    table = design((4, 3), 3, effect=0)
    table["s"] = table["s"] + 3 * table["a"]
    table["y"] = table["y"] + 1e4 * (table["a"] + table["a"] * table["b"])
    result = po.bf.anova(table, "y ~ a * b", subject="s")
    model, models = result._full, result.log_bf_models
    assert lattice.sum_lattice(model)[0] == pytest.approx(grid.sum_grid(model)[0], abs=1e-3)
    assert max(models, key=models.get) == "a + b + a:b + s"


@pytest.mark.parametrize(
    "hypotheses",
    [
        {},
        {"alternative": "greater"},
        {"alternative": "less"},
        {"null_interval": (-0.1, 0.3)},
        {"null_interval": (-0.2, 0.2), "alternative": "less"},
    ],
)
@pytest.mark.parametrize(("size", "gap"), [(8, 0.5), (10_000, 1.2)])
def test_two_levels_make_a_t_test(hypotheses, size, gap):
    x, y = np.random.default_rng(size).normal([[gap], [0]], 1, (2, size))
    table = {"y": np.append(x, y[2:]), "a": np.repeat(["first", "second"], [size, size - 2])}
    expected = po.bf.ttest(x, y[2:], equal_var=True, **hypotheses).log_bf
    assert po.bf.anova(table, "y ~ a", **hypotheses).log_bf == pytest.approx(expected, abs=1e-6)


def test_almost_no_noise():
    table = {"y": [0, 1e-9, 1, 1 + 2e-9, 1 - 1e-9], "a": [1, 1, 2, 2, 2]}
    expected = po.bf.ttest(table["y"][:2], table["y"][2:], equal_var=True).log_bf
    assert po.bf.anova(table, "y ~ a").log_bf == pytest.approx(expected, abs=1e-6)


def test_one_row_a_level_says_nothing():
    assert po.bf.anova({"y": [1, 5, 2], "a": [1, 2, 3]}, "y ~ a").log_bf == pytest.approx(
        0, abs=1e-6
    )


def test_one_sided_factors_average_to_the_two_sided():
    table = design((2, 2), 5, dropped=2)
    table["y"] = table["y"] + 3 * (table["a"] == table["b"])
    both, up, down = (
        po.bf.anova(table, "y ~ a * b", "a + b", subject="s", alternative=side).log_bf
        for side in ("two-sided", "greater", "less")
    )
    assert np.logaddexp(up, down) - np.log(2) == pytest.approx(both, abs=1e-3)
    assert up > 0 > down


def test_effects_against_a_dense_posterior():
    table = design((3,), 4, effect=2, dropped=2)
    result, x = po.bf.anova(table, "y ~ a"), reference.columns(table, "a")
    g = np.exp(np.arange(-7, 25, 0.1))
    weights = special.softmax(
        reference.log_likelihood(table, [x], g[:, None]) - 0.125 / g - np.log(g) / 2
    )
    centred, y = x - x.mean(axis=0), table["y"] - table["y"].mean()
    covariance = np.linalg.inv(centred.T @ centred + np.eye(2) / g[:, None, None])
    mean = covariance @ centred.T @ y
    variance = (y @ y - mean @ centred.T @ y) / (len(y) - 1)
    first, second = (x[table["a"] == level][0] for level in (0, 1))
    gap = po.difference(result.posterior[0], result.posterior[1])
    for row, found in ((first, result.posterior[0]), (first - second, gap)):
        given_g = stats.t(len(y) - 1, mean @ row, np.sqrt(variance * (covariance @ row @ row)))
        for share in (0.025, 0.5, 0.975):
            assert weights @ given_g.cdf(found.ppf(share)) == pytest.approx(share, abs=1e-3)
    draws = result.posterior.sample(4000, np.random.default_rng(0))
    assert abs(draws.sum(axis=1)).max() < 1e-9
    assert draws.std(axis=0) == pytest.approx(result.posterior.std(), rel=0.1)


def test_widths_rows_odds_and_bic():
    table = design((2, 3), 3)
    result = po.bf.anova(table, "y ~ a + b", prior_odds=0.25)
    assert result.by_width([1.0]) == pytest.approx(po.bf.anova(table, "y ~ a + b", scale=1).log_bf)
    assert result.probability == pytest.approx(result.bf / (4 + result.bf))
    rows, log_bf = result.by_rows()
    early = po.bf.anova(only(table, slice(12)), "y ~ a + b").log_bf
    assert log_bf[np.isin(rows, [12, 18])] == pytest.approx([early, result.log_bf], abs=1e-6)
    x = np.hstack([np.ones((18, 1)), *(reference.columns(table, term) for term in "ab")])
    left = np.linalg.lstsq(x, table["y"])[1][0] / (18 * table["y"].var())
    assert result.log_bf_bic == pytest.approx(-9 * np.log(left) - 1.5 * np.log(18))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(
    st.integers(0, 99), st.floats(-100, 100), st.sampled_from([dict, pd.DataFrame, pl.LazyFrame])
)
def test_order_units_labels_and_engine_change_nothing(seed, log_unit, kind):
    table = design((3, 2), 4, seed=seed, dropped=3)
    other = only(table, np.random.default_rng(seed).permutation(21))
    other |= {
        "y": (other["y"] + 1e6) * np.exp(log_unit),
        "a": np.array(["z", "x", "y"])[other["a"]],
    }
    expected = po.bf.anova(table, "y ~ a + b", subject="s").log_bf
    assert po.bf.anova(kind(other), "y ~ b + a", subject="s").log_bf == pytest.approx(
        expected, abs=1e-6
    )


def test_many_subjects_over_several_batches():
    table = design((2,), 50_000, effect=0.02)
    table["y"] = table["y"] + np.sin(table["s"])
    result = po.bf.anova(table, "y ~ a", subject="s")
    ordered = only(table, np.lexsort((table["a"], table["s"])))
    assert po.bf.anova(ordered, "y ~ a", subject="s").log_bf == pytest.approx(
        result.log_bf, abs=1e-6
    )
    gaps = np.diff(ordered["y"])[::2]
    # With this many pairs the two tests differ only by a constant: their priors' heights at zero.
    assert result.log_bf == pytest.approx(po.bf.ttest(gaps, scale=0.5).log_bf, abs=0.01)


@pytest.mark.parametrize(
    ("change", "formula", "keywords", "words"),
    [
        ({"y": np.ones(12)}, "y ~ a", {}, "'y' is constant"),
        ({"y": [1.0], "a": [1], "b": [1], "s": [1]}, "y ~ a", {}, "only the level"),
        ({"y": [0.1, 0.7] * 6, "a": [1, 2] * 6}, "y ~ a", {}, "fit 'y' exactly"),
        ({"y": list("abcdefghijkl")}, "y ~ a", {}, "column 'y'"),
        ({}, "y ~ a", {"scale": np.inf}, "improper"),
        ({}, "y ~ a", {"subject_scale": 1e-6}, "too extreme"),
        ({}, "y ~ a + a:b", {}, "without its part 'b'"),
        ({}, "y ~ log(b)", {}, "not a factor"),
        ({}, "y ~ 1", {}, "at least one term"),
        ({}, "y ~ a - 1", {}, "needs its intercept"),
        ({}, "y ~ a * s", {"subject": "s"}, "part of an interaction"),
        ({"s": np.arange(12)}, "y ~ a", {"subject": "s"}, "several rows"),
        ({"c": np.arange(12)}, "y ~ .", {}, "4 factors"),
        ({}, "y ~ a", {"null": "b"}, "not nested"),
        ({}, "y ~ a", {"null": "a"}, "every term"),
        ({}, "y ~ a * b", {"null": "a + a:b"}, "without its part 'b'"),
        ({}, "y ~ b", {"alternative": "less"}, "no single effect"),
        ({}, "y ~ b", {"within": "a"}, "takes no within"),
        ({}, None, {}, "a table and a formula"),
    ],
)
def test_bad_input(change, formula, keywords, words):
    with pytest.raises(po.InputError, match=words):
        po.bf.anova(design((2, 3), 2) | change, formula, **keywords)


def test_command():
    arguments = ["bf", "anova", str(SLEEP), "extra ~ group", "--subject", "ID", "--sequential"]
    printed = json.loads(invoke([*arguments, "--json"]).output)
    assert printed == po.bf.anova(SLEEP, "extra ~ group", subject="ID", sequential=True).to_dict()
    assert list(printed["tables"]) == [
        "models",
        "inclusion",
        "effects",
        "tests",
        "widths",
        "sequence",
    ]
    assert printed["tables"]["models"][0]["model"] == "group + ID"


def test_a_measurement_given_as_a_factor_is_refused():
    rows = np.arange(24.0)
    with pytest.raises(po.InputError, match="'x' has a different label in every row"):
        po.bf.anova({"y": np.sin(rows), "x": np.cos(rows), "g": rows % 3}, "y ~ g * x")
