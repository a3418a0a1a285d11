"""Whether the top of a ranking rests on the prior."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.ranks.ranks import Ranks
from posterity.analyses.ranks.report import top_words
from posterity.render.words import percent

# Groups that are all but level change places under any prior, so that alone is no finding.
_LEAST_SWING = 0.1
_LEAST_MOVE = 0.2


class Leaders(NamedTuple):
    """The groups, and which places count."""

    groups: Groups
    top: int
    lower_is_better: bool

    def answer(self, ranks: Ranks) -> dict[str, float | str]:
        """The group with the best expected rank, and its chance of a top place."""
        best = ranks.expected.argmin()
        return {"leader": str(self.groups.labels[best]), "prob_top": ranks.prob_top[best]}

    def change(self, first: Ranks, second: Ranks) -> str | None:
        """Says so if another group clearly takes a top place, or a chance of one moves far."""
        then, now, name = first.prob_top, second.prob_top, self.groups.name
        words = top_words(self.top, self.lower_is_better)
        before, after = (np.argsort(-p, kind="stable")[: self.top] for p in (then, now))
        entered, left = np.setdiff1d(after, before), np.setdiff1d(before, after)
        gain = now - then
        if entered.size:
            up, down = entered[gain[entered].argmax()], left[gain[left].argmin()]
            if gain[up] - gain[down] > _LEAST_SWING:
                return f"{name(up)} overtakes {name(down)} as likely to be {words}"
        if abs(gain[i := abs(gain).argmax()]) > _LEAST_MOVE:
            return (
                f"the probability that {name(int(i))} is {words} goes from {percent(then[i])} to "
                f"{percent(now[i])}"
            )
        return None
