"""One metric's arms, ranked and judged."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.compare.contrasts import Contrasts
from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.metric import Doubt, Metric
from posterity.analyses.decision import Decision, Rule
from posterity.distributions.best import Ranking, rank
from posterity.distributions.continuous import Continuous
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, Mask, quiet


class Shrunk(NamedTuple):
    """Arms whose differences from the control have been pulled toward a population of effects.

    Only their differences and ratios mean anything. `centred` is as in `Metric`.
    """

    arms: Continuous
    centred: Continuous
    prior: str
    doubts: list[Doubt]
    error: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays are shaped (experiments, arms), and computed on first use.

    Attributes:
        control: The control's column. Without one, arms are ranked and nothing is decided.
        checks: Doubts about the data that the metric cannot see.
        guardrails: Other metrics, by name, that a challenger must not harm.
    """

    metric: Metric[Any]
    layout: Layout
    control: int | None = None
    rule: Rule = field(default_factory=Rule)
    lower_is_better: bool = False
    shrunk: Shrunk | None = None
    checks: tuple[Doubt, ...] = ()
    guardrails: dict[str, "Comparison"] = field(default_factory=dict)

    @property
    def judged(self) -> Metric[Any] | Shrunk:
        """What holds the arms as they are compared."""
        return self.shrunk or self.metric

    @property
    def arms(self) -> Continuous:
        """The arms as they are compared."""
        return self.shrunk.arms if self.shrunk else self.metric.posterior

    @property
    def is_ranked(self) -> bool:
        """Whether `ranking` may be reported: challengers shrunk one by one have no joint law."""
        return self.shrunk is None or len(self.layout.arms) <= 2

    @cached_property
    def ranking(self) -> Ranking:
        """Each arm's probability of being best, and expected loss."""
        return rank(self.judged.centred, self.metric.usable, self.lower_is_better)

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
        centred = self.judged.centred
        return Contrasts(self.arms, centred, challengers, self.control, self.lower_is_better)

    @cached_property
    def prob_equivalent(self) -> Floats | None:
        """The probability of being within the margin of the control, if there is a margin."""
        return None if self.rule.margin is None else self.contrasts.prob_within(self.rule.margin)

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Every reason that some row has to name no winner."""
        scarce = [Doubt(cells & self.metric.usable, why) for cells, why in self.metric.scarcity()]
        return [doubt for doubt in (*scarce, *self._flaws) if doubt.cells.any()]

    @cached_property
    @quiet
    def _flaws(self) -> list[Doubt]:
        """The doubts that leave even a bound on the gap between arms unsound."""
        usable = self.metric.usable
        leading = np.arange(usable.shape[1]) == self.leader[:, None]
        alone = usable.sum(axis=1) < 2
        if self.control is not None:
            alone |= ~usable[:, self.control]
        found = [
            *self.checks,
            *(self.shrunk.doubts if self.shrunk else ()),
            *self.metric.doubts(leading, self.lower_is_better),
        ]
        doubts = [Doubt(cells & usable, reason) for cells, reason in found]
        lacks = "other arm" if self.control is None else "control, or no challenger,"
        doubts.append(Doubt(alone[:, None] & leading, f"There is no {lacks} to compare in {{}}."))
        return doubts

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
        merit = self.ranking.prob_best
        if not self.is_ranked:  # losses are in the order of the means, whatever the dependence
            merit = (-self.ranking.expected_loss).argsort(axis=1).argsort(axis=1) / merit.shape[1]
        priority = np.argsort(order)[self.decisions] + 0.5 * merit
        arm = np.where(self.contrasts.challengers, priority, -1).argmax(axis=1)
        return self.decisions[np.arange(len(arm)), arm], arm


def require_usable(metric: Metric[Any], layout: Layout) -> list[str]:
    """Refuse a lone experiment in which an arm has no posterior. Of several, say what is lost."""
    notes = []
    for cells, reason in metric.faults():
        if (cells := cells & layout.observed).any():
            sentence = reason.replace("{}", layout.where(cells))
            if layout.rows is None or not metric.usable.any():
                raise InputError(f"{sentence} Collect more data, or leave that arm out.")
            notes.append(f"{sentence} Such arms were left out.")
    return notes
