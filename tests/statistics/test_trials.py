"""Trials: validation, indexing and merging."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.errors import InputError
from posterity.statistics import Trials


def counts(trials):
    return trials.successes.tolist(), trials.trials.tolist()


def test_arguments_broadcast():
    trials = Trials.checked([[1, 2], [3, 4]], [10, 20])
    assert trials.batch_shape == (2, 2)
    assert trials.failures.tolist() == [[9, 18], [7, 16]]
    assert counts(trials[1]) == ([3, 4], [10, 20])
    assert trials[1, 0].batch_shape == ()


def test_without_trials_each_value_is_one_trial():
    assert counts(Trials.checked([True, False, True]).total()) == (2, 3)
    assert counts(Trials.checked(1)) == (1, 1)
    assert counts(Trials.checked([]).total()) == (0, 0)


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2), ()])
def test_total_pools_like_sum(axis):
    values = np.arange(24).reshape(2, 3, 4)
    assert counts(Trials.checked(values, 2 * values).total(axis)) == (
        values.sum(axis).tolist(),
        (2 * values).sum(axis).tolist(),
    )


def test_total_names_a_bad_axis():
    with pytest.raises(InputError, match="axis=1"):
        Trials.checked([1], [2]).total(1)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 10**12), max_size=20), st.integers(0, 20))
def test_merging_parts_gives_the_whole(values, cut):
    trials = Trials.checked(values, [3 * value for value in values])
    assert counts(trials[:cut].total() + trials[cut:].total()) == (sum(values), 3 * sum(values))


def test_merging_broadcasts():
    assert counts(Trials.checked([1, 2], 5) + Trials.checked(1, 1)) == ([2, 3], [6, 6])


def test_totals_beyond_exact_counts_are_refused():
    with pytest.raises(InputError, match=r"trials add up to .* 2\*\*53"):
        Trials.checked([0, 0], 2**53).total()


def test_it_keeps_its_own_copy():
    successes = np.array([1.0])
    trials = Trials.checked(successes, 2)
    successes[0] = 9
    assert counts(pickle.loads(pickle.dumps(trials))) == ([1], [2])


@pytest.mark.parametrize(
    ("successes", "trials", "message"),
    [
        ([4, 31], [20, 30], "successes is 31 at position 1, but trials is 30"),
        (-2, 10, r"successes is -2\. A count cannot be negative"),
        (0.35, 200, r"successes is 0\.35\. A count is a whole number"),
        ([[1, 1], [1, 1]], [[2, 2], [2.5, 2]], r"trials is 2\.5 at position \(1, 0\)"),
        ([1, np.nan], 3, "successes is nan at position 1"),
        ([1, None], 3, "position 1. No value can be missing"),
        (np.ma.array([1, 1], mask=[0, 1]), 3, "position 1. No value can be missing"),
        (1, np.inf, "trials is inf"),
        (1, 10**400, "trials is inf"),
        (1, 2**54, r"2\*\*53"),
        ([0, 2], None, "successes is 2 at position 1. Without trials=, .* 0 or 1"),
        ([1, "x"], 3, "the text 'x' at position 1"),
        (1j, 3, "not a number"),
        ([1, 2], [3, 4, 5], "successes has 2 values, trials has 3 values"),
        ([[1], [1, 2]], 3, "unequal length"),
        (None, 3, "Give successes"),
    ],
)
def test_bad_input_is_named(successes, trials, message):
    with pytest.raises(InputError, match=message):
        Trials.checked(successes, trials)
