"""Mistaken keywords and thresholds are answered in rank's own terms."""

import pytest

import posterity as po


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"threshold": 0.28}, "rank has no keyword threshold=. Give above= or below="),
        ({"abov": 0.28}, "rank has no keyword abov=. Did you mean above="),
        ({"covariate": "x"}, "rank has no keyword covariate=. Did you mean covariates="),
        ({"above": 28}, "not a rate"),
        ({"below": -0.1}, "not a rate"),
    ],
)
def test_it_is_refused_with_a_remedy(keywords, message):
    with pytest.raises(po.InputError, match=message):
        po.rank(successes=[2, 9, 4], trials=[20, 30, 25], **keywords)


def test_events_may_pass_any_rate():
    assert po.rank(events=[20, 90, 40], exposure=[1, 1, 1], above=28).prob_above[1] > 0.99
