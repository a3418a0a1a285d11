"""Whether a comparison's priors and model suit its data."""

from collections.abc import Iterator, Mapping

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.conflict import conflict
from posterity.analyses.compare.doubts import FEWEST_ROWS_FOR_SPREAD, Doubt
from posterity.errors import option
from posterity.render.check import FALSE_ALARMS, Check
from posterity.render.description import Column, Table
from posterity.render.words import tail_percent

_FEWEST_SEGMENTS = 4

_PASSED = {
    "sample size": "Every arm has enough data for the model to name a winner.",
    "sample ratio": "The arms' sizes show no sign that units were lost or misassigned.",
    "overdispersion": "The counts vary between rows no more than the model allows.",
    "shape": "The values are not too skewed for their number.",
    "covariate balance": "The arms' covariates differ no more than chance allows.",
    "empty cells": "Few rows were left out.",
}


def checks(comparison: Comparison, further: Mapping[str, Comparison]) -> list[Check]:
    """The main metric's checks that need no refit. A further metric adds only what it fails."""
    found = [conflict(comparison), *_of_doubts(comparison)]
    if comparison.layout.kind == "segment":
        found.append(_outliers(comparison))
    by_name = {check.name: check for check in found}
    for metric, other in further.items():
        for check in (conflict(other), *_of_doubts(other)):
            known = by_name.get(check.name)
            if check.status == "flag" and (known is None or known.status != "flag"):
                finding = f"For {metric}: {check.finding}"
                by_name[check.name] = Check(check.name, "flag", finding, check.remedy)
    return list(by_name.values())


def _of_doubts(comparison: Comparison) -> Iterator[Check]:
    doubts = [*comparison.questions, *comparison.cautions]
    for name, passed in _PASSED.items():
        if asked := [doubt for doubt in doubts if doubt.check == name and _was_tested(doubt)]:
            yield _of_kind(comparison, name, asked, passed)
        elif reason := _why_skipped(comparison, name):
            yield Check(name, "skipped", reason)


def _was_tested(doubt: Doubt) -> bool:
    return doubt.chance is None or doubt.chance.size > 0


def _of_kind(comparison: Comparison, name: str, asked: list[Doubt], passed: str) -> Check:
    """Among thousands of tests some fail by chance, so one must be beyond that to raise a flag."""
    failed = [doubt for doubt in asked if doubt.cells.any()]
    if not failed:
        return Check(name, "ok", passed)
    doubt, layout = failed[0], comparison.layout
    if layout.rows is not None and doubt.chance is not None:
        tests = doubt.chance.size
        if np.nanmin(doubt.chance) * tests > FALSE_ALARMS:
            count = int(doubt.cells.sum())
            return Check(name, "ok", f"{count:,} of {tests:,} tests failed, as chance allows.")
    return Check(name, "flag", " ".join(d.problem(layout) for d in failed), doubt.remedy)


def _why_skipped(comparison: Comparison, name: str) -> str | None:
    metric = comparison.metric
    if name == "sample ratio" and metric.units is not None:
        return f"The intended shares of traffic are not known; {option('split')} gives them."
    if name == "overdispersion" and metric.noun == "rate":
        return f"This needs {FEWEST_ROWS_FOR_SPREAD} rows an arm, of more than one trial each."
    if name == "shape" and metric.noun != "rate":
        return f"Summaries hide skewness; {option('value')} takes the values themselves."
    return None


def _outliers(comparison: Comparison) -> Check:
    from posterity.analyses.compare.segments import surprises

    labels, shrunk = comparison.layout.rows, comparison.shrunk
    assert labels is not None
    assert shrunk is not None
    if len(labels) < _FEWEST_SEGMENTS:
        return Check("outliers", "skipped", f"This needs {_FEWEST_SEGMENTS} segments.")
    segments, chances = surprises(shrunk.joint)
    order = np.argsort(chances)
    columns = (
        Column("segment", labels[segments[order]], "label"),
        Column("tail", chances[order], "probability", "chance of a worse fit"),
    )
    table = Table("outliers", "The segments that the others predict worst", columns)
    worst = (
        f"Given the others, effects as unusual as those in segment {columns[0].values[0]} have a "
        f"chance of {tail_percent(chances.min())}"
    )
    if chances.min() * len(labels) > FALSE_ALARMS:
        return Check("outliers", "ok", f"{worst}, which is usual among {len(labels)}.", table=table)
    remedy = f"Check its data. {option('experiment')} compares each segment on its own."
    return Check("outliers", "flag", f"{worst}, so pooling it may mislead.", remedy, table)
