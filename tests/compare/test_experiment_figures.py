"""What the figures and the draws hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import posterity as po
from posterity.render.figure import Bars, Intervals, Line
from support import marks


@pytest.mark.parametrize(
    "keywords",
    [
        {"successes": [90, 2], "trials": [100, 2]},
        {"events": np.arange(50), "control": 3, "margin": 1},
        {"estimate": [[0.0, 1, np.nan], [2, 1, 3]], "se": 1, "control": 0},
        {"estimate": [[5.0, 6], [7, 7]], "se": 1, "date": ["2025-01-01", "2025-01-02"]},
        {"events": [[20, 30, 25], [40, 45, 50]], "within": ["$x^$", "<b>"]},
    ],
)
def test_every_figure_is_drawn(keywords, tmp_path):
    result = po.compare(**keywords)
    for name in result.figures:
        assert result.plot(name, path=tmp_path / "figure.svg").get_xlabel()


def test_figures_show_the_results_numbers():
    table = {
        "test": ["x", "y"] * 2,
        "arm": list("AABB"),
        "orders": [10, 30, 20, 25],
        "visits": [100] * 4,
    }
    many = po.compare(
        table, experiment="test", by="arm", successes="orders", trials="visits", control="A"
    )
    (intervals,) = marks(many, "lift", Intervals)
    assert_allclose([intervals.low, intervals.high], many.lift("B").interval(), atol=1e-6)
    assert many.describe().figures["lift"]().x.label == "lift in orders / visits"
    one = po.compare(successes=[10, 20, 15], trials=100)
    assert_allclose(marks(one, "best", Bars)[0].length, one.prob_best[[1, 2, 0]])
    curve = marks(one, "difference", Line)[0]
    assert np.trapezoid(curve.x * curve.y, curve.x) == pytest.approx(10 / 102, abs=0.002)


def test_a_plans_curves_pass_through_its_chances():
    plan = po.plan(baseline=0.2, lift=0.3, n=600, looks=3)
    ship = marks(plan, "decisions", Line)[0]
    assert np.interp(0.3, ship.x, ship.y) == pytest.approx(plan.power, abs=0.003)
    by_size, other = marks(plan, "size", Line)[1], po.plan(baseline=0.2, lift=0.3, n=240, looks=3)
    assert np.interp(240, by_size.x, by_size.y) == pytest.approx(other.power, abs=0.02)
    assert marks(plan, "looks", Line)[1].y[-1] == pytest.approx(plan.power)


def test_draws_agree_with_the_integrals():
    result = po.compare(events=[[10, 14, np.nan], [30, 25, 28]], control_prior="gamma(20,1)")
    draws = result.sample(20_000, 0)["groups"]
    assert (np.isnan(draws) == ~result.present).all()
    shares = (draws == np.nanmax(draws, axis=2, keepdims=True)).mean(axis=0)
    assert_allclose(shares, np.nan_to_num(result.prob_best), atol=0.012)


def test_a_density_can_shade_its_highest_region():
    result = po.compare(successes=[90, 2], trials=[100, 2])
    assert "highest-density" in result.describe().figures["arms"](region="hpd").caption


def test_a_few_rows_are_named_in_the_finding():
    result = po.compare(events=[[20, 60], [30, 31], [10, 50]], by=["A", "B"], control="A")
    assert result.describe().finding == "Ship B in experiments 0, 2. Not yet known in experiment 1."
