"""A plan's curves."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from posterity.analyses.decision import DECISION_WORDS, Decision
from posterity.analyses.plan.description import Report
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, quiet
from posterity.render.figure import Axis, Figure, Line, Mark, Points, Rule

_MOST_EFFECTS = 6
_SIZE_SHARES = np.array([0.05, 0.25, 0.6, 1.0, 1.6])
_REACH = 5.0  # standard errors


def _chance_axis(label: str) -> Axis:
    return Axis(label, percent=True, limits=(-0.02, 1.02))


def _at(report: Report) -> str:
    return f" at a baseline of {report.outcomes[0].baseline:g}" if report.outcomes[1:] else ""


@quiet
def decisions(report: Report) -> Figure:
    """The chance of each decision against the true effect."""
    design, outcome, rule = report.design, report.outcomes[0], report.design.rule
    se = np.sqrt(np.square(outcome.sds) @ (1 / design.sizes[:, -1]))
    reach, asked = _REACH * se + (rule.margin or 0), report.forecast.differences[0]
    shown = abs(asked) < 4 * reach
    ends = min(-reach, asked[shown].min()), max(reach, asked[shown].max())
    low, high = np.clip(ends, *np.subtract(outcome.bounds, outcome.baseline))
    differences = np.linspace(low, high, 81)
    chances = design.overall(design.by_look(outcome, differences))
    unit = outcome.baseline if report.is_lift else 1.0
    marks: list[Mark] = [Rule("x", 0.0)]
    for tone, decision in enumerate(report.decisions):
        label = str(DECISION_WORDS[decision])
        marks.append(Line(differences / unit, chances[:, decision], label=label, tone=tone))
    marks.append(Points(asked[shown] / unit, report.forecast.overall[0, shown, Decision.SHIP]))
    return Figure(
        "The chance of each decision",
        Axis(f"true {report.effect_name} in the {outcome.noun}", percent=report.is_lift),
        _chance_axis("chance"),
        tuple(marks),
        f"What the experiment will decide{_at(report)}; dots mark the effects in the table.",
    )


@quiet
def size(report: Report) -> Figure:
    """The chance of shipping against the size, under the same rule."""
    planned = report.design.sizes
    sizes, chances = [], []
    for share in _SIZE_SHARES:
        scaled = np.rint(planned * share)
        with suppress(InputError):  # a size that is too large to plan
            if np.diff(scaled, prepend=0).min() >= 1:
                chances.append(_shipping(report, scaled))
                sizes.append(scaled[0, -1])
    # A chance's normal score is nearly linear in the root of the size.
    roots, scores = np.sqrt(sizes), special.ndtri(np.clip(chances, 1e-6, 1 - 1e-6))
    between = np.linspace(roots[0], roots[-1], 80)
    marks: list[Mark] = [Rule("x", planned[0, -1], label="planned")]
    for tone, (label, known) in enumerate(zip(_scenarios(report), scores.T, strict=True)):
        curve = special.ndtr(np.interp(between, roots, known))
        marks.append(Line(between**2, curve, label=label, tone=tone))
        marks.append(Points(roots**2, special.ndtr(known), tone=tone))
    caption = f"Dots are worked out{_at(report)} under the same rule, and lines join them."
    y = _chance_axis("chance of shipping")
    return Figure(
        "The chance of shipping by size", Axis("the control's size"), y, tuple(marks), caption
    )


def _shipping(report: Report, sizes: Floats) -> Floats:
    design, outcome = replace(report.design, sizes=sizes), report.outcomes[0]
    by_look = design.by_look(outcome, report.forecast.differences[0, :_MOST_EFFECTS])
    chances: Floats = by_look[..., Decision.SHIP].sum(axis=1)
    if report.design_prior is None:
        return chances
    return np.append(chances, design.averaged(outcome, report.design_prior)[0][Decision.SHIP])


def _scenarios(report: Report) -> list[str]:
    effects = report.forecast.differences[0, 1:_MOST_EFFECTS]
    labels = ["no effect", *(f"{report.effect_name} {report.effect_words(e)}" for e in effects)]
    return labels + ["design prior"] * (report.design_prior is not None)


def looks(report: Report) -> Figure:
    """The chance of having shipped by each look."""
    sizes = report.design.sizes[0]
    so_far = report.forecast.by_look[0, :_MOST_EFFECTS, :, Decision.SHIP].cumsum(axis=1)
    marks: list[Mark] = []
    for tone, (label, chances) in enumerate(zip(_scenarios(report), so_far, strict=False)):
        marks += [Line(sizes, chances, label=label, tone=tone), Points(sizes, chances, tone=tone)]
    return Figure(
        "The chance of having shipped by each look",
        Axis("the control's size"),
        _chance_axis("chance of having shipped"),
        tuple(marks),
        f"Each dot is a look{_at(report)}; the experiment stops at its first decision.",
    )
