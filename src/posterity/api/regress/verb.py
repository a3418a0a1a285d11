"""The call that fits a regression."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from posterity.analyses.regression.priors import Settings
from posterity.api.keywords import checked
from posterity.api.observations import Observations
from posterity.api.recipe import Recipe
from posterity.api.regress.analysis import OfFormula, open_rows, table_and_formula
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.formulas.identifiers import refuse_identifier
from posterity.numerics.arrays import as_level, blas_for
from posterity.tables import ReadOptions


@checked
def regress(
    data: object = None,
    formula: object = None,
    *,
    x: object = None,
    y: object = None,
    family: str = "normal",
    prior: object = "ridge",
    method: str = "full",
    strength: object = None,
    g: float | None = None,
    scale: float | None = None,
    standardize: bool = True,
    noise_variance: object = None,
    scaled: bool = False,
    weights: object = None,
    trials: object = None,
    exposure: object = None,
    intercept: bool = True,
    level: float = 0.95,
    **read: Any,
) -> Regression:
    """Fit a linear regression with normal noise, or a logistic or Poisson one.

    Args:
        data: A path, a data frame or a dict of columns.
        formula: Such as ``"log(y) ~ a * b + poly(x, 3)"``. It is never evaluated as Python.
        x: In place of `data`, a matrix with a row for each observation.
        y: In place of `formula`, the response.
        family: "normal", or by Laplace's approximation "logistic" or "poisson". Those take the
            priors "ridge" and "flat", a `Normal` and an `MvNormal`.
        prior: "ridge", "flat", "g", "zs" (Zellner–Siow), "hyper-g" or "ard" (a strength for each
            column). Or a `Normal`, `MvNormal`, `NormalInverseGamma`, or `Mixture` of normals and
            points, in the data's units. It covers the intercept only if it has an entry for it.
        method: "full" integrates the strength or g out. "ml2" plugs in the one that maximises the
            evidence, along with the noise that does.
        strength: Fixes λ in the ridge penalty λ|w|². For "ard", one for each column.
        g: Fixes Zellner's g, which is the number of rows by default.
        scale: The scale of the Zellner–Siow prior, which is 1 by default.
        standardize: Whether the ridge penalty is on standardised columns.
        noise_variance: A known variance, a known covariance matrix of the rows, or an
            `InverseGamma` prior. By default p(σ²) ∝ 1/σ².
        scaled: Whether the sds in a prior given as a distribution are multiples of the noise's.
        weights: A column or an array. A row's noise variance is σ² over its weight. In the other
            families a weight is the number of times that its row counts.
        trials: For logistic regression, a column or an array that the response is out of.
        exposure: For Poisson regression, the time or size over which the response was counted.
        intercept: False removes the intercept, as "- 1" does in a formula.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> r = regress({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.8]}, "y ~ x", prior="flat")
        >>> print(r.terms, r.coefficients.mean().round(2))
        ['Intercept', 'x'] [0.15 1.94]
    """
    data, formula = table_and_formula(data, formula, x, y)
    options = {"prior": prior, "method": method, "strength": strength, "g": g, "scale": scale}
    options |= {"standardize": standardize, "noise_variance": noise_variance, "scaled": scaled}
    options |= {"family": family, "level": level}
    covariance = None
    if isinstance(noise_variance, list | tuple) or getattr(noise_variance, "ndim", 0) > 0:
        covariance, options["noise_variance"] = noise_variance, 1.0  # what whitening leaves
    _settings(options)  # so that a mistake is named before the rows are read
    sizes = {"weights": weights, "trials": trials, "exposure": exposure}
    opening = {"intercept": intercept, "labelled_response": family != "normal"}
    reading = partial(Observations.of, data, formula, options=ReadOptions.of(read, regress))
    summary = Summary.of(open_rows(partial(reading, **opening), family, sizes), family, covariance)
    if family == "normal" and isinstance(prior, str) and noise_variance is None:
        _refuse_identifiers(summary)
    columns = {"formula": formula if isinstance(formula, str) else None, **sizes, **read}
    options["intercept"] = intercept
    fitted: Regression = Recipe.of(REGRESS, summary, data, columns, options).fit()
    return fitted


class _Regressing(OfFormula):
    name = "regress"

    def fit(self, summary: Summary, options: Mapping[str, Any]) -> Regression:
        if options["family"] != summary.family:
            raise InputError(f"{option('family')} cannot change. Fit the rows again.")
        with blas_for(summary.design.width):
            if summary.family == "normal":
                return Regression(summary, *_settings(options))
            from posterity.api.regress.generalised import CountRegression

            return CountRegression(summary, *_settings(options))


REGRESS = _Regressing()


def recipe_for(summary: Summary, settings: Settings, columns: Mapping[str, Any]) -> Recipe[Summary]:
    """The call of `regress` that would make this summary and fit it so."""
    options = {"family": summary.family, "level": 0.95, "intercept": summary.design.intercept}
    return Recipe(REGRESS, summary, columns, vars(settings) | options)


def _settings(options: Mapping[str, Any]) -> tuple[Settings, float]:
    own = {k: v for k, v in options.items() if k not in ("family", "level", "intercept")}
    return Settings(**own), as_level(options["level"])


def _refuse_identifiers(summary: Summary) -> None:
    for name, factor in summary.design.factors.items():
        remedy = f"Leave it out of the formula, as in 'y ~ . - {name}'."
        refuse_identifier(name, len(factor.levels), summary.products.count, remedy)
