"""Joint draws, figures, and saving and growing a result of `shrink`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import posterity as po
from keeping import assert_grows, assert_same, reloaded
from posterity.render.figure import Line, Points

_RNG = np.random.default_rng(0)
_GROUP = np.arange(14).repeat(3)
_N = _RNG.integers(5, 80, 42)
TABLE = {
    "g": np.array([f"g{i}" for i in _GROUP]),
    "n": _N,
    "y": _RNG.binomial(_N, _RNG.beta(6, 14, 14)[_GROUP]),
    "v": _RNG.normal(5 + _RNG.normal(size=14)[_GROUP]),
    "se": _N**-0.2,
    "x": _RNG.normal(size=14)[_GROUP],
    "kind": np.array(list("aaaaabbbbbbccc"))[_GROUP],
}
RATES, COUNTS = {"successes": "y", "trials": "n"}, {"events": "y", "exposure": "n"}
ESTIMATES, VALUES = {"estimate": "v", "se": "se"}, {"value": "v"}
VARIETIES = {
    "rates": RATES,
    "counts": COUNTS | {"prior": "concentration=uniform(1,50)"},
    "estimates": ESTIMATES | {"prior": {"tau": po.HalfNormal(1)}},
    "values": VALUES | {"covariates": "x,kind"},
    "laplace": RATES | {"covariates": ["x"]},
    "transform": COUNTS | {"transform": "sqrt"},
    "ml2": RATES | {"method": "ml2"},
    "pooled": VALUES | {"method": "pooled"},
    "separate": VALUES | {"method": "separate"},
    "james-stein": RATES | {"method": "james-stein"},
    "ladder": ESTIMATES | {"method": "all", "covariates": "x"},
    "shape": ESTIMATES | {"shape": "peak"},
}


def fit(variety, table=TABLE):
    return po.shrink(table, by="g", **VARIETIES[variety])


@pytest.mark.parametrize("variety", VARIETIES)
def test_draws_follow_each_marginal_posterior(variety):
    result = fit(variety)
    draws = result.sample(3000, 1)
    assert draws["groups"].shape == (3000, 14)
    pairs = [(draws["groups"][:, 3], result.posterior[3])]
    pairs += [(draws[name], d) for name, d in result.hyper.items() if not isinstance(d, po.Point)]
    if "coefficients" in draws:
        pairs.append((draws["coefficients"][:, -1], result.coefficients[-1]))
    for values, distribution in pairs:
        levels = np.array([0.02, 0.25, 0.5, 0.75, 0.98])
        below = (values[:, None] <= distribution.ppf(levels)).mean(axis=0)
        assert (abs(below - levels) < 4 * np.sqrt(levels * (1 - levels) / 3000)).all()
        assert len(np.unique(values)) == 3000


def test_groups_are_drawn_given_the_hyperparameters_beside_them():
    y, n = np.array([0, 2, 9]), np.array([4, 30, 20])
    draws = po.shrink(successes=y, trials=n).sample(4000, 2)
    a, b = (draws["concentration"] * share for share in (draws["mean"], 1 - draws["mean"]))
    places = stats.beta(a + y[1], b + n[1] - y[1]).cdf(draws["groups"][:, 1])
    assert stats.kstest(places, "uniform").pvalue > 0.01


def test_the_hyperparameters_keep_their_dependence():
    """With tau unknown, mu is normal around the weighted mean with a variance that tau sets."""
    y, se = np.array([1.0, 4.0, -2.0, 0.5]), np.array([1.0, 2.0, 1.0, 0.5])
    draws = po.shrink(estimate=y, se=se).sample(4000, 3)
    weights = 1 / (se**2 + draws["tau"][:, None] ** 2)
    scores = (draws["mu"] - weights @ y / weights.sum(axis=1)) * np.sqrt(weights.sum(axis=1))
    assert stats.kstest(scores, "norm").pvalue > 0.01


@pytest.mark.parametrize(("count", "size"), [("successes", "trials"), ("events", "exposure")])
def test_a_plug_in_on_its_boundary_draws_the_pooled_rate(count, size):
    result = po.shrink(**{count: [5, 10, 15], size: [50, 100, 150]}, method="ml2")
    for draws in result.sample(4, 1)["groups"], result.posterior.sample(4, 1):
        np.testing.assert_allclose(draws, np.full((4, 3), 0.1), rtol=1e-6)


def test_pooled_groups_are_drawn_as_one_and_a_seed_repeats():
    groups = fit("pooled").sample(5, 1)["groups"]
    assert (groups == groups[:, :1]).all()
    assert (fit("rates").sample(5, 1)["mean"] == fit("rates").sample(5, 1)["mean"]).all()


@pytest.mark.parametrize("variety", VARIETIES)
def test_every_figure_is_made_with_a_caption(variety):
    figures = fit(variety).describe().figures
    assert {"intervals", "shrinkage", "funnel", "group"} <= set(figures)
    for make in figures.values():
        assert make().caption.endswith(".")


def test_figures_show_the_tables_numbers_under_the_users_names():
    result = fit("rates")
    figures, table = result.describe().figures, result.table()
    scatter = figures["shrinkage"]()
    (points,) = (mark for mark in scatter.marks if isinstance(mark, Points))
    np.testing.assert_allclose([points.x, points.y], [table["raw"], table["mean"]])
    assert (scatter.x.label, figures["funnel"]().x.label) == ("raw y / n", "n")
    best = result.groups[np.argsort(-result.posterior.mean())[:3]]
    assert list(figures["intervals"](top=np.int64(3)).y.rows) == list(best)
    assert figures["group"](group="g7").title == "The posterior of g7"
    with pytest.raises(po.InputError, match="top is 0"):
        figures["intervals"](top=0)


def test_the_default_prior_of_tau_is_drawn_as_its_formula():
    figure = po.shrink(estimate=np.arange(20.0), se=np.full(20, 2.0)).describe().figures["tau"]()
    (prior,) = (m for m in figure.marks if isinstance(m, Line) and m.label == "prior")
    np.testing.assert_allclose(prior.y, 2 / (2 + prior.x) ** 2, rtol=1e-4)


def test_the_funnel_holds_the_share_of_groups_that_it_says():
    rng = np.random.default_rng(1)
    n = rng.integers(100, 5000, 4000)
    y = rng.binomial(n, rng.beta(20, 80, 4000))
    figure = po.shrink(successes=y, trials=n).describe().figures["funnel"]()
    (band,) = (mark for mark in figure.marks if mark.label == "under the model")
    low, high = (np.interp(n, band.x[:200], side) for side in (band.y[:200], band.y[201:]))
    assert np.mean((low < y / n) & (y / n < high)) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("variety", VARIETIES)
def test_an_update_or_a_merge_is_one_fit_to_all_the_rows(variety, tmp_path):
    rows = np.r_[0:42:3, 1:42:3, 2:42:3]
    assert_grows(
        lambda t: fit(variety, t), {k: v[rows] for k, v in TABLE.items()}, 20, tmp_path, 1e-6
    )


def test_an_update_may_bring_new_groups_and_levels():
    head, tail = ({k: v[rows] for k, v in TABLE.items()} for rows in (slice(31), slice(31, None)))
    assert_same(fit("values", head).update(tail), fit("values"), 1e-6)


def test_each_rung_of_a_ladder_is_a_result_of_its_own(tmp_path):
    for rung in fit("ladder").methods.values():
        assert len(reloaded(rung, tmp_path).check()) >= 3


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.permutations(range(42)), st.floats(1e-6, 1e6))
def test_checks_do_not_depend_on_the_order_of_rows_or_on_units(order, unit):
    moved = {k: v[order] * unit if k in ("v", "se") else v[order] for k, v in TABLE.items()}
    first, second = (po.shrink(t, by="g", **ESTIMATES).check() for t in (TABLE, moved))
    assert [check.status for check in first] == [check.status for check in second]
    assert first["volume"].finding == second["volume"].finding
