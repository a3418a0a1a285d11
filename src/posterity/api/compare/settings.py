"""The keywords of `compare` that can be given as text: further metrics, the split and the past."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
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
_METRIC_KEYWORDS = (*OUTCOME_KEYWORDS, "lower_is_better", "margin", "prior")
_CONTROL_NAMES = ("control", "ctrl", "baseline", "holdout", "placebo")
_FLAG_WORDS = {**ANSWERS, "1": 1.0, "0": 0.0}


def further_metrics(given: object, keyword: str) -> dict[str, dict[str, Any]]:
    """Each metric's keywords by its name, from a dict of them or from a list of dicts or texts."""
    if given is None:
        return {}
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, Mapping | Sequence):
        raise InputError(f"{option(keyword)} takes a dict of metrics, or a list of them.")
    if isinstance(given, Mapping) and not all(isinstance(v, Mapping) for v in given.values()):
        given = [given] if given.keys() <= set(_METRIC_KEYWORDS) else given
    metrics: dict[str, dict[str, Any]] = {}
    for name, spec in given.items() if isinstance(given, Mapping) else ((None, s) for s in given):
        keywords = _keywords(spec, keyword)
        columns = (v for k, v in keywords.items() if k in OUTCOME_KEYWORDS and isinstance(v, str))
        label = str(name or next(columns, f"metric {len(metrics) + 1}"))
        if label in metrics:
            raise InputError(f"{option(keyword)} has two metrics called {label!r}. Give one.")
        metrics[label] = keywords
    return metrics


def with_one_covariate(outcome: dict[str, object]) -> dict[str, object]:
    """An outcome whose covariate is one column, though it may have come in a list."""
    if (given := outcome.get("covariate")) is None:
        return outcome
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        if len(given) != 1:
            raise InputError(
                f"{option('covariate')} takes one column. To use several, give it their "
                "prediction of the outcome, fitted before the experiment."
            )
        outcome = outcome | {"covariate": given[0]}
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


def likely_control(labels: Iterable[object]) -> int:
    """The position of the first label that names a control, or else of the first."""
    return next((i for i, arm in enumerate(labels) if str(arm).casefold() in _CONTROL_NAMES), 0)


def priors(prior: object, layout: Layout) -> tuple[object, tuple[OwnPrior, ...]]:
    """The prior that the arms share, and those given by arm, in a dict or as "A=...; B=..."."""
    if isinstance(prior, str) and "=" in prior.partition("(")[0]:
        items = (item.partition("=") for item in prior.split(";") if item.strip())
        prior = {label.strip(): text.strip() for label, _, text in items}
    if not isinstance(prior, Mapping):
        return unwrapped(prior), ()
    own = {
        position_of(label, layout.arms, "arm"): unwrapped(given) for label, given in prior.items()
    }
    return None, tuple(OwnPrior(arm, layout.arms[arm], given) for arm, given in own.items())


def unwrapped(prior: object) -> object:
    """The prior itself, if it came as the result of `borrow`."""
    return getattr(prior, "prior", prior) if hasattr(prior, "ess") else prior


def past_prior(past: object) -> tuple[Distribution, str]:
    """The prior on log(1 + lift) that `past=` means, and words for it."""
    from posterity.analyses.compare.effects import fit_past

    if isinstance(past, str) and past.rstrip().endswith(")") and not os.path.exists(past):  # noqa: PTH110
        past = parse_distribution(past)
    if isinstance(past, Distribution):
        return past, f"log(1 + lift) ~ {past!r}"
    try:
        lifts = reduce(past, {"estimate": "lift", "se": "se"}, {}).statistics
    except InputError as error:
        raise InputError(
            f"{option('past')} takes a table with the columns 'lift' and 'se'. {error}"
        ) from None
    assert isinstance(lifts, Estimates)
    return fit_past(lifts)
