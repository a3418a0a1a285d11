"""`average` against stored references, exact arithmetic and brute force."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import posterity as po
from average_reference import BruteForce
from support import EXAMPLES

# Full enumerations, each checked against the R package BAS 1.7.5.
REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())
PRIORS = ["zs", "g", "hyper-g", "bic"]


def sample(seed, n=25, p=5, signal=0.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    return x, signal * (x[:, 0] - x[:, 2]) + rng.normal(size=n)


def factorial(seed=3, n=40):
    rng = np.random.default_rng(seed)
    g, a, b = rng.integers(3, size=n), *rng.normal(size=(2, n))
    y = 0.6 * a * g + 0.3 * b + rng.normal(size=n)
    dummies = np.eye(3)[g][:, 1:]
    table = {"y": y, "g": np.array(["p", "q", "r"])[g], "a": a, "b": b}
    return table, [b, a, dummies, dummies * a[:, None]]


@pytest.mark.parametrize("model_prior", ["uniform", "beta-binomial"])
@pytest.mark.parametrize("case", REFERENCES)
def test_published_tables(case, model_prior):
    name, prior = case.replace("zellner_siow", "zs").replace("r_g", "r-g").split("_")
    formula = "Y ~ ." if name == "hald" else "y ~ ."
    r = po.average(EXAMPLES / f"{name}.csv", formula, prior=prior, model_prior=model_prior)
    found = {
        "inclusion": r.inclusion,
        "top_probability": r.top_probability,
        "top_model": np.isin(r.terms, r.top_model),
        "coef_mean": r.coefficients.mean(),
    }
    for key, value in found.items():
        expected = REFERENCES[case][f"{model_prior.replace('-', '_')}_{key}"]
        assert_allclose(value, expected, atol=1e-7, rtol=0)
    assert r.log_bf == pytest.approx(REFERENCES[case]["log_bf_full_vs_null"], abs=1e-7)


def test_r_squared_near_one():
    i = np.arange(300)
    x = np.c_[i, i * i % 17, 5 * i % 7]
    r = po.average(
        x, 4 * i + x[:, 1] / 8 + (3 * i % 13 - 6) / 2**16, prior="g", model_prior="uniform"
    )
    assert_allclose(r.inclusion, [1.0, 0.0649877118709474, 0.0545009803140632], rtol=1e-8)
    assert r.log_bf == pytest.approx(844.652319181612, rel=1e-8)
    # Its exclusion is far too improbable for a double, yet its Bayes factor is known.
    alone = [r.log_bf_of(terms) for terms in ([], r.terms[1:2], r.terms[2:], r.terms[1:])]
    expected = r.log_bf - np.log(r.inclusion[1] * r.inclusion[2]) - np.logaddexp.reduce(alone)
    assert r.log_inclusion_bf[0] == pytest.approx(expected, abs=0.01)


def test_nearly_collinear_columns():
    i = np.arange(24)
    x = np.c_[i, i + (5 * i % 7 - 3) / 2**22, i * i % 5]
    y = i / 4 + (5 * i % 7 - 3) / 4 + (11 * i % 9 - 4) / 4
    r = po.average(x, y, prior="g", model_prior="uniform")
    assert_allclose(
        r.inclusion, [0.960196003353441, 0.960196075281063, 0.53580964555538], rtol=1e-6
    )
    assert r.log_bf == pytest.approx(19.3215804294049, rel=1e-6)


@pytest.mark.parametrize(("n", "signal"), [(8, 1.0), (25, 0.0), (25, 0.5), (25, 1e4), (2000, 0.06)])
@pytest.mark.parametrize("prior", PRIORS)
def test_probabilities_and_intervals_match_brute_force(prior, n, signal):
    x, y = sample(n, n, 4, signal)
    r, exact = po.average(x, y, prior=prior), BruteForce(list(x.T), y, prior)
    assert_allclose(r.inclusion, exact.inclusion, atol=1e-7)
    assert_allclose(r.coefficients.mean(), exact.means, rtol=1e-6, atol=1e-9)
    assert r.top_probability == pytest.approx(exact.probability.max(), abs=1e-7)
    assert r.error < 1e-6
    for value in (*r.coefficients.interval(), r.coefficients.mean(), np.zeros(4)):
        expected = [exact.cdf(row, at) for row, at in zip(np.eye(4), value, strict=True)]
        assert_allclose(r.coefficients.cdf(value), expected, atol=1e-6)
    new = 3 * x[0]
    for noise, distribution in ((1, r.predict(new)), (0, r.predict_mean(new))):
        reached = [exact.predictive_cdf(new, end[0], noise) for end in distribution.interval()]
        assert_allclose(reached, [0.025, 0.975], atol=1e-6)
    assert exact.predictive_cdf(0 * new, r.intercept.ppf(0.1), 0) == pytest.approx(0.1, abs=1e-6)


@pytest.mark.parametrize("forced", [0, 1])
@pytest.mark.parametrize("limit", [None, 2, 3])
def test_factors_interactions_forced_terms_and_limits(forced, limit):
    table, blocks = factorial()

    def allowed(model):
        return model[3] <= min(model[1:3]) and sum(model[forced:]) <= (limit or 4)

    exact = BruteForce(blocks, table["y"], allowed=allowed, forced=forced)
    r = po.average(table, "y ~ b + a * g", force=["b"][:forced], max_size=limit)
    assert r.terms == ["b", "a", "g[p]", "g[q]", "g[r]", "a:g[p]", "a:g[q]", "a:g[r]"]
    assert_allclose(r.inclusion, exact.inclusion.repeat([1, 1, 3, 3]), atol=1e-7)
    assert_allclose(r.prior_inclusion, exact.prior_inclusion.repeat([1, 1, 3, 3]), atol=1e-12)
    assert r.to_dict()["model_count"] == len(exact.models)
    means = (np.column_stack(blocks) - exact.centre) @ exact.means + exact.level
    assert_allclose(r.predict(table).mean(), means, atol=1e-7)


def test_inclusion_bayes_factors_allow_for_a_size_limit():
    x, y = sample(1)
    r = po.average(x, y, max_size=2)
    exact = BruteForce(list(x.T), y, allowed=lambda model: sum(model) <= 2)
    posterior, prior = (p / (1 - p) for p in (exact.inclusion, exact.prior_inclusion))
    assert_allclose(r.log_inclusion_bf, np.log(posterior / prior), atol=1e-6)
    assert r.median_model == [t for t, p in zip(r.terms, exact.inclusion, strict=True) if p > 0.5]


def test_models_with_collinear_columns_or_no_residual_are_left_out():
    x, y = sample(2, n=6, p=6)
    x[:, 5] = x[:, 0] + x[:, 1]
    exact = BruteForce(list(x.T), y, allowed=lambda m: sum(m) <= 4 and m[0] + m[1] + m[5] < 3)
    r = po.average(x, y)
    assert_allclose(r.inclusion, exact.inclusion, atol=1e-7)
    assert_allclose(r.coefficients.mean(), exact.means, atol=1e-7)


def test_a_small_size_limit_enumerates_more_than_thirty_terms():
    x, y = sample(4, n=30, p=45)
    r = po.average(x, y, max_size=1, prior="g", model_prior="uniform")
    left = 1 - np.corrcoef(x.T, y)[-1, :-1] ** 2
    factors = 31 ** (28 / 2) * (1 + 30 * left) ** (-29 / 2)
    assert_allclose(r.inclusion, factors / (1 + factors.sum()), rtol=1e-10)


def test_the_sampled_mass_is_reported_and_spares_means_and_zeros():
    x, y = sample(5)
    r, exact = po.average(x, y, top=6), BruteForce(list(x.T), y)
    beyond = 1 - np.sort(exact.probability)[::-1].cumsum()[:6]
    assert abs(beyond - r.omitted).min() < 1e-7
    assert "mix 6 models" in " ".join(r.describe().notes)
    assert_allclose(r.coefficients.mean(), exact.means, atol=1e-7)
    assert r.coefficients[0].pmf(0.0) == pytest.approx(1 - exact.inclusion[0], abs=1e-7)


def test_a_sample_of_models_stands_for_those_beyond_top():
    """The best 256 of these 16,384 models are far smaller than the typical one."""
    x, y = np.split(np.random.default_rng(3).normal(size=(30, 15)), [14], axis=1)
    r = po.average(x, y, prior="hyper-g", model_prior="uniform", top=256)
    assert r.omitted > 0.8
    assert r.sample(rng=0)["included"].sum(axis=1).mean() == pytest.approx(r.inclusion.sum(), 0.06)


def test_draws_and_differences_keep_the_dependence():
    r = po.average(EXAMPLES / "hald.csv", "Y ~ .")
    b, new = r.coefficients, r.predict([[7, 26, 6, 60], [20, 70, 6, 40]])
    for batch in (b, new):
        draws = batch.sample(40_000, rng=1)
        assert_allclose(draws.mean(axis=0), batch.mean(), atol=0.02 * batch.std().max())
        assert_allclose(draws.std(axis=0), batch.std(), rtol=0.04)
        gaps = draws[:, 1] - draws[:, -1 if batch is b else 0]
        gap = po.difference(batch[1], batch[-1 if batch is b else 0])
        assert gap.std() == pytest.approx(gaps.std(), rel=0.04)
    assert po.prob_greater(b[2], b[3]) == pytest.approx(
        (np.diff(b.sample(40_000, rng=2)[:, 2:]) < 0).mean(), abs=0.01
    )


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_order_units_and_reference_levels_change_nothing(seed):
    (table, _), rng = factorial(seed), np.random.default_rng(seed)
    rows, names = (
        rng.permutation(40),
        dict(zip("pqr", rng.permutation(["u", "v", "w"]), strict=True)),
    )
    other = {
        "y": 1e-7 * table["y"][rows] + 1e-3,
        "g": [names[level] for level in table["g"][rows]],
        "a": 1e9 * table["a"][rows],
        "b": 1e-9 * table["b"][rows] + 1e-5,
    }
    r, s = po.average(table, "y ~ b + a * g"), po.average(other, "y ~ g * a + b")
    assert_allclose(np.sort(r.inclusion), np.sort(s.inclusion), atol=1e-7)
    ours, theirs = r.predict(table)[rows[:2]].ppf(0.9), s.predict(other)[:2].ppf(0.9)
    assert_allclose(1e7 * (theirs - 1e-3), ours, atol=1e-5)


def test_weights_act_as_precisions():
    x, y = sample(6)
    w = np.linspace(0.5, 3, len(y))
    ones = np.c_[np.ones(len(y)), x] * np.sqrt(w)[:, None]
    left = [np.linalg.lstsq(ones[:, :k], y * np.sqrt(w))[1][0] for k in (6, 1)]
    expected = 19 / 2 * np.log(26) - 24 / 2 * np.log1p(25 * left[0] / left[1])
    assert po.average(x, y, weights=w, prior="g").log_bf == pytest.approx(expected)


class TestSearch:
    def test_matches_enumeration_within_its_stated_error(self):
        exact = po.average(EXAMPLES / "uscrime.csv", "y ~ .", force="Pop")
        r = po.average(EXAMPLES / "uscrime.csv", "y ~ .", force="Pop", method="search")
        assert r.method == "search"
        assert 0.1 * r.error < abs(r.inclusion - exact.inclusion).max() < r.error < 0.03
        gaps = (r.coefficients.mean() - exact.coefficients.mean()) / exact.coefficients.std()
        assert abs(gaps).max() < 0.05
        assert r.top_model == exact.top_model
        assert r.top_probability == pytest.approx(exact.top_probability, rel=0.1)
        assert_allclose(r.coefficients.std(), exact.coefficients.std(), rtol=0.1)

    def test_respects_interactions_and_limits_across_blocks(self):
        x, y = sample(7, n=60)
        table = dict(zip("abcde", x.T, strict=True)) | {"y": y + 0.4 * x[:, 0] * x[:, 1]}
        formula = "y ~ a * b * c + d * e + a:d"
        exact = po.average(table, formula, max_size=6)
        r = po.average(table, formula, max_size=6, method="search", sweeps=100)
        assert_allclose(r.inclusion, exact.inclusion, atol=r.error)
        assert_allclose(r.prior_inclusion, exact.prior_inclusion, atol=0.03)

    def test_takes_over_past_thirty_terms_and_repeats_with_its_seed(self):
        x, y = sample(8, n=40, p=50, signal=3)
        first, again, other = (po.average(x, y, sweeps=12, seed=seed) for seed in (1, 1, 2))
        assert first.method == "search"
        assert first.median_model == [first.terms[0], first.terms[2]]
        assert first.to_dict() == again.to_dict()
        assert not np.array_equal(first.inclusion, other.inclusion)
