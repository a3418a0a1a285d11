"""The start of the fuzzer's run, for each parser."""

import pytest

from benchmarks.fuzz import PARSERS
from benchmarks.trials import run_trials


@pytest.mark.parametrize("parser", PARSERS, ids=lambda parser: parser.name)
def test_each_input_gives_a_result_or_a_clear_error(parser):
    answers, failures = run_trials(f"{parser.name} 0", parser.trial, 200)
    assert failures == []
    assert {"result", "InputError"} <= set(answers)
