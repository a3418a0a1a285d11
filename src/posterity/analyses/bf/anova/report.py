"""An ANOVA in tables and words."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from posterity.analyses.bf.describe import factor_words
from posterity.analyses.select import strength
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats, central_levels
from posterity.render.description import Column, Table, interval_table
from posterity.render.words import percent

if TYPE_CHECKING:
    from posterity.render.figure import Figure


def _labels(name: str, values: Sequence[str]) -> Column:
    return Column(name, np.array(values, dtype=object), "label")


def model_table(names: Sequence[str], log_bf: Floats, errors: Floats, bic: Floats) -> Table:
    """Each model against the null, the most probable first."""
    order = np.argsort(-log_bf, kind="stable")
    log_bf, factor = log_bf[order], np.exp(log_bf[order])
    columns = (
        _labels("model", [names[index] for index in order]),
        Column("probability", special.softmax(log_bf), "probability", "P(model)"),
        Column("bf", factor, heading="BF10", brief=bool(np.isfinite(factor).all())),
        Column("log_bf", log_bf, heading="log BF10"),
        Column("log_bf_bic", bic[order], heading="by BIC", brief=bool(np.isfinite(bic).any())),
        Column("error", errors[order], brief=False),
    )
    return Table("models", "Each model against the null, from equal prior probabilities", columns)


def inclusion_table(names: Sequence[str], found: Mapping[str, Floats]) -> Table:
    """The evidence for each term, across the models."""
    log_bf, factor = found["log_bf"], np.exp(found["log_bf"])
    words = np.strings.add(strength(log_bf), np.where(log_bf < 0, " against", " for"))
    columns = (
        _labels("term", names),
        Column("prior_inclusion", found["prior"], "probability", "prior"),
        Column("inclusion", found["probability"], "probability", "P(included)"),
        Column("inclusion_bf", factor, heading="BF", brief=bool(np.isfinite(factor).all())),
        Column("log_inclusion_bf", log_bf, heading="log BF"),
        Column("strength", words, "label", "evidence"),
        Column("log_bf_matched", found["log_bf_matched"], heading="log BF, matched"),
    )
    return Table("inclusion", "The models with each term against those without it", columns)


def effect_table(names: Sequence[str], effects: Distribution, level: float) -> Table:
    """Each level's distance from the average level."""
    title = f"The full model's effects, with {percent(level)} intervals"
    ends = effects._quantiles(central_levels(level)).T
    return interval_table("effects", title, "term", names, ends)


def finding(models: Table, inclusion: Mapping[str, float]) -> str:
    """The best model, and each term's inclusion Bayes factor."""
    best, probability = (column.values[0] for column in models.columns[:2])
    factors = ", ".join(f"{factor_words(value)} for {term}" for term, value in inclusion.items())
    return (
        f"Of {models.length} models, the most probable is {best}, at {percent(probability)}. "
        f"The inclusion Bayes factors are {factors}."
    )


def figures(
    models: Table, included: Table, effects: Table, response: str, level: float
) -> dict[str, Callable[[], "Figure"]]:
    """A picture of each of the three tables."""

    def of_models() -> "Figure":
        from posterity.analyses.bf.figures import models_figure

        return models_figure(models.columns[0].values, models.columns[1].values, response)

    def of_terms() -> "Figure":
        from posterity.render.inclusion import inclusion_figure

        names, prior, posterior = (column.values for column in included.columns[:3])
        return inclusion_figure(names.tolist(), prior, posterior, len(names))

    def of_effects() -> "Figure":
        from posterity.render.forest import interval_figure

        names, median, low, high = (column.values for column in effects.columns)
        return interval_figure(
            names, low, median, high, f"{response}, from the average level",
            title="The full model's effects", reference=0.0,
            caption=f"Dots are posterior medians, and lines {percent(level)} intervals.",
        )  # fmt: skip

    return {"models": of_models, "inclusion": of_terms, "effects": of_effects}
