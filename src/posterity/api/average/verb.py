"""The call that averages regressions."""

from collections.abc import Iterable, Mapping
from typing import Any

from posterity.analyses.average.fit import Settings
from posterity.api.average.result import ModelAverage, positions
from posterity.api.keywords import checked
from posterity.api.observations import Observations
from posterity.api.recipe import Recipe
from posterity.api.regress.analysis import OfFormula, table_and_formula
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level
from posterity.tables import ReadOptions


@checked
def average(
    data: object = None,
    formula: object = None,
    *,
    x: object = None,
    y: object = None,
    prior: str = "zs",
    model_prior: str = "beta-binomial",
    force: str | Iterable[str] = (),
    max_size: int | None = None,
    weights: object = None,
    method: str = "auto",
    top: int = 4096,
    sweeps: int = 200,
    seed: int = 0,
    progress: bool | None = None,
    level: float = 0.95,
    **read: Any,
) -> ModelAverage:
    """Average linear regressions over all the subsets of a formula's terms.

    A factor enters whole, and an interaction only with its main effects.

    Args:
        data: A path, a data frame or a dict of columns.
        formula: The response and the candidates, such as ``"y ~ ."``.
        x: In place of `data`, a matrix with a column for each candidate.
        y: In place of `formula`, the response.
        prior: For each model's weights: "zs" (Zellner–Siow), "g" (g = n), "hyper-g" or "bic".
        model_prior: "beta-binomial" makes all sizes equally probable, and "uniform" all models.
        force: Terms that every model has, as a list or separated by commas.
        max_size: The most terms in a model, besides the forced ones.
        weights: A column or values. A row's noise has the variance σ² over its weight.
        method: "enumerate", "search", or "auto", which enumerates up to 30 terms.
        top: How many models the intervals mix.
        sweeps: How often each of a search's 32 chains reconsiders each term.
        seed: For a search, and for the sample of models that intervals mix.
        progress: Whether to draw a progress bar. By default, in a terminal and after a second.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> table = {"y": [1, 3, 4, 7, 9, 10], "a": [0, 1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 0, 1]}
        >>> r = average(table, "y ~ a + b")
        >>> r.top_model, r.inclusion.round(2)
        (['a'], array([0.99, 0.19]))
    """
    settings = Settings(prior, model_prior, max_size, method, top, sweeps, seed)
    level, (data, formula) = as_level(level), table_and_formula(data, formula, x, y)
    rows = Observations.of(data, formula, weights, ReadOptions.of(read, average))
    if not rows.design.intercept or not rows.design.width:
        raise InputError(
            f"{option('formula')} needs an intercept, which every model has, and at least one "
            "candidate term, as in 'y ~ a + b'."
        )
    forced = [rows.design.term_names[i] for i in sorted({*positions(rows.design, force, "force")})]
    columns = {"formula": formula if isinstance(formula, str) else None, "weights": weights, **read}
    options = vars(settings) | {"force": tuple(forced), "level": level}
    recipe = Recipe.of(AVERAGE, Summary.of(rows), data, columns, options)
    result: ModelAverage = recipe.fit(progress=progress)
    result._recipe = recipe  # a progress bar is no part of the model
    return result


class _Averaging(OfFormula):
    name = "average"

    def fit(self, summary: Summary, options: Mapping[str, Any]) -> ModelAverage:
        own = dict(options)
        forced, level = positions(summary.design, own.pop("force"), "force"), own.pop("level")
        progress = own.pop("progress", None)
        return ModelAverage(summary, Settings(**own), forced, as_level(level), progress)


AVERAGE = _Averaging()
