"""`posterity bf` gives what the library does, from files and from numbers."""

import json

import pytest

import posterity as po
from support import EXAMPLES, invoke


@pytest.mark.parametrize(
    ("command", "same"),
    [
        (
            "ttest --t -2.5 --n 30 --null-interval -0.1 0.2",
            lambda: po.bf.ttest(t=-2.5, n=30, null_interval=(-0.1, 0.2)),
        ),
        (
            "ttest toothgrowth.csv --x len --by supp --unequal-var --sequential",
            lambda: po.bf.ttest("len", by="supp", equal_var=False, data="toothgrowth.csv"),
        ),
        ("correlation --r 0.4 --n 50 --kappa 2", lambda: po.bf.correlation(r=0.4, n=50, kappa=2)),
        ("proportion --successes 7 --trials 20 --p 0.2", lambda: po.bf.proportion(7, 20, 0.2)),
        ("proportions --successes 45,30 --trials 100", lambda: po.bf.proportions([45, 30], 100)),
        ("rates --events 30,12 --exposure 10,9", lambda: po.bf.rates([30, 12], [10, 9])),
        ("multinomial iris.csv --by species", lambda: po.bf.multinomial([50] * 3)),
        ("multinomial --counts 5,9 --shares 1,3", lambda: po.bf.proportion(5, 14, 0.25)),
        ("contingency --counts 3,7;10,2", lambda: po.bf.contingency([[3, 7], [10, 2]])),
    ],
)
def test_matches_the_library(command, same, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    printed = invoke(["bf", *command.split(), "--json"])
    assert printed.exit_code == 0, printed.output
    assert json.loads(printed.output)["log_bf"] == pytest.approx(same().log_bf)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ttest --t 2", "--n"),
        ("ttest --t 2 --n 9 --prior flat", "improper"),
        ("proportion --successes won", "FILE"),
        ("contingency --counts 1,2;3", "unequal"),
        ("ttest sleep.csv --t 2 --n 9", "--x"),
    ],
)
def test_bad_input_exits_with_the_remedy(command, message, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    printed = invoke(["bf", *command.split()])
    assert printed.exit_code == 2
    assert message in printed.output
