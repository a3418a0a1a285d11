"""A plan in sentences and tables."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from posterity.analyses.decision import Decision
from posterity.analyses.plan.design import Design, DesignPrior
from posterity.analyses.plan.forecast import Forecast
from posterity.analyses.plan.outcomes import Means, Outcome
from posterity.numerics.arrays import Floats
from posterity.render.description import Column, Description, Table
from posterity.render.words import number, percent

if TYPE_CHECKING:
    from posterity.render.figure import Figure

ORDER = (Decision.SHIP, Decision.KEEP, Decision.EQUIVALENT, Decision.NOT_YET_KNOWN)

_NOTABLE = 1e-4


@dataclass(frozen=True, eq=False)
class Report:
    """A chosen design and its forecast. `is_lift` says how the user gave the effects."""

    design: Design
    outcomes: tuple[Outcome, ...]
    forecast: Forecast
    design_prior: DesignPrior | None
    is_lift: bool

    @property
    def false_positive(self) -> float:
        """The chance of shipping with no effect, at the worst baseline."""
        return float(self.forecast.overall[:, 0, Decision.SHIP].max())

    @property
    def power(self) -> float | None:
        """The chance of shipping at the first effect given, at the worst baseline."""
        ship = self.forecast.overall[:, 1:2, Decision.SHIP]
        return float(ship.min()) if ship.size else None

    @property
    def assurance(self) -> float | None:
        """The chance of shipping under the design prior, at the worst baseline."""
        return float(self.forecast.averaged[:, Decision.SHIP].min()) if self.design_prior else None

    def describe(self) -> Description:
        """Everything the plan says."""
        outcome, (sizes, rule) = self.outcomes[0], (self.design.sizes, self.design.rule)
        figures = ("decisions", "size", "looks")[: 2 + (sizes.shape[1] > 1)]
        prior = _prior_words(outcome)
        if self.design_prior:
            prior += f"; by design, the {self.effect_name} ~ {self.design_prior.effect!r}"
        return Description(
            analysis="plan",
            finding=self._finding(),
            tables=self._tables(),
            likelihood=outcome.likelihood,
            prior=prior,
            method="plug-in" if isinstance(outcome, Means) and not outcome.known else "quadrature",
            error=self.forecast.error,
            rows_read=0,
            rows_used=0,
            notes=tuple(self._notes()),
            values={
                "n": int(sizes[0, -1]),
                "n_challenger": int(sizes[1, -1]),
                "looks": sizes.shape[1],
                "threshold": rule.threshold,
                "max_loss": rule.max_loss,
                "margin": rule.margin,
                "false_positive": self.false_positive,
                "power": self.power,
                "assurance": self.assurance,
            },
            figures={name: partial(self._figure, name) for name in figures},
        )

    @property
    def effect_name(self) -> str:
        """How the user gave the effects."""
        return "lift" if self.is_lift else "difference"

    def effect_words(self, difference: float) -> str:
        """An effect at the first baseline, as the user would give it."""
        if self.is_lift:
            return f"{number(100 * difference / self.outcomes[0].baseline)}%"
        return number(difference)

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """Those that the rule can make."""
        rule = self.design.rule
        return tuple(d for d in ORDER if d != Decision.EQUIVALENT or rule.margin or rule.max_loss)

    def _figure(self, name: str) -> "Figure":
        from posterity.analyses.plan import figures

        figure: Figure = getattr(figures, name)(self)
        return figure

    def _finding(self) -> str:
        sizes, rule = self.design.sizes, self.design.rule
        control, challenger = (f"{size:,.0f}" for size in sizes[:, -1])
        arms = f"{control} in the control and {challenger} in the challenger"
        terms = [f"{control} an arm" if control == challenger else arms]
        terms += [f"{sizes.shape[1]} looks"] if sizes.shape[1] > 1 else []
        terms += [f"a threshold of {rule.threshold:.10g}"] if rule.threshold else []
        terms += [f"a loss under {rule.max_loss:g}"] if rule.max_loss else []
        terms += [f"a margin of {rule.margin:g}"] if rule.margin else []
        several = len(self.outcomes) > 1
        least, most = ("at least ", "at most ") if several else ("", "")
        chances = [f"{most}{percent(self.false_positive)} if there is no effect"]
        if self.power is not None:
            size = self.effect_words(self.forecast.differences[0, 1])
            chances.insert(0, f"{least}{percent(self.power)} at a {self.effect_name} of {size}")
        if self.assurance is not None:
            chances.insert(0, f"{least}{percent(self.assurance)} under the design prior")
        listed = f"{', '.join(terms[:-1])} and {terms[-1]}"
        return f"With {listed}, the chance of shipping is {', and '.join(chances)}."

    @property
    def _baselines(self) -> Floats:
        return np.array([outcome.baseline for outcome in self.outcomes])

    def _tables(self) -> tuple[Table, ...]:
        overall, averaged = self.forecast.overall, self.forecast.averaged
        ends = self._chances(overall.reshape(-1, overall.shape[-1]))
        tables = [Table("decisions", "The chance of each decision", (*self._effects(1), *ends))]
        if self.design_prior:
            baselines = Column("baseline", self._baselines, brief=len(self.outcomes) > 1)
            columns = baselines, *self._chances(averaged)
            tables.append(Table("assurance", "Averaged over the design prior", columns))
        if (looks := self.design.sizes.shape[1]) > 1:
            so_far = self.forecast.by_look.cumsum(axis=2).reshape(-1, len(Decision)).clip(0, 1)
            repeats = len(so_far) // looks
            by_look = (
                *self._effects(looks),
                Column("look", np.tile(np.arange(1, looks + 1), repeats), "count"),
                Column("n", np.tile(self.design.sizes[0], repeats), "count"),
                *(Column(d.name.lower(), so_far[:, d], "probability") for d in ORDER[:-1]),
            )
            hidden = tuple(Column(c.name, c.values, c.kind, brief=False) for c in by_look)
            tables.append(Table("looks", "The chance of each decision by each look", hidden))
        return tuple(tables)

    def _effects(self, repeats: int) -> tuple[Column, ...]:
        differences = self.forecast.differences
        baselines = np.broadcast_to(self._baselines[:, None], differences.shape)
        lifts = differences / np.where(baselines > 0, baselines, np.nan)
        return (
            Column("baseline", baselines.repeat(repeats), brief=len(self.outcomes) > 1),
            Column("difference", differences.repeat(repeats)),
            Column("lift", lifts.repeat(repeats), "change", brief=bool((baselines > 0).all())),
        )

    def _chances(self, overall: Floats) -> tuple[Column, ...]:
        sizes, shown = self.design.sizes, self.decisions
        return (
            *(
                Column(d.name.lower(), overall[:, d], "probability", brief=d in shown)
                for d in ORDER
            ),
            Column("expected_n", overall[:, -1] * sizes[0, -1], brief=sizes.shape[1] > 1),
        )

    def _notes(self) -> list[str]:
        notes = []
        if self.design.sizes.shape[1] > 1:
            notes.append("The experiment stops at the first look that gives a decision.")
        if self.design_prior and (beyond := max(map(self._impossible, self.outcomes))) > _NOTABLE:
            notes.append(
                f"The design prior puts {percent(beyond)} on rates outside 0 to 1, which were "
                "taken as 0 or 1."
            )
        return notes

    def _impossible(self, outcome: Outcome) -> float:
        assert self.design_prior is not None
        effect, unit = self.design_prior.effect, self.design_prior.unit(outcome)
        low, high = np.subtract(outcome.bounds, outcome.baseline) / unit
        return float(effect.cdf(low) + effect.sf(high))


def _prior_words(outcome: Outcome) -> str:
    control, challenger = (f"~ {p!r}" if p.proper else "flat" for p in outcome.priors)
    if control == challenger:
        return f"each {outcome.noun} {control}"
    return f"the control's {outcome.noun} {control}; the challenger's {challenger}"
