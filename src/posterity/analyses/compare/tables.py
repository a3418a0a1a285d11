"""A comparison's answers as tables, one row for each arm that has a posterior."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.decision import DECISION_WORDS
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.description import Column, Kind, Table

_KEYS = {"experiment": "experiment", "segment": "within", "date": "date"}
_MEASURED = ("successes", "events", "value", "mean", "estimate", "trials", "exposure", "per")


class Tables:
    """Builds each table once. `headings` holds the user's name for each keyword's column."""

    def __init__(self, comparison: Comparison, level: float, headings: Mapping[str, str]) -> None:
        self.comparison, self.level, self.headings = comparison, level, headings
        self.levels = np.array([0.5, 0.5 - 0.5 * level, 0.5 + 0.5 * level])

    @cached_property
    @quiet
    def against(self) -> dict[str, Column]:
        """The columns that compare each arm with the control, if there is one."""
        decides = self.comparison.control is not None
        return {column.name: column for column in self._against_control()} if decides else {}

    def quantiles(self, name: str) -> Floats:
        """The median and interval of each "lift" or "difference", along a new first axis."""
        return np.stack([self.against[name + end].values for end in ("", "_low", "_high")])

    def heading(self, keyword: str, otherwise: str) -> str:
        """The user's name for a keyword's column, if it was one."""
        heading = self.headings.get(keyword, keyword)
        return otherwise if heading == keyword else heading

    @property
    def row_heading(self) -> str:
        """What the user calls the rows."""
        kind = self.comparison.layout.kind
        return self.heading(_KEYS[kind], kind)

    @property
    def quantity(self) -> str:
        """The metric in the user's terms, such as "orders / visits" or "mean of spend"."""
        noun = self.comparison.metric.noun
        names = [self.headings[k] for k in _MEASURED if self.heading(k, "")]
        if len(names) == 1:
            return f"{noun} of {names[0]}"
        return " / ".join(names) or noun

    @quiet
    def arms(self) -> Table:
        """Every arm, with all its answers."""
        metric = self.comparison.metric
        low, high = metric.posterior.interval(self.level)
        columns = [
            *(Column(name, x, kind, self.headings.get(name)) for name, x, kind in metric.columns()),
            Column("mean", metric.posterior._mean()),
            Column("sd", np.sqrt(metric.posterior._var()), brief=False),
            Column("low", low),
            Column("high", high),
            *self._ranking(),
            *(replace(column, brief=False) for column in self.against.values()),
        ]
        title = f"Each arm's {metric.noun}, with its {100 * self.level:g}% interval"
        return self._table("groups", title, columns, metric.usable)

    def challengers(self, name: str, title: str) -> Table:
        """The challengers alone, against the control."""
        title += f" (medians and {100 * self.level:g}% intervals)"
        columns = list(self.against.values())
        return self._table(name, title, columns, self.comparison.contrasts.challengers)

    def _ranking(self) -> list[Column]:
        prob_best, loss, _ = self.comparison.ranking
        return [
            _probability("prob_best", prob_best, "P(best)"),
            Column("expected_loss", loss, heading="expected loss"),
        ]

    def _against_control(self) -> list[Column]:
        comparison, contrasts = self.comparison, self.comparison.contrasts
        columns = [
            _probability("prob_beats_control", contrasts.prob_better, "P(better)"),
            *_with_interval("difference", contrasts.difference_quantiles(self.levels)),
            *_with_interval("lift", contrasts.lift_quantiles(self.levels)),
        ]
        if comparison.prob_equivalent is not None:
            columns.append(_probability("prob_equivalent", comparison.prob_equivalent, "P(equiv.)"))
        decisions = np.ma.masked_array(DECISION_WORDS[comparison.decisions], ~contrasts.challengers)
        return [*columns, Column("decision", decisions, "label")]

    def _table(self, name: str, title: str, columns: list[Column], cells: Mask) -> Table:
        layout = self.comparison.layout
        rows, arms = np.nonzero(cells)
        labels = [self._label("group", "by", layout.arms[arms])]
        if layout.rows is not None:
            labels.insert(0, self._label(layout.kind, _KEYS[layout.kind], layout.rows[rows]))
        return Table(name, title, (*labels, *(replace(c, values=c.values[cells]) for c in columns)))

    def _label(self, name: str, keyword: str, values: NDArray[Any]) -> Column:
        return Column(name, values, "label", self.heading(keyword, "") or None)


def _probability(name: str, values: Floats, heading: str) -> Column:
    kind: Kind = "probability"
    return Column(name, uncertain(values), kind, heading)


def uncertain(probability: Any) -> Any:
    """Keep a probability that rounded to 0 or 1 from reading as a certainty."""
    return np.clip(probability, 1e-300, 1 - 1e-16)


def _with_interval(name: str, quantiles: Floats) -> list[Column]:
    median, low, high = quantiles
    kind: Kind = "change" if name == "lift" else "number"
    return [
        Column(name, median, kind),
        Column(f"{name}_low", low, kind, "low"),
        Column(f"{name}_high", high, kind, "high"),
    ]
