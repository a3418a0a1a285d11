"""The start of the fuzzer's run, for each parser."""

import pytest

import posterity as po
from benchmarks.fuzz import FITS, PARSERS, TABLE
from benchmarks.trials import run_trials


@pytest.mark.parametrize("parser", PARSERS, ids=lambda parser: parser.name)
def test_each_input_gives_a_result_or_a_clear_error(parser):
    answers, failures = run_trials(f"{parser.name} 0", parser.trial, 200)
    assert failures == []
    assert {"result", "InputError"} <= set(answers)


@pytest.mark.parametrize(
    ("verb", "text", "words"),
    [
        ("meta", "beta(1, 1e-320)", r"In 'beta.*too extreme.*1e-150 to 1e\+150"),
        ("compare", "beta(1e308, 2)", r"In 'beta.*too extreme"),
        ("compare", "beta(1e149, 1e30)", r"In 'beta.*at most 1e\+20, or a Point"),
        ("poisson", "gamma(1e100/1e-100, 1)", r"1e\+200 is too extreme"),
        ("meta", "beta(1, 0.2)", r"tau, Beta\(1, 0.2\), piles up.*flatter"),
        ("shrink", "uniform(0, 1) + 0*beta(1, 1e-9)", r"Beta\(1, 1e-09\), is too narrow"),
        ("meta", "lomax(1e-9, 1) + 3*gamma(1/3, 0.05)", r"Lomax\(1e-09, 1\), puts much of"),
        ("compare means", "normal([1/3, 1e12], 2)", "too far to compare.*data's units"),
        ("compare means", "t(1e-30, 0, 10)", "tails too heavy.*0.1 degrees"),
        ("regress", "normal(1e12, 1e-9)", r"Normal\(1e\+12, 1e-09\) is narrower.*Point"),
    ],
)
def test_an_absurd_prior_is_named_with_a_remedy(verb, text, words):
    with pytest.raises(po.InputError, match=words):
        FITS[verb](text).to_dict()


def test_a_polynomial_whose_values_round_together_is_named():
    with pytest.raises(po.InputError, match=r"poly\(.*cannot be fitted.*Lower the degree"):
        po.regress(TABLE, "n ~ poly(I(sqrt(n)^400), 3)")
