"""The figures, checks, draws and saved files of a ranking."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import posterity as po
from keeping import assert_grows, assert_same, reloaded
from posterity.api.reproduction import reproduction

RNG = np.random.default_rng(0)
ROWS = {"g": list("abcdefabgh"), "y": RNG.normal(0, 2, 10), "se": RNG.uniform(0.5, 2, 10)}
ROWS |= {"k": RNG.integers(0, 20, 10), "n": RNG.integers(20, 60, 10)}
ESTIMATES = {"by": "g", "estimate": "y", "se": "se"}
RATES = {"by": "g", "successes": "k", "trials": "n"}
VARIETIES = {
    "data": lambda rows: po.rank(rows, **ESTIMATES, top=2, above=0, prior="tau=half-normal(3)"),
    "shrink": lambda rows: po.rank(po.shrink(rows, **RATES, level=0.8), lower_is_better=True),
    "separate": lambda rows: po.rank(rows, **RATES, method="separate", level=0.5),
    "meta": lambda rows: po.rank(po.meta(rows, **ESTIMATES), below=1, fdr=0.2),
}


@pytest.mark.parametrize("rank", VARIETIES.values(), ids=VARIETIES)
def test_every_variety_grows_and_has_every_view(rank, tmp_path):
    assert_grows(rank, ROWS, 5, tmp_path)
    r, scope = rank(ROWS), {"data": ROWS}
    exec(reproduction(r._recipe).code, scope)
    assert_same(scope["result"], r, 1e-12)
    assert all(make().caption for make in r.describe().figures.values())
    assert "prior sensitivity" in r.check()

    ranks = r.sample(20_000, 0)["ranks"]
    assert_array_equal(np.sort(ranks), np.tile(np.arange(1, 9), (20_000, 1)))
    assert_allclose(ranks.mean(axis=0), r.expected_rank, atol=0.08)
    assert_allclose((ranks <= r.top).mean(axis=0), r.prob_top, atol=0.015)


def test_draws_share_the_places_of_a_point_mass(tmp_path):
    y = np.append(np.zeros(17), [6, 7, -6])
    r = reloaded(po.rank(estimate=y, se=np.ones(20), null=0), tmp_path)
    assert_allclose(r.sample(20_000, 0)["ranks"].mean(axis=0), r.expected_rank, atol=0.2)


def test_the_fit_of_a_loaded_ranking_is_whole(tmp_path):
    fit = reloaded(VARIETIES["meta"](ROWS), tmp_path).fit
    assert reloaded(fit, tmp_path).to_dict() == po.meta(ROWS, **ESTIMATES).to_dict()


def test_what_cannot_be_joined_is_refused():
    r = po.rank(ROWS, **ESTIMATES)
    with pytest.raises(po.InputError, match="keeps the first fit's prior"):
        r.update(ROWS, prior="flat")
    with pytest.raises(po.InputError, match="top= is 1 in one and 2"):
        r.merge(po.rank(ROWS, **ESTIMATES, top=2))
    with pytest.raises(po.InputError, match="shrink cannot be merged with one of meta"):
        r.merge(po.rank(po.meta(ROWS, **ESTIMATES)))


def test_a_file_is_not_added_twice(tmp_path):
    (path := tmp_path / "rows.csv").write_text("y,se\n1,1\n2,1\n4,2\n")
    with pytest.raises(po.InputError, match="twice"):
        po.rank(po.shrink(path, estimate="y", se="se")).update(path)


def test_a_leader_that_the_prior_made_is_flagged():
    data = {"by": ["small", "large", "c", "d"], "estimate": [9, 1, 0, -1], "se": [3, 0.2, 0.2, 0.2]}
    check = po.rank(**data, prior="tau=half-normal(0.3)").check()["prior sensitivity"]
    assert check.status == "flag"
    assert "small overtakes large" in check.finding
    assert po.rank(estimate=np.arange(9.0), se=np.full(9, 0.3)).check().ok


def test_the_figures_put_the_best_first():
    r = po.rank(ROWS, **ESTIMATES, top=2)
    figures = r.describe().figures
    assert r["c"].mean() == r.fit["c"].mean()
    assert_array_equal(figures["ranks"](top=3).y.rows, r.groups[r.expected_rank.argsort()[:3]])
    assert_array_equal(figures["top"]().marks[0].length, np.sort(r.prob_top)[::-1])
    with pytest.raises(po.InputError, match="whole number"):
        figures["top"](top=0)
