"""Sizes and thresholds, the command, and bad input."""

import json

import jsonschema
import pytest
from scipy import stats

import posterity as po
from posterity.render.json import schema
from support import invoke

ROBUST = "0.8*beta(11,32)+0.2*beta(1,1)"


def test_the_size_for_a_known_sd_is_the_textbook_one():
    plan = po.plan(sd=3, difference=0.4, known_sd=True, power=0.9, threshold=0.975)
    assert plan.n == 1 + int(2 * (3 / 0.4 * stats.norm.ppf([0.975, 0.9]).sum()) ** 2)


def test_the_capped_size_for_a_mean_is_that_of_the_t_test():
    assert po.plan(sd=1, difference=0.5, false_positive=0.025).n == 64  # Cohen's medium effect


@pytest.mark.parametrize(
    "keywords",
    [
        {"baseline": 0.2, "difference": 0.3},
        {"baseline": 0.25, "difference": 0.3, "control_prior": ROBUST, "false_positive": 0.05},
    ],
)
def test_no_smaller_size_reaches_the_power(keywords):
    plan = po.plan(**keywords)
    assert plan.power >= 0.8
    assert all(po.plan(n=n, **keywords).power < 0.8 for n in range(4, plan.n))


def test_the_threshold_is_the_lowest_that_holds_the_cap_at_every_baseline():
    keywords = {"baseline": [0.2, 0.35], "n": 150, "looks": 3, "control_prior": ROBUST}
    plan = po.plan(false_positive=0.025, **keywords)
    doubt = 1 - plan.threshold
    next_lower = plan.threshold - (1e-4 if doubt >= 0.01 else 1e-5)
    assert plan.false_positive <= 0.025 < po.plan(threshold=next_lower, **keywords).false_positive
    assert plan.false_positive == plan.chances["ship"].max()


def test_a_given_threshold_is_a_floor():
    keywords = {"baseline": 0.1, "n": 2000, "false_positive": 0.05, "threshold": 0.97}
    assert po.plan(**keywords).threshold == 0.97
    assert po.plan(looks=10, **keywords).threshold > 0.97


def test_a_rule_on_loss_gains_a_threshold_only_if_it_needs_one():
    keywords = {"baseline": 0.1, "n": 2000, "false_positive": 0.05}
    assert po.plan(max_loss=1e-5, **keywords).threshold is None
    assert po.plan(max_loss=1e-3, **keywords).threshold == pytest.approx(0.95, abs=0.003)


def test_a_size_with_looks_meets_both_targets():
    keywords = {"baseline": 0.1, "lift": 0.2, "looks": 4, "false_positive": 0.025}
    plan = po.plan(**keywords)
    assert plan.false_positive <= 0.025
    assert po.plan(n=plan.n - 10, **keywords).power < 0.8 <= plan.power


def test_a_size_can_be_found_for_assurance():
    keywords = {"sd": 1, "difference": "normal(-0.3,0.1)", "lower_is_better": True}
    plan = po.plan(power=0.85, **keywords)
    assert po.plan(n=plan.n - 1, **keywords).assurance < 0.85 <= plan.assurance


def test_a_borrowed_prior_can_be_given_as_it_is():
    borrowed, keywords = po.borrow(po.Beta(6, 24)), {"baseline": 0.2, "lift": 1, "n": 200}
    as_text = po.plan(control_prior=borrowed.text, **keywords)
    assert po.plan(control_prior=borrowed, **keywords).power == pytest.approx(as_text.power)


def test_the_command_gives_the_same_plan():
    flags = "plan --baseline 0.1 --lift 0.1,0.2 --n 900 --looks 0.5,1 --split 1,2 --json"
    printed = json.loads(invoke(flags.split()).output)
    jsonschema.validate(printed, schema())
    plan = po.plan(baseline=0.1, lift=[0.1, 0.2], n=900, looks=2, split=[1, 2])
    assert printed == plan.to_dict()
    assert printed["n_challenger"] == 1800
    assert printed["tables"]["looks"][-1]["ship"] == pytest.approx(plan.chances["ship"][-1])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"baseline": None}, "control's true rate"),
        ({"baseline": 10}, "not a rate"),
        ({"baseline": float("nan")}, "baseline= takes a number"),
        ({"lift": None}, "effect to detect"),
        ({"lift": 50}, "outside 0 to 1"),
        ({"lift": -0.1}, "is not a gain"),
        ({"lift": "normal(0,0.1)"}, "probability of 50%"),
        ({"lift": po.Normal([0, 1], 1)}, "one proper distribution"),
        ({"lift": 1e-6, "sd": 1}, "No size up to"),
        ({"margin": 2, "n": 100}, "below 1"),
        ({"margin": 0.02}, "beyond margin="),
        ({"difference": 0.1}, "not both"),
        ({"n": 100, "power": 0.8}, "each follows"),
        ({"n": 3, "looks": 5}, "whole number from 5"),
        ({"n": 10.5}, "whole number"),
        ({"n": 10**8, "looks": 100}, "from 100 to 2,777,777"),
        ({"looks": 1000}, "up to 100"),
        ({"looks": [0.7, 0.5, 1]}, "rise to 1"),
        ({"split": [1, 0]}, "control's share"),
        ({"sd": 0}, "must be positive"),
        ({"sd": 1, "baseline": None}, "above zero"),
        ({"prior": "haldane"}, "proper density"),
        ({"control_prior": "0.5*point(0.1)+0.5*beta(1,1)"}, "no point mass"),
        ({"false_positive": 5}, "between 0 and 1"),
        ({"false_positive": 0.01, "n": 20, "control_prior": "beta(1,1e9)"}, "No threshold"),
    ],
)
def test_bad_input_names_the_cause(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.plan(**{"baseline": 0.1, "lift": 0.1} | keywords)
