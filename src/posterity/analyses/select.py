"""Models' posterior probabilities, and the words for a Bayes factor."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Column, Table
from posterity.render.figure import Axis, Bars, Figure, Points
from posterity.render.words import number, percent

# Jeffreys (1961), Theory of Probability, 3rd ed., appendix B, as condensed by Murphy (2012).
_WORDS = np.array(["weak", "moderate", "strong", "decisive"])
_LOG_THRESHOLDS = np.log([3, 10, 100])
_LARGEST_PLAIN_LOG = 20.0


def strength(log_bf: Floats) -> NDArray[np.str_]:
    """Jeffreys' word for the evidence, whichever way it points."""
    return np.asarray(_WORDS[np.searchsorted(_LOG_THRESHOLDS, abs(log_bf), side="right")])


@quiet
def model_table(names: Sequence[str], columns: Mapping[str, Floats], criterion: str) -> Table:
    """One row a model, in each member of the batch. All `columns` are shaped (*batch, models)."""
    scores = columns["log_evidence" if criterion == "evidence" else criterion]
    best = np.argmax(columns["probability"], axis=-1, keepdims=True)
    log_bf = scores - np.take_along_axis(scores, best, -1)
    words = np.where(log_bf > 0, np.strings.add(strength(log_bf), " for"), strength(log_bf))
    words = np.ma.masked_array(words, np.arange(len(names)) == best).reshape(-1)
    made = [Column("model", np.tile(np.array(names, object), best.size), "label")]
    if scores.ndim > 1:
        made.insert(0, Column("group", np.arange(best.size).repeat(len(names)), "label"))
    for name, values in columns.items():
        is_share = name in ("prior", "probability")
        shown = not name.endswith("_cost") and bool(np.isfinite(values).any())
        made.append(
            Column(name, values.reshape(-1), "probability" if is_share else "number", brief=shown)
        )
    made += [
        Column("log_bf", log_bf.reshape(-1), heading="log BF"),
        Column("strength", words.filled("best"), "label", "against"),
    ]
    return Table("models", "Each model against the most probable; higher is better", tuple(made))


def finding(names: Sequence[str], scores: Floats, probability: Floats, criterion: str) -> str:
    """Which model leads, and how strongly the data favour it over the next."""
    if scores.ndim > 1:
        wins = np.bincount(probability.argmax(axis=-1).reshape(-1), minlength=len(names))
        return (
            f"{names[int(wins.argmax())]!r} is the most probable model for {wins.max():,} of the "
            f"{wins.sum():,} data sets."
        )
    best, second = np.lexsort((-scores, -probability))[:2]
    log_bf = scores[best] - scores[second]
    more, less = (best, second) if log_bf >= 0 else (second, best)
    size = abs(log_bf)
    factor = number(np.exp(size)) if size < _LARGEST_PLAIN_LOG else f"10^{size / np.log(10):,.1f}"
    lead = f"{names[best]!r} is the most probable model, at {percent(probability[best])}"
    lead += "." if criterion == "evidence" else f" by {criterion.upper()} weights."
    if size < 1e-9:
        return f"{lead} The data favour neither it nor {names[second]!r}."
    return (
        f"{lead} The data favour {names[more]!r} over {names[less]!r} by a factor of {factor}, "
        f"which is {strength(size)} evidence."
    )


def figure(names: Sequence[str], prior: Floats, probability: Floats) -> Figure:
    """Each model's probability before and after the data; for a batch, its average."""
    after = probability.reshape(-1, len(names)).mean(axis=0)
    order, rows = np.argsort(-after, kind="stable"), np.arange(len(names), dtype=float)
    marks = (
        Bars(rows, after[order], label="posterior"),
        Points(prior[order], rows, label="prior", tone="muted"),
    )
    sets = probability.size // len(names)
    averaged = f", averaged over the {sets:,} data sets" if probability.ndim > 1 else ""
    return Figure(
        "Probability of each model",
        Axis("probability", percent=True, limits=(0, 1)),
        Axis("model", rows=[names[i] for i in order]),
        marks,
        f"Bars are the probabilities after the data{averaged}, and dots are those before.",
    )
