"""The figure, checks, draws and saved files of a borrowed prior."""

import numpy as np
import pytest
from scipy import stats

import posterity as po
from keeping import assert_grows, assert_same, reloaded
from posterity.api.reproduction import reproduction

RNG = np.random.default_rng(0)
ROWS = {"y": RNG.normal(0, 2, 12), "se": RNG.uniform(0.5, 2, 12)}
ROWS |= {"k": RNG.integers(0, 20, 12), "n": RNG.integers(20, 60, 12)}
VARIETIES = {
    "data": lambda rows: po.borrow(rows, successes="k", trials="n", components=2),
    "shrink": lambda rows: po.borrow(po.shrink(rows, events="k", exposure="n"), robust=0),
    "meta": lambda rows: po.borrow(po.meta(rows, estimate="y", se="se"), unit_sd=9),
}


def assert_has_every_view(b):
    exec(reproduction(b._recipe).code, scope := {"data": ROWS})
    assert scope["result"].text == b.text
    assert b.describe().figures["prior"]().caption
    assert b.check()["mixture"].status == ("ok" if b.distance <= 0.005 else "flag")
    assert stats.kstest(b.sample(2000, 0)["new_group"], b.prior.cdf).pvalue > 1e-3


@pytest.mark.parametrize("borrow", VARIETIES.values(), ids=VARIETIES)
def test_every_variety_grows_and_has_every_view(borrow, tmp_path):
    assert_grows(borrow, ROWS, 6, tmp_path)
    assert_has_every_view(borrow(ROWS))


def test_a_distribution_is_saved_but_takes_no_rows(tmp_path):
    b = reloaded(po.borrow(po.StudentT(3, 1, 2)), tmp_path)
    assert_has_every_view(b)
    for grow in (lambda: b.update(ROWS), lambda: b.merge(b)):
        with pytest.raises(po.InputError, match="came from a distribution"):
            grow()


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_the_last_bit_changes_nothing(seed):
    y, se = np.random.default_rng(seed).uniform(0.3, 2, (2, 6))
    assert_same(po.borrow(estimate=np.nextafter(y, 9), se=se), po.borrow(estimate=y, se=se), 1e-11)


def test_too_few_components_are_flagged():
    assert "components" in po.borrow(po.StudentT(1, 0, 1), components=1).check()["mixture"].remedy


def test_a_prediction_that_rests_on_the_prior_is_flagged():
    b = po.borrow(estimate=[0.1, 0.2], se=[0.1, 0.1], prior="tau=half-normal(0.01)")
    assert b.check()["prior sensitivity"].status == "flag"
    assert po.borrow(estimate=RNG.normal(0, 2, 40), se=np.ones(40)).check().ok


def test_groups_of_one_value_need_the_unit_sd():
    fit = po.shrink(value=[1, 2, 4, 3, 7], by=list("abcde"), prior={"sigma": 1.0})
    with pytest.raises(po.InputError, match="Give it in unit_sd="):
        po.borrow(fit)
    known = po.borrow(po.shrink(estimate=[1, 2, 4, 3, 7], se=1, by=list("abcde")), unit_sd=1)
    assert po.borrow(fit, unit_sd=1).ess == pytest.approx(known.ess, rel=0.01)
