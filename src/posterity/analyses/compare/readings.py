"""Other ways to read the same rows, and whether a verdict survives them."""

from typing import TypeVar

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.decision import Decision
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.statistics.shapes import Shape

_Values = TypeVar("_Values", bound=Shape)


def with_zeros(values: _Values, sizes: Floats) -> _Values:
    """Each arm filled up to its size with zeros, whose denominator or covariate is the mean."""
    zeros = dict.fromkeys(values.fields, np.zeros(values.batch_shape))
    zeros["count"] = np.where(values.count > 0, np.maximum(sizes.round() - values.count, 0), 0)
    if "x" in zeros:
        zeros["x"] = values.fields["x"]
    return values + type(values)(**zeros)


def verdicts(comparison: Comparison, is_guardrail: bool) -> Indices:
    """What each row says of each arm, as a `Decision`. With no control, a clear leader ships."""
    if comparison.control is None:
        clear = comparison.ranking.prob_best >= comparison.rule.certainty
        return np.asarray((clear & ~comparison.doubted[:, None]) * Decision.SHIP)
    if is_guardrail:
        harmed, cleared = comparison.as_guardrail
        return np.asarray(harmed * Decision.KEEP + cleared * Decision.SHIP)
    decision, arm = comparison.verdict
    named = np.arange(len(comparison.layout.arms)) == arm[:, None]
    return np.asarray(decision[:, None] * (named | (decision != Decision.SHIP)[:, None]))


def overturned(given: Indices, other: Indices) -> Mask:
    """The rows with a verdict that another reading does not give."""
    return np.asarray(((given != Decision.NOT_YET_KNOWN) & (given != other)).any(axis=1))
