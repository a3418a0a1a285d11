"""The first few problems of every routine's comparison of reported and true error."""

import pytest

from benchmarks.honesty import Errors, Routine, all_routines, judge


@pytest.mark.parametrize("routine", all_routines(), ids=lambda routine: routine.name)
def test_the_truth_is_within_the_stated_accuracy(routine):
    verdict = judge(routine, routine.quick)
    assert verdict.failures == []
    assert verdict.within_stated == 1, verdict


@pytest.mark.parametrize("errors", [(1e-9, 1e-8), (1e-3, 1e-4), (1e-9, float("nan"))])
def test_an_understated_or_large_or_undefined_error_is_caught(errors):
    assert not judge(Routine("wrong", lambda rng: Errors(*errors)), 3).honest
