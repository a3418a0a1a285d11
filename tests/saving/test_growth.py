"""An update or a merge equals one fit to all the rows, or is refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import posterity as po
from keeping import assert_grows, assert_same, reloaded
from posterity.api.saving.fields import Fields
from posterity.api.saving.merging import merge_reduced
from posterity.api.saving.reduced import restore_reduced, store_reduced
from posterity.tables import reduce

RNG = np.random.default_rng(8)
TABLE = {
    "g": np.array(list("bbbcccbcbc") + list("aaadddbbcc"), object),
    "y": RNG.integers(0, 5, 20).astype(float),
    "n": RNG.integers(5, 9, 20).astype(float),
    "x": 1e6 + RNG.normal(size=20),
    "kind": np.array(list("uvuvuvuvuv") + list("uvwuvwuvwu"), object),
}
TABLE["y"][[1, 17, 18]] = np.nan
RATES = {"by": "g", "successes": "y", "trials": "n"}


@pytest.mark.parametrize(
    "keywords",
    [
        RATES | {"prior": "0.5*beta(2,2)+0.5*point(0.3)"},
        {"successes": "y", "trials": "n"},
        {"by": "g", "successes": "y", "trials": 10},
        {"by": "g", "events": "y", "exposure": "n"},
        {"events": "y"},
        {"by": "g", "estimate": "x", "se": "n"},
        {"by": "g", "value": "x"},
        {"value": "x", "sd": 2.0},
        {"by": "g", "times": "n"},
        {"by": "g", "category": "kind"},
    ],
    ids="-".join,
)
def test_every_outcome_of_estimate_grows(keywords, tmp_path):
    assert_grows(lambda rows: po.estimate(rows, **keywords), TABLE, 10, tmp_path, 1e-8)


@given(st.lists(st.tuples(st.integers(-2, 12), st.integers(0, 3)), min_size=2), st.data())
def test_any_cut_of_the_rows_gives_one_answer(rows, data):
    by, y = map(np.array, zip(*rows, strict=True))
    cut = data.draw(st.integers(1, len(rows) - 1))
    grown = po.estimate(by=by[:cut], events=y[:cut]).update(by=by[cut:], events=y[cut:])
    assert_same(grown, po.estimate(by=by, events=y), 0)


@pytest.mark.parametrize(
    "labels",
    [["01", "1", "é\n\"=", "\ud800"], [1.5, 2.5], [True, False], [2**63 + 1, 2**63 + 2],
     np.array(["2020-01-01", "2021-01-01"], "M8[D]")],
)  # fmt: skip
def test_labels_are_kept_exactly(labels, tmp_path):
    fit = po.estimate(by=labels, events=np.ones(len(labels)))
    loaded = reloaded(fit, tmp_path)
    assert loaded.groups.dtype == fit.groups.dtype
    assert loaded.groups.tolist() == fit.groups.tolist()


def test_whole_numbers_match_their_text_unless_that_is_ambiguous():
    fit = po.estimate(by=["7", "10"], events=[1, 2])
    assert fit.update(by=[7.0, 8.0], events=[3, 4]).statistics.events.tolist() == [4, 4, 2]
    with pytest.raises(po.InputError, match="text in some rows and numbers"):
        po.estimate(by=["07"], events=[1]).update(by=[7], events=[1])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"prior": "jeffreys"}, "prior= is the default in one and 'jeffreys'"),
        ({"by": "kind"}, "by= is 'g' in one and 'kind'"),
        ({"by": None}, "by= is 'g' in one and not given"),
    ],
)
def test_a_merge_names_the_difference(change, reason):
    with pytest.raises(po.InputError, match=reason):
        po.estimate(TABLE, **RATES).merge(po.estimate(TABLE, **RATES | change))


def test_a_prior_equals_its_text_and_the_level_is_the_firsts():
    first = po.estimate(TABLE, **RATES, prior="beta(2, 3)", level=0.5)
    assert first.merge(po.estimate(TABLE, **RATES, prior=po.Beta(2, 3))).level == 0.5


def test_an_update_cannot_change_the_model_or_forget_an_array():
    fit = po.estimate(by=["a"], successes=[1], trials=[3])
    with pytest.raises(po.InputError, match="given trials= as values"):
        fit.update(by=["a"], successes=[1])
    with pytest.raises(po.InputError, match="keeps the first fit's prior="):
        fit.update(by=["a"], successes=[1], trials=[3], prior="jeffreys")
    with pytest.raises(po.InputError, match="The outcome is successes and trials in some"):
        fit.update(by=["a"], successes=None, trials=None, events=[3])


FORMULAS = {
    "poly": lambda data: po.regress(data, "n ~ poly(x, 3)"),
    "factor": lambda data: po.regress(data, "n ~ g + x"),
    "interaction": lambda data: po.regress(data, "n ~ poly(x, 2) * kind"),
    "nested": lambda data: po.regress(data, "n ~ g + g:x"),
    "poisson": lambda data: po.regress(data, "n ~ poly(x, 2) + g", family="poisson", strength=1),
    "average": lambda data: po.average(data, "n ~ poly(x, 2) + kind"),
    "bf regression": lambda data: po.bf.regression(data, "n ~ poly(x, 2)"),
    "bf anova": lambda data: po.bf.anova(data, "x ~ g + kind"),
}


@pytest.mark.parametrize("fit", FORMULAS.values(), ids=FORMULAS)
def test_a_copy_is_known_whatever_levels_and_ranges_came_since(tmp_path, fit):
    days = {"mon": slice(10), "tue": slice(10, 11), "wed": slice(11, 20)}
    for day, rows in days.items():
        for name in (day, f"{day}-copy"):
            pd.DataFrame(TABLE)[rows].to_csv(tmp_path / f"{name}.csv")
    grown = fit(tmp_path / "mon.csv").update(tmp_path / "tue.csv").update(tmp_path / "wed.csv")
    assert_same(grown.to_dict()["tables"], fit(TABLE).to_dict()["tables"], 1e-6)
    for day in days:
        with pytest.raises(po.InputError, match=f"holds from '.*{day}.csv', so its rows would"):
            grown.update(tmp_path / f"{day}-copy.csv")
    with pytest.raises(po.InputError, match="count twice"):
        grown.merge(fit(tmp_path / "wed-copy.csv"))


@pytest.mark.parametrize("step", [0, 1e-30, 1e-9, 1e-4])
def test_further_rows_may_lie_too_close_for_a_polynomial_of_their_own(step):
    table = {"x": np.append(np.linspace(-1, 2, 15), [0, step, 2 * step, 3 * step, 1])}
    table["y"] = TABLE["n"]
    first = po.regress({k: v[:15] for k, v in table.items()}, "y ~ poly(x, 3)")
    grown = first.update({k: v[15:] for k, v in table.items()})
    assert_same(grown, po.regress(table, "y ~ poly(x, 3)"), 1e-8)


def test_a_file_is_not_added_twice_by_mistake(tmp_path):
    for name, rows in {"mon": "a,1\nb,2", "tue": "a,3\nc,1", "copy": "c,1\na,3"}.items():
        (tmp_path / f"{name}.csv").write_text(f"g,y\n{rows}\n")
    monday = po.estimate(tmp_path / "mon.csv", by="g", events="y")
    both = reloaded(monday.update(tmp_path / "tue.csv"), tmp_path)
    for name in ("mon.csv", "copy.csv"):
        with pytest.raises(po.InputError, match="count twice"):
            both.update(tmp_path / name)
    with pytest.raises(po.InputError, match="count twice"):
        both.merge(monday)
    assert both.update(tmp_path / "mon.csv", again=True).statistics.events.tolist() == [5, 4, 1]
    text = (tmp_path / "mon.csv").read_text()
    (tmp_path / "mon.csv").write_text(text + text.splitlines()[-1])
    with pytest.raises(po.InputError, match="If that has grown"):
        both.update(tmp_path / "mon.csv")


def test_an_update_does_not_take_a_row_of_data_for_units(tmp_path):
    (tmp_path / "mon.csv").write_text("g,y\nname,count\na,1\n")
    (tmp_path / "tue.csv").write_text("g,y\na,3\nb,4\n")
    fit = po.estimate(tmp_path / "mon.csv", by="g", events="y", units_row=True)
    assert fit.update(tmp_path / "tue.csv").statistics.events.tolist() == [4, 4]


def described(by, size, kind):
    table = {"g": by, "y": np.ones(len(by)), "size": size, "kind": kind}
    return reduce(table, {"events": "y"}, {"by": "g"}, covariates=["log(size)", "kind"])


def test_covariates_follow_their_groups_and_must_agree():
    first = described(["b", "c"], [2, 3], ["u", "v"])
    stored = Fields(store_reduced(first), "summary")
    first = restore_reduced(stored, [type(first.statistics)], ["by"])
    values = merge_reduced(first, described(["a", "c"], [1, 3], ["w", "v"])).covariates.values
    assert values["kind"].tolist() == ["w", "u", "v"]
    assert values["log(size)"].tolist() == np.log([1, 2, 3]).tolist()
    with pytest.raises(po.InputError, match="'kind' was v in group 'c', and is now w"):
        merge_reduced(first, described(["c"], [3], ["w"]))
