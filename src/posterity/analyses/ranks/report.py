"""What a ranking says: its table, its finding and its notes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.ranks.ranks import Ranks
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats
from posterity.render.description import Column, Table
from posterity.render.words import number, percent, plural

_DATA = ("successes", "trials", "events", "exposure", "n", "se")
_FROM_THE_FIT = ("group", *_DATA, "raw", "mean", "median", "ratio_raw", "ratio")


class Threshold(NamedTuple):
    """A claim that a true value is strictly "above" or "below" a value.

    If `is_ratio`, the value is a ratio, and the groups' distributions are of its log.
    """

    side: str
    value: float
    is_ratio: bool = False

    def __str__(self) -> str:
        return f"{self.side} {self.value:g}"

    def prob_beyond(self, groups: Distribution) -> Floats:
        """Each group's probability that the claim holds."""
        edge = np.log(self.value) if self.is_ratio else self.value
        if self.side == "above":
            return groups.sf(edge)
        return groups.cdf(np.nextafter(edge, -np.inf))

    def column(self, probabilities: Floats) -> Column:
        """Those probabilities, for a table."""
        return Column(f"prob_{self.side}", probabilities, "probability", str(self))


def top_words(top: int, lower_is_better: bool) -> str:
    """The claim to one of the first places."""
    end = "lowest" if lower_is_better else "highest"
    return f"the {end}" if top == 1 else f"among the {top:,} {end}"


def table(ranks: Ranks, groups: Table, top: int, level: float, more: Sequence[Column]) -> Table:
    """The groups' estimates and ranks, best first."""
    columns = (
        *(column for column in groups.columns if column.name in _FROM_THE_FIT),
        Column("expected_rank", ranks.expected, heading="rank"),
        Column("rank_low", ranks.low, "count", "best"),
        Column("rank_high", ranks.high, "count", "worst"),
        Column("prob_top", ranks.prob_top, "probability", f"top {top:,}"),
        *more,
    )
    order = np.argsort(ranks.expected, kind="stable")
    return Table(
        "ranks",
        f"Each group's expected rank, with its {percent(level)} interval",
        tuple(replace(column, values=column.values[order]) for column in columns),
    )


def list_columns(q_values: Floats, fdr: float) -> list[Column]:
    """Which groups are listed, and the least false discovery rate that would list each."""
    listed = np.where(q_values <= fdr, "yes", "no")
    return [Column("q_value", q_values, "probability"), Column("listed", listed, "label")]


def finding(ranks: Ranks, groups: Groups, best: str, level: float) -> str:
    """The leader, and how sure its place is."""
    i = ranks.expected.argmin()
    return (
        f"Of {plural(len(groups.labels), 'group')}, {groups.name(int(i))} has the best expected "
        f"rank, {number(ranks.expected[i])} ({percent(level)} interval {ranks.low[i]:,.0f} to "
        f"{ranks.high[i]:,.0f}), and is {best} with probability {percent(ranks.prob_top[i])}."
    )


def list_sentence(claim: str, q_values: Floats, fdr: float) -> str:
    """How many groups can be listed."""
    count = int(np.count_nonzero(q_values <= fdr))
    listed = plural(count, "group") if count else "no group"
    return f"At a false discovery rate of {percent(fdr)}, {listed} can be listed as {claim}."


def notes(ranks: Ranks) -> tuple[str, ...]:
    """The label of the approximation, if it was used."""
    if ranks.probabilities is not None:
        return ()
    return (
        f"The ranks are approximate. A probability of a place may be off by {ranks.error:g}, and "
        f"a rank by one place plus {percent(ranks.error)} of the groups.",
    )
