"""One metric's arms, ranked and judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.compare.contrasts import Contrasts
from posterity.analyses.compare.doubts import Doubt
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.metric import Metric
from posterity.analyses.decision import Decision, Rule
from posterity.distributions.best import Ranking, rank
from posterity.distributions.continuous import Continuous
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, Mask, quiet

if TYPE_CHECKING:
    from posterity.analyses.compare.effects import Shrunk


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays are shaped (experiments, arms), and computed on first use.

    Attributes:
        control: The control's column. Without one, arms are ranked and nothing is decided.
        checks: Doubts about the data that the metric cannot see.
        cautions: Others, which do not stop a winner from being named.
        guardrails: Other metrics, by name, that a challenger must not harm.
    """

    metric: Metric[Any]
    layout: Layout
    control: int | None = None
    rule: Rule = field(default_factory=Rule)
    lower_is_better: bool = False
    shrunk: "Shrunk | None" = None
    checks: tuple[Doubt, ...] = ()
    cautions: tuple[Doubt, ...] = ()
    guardrails: Mapping[str, "Comparison"] = field(default_factory=dict)

    def against(self, base: int, centred: bool = False) -> Continuous:
        """Independent arms to compare with one of them. `centred` is as in `Metric`."""
        if self.shrunk is not None:
            return self.shrunk.against(base, centred)
        return self.metric.centred if centred else self.metric.posterior

    @cached_property
    def ranking(self) -> Ranking:
        """Each arm's probability of being best, and expected loss."""
        if self.shrunk is not None:
            return self.shrunk.ranking(self.lower_is_better)
        return rank(self.metric.centred, self.metric.usable, self.lower_is_better)

    @cached_property
    def leader(self) -> Indices:
        """In each row, the arm most likely to be best."""
        leader: Indices = np.fmax(self.ranking.prob_best, -1).argmax(axis=1)
        return leader

    @cached_property
    def contrasts(self) -> Contrasts:
        """Each challenger against the control."""
        assert self.control is not None
        challengers = self.metric.usable & self.metric.usable[:, self.control, None]
        challengers[:, self.control] = False
        arms, centred = self.against(self.control), self.against(self.control, centred=True)
        return Contrasts(arms, centred, challengers, self.control, self.lower_is_better)

    @cached_property
    def prob_equivalent(self) -> Floats | None:
        """The probability of being within the margin of the control, if there is a margin."""
        return None if self.rule.margin is None else self.contrasts.prob_within(self.rule.margin)

    @property
    def questions(self) -> list[Doubt]:
        """Every doubt that was looked into, whether or not it holds of any cell."""
        return [*(d.within(self.metric.usable) for d in self.metric.scarcity()), *self._flaws]

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Every reason that some row has to name no winner."""
        return [doubt for doubt in self.questions if doubt.cells.any()]

    @cached_property
    @quiet
    def _flaws(self) -> list[Doubt]:
        """The doubts that leave even a bound on the gap between arms unsound."""
        usable = self.metric.usable
        leading = np.arange(usable.shape[1]) == self.leader[:, None]
        alone = usable.sum(axis=1) < 2
        if self.control is not None:
            alone |= ~usable[:, self.control]
        rough = "The counts in {} are too few for its effect to be near normal."
        lacks = "other arm" if self.control is None else "control, or no challenger,"
        found = [
            *self.checks,
            *([Doubt(self.metric.rough(), rough)] if self.shrunk else ()),
            *self.metric.doubts(leading, self.lower_is_better),
            Doubt(alone[:, None] & leading, f"There is no {lacks} to compare in {{}}."),
        ]
        return [doubt.within(usable) for doubt in found]

    @cached_property
    def doubted(self) -> Mask:
        """The rows that name no winner."""
        return self._rows_with(self.doubts)

    def _rows_with(self, doubts: list[Doubt]) -> Mask:
        rows = np.zeros(len(self.metric.usable), dtype=bool)
        for doubt in doubts:
            rows |= doubt.cells.any(axis=1)
        return rows

    @cached_property
    @quiet
    def unguarded_decisions(self) -> Indices:
        """Each challenger's `Decision` on this metric alone."""
        contrasts = self.contrasts
        loss_ship, loss_keep = contrasts.losses
        decisions = self.rule.decide(
            contrasts.prob_better,
            prob_equivalent=self.prob_equivalent,
            loss_ship=loss_ship,
            loss_keep=loss_keep,
            challengers=np.maximum(contrasts.challengers.sum(axis=1, keepdims=True), 1.0),
        )
        return np.where(self.doubted[:, None], Decision.NOT_YET_KNOWN, decisions)

    @cached_property
    def as_guardrail(self) -> tuple[Mask, Mask]:
        """Where a challenger is shown to do harm beyond the margin, and where it is cleared.

        With a margin it is cleared once such harm is ruled out, and with none until harm is shown.
        A harm too rare to have been counted more than a few times can still be cleared.
        """
        harm = self.contrasts.prob_worse_by(self.rule.margin or 0.0)
        trusted, sound = ~self.doubted[:, None], ~self._rows_with(self._flaws)[:, None]
        most = 1 - self.rule.certainty if self.rule.margin else self.rule.certainty
        return trusted & (harm >= self.rule.certainty), sound & (harm < most)

    @cached_property
    def decisions(self) -> Indices:
        """Each challenger's `Decision`, with the guardrails."""
        decisions = self.unguarded_decisions.copy()
        for guardrail in self.guardrails.values():
            harmed, cleared = guardrail.as_guardrail
            pending = (decisions == Decision.SHIP) | (decisions == Decision.EQUIVALENT)
            decisions[pending & ~cleared] = Decision.NOT_YET_KNOWN
            decisions[harmed & ~self.doubted[:, None]] = Decision.KEEP
        return decisions

    @cached_property
    def verdict(self) -> tuple[Indices, Indices]:
        """Each row's `Decision`, and the challenger that it is mainly about.

        One challenger to ship is enough; otherwise the least settled challenger decides.
        """
        order = [Decision.KEEP, Decision.EQUIVALENT, Decision.NOT_YET_KNOWN, Decision.SHIP]
        priority = np.argsort(order)[self.decisions] + 0.5 * self.ranking.prob_best
        arm = np.where(self.contrasts.challengers, priority, -1).argmax(axis=1)
        return self.decisions[np.arange(len(arm)), arm], arm


def require_usable(metric: Metric[Any], layout: Layout) -> list[str]:
    """Refuse a lone experiment in which an arm has no posterior. Of several, say what is lost."""
    notes = []
    for fault in metric.faults():
        if (fault.cells & layout.observed).any():
            sentence = fault.within(layout.observed).problem(layout)
            if layout.rows is None or not metric.usable.any():
                raise InputError(f"{sentence} Collect more data, or leave that arm out.")
            notes.append(f"{sentence} Such arms were left out.")
    return notes
