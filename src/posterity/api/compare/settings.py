"""The keywords of `compare` that can be given as text: further metrics, the split and the past."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from posterity.analyses.compare.layout import Layout
from posterity.analyses.compare.metric import OwnPrior
from posterity.api.labels import position_of
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, as_positive
from posterity.statistics import Estimates
from posterity.statistics.arrays import ANSWERS
from posterity.tables import reduce

OUTCOME_KEYWORDS = (
    *("successes", "trials", "events", "exposure", "value", "per", "covariate"),
    *("mean", "sd", "n", "estimate", "se"),
)
FURTHER = ("metrics", "guardrails")
_METRIC_KEYWORDS = (*OUTCOME_KEYWORDS, "empty", "lower_is_better", "margin", "prior")
_CONTROL_NAMES = ("control", "ctrl", "baseline", "holdout", "placebo")
_FLAG_WORDS = {**ANSWERS, "1": 1.0, "0": 0.0}


def given(keywords: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of the named keywords that are not None."""
    return {name: keywords[name] for name in names if keywords.get(name) is not None}


def one_of(keywords: Collection[str]) -> None:
    """Refuse more than one."""
    if len(keywords) > 1:
        listed = " and ".join(map(option, sorted(keywords)))
        raise InputError(f"{listed} cannot be used together. Give one of them.")


