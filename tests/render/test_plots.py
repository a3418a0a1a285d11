"""Figures on Matplotlib's axes and in files."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import numpy as np
import pytest
from matplotlib.colors import to_hex

import posterity as po
from posterity.render.figure import Area, Axis, Bars, Figure, Intervals, Line, Points, Rule
from posterity.render.forest import interval_figure
from posterity.render.plots import plot, to_svg
from posterity.render.plots.style import PALETTE
from posterity.render.plots.ticks import PlainNumbers

ODD = ["$x^$", "<b>", "_a", "[red]", "東京", r"\$5 & $6", "100%"]


def forest(names, **options):
    centre = np.linspace(-1, 1, len(names))
    return interval_figure(names, centre - 1, centre, centre + 1, "$y^$", title="$t^$", **options)


def texts(figure):
    nodes = ElementTree.fromstring(to_svg(figure)).iter("{http://www.w3.org/2000/svg}text")
    return [node.text.lstrip("\u200b") for node in nodes]


def new_axes():
    return matplotlib.figure.Figure().add_subplot()


def test_labels_stay_text_in_rows_legends_points_and_titles():
    x = np.arange(len(ODD), dtype=float)
    lines = tuple(Line(x, x + i, label=label, tone=i) for i, label in enumerate(ODD))
    assert {*ODD, "$y^$", "$t^$"} <= set(texts(forest(ODD)))
    assert set(ODD) <= set(texts(Figure("", Axis(""), Axis(""), lines)))
    assert set(ODD) <= set(texts(Figure("", Axis(""), Axis(""), (Points(x, x, ODD),))))


def test_odd_labels_draw_without_a_warning_whatever_the_users_settings(tmp_path):
    names = [*ODD, "a\nb\x00\x1b", "\U0010fffd", "\ud800", "long " * 500, ""]
    with matplotlib.rc_context({"text.usetex": True}):
        plot(forest(names), None, tmp_path / "odd.pdf")
    ax = plot(forest(names), new_axes(), None)
    ax.figure.savefig(tmp_path / "odd.png")
    shown = [label.get_text() for label in ax.get_yticklabels()]
    assert len(set(shown)) == len(names)
    assert max(map(len, shown)) <= 26


def test_long_labels_that_differ_in_the_middle_still_differ():
    ax = plot(forest([f"{'a' * 40}{i}{'b' * 40}" for i in range(3)]), new_axes(), None)
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 3


def test_rows_run_from_the_top_down_and_ranked_ones_from_the_highest():
    ax = plot(forest(["a", "b", "c"], ranked=True), new_axes(), None)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "b", "a"]
    assert ax.yaxis_inverted()
    assert ax.collections[0].get_segments()[0].tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_a_file_is_the_same_each_time_and_under_any_settings(tmp_path, suffix, start):
    first, second = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    plot(forest(["a", "b"]), None, first)
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "black"}):
        plot(forest(["a", "b"]), None, second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_a_million_marks_make_a_small_file_that_says_what_it_left_out():
    rows, x = np.arange(1e6), np.random.default_rng(0).normal(size=1_000_000)
    marks = Points(x, rows), Intervals(rows, x - 1, x, x + 1), Bars(rows, x), Area(x, rows, rows)
    svg = to_svg(Figure("", Axis(""), Axis("city", rows=rows), marks))
    assert len(svg) < 500_000
    assert b"300 of 1,000,000 intervals" in svg


def test_one_outlier_shows_among_many_points():
    x = np.append(np.zeros(5000), 1.0)
    ax = plot(Figure("", Axis(""), Axis(""), (Points(x, x),)), new_axes(), None)
    assert sorted(np.exp(ax.collections[0].get_array().compressed()).round()) == [1, 5000]


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize(
    "values", [[], [0.0], [5.0, 5.0], [np.nan, np.inf], [-np.inf, 1e-300, 1e300], [1, 1 + 1e-15]]
)
def test_extreme_values_give_finite_axes(values, scale):
    x = np.array(values, float)
    marks = (
        Line(x, x),
        Points(x, x),
        Intervals(x, x, x, x),
        Area(x, -x, x),
        Bars(np.arange(len(x)), x),
    )
    marks += tuple(Rule(axis, value) for axis in "xy" for value in values)
    ax = plot(Figure("", Axis("", scale), Axis("", scale), marks), new_axes(), None)
    ax.figure.draw_without_rendering()
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_an_infinite_end_reaches_the_edge():
    one = np.ones(1)
    marks = Intervals(one, one, 2 * one, np.inf * one), Rule("x", 5.0)
    ax = plot(Figure("", Axis(""), Axis(""), marks), new_axes(), None)
    assert ax.collections[0].get_segments()[0][1, 0] == ax.get_xlim()[1] > 5


@pytest.mark.parametrize(
    ("ticks", "percent", "expected"),
    [
        ([-0.1, 1e-17, 0.1], False, ["−0.1", "0.0", "0.1"]),
        ([0.001, 0.0015], True, ["0.10%", "0.15%"]),
        ([1e6, 1e6 + 2], False, ["1,000,000", "1,000,002"]),
        ([1e-9, 1.5e-9], False, ["1e−09", "1.5e−09"]),
    ],
)
def test_ticks_read_in_full(ticks, percent, expected):
    assert PlainNumbers(percent=percent).format_ticks(ticks) == expected


def test_a_wide_logarithmic_axis_shows_powers():
    ticks = PlainNumbers(log=True)
    assert ticks.format_ticks([1e-12, 1e-6, 1, 1e6])[1:3] == ["10⁻⁶", "10⁰"]
    assert ticks.format_ticks([0.1, 10, 1e3, 1e6])[1:3] == ["10", "1,000"]


def test_a_second_plot_on_the_same_axes_keeps_the_first_in_view_in_another_colour():
    ax = new_axes()
    assert po.Normal(0, 1).plot(ax=ax, label="near") is ax
    po.Normal(20, 3).plot(ax=ax, label="far")
    assert [to_hex(line.get_color()) for line in ax.lines] == list(PALETTE[:2])
    assert ax.get_xlim()[0] < -2 < 26 < ax.get_xlim()[1]
    assert ax.get_ylim()[1] > 0.4
    assert [text.get_text() for text in ax.get_legend().texts] == ["near", "far"]


def test_shared_axes_keep_both_plots_in_view():
    left, right = matplotlib.figure.Figure().subplots(1, 2, sharex=True, sharey=True)
    po.Normal(0, 1).plot(ax=left)
    po.Normal(20, 3).plot(ax=right)
    assert left.get_xlim()[0] < -2 < 26 < left.get_xlim()[1]
    assert left.get_ylim()[1] > 0.4


def test_a_users_title_replaces_ours_and_clears_the_legend():
    ax = po.Beta(2, 3).plot(ax=new_axes(), label="posterior")
    title = ax.set_title("Mine")
    ax.figure.draw_without_rendering()
    assert [ax.get_title(place) for place in ("left", "center", "right")] == ["", "Mine", ""]
    assert not title.get_window_extent().overlaps(ax.get_legend().get_window_extent())


def test_bad_destinations_are_refused(tmp_path):
    for options, message in [
        ({"path": tmp_path / "a.jpg"}, r"\.png, \.svg or \.pdf"),
        ({"path": 3}, r"\.png, \.svg or \.pdf"),
        ({"path": tmp_path / "no" / "a.png"}, "no folder"),
        ({"ax": np.array([new_axes()])}, "one Matplotlib Axes"),
        ({"ax": new_axes(), "path": tmp_path / "a.png"}, "not both"),
    ]:
        with pytest.raises(po.InputError, match=message):
            po.Beta(2, 3).plot(**options)
    assert not list(tmp_path.iterdir())


def test_matplotlib_is_loaded_late_and_left_as_it_was(tmp_path):
    program = """
import sys
import posterity as po
result = po.compare(successes=[90, 2], trials=[100, 2])
repr(result)
assert not {"matplotlib", "jinja2"} & set(sys.modules)
import matplotlib
matplotlib.use("svg")
before = dict(matplotlib.rcParams)
result.plot(path="arms.png")
assert "matplotlib.pyplot" not in sys.modules
ax = result.plot()
from matplotlib import pyplot
assert pyplot.get_fignums() == [1] and pyplot.gca() is ax
assert dict(matplotlib.rcParams) == before
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], cwd=tmp_path, check=True)
