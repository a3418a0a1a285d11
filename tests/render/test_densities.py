"""What the picture of a distribution shows, checked against its own probabilities."""

import matplotlib.figure
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import posterity as po
from posterity.distributions.figures import density_figure
from posterity.render.figure import Area, Intervals, Line, Points, Rule

TWO_PEAKS = po.Mixture([po.Normal(0, 1), po.Normal(10, 0.1)], [0.5, 0.5])
SPIKE = po.Mixture([po.Point(0), po.Normal(5, 1)], [0.3, 0.7])


def figure_of(d, **options):
    return density_figure({"d": d}, "x", title="", **options)


def marks(figure, kind):
    return [mark for mark in figure.marks if isinstance(mark, kind)]


def shaded(figure):
    position = np.log if figure.x.scale == "log" else np.asarray
    return sum(np.trapezoid(area.high, position(area.x)) for area in marks(figure, Area))


@pytest.mark.parametrize("region", ["central", "hpd"])
@pytest.mark.parametrize(
    "d",
    [
        po.Beta(9, 3),
        po.Beta(1e9, 1e12),
        po.Gamma(1, 1e-8),
        po.HalfCauchy(1),
        po.InverseGamma(0.5, 2),
        po.StudentT(1, 1e6, 1),
        po.Beta(2, 3).transform("logit"),
        TWO_PEAKS,
    ],
    ids=repr,
)
def test_the_shaded_area_is_the_level(d, region):
    assert shaded(figure_of(d, level=0.9, region=region)) == pytest.approx(0.9, abs=0.01)


@given(st.floats(-2, 9), st.floats(-2, 9))
def test_any_beta_has_a_curve_inside_finite_axes(log_a, log_b):
    figure = figure_of(po.Beta(10**log_a, 10**log_b), prior=po.Beta(0.5, 0.5))
    for low, high in (figure.x.limits, figure.y.limits):
        assert -np.inf < low < high < np.inf
    assert all(len(line.x) > 20 and np.isfinite(line.y).all() for line in marks(figure, Line))


def test_the_curve_is_the_density_and_the_shading_ends_at_the_quantiles():
    figure = figure_of(po.Gamma(3, 2))
    (line,), (area,) = marks(figure, Line), marks(figure, Area)
    assert line.y == pytest.approx(stats.gamma(3, scale=0.5).pdf(line.x))
    assert area.x[[0, -1]] == pytest.approx(stats.gamma(3, scale=0.5).interval(0.95))


def test_a_highest_density_region_is_shaded_piece_by_piece():
    assert len(marks(figure_of(TWO_PEAKS, region="hpd"), Area)) == 2


def test_point_masses_are_labelled_with_their_probability():
    figure = figure_of(SPIKE)
    (rule,), (line,) = marks(figure, Rule), marks(figure, Line)
    assert (rule.value, rule.label) == (0, "d: 30% at exactly 0")
    assert np.trapezoid(line.y, line.x) == pytest.approx(0.7, abs=0.005)


def test_a_dominant_point_mass_leaves_the_rest_in_view():
    figure = figure_of(po.Mixture([po.Point(0), po.Normal(5, 1)], [0.9999, 0.0001]))
    assert figure.x.limits[0] < 0 < 7 < figure.x.limits[1]


def test_points_alone_are_stems():
    _, inside = marks(figure_of(po.Mixture([po.Point(0.5), po.Point(2)], [1, 3])), Points)
    assert (inside.x.tolist(), inside.y) == ([0.5, 2], pytest.approx([0.25, 0.75]))


def test_counts_are_stems_with_the_region_in_colour():
    figure = figure_of(po.binomial(3, 10).predictive(20))
    outside, inside = marks(figure, Points)
    exact = stats.betabinom(20, 4, 8)
    assert inside.y == pytest.approx(exact.pmf(inside.x))
    assert inside.x.tolist() == list(np.arange(exact.ppf(0.025), exact.ppf(0.975) + 1))
    assert (outside.tone, figure.y.label) == ("muted", "probability")


def test_an_improper_prior_is_mentioned_and_not_drawn():
    fit = po.binomial(3, 10, prior="haldane")
    figure = figure_of(fit.posterior, prior=fit.prior)
    assert len(marks(figure, Line)) == 1
    assert "improper" in figure.caption


def test_many_curves_become_intervals():
    figure = density_figure({str(i): po.Normal(i, 1) for i in range(9)}, "x", title="")
    assert marks(figure, Intervals)[0].high == pytest.approx(np.arange(9) + 1.959964)


@pytest.mark.parametrize(
    "d",
    [
        po.Point(3),
        po.Point([1, 2]),
        SPIKE,
        po.Uniform(0, 1),
        po.InverseGamma(0.001, 0.001),
        po.Normal(np.arange(6).reshape(2, 3), 1),
        po.Beta(np.arange(1, 100_001), 5),
        po.binomial(0, 10**9).predictive(3),
        po.poisson(10**7).predictive(1),
        po.binomial(3, 10).predictive(20).transform("exp"),
        po.difference(po.Beta(2, 3), po.Beta(4, 1)),
        po.Dirichlet([2, 3, 4]),
        po.MvNormal([0, 1], np.eye(2)),
        po.NormalInverseGamma(0, 1, 3, 2),
        po.NormalInverseWishart([0, 1], 2, 5, np.eye(2)),
        po.Mixture([po.Dirichlet([1, 2]), po.Dirichlet([9, 2])], [1, 1]),
        po.multinomial([3, 4, 5]).predictive(10),
    ],
    ids=lambda d: type(d).__name__,
)
def test_every_kind_of_distribution_plots(d):
    ax = d.plot(ax=matplotlib.figure.Figure().add_subplot(), region="hpd")
    assert ax.lines
    assert "95% highest-density region" in ax.get_title().replace("\n", " ")


def test_a_pair_plots_the_part_that_is_named():
    pair = po.NormalInverseGamma(-50, 1, 3, 2)
    ax = pair.plot("variance", prior=pair, ax=matplotlib.figure.Figure().add_subplot())
    assert [line.get_label() for line in ax.lines] == ["prior", "variance"]
    assert ax.lines[1].get_xdata().min() >= 0


@pytest.mark.parametrize(
    ("d", "options", "message"),
    [
        (po.Beta(2, 3), {"region": "hdi"}, "'central' or 'hpd'"),
        (po.Beta(2, 3), {"level": 95}, "level"),
        (po.Beta(2, 3), {"prior": po.Beta([1, 2], 1)}, "single distribution"),
        (po.Beta([], []), {}, "nothing to plot"),
        (po.binomial(3, 10, prior="haldane").prior, {}, "improper"),
    ],
)
def test_what_cannot_be_drawn_is_refused(d, options, message):
    with pytest.raises(po.InputError, match=message):
        d.plot(**options)
