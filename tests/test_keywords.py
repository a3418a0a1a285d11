"""Every verb refuses a keyword that it lacks, and a flag that is not a boolean."""

import pytest

import posterity as po

LINE = ([1.0, 2, 3, 4, 5], [1.1, 1.9, 3.2, 3.9, 5.3])
VERBS = ["estimate", "compare", "shrink", "rank", "meta", "borrow", "plan", "regress", "average"]


@pytest.mark.parametrize("verb", [*VERBS, "select", "custom"])
def test_unknown_keywords(verb):
    with pytest.raises(po.InputError, match="has no keyword colour="):
        getattr(po, verb)(colour=1, **{"successes": [1, 0]} if verb == "estimate" else {})


@pytest.mark.parametrize(
    "call",
    [
        lambda: po.compare(lower_is_better="no"),
        lambda: po.compare(
            value=LINE[0],
            by=list("aabbb"),
            metrics={"m": {"value": LINE[1], "lower_is_better": "no"}},
        ),
        lambda: po.rank(lower_is_better="no"),
        lambda: po.plan(known_sd="no"),
        lambda: po.meta(leave_one_out="no"),
        lambda: po.regress(*LINE, intercept="no"),
        lambda: po.average(*LINE, progress="no"),
        lambda: po.evidence_by_degree(*LINE, standardize="no"),
        lambda: po.evidence_by_strength(*LINE, intercept="no"),
        lambda: po.bf.ttest(*LINE, "no"),
        lambda: po.bf.correlation(*LINE, sequential="no"),
    ],
)
def test_flags_are_booleans(call):
    with pytest.raises(po.InputError, match="must be True or False, not 'no'"):
        call()


@pytest.mark.parametrize("split", ["A=90,B=10", "90/10", "new=1,control=9", {"A": 9, "B": 1}])
def test_plan_reads_a_split_as_compare_does(split):
    named, plain = (po.plan(baseline=0.1, lift=0.5, n=900, split=s) for s in (split, [90, 10]))
    assert named.power == plain.power
