"""The suite of distances, as far as it runs without a sampler."""

import numpy as np

from benchmarks.distances import all_problems, average


def test_each_verb_names_only_its_own_problems():
    names = [problem.name for problem in all_problems()]
    assert len(set(names)) == len(names)
    for verb in ("average", "compare", "meta", "regress", "shrink"):
        assert {name.split()[0] for name in names if verb in name} == {verb}


def test_a_search_is_within_its_reported_error_of_the_enumeration():
    true, reported = average.errors(np.random.default_rng(0))
    assert true <= reported < 0.05