def all_further(keywords: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The keywords of each metric and then each guardrail, by name."""
    if keywords.keys().isdisjoint(FURTHER):
        return {}
    reported, guarding = (further_metrics(keywords.get(name), name) for name in FURTHER)
    for name in reported.keys() & guarding.keys():
        raise InputError(f"{name!r} is both a metric and a guardrail. Give it as one of them.")
    return reported | guarding


def further_metrics(listed: object, keyword: str) -> dict[str, dict[str, Any]]:
    """Each metric's keywords by its name, from a dict of them or from a list of dicts or texts."""
    if listed is None:
        return {}
    if isinstance(listed, str):
        listed = [listed]
    if not isinstance(listed, Mapping | Sequence):
        raise InputError(f"{option(keyword)} takes a dict of metrics, or a list of them.")
    if isinstance(listed, Mapping) and not all(isinstance(v, Mapping) for v in listed.values()):
        listed = [listed] if listed.keys() <= set(_METRIC_KEYWORDS) else listed
    metrics: dict[str, dict[str, Any]] = {}
    for name, spec in (
        listed.items() if isinstance(listed, Mapping) else ((None, s) for s in listed)
    ):
        keywords = _keywords(spec, keyword)
        columns = (v for k, v in keywords.items() if k in OUTCOME_KEYWORDS and isinstance(v, str))
        label = str(name or next(columns, f"metric {len(metrics) + 1}"))
        if label in metrics:
            raise InputError(f"{option(keyword)} has two metrics called {label!r}. Give one.")
        metrics[label] = keywords
    return metrics


def with_one_covariate(outcome: dict[str, object]) -> dict[str, object]:
    """An outcome whose covariate is one column, though it may have come in a list."""
    if (listed := outcome.get("covariate")) is None:
        return outcome
    if isinstance(listed, list | tuple) and all(isinstance(name, str) for name in listed):
        if len(listed) != 1:
            raise InputError(
                f"{option('covariate')} takes one column. To use several, give it their "
                "prediction of the outcome, fitted before the experiment."
            )
        outcome = outcome | {"covariate": listed[0]}
    return outcome


def _keywords(spec: object, keyword: str) -> dict[str, Any]:
    keywords = _parse(spec, keyword) if isinstance(spec, str) else spec
    if not isinstance(keywords, Mapping) or not keywords.keys() <= set(_METRIC_KEYWORDS):
        raise InputError(
            f"{spec!r:.80} is not a metric. Write one as "
            f"{option(keyword, 'value=delay,lower_is_better,margin=5')}, "
            f"with any of {', '.join(_METRIC_KEYWORDS)}."
        )
    return dict(keywords)


def _parse(text: str, keyword: str) -> dict[str, Any]:
    if "=" not in text:
        return {"value": text}
    keywords: dict[str, Any] = {}
    for item in _items(text):
        name, equals, value = (part.strip() for part in item.partition("="))
        name = name.replace("-", "_")
        keywords[name] = value
        if name == "margin":
            keywords[name] = _number(value, f"margin in {option(keyword)}")
        elif name == "lower_is_better" and (not equals or value.lower() in _FLAG_WORDS):
            keywords[name] = not equals or bool(_FLAG_WORDS[value.lower()])
    return keywords


def _items(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    items: list[str] = []
    for piece in text.split(","):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return items


def _number(text: str, name: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"The {name} is {text!r:.40}, but it must be a number.") from None


def shares(split: object, layout: Layout) -> Floats:
    """Each arm's intended share of the traffic, up to a common factor."""
    if isinstance(split, str):
        if split.strip().lower() == "equal":
            return np.ones(len(layout.arms))
        split = read_shares(split)
    if isinstance(split, Mapping):
        by_arm = {position_of(label, layout.arms, "arm"): share for label, share in split.items()}
        split = [by_arm[arm] for arm in sorted(by_arm)]
    values = as_positive(split, "split")  # type: ignore[arg-type]
    if values.shape != layout.arms.shape:
        raise InputError(
            f"There are {len(layout.arms)} arms, and {option('split')} needs a share for each: "
            f"write {option('split', 'equal')}, or shares as in {option('split', 'A=90,B=10')}."
        )
    return values


def read_shares(text: str) -> dict[str, float] | list[float]:
    """Shares by label from "A=90,B=10", or in order from "90,10", "90/10" or "90:10"."""
    pieces = text.split(",") if "=" in text else re.split("[,/:]", text)
    items = [piece.rpartition("=") for piece in pieces]
    numbers = [_number(number, f"share in {option('split')}") for *_, number in items]
    labels = [label.strip() for label, *_ in items]
    return dict(zip(labels, numbers, strict=True)) if all(labels) else numbers


def names_control(label: object) -> bool:
    """Whether a label is a usual name for a control."""
    return str(label).casefold() in _CONTROL_NAMES


def likely_control(labels: Iterable[object]) -> int:
    """The position of the first label that names a control, or else of the first."""
    return next((i for i, arm in enumerate(labels) if names_control(arm)), 0)


def priors(prior: object, layout: Layout) -> tuple[object, tuple[OwnPrior, ...]]:
    """The prior that the arms share, and those given by arm, in a dict or as "A=...; B=..."."""
    if isinstance(prior, str) and "=" in prior.partition("(")[0]:
        items = (item.partition("=") for item in prior.split(";") if item.strip())
        prior = {label.strip(): text.strip() for label, _, text in items}
    if not isinstance(prior, Mapping):
        return unwrapped(prior), ()
    own = {position_of(label, layout.arms, "arm"): unwrapped(each) for label, each in prior.items()}
    return None, tuple(OwnPrior(arm, layout.arms[arm], each) for arm, each in own.items())


def unwrapped(prior: object) -> object:
    """The prior itself, if it came as the result of `borrow`."""
    return getattr(prior, "prior", prior) if hasattr(prior, "ess") else prior


def past_table(past: object) -> Estimates | None:
    """The earlier experiments' lifts, unless `past=` is the prior itself."""
    is_text = isinstance(past, str) and past.rstrip().endswith(")") and not os.path.exists(past)  # noqa: PTH110
    if past is None or is_text or isinstance(past, Distribution):
        return None
    try:
        lifts = reduce(past, {"estimate": "lift", "se": "se"}, {}).statistics
    except InputError as error:
        raise InputError(
            f"{option('past')} takes a table with the columns 'lift' and 'se'. {error}"
        ) from None
    assert isinstance(lifts, Estimates)
    return lifts


def past_prior(past: object) -> tuple[Distribution, str] | None:
    """The prior on log(1 + lift) that `past=` or its lifts mean, and words for it."""
    if past is None:
        return None
    from posterity.analyses.compare.past import fit_past

    if isinstance(past, Estimates):
        return fit_past(past)
    prior = parse_distribution(past) if isinstance(past, str) else past
    if not isinstance(prior, Distribution):
        raise InputError(f"{option('past')} takes a table, a Normal or a mixture of Normals.")
    return prior, f"log(1 + lift) ~ {prior!r}"
