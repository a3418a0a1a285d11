"""Pictures of Bayes factors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.bf.describe import MODERATE, factor_words
from posterity.numerics.arrays import Floats
from posterity.render.figure import Area, Axis, Bars, Figure, Line, Mark, Points, Rule
from posterity.render.words import number

_LARGEST_ON_A_LOG_AXIS = 14.0
_MOST_MARKED = 40
_MOST_MODELS = 12
_WEAK = "weak evidence"

Names = Sequence[Any] | NDArray[Any]


class _Scale(NamedTuple):
    """An axis of Bayes factors, or of their powers of ten where they are too large for that."""

    is_log: bool

    @classmethod
    def of(cls, log_bf: Floats) -> "_Scale":
        return cls(bool(abs(log_bf[np.isfinite(log_bf)]).max(initial=0) < _LARGEST_ON_A_LOG_AXIS))

    def __call__(self, log_bf: Floats | float) -> Floats:
        finite = np.where(np.isfinite(log_bf), log_bf, np.nan)
        return np.asarray(np.exp(finite) if self.is_log else finite / np.log(10))

    def axis(self, name: str = "Bayes factor BF10") -> Axis:
        return Axis(name, "log") if self.is_log else Axis(f"log10 of the {name}")

    def band(self, x: Floats) -> tuple[Mark, ...]:
        """Weak evidence, across these values of x."""
        ends, flat = np.array([x.min(), x.max()]), np.ones(2)
        low, high = self(-MODERATE * flat), self(MODERATE * flat)
        return Area(ends, low, high, label=_WEAK, tone="muted"), Rule("y", float(self(0.0)))


def _reading(claims: tuple[str, str]) -> str:
    return f"Higher values favour {claims[1]}, and lower ones {claims[0]}."


def widths_figure(
    name: str, widths: Floats, log_bf: Floats, own: tuple[float, float], claims: tuple[str, str]
) -> Figure:
    """The factor against the prior's width. `own` is the width that was used, and its log."""
    scale, (width, found) = _Scale.of(log_bf), own
    label = f"{name} {number(width)}: BF10 = {factor_words(found)}"
    marks = (
        *scale.band(widths),
        Line(widths, scale(log_bf)),
        Points(np.array([width]), scale(np.array([found])), label=label, tone=1),
    )
    caption = f"The dot is the prior that was used. {_reading(claims)}"
    title, x = "Evidence by the width of the prior", Axis(f"{name} of the prior under H1")
    return Figure(title, x, scale.axis(), marks, caption)


def sequence_figure(rows: Floats, log_bf: Floats, unit: str, claims: tuple[str, str]) -> Figure:
    """The factor from the first so many rows."""
    scale = _Scale.of(log_bf)
    label = f"all {rows[-1]:,.0f}: BF10 = {factor_words(log_bf[-1])}"
    marks = [*scale.band(rows), Line(rows, scale(log_bf))]
    marks += [Points(rows, scale(log_bf))] * (len(rows) <= _MOST_MARKED)
    marks.append(Points(rows[-1:], scale(log_bf[-1:]), label=label, tone=1))
    caption = f"Each value uses only the first so many {unit}. {_reading(claims)}"
    title = "Evidence as the data accumulate"
    return Figure(title, Axis(f"{unit} so far"), scale.axis(), tuple(marks), caption)


def factors_figure(names: Names, log_bf: Floats, by: str, *, title: str, reading: str) -> Figure:
    """One factor to a row, the largest first."""
    scale, order = _Scale.of(log_bf), np.argsort(-log_bf, kind="stable")
    weak = (Rule("x", float(scale(end))) for end in (-MODERATE, MODERATE))
    marks, rows = list[Mark](weak), np.arange(len(order), dtype=float)
    logs = log_bf[order]
    kinds = {"for": logs > MODERATE, "against": logs < -MODERATE}
    for tone, (word, chosen) in enumerate(kinds.items()):
        if chosen.any():
            marks.append(
                Points(scale(logs[chosen]), rows[chosen], label=f"evidence {word}", tone=tone)
            )
    if (chosen := abs(logs) <= MODERATE).any():
        marks.append(Points(scale(logs[chosen]), rows[chosen], label=_WEAK, tone="muted"))
    caption = f"{reading} Between the lines, from 1/3 to 3, the evidence is weak."
    caption += " Infinite factors are left out." * bool(np.isinf(logs).any())
    y = Axis(by, rows=np.asarray(names)[order])
    return Figure(title, scale.axis("Bayes factor"), y, tuple(marks), caption)


def models_figure(names: Names, probability: Floats, response: str) -> Figure:
    """The most probable models, which come first."""
    rows = np.arange(min(len(names), _MOST_MODELS), dtype=float)
    caption = f"All {len(names)} models were equally probable beforehand, at the line."
    caption += f" These are the first {len(rows)}." * (len(rows) < len(names))
    marks = Bars(rows, probability[: len(rows)]), Rule("x", 1 / len(names))
    x, y = Axis("posterior probability", percent=True), Axis("", rows=list(names[: len(rows)]))
    return Figure(f"Models of {response}", x, y, marks, caption)
