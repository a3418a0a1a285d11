"""Everything that a comparison says, gathered for the renderers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.findings import doubt_sentences, finding
from posterity.analyses.compare.tables import Tables
from posterity.analyses.decision import DECISION_WORDS
from posterity.render.description import Column, Description, Table, plain_value

if TYPE_CHECKING:
    from posterity.render.figure import Figures

_TABULATION = 1e-7  # the accuracy of a posterior that a prior leaves without a closed form
_QUANTILES = 1e-7  # that of the probability below an end of a difference's or a lift's interval
_SHRUNK = "Each arm's mean and interval use its own data alone; all comparisons are shrunk."
_LOOKS = (
    "Each date's decision is as if it were the only look. Stopping at the first that says ship "
    "crowns more false winners than the threshold suggests; plan finds one that allows for it."
)


def describe(
    main: Tables,
    metrics: Mapping[str, Tables],
    course: Tables | None,
    rows: tuple[int, int],
    notes: tuple[str, ...],
) -> Description:
    """The main metric's finding and tables, then the further metrics and the course over time."""
    comparison, tables = main.comparison, [main.arms()]
    likelihood, prior = _words(main)
    values: dict[str, str | float | bool | None] = {
        "level": main.level,
        "lower_is_better": comparison.lower_is_better,
    }
    if comparison.control is not None:
        control = comparison.layout.arms[comparison.control]
        tables.append(main.challengers("contrasts", f"Against {control}"))
        values |= {"control": plain_value(control), **vars(comparison.rule)}
        if comparison.layout.rows is None:
            values["decision"] = str(DECISION_WORDS[comparison.verdict[0][0]])
    if comparison.shrunk is not None:
        prior += f"; {comparison.shrunk.prior}"
        notes += (_SHRUNK,)
    if metrics:
        tables.append(_further(main, metrics))
        words = {name: _words(other) for name, other in metrics.items()}
        likelihood += "".join(f". {name}: {text}" for name, (text, _) in words.items())
        prior += "".join(f". {name}: {text}" for name, (_, text) in words.items())
    if course is not None:
        tables.append(_course(course))
        notes += (_LOOKS,)
    return Description(
        analysis="compare",
        finding=finding(main),
        tables=tuple(tables),
        likelihood=likelihood,
        prior=prior,
        method="quadrature" if comparison.shrunk is None else "laplace",
        error=_error(main),
        rows_read=rows[0],
        rows_used=rows[1],
        notes=(*notes, *_cautions(main, metrics)),
        values=values,
        figures=_figures(main, course),
    )


def _figures(main: Tables, course: Tables | None) -> "Figures":
    """A lone experiment without a control shows its effects against the first arm."""
    comparison = main.comparison
    makers: dict[str, Any] = {"arms": partial(_arms, main)}
    is_single, judged = comparison.layout.rows is None, main
    if is_single and comparison.control is None:
        judged = Tables(replace(comparison, control=0), main.level, main.headings)
    if judged.comparison.control is not None:
        names = ["lift", "difference"][not judged.comparison.contrasts.has_lift.any() :]
        effects = {name: partial(_effect, judged, name) for name in names}
        makers = makers | effects if is_single else effects | makers
    makers["best"] = lambda: _makers().best(main)
    return makers if course is None else makers | {"course": lambda: _makers().course(course)}


def _makers() -> Any:
    return import_module("posterity.analyses.compare.figures")


def _arms(tables: Tables, *, region: str = "central") -> Any:
    return _makers().arms(tables, region)


def _effect(tables: Tables, name: str, *, region: str = "central") -> Any:
    return _makers().effect(tables, name, region)


def _course(course: Tables) -> Table:
    """The short table shows the lift alone if there is one, to leave room for the decision."""
    table = course.challengers("course", "As it stood at the end of each date")
    hidden = "difference" if course.comparison.contrasts.has_lift.any() else "lift"
    columns = (replace(c, brief=not c.name.startswith(hidden)) for c in table.columns)
    return replace(table, columns=tuple(columns))


def _words(tables: Tables) -> tuple[str, str]:
    metric = tables.comparison.metric
    likelihood, prior = metric.words()
    own = "".join(f", but that of arm {label} ~ {given}" for _, label, given in metric.own_priors)
    return likelihood, prior + own


def _error(main: Tables) -> float:
    comparison = main.comparison
    if comparison.shrunk is not None:
        return comparison.shrunk.error
    against = 0.0 if comparison.control is None else comparison.contrasts.error + _QUANTILES
    tabulated = _TABULATION if comparison.metric.is_informed else 0.0
    return max(comparison.ranking.error, against) + tabulated


def _warnings(comparison: Comparison) -> list[str]:
    return [doubt.sentence(comparison.layout) for doubt in comparison.cautions if doubt.cells.any()]


def _cautions(main: Tables, metrics: Mapping[str, Tables]) -> list[str]:
    comparison = main.comparison
    in_finding = comparison.layout.rows is None
    cautions = _warnings(comparison) + doubt_sentences(comparison)[in_finding:]
    for name, other in metrics.items():
        own = [warning for warning in _warnings(other.comparison) if warning not in cautions]
        cautions += [f"For {name}: {doubt}" for doubt in own + doubt_sentences(other.comparison)]
    if comparison.control is not None:
        no_lift = comparison.contrasts.challengers & ~comparison.contrasts.has_lift
        if no_lift.any():
            cautions.append(
                f"No lift is given for {comparison.layout.where(no_lift)}, since the control's "
                f"{comparison.metric.noun} may be zero or below. Read the difference instead."
            )
    return cautions


def _further(main: Tables, metrics: Mapping[str, Tables]) -> Table:
    """Every further metric's challengers in one table, with a guardrail's state as its decision."""
    parts = []
    for name, other in metrics.items():
        table, cells = other.challengers("metrics", "Further metrics"), other.comparison.contrasts
        *numbers, decision = (c for c in table.columns if c.name != "prob_equivalent")
        words = np.array(["unclear", "better", "worse", "equivalent"])[other.comparison.decisions]
        if name in main.comparison.guardrails:
            harmed, cleared = other.comparison.as_guardrail
            words = np.select([harmed, cleared], ["harmed", "cleared"], "not cleared")
        state = replace(decision, name="state", values=words[cells.challengers])
        parts.append([Column("metric", np.full(table.length, name), "label"), *numbers, state])
    columns = (
        replace(same[0], values=np.concatenate([column.values for column in same]))
        for same in zip(*parts, strict=True)
    )
    return replace(table, columns=tuple(columns))
