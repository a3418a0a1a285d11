"""From a summary and the options to an `Experiment`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from posterity.analyses.decision import Rule
from posterity.api.compare.assembly import Question
from posterity.api.compare.grid import Grid
from posterity.api.compare.reading import ROW_KEYS
from posterity.api.compare.result import Experiment
from posterity.api.compare.settings import (
    FURTHER,
    OUTCOME_KEYWORDS,
    all_further,
    further_metrics,
    one_of,
    past_prior,
)
from posterity.api.compare.summary import Summary
from posterity.api.recipe import Analysis
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_flag, as_level
from posterity.tables import ReadOptions, Reduced

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

_NEED_A_CONTROL = ("control", "control_prior", "threshold", "max_loss", "margin")
_COLUMNS = {*OUTCOME_KEYWORDS, *ROW_KEYS, "by", "empty", *FURTHER}


class Compare(Analysis[Summary]):
    """The two halves of `compare`."""

    name = "compare"
    heeded = ("empty",)

    def read(self, data: object, columns: Mapping[str, Any], like: Summary) -> Summary:
        from posterity.api.compare.verb import compare

        for name, keywords in all_further(columns).items():
            if any(keywords.get(keyword, 0) is None for keyword in OUTCOME_KEYWORDS):
                raise InputError(
                    f"The metric {name!r} was given as values, and not as columns' names. Give "
                    "it for the new rows too."
                )
        options = ReadOptions.of({k: v for k, v in columns.items() if k not in _COLUMNS}, compare)
        return Summary.read(data, columns, options, like.past)

    def merge(self, first: Summary, second: Summary) -> Summary:
        return first.merge(second)

    def store(self, summary: Summary) -> Mapping[str, Any]:
        return summary.store()

    def restore(self, stored: "Fields") -> Summary:
        return Summary.restore(stored)

    def fit(self, summary: Summary, options: Mapping[str, Any]) -> Experiment:
        level, question = as_level(options.get("level", 0.95)), _question(summary, options)
        main, asked = Grid.of(summary.main), all_further(options)
        if asked.keys() != summary.further.keys():
            raise InputError(f"{option('metrics')} must name the metrics that were read.")
        guarding = further_metrics(options.get("guardrails"), "guardrails")
        further = {
            name: (
                _alongside(main, name, summary.further[name]),
                _further(question, keywords, name in guarding),
            )
            for name, keywords in asked.items()
        }

        def experiment_of(view: Callable[[Grid], Grid]) -> Experiment:
            others = {name: Experiment(view(grid), q, level) for name, (grid, q) in further.items()}
            guards = {name: others[name]._comparison for name in guarding}
            guarded = replace(question, guardrails=guards) if guards else question
            return Experiment(view(main), guarded, level, others)

        if main.layout.kind != "date":
            return experiment_of(lambda grid: grid)
        result = experiment_of(Grid.whole)
        result.course = experiment_of(Grid.so_far)
        return result


def _question(summary: Summary, options: Mapping[str, Any]) -> Question:
    past, keys = past_prior(summary.past or options.get("past")), summary.main.labels
    if past is not None and "within" in keys:
        one_of(("past", "within"))
    implied = summary.further or past or "within" in keys or "date" in keys
    return Question(
        rule=Rule.checked(options.get("threshold"), options.get("max_loss"), options.get("margin")),
        control=options.get("control"),
        decides=bool(implied) or any(options.get(name) is not None for name in _NEED_A_CONTROL),
        prior=options.get("prior"),
        control_prior=options.get("control_prior"),
        lower_is_better=as_flag(options.get("lower_is_better", False), "lower_is_better"),
        split=options.get("split"),
        past=past,
        empty=options.get("empty"),
    )


def _further(main: Question, keywords: Mapping[str, Any], is_guardrail: bool) -> Question:
    return Question(
        rule=Rule.checked(main.rule.certainty, None, keywords.get("margin")),
        control=main.control,
        decides=True,
        prior=keywords.get("prior"),
        lower_is_better=as_flag(keywords.get("lower_is_better", False), "lower_is_better"),
        empty=keywords.get("empty"),
        is_guardrail=is_guardrail,
    )


def _alongside(main: Grid, name: str, reduced: Reduced) -> Grid:
    """A further metric's grid, which must have the main one's labels."""
    grid = Grid.of(reduced)
    if reduced.labels.keys() != main.reduced.labels.keys():
        raise InputError(f"Give {name!r} the shape of the main metric: (experiments, arms) or not.")
    for ours, theirs in (
        (main.layout.arms, grid.layout.arms),
        (main.layout.rows, grid.layout.rows),
    ):
        if ours is not None and theirs is not None and ours.tolist() != theirs.tolist():
            odd = min(set(ours.tolist()) ^ set(theirs.tolist()), key=str, default="An arm")
            raise InputError(
                f"{odd!r} has data for only one of {name!r} and the main metric. "
                "Fill in its empty cells, or leave its rows out."
            )
    return grid
