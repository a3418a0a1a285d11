"""The result of `compare`."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.compare import contrasts
from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.description import describe
from posterity.analyses.compare.tables import Tables
from posterity.analyses.decision import DECISION_WORDS, Decision
from posterity.api.compare.assembly import Question, assemble
from posterity.api.compare.grid import Grid
from posterity.api.labels import position_of
from posterity.api.result import Result
from posterity.distributions import pairs
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.description import Description, Table

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check


class Experiment(Result):
    """The result of `compare`.

    Arrays follow `groups`. With several experiments, segments or dates they are shaped
    (rows, arms), and are NaN where a row lacks the arm.

    Attributes:
        groups: The arms' labels, in order.
        rows: The labels of the experiments, segments or dates, or None for a single comparison.
        level: The probability in each reported interval.
        metrics: The result for each further metric and guardrail, by name.
        course: With `date=`, the result as it stood at the end of each date.
    """

    def __init__(
        self,
        grid: Grid,
        question: Question,
        level: float,
        metrics: Mapping[str, "Experiment"] | None = None,
    ) -> None:
        comparison, notes = assemble(grid, question)
        self._grid, self._question, self._reduced = grid, question, grid.reduced
        self._comparison, self._notes = comparison, tuple(notes)
        self._library = grid.reduced.library
        self.groups: NDArray[Any] = comparison.layout.arms
        self.rows: NDArray[Any] | None = comparison.layout.rows
        self.level = level
        self.metrics = dict(metrics or {})
        self.course: Experiment | None = None

    def _shaped(self, values: Any) -> Any:
        """A copy for the caller, without the axis of rows if there is a single comparison."""
        return values.copy()[0] if self.rows is None else values.copy()

    @property
    def present(self) -> Mask:
        """Which arms each row has."""
        present: Mask = self._shaped(self._comparison.metric.usable)
        return present

    @property
    def error(self) -> float:
        """The estimated largest absolute error in a reported probability."""
        return self.describe().error

    @cached_property
    def posterior(self) -> Distribution:
        """Each arm from its own data. Where rows lack arms, a flat batch of those `present`."""
        metric = self._comparison.metric
        if self.rows is None:
            return metric.posterior[0]
        return metric.posterior if metric.usable.all() else metric.posterior[metric.usable]

    @property
    def prob_best(self) -> Floats:
        """Each arm's probability of being the best."""
        return np.asarray(self._shaped(self._comparison.ranking.prob_best))

    @property
    def expected_loss(self) -> Floats:
        """How far each arm is expected to fall short of the best, in the metric's units."""
        return np.asarray(self._shaped(self._comparison.ranking.expected_loss))

    @property
    def prob_beats_control(self) -> Floats:
        """Each challenger's probability of being better than the control, which itself has NaN."""
        return np.asarray(self._shaped(self._with_control.contrasts.prob_better))

    @property
    def prob_equivalent(self) -> Floats:
        """Each challenger's probability of being within the margin of the control."""
        if self._comparison.prob_equivalent is None:
            raise InputError(f"Equivalence needs a margin. Give one with {option('margin')}.")
        return np.asarray(self._shaped(self._comparison.prob_equivalent))

    @property
    def decision(self) -> Any:
        """What to do: "ship", "keep", "equivalent" or "not yet known"; for many rows, an array."""
        words = DECISION_WORDS[self._with_control.verdict[0]]
        return str(words[0]) if self.rows is None else words

    @property
    def winner(self) -> Any:
        """The label of the arm to ship or keep, or else None; for many rows, an array."""
        decision, arm = self._with_control.verdict
        labels = np.array([*self.groups.tolist(), None], dtype=object)
        kept = np.where(decision == Decision.KEEP, self._comparison.control or 0, -1)
        return self._shaped(labels[np.where(decision == Decision.SHIP, arm, kept)])

    @property
    def doubted(self) -> Any:
        """Whether the data failed a check, so that no winner is named; for many rows, an array."""
        return self._shaped(self._comparison.doubted)

    @property
    def _with_control(self) -> Comparison:
        if self._comparison.control is None:
            raise InputError(f"That needs a control. Name one with {option('control')}.")
        return self._comparison

    def __getitem__(self, label: object) -> Distribution:
        """The posterior of the arm with this label, in the rows that have it."""
        arm = position_of(label, self.groups, "arm")
        return self._comparison.metric.posterior[
            0 if self.rows is None else self.present[:, arm], arm
        ]

    def prob_greater(self, first: object, second: object) -> Any:
        """The probability that the first arm is above the second, in the rows that have both."""
        return pairs.prob_greater(*self._pair(first, second, centred=True))

    def difference(self, arm: object, base: object = None) -> Distribution:
        """The distribution of arm - base (by default the control), in the rows that have both."""
        return pairs.difference(*self._pair(arm, base, centred=True))

    def lift(self, arm: object, base: object = None) -> Distribution:
        """The distribution of arm / base - 1, in the rows that have both."""
        top, bottom = self._pair(arm, base, centred=False)
        if not contrasts.is_positive(bottom).all():
            raise InputError(
                f"The {self._comparison.metric.noun} of the base arm may be zero or below, so a "
                "lift over it means nothing. Use difference() instead."
            )
        return contrasts.lift(top, bottom)

    def _pair(self, arm: object, base: object, centred: bool) -> tuple[Continuous, Continuous]:
        first = position_of(arm, self.groups, "arm")
        second = (
            self._with_control.control if base is None else position_of(base, self.groups, "arm")
        )
        assert second is not None
        if first == second:
            raise InputError(f"Both arms are {arm!r}. Name two different ones.")
        arms = self._comparison.against(second, centred)
        rows = 0 if self.rows is None else self.present[:, [first, second]].all(axis=1)
        return arms[rows, first], arms[rows, second]

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self._comparison, self.level, self._reduced.columns)

    def _main_table(self) -> Table:
        return self._tables.arms()

    @quiet
    def _checks(self) -> list["Check"]:
        from posterity.analyses.compare.checks import checks
        from posterity.api.compare.sensitivity import sensitivity

        further = {name: result._comparison for name, result in self.metrics.items()}
        fit = self._comparison
        return [sensitivity(fit, self._grid, self._question), *checks(fit, further)]

    @quiet
    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, "Variable"]:
        from posterity.api.draws import Variable

        metric, shrunk = self._comparison.metric, self._comparison.shrunk
        draws = metric.posterior.sample(size, rng) if shrunk is None else shrunk.draw(size, rng)
        draws[:, ~metric.usable] = np.nan
        if self.rows is None:
            return {"groups": Variable(draws[:, 0], {"group": self.groups})}
        dims = {self._comparison.layout.kind: self.rows, "group": self.groups}
        return {"groups": Variable(draws, dims)}

    def describe(self) -> Description:
        return describe(
            self._tables,
            metrics={name: result._tables for name, result in self.metrics.items()},
            course=None if self.course is None else self.course._tables,
            rows=(self._reduced.rows_read, self._reduced.rows_used),
            notes=(
                *self._reduced.notes,
                *self._notes,
                *(
                    f"For {name}: {note}"
                    for name, result in self.metrics.items()
                    for note in (*result._reduced.notes, *result._notes)
                    if note not in self._reduced.notes + self._notes
                ),
            ),
        )
